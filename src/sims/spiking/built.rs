//! A wired network with its description, which the experiments on it share.
//!
//! Changing an experiment builds its scene again. Reading a brain's table takes seconds, so a network that some run
//! still holds is used again if all that it was built from is the same.

use std::io::BufReader;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use anyhow::Result;
use xxhash_rust::xxh3::Xxh3;

use super::description::description;
use super::engine::network::Network;
use super::engine::network_spec::NetworkSpec;
use super::experiment::{CONTROL, TRIALS};
use crate::model::{Applies, RunDescription, Scene, Value};

const READ_BUFFER_BYTES: usize = 1 << 20;

/// Each network that has been built with [`BuiltNetwork::shared`], after the hash of what it was built from.
static SHARED: Mutex<Vec<(u128, Weak<BuiltNetwork>)>> = Mutex::new(Vec::new());

pub struct BuiltNetwork {
    pub network: Arc<Network>,
    /// The description of a run with no experiment.
    pub description: RunDescription,
}

/// Adds the contents of a file to `hasher`. A file's date is too coarse to show that it has changed.
fn hash_file(hasher: &mut Xxh3, path: &Path) -> Option<()> {
    // Opening a pipe could block.
    let file = path.is_file().then(|| std::fs::File::open(path))?.ok()?;
    std::io::copy(&mut BufReader::with_capacity(READ_BUFFER_BYTES, file), hasher).ok()?;
    Some(())
}

/// A hash of all that the network of `scene` is built from, or `None` if one of its files cannot be read.
fn hash_of_sources(scene: &Scene, network_keys: &[&str]) -> Option<u128> {
    let info = scene.simulation.info();
    let mut hasher = Xxh3::new();
    hasher.update(format!("{:?}", (info.name, scene.size, scene.seed, scene.pace, &scene.input)).as_bytes());
    if let Some(input) = &scene.input {
        hash_file(&mut hasher, input)?;
    }

    for spec in info.params.iter().filter(|spec| spec.applies == Applies::Rebuild) {
        if [TRIALS.key(), CONTROL.key()].contains(&spec.key) {
            continue;
        }
        let value = scene.params.value(spec);
        hasher.update(format!("{value:?}").as_bytes());
        if let Value::File(path) = value {
            hash_file(&mut hasher, Path::new(path))?;
        }
    }

    let layout = scene.layout_table();
    for key in network_keys {
        hasher.update(format!("{:?}", layout.get(key)).as_bytes());
    }
    Some(hasher.digest128())
}

impl BuiltNetwork {
    pub fn new(spec: NetworkSpec, scene: &Scene) -> Arc<Self> {
        let description = description(&spec, scene);
        Arc::new(Self { network: Arc::new(Network::new(spec, scene)), description })
    }

    /// The network that `build` gives for `scene`, unless the same one is still in use.
    /// `network_keys` are those keys of the layout that it depends on.
    pub fn shared(
        scene: &Scene,
        network_keys: &[&str],
        build: impl FnOnce() -> Result<NetworkSpec>,
    ) -> Result<Arc<Self>> {
        let locked = || SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        let hash = hash_of_sources(scene, network_keys);
        let in_use = locked().iter().filter(|(known, _)| Some(*known) == hash).find_map(|(_, built)| built.upgrade());
        if let Some(built) = in_use {
            return Ok(built);
        }

        let built = Self::new(build()?, scene);
        let mut shared = locked();
        shared.retain(|(_, built)| built.strong_count() > 0);
        shared.extend(hash.map(|hash| (hash, Arc::downgrade(&built))));
        Ok(built)
    }
}
