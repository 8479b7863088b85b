//! The role of a set-up that vets a state from a checkpoint file before a run goes on from it.

use anyhow::{Result, ensure};

use super::state::State;

/// The hash of an input file, which a state carries so that it is never continued with another file.
#[derive(Clone, Copy)]
pub struct Fingerprint {
    /// The name of the state's array that holds the hash.
    pub array_name: &'static str,
    pub hash: u64,
    /// The error for a checkpoint that holds another hash.
    pub mismatch_message: &'static str,
}

impl Fingerprint {
    /// Gives `state` with this fingerprint added to its arrays.
    pub fn add_to(self, state: State) -> State {
        state.with(self.array_name, &[self.hash])
    }
}

/// What a set-up asks of a saved state. With the defaults, it only has to have arrays of the right lengths.
pub trait Restore {
    /// The fingerprints of this set-up's input files.
    fn fingerprints(&self) -> Vec<Fingerprint> {
        Vec::new()
    }

    /// A state from a checkpoint of format 1 in today's form, if that differs.
    fn migrate(&self, _state: &State) -> Option<State> {
        None
    }

    /// Whether the array `name` may have another length than at the start. [`Self::check_state`] must then check that.
    fn varies_in_length(&self, _name: &str) -> bool {
        false
    }

    /// Fails if `state`, whose arrays are known to have the right lengths, holds values that cannot occur.
    fn check_state(&self, _state: &State) -> Result<()> {
        Ok(())
    }
}

/// Fails unless `saved` fits the set-up whose [`Restore`] role is `restore` and whose first state is `initial`.
///
/// A saved state may lack a fingerprint, as checkpoints of format 1 lack some, but no other array.
pub fn check_saved_state(restore: &dyn Restore, saved: &State, initial: &State) -> Result<()> {
    let fingerprints = restore.fingerprints();
    for Fingerprint { array_name, hash, mismatch_message } in &fingerprints {
        if let Some(words) = saved.arrays.get(*array_name) {
            ensure!(*words == bytemuck::cast::<u64, [u32; 2]>(*hash), "{mismatch_message}");
        }
    }

    let is_fingerprint = |name: &str| fingerprints.iter().any(|fingerprint| fingerprint.array_name == name);
    for (name, words) in
        initial.arrays.iter().filter(|(name, _)| !is_fingerprint(name) && !restore.varies_in_length(name))
    {
        let found = saved.array::<u32>(name).len();
        ensure!(found == words.len(), "its array \"{name}\" has {found} words, but the scene needs {}", words.len());
    }
    restore.check_state(saved)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MESH: Fingerprint = Fingerprint { array_name: "mesh", hash: 7, mismatch_message: "another mesh" };

    struct WithMesh;

    impl Restore for WithMesh {
        fn fingerprints(&self) -> Vec<Fingerprint> {
            vec![MESH]
        }
    }

    #[test]
    fn a_saved_state_may_lack_a_fingerprint_but_not_hold_another_or_lack_an_array() {
        let values = State::new(3, 0.1).with("u", &[1.0f32]);
        let initial = MESH.add_to(values.clone());
        let check = |saved: State| check_saved_state(&WithMesh, &saved, &initial).map_err(|error| error.to_string());

        assert_eq!(check(initial.clone()), Ok(()));
        assert_eq!(check(values.clone()), Ok(()));
        assert_eq!(check(Fingerprint { hash: 8, ..MESH }.add_to(values)), Err("another mesh".to_owned()));
        assert!(check(MESH.add_to(State::new(3, 0.1))).unwrap_err().contains("\"u\" has 0 words"));
    }
}
