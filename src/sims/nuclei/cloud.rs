//! One nucleus as a cloud of samples. Each keeps its direction, and lies at the radius that holds its share of the
//! particles, so the cloud flows as the densities change.

use std::f64::consts::TAU;

use glam::{Vec2, Vec3, Vec4};

use super::basis::{NEUTRONS, POINTS, PROTONS, SPACING, SPECIES};
use super::functional::Densities;
use super::nuclide::Nuclide;
use crate::model::{Frame, Layer, PointLook, Values};

pub const SAMPLES: usize = 60_000;
/// The fields that change: the total density, and that of each species.
pub const FIELDS: usize = 1 + SPECIES;
/// The density of nuclear matter. A sample is drawn larger where there is less, down to the second.
pub const SATURATION: f32 = 0.16;
pub const THINNEST: f32 = 1e-6;
/// A drawn sphere's radius over the distance between samples.
const DRAWN_RADIUS: f32 = 0.95;

pub struct Cloud {
    /// A direction and a share, which is negative for a proton.
    pub seeds: Vec<Vec4>,
    pub radius: f32,
    species: Values,
}

/// The densities as the cloud reads them. Lengths are in spacings.
pub struct Profile {
    densities: [Vec2; POINTS],
    /// Of each species, within each cell's outer edge.
    contents: [[f32; POINTS]; SPECIES],
}

pub fn species_of(seed: Vec4) -> usize {
    if seed.w < 0.0 { PROTONS } else { NEUTRONS }
}

impl Cloud {
    pub fn new(nuclide: &Nuclide) -> Self {
        /// Multiples of these fill a square evenly: the plastic number to the powers -1 and -2.
        const STRIDES: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2];
        let protons = SAMPLES * nuclide.counts[PROTONS] as usize / nuclide.mass_number() as usize;
        let seed = |index: usize| {
            let [turn, height] = STRIDES.map(|stride| (stride * index as f64).fract());
            let (across, height) = (Vec2::from_angle((TAU * turn) as f32), 2.0 * height as f32 - 1.0);
            let across = across * (1.0 - height * height).sqrt();
            // One sequence serves both species, in turns, so that together they are as even as either.
            let is_proton = (index + 1) * protons / SAMPLES > index * protons / SAMPLES;
            let share = (index as f32 + 0.5) / SAMPLES as f32;
            Vec4::new(across.x, height, across.y, if is_proton { -share } else { share })
        };
        let seeds: Vec<Vec4> = (0..SAMPLES).map(seed).collect();
        let volume_each = nuclide.mass_number() as f32 / (SATURATION * SAMPLES as f32);
        let species: Vec<f32> = seeds.iter().map(|&seed| species_of(seed) as f32).collect();
        Self { seeds, radius: DRAWN_RADIUS * volume_each.cbrt(), species: species.into() }
    }

    /// The samples, and the fields that change.
    pub fn picture(&self, densities: &Densities, cut: Vec3) -> (Vec<f32>, Vec<Vec<f32>>) {
        let (profile, mut drawn, mut fields) = (Profile::of(densities), Vec::new(), vec![Vec::new(); FIELDS]);
        for &seed in &self.seeds {
            let (place, values) = profile.sample(seed, cut);
            drawn.extend(place.to_array());
            fields.iter_mut().zip(values).for_each(|(field, value)| field.push(value));
        }
        (drawn, fields)
    }

    pub fn frame(&self, positions: Values, mut fields: Vec<Values>) -> Frame {
        fields.push(self.species.clone());
        let points = Layer::Points { positions, count: SAMPLES, radius: self.radius, look: PointLook::Matter };
        Frame { layers: vec![points], fields, ..Frame::default() }
    }
}

fn cubed(edge: usize) -> f32 {
    edge.pow(3) as f32
}

impl Profile {
    pub fn of(densities: &Densities) -> Self {
        let at =
            |point: usize| Vec2::from(densities.each_ref().map(|sites| sites[point].density as f32)).max(Vec2::ZERO);
        let densities: [Vec2; POINTS] = std::array::from_fn(at);
        let contents = [NEUTRONS, PROTONS].map(|species| {
            let mut sum = 0.0;
            std::array::from_fn(|point| {
                sum += densities[point][species] * (cubed(point + 1) - cubed(point));
                sum
            })
        });
        Self { densities, contents }
    }

    /// The density is taken as even within a cell.
    fn radius_holding(&self, species: usize, share: f32) -> f32 {
        let contents = &self.contents[species];
        let wanted = share * contents[POINTS - 1];
        let point = contents[..POINTS - 1].partition_point(|&content| content < wanted);
        let before = point.checked_sub(1).map_or(0.0, |inner| contents[inner]);
        let through = ((wanted - before) / (contents[point] - before)).clamp(0.0, 1.0);
        (cubed(point) + through * (cubed(point + 1) - cubed(point))).cbrt()
    }

    /// A sample's place with its size, which is zero if it is cut away, and the fields there.
    pub fn sample(&self, seed: Vec4, cut: Vec3) -> (Vec4, [f32; FIELDS]) {
        let radius = self.radius_holding(species_of(seed), seed.w.abs());
        let place = (radius - 0.5).max(0.0);
        let below = (place as usize).min(POINTS - 2);
        let here = self.densities[below].lerp(self.densities[below + 1], (place - below as f32).min(1.0));

        let position = SPACING as f32 * radius * seed.truncate();
        let size = (SATURATION / here.element_sum().max(THINNEST)).cbrt();
        (position.extend(if position.cmpgt(cut).all() { 0.0 } else { size }), [here.element_sum(), here.x, here.y])
    }
}
