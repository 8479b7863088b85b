//! From a mean field to its orbitals, and from the occupied orbitals back to densities. The Hamiltonian is a matrix in
//! the oscillator basis, integrated over the grid by the midpoint rule.

use std::array::from_fn;
use std::f64::consts::PI;

use faer::{Mat, MatRef};

use super::basis::{BASIS_SIZE, Basis, Channel, GRID_POINTS, GRID_SPACING, radius_of};
use crate::numerics::small_eigen::eigenpairs;
use crate::sims::nuclei::functional::{LocalDensities, MeanField};

/// The potential beyond the grid, in MeV. Without it, an orbital of a heavy nucleus could lie out there, and add to no
/// density.
pub const WALL_POTENTIAL: f64 = 100.0;

/// The single-particle Hamiltonian of one species in one channel.
pub fn hamiltonian(fields: &[MeanField; GRID_POINTS], basis: &Basis, channel: Channel) -> Mat<f64> {
    let functions = basis.of(channel);
    let mut weighted = Mat::zeros(BASIS_SIZE, 2 * GRID_POINTS);
    for (point, field) in fields.iter().enumerate() {
        let radius = radius_of(point);
        let potential = field.inertia * channel.centrifugal(radius) + field.central - WALL_POTENTIAL
            + channel.kappa() * field.spin_orbit / radius;
        let values = functions.col_as_slice(point);
        let derivatives = functions.col_as_slice(GRID_POINTS + point);
        for (column, weights) in
            [(point, [potential, field.gradient]), (GRID_POINTS + point, [field.gradient, field.inertia])]
        {
            let [value_weight, derivative_weight] = weights.map(|weight| weight * radius * radius * GRID_SPACING);
            for ((entry, value), derivative) in
                weighted.col_as_slice_mut(column).iter_mut().zip(values).zip(derivatives)
            {
                *entry = value_weight * value + derivative_weight * derivative;
            }
        }
    }

    // The wall was subtracted on the grid, and is added everywhere, which leaves it only beyond the grid.
    let mut matrix = functions * weighted.transpose();
    for index in 0..BASIS_SIZE {
        matrix[(index, index)] += WALL_POTENTIAL;
    }
    matrix
}

/// The levels of one channel in rising order, with their vectors as columns.
pub struct Orbitals {
    pub levels: [f64; BASIS_SIZE],
    pub vectors: Mat<f64>,
}

impl Orbitals {
    /// Diagonalises a Hamiltonian. If that fails the orbitals are NaN, which the nucleus's energy then shows.
    pub fn of(hamiltonian: MatRef<f64>) -> Self {
        let lower = from_fn(|row| from_fn(|column| hamiltonian[(row.max(column), row.min(column))]));
        let pairs = eigenpairs(lower).unwrap_or([(f64::NAN, [f64::NAN; BASIS_SIZE]); BASIS_SIZE]);
        Self {
            levels: pairs.map(|pair| pair.0),
            vectors: Mat::from_fn(BASIS_SIZE, BASIS_SIZE, |row, level| pairs[level].1[row]),
        }
    }
}

/// The densities of one species, from each channel's orbitals and the particles in each of its levels.
pub fn densities(
    channels: &[Orbitals],
    particles: &[[f64; BASIS_SIZE]],
    basis: &Basis,
) -> [LocalDensities; GRID_POINTS] {
    let mut sites = [LocalDensities::default(); GRID_POINTS];
    for (index, (orbitals, particles)) in channels.iter().zip(particles).enumerate() {
        let channel = Channel(index);
        let occupied = particles.partition_point(|&count| count > 0.0);
        let sampled = basis.of(channel).transpose() * orbitals.vectors.subcols(0, occupied);
        for (level, count) in particles[..occupied].iter().enumerate() {
            let weight = count / (4.0 * PI);
            let (values, derivatives) = sampled.col_as_slice(level).split_at(GRID_POINTS);
            for (point, site) in sites.iter_mut().enumerate() {
                let radius = radius_of(point);
                let density = weight * values[point] * values[point];
                site.density += density;
                site.derivative += 2.0 * weight * values[point] * derivatives[point];
                site.kinetic +=
                    weight * derivatives[point] * derivatives[point] + channel.centrifugal(radius) * density;
                site.spin_orbit += channel.kappa() * density / radius;
            }
        }
    }
    sites
}
