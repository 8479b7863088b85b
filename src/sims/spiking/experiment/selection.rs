//! Finding the neurons that an entry of an experiment picks.

use std::cell::OnceCell;

use anyhow::{Result, anyhow, bail, ensure};
use rustc_hash::FxHashMap;

use super::plan::Pick;
use crate::formats::id_list;
use crate::model::Task;
use crate::select::format_count;
use crate::sims::spiking::engine::network::Network;

/// An error lists at most this many ids or populations.
const MAX_LISTED: usize = 8;
/// The ids that begin with an unknown one are suggested if there are at most this many.
const MAX_SUGGESTIONS: usize = 4;
/// An id is suggested in place of an unknown one if at most this many letters differ.
const MAX_SUGGESTION_DISTANCE: usize = 1;
const OTHER_COLUMN_HINT: &str = "; node_population_column takes them from another column of the node table";

pub struct Selector<'a> {
    network: &'a Network,
    by_id: OnceCell<FxHashMap<&'a str, u32>>,
}

/// The first of `names` in quotation marks, and how many more there are.
fn listed<'a>(names: impl ExactSizeIterator<Item = &'a String>) -> String {
    let more = names.len().saturating_sub(MAX_LISTED);
    let first = Vec::from_iter(names.take(MAX_LISTED).map(|name| format!("{name:?}"))).join(", ");
    if more == 0 { first } else { format!("{first} and {} more", format_count(more as u64)) }
}

/// The neurons of the population that has this name, or else those that the node table gives this name.
pub fn members(network: &Network, name: &str) -> Vec<u32> {
    let all = 0..network.neurons() as u32;
    match network.population_names.iter().position(|known| known == name) {
        Some(index) => all.filter(|&neuron| network.population_field[neuron as usize] as usize == index).collect(),
        None => all.filter(|&neuron| !name.is_empty() && network.name(neuron as usize) == name).collect(),
    }
}

impl<'a> Selector<'a> {
    pub fn new(network: &'a Network) -> Self {
        Self { network, by_id: OnceCell::new() }
    }

    /// The indices of the neurons that `pick` means, in its own order and each once.
    pub fn neurons(&self, pick: &Pick, task: &Task) -> Result<Vec<u32>> {
        let mut neurons = match pick {
            Pick::Ids(ids) => self.with_ids(ids)?,
            Pick::Population(name, numbers) => self.in_population(name, numbers.as_deref())?,
            Pick::File(path, column) => {
                let ids = id_list::read(path, *column, &task.progress())?;
                self.with_ids(&ids).map_err(|error| anyhow!("{}: {error}", path.display()))?
            }
        };
        ensure!(!neurons.is_empty(), "it picks no neuron");

        let mut seen = rustc_hash::FxHashSet::default();
        neurons.retain(|&neuron| seen.insert(neuron));
        Ok(neurons)
    }

    fn find(&self, id: &str) -> Option<u32> {
        let Some(labels) = &self.network.labels else {
            return id.parse().ok().filter(|&index: &u32| (index as usize) < self.network.neurons());
        };
        self.by_id.get_or_init(|| labels.ids.iter().map(String::as_str).zip(0..).collect()).get(id).copied()
    }

    fn with_ids(&self, ids: &[String]) -> Result<Vec<u32>> {
        let unknown: Vec<&String> = ids.iter().filter(|id| self.find(id).is_none()).collect();
        if let Some(first) = unknown.first() {
            let plural = if unknown.len() > 1 { "s" } else { "" };
            bail!("no neuron has the id{plural} {}{}", listed(unknown.iter().copied()), self.hint(first));
        }
        Ok(ids.iter().filter_map(|id| self.find(id)).collect())
    }

    /// What the user may have meant by an unknown id, as the end of a sentence.
    fn hint(&self, id: &str) -> String {
        if !members(self.network, id).is_empty() {
            return format!("; for the neurons of that name, write population = {id:?}");
        }
        let Some(labels) = &self.network.labels else {
            return format!("; this network has neurons 0 to {}", self.network.neurons() - 1);
        };

        let lower = id.to_lowercase();
        let continuations = labels.ids.iter().filter(|known| known.to_lowercase().starts_with(&lower));
        let continuations = Vec::from_iter(continuations.take(MAX_SUGGESTIONS + 1).map(|known| format!("{known:?}")));
        if id.contains(char::is_alphabetic) && (1..=MAX_SUGGESTIONS).contains(&continuations.len()) {
            return format!("; did you mean {}?", continuations.join(" or "));
        }

        let distance = |known: &&String| strsim::damerau_levenshtein(&known.to_lowercase(), &lower);
        // Long numbers all lie near each other, so the nearest would mislead.
        let nearest = if id.contains(char::is_alphabetic) { labels.ids.iter().min_by_key(distance) } else { None };
        match nearest.filter(|nearest| distance(nearest) <= MAX_SUGGESTION_DISTANCE) {
            Some(nearest) => format!("; did you mean {nearest:?}?"),
            None => format!("; the ids are like {} and {}", labels.ids[0], labels.ids[labels.ids.len() - 1]),
        }
    }

    fn in_population(&self, name: &str, numbers: Option<&[String]>) -> Result<Vec<u32>> {
        let members = members(self.network, name);
        let remedy = if self.network.labels.is_some() { OTHER_COLUMN_HINT } else { "" };
        ensure!(
            !members.is_empty(),
            "no population is named {name:?}; there are {}{remedy}",
            listed(self.network.population_names.iter())
        );
        let Some(numbers) = numbers else { return Ok(members) };
        ensure!(self.network.labels.is_none(), "it needs exactly one of neurons, population and file");

        let member = |number: &String| {
            let found = number.parse().ok().and_then(|index: usize| members.get(index).copied());
            found.ok_or_else(|| anyhow!("{name:?} has no neuron {number}; it has 0 to {}", members.len() - 1))
        };
        numbers.iter().map(member).collect()
    }
}
