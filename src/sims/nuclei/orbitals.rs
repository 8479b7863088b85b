//! From a mean field to its orbitals, and from the occupied orbitals back to densities.

use std::array::from_fn;
use std::f64::consts::PI;

use faer::{Mat, MatRef};

use super::basis::{Basis, Channel, POINTS, SIDE, SPACING, radius_of};
use super::functional::{Field, Site};
use crate::numerics::small_eigen::eigenpairs;

/// The potential beyond the grid. Without it, an orbital of a heavy nucleus could lie out there, where nothing counts it.
pub const WALL: f64 = 100.0;

pub fn hamiltonian(fields: &[Field; POINTS], basis: &Basis, channel: Channel) -> Mat<f64> {
    let functions = basis.of(channel);
    let mut weighted = Mat::zeros(SIDE, 2 * POINTS);
    for (point, field) in fields.iter().enumerate() {
        let radius = radius_of(point);
        let potential = field.inertia * channel.barrier(radius) + field.central - WALL
            + channel.kappa() * field.spin_orbit / radius;
        let (values, slopes) = (functions.col_as_slice(point), functions.col_as_slice(POINTS + point));
        for (column, weights) in
            [(point, [potential, field.gradient]), (POINTS + point, [field.gradient, field.inertia])]
        {
            let [of_value, of_slope] = weights.map(|weight| weight * radius * radius * SPACING);
            for ((entry, value), slope) in weighted.col_as_slice_mut(column).iter_mut().zip(values).zip(slopes) {
                *entry = of_value * value + of_slope * slope;
            }
        }
    }
    let mut matrix = functions * weighted.transpose();
    (0..SIDE).for_each(|index| matrix[(index, index)] += WALL);
    matrix
}

/// The levels of one channel in rising order, with their vectors as columns.
pub struct Orbitals {
    pub levels: [f64; SIDE],
    pub vectors: Mat<f64>,
}

impl Orbitals {
    /// They are NaN if the matrix has no solution, which the nucleus's energy then shows.
    pub fn of(hamiltonian: MatRef<f64>) -> Self {
        let lower = from_fn(|row| from_fn(|column| hamiltonian[(row.max(column), row.min(column))]));
        let pairs = eigenpairs(lower).unwrap_or([(f64::NAN, [f64::NAN; SIDE]); SIDE]);
        Self { levels: pairs.map(|pair| pair.0), vectors: Mat::from_fn(SIDE, SIDE, |row, level| pairs[level].1[row]) }
    }
}

/// Of one species, given the orbitals of each channel and the particles in each.
pub fn densities(channels: &[Orbitals], particles: &[[f64; SIDE]], basis: &Basis) -> [Site; POINTS] {
    let mut sites = [Site::default(); POINTS];
    for (index, (orbitals, particles)) in channels.iter().zip(particles).enumerate() {
        let (channel, occupied) = (Channel(index), particles.partition_point(|&count| count > 0.0));
        let sampled = basis.of(channel).transpose() * orbitals.vectors.subcols(0, occupied);
        for (level, count) in particles[..occupied].iter().enumerate() {
            let (weight, (values, slopes)) = (count / (4.0 * PI), sampled.col_as_slice(level).split_at(POINTS));
            for (point, site) in sites.iter_mut().enumerate() {
                let (radius, density) = (radius_of(point), weight * values[point] * values[point]);
                site.density += density;
                site.slope += 2.0 * weight * values[point] * slopes[point];
                site.kinetic += weight * slopes[point] * slopes[point] + channel.barrier(radius) * density;
                site.spin_orbit += channel.kappa() * density / radius;
            }
        }
    }
    sites
}
