//! The chart of nuclei as columns, with the neutrons along x and the protons along -z.

use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::basis::{NEUTRONS, PROTONS, SPECIES};
use super::nuclide::{MAGIC_NUMBERS, MEASURED_COUNT, Nuclide, spread};
use super::state::{Outcome, Status};
use crate::geometry::{Mesh, Ray};
use crate::model::{Bounds, Frame, Hit, Layer, Surface, Values};

/// The binding per nucleon, and the difference from the measured binding.
pub const FIELDS: usize = 2;
/// The binding per nucleon at the floor, and the height of each further MeV.
pub const FLOOR_BINDING: f32 = 6.5;
pub const HEIGHT_PER_MEV: f32 = 9.0;
pub const LOWEST: f32 = 0.3;
pub const HIGHEST: f32 = 40.0;
/// The decimal logarithms of the changes between which a column rises.
pub const RISE_START: f32 = -1.5;
pub const RISE_END: f32 = -7.0;
const HALF_WIDTH: f32 = 0.88;
/// The neutrons and protons that the floor spans, and the height that the view allows for.
const EXTENT: Vec3 = Vec3::new(166.0, 21.0, 116.0);
/// A magic number's line starts this far before its nuclei, clear of their columns, and ends this far beyond them.
const LEADS: [f32; SPECIES] = [7.0, 20.0];
const OVERHANG: f32 = 4.0;
const LABEL_GAP: f32 = 5.0;

pub fn bounds() -> Bounds {
    Bounds::around(&[Vec3::new(-OVERHANG, 0.0, OVERHANG), EXTENT.with_z(-EXTENT.z)])
}

/// The middle of a column's top.
pub fn top(nuclide: &Nuclide, outcome: &Outcome) -> Vec3 {
    let risen = match outcome.status() {
        Status::Running => (((outcome.change as f32).log10() - RISE_START) / (RISE_END - RISE_START)).clamp(0.0, 1.0),
        _ => 1.0,
    };
    let height = risen * HEIGHT_PER_MEV * (values(nuclide, outcome)[0] - FLOOR_BINDING);
    let height = if height.is_nan() { LOWEST } else { height.clamp(LOWEST, HIGHEST) };
    foot(nuclide).with_y(height)
}

fn foot(nuclide: &Nuclide) -> Vec3 {
    Vec3::new(nuclide.counts[NEUTRONS] as f32, 0.0, -(nuclide.counts[PROTONS] as f32))
}

pub fn values(nuclide: &Nuclide, outcome: &Outcome) -> [f32; FIELDS] {
    [outcome.binding() / f64::from(nuclide.mass_number()), outcome.binding() - nuclide.measured]
        .map(|value| value as f32)
}

/// The tops and the fields. A nucleus that has failed has no values, and so no colour.
pub fn picture(nuclides: &[Nuclide], outcomes: &[Outcome]) -> (Vec<f32>, Vec<Vec<f32>>) {
    let each = || nuclides.iter().zip(outcomes);
    (
        each().flat_map(|(nuclide, outcome)| top(nuclide, outcome).extend(0.0).to_array()).collect(),
        (0..FIELDS).map(|field| each().map(|(nuclide, outcome)| values(nuclide, outcome)[field]).collect()).collect(),
    )
}

pub fn frame(lines: &Arc<Surface>, count: usize, tops: Values, fields: Vec<Values>) -> Frame {
    let layers = vec![Layer::Bars { tops, count, half_width: HALF_WIDTH }, Layer::Solid(Arc::clone(lines))];
    Frame { layers, fields, ..Frame::default() }
}

pub fn pick(nuclides: &[Nuclide], outcomes: &[Outcome], ray: Ray) -> Option<Hit> {
    let distance = |(element, (nuclide, outcome))| {
        let (top, reach) = (top(nuclide, outcome), Vec3::new(1.0, 0.0, 1.0));
        Some((element, ray.span_in_box(top.with_y(0.0) - reach, top + reach)?[0]))
    };
    let nearest = nuclides.iter().zip(outcomes).enumerate().filter_map(distance).min_by(|a, b| a.1.total_cmp(&b.1));
    nearest.map(|(element, distance)| Hit { element, point: ray.at(distance) })
}

/// For each magic number of each species: its label, and a line across the measured nuclei that have it.
fn magic_lines() -> Vec<(String, [Vec3; 2])> {
    let measured = spread(MEASURED_COUNT);
    let line = |letter: char, species: usize, number: u32| {
        let mut feet = measured.iter().filter(|nuclide| nuclide.counts[species] == number).map(foot);
        let (first, last) = (feet.next()?, feet.next_back()?);
        let along = (last - first).normalize();
        Some((format!("{letter} = {number}"), [first - LEADS[species] * along, last + OVERHANG * along]))
    };
    // The lines of the lightest would crowd the chart's corner.
    let of_species =
        |(letter, species)| MAGIC_NUMBERS[2..].iter().filter_map(move |&number| line(letter, species, number));
    [('N', NEUTRONS), ('Z', PROTONS)].into_iter().flat_map(of_species).collect()
}

/// Thin strips on the floor.
pub fn floor_lines() -> Surface {
    const HALF_THICKNESS: f64 = 0.22;
    let mut mesh = Mesh::default();
    for (_, ends) in magic_lines() {
        let ([start, end], first) = (ends.map(|end| end.as_dvec3()), mesh.positions.len() as u32);
        let aside = HALF_THICKNESS * (end - start).normalize().cross(DVec3::Y);
        mesh.positions.extend([start - aside, start + aside, end + aside, end - aside]);
        mesh.triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
    }
    Surface::of(&mesh)
}

pub fn labels() -> Vec<(Vec3, String)> {
    let label = |(text, [start, end]): (String, [Vec3; 2])| (start + LABEL_GAP * (start - end).normalize(), text);
    magic_lines().into_iter().map(label).collect()
}
