//! A scene: the data that says what to simulate and how to show it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};

use super::paths::visit_layout_files;
use super::shared_params::AS_STORED;
use super::{ParamKind, ParamSpec, Params, Simulation, Timeline, Value, parse_number, unknown_name, usage};
use crate::gpu::AdapterClass;
use crate::select::{Policy, Rule, Scale, Thresholds, format_count};

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/scenes");

/// Where a run ends: at whichever limit comes first. Both count from the run's start.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Goal {
    pub steps: Option<u64>,
    /// Seconds of simulated time.
    pub time: Option<f64>,
}

impl Goal {
    /// A step that ends within this share of the goal's time has reached it, whatever rounding did.
    const TIME_SLACK: f64 = 1e-9;

    pub fn steps(steps: u64) -> Self {
        Self { steps: Some(steps), time: None }
    }

    pub fn time(time: f64) -> Self {
        Self { steps: None, time: Some(time) }
    }

    /// This goal, but no later than `last_step`.
    pub fn at_most(self, last_step: Option<u64>) -> Self {
        Self { steps: self.steps.into_iter().chain(last_step).min(), ..self }
    }

    /// The time from which no further step starts.
    pub fn stop_time(self) -> f64 {
        self.time.map_or(f64::INFINITY, |time| time * (1.0 - Self::TIME_SLACK))
    }

    pub fn is_reached(self, step: u64, time: f64) -> bool {
        self.steps.is_some_and(|steps| step >= steps) || time >= self.stop_time()
    }

    /// About how many steps of `step_time` seconds remain.
    pub fn steps_left(self, step: u64, time: f64, step_time: f64) -> u64 {
        let by_time = ((self.stop_time() - time) / step_time).ceil() as u64;
        by_time.min(self.steps.map_or(u64::MAX, |steps| steps.saturating_sub(step)))
    }
}

/// The direction that a scene is first seen from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct CameraPose {
    /// Degrees about the vertical axis; 0 looks along -z.
    pub yaw: f64,
    /// Degrees above the horizon.
    pub pitch: f64,
    /// How many times nearer than where the whole scene just fits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zoom: Option<f64>,
    /// The point in the middle of the view, from the scene's centre and in its radii.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pivot: Option<[f64; 3]>,
}

impl Default for CameraPose {
    fn default() -> Self {
        Self { yaw: 25.0, pitch: 20.0, zoom: None, pivot: None }
    }
}

/// The sizes that the window starts with, by the kind of adapter that has to draw them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WindowSizes {
    software: u64,
    integrated: u64,
    discrete: u64,
}

#[derive(Clone)]
pub struct Scene {
    pub name: String,
    pub title: String,
    pub about: String,
    pub simulation: &'static dyn Simulation,
    /// Whether a built-in scene has a button of its own.
    pub is_showcase: bool,
    /// About how many particles, vertices or neurons.
    pub size: u64,
    pub(super) window_sizes: Option<WindowSizes>,
    /// The smallest and the largest size of its crossover chart. A built-in scene that has them is in the report.
    pub sweep_sizes: Option<[u64; 2]>,
    pub seed: u32,
    pub input: Option<PathBuf>,
    /// The values after the changes of the timeline that have been made.
    pub params: Params,
    pub timeline: Timeline,
    /// What the simulation is to place where, in a form that only it knows.
    pub(super) layout: toml::Table,
    /// Where `run` ends, and where the window starts over if it loops.
    pub end: Goal,
    /// Simulated seconds per second at which the scene is worth watching.
    pub pace: f64,
    pub loops: bool,
    /// The field shown first. With none, the natural look or else the first field.
    pub field: Option<String>,
    pub camera: CameraPose,
    pub policy: Policy,
    /// Whether its file does.
    pub names_policy: bool,
    pub thresholds: Thresholds,
    /// Those that its file, the environment or a flag has set.
    pub(super) given_rules: Vec<Rule>,
}

/// The names of the embedded scenes, in alphabetical order.
pub fn built_in_names() -> Vec<&'static str> {
    let mut names: Vec<_> = BUILT_IN.files().filter_map(|file| file.path().file_stem()?.to_str()).collect();
    names.sort_unstable();
    names
}

