//! The keys of a scene file, and reading one.
//!
//! Serde maps the text to a [`SceneFile`], whose values keep their places in the text so that an error can name its
//! line. Sizes, parameters and thresholds then go through the same setters as the command line's flags, and so get the
//! same checks.

mod overlay;
mod write;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::camera_pose::CameraPose;
use super::error::{check_format, unknown_name};
use super::goal::Goal;
use super::numbers::parse_count;
use super::param_spec::{Value, toml_as_text};
use super::params::Params;
use super::paths::{locate, visit_layout_files};
use super::scene::{Scene, WindowSizes};
use super::simulation::Simulation;
use super::timeline::{ChangeSource, TimedChange, Timeline};
use super::timeline_file::ChangeTable;
use crate::select::{Policy, Thresholds};

/// The version of the scene format that this program writes, and the newest that it reads.
const FORMAT: u32 = 2;
const DEFAULT_SEED: u32 = 1;

/// A value of any type, with its place in the text.
type Entry = Spanned<toml::Value>;

/// The one key that is read before the rest, so that a newer file is refused for being newer rather than for its new
/// keys.
#[derive(Deserialize)]
struct FormatHeader {
    format: Option<u32>,
}

/// The keys of a scene file. Each field's name is its key, so renaming one changes the format.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SceneFile {
    format: Option<u32>,
    name: Option<String>,
    title: Option<String>,
    about: Option<String>,
    simulation: Spanned<String>,
    #[serde(default, skip_serializing)]
    showcase: bool,
    size: Option<Entry>,
    /// The sizes at the ends of the crossover chart: [`Scene::sweep_sizes`].
    survey: Option<[u64; 2]>,
    seed: Option<u32>,
    input: Option<Spanned<PathBuf>>,
    /// The simulated time at which the run ends.
    until: Option<Spanned<f64>>,
    steps: Option<u64>,
    pace: Option<Spanned<f64>>,
    #[serde(rename = "loop", default)]
    loops: bool,
    field: Option<String>,
    backend: Option<Spanned<String>>,
    window_size: Option<WindowSizes>,
    camera: Option<Spanned<CameraPose>>,
    #[serde(default)]
    params: BTreeMap<String, Entry>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    rules: BTreeMap<String, Entry>,
    #[serde(default, skip_serializing_if = "toml::Table::is_empty")]
    layout: toml::Table,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    change: Vec<Spanned<ChangeTable>>,
}

/// The text of a scene file, for errors that name a line.
struct SceneText<'a> {
    text: &'a str,
    path: &'a Path,
    /// Whether errors name a file and a line. False for text that the program put together, which the user has never
    /// seen.
    reports_lines: bool,
}

impl SceneText<'_> {
    /// The folder that the scene's relative paths start from.
    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(self.path)
    }

    /// The error for a `problem` at this byte `offset` of the text.
    fn error(&self, offset: usize, problem: impl std::fmt::Display) -> anyhow::Error {
        if !self.reports_lines {
            return anyhow!("{problem}");
        }
        let line = 1 + self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        anyhow!("{}, line {line}: {problem}", self.path.display())
    }

    fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(self.text)
            .map_err(|error| self.error(error.span().map_or(0, |span| span.start), error.message()))
    }

    /// Calls `read` on an entry's value, and adds the entry's line to any error.
    fn read<T, U>(&self, entry: &Spanned<T>, read: impl FnOnce(&T) -> Result<U>) -> Result<U> {
        read(entry.get_ref()).map_err(|error| self.error(entry.span().start, error))
    }

    /// The number of an optional entry, which must be finite and above 0.
    fn positive(&self, key: &str, entry: Option<&Spanned<f64>>) -> Result<Option<f64>> {
        let check = |value: &f64| {
            ensure!(value.is_finite() && *value > 0.0, "{key} must be a number above 0");
            Ok(*value)
        };
        entry.map(|entry| self.read(entry, check)).transpose()
    }
}

