//! The tables that a network adds to its exports.

use super::engine::experiment::Experiment;
use super::engine::network::Network;
use super::engine::network_spec::NeuronLabels;
use crate::model::{Column, Params, State, Table};

/// A row for each neuron, with the id and the population that the user's tables gave it.
pub fn neuron_ids_table(labels: &NeuronLabels) -> Table<'_> {
    let population_name = |index: &u32| labels.population_names[*index as usize].clone();
    Table::new("neuron_ids.csv", labels.ids.len(), move |rows| {
        vec![
            Column::new("neuron", "", rows.clone()),
            Column::new("id", "", labels.ids[rows.clone()].iter().cloned()),
            Column::new("population", "", labels.populations[rows].iter().map(population_name)),
        ]
    })
}

/// A row for each synapse, with its weight in `state`.
pub fn wiring_table<'a>(experiment: &'a Experiment, state: &'a State, params: &Params) -> Table<'a> {
    let network = &*experiment.network;
    let wiring = &network.wiring;
    let weight = experiment.weight_fn(state, params);
    let weight_unit = common_weight_unit(network);
    Table::new("wiring.csv", wiring.synapses.len(), move |rows| {
        let words = &wiring.synapses[rows.clone()];
        let delay_ms = |&word: &u32| (1e3 * network.seconds(wiring.packing.delay(word).into())) as f32;
        vec![
            neuron_column("source", network, rows.clone().map(|synapse| wiring.source_of(synapse))),
            neuron_column("target", network, words.iter().map(|&word| wiring.packing.target(word) as usize)),
            Column::new("weight", weight_unit, rows.map(|synapse| weight(synapse) as f32)),
            Column::new("delay_ms", "ms", words.iter().map(delay_ms)),
        ]
    })
}

/// Names the neurons by their ids where they have some, and otherwise by their indices.
pub fn neuron_column(heading: &str, network: &Network, neurons: impl Iterator<Item = usize>) -> Column {
    match &network.labels {
        Some(labels) => Column::new(heading, "", neurons.map(|neuron| labels.ids[neuron].clone())),
        None => Column::new(heading, "", neurons),
    }
}

/// The unit of the weights, or none if the populations differ in it.
fn common_weight_unit(network: &Network) -> &'static str {
    let first = network.populations[0].weight_symbol;
    if network.populations.iter().all(|population| population.weight_symbol == first) { first } else { "" }
}
