//! Draws the chart of nuclei as columns, with the neutrons along x and the protons along -z. A column rises as its
//! nucleus converges, to a height that shows the binding per nucleon. `nuclei/spherical/columns.wgsl` does the same on
//! the GPU.

use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::nuclide::{MAGIC_NUMBERS, MEASURED_COUNT, NEUTRONS, Nuclide, PROTONS, SPECIES_COUNT, measured_nuclides};
use super::outcome::{Outcome, Status};
use crate::geometry::{Mesh, Ray};
use crate::model::{Bounds, Frame, Hit, Object, Solid, Surface, Values};

/// The fields are the binding per nucleon, and the difference from the measured binding.
pub const FIELD_COUNT: usize = 2;
/// The binding per nucleon, in MeV, that the floor stands for.
pub const FLOOR_BINDING: f32 = 6.5;
pub const HEIGHT_PER_MEV: f32 = 9.0;
pub const MIN_HEIGHT: f32 = 0.3;
pub const MAX_HEIGHT: f32 = 40.0;
/// A column starts to rise when the decimal logarithm of its change in density falls below this.
pub const RISE_START: f32 = -1.5;
/// A column has its full height when the decimal logarithm of its change in density falls to this.
pub const RISE_END: f32 = -7.0;
const HALF_WIDTH: f32 = 0.88;
/// The neutrons that the floor spans, the height that the view allows for, and the protons that the floor spans.
const EXTENT: Vec3 = Vec3::new(166.0, 21.0, 116.0);
/// For each species: a magic number's line starts this far before its nuclei, clear of their columns.
const LEADS: [f32; SPECIES_COUNT] = [7.0, 20.0];
/// A magic number's line ends this far beyond its nuclei.
const OVERHANG: f32 = 4.0;
/// The distance from the start of a magic number's line to its label.
const LABEL_GAP: f32 = 5.0;

pub fn bounds() -> Bounds {
    Bounds::around(&[Vec3::new(-OVERHANG, 0.0, OVERHANG), EXTENT.with_z(-EXTENT.z)])
}

/// The middle of a column's top.
pub fn top(nuclide: &Nuclide, outcome: &Outcome) -> Vec3 {
    let risen_fraction = match outcome.status() {
        Status::Running => (((outcome.change as f32).log10() - RISE_START) / (RISE_END - RISE_START)).clamp(0.0, 1.0),
        _ => 1.0,
    };
    let height = risen_fraction * HEIGHT_PER_MEV * (field_values(nuclide, outcome)[0] - FLOOR_BINDING);
    let height = if height.is_nan() { MIN_HEIGHT } else { height.clamp(MIN_HEIGHT, MAX_HEIGHT) };
    foot(nuclide).with_y(height)
}

/// The middle of a column's base.
fn foot(nuclide: &Nuclide) -> Vec3 {
    Vec3::new(nuclide.counts[NEUTRONS] as f32, 0.0, -(nuclide.counts[PROTONS] as f32))
}

pub fn field_values(nuclide: &Nuclide, outcome: &Outcome) -> [f32; FIELD_COUNT] {
    [outcome.binding() / f64::from(nuclide.mass_number()), outcome.binding() - nuclide.measured_binding]
        .map(|value| value as f32)
}

/// The columns' tops, four numbers for each, and the fields. A nucleus that has failed has no values, and so no colour.
pub fn tops_and_fields(nuclides: &[Nuclide], outcomes: &[Outcome]) -> (Vec<f32>, Vec<Vec<f32>>) {
    let mut tops = Vec::with_capacity(4 * nuclides.len());
    let mut fields: Vec<Vec<f32>> = (0..FIELD_COUNT).map(|_| Vec::with_capacity(nuclides.len())).collect();
    for (nuclide, outcome) in nuclides.iter().zip(outcomes) {
        tops.extend(top(nuclide, outcome).extend(0.0).to_array());
        for (field, value) in fields.iter_mut().zip(field_values(nuclide, outcome)) {
            field.push(value);
        }
    }
    (tops, fields)
}

pub fn frame(lines: &Arc<Surface>, count: usize, tops: Values, fields: Vec<Values>) -> Frame {
    let objects = vec![Object::bars(tops, count, HALF_WIDTH), Object::solid(Solid::clay(lines))];
    Frame { objects, fields, ..Frame::default() }
}

/// The first column that `ray` meets. Columns count as wide enough to touch their neighbours.
pub fn pick(nuclides: &[Nuclide], outcomes: &[Outcome], ray: Ray) -> Option<Hit> {
    let half_extent = Vec3::new(1.0, 0.0, 1.0);
    let distance = |(element, (nuclide, outcome))| {
        let top = top(nuclide, outcome);
        Some((element, ray.span_in_box(top.with_y(0.0) - half_extent, top + half_extent)?[0]))
    };
    let nearest = nuclides.iter().zip(outcomes).enumerate().filter_map(distance).min_by(|a, b| a.1.total_cmp(&b.1));
    nearest.map(|(element, distance)| Hit { element, point: ray.at(distance) })
}

/// For each magic number of each species: its label, and a line across the measured nuclei that have it.
fn magic_lines() -> Vec<(String, [Vec3; 2])> {
    let measured = measured_nuclides(MEASURED_COUNT);
    let line = |letter: char, species: usize, number: u32| {
        let mut feet = measured.iter().filter(|nuclide| nuclide.counts[species] == number).map(foot);
        let first = feet.next()?;
        let last = feet.next_back()?;
        let along = (last - first).normalize();
        Some((format!("{letter} = {number}"), [first - LEADS[species] * along, last + OVERHANG * along]))
    };
    // The lines of the lightest would crowd the chart's corner.
    let of_species =
        |(letter, species)| MAGIC_NUMBERS[2..].iter().filter_map(move |&number| line(letter, species, number));
    [('N', NEUTRONS), ('Z', PROTONS)].into_iter().flat_map(of_species).collect()
}

/// The magic numbers' lines, as thin strips on the floor.
pub fn floor_lines() -> Surface {
    const HALF_THICKNESS: f64 = 0.22;
    let mut mesh = Mesh::default();
    for (_, ends) in magic_lines() {
        let [start, end] = ends.map(|end| end.as_dvec3());
        let first = mesh.positions.len() as u32;
        let aside = HALF_THICKNESS * (end - start).normalize().cross(DVec3::Y);
        mesh.positions.extend([start - aside, start + aside, end + aside, end - aside]);
        mesh.triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
    }
    Surface::from_mesh(&mesh)
}

/// The position and the text of each magic number's label.
pub fn labels() -> Vec<(Vec3, String)> {
    let label = |(text, [start, end]): (String, [Vec3; 2])| (start + LABEL_GAP * (start - end).normalize(), text);
    magic_lines().into_iter().map(label).collect()
}
