//! Writes a scene as TOML.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use toml::Spanned;

use super::{Entry, FORMAT, SceneFile};
use crate::model::param_spec::Value;
use crate::model::paths::{relative_to, visit_layout_files};
use crate::model::scene::Scene;
use crate::model::timeline_file::to_tables;
use crate::select::{Rule, Scale};

/// Wraps a value that is about to be written, and so has no place in any text.
fn without_span<T>(value: T) -> Spanned<T> {
    Spanned::new(0..0, value)
}

impl Scene {
    /// The keys of a scene file in `folder` that reruns this scene.
    pub fn to_table(&self, folder: &Path) -> Result<toml::Table> {
        Ok(self.to_toml(folder)?.parse()?)
    }

    /// The text of a scene file in `folder` that reruns this scene at its present size.
    pub fn to_toml(&self, folder: &Path) -> Result<String> {
        let mut layout = self.layout_at_start();
        visit_layout_files(&mut layout, &mut |file| *file = relative_path_text(folder, file));
        let params = self.param_entries(folder)?;

        let file = SceneFile {
            format: Some(FORMAT),
            name: Some(self.name.clone()),
            title: Some(self.title.clone()),
            about: Some(self.about.clone()),
            simulation: without_span(self.simulation.info().name.to_owned()),
            showcase: false,
            size: Some(without_span(toml::Value::try_from(self.size)?)),
            survey: self.sweep_sizes,
            seed: Some(self.seed),
            input: self.input.as_deref().map(|file| without_span(relative_to(folder, file))),
            // `until` must be above 0, so an end at time 0 is written as `steps = 0`.
            until: self.end.time.filter(|time| *time > 0.0).map(without_span),
            steps: if self.end.time == Some(0.0) { Some(0) } else { self.end.steps },
            pace: Some(without_span(self.pace)),
            loops: self.loops,
            field: self.field.clone(),
            backend: Some(without_span(self.policy.name().to_owned())),
            window_size: None,
            camera: Some(without_span(self.camera)),
            params,
            layout,
            change: to_tables(self.timeline.all(), self.simulation.info().tools)?
                .into_iter()
                .map(without_span)
                .collect(),
            rules: self.rule_entries(),
        };
        toml::to_string(&file).context("cannot write the scene as TOML")
    }

    /// The `[params]` table of a file in `folder`: the simulation's own, as they were before any change of the timeline.
    fn param_entries(&self, folder: &Path) -> Result<BTreeMap<String, Entry>> {
        let mut entries = BTreeMap::new();
        for (spec, value) in self.params_at_start().iter().take(self.simulation.info().params.len()) {
            let stored = match value {
                Value::File(file) => relative_path_text(folder, file).into(),
                _ => toml::Value::try_from(value)?,
            };
            entries.insert(spec.key.to_owned(), without_span(stored));
        }
        Ok(entries)
    }

    /// The `[rules]` table: the thresholds that differ from their defaults.
    fn rule_entries(&self) -> BTreeMap<String, Entry> {
        let mut entries = BTreeMap::new();
        for rule in Rule::ALL.into_iter().filter(|rule| self.thresholds[*rule] != rule.spec().default) {
            let stored = match rule.spec().scale {
                Scale::Switch => toml::Value::Boolean(self.thresholds[rule] != 0.0),
                Scale::Count(_) | Scale::Ratio(..) => toml::Value::Float(self.thresholds[rule]),
            };
            entries.insert(rule.spec().key.to_owned(), without_span(stored));
        }
        entries
    }
}

fn relative_path_text(folder: &Path, file: &str) -> String {
    relative_to(folder, file.as_ref()).to_string_lossy().into_owned()
}
