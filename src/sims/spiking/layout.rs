//! Reading the lists of a network's `[layout]` an entry at a time, so that an error says which entry is wrong.

use anyhow::{Result, anyhow, bail};
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::experiment::LISTS;
use crate::model::{Scene, unknown_name};

/// The scene's layout, whose keys must be the experiment's or among `network_keys`.
pub fn read_layout(scene: &Scene, network_keys: &[&str]) -> Result<Table> {
    let layout: Table = scene.read_layout()?;
    let known = [network_keys, &LISTS].concat();
    if let Some(key) = layout.keys().find(|key| !known.contains(&key.as_str())) {
        if scene.params.find(key).is_some() {
            bail!("{}: in [layout], {key} belongs under [params]", scene.name);
        }
        bail!("{}: in [layout], {}", scene.name, unknown_name("key", key, &known));
    }
    Ok(layout)
}

pub fn deserialize<T: DeserializeOwned>(value: Value) -> Result<T> {
    value.try_into().map_err(|error: toml::de::Error| {
        anyhow!("{}", error.to_string().trim().replace('\n', " ").replace("expected f64", "expected a number"))
    })
}

/// The error for an entry of a list, which is called `kind` and has this number from 1.
pub fn entry_error(scene: &Scene, kind: &str, number: usize, error: anyhow::Error) -> anyhow::Error {
    anyhow!("{}: in {kind} {number} of [layout], {error:#}", scene.name)
}

/// What `read` makes of each entry of the list `key`. Errors call an entry `kind`.
pub fn read_each<T>(
    scene: &Scene,
    layout: &Table,
    key: &str,
    kind: &str,
    read: impl Fn(Value) -> Result<T>,
) -> Result<Vec<T>> {
    let entries = match layout.get(key) {
        None => return Ok(Vec::new()),
        Some(Value::Array(entries)) => entries,
        Some(_) => bail!("{}: in [layout], {key} must be a list in square brackets", scene.name),
    };
    let read =
        |(entry, number): (&Value, usize)| read(entry.clone()).map_err(|error| entry_error(scene, kind, number, error));
    entries.iter().zip(1..).map(read).collect()
}
