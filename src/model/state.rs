//! The part of a simulation that changes, in a form that any backend and any file can hold.

use std::collections::BTreeMap;

use bytemuck::Pod;
use xxhash_rust::xxh3::Xxh3;

/// Named arrays of 32-bit words, in an order that does not depend on the backend.
///
/// A switch of backend, a checkpoint and a parity test are all the same round trip through this type. A simulation
/// reads and writes it through a struct of its own, which [`super::state_struct!`] declares.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    /// How many steps are done since the run's start.
    pub step: u64,
    /// Seconds of simulated time.
    pub time: f64,
    pub arrays: BTreeMap<String, Vec<u32>>,
}

impl State {
    /// The name of an array that a state has only while its time lies between two steps. It holds the values at the
    /// earlier step.
    pub const AT_LAST_STEP: &str = "at_last_step";

    pub fn new(step: u64, time: f64) -> Self {
        Self { step, time, arrays: BTreeMap::new() }
    }

    /// Adds an array. `T` is made of 32-bit words.
    pub fn with<T: Pod>(mut self, name: &str, values: &[T]) -> Self {
        self.arrays.insert(name.to_owned(), bytemuck::cast_slice(values).to_vec());
        self
    }

    /// The array `name`; empty if it is absent or does not hold whole values of `T`.
    pub fn array<T: Pod>(&self, name: &str) -> &[T] {
        self.arrays.get(name).and_then(|words| bytemuck::try_cast_slice(words).ok()).unwrap_or_default()
    }

    /// Whether the state's time lies between two steps, so that it has the array [`Self::AT_LAST_STEP`].
    pub fn is_between_steps(&self) -> bool {
        self.arrays.contains_key(Self::AT_LAST_STEP)
    }

    /// The length of all arrays together, in 32-bit words.
    pub fn words(&self) -> usize {
        self.arrays.values().map(Vec::len).sum()
    }

    /// A hash of the step and the arrays, which is equal for states that are equal bit for bit.
    pub fn hash(&self) -> u64 {
        let mut hasher = Xxh3::new();
        hasher.update(&self.step.to_le_bytes());
        for (name, words) in &self.arrays {
            hasher.update(name.as_bytes());
            hasher.update(bytemuck::cast_slice(words));
        }
        hasher.digest()
    }
}