impl Scene {
    pub fn built_in(name: &str, simulations: &[&'static dyn Simulation]) -> Result<Self> {
        let file = format!("{}.toml", name.to_lowercase());
        match BUILT_IN.get_file(&file).and_then(|file| file.contents_utf8()) {
            Some(text) => Self::from_toml(text, Path::new(&file), simulations),
            None => Err(unknown_name("scene", name, &built_in_names())),
        }
    }

    /// At another size, and with some parameters set.
    pub fn with(mut self, size: Option<u64>, settings: &[(&str, &str)]) -> Result<Self> {
        if let Some(size) = size {
            self.resize(size)?;
        }
        settings.iter().try_for_each(|(key, text)| self.set(key, text))?;
        Ok(self)
    }

    pub fn read_layout<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        let problem = |error: toml::de::Error| error.to_string().trim().replace('\n', " ");
        self.layout
            .clone()
            .try_into()
            .map_err(|error| anyhow::anyhow!("{}: in [layout], {}", self.name, problem(error)))
    }

    /// Whether the two layouts are equal, however the paths of their files are spelled.
    pub fn has_layout_of(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|scene| {
            let mut layout = scene.layout.clone();
            visit_layout_files(&mut layout, &mut |file| {
                if let Ok(path) = Path::new(file).canonicalize() {
                    *file = path.to_string_lossy().into_owned();
                }
            });
            layout
        });
        own == others
    }

    /// Every file that building this scene reads.
    pub fn input_files(&self) -> Vec<PathBuf> {
        let mut files = Vec::from_iter(self.input.clone());
        for (_, value) in self.params.iter() {
            if let Value::File(path) = value {
                files.push(path.into());
            }
        }
        visit_layout_files(&mut self.layout.clone(), &mut |file| files.push(file.as_str().into()));
        files
    }

    /// Says so if the user's own input is taken as a scene of format 1 had it.
    pub fn format_warning(&self) -> Option<String> {
        let has_own_input = !self.input_files().is_empty() || !self.layout.is_empty();
        (has_own_input && self.params.get(AS_STORED)).then(|| {
            let keys = Vec::from_iter(self.simulation.info().format_1_params.iter().map(|(key, _)| *key));
            format!(
                "this scene is from format 1, so its input is taken as it was then; \
                 for today's defaults, remove the line format = 1, and any that sets {}",
                keys.join(", ")
            )
        })
    }

    /// Makes this the scene of a new run, with the user's paint and latest parameters from step 0.
    pub fn start_over(&mut self) {
        self.timeline.start_over(&mut self.params);
    }

    /// Makes this the scene of a new run with no paint.
    pub fn clear_paint(&mut self) {
        self.timeline.clear_paint(&mut self.params);
    }

    /// This scene as it was when only `count` changes had been made. The later ones are planned.
    pub fn rewound(&self, count: usize) -> Self {
        let mut scene = self.clone();
        scene.timeline.rewind(count, &mut scene.params);
        scene
    }

    /// Whether an input file decides the size.
    pub fn is_sized_by_input(&self) -> bool {
        self.input.is_some() && self.simulation.info().input_sets_size
    }

    /// The key of the parameter that decides the size, if one does.
    pub fn sizing_param(&self) -> Option<&'static str> {
        let is_sizing = |(spec, value): &(&ParamSpec, Value)| {
            matches!(spec.kind, ParamKind::CountOrAuto { .. }) && *value != Value::Auto
        };
        self.params.iter().find(is_sizing).map(|(spec, _)| spec.key)
    }

    /// What decides the size in place of the scene's own, in words.
    pub fn size_override(&self) -> Option<String> {
        let by_param = self.sizing_param().map(|key| format!("a scene with {key} set"));
        by_param.or(self.is_sized_by_input().then(|| "an input file".to_owned()))
    }

    /// Resizes it, and drops whatever would override that.
    pub fn force_size(&mut self, size: u64) -> Result<()> {
        if self.is_sized_by_input() {
            self.forget_input()?;
        }
        self.sizing_param().map(|key| self.set(key, "auto")).transpose()?;
        self.resize(size)
    }

    /// Drops the input file, and the settings that were about that file.
    pub fn forget_input(&mut self) -> Result<()> {
        let info = self.simulation.info();
        let is_about_it = |spec: &&ParamSpec| {
            info.input_params.contains(&spec.key)
                || matches!(
                    spec.kind,
                    ParamKind::Element | ParamKind::ElementName | ParamKind::Column | ParamKind::ChoiceOrFile(_)
                )
        };
        if info.input_sets_size {
            self.layout.clear();
            self.clear_paint();
        }
        self.input = None;
        info.params.iter().filter(is_about_it).try_for_each(|spec| self.set(spec.key, &spec.default.to_string()))
    }

    /// Takes over the input file of `other`, and how it is read, if both scenes are made from such files.
    pub fn inherit_input(&mut self, other: &Self) -> Result<()> {
        let (own, others) = (self.simulation.info(), other.simulation.info());
        if self.input.is_none()
            && other.is_sized_by_input()
            && own.input_sets_size
            && own.input_extensions == others.input_extensions
        {
            self.input.clone_from(&other.input);
            for (spec, value) in other.params.iter().filter(|(spec, _)| own.input_params.contains(&spec.key)) {
                self.set(spec.key, &value.to_string())?;
            }
        }
        Ok(())
    }

    /// Sets a parameter, or a threshold if `key` starts with `rules.`.
    pub fn set(&mut self, key: &str, text: &str) -> Result<()> {
        match key.strip_prefix("rules.") {
            Some(key) => set_threshold(&mut self.thresholds, key, text).map(|rule| self.given_rules.push(rule)),
            None => self.params.set(key, text).map(drop),
        }
    }

    /// `others`, but for the thresholds that this scene has been given.
    pub fn thresholds_over(&self, mut others: Thresholds) -> Thresholds {
        self.given_rules.iter().for_each(|&rule| others[rule] = self.thresholds[rule]);
        others
    }

    /// Fixes the size, in the window too.
    pub fn resize(&mut self, size: u64) -> Result<()> {
        let info = self.simulation.info();
        if size < info.min_size {
            let (name, smallest) = (&self.name, format_count(info.min_size));
            return Err(usage(format!("size {size} is too small: {name} needs at least {smallest} {}", info.items)));
        }
        (self.size, self.window_sizes) = (size, None);
        Ok(())
    }

    /// Takes the size that suits the adapter, unless the size has been fixed.
    pub fn adapt_size(&mut self, class: AdapterClass) {
        if let Some(sizes) = self.window_sizes.take() {
            let size = match class {
                AdapterClass::Software => sizes.software,
                AdapterClass::Integrated => sizes.integrated,
                AdapterClass::Discrete => sizes.discrete,
            };
            self.size = size.max(self.simulation.info().min_size);
        }
    }

    pub fn set_input(&mut self, path: &Path) -> Result<()> {
        if self.simulation.info().input_extensions.is_empty() {
            return Err(usage(format!("{} takes no input file, so it cannot use {}", self.name, path.display())));
        }
        self.input = Some(std::path::absolute(path).unwrap_or_else(|_| path.to_owned()));
        Ok(())
    }
}

