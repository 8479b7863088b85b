//! What the window's panel of neurons asks of a network.

use rustc_hash::FxHashMap;

use super::plan::{RECORD, SILENCED, STIMULI};
use super::rates::{control_rates, rate_changes, rates};
use crate::model::{
    Addition, ExperimentEntry, Experiments, Identity, LayoutTable, Params, Partner, Partners, Response, State, Subject,
};
use crate::sims::spiking::interaction;
use crate::sims::spiking::setup::NetworkSetup;

/// How well `text` matches a search for `wanted`, which is in lower case: 0 for all of it, 1 for its start, 2 for a part.
fn rank(text: &str, wanted: &str) -> Option<u8> {
    let text = text.to_lowercase();
    let offset = text.find(wanted)?;
    Some(if text.len() == wanted.len() { 0 } else { 1 + u8::from(offset > 0) })
}

/// Sums the weights for each neuron, and puts the strongest first.
fn strongest_first(weights: impl Iterator<Item = (usize, f64)>) -> Vec<Partner> {
    let mut sums = FxHashMap::<usize, f64>::default();
    for (neuron, weight) in weights {
        *sums.entry(neuron).or_default() += weight;
    }
    let mut partners: Vec<Partner> = sums.into_iter().map(|(element, weight)| Partner { element, weight }).collect();
    partners.sort_by(|a, b| b.weight.abs().total_cmp(&a.weight.abs()).then(a.element.cmp(&b.element)));
    partners
}

impl Experiments for NetworkSetup {
    fn search(&self, text: &str) -> Vec<Subject> {
        let network = self.network();
        let wanted = text.trim().to_lowercase();
        let mut found = Vec::new();
        let mut group_sizes = FxHashMap::<&str, usize>::default();
        for neuron in 0..network.neurons() {
            let name = network.name(neuron);
            let best = rank(&network.id(neuron), &wanted).into_iter().chain(rank(name, &wanted)).min();
            found.extend(best.map(|rank| (rank, Subject::Element(neuron))));

            let population = network.population_name(neuron);
            *group_sizes.entry(population).or_default() += 1;
            if best.is_some() && !name.is_empty() && !network.population_names.iter().any(|known| known == name) {
                *group_sizes.entry(name).or_default() += 1;
            }
        }

        let is_group = |name: &str, size| size > 1 || network.population_names.iter().any(|known| known == name);
        for (name, size) in group_sizes {
            let rank = rank(name, &wanted).filter(|_| is_group(name, size));
            found.extend(rank.map(|rank| (rank, Subject::Group { name: name.to_owned(), size })));
        }
        found.sort_unstable();
        found.into_iter().map(|(_, subject)| subject).collect()
    }

    fn identity(&self, neuron: usize) -> Identity {
        let network = self.network();
        Identity {
            id: network.id(neuron),
            name: network.name(neuron).to_owned(),
            population: network.population_name(neuron).to_owned(),
            role: self.role(neuron),
        }
    }

    fn partners(&self, neuron: usize, state: &State, params: &Params) -> Partners {
        let network = self.network();
        let wiring = &network.wiring;
        let weight = self.experiment.weight_fn(state, params);
        let from = |source: usize| wiring.row_onto(source, &(neuron..neuron + 1)).map(move |synapse| (source, synapse));
        let to = |synapse: usize| (wiring.packing.target(wiring.synapses[synapse]) as usize, weight(synapse));
        Partners {
            inputs: strongest_first(
                (0..network.neurons()).flat_map(from).map(|(source, synapse)| (source, weight(synapse))),
            ),
            outputs: strongest_first(wiring.row(neuron).map(to)),
        }
    }

    fn entries(&self) -> &[ExperimentEntry] {
        &self.entries
    }

    fn addition(&self, subject: &Subject, addition: Addition) -> LayoutTable {
        let pick = match subject {
            Subject::Element(neuron) => ("neurons", vec![self.network().id(*neuron)].into()),
            Subject::Group { name, .. } => ("population", name.as_str().into()),
        };
        match addition {
            Addition::Stimulus { rate } => interaction::addition(STIMULI, [pick, ("rate", rate.into())]),
            Addition::Silencing => interaction::addition(SILENCED, [pick]),
            Addition::Recording => interaction::addition(RECORD, [pick]),
        }
    }

    fn responses(&self, state: &State) -> Vec<Response> {
        let control = control_rates(&self.experiment, state).zip(rate_changes(&self.experiment, state));
        let response = |(element, rate)| Response {
            element,
            rate,
            control: control.as_ref().map(|(rates, changes)| (rates[element], changes[element])),
        };
        let all = rates(&self.experiment, state, self.experiment.trials()).into_iter().enumerate().map(response);
        let has_fired =
            |response: &Response| response.rate.mean > 0.0 || response.control.is_some_and(|(rate, _)| rate.mean > 0.0);
        let mut responses =
            Vec::from_iter(all.filter(|response| has_fired(response) && !self.role(response.element).is_stimulated));

        let change = |response: &Response| response.control.map_or(0.0, |(_, change)| change.mean.abs());
        responses.sort_by(|a, b| change(b).total_cmp(&change(a)).then(b.rate.mean.total_cmp(&a.rate.mean)));
        responses
    }
}
