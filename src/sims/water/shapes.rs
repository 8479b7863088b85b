//! The built-in shapes of a layout: those that every simulation has, and some that only a tank needs.
//!
//! A layout stretches a shape to its `size`, so the proportions here only matter where that is one number.

use std::f64::consts::{PI, TAU};

use anyhow::Result;
use glam::{DVec3, dvec3};

use crate::geometry::{Mesh, Shape};
use crate::model::unknown_name;

/// A shape that every simulation has is meshed with about this many vertices.
pub const SHAPE_VERTICES: usize = 9000;
const OWN_NAMES: [&str; 3] = ["cylinder", "ramp", "boat"];
const CYLINDER_SIDES: u32 = 96;
/// A boat's half beam and the depth of its hull, over its length.
const HULL: [f64; 2] = [0.21, 0.2];
const HULL_SECTIONS: u32 = 40;
const HULL_SECTION_POINTS: u32 = 21;
/// The corners of a boat's cabin, in lengths of the boat from the middle of its deck.
const CABIN: [DVec3; 2] = [dvec3(-0.05, -0.02, -0.11), dvec3(0.25, 0.1, 0.11)];

pub fn named(name: &str) -> Result<Mesh> {
    match (name, Shape::named(name)) {
        (_, Some(shape)) => Ok(shape.mesh(SHAPE_VERTICES)),
        ("cylinder", _) => Ok(cylinder()),
        ("ramp", _) => Ok(ramp()),
        ("boat", _) => Ok(boat()),
        _ => Err(unknown_name("shape", name, &[&Shape::NAMES[..], &OWN_NAMES].concat())),
    }
}

pub fn cuboid(low: DVec3, high: DVec3) -> Mesh {
    let mut mesh = Shape::Box.mesh(8);
    mesh.map_positions(|position| low + (position + 1.0) / 2.0 * (high - low));
    mesh
}

/// The surface through convex `sections`, which all have as many points. Its two ends are closed.
pub fn loft(sections: &[Vec<DVec3>]) -> Mesh {
    let count = sections[0].len() as u32;
    let last = (sections.len() as u32 - 1) * count;
    let quad = |index: u32| {
        let next = index - index % count + (index + 1) % count;
        [[index, next + count, next], [index, index + count, next + count]]
    };
    let ends = (1..count - 1).flat_map(|index| [[0, index, index + 1], [last, last + index + 1, last + index]]);
    Mesh { positions: sections.concat(), triangles: (0..last).flat_map(quad).chain(ends).collect() }
}

/// A level circle round the vertical axis.
pub fn circle(radius: f64, height: f64, sides: u32) -> Vec<DVec3> {
    let angles = (0..sides).map(|side| TAU * f64::from(side) / f64::from(sides));
    angles.map(|angle| dvec3(radius * libm::cos(angle), height, radius * libm::sin(angle))).collect()
}

/// An upright cylinder.
fn cylinder() -> Mesh {
    loft(&[0.0, 2.0].map(|height| circle(1.0, height, CYLINDER_SIDES)))
}

/// A wedge that rises along x.
fn ramp() -> Mesh {
    loft(&[0.0, 1.0].map(|z| vec![dvec3(0.0, 0.0, z), dvec3(1.0, 1.0, z), dvec3(1.0, 0.0, z)]))
}

/// A solid hull with a cabin. Its bow points to the low end of x, where waves come from.
fn boat() -> Mesh {
    let [half_beam, depth] = HULL;
    let section = |index: u32| {
        let from_bow = f64::from(index) / f64::from(HULL_SECTIONS);
        let fullness =
            1.0 - 0.97 * (1.0 - 2.0 * from_bow).max(0.0).powi(2) - 0.12 * (2.0 * from_bow - 1.0).max(0.0).powi(2);
        let point = |index: u32| {
            // A superellipse gives the hull a flat bottom, which keeps it upright.
            let angle = PI * f64::from(index) / f64::from(HULL_SECTION_POINTS - 1);
            let squared_off = |coordinate: f64| coordinate.signum() * libm::pow(coordinate.abs(), 0.6);
            let down = depth * libm::pow(fullness, 0.35) * squared_off(libm::sin(angle));
            dvec3(from_bow - 0.5, -down, half_beam * fullness * squared_off(libm::cos(angle)))
        };
        (0..HULL_SECTION_POINTS).map(point).collect()
    };
    let mut mesh = loft(&(0..=HULL_SECTIONS).map(section).collect::<Vec<_>>());
    mesh.append(cuboid(CABIN[0], CABIN[1]));
    mesh
}