/// Sets the threshold named `key` from text.
pub fn set_threshold(thresholds: &mut Thresholds, key: &str, text: &str) -> Result<Rule> {
    let Some(rule) = Rule::ALL.into_iter().find(|rule| rule.spec().key == key) else {
        let keys = Rule::ALL.map(|rule| format!("rules.{}", rule.spec().key));
        return Err(unknown_name("threshold", &format!("rules.{key}"), &keys));
    };
    let value = match rule.spec().scale {
        Scale::Switch => ParamKind::Switch.parse(text).map(|value| f64::from(value == Value::Switch(true))),
        Scale::Count(_) | Scale::Ratio(..) => parse_number(text)
            .and_then(|value| if value < 0.0 { Err(format!("\"{text}\" is negative")) } else { Ok(value) }),
    };
    thresholds[rule] = value.map_err(|problem| usage(format!("threshold rules.{key}: {problem}")))?;
    Ok(rule)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_goal_in_time_takes_a_whole_number_of_steps_despite_rounding() {
        for steps in 1..3000 {
            let goal = Goal::time(format!("{steps}e-4").parse().unwrap());
            assert_eq!(goal.steps_left(0, 0.0, 1e-4), steps);
            assert!(goal.is_reached(steps, steps as f64 * 1e-4));
            assert!(!goal.is_reached(steps - 1, (steps - 1) as f64 * 1e-4));
        }
    }
}
