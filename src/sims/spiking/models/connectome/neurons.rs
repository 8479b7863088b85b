//! Each neuron's position, name and population.

use anyhow::Result;
use glam::{DVec3, Vec3};

use crate::formats::nodes::Node;
use crate::model::Task;
use crate::sims::spiking::engine::network_spec::NeuronLabels;
use crate::sims::spiking::engine::wiring::Wiring;
use crate::sims::spiking::models::graph_layout::spectral_layout;
use crate::sims::spiking::models::tables::Tables;

/// The node table's positions, scaled to fit between -1 and 1. A neuron with none takes a computed one.
pub(super) fn positions(nodes: &[Node], wiring: &Wiring, seed: u32, task: &Task) -> Result<Vec<Vec3>> {
    let given = || nodes.iter().filter_map(|node| node.position);
    let computed = if given().count() < nodes.len() { spectral_layout(wiring, seed, task)? } else { Vec::new() };
    let low = given().fold(DVec3::INFINITY, DVec3::min);
    let high = given().fold(DVec3::NEG_INFINITY, DVec3::max);
    let half_size = (0.5 * (high - low).max_element()).max(f64::MIN_POSITIVE);
    let position = |(neuron, node): (usize, &Node)| match node.position {
        Some(given) => ((given - low.midpoint(high)) / half_size).as_vec3(),
        None => computed[neuron],
    };
    Ok(nodes.iter().enumerate().map(position).collect())
}

/// A neuron with no population is put in one named for the sign of its summed outputs.
pub(super) fn labels(tables: Tables, fingerprint: u64) -> NeuronLabels {
    let mut output_sums = vec![0.0; tables.nodes.len()];
    for edge in &tables.list.edges {
        output_sums[edge.source as usize] += f64::from(edge.weight);
    }
    let names: Vec<&str> = (tables.nodes.iter().zip(output_sums))
        .map(|(node, output_sum)| match node.population.as_str() {
            "" if output_sum < 0.0 => "inhibitory",
            "" => "excitatory",
            name => name,
        })
        .collect();

    let mut distinct = names.clone();
    distinct.sort_unstable();
    distinct.dedup();
    NeuronLabels {
        populations: names.iter().map(|name| distinct.partition_point(|other| other < name) as u32).collect(),
        population_names: distinct.into_iter().map(str::to_owned).collect(),
        fingerprint,
        names: tables.nodes.iter().map(|node| node.name.clone()).collect(),
        ids: tables.list.names,
    }
}
