//! The part of a simulation that changes, in a form that any backend and any file can hold.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use bytemuck::Pod;
use xxhash_rust::xxh3::Xxh3;

/// Named arrays of 32-bit words, in an order that does not depend on the backend.
///
/// A switch, a checkpoint and a parity test are all the same round trip through this type.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub step: u64,
    /// Seconds of simulated time.
    pub time: f64,
    pub arrays: BTreeMap<String, Vec<u32>>,
}

impl State {
    /// The array that holds the hash of a mesh file's vertices and faces.
    pub const MESH_FINGERPRINT: &str = "mesh";
    /// The array that holds the hash of a file of starting values. Checkpoints of format 1 lack it.
    pub const START_FINGERPRINT: &str = "start_fingerprint";

    /// The array that a state has only while its time lies between two steps: its values at the first of them.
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

    pub fn is_between_steps(&self) -> bool {
        self.arrays.contains_key(Self::AT_LAST_STEP)
    }

    pub fn words(&self) -> usize {
        self.arrays.values().map(Vec::len).sum()
    }

    /// Fails unless this state has the arrays of `expected`, each as long, and is of the same mesh.
    pub fn check_shape(&self, expected: &Self) -> Result<()> {
        let [mesh, expected_mesh] = [self, expected].map(|state| state.array::<u32>(Self::MESH_FINGERPRINT));
        ensure!(mesh.is_empty() || mesh == expected_mesh, "the mesh file has changed since it was saved");
        for (name, words) in expected.arrays.iter().filter(|(name, _)| *name != Self::START_FINGERPRINT) {
            let (found, needed) = (self.array::<u32>(name).len(), words.len());
            ensure!(found == needed, "its array \"{name}\" has {found} words, but the scene needs {needed}");
        }
        Ok(())
    }

    /// Equal for states that are equal bit for bit.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_state_may_lack_the_start_fingerprint_but_no_other_array() {
        let released = State::new(3, 0.1).with("u", &[1.0f32]);
        assert!(released.check_shape(&released.clone().with(State::START_FINGERPRINT, &[7u64])).is_ok());
        assert!(released.check_shape(&released.clone().with("v", &[1.0f32])).is_err());
    }
}
