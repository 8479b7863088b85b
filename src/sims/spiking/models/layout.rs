//! Positions for a graph that has none, with joined neurons near each other.
//!
//! Three random vectors are smoothed over the graph and kept apart, which tends to its slowest modes. Each is then
//! replaced by its ranks, so that no cluster collapses to a point.

use anyhow::Result;
use glam::{Vec3, Vec3A};
use rayon::prelude::*;

use super::places::random_point;
use crate::model::Task;
use crate::sims::spiking::engine::wiring::Wiring;

/// The rounds of smoothing visit about so many synapses in all, within these bounds on their number.
const SYNAPSE_VISITS: usize = 50_000_000;
const ROUNDS: [usize; 2] = [8, 60];
/// The share of a position that is random, which parts neurons with the same neighbours.
const SCATTER: f32 = 0.08;

/// Takes out the mean, and makes the three components uncorrelated and equally spread.
fn whiten(places: &mut [Vec3A]) {
    let count = places.len() as f64;
    let mean = |places: &[Vec3A], value: &dyn Fn(Vec3A) -> f32| {
        (places.iter().map(|place| f64::from(value(*place))).sum::<f64>() / count) as f32
    };
    for axis in 0..3 {
        let centre = mean(places, &|place| place[axis]);
        places.iter_mut().for_each(|place| place[axis] -= centre);
        for earlier in 0..axis {
            let overlap = mean(places, &|place| place[axis] * place[earlier]);
            places.iter_mut().for_each(|place| place[axis] -= overlap * place[earlier]);
        }
        let spread = mean(places, &|place| place[axis] * place[axis]).sqrt().max(f32::EPSILON);
        places.iter_mut().for_each(|place| place[axis] /= spread);
    }
}

/// Within the unit ball.
pub fn of(wiring: &Wiring, seed: u32, task: &Task) -> Result<Vec<Vec3>> {
    task.begin("Laying out")?;
    let (neurons, rounds) =
        (wiring.neurons(), (SYNAPSE_VISITS / wiring.words.len().max(1)).clamp(ROUNDS[0], ROUNDS[1]));
    let mut places: Vec<Vec3A> = (0..neurons as u32).map(|neuron| random_point(seed, neuron, 0).into()).collect();
    for _ in 0..rounds {
        task.check()?;
        // The fourth component counts the terms.
        let mut sums: Vec<glam::Vec4> = places.iter().map(|place| place.extend(1.0)).collect();
        for source in 0..neurons {
            for target in wiring.words[wiring.row(source)].iter().map(|&word| wiring.packing.target(word) as usize) {
                sums[source] += places[target].extend(1.0);
                sums[target] += places[source].extend(1.0);
            }
        }
        places.iter_mut().zip(sums).for_each(|(place, sum)| *place = place.lerp(Vec3A::from_vec4(sum) / sum.w, 0.7));
        whiten(&mut places);
    }
    let ranks = [0, 1, 2].map(|axis| {
        let (mut order, mut ranks): (Vec<usize>, _) = ((0..neurons).collect(), vec![0.0; neurons]);
        order.par_sort_by(|&a, &b| places[a][axis].total_cmp(&places[b][axis]));
        order.into_iter().zip(0..).for_each(|(neuron, rank)| ranks[neuron] = (rank as f32 + 0.5) / neurons as f32);
        ranks
    });
    let in_ball = |neuron: usize| {
        let place = Vec3::from_array(ranks.each_ref().map(|ranks| ranks[neuron]));
        let in_cube = 2.0 * place.lerp(random_point(seed, neuron as u32, 1), SCATTER) - 1.0;
        in_cube.normalize_or_zero() * in_cube.abs().max_element()
    };
    Ok((0..neurons).map(in_ball).collect())
}
