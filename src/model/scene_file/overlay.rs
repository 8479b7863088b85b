//! A scene made of some keys laid over another scene, as a tour's stop is.

use std::path::Path;

use anyhow::Result;

use super::SceneText;
use crate::model::scene::Scene;
use crate::model::simulation::Simulation;
use crate::select::Policy;

impl Scene {
    /// The scene that a scene file's `keys` describe, with those that they lack taken from `base`. Relative paths start
    /// from the folder of `path`.
    pub fn from_keys(
        base: Option<&Self>,
        keys: toml::Table,
        path: &Path,
        simulations: &[&'static dyn Simulation],
    ) -> Result<Self> {
        let mut table = match base {
            Some(base) => base.to_table(path.parent().unwrap_or(path))?,
            None => toml::Table::new(),
        };
        let keeps_size = !keys.contains_key("size") && !keys.contains_key("window_size");
        let preset_key = base.and_then(|base| base.simulation.info().preset_param);
        if preset_key.is_some_and(|key| keys.get("params").is_some_and(|params| params.get(key).is_some())) {
            table.remove("layout");
        }
        overlay_keys(&mut table, keys);

        let mut scene =
            Self::from_text(&SceneText { text: &table.to_string(), path, reports_lines: false }, simulations)?;
        // The base's table has its present size only, and not its sizes for each kind of adapter.
        if keeps_size && let Some(base) = base {
            scene.window_sizes = base.window_sizes;
        }
        Ok(scene)
    }
}

/// Lays `keys` over the keys of a `base` scene. Tables are merged key by key, except `[layout]`, which is replaced.
fn overlay_keys(base: &mut toml::Table, keys: toml::Table) {
    // A new end replaces both of the base's limits.
    if keys.contains_key("until") || keys.contains_key("steps") {
        base.retain(|key, _| key != "until" && key != "steps");
    }
    // The base's Auto is left unsaid, so that thresholds with no backend mean Rules, as in any scene file.
    base.retain(|key, value| key != "backend" || value.as_str() != Some(Policy::Auto.name()));

    for (key, value) in keys {
        match (base.get_mut(&key), value) {
            (Some(toml::Value::Table(inner)), toml::Value::Table(more)) if key != "layout" => inner.extend(more),
            (_, value) => {
                base.insert(key, value);
            }
        }
    }
}
