//! Scenes as TOML.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::paths::{locate, relative_to, visit_layout_files};
use super::scene::WindowSizes;
use super::timeline_file::{ChangeTable, to_tables};
use super::{CameraPose, Goal, Params, Scene, Simulation, TimedChange, Timeline, Value, parse_count, unknown_name};
use crate::model::check_format;
use crate::select::{Policy, Rule, Scale, Thresholds};

/// The version of the scene format that this program writes, and the newest that it reads.
const FORMAT: u32 = 2;
const DEFAULT_SEED: u32 = 1;
const FURTHEST_PIVOT: f64 = 1000.0;

type Entry = Spanned<toml::Value>;

/// Read first, so that a newer file is refused for being newer rather than for its new keys.
#[derive(Deserialize)]
struct Version {
    format: Option<u32>,
}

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
    survey: Option<[u64; 2]>,
    seed: Option<u32>,
    input: Option<Spanned<PathBuf>>,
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
struct Source<'a> {
    text: &'a str,
    path: &'a Path,
    /// False for text that was put together, whose lines the user has never seen.
    has_lines: bool,
}

impl Source<'_> {
    fn error(&self, offset: usize, problem: impl std::fmt::Display) -> anyhow::Error {
        if !self.has_lines {
            return anyhow!("{problem}");
        }
        let line = 1 + self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        anyhow!("{}, line {line}: {problem}", self.path.display())
    }

    fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(self.text)
            .map_err(|error| self.error(error.span().map_or(0, |span| span.start), error.message()))
    }

    /// Gives an entry to `read`, and blames its line for a failure.
    fn read<T, U>(&self, entry: &Spanned<T>, read: impl FnOnce(&T) -> Result<U>) -> Result<U> {
        read(entry.get_ref()).map_err(|error| self.error(entry.span().start, error))
    }

    fn positive(&self, key: &str, entry: Option<&Spanned<f64>>) -> Result<Option<f64>> {
        let check = |value: &f64| {
            ensure!(value.is_finite() && *value > 0.0, "{key} must be a number above 0");
            Ok(*value)
        };
        entry.map(|entry| self.read(entry, check)).transpose()
    }
}

