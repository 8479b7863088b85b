//! The tables that a network adds to its exports.

use std::borrow::Cow;

use super::engine::network::Network;
use super::engine::network_spec::NeuronLabels;
use super::params::EXPORT_WIRING;
use crate::model::{Params, SideTable, State};

/// Puts an apostrophe before a name that starts like a formula, which a spreadsheet would run.
fn escape_formula(name: &str) -> Cow<'_, str> {
    if name.starts_with(['=', '+', '-', '@']) && name.parse::<f64>().is_err() {
        format!("'{name}").into()
    } else {
        name.into()
    }
}

fn neuron_ids_table(labels: &NeuronLabels) -> SideTable<'_> {
    SideTable::new("neuron_ids.csv", move |table| {
        table.write_record(["neuron", "id", "population"])?;
        for (neuron, id) in labels.ids.iter().enumerate() {
            let population = &labels.population_names[labels.populations[neuron] as usize];
            table.serialize((neuron, escape_formula(id), escape_formula(population)))?;
        }
        Ok(())
    })
}

fn wiring_table<'a>(network: &'a Network, state: &'a State, params: &Params) -> SideTable<'a> {
    let wiring = &network.wiring;
    let weight = network.weight_fn(state, params);
    let name = move |neuron: usize| match &network.labels {
        Some(labels) => escape_formula(&labels.ids[neuron]),
        None => neuron.to_string().into(),
    };
    SideTable::new("wiring.csv", move |table| {
        table.write_record(["source", "target", "weight", "delay_ms"])?;
        for source in 0..wiring.neurons() {
            for synapse in wiring.row(source) {
                let word = wiring.synapses[synapse];
                let target = wiring.packing.target(word) as usize;
                let delay_ms = 1e3 * network.seconds(wiring.packing.delay(word).into());
                table.serialize((name(source), name(target), weight(synapse) as f32, delay_ms as f32))?;
            }
        }
        Ok(())
    })
}

pub fn tables<'a>(network: &'a Network, state: &'a State, params: &Params) -> Vec<SideTable<'a>> {
    let mut tables = Vec::new();
    if let Some(labels) = &network.labels {
        tables.push(neuron_ids_table(labels));
    }
    if params.get(EXPORT_WIRING) {
        tables.push(wiring_table(network, state, params));
    }
    tables
}
