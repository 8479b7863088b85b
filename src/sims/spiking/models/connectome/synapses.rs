//! Turns an edge list into the engine's wiring.

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::{DELAY, G, contact_weight};
use crate::formats::edges::{Edge, EdgeList};
use crate::model::Params;
use crate::sims::spiking::engine::neuron::MAX_INPUT;
use crate::sims::spiking::engine::time_step::whole_steps;
use crate::sims::spiking::engine::wiring::{Packing, Wiring};

/// A row of the edge list, in the engine's units.
#[derive(Clone, Copy)]
struct Synapse {
    source: u32,
    target: u32,
    delay_steps: u32,
    weight: f64,
}

impl Synapse {
    /// Rows that agree in this become one synapse.
    fn key(&self) -> [u32; 3] {
        [self.source, self.target, self.delay_steps]
    }
}

pub(super) fn delay_ms(edge: &Edge, default_delay: f64) -> f64 {
    if edge.delay_ms.is_nan() { default_delay } else { edge.delay_ms.into() }
}

/// Fails if a neuron's input in one step could overflow.
fn check_input_fits(synapses: &[Synapse], ids: &[String]) -> Result<()> {
    let mut sums_by_sign = vec![[0.0; 2]; ids.len()];
    for synapse in synapses {
        sums_by_sign[synapse.target as usize][usize::from(synapse.weight < 0.0)] += synapse.weight.abs();
    }
    if let Some(neuron) = sums_by_sign.iter().position(|sums| sums.iter().any(|sum| *sum > MAX_INPUT)) {
        bail!(
            "the inputs of neuron {} could move it by over a volt in one step; lower `strength` or the weights",
            ids[neuron]
        );
    }
    Ok(())
}

/// The synapses in order of source and target. Rows of one pair and one delay are summed.
fn merged_synapses(list: &EdgeList, params: &Params) -> Result<Vec<Synapse>> {
    let contact_weight = contact_weight(params);
    let default_delay = params.get(DELAY);
    let g = params.get(G);
    let synapse = |edge: &Edge| Synapse {
        source: edge.source,
        target: edge.target,
        delay_steps: whole_steps(delay_ms(edge, default_delay)).max(1),
        weight: f64::from(edge.weight) * contact_weight * if edge.weight < 0.0 { g } else { 1.0 },
    };
    let mut synapses: Vec<Synapse> = list.edges.par_iter().map(synapse).collect();
    check_input_fits(&synapses, &list.names)?;

    // Sorted by weight too, so that no sum depends on the order of the rows.
    synapses.par_sort_unstable_by_key(|synapse| (synapse.key(), synapse.weight.to_bits()));
    synapses.dedup_by(|next, kept| {
        let is_repeat = next.key() == kept.key();
        if is_repeat {
            kept.weight += next.weight;
        }
        is_repeat
    });
    Ok(synapses)
}

/// Packs the edges. Also returns the weight of each code, or nothing where the weights are too many for the codes.
pub(super) fn wire(list: &EdgeList, params: &Params) -> Result<(Wiring, Vec<i32>)> {
    let neurons = list.names.len();
    let synapses = merged_synapses(list, params)?;
    let min_delay = synapses.iter().map(|synapse| synapse.delay_steps).min().unwrap_or(1);
    let max_delay = synapses.iter().map(|synapse| synapse.delay_steps).max().unwrap_or(1);
    let packing = Packing::new(neurons, [min_delay, max_delay])?;

    let mut individual_weights: Vec<i32> = synapses.iter().map(|synapse| synapse.weight.round() as i32).collect();
    let mut weights_by_code = individual_weights.clone();
    weights_by_code.par_sort_unstable();
    weights_by_code.dedup();
    if weights_by_code.len() <= packing.code_count() {
        individual_weights = Vec::new();
    } else {
        weights_by_code = Vec::new();
    }

    let word = |synapse: &Synapse| {
        let code = weights_by_code.binary_search(&(synapse.weight.round() as i32)).unwrap_or(0);
        packing.delay_and_code(synapse.delay_steps, code as u32) | synapse.target
    };
    let words = synapses.par_iter().map(word).collect();
    let row_starts =
        (0..=neurons as u32).map(|neuron| synapses.partition_point(|synapse| synapse.source < neuron) as u32).collect();
    Ok((Wiring::new(packing, row_starts, words, individual_weights), weights_by_code))
}

/// A hash of every synapse's source, target, delay and weight.
pub(super) fn fingerprint(wiring: &Wiring, weights_by_code: &[i32]) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    hasher.update(bytemuck::bytes_of(&wiring.packing.min_delay));
    hasher.update(bytemuck::cast_slice(&wiring.row_starts));
    hasher.update(bytemuck::cast_slice(&wiring.synapses));
    hasher.update(bytemuck::cast_slice(&wiring.individual_weights));
    hasher.update(bytemuck::cast_slice(weights_by_code));
    hasher.digest()
}
