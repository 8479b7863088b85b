//! The tables that a network adds to its exports.

use std::borrow::Cow;

use super::engine::state::Arrays;
use super::network::Network;
use super::params::EXPORT_WIRING;
use crate::model::{Params, SideTable, State};

/// Each synapse's present weight, by its index, in the model's own unit.
pub fn weights<'a>(network: &'a Network, state: &'a State, params: &Params) -> impl Fn(usize) -> f64 + use<'a> {
    let (wiring, tuning) = (&network.wiring, network.tuned(params).1);
    let own = if network.fixed.learns() { Arrays::of(state).weights } else { &wiring.own_weights };
    move |synapse| {
        let word = wiring.words[synapse];
        let weight = own.get(synapse).copied().unwrap_or_else(|| tuning.weights[wiring.packing.code(word)]);
        let group = tuning.populations.partition_point(|population| population.end <= wiring.packing.target(word));
        f64::from(weight) / network.groups[group].weight_units[usize::from(weight < 0)]
    }
}

/// A spreadsheet would run a name that starts like a formula.
fn as_text(name: &str) -> Cow<'_, str> {
    if name.starts_with(['=', '+', '-', '@']) && name.parse::<f64>().is_err() {
        format!("'{name}").into()
    } else {
        name.into()
    }
}

pub fn tables<'a>(network: &'a Network, state: &'a State, params: &Params) -> Vec<SideTable<'a>> {
    let mut tables = Vec::new();
    if let Some(roster) = &network.roster {
        tables.push(SideTable::new("neuron_ids.csv", move |table| {
            table.write_record(["neuron", "id", "population"])?;
            let population = |neuron: usize| &roster.population_names[roster.populations[neuron] as usize];
            roster
                .names
                .iter()
                .enumerate()
                .try_for_each(|(neuron, name)| table.serialize((neuron, as_text(name), as_text(population(neuron)))))
        }));
    }
    if params.is_on(&EXPORT_WIRING) {
        let (wiring, weight) = (&network.wiring, weights(network, state, params));
        let name = move |neuron: usize| {
            network.roster.as_ref().map_or_else(|| neuron.to_string().into(), |roster| as_text(&roster.names[neuron]))
        };
        tables.push(SideTable::new("wiring.csv", move |table| {
            table.write_record(["source", "target", "weight", "delay_ms"])?;
            for (source, synapse) in
                (0..wiring.neurons()).flat_map(|source| wiring.row(source).map(move |synapse| (source, synapse)))
            {
                let word = wiring.words[synapse];
                let delay_ms = 1e3 * network.seconds(wiring.packing.delay(word).into());
                table.serialize((
                    name(source),
                    name(wiring.packing.target(word) as usize),
                    weight(synapse) as f32,
                    delay_ms as f32,
                ))?;
            }
            Ok(())
        }));
    }
    tables
}