/// A value as `--set` would spell it.
pub(super) fn spelled(value: &toml::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn unplaced<T>(value: T) -> Spanned<T> {
    Spanned::new(0..0, value)
}

impl Scene {
    /// Parses a scene file. `path` names it in errors, and anchors a relative `input`.
    pub fn from_toml(text: &str, path: &Path, simulations: &[&'static dyn Simulation]) -> Result<Self> {
        Self::from_source(&Source { text, path, has_lines: true }, simulations)
    }

    /// The keys of a scene file in `folder` that reruns this scene.
    pub fn to_table(&self, folder: &Path) -> Result<toml::Table> {
        Ok(self.to_toml(folder)?.parse()?)
    }

    /// A scene file's `keys`, laid over those of `base`. `path` anchors relative files.
    pub fn from_keys(
        base: Option<&Self>,
        keys: toml::Table,
        path: &Path,
        simulations: &[&'static dyn Simulation],
    ) -> Result<Self> {
        let mut table = base.map(|base| base.to_table(path.parent().unwrap_or(path))).transpose()?.unwrap_or_default();
        let keeps_size = !keys.contains_key("size") && !keys.contains_key("window_size");
        if keys.contains_key("until") || keys.contains_key("steps") {
            table.retain(|key, _| key != "until" && key != "steps");
        }
        // Thresholds with no backend mean Rules, as in any scene file.
        table.retain(|key, value| key != "backend" || value.as_str() != Some(Policy::Auto.name()));
        for (key, value) in keys {
            match (table.get_mut(&key), value) {
                (Some(toml::Value::Table(inner)), toml::Value::Table(more)) if key != "layout" => inner.extend(more),
                (_, value) => drop(table.insert(key, value)),
            }
        }
        let mut scene = Self::from_source(&Source { text: &table.to_string(), path, has_lines: false }, simulations)?;
        scene.window_sizes = scene.window_sizes.or(base.filter(|_| keeps_size).and_then(|base| base.window_sizes));
        Ok(scene)
    }

    fn from_source(source: &Source, simulations: &[&'static dyn Simulation]) -> Result<Self> {
        let (path, folder) = (source.path, source.path.parent().unwrap_or(source.path));
        let format = source.parse::<Version>()?.format.unwrap_or(FORMAT);
        check_format(path.display(), "scene", format, FORMAT)?;
        let file: SceneFile = source.parse()?;
        let simulation = source.read(&file.simulation, |name| {
            let names: Vec<_> = simulations.iter().map(|simulation| simulation.info().name).collect();
            let index = names.iter().position(|known| known == name);
            index.map(|index| simulations[index]).ok_or_else(|| unknown_name("simulation", name, &names))
        })?;

        let info = simulation.info();
        if !info.takes_layout && !file.layout.is_empty() {
            let others = simulations.iter().map(|other| other.info()).filter(|other| other.takes_layout);
            let names: Vec<_> = others.map(|other| other.name).collect();
            bail!("{}: {} takes no [layout]; these simulations do: {}", path.display(), info.name, names.join(", "));
        }
        let name = file.name.unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into_owned());
        let until = source.positive("until", file.until.as_ref())?;
        let mut scene = Self {
            title: file.title.unwrap_or_else(|| name.clone()),
            name,
            about: file.about.unwrap_or_default(),
            simulation,
            is_showcase: file.showcase,
            size: info.default_size,
            window_sizes: None,
            sweep_sizes: file.survey,
            seed: file.seed.unwrap_or(DEFAULT_SEED),
            input: None,
            params: Params::defaults(info.params),
            timeline: Timeline::default(),
            layout: file.layout,
            end: Goal { steps: file.steps, time: until.or(file.steps.is_none().then_some(info.default_end)) },
            pace: source.positive("pace", file.pace.as_ref())?.unwrap_or(info.default_pace),
            loops: file.loops,
            field: file.field,
            camera: CameraPose::default(),
            policy: Policy::default(),
            names_policy: file.backend.is_some(),
            thresholds: Thresholds::default(),
            given_rules: Vec::new(),
        };
        visit_layout_files(&mut scene.layout, &mut |file| {
            let path = locate(folder, file.as_ref());
            *file = std::path::absolute(&path).unwrap_or(path).to_string_lossy().into_owned();
        });
        scene.size = simulation.size_of_layout(&scene).unwrap_or(scene.size).max(info.min_size);
        if let Some(size) = &file.size {
            source.read(size, |size| {
                scene.resize(parse_count(&spelled(size)).map_err(|error| anyhow!("size: {error}"))?)
            })?;
        }
        scene.window_sizes = file.window_size;
        if let Some(input) = &file.input {
            source.read(input, |input| scene.set_input(&locate(folder, input)))?;
        }
        if let Some(backend) = &file.backend {
            scene.policy = source.read(backend, |name| name.parse().map_err(anyhow::Error::msg))?;
        }
        if let Some(camera) = &file.camera {
            scene.camera = source.read(camera, |pose| {
                ensure!(pose.yaw.is_finite() && pose.pitch.is_finite(), "the camera's angles must be finite");
                ensure!(
                    pose.zoom.is_none_or(|zoom| zoom.is_finite() && zoom > 0.0),
                    "the camera's zoom must be above 0"
                );
                ensure!(
                    pose.pivot.iter().flatten().all(|part| part.abs() <= FURTHEST_PIVOT),
                    "the camera's pivot must lie within {FURTHEST_PIVOT} radii"
                );
                Ok(*pose)
            })?;
        }
        if format == 1 {
            for (key, text) in info.format_1_params {
                scene.set(key, text)?;
            }
        }
        for (prefix, table) in [("", &file.params), ("rules.", &file.rules)] {
            for (key, value) in table {
                source.read(value, |value| scene.set(&format!("{prefix}{key}"), &spelled(value)))?;
                if scene.params.iter().any(|(spec, value)| spec.key == key && matches!(value, Value::File(_))) {
                    scene.set(key, &locate(folder, spelled(value.get_ref()).as_ref()).to_string_lossy())?;
                }
            }
        }
        let mut changes = Vec::new();
        for table in &file.change {
            let timed = |change| TimedChange::new(table.get_ref().step, change, super::Source::SceneFile);
            changes.extend(source.read(table, |table| table.changes(info))?.into_iter().map(timed));
        }
        scene.timeline.plan(changes);
        if file.backend.is_none() && scene.thresholds.differ_for_rules(&Thresholds::default()) {
            scene.policy = Policy::Rules;
        }
        Ok(scene)
    }

    /// The text of a scene file in `folder` that reruns this scene at its present size.
    pub fn to_toml(&self, folder: &Path) -> Result<String> {
        let relative = |file: &str| relative_to(folder, file.as_ref()).to_string_lossy().into_owned();
        let mut params = BTreeMap::new();
        for (spec, value) in self.rewound(0).params.iter() {
            let stored = match value {
                Value::File(file) => relative(file).into(),
                _ => toml::Value::try_from(value)?,
            };
            params.insert(spec.key.to_owned(), unplaced(stored));
        }
        let mut layout = self.layout.clone();
        visit_layout_files(&mut layout, &mut |file| *file = relative(file));
        let threshold = |rule: Rule| match rule.spec().scale {
            Scale::Switch => toml::Value::Boolean(self.thresholds[rule] != 0.0),
            Scale::Count(_) | Scale::Ratio(..) => toml::Value::Float(self.thresholds[rule]),
        };
        let edited = Rule::ALL.into_iter().filter(|rule| self.thresholds[*rule] != rule.spec().default);
        let file = SceneFile {
            format: Some(FORMAT),
            name: Some(self.name.clone()),
            title: Some(self.title.clone()),
            about: Some(self.about.clone()),
            simulation: unplaced(self.simulation.info().name.to_owned()),
            showcase: false,
            size: Some(unplaced(toml::Value::try_from(self.size)?)),
            survey: self.sweep_sizes,
            seed: Some(self.seed),
            input: self.input.as_deref().map(|file| unplaced(relative_to(folder, file))),
            until: self.end.time.filter(|time| *time > 0.0).map(unplaced),
            steps: if self.end.time == Some(0.0) { Some(0) } else { self.end.steps },
            pace: Some(unplaced(self.pace)),
            loops: self.loops,
            field: self.field.clone(),
            backend: Some(unplaced(self.policy.name().to_owned())),
            window_size: None,
            camera: Some(unplaced(self.camera)),
            params,
            layout,
            change: to_tables(self.timeline.all(), self.simulation.info().tools)?.into_iter().map(unplaced).collect(),
            rules: edited.map(|rule| (rule.spec().key.to_owned(), unplaced(threshold(rule)))).collect(),
        };
        toml::to_string(&file).context("cannot write the scene as TOML")
    }
}
