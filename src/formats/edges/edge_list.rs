//! The neurons and synapses that were read from a table, and the builder that both readers fill.

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::ids;
use super::signs::Animal;
use crate::columns::ColumnReport;
use crate::error::ErrorKind;

const MAX_EDGES: usize = 500_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The presynaptic neuron, as an index into [`EdgeList::names`].
    pub source: u32,
    /// The postsynaptic neuron, as an index into [`EdgeList::names`].
    pub target: u32,
    /// A negative weight inhibits.
    pub weight: f32,
    /// NaN where the file gives no delay.
    pub delay_ms: f32,
}

#[derive(Debug, Default)]
pub struct EdgeList {
    /// Each neuron's id in the file.
    pub names: Vec<String>,
    pub edges: Vec<Edge>,
    /// How many rows were read, or how many of a matrix's weights are not zero.
    pub rows: usize,
    /// The indices of the edges that inhibit in the fly and excite in mammals. Their weights are as the file has them.
    pub glutamate_edges: Vec<u32>,
    /// The animals that the table's column names and transmitters point to.
    pub animals: Vec<Animal>,
    /// What the columns were taken for, or `None` for a matrix.
    pub report: Option<ColumnReport>,
    pub warnings: Vec<String>,
}

impl EdgeList {
    /// Adds the neurons that have no edge, and numbers all in order of name, so that the order of rows does not matter.
    pub fn add_and_sort_neurons<'a>(&mut self, more: impl Iterator<Item = &'a str>) {
        let old_count = self.names.len();
        let mut sorted: Vec<(String, usize)> = self.names.drain(..).chain(more.map(str::to_owned)).zip(0..).collect();
        // The sort is stable, so of two equal names the one that edges refer to is kept.
        sorted.sort_by(|a, b| ids::compare(&a.0, &b.0));
        sorted.dedup_by(|a, b| a.0 == b.0);

        let mut new_indices = vec![0; old_count];
        for (&(_, old_index), new_index) in sorted.iter().zip(0..) {
            if old_index < old_count {
                new_indices[old_index] = new_index;
            }
        }
        for edge in &mut self.edges {
            edge.source = new_indices[edge.source as usize];
            edge.target = new_indices[edge.target as usize];
        }
        self.names = sorted.into_iter().map(|(name, _)| name).collect();
    }

    /// An id that rounding has changed, if there plainly are such. The names must be sorted.
    pub fn rounded_id(&self) -> Option<u64> {
        ids::find_rounded(&self.names)
    }
}

/// Collects edges, and numbers their neurons as they appear.
#[derive(Default)]
pub(super) struct Builder {
    pub list: EdgeList,
    /// The index of each id that is not a plain number.
    by_name: FxHashMap<String, u32>,
    /// The index of each id that is a plain number. A key that needs no pointer halves the time to read a large table.
    by_number: FxHashMap<u64, u32>,
}

impl Builder {
    /// The index of the neuron with this id, which is added if it is new.
    pub fn neuron_index(&mut self, id: &str) -> u32 {
        let mut add_neuron = || {
            self.list.names.push(id.to_owned());
            self.list.names.len() as u32 - 1
        };
        // `7`, `07` and `+7` are different ids.
        if let Ok(number) = id.parse()
            && !id.starts_with(['0', '+'])
        {
            return *self.by_number.entry(number).or_insert_with(add_neuron);
        }
        if let Some(&index) = self.by_name.get(id) {
            return index;
        }
        let index = add_neuron();
        self.by_name.insert(id.to_owned(), index);
        index
    }

    pub fn push(&mut self, edge: Edge) -> Result<()> {
        ensure!(
            self.list.edges.len() < MAX_EDGES,
            ErrorKind::TooLarge.error(format!("there are more edges than the limit of {MAX_EDGES}"))
        );
        self.list.edges.push(edge);
        Ok(())
    }
}
