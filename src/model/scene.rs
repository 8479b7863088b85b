//! A scene: the data that says what to simulate and how to show it.
//!
//! The built-in scenes are the files of `assets/scenes`, embedded in the program. `scene_file.rs` reads and writes the
//! TOML form.

use std::path::{Path, PathBuf};

use anyhow::Result;
use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};

use super::camera_pose::CameraPose;
use super::error::{unknown_name, usage};
use super::goal::Goal;
use super::layout::LayoutTable;
use super::numbers::parse_number;
use super::param_spec::{ParamKind, Value};
use super::params::Params;
use super::paths::visit_layout_files;
use super::shared_params::AS_STORED;
use super::simulation::Simulation;
use super::timeline::Timeline;
use crate::gpu::AdapterClass;
use crate::select::{Policy, Rule, Scale, Thresholds, format_count};

static BUILT_IN_SCENES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/scenes");

/// The sizes that the window starts with, by the kind of adapter that has to draw them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WindowSizes {
    software: u64,
    integrated: u64,
    discrete: u64,
}

/// Everything needed to build and rerun a run, apart from the contents of its input files.
#[derive(Clone)]
pub struct Scene {
    /// The name in messages. Unless the scene's file gives one, it is that file's name without the extension.
    pub name: String,
    /// The heading that is shown over the view.
    pub title: String,
    /// The description that is shown under the title.
    pub about: String,
    pub simulation: &'static dyn Simulation,
    /// Whether this is a built-in scene with a button of its own in the top bar.
    pub is_showcase: bool,
    /// About how many particles, vertices or neurons to simulate. See [`Self::size_override`] for what can overrule it.
    pub size: u64,
    /// The sizes that [`Self::adapt_size`] chooses from. `None` once the size has been fixed.
    pub(super) window_sizes: Option<WindowSizes>,
    /// The smallest and the largest size of the scene's crossover chart. A built-in scene that has them is in the
    /// report.
    pub sweep_sizes: Option<[u64; 2]>,
    /// The seed of the simulation's random numbers.
    pub seed: u32,
    /// The absolute path of the user's input file, such as a mesh or an edge list.
    pub input: Option<PathBuf>,
    /// The parameters' present values, which include those changes of the timeline that have been made.
    pub params: Params,
    /// The uses of tools and the changes of live parameters, each at its step.
    pub timeline: Timeline,
    /// The file's `[layout]` table: what the simulation is to place where, in a form that only it knows.
    pub(super) layout: toml::Table,
    /// Where `tandem run` ends, and where the window starts over if the scene loops.
    pub end: Goal,
    /// Simulated seconds per second at which the scene is worth watching.
    pub pace: f64,
    /// Whether the window starts the run over when it reaches [`Self::end`].
    pub loops: bool,
    /// The name of the field that is shown first. With none, the natural look is shown, or else the first field.
    pub field: Option<String>,
    pub camera: CameraPose,
    /// How the backend is chosen.
    pub policy: Policy,
    /// Whether the scene's file has a `backend` key, as opposed to leaving the policy at its default.
    pub has_explicit_policy: bool,
    /// The thresholds by which a backend is chosen: the `[rules]` table of a scene file.
    pub thresholds: Thresholds,
    /// The rules whose thresholds the scene's file, the environment or a flag has set.
    pub(super) explicit_rules: Vec<Rule>,
}

/// The names of the embedded scenes, in alphabetical order.
pub fn built_in_names() -> Vec<&'static str> {
    let mut names: Vec<_> = BUILT_IN_SCENES.files().filter_map(|file| file.path().file_stem()?.to_str()).collect();
    names.sort_unstable();
    names
}

impl Scene {
    /// What [`Self::field`] holds to ask for the natural look. A run that has none shows its default field.
    pub const NATURAL_LOOK: &str = "natural";