impl Scene {
    /// Parses a scene file. `path` names it in errors, and relative paths in it start from that folder.
    pub fn from_toml(text: &str, path: &Path, simulations: &[&'static dyn Simulation]) -> Result<Self> {
        Self::from_text(&SceneText { text, path, reports_lines: true }, simulations)
    }

    fn from_text(source: &SceneText, simulations: &[&'static dyn Simulation]) -> Result<Self> {
        let format = source.parse::<FormatHeader>()?.format.unwrap_or(FORMAT);
        check_format(source.path.display(), "scene", format, FORMAT)?;
        let file: SceneFile = source.parse()?;
        let simulation = find_simulation(source, &file, simulations)?;
        let info = simulation.info();

        let mut scene = Self::from_plain_keys(source, &file, simulation)?;
        scene.read_size(source, &file)?;
        if let Some(input) = &file.input {
            source.read(input, |input| scene.set_input(&locate(source.folder(), input)))?;
        }
        if let Some(backend) = &file.backend {
            scene.policy = source.read(backend, |name| name.parse().map_err(anyhow::Error::msg))?;
        }
        if let Some(camera) = &file.camera {
            source.read(camera, CameraPose::check)?;
            scene.camera = *camera.get_ref();
        }

        if format == 1 {
            for (key, text) in info.format_1_params {
                scene.set(key, text)?;
            }
        }
        scene.read_params(source, &file.params)?;
        scene.read_settings(source, "rules.", &file.rules)?;
        scene.timeline.plan(read_changes(source, &file, &scene)?);

        // A file that sets thresholds and names no backend means them to be used.
        if file.backend.is_none() && scene.thresholds.differ_for_rules(&Thresholds::default()) {
            scene.policy = Policy::Rules;
        }
        Ok(scene)
    }

    /// A scene with the layout and the keys of `file` that need no setter. All else is at its default.
    fn from_plain_keys(source: &SceneText, file: &SceneFile, simulation: &'static dyn Simulation) -> Result<Self> {
        let info = simulation.info();
        let file_stem = source.path.file_stem().unwrap_or_default().to_string_lossy();
        let name = file.name.clone().unwrap_or_else(|| file_stem.into_owned());
        let end = match (file.steps, source.positive("until", file.until.as_ref())?) {
            (None, None) => Goal::time(info.default_end),
            (steps, time) => Goal { steps, time },
        };

        let mut layout = file.layout.clone();
        visit_layout_files(&mut layout, &mut |file| {
            let path = locate(source.folder(), file.as_ref());
            *file = std::path::absolute(&path).unwrap_or(path).to_string_lossy().into_owned();
        });

        Ok(Self {
            title: file.title.clone().unwrap_or_else(|| name.clone()),
            name,
            about: file.about.clone().unwrap_or_default(),
            simulation,
            is_showcase: file.showcase,
            size: info.default_size,
            window_sizes: None,
            sweep_sizes: file.survey,
            seed: file.seed.unwrap_or(DEFAULT_SEED),
            input: None,
            params: Params::defaults(info.params),
            timeline: Timeline::default(),
            layout,
            end,
            pace: source.positive("pace", file.pace.as_ref())?.unwrap_or(info.default_pace),
            loops: file.loops,
            field: file.field.clone(),
            camera: CameraPose::default(),
            policy: Policy::default(),
            has_explicit_policy: file.backend.is_some(),
            thresholds: Thresholds::default(),
            explicit_rules: Vec::new(),
        })
    }

    /// Takes the size that `file` gives, or else the one that the layout implies, or else keeps the default.
    fn read_size(&mut self, source: &SceneText, file: &SceneFile) -> Result<()> {
        self.take_size_of_layout();
        if let Some(entry) = &file.size {
            source.read(entry, |value| {
                let size = parse_count(&toml_as_text(value)).map_err(|error| anyhow!("size: {error}"))?;
                self.resize(size)
            })?;
        }
        // This must follow `resize`, which drops the window's sizes.
        self.window_sizes = file.window_size;
        Ok(())
    }

    /// Reads the `[params]` table. A preset comes first, since it declares parameters. The file's own layout overrules it.
    fn read_params(&mut self, source: &SceneText, entries: &BTreeMap<String, Entry>) -> Result<()> {
        let mut entries = entries.clone();
        if let Some(key) = self.simulation.info().preset_param
            && let Some(entry) = entries.remove(key)
        {
            source.read(&entry, |value| self.params.set(key, &toml_as_text(value)))?;
        }
        if self.layout.is_empty() {
            self.layout = self.simulation.preset_layout(&self.params).unwrap_or_default().0;
        }
        self.declare_layout_params();
        self.read_settings(source, "", &entries)
    }

    /// Passes each entry of a `[params]` or `[rules]` table to [`Self::set`], with `prefix` before its key.
    fn read_settings(&mut self, source: &SceneText, prefix: &str, entries: &BTreeMap<String, Entry>) -> Result<()> {
        for (key, entry) in entries {
            // TOML reads a key with dots as tables within tables.
            if let toml::Value::Table(inner) = entry.get_ref() {
                let spanned =
                    |(key, value): (&String, &toml::Value)| (key.clone(), Spanned::new(entry.span(), value.clone()));
                self.read_settings(source, &format!("{prefix}{key}."), &inner.iter().map(spanned).collect())?;
                continue;
            }
            let text = toml_as_text(entry.get_ref());
            source.read(entry, |_| self.set(&format!("{prefix}{key}"), &text))?;

            // `set` takes a path from the working directory, but a scene file's paths start from its own folder.
            let is_file = self.params.iter().any(|(spec, value)| spec.key == key && matches!(value, Value::File(_)));
            if is_file {
                self.set(key, &locate(source.folder(), text.as_ref()).to_string_lossy())?;
            }
        }
        Ok(())
    }
}

/// The simulation that `file` names. Fails too if the file has a `[layout]` and that simulation takes none.
fn find_simulation(
    source: &SceneText,
    file: &SceneFile,
    simulations: &[&'static dyn Simulation],
) -> Result<&'static dyn Simulation> {
    let simulation = source.read(&file.simulation, |name| {
        let names: Vec<_> = simulations.iter().map(|simulation| simulation.info().name).collect();
        match names.iter().position(|known| known == name) {
            Some(index) => Ok(simulations[index]),
            None => Err(unknown_name("simulation", name, &names)),
        }
    })?;

    let info = simulation.info();
    if !info.takes_layout && !file.layout.is_empty() {
        let others = simulations.iter().map(|other| other.info()).filter(|other| other.takes_layout);
        let names: Vec<_> = others.map(|other| other.name).collect();
        let path = source.path.display();
        bail!("{path}: {} takes no [layout]; these simulations do: {}", info.name, names.join(", "));
    }
    Ok(simulation)
}

/// The changes of the file's `[[change]]` tables, in the file's order.
fn read_changes(source: &SceneText, file: &SceneFile, scene: &Scene) -> Result<Vec<TimedChange>> {
    let mut changes = Vec::new();
    for table in &file.change {
        for change in source.read(table, |table| table.changes(scene.simulation.info(), &scene.params))? {
            changes.push(TimedChange::new(table.get_ref().step, change, ChangeSource::SceneFile));
        }
    }
    Ok(changes)
}
