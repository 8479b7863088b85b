//! The electrostatic potential of the protons, through their Fourier transform.
//!
//! The potential is an integral over wave vectors of the transform, times 4 pi e² / k². In polar coordinates the k²
//! cancels, so Gauss's rules converge quickly. The waves are in the grid's units, so one table of them serves every
//! nucleus, and a stretched basis changes only each wave's weight. `nuclei/axial/coulomb.wgsl` does the same on the
//! GPU.

use std::f64::consts::PI;

use anyhow::Result;
use faer::{Col, Mat};
use glam::DVec2;

use super::grid::{Grid, Lengths};
use super::oscillator::gauss_legendre;
use crate::sims::nuclei::functional::{CHARGE_SQUARED, LocalDensities};

/// The highest wave number, in the grid's units. It is 3 to 5 per fm, where a nucleus has no form factor left.
const MAX_WAVE_NUMBER: f64 = 7.0;
pub const WAVE_NUMBERS: usize = 16;
pub const DIRECTIONS: usize = 8;

/// A cone of wave vectors round the axis, and its mirror image.
#[derive(Clone, Copy)]
pub struct Wave {
    /// The squares of the cosine and of the sine of its angle to the axis.
    pub squares: DVec2,
    /// Its weight in the integral, in MeV fm.
    pub weight: f64,
}

pub struct Coulomb {
    pub waves: Vec<Wave>,
    /// Each wave's mean over each ring, with a row for each wave.
    pub table: Mat<f64>,
}

impl Coulomb {
    pub fn new(grid: &Grid) -> Result<Self> {
        let directions = gauss_legendre(DIRECTIONS)?;
        let mut waves = Vec::new();
        let mut values = Vec::new();
        for number in gauss_legendre(WAVE_NUMBERS)? {
            for cosine in &directions {
                let squares = DVec2::new(cosine.position.powi(2), 1.0 - cosine.position.powi(2));
                let weight = 2.0 / PI * CHARGE_SQUARED * MAX_WAVE_NUMBER * number.weight * cosine.weight;
                waves.push(Wave { squares, weight });

                let [along, across] =
                    squares.to_array().map(|square| MAX_WAVE_NUMBER * number.position * square.sqrt());
                let radial: Vec<f64> = grid.radii.iter().map(|radius| libm::j0(across * radius.position)).collect();
                for height in &grid.heights {
                    let axial = libm::cos(along * height.position);
                    values.extend(radial.iter().map(|radial| axial * radial));
                }
            }
        }
        let table = Mat::from_fn(waves.len(), grid.rings.len(), |wave, ring| values[wave * grid.rings.len() + ring]);
        Ok(Self { waves, table })
    }

    /// The potential at each ring, in MeV.
    pub fn potential(&self, grid: &Grid, protons: &[LocalDensities], lengths: Lengths) -> Col<f64> {
        let charges = Col::from_fn(protons.len(), |ring| grid.rings[ring].volume * protons[ring].floored().density);
        let mut transform = &self.table * charges;
        for (amplitude, wave) in transform.iter_mut().zip(&self.waves) {
            *amplitude *= wave.weight / (wave.squares / lengths.squares()).element_sum();
        }
        self.table.transpose() * transform
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The potential of a Gaussian of unit charge and width s is e² erf(r/s) / r.
    #[test]
    fn a_gaussian_has_its_exact_potential_on_a_stretched_grid() {
        const WIDTH: f64 = 2.5;
        let grid = Grid::new(12).unwrap();
        let coulomb = Coulomb::new(&grid).unwrap();
        for stretch in [0.8, 1.0, 1.4] {
            let lengths = Lengths::new(2.0, stretch);
            let radii: Vec<f64> = grid.rings.iter().map(|ring| ring.squares.dot(lengths.squares()).sqrt()).collect();
            let density = |radius: f64| (-(radius / WIDTH).powi(2)).exp() / (PI.sqrt() * WIDTH).powi(3);
            let protons: Vec<_> =
                radii.iter().map(|&radius| LocalDensities::of_fermi_gas(density(radius), 0.0)).collect();
            let potential = coulomb.potential(&grid, &protons, lengths);
            for (&radius, found) in radii.iter().zip(potential.iter()).filter(|(radius, _)| **radius < 8.0) {
                let exact = CHARGE_SQUARED * libm::erf(radius / WIDTH) / radius;
                assert!((found / exact - 1.0).abs() < 1e-4, "{found} for {exact} at {radius} fm");
            }
        }
    }
}