    /// The embedded scene called `name`, in any case. Its simulation must be among `simulations`.
    pub fn built_in(name: &str, simulations: &[&'static dyn Simulation]) -> Result<Self> {
        let file = format!("{}.toml", name.to_lowercase());
        match BUILT_IN_SCENES.get_file(&file).and_then(|file| file.contents_utf8()) {
            Some(text) => Self::from_toml(text, Path::new(&file), simulations),
            None => Err(unknown_name("scene", name, &built_in_names())),
        }
    }

    /// This scene at another `size`, if one is given, and with each key and text of `settings` passed to [`Self::set`].
    pub fn with(mut self, size: Option<u64>, settings: &[(&str, &str)]) -> Result<Self> {
        if let Some(size) = size {
            self.resize(size)?;
        }
        for (key, text) in settings {
            self.set(key, text)?;
        }
        Ok(self)
    }

    /// Reads the `[layout]` table as the simulation's own type, with the values that it has at the run's start.
    pub fn read_layout<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        self.layout_at_start().try_into().map_err(|error: toml::de::Error| {
            let problem = error.to_string().trim().replace('\n', " ");
            let is_named = |spec: &&super::ParamSpec| problem.contains(&format!("unknown field `{}`", spec.key));
            let misplaced = self.simulation.info().params.iter().find(is_named);
            let hint = misplaced.map(|spec| format!("; {} belongs under [params]", spec.key)).unwrap_or_default();
            anyhow::anyhow!("{}: in [layout], {problem}{hint}", self.name)
        })
    }

    /// Whether this scene's layout equals that of `other`, however the paths of their files are spelled, and
    /// whatever values its parameters have.
    pub fn has_same_layout_as(&self, other: &Self) -> bool {
        self.layout_with_canonical_paths(&self.params) == other.layout_with_canonical_paths(&self.params)
    }

    fn layout_with_canonical_paths(&self, params: &Params) -> toml::Table {
        let mut layout = self.layout_with(params);
        visit_layout_files(&mut layout, &mut |file| {
            if let Ok(path) = Path::new(file).canonicalize() {
                *file = path.to_string_lossy().into_owned();
            }
        });
        layout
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

    /// The warning to show if the user's own input is read the way that scenes of format 1 read it.
    pub fn format_warning(&self) -> Option<String> {
        let has_own_input = !self.input_files().is_empty() || !self.layout.is_empty();
        if !has_own_input || !self.params.get(AS_STORED) {
            return None;
        }
        let keys: Vec<&str> = self.simulation.info().format_1_params.iter().map(|(key, _)| *key).collect();
        Some(format!(
            "this scene is from format 1, so its input is taken as it was then; \
             for today's defaults, remove the line format = 1, and any that sets {}",
            keys.join(", ")
        ))
    }

    /// Makes this the scene of a new run, with the user's paint and latest parameters from step 0.
    pub fn start_over(&mut self) {
        self.timeline.start_over(&mut self.params);
    }

    /// Makes this the scene of a new run with no paint.
    pub fn clear_paint(&mut self) {
        self.timeline.clear_paint(&mut self.params);
    }

    /// This scene as it was when only the first `count` changes of its timeline had been made. The later ones are
    /// planned.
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
        self.params.iter().find(|(spec, value)| spec.sets_size && *value != Value::Auto).map(|(spec, _)| spec.key)
    }

    /// What decides the size in place of [`Self::size`], if anything does, in words for a message.
    pub fn size_override(&self) -> Option<String> {
        if let Some(key) = self.sizing_param() {
            return Some(format!("a scene with {key} set"));
        }
        self.is_sized_by_input().then(|| "an input file".to_owned())
    }

    /// Resizes the scene, and drops any input file or parameter that would override the size.
    pub fn force_size(&mut self, size: u64) -> Result<()> {
        if self.is_sized_by_input() {
            self.forget_input()?;
        }
        if let Some(key) = self.sizing_param() {
            self.set(key, "auto")?;
        }
        self.resize(size)
    }

    /// Drops the input file, and the settings that were about that file.
    pub fn forget_input(&mut self) -> Result<()> {
        let info = self.simulation.info();
        if info.input_sets_size {
            self.clear_paint();
            if !info.layout_suits_any_input {
                self.set_layout(LayoutTable::default());
            }
        }
        self.input = None;

        for spec in info.params {
            let refers_to_input = matches!(
                spec.kind,
                ParamKind::Element
                    | ParamKind::Elements
                    | ParamKind::Name
                    | ParamKind::Column
                    | ParamKind::ChoiceOrFile(_)
            );
            if refers_to_input || info.input_params.contains(&spec.key) {
                self.set(spec.key, &spec.default.to_string())?;
            }
        }
        Ok(())
    }

