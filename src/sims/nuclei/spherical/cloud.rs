//! Draws one nucleus as a cloud of samples. Each sample keeps its direction, and lies at the radius that encloses a
//! fixed fraction of its species' particles, so the cloud flows as the densities change.
//! `nuclei/spherical/cloud.wgsl` does the same on the GPU.

use std::f32::consts::PI;
use std::f64::consts::TAU;

use glam::{Vec2, Vec3, Vec4};

use super::basis::{GRID_POINTS, GRID_SPACING};
use super::fields::Densities;
use crate::model::{Frame, Matter, MatterKind, Object, PointMaterial, Values};
use crate::sims::nuclei::nuclide::{NEUTRONS, Nuclide, PROTONS, SPECIES_COUNT};

pub const SAMPLE_COUNT: usize = 60_000;
/// The number of fields that change: the total density, and that of each species.
pub const FIELD_COUNT: usize = 1 + SPECIES_COUNT;
/// The density of nuclear matter, per fm³. A sample is drawn larger where the density is lower.
pub const SATURATION_DENSITY: f32 = 0.16;
/// A sample is drawn no larger than it would be at this density.
pub const MIN_DENSITY: f32 = 1e-6;
/// The nucleus is drawn as a body out to this multiple of the radius that it would have at the saturation density.
const REACH: f32 = 1.8;
/// See [`Matter::max_body_size`]. This is at half of the saturation density.
const MAX_BODY_SIZE: f32 = 1.25;

pub struct Cloud {
    /// Each has a direction, and in `w` the fraction of the particles that lie further in, negated for a proton.
    pub samples: Vec<Vec4>,
    /// The distance between samples at the saturation density.
    pub spacing: f32,
    /// The field that gives each sample's species.
    species: Values,
}

/// A nucleus's densities, in the form that places samples.
pub struct Profile {
    /// The densities of the neutrons and of the protons at each grid point.
    densities: [Vec2; GRID_POINTS],
    /// For each species, a measure of the particles within each cell's outer edge.
    enclosed: [[f32; GRID_POINTS]; SPECIES_COUNT],
}

pub fn species_of(sample: Vec4) -> usize {
    if sample.w < 0.0 { PROTONS } else { NEUTRONS }
}

/// The direction of sample number `index`. Any run of consecutive ones covers the sphere evenly.
fn direction_of(index: usize) -> Vec3 {
    /// Multiples of these fill a square evenly: the plastic number to the powers -1 and -2.
    const STRIDES: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2];
    let [turn, rise] = STRIDES.map(|stride| (stride * index as f64).fract());
    let height = 2.0 * rise as f32 - 1.0;
    let across = Vec2::from_angle((TAU * turn) as f32) * (1.0 - height * height).sqrt();
    Vec3::new(across.x, height, across.y)
}

impl Cloud {
    pub fn new(nuclide: &Nuclide) -> Self {
        let protons = SAMPLE_COUNT * nuclide.counts[PROTONS] as usize / nuclide.mass_number() as usize;
        let sample = |index: usize| {
            // One sequence serves both species, in turns, so that together they are as even as either.
            let is_proton = (index + 1) * protons / SAMPLE_COUNT > index * protons / SAMPLE_COUNT;
            let fraction = (index as f32 + 0.5) / SAMPLE_COUNT as f32;
            direction_of(index).extend(if is_proton { -fraction } else { fraction })
        };
        let samples: Vec<Vec4> = (0..SAMPLE_COUNT).map(sample).collect();

        let sample_volume = nuclide.mass_number() as f32 / (SATURATION_DENSITY * SAMPLE_COUNT as f32);
        let species: Vec<f32> = samples.iter().map(|&sample| species_of(sample) as f32).collect();
        Self { samples, spacing: sample_volume.cbrt(), species: species.into() }
    }

    /// The drawn points, four numbers for each, and the fields that change.
    pub fn points_and_fields(&self, densities: &Densities) -> (Vec<f32>, Vec<Vec<f32>>) {
        let profile = Profile::of(densities);
        let mut points = Vec::new();
        let mut fields = vec![Vec::new(); FIELD_COUNT];
        for &sample in &self.samples {
            let (point, values) = profile.place(sample);
            points.extend(point.to_array());
            for (field, value) in fields.iter_mut().zip(values) {
                field.push(value);
            }
        }
        (points, fields)
    }

    /// A frame with the `fields` that change, and then that of the species.
    pub fn frame(&self, positions: Values, mut fields: Vec<Values>, cut_corner: Vec3) -> Frame {
        fields.push(self.species.clone());
        let bulk_radius = self.spacing * (SAMPLE_COUNT as f32 * 3.0 / (4.0 * PI)).cbrt();
        let reach = Vec3::splat(REACH * bulk_radius);
        let matter = Matter {
            kind: MatterKind::Abstract,
            spacing: self.spacing,
            max_body_size: MAX_BODY_SIZE,
            reach,
            cut_corner,
        };
        let points = Object::points(positions, SAMPLE_COUNT, self.spacing, PointMaterial::Matter(matter));
        Frame { objects: vec![points], fields, ..Frame::default() }
    }
}

/// The cube of the radius of a cell's inner edge, in grid spacings.
fn cubed(edge: usize) -> f32 {
    edge.pow(3) as f32
}

impl Profile {
    pub fn of(densities: &Densities) -> Self {
        let at =
            |point: usize| Vec2::from(densities.each_ref().map(|sites| sites[point].density as f32)).max(Vec2::ZERO);
        let densities: [Vec2; GRID_POINTS] = std::array::from_fn(at);
        let enclosed = [NEUTRONS, PROTONS].map(|species| {
            let mut sum = 0.0;
            std::array::from_fn(|point| {
                sum += densities[point][species] * (cubed(point + 1) - cubed(point));
                sum
            })
        });
        Self { densities, enclosed }
    }

    /// The radius, in grid spacings, that encloses `fraction` of a species. The density is taken as even within a cell.
    fn radius_enclosing(&self, species: usize, fraction: f32) -> f32 {
        let enclosed = &self.enclosed[species];
        let wanted = fraction * enclosed[GRID_POINTS - 1];
        let cell = enclosed[..GRID_POINTS - 1].partition_point(|&particles| particles < wanted);
        let further_in = if cell == 0 { 0.0 } else { enclosed[cell - 1] };
        let fraction_of_cell = ((wanted - further_in) / (enclosed[cell] - further_in)).clamp(0.0, 1.0);
        (cubed(cell) + fraction_of_cell * (cubed(cell + 1) - cubed(cell))).cbrt()
    }

    /// A sample's position, with in `w` its relative size; and the fields there.
    pub fn place(&self, sample: Vec4) -> (Vec4, [f32; FIELD_COUNT]) {
        let radius = self.radius_enclosing(species_of(sample), sample.w.abs());
        let grid_position = (radius - 0.5).max(0.0);
        let below = (grid_position as usize).min(GRID_POINTS - 2);
        let here = self.densities[below].lerp(self.densities[below + 1], (grid_position - below as f32).min(1.0));

        let position = GRID_SPACING as f32 * radius * sample.truncate();
        let size = (SATURATION_DENSITY / here.element_sum().max(MIN_DENSITY)).cbrt();
        (position.extend(size), [here.element_sum(), here.x, here.y])
    }
}
