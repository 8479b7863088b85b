//! A spectral layout: positions for a graph that has none, with joined neurons near each other.
//!
//! Three random vectors are smoothed over the graph and kept orthogonal, which tends to its slowest modes. Each is then
//! replaced by its ranks, so that no cluster collapses to a point.

use anyhow::Result;
use glam::{Vec3, Vec3A, Vec4};
use rayon::prelude::*;

use super::positions::random_point;
use crate::model::Task;
use crate::sims::spiking::engine::wiring::Wiring;

/// The rounds of smoothing visit about this many synapses in all.
const SYNAPSE_VISITS: usize = 50_000_000;
const MIN_ROUNDS: usize = 8;
const MAX_ROUNDS: usize = 60;
/// The fraction of the way to the mean of its neighbourhood that a neuron moves in a round.
const RELAXATION: f32 = 0.7;
/// The fraction of a position that is random, which parts neurons with the same neighbours.
const JITTER: f32 = 0.08;

/// Moves each neuron towards the mean of itself, its sources and its targets.
fn smooth(positions: &mut [Vec3A], wiring: &Wiring) {
    // The fourth component counts the terms.
    let mut sums: Vec<Vec4> = positions.iter().map(|position| position.extend(1.0)).collect();
    for source in 0..positions.len() {
        for target in wiring.synapses[wiring.row(source)].iter().map(|&word| wiring.packing.target(word) as usize) {
            sums[source] += positions[target].extend(1.0);
            sums[target] += positions[source].extend(1.0);
        }
    }
    for (position, sum) in positions.iter_mut().zip(sums) {
        *position = position.lerp(Vec3A::from_vec4(sum) / sum.w, RELAXATION);
    }
}

fn mean(positions: &[Vec3A], value: impl Fn(Vec3A) -> f32) -> f32 {
    (positions.iter().map(|position| f64::from(value(*position))).sum::<f64>() / positions.len() as f64) as f32
}

/// Gives each component a mean of 0 and a variance of 1, and makes the three uncorrelated by Gram-Schmidt.
fn whiten(positions: &mut [Vec3A]) {
    for axis in 0..3 {
        let centre = mean(positions, |position| position[axis]);
        positions.iter_mut().for_each(|position| position[axis] -= centre);
        for earlier in 0..axis {
            let covariance = mean(positions, |position| position[axis] * position[earlier]);
            positions.iter_mut().for_each(|position| position[axis] -= covariance * position[earlier]);
        }
        let deviation = mean(positions, |position| position[axis] * position[axis]).sqrt().max(f32::EPSILON);
        positions.iter_mut().for_each(|position| position[axis] /= deviation);
    }
}

/// Each position's rank along `axis`, scaled to lie between 0 and 1.
fn ranks(positions: &[Vec3A], axis: usize) -> Vec<f32> {
    let mut order: Vec<usize> = (0..positions.len()).collect();
    order.par_sort_by(|&a, &b| positions[a][axis].total_cmp(&positions[b][axis]));
    let mut ranks = vec![0.0; positions.len()];
    for (rank, neuron) in order.into_iter().enumerate() {
        ranks[neuron] = (rank as f32 + 0.5) / positions.len() as f32;
    }
    ranks
}

/// A position in the unit ball for each neuron.
pub fn spectral_layout(wiring: &Wiring, seed: u32, task: &Task) -> Result<Vec<Vec3>> {
    task.begin("Laying out")?;
    let neurons = wiring.neurons();
    let rounds = (SYNAPSE_VISITS / wiring.synapses.len().max(1)).clamp(MIN_ROUNDS, MAX_ROUNDS);
    let mut positions: Vec<Vec3A> = (0..neurons as u32).map(|neuron| random_point(seed, neuron, 0).into()).collect();
    for _ in 0..rounds {
        task.check()?;
        smooth(&mut positions, wiring);
        whiten(&mut positions);
    }

    let ranks = [0, 1, 2].map(|axis| ranks(&positions, axis));
    let in_ball = |neuron: usize| {
        let ranked = Vec3::from_array(ranks.each_ref().map(|ranks| ranks[neuron]));
        let in_cube = 2.0 * ranked.lerp(random_point(seed, neuron as u32, 1), JITTER) - 1.0;
        in_cube.normalize_or_zero() * in_cube.abs().max_element()
    };
    Ok((0..neurons).map(in_ball).collect())
}