    /// Takes over the input file of `other`, and the parameters that say how it is read, if this scene has no model of its
    /// own and both simulations are built from the same kinds of file.
    pub fn inherit_input(&mut self, other: &Self) -> Result<()> {
        let info = self.simulation.info();
        let takes_same_files =
            info.input_sets_size && info.input_extensions == other.simulation.info().input_extensions;
        let has_own_model = self.input.is_some() || !(self.layout.is_empty() || info.layout_suits_any_input);
        if has_own_model || !other.is_sized_by_input() || !takes_same_files {
            return Ok(());
        }

        self.input.clone_from(&other.input);
        for (spec, value) in other.params.iter().filter(|(spec, _)| info.input_params.contains(&spec.key)) {
            self.set(spec.key, &value.to_string())?;
        }
        Ok(())
    }

    /// Sets the parameter `key` from text, as `--set` does. A key that starts with `rules.` sets a threshold, and one
    /// that is a path into the layout sets the value there.
    pub fn set(&mut self, key: &str, text: &str) -> Result<()> {
        if let Some(rule_key) = key.strip_prefix("rules.") {
            let rule = set_threshold(&mut self.thresholds, rule_key, text)?;
            self.explicit_rules.push(rule);
        } else if self.params.find(key).is_none() && self.layout_has_path(key) {
            self.set_in_layout(key, text)?;
        } else {
            self.params.set(key, text)?;
        }
        if self.simulation.info().preset_param == Some(key)
            && let Some(layout) = self.simulation.preset_layout(&self.params)
        {
            self.set_layout(layout);
        }
        Ok(())
    }

    /// The thresholds of `base`, with those that were set explicitly for this scene laid over them.
    pub fn overlay_thresholds(&self, mut base: Thresholds) -> Thresholds {
        for &rule in &self.explicit_rules {
            base[rule] = self.thresholds[rule];
        }
        base
    }

    /// Sets the size, which [`Self::adapt_size`] then leaves alone. Fails if it is too small for the simulation.
    pub fn resize(&mut self, size: u64) -> Result<()> {
        let info = self.simulation.info();
        if size < info.min_size {
            let name = &self.name;
            let min_size = format_count(info.min_size);
            return Err(usage(format!("size {size} is too small: the smallest that {name} takes is {min_size}")));
        }
        self.size = size;
        self.window_sizes = None;
        Ok(())
    }

    /// Replaces any input by what is built in, at a size that takes a moment.
    pub(crate) fn make_small(&mut self) -> Result<()> {
        const SMALL_SIZE: u64 = 2000;
        self.forget_input()?;
        self.resize(self.size.min(SMALL_SIZE).max(self.simulation.info().min_size))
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

    /// Makes `path` the input file, without reading it. Fails if the simulation takes no input.
    pub fn set_input(&mut self, path: &Path) -> Result<()> {
        if self.simulation.info().input_extensions.is_empty() {
            return Err(usage(format!("{} takes no input file, so it cannot use {}", self.name, path.display())));
        }
        self.input = Some(std::path::absolute(path).unwrap_or_else(|_| path.to_owned()));
        Ok(())
    }
}

/// Sets a threshold from text, and returns its rule. `key` is without the prefix `rules.`.
pub fn set_threshold(thresholds: &mut Thresholds, key: &str, text: &str) -> Result<Rule> {
    let Some(rule) = Rule::ALL.into_iter().find(|rule| rule.spec().key == key) else {
        let keys = Rule::ALL.map(|rule| format!("rules.{}", rule.spec().key));
        return Err(unknown_name("threshold", &format!("rules.{key}"), &keys));
    };
    thresholds[rule] =
        parse_threshold(rule, text).map_err(|problem| usage(format!("threshold rules.{key}: {problem}")))?;
    Ok(rule)
}

/// The value that `text` gives the threshold of `rule`. A switch is stored as 0 or 1.
fn parse_threshold(rule: Rule, text: &str) -> Result<f64, String> {
    match rule.spec().scale {
        Scale::Switch => {
            let is_on = ParamKind::Switch.parse(text)? == Value::Switch(true);
            Ok(f64::from(is_on))
        }
        Scale::Count(_) | Scale::Ratio(..) => {
            let value = parse_number(text)?;
            if value < 0.0 { Err(format!("\"{text}\" is negative")) } else { Ok(value) }
        }
    }
}
