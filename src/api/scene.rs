//! What to simulate, and the ways to change that before it is built.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use super::array_input::ArrayInput;
use super::error::Error;
use super::machine::Machine;
use super::simulation::Simulation;
use crate::model::{self, Applies, Goal, LayoutTable, Params, built_in_names, parse_count, parse_number, usage};
use crate::run::prepare;
use crate::sims::SIMULATIONS;
use crate::store::{checkpoint, find_scene};

/// A parameter of a scene, as `tandem list` shows it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Parameter {
    pub key: &'static str,
    /// A number, a switch or a word.
    pub value: serde_json::Value,
    pub unit: &'static str,
    /// The values that it takes, in words.
    pub allowed: String,
    /// Whether [`Simulation::set`] can change it in mid-run.
    pub is_live: bool,
    pub help: &'static str,
}

pub(super) fn list_parameters(params: &Params) -> Vec<Parameter> {
    let describe = |(spec, value): (&model::ParamSpec, model::Value)| Parameter {
        key: spec.key,
        value: serde_json::json!(value),
        unit: spec.unit,
        allowed: spec.kind.describe(),
        is_live: spec.applies == Applies::Live,
        help: spec.help,
    };
    params.iter().map(describe).collect()
}

/// What to simulate: a built-in scene, a scene file or an input file, with its parameters.
#[derive(Clone)]
pub struct Scene {
    pub(crate) scene: model::Scene,
    /// The scene's input, where that was given as arrays.
    arrays: Option<Arc<ArrayInput>>,
}

/// The scene that `source` names. A simulation that has no built-in scene of its name stands for its defaults.
fn find(source: &Path) -> Result<model::Scene> {
    let name = source.to_string_lossy();
    if checkpoint::is_checkpoint(source) {
        return Err(usage(format!("{name} is a checkpoint, so continue it with resume")));
    }
    if SIMULATIONS.iter().any(|simulation| simulation.info().name == name) && !built_in_names().contains(&&*name) {
        return model::Scene::from_toml(&format!("simulation = '{name}'"), source, SIMULATIONS);
    }
    find_scene(source, SIMULATIONS)
}

fn set(scene: &mut model::Scene, key: &str, text: &str) -> Result<()> {
    let wrong = |problem: String| usage(format!("{key}: {problem}"));
    match key {
        "size" => scene.resize(parse_count(text).map_err(wrong)?)?,
        "seed" => {
            let seed = parse_count(text).map_err(wrong)?;
            scene.seed = seed.try_into().map_err(|_| wrong(format!("{seed} is over {}", u32::MAX)))?;
        }
        "until" => match parse_number(text).map_err(wrong)? {
            time if time < 0.0 => return Err(wrong("a time cannot be negative".to_owned())),
            time => scene.end = Goal::time(time),
        },
        "steps" => scene.end = Goal::steps(parse_count(text).map_err(wrong)?),
        "backend" => scene.policy = text.parse().map_err(usage)?,
        "input" => scene.set_input(text.as_ref())?,
        _ => scene.set(key, text)?,
    }
    Ok(())
}

impl Scene {
    /// The names of the built-in scenes.
    pub fn names() -> Vec<&'static str> {
        built_in_names()
    }

    /// Takes what `tandem run` does: a name from `tandem list`, or the path of a scene, a mesh or an edge list.
    pub fn open(name_or_file: impl AsRef<Path>) -> Result<Self, Error> {
        find(name_or_file.as_ref()).map(Self::from_model).map_err(Error::from_input)
    }

    pub(crate) fn from_model(scene: model::Scene) -> Self {
        Self { scene, arrays: None }
    }

    /// Asks for about this many particles, vertices, neurons or elements.
    pub fn with_size(mut self, size: u64) -> Result<Self, Error> {
        self.scene.resize(size).map_err(Error::from_input)?;
        Ok(self)
    }

    /// Sets a parameter, a threshold as `rules.KEY`, or a value of the layout by its path, as `--set` does.
    /// It also takes `size`, `seed`, `until`, `steps`, `backend` and `input`.
    pub fn with(mut self, key: &str, value: impl ToString) -> Result<Self, Error> {
        set(&mut self.scene, key, &value.to_string()).map_err(Error::from_input)?;
        Ok(self)
    }

    /// Passes each key and value to [`Self::with`]. A preset comes first, since it replaces the layout.
    pub fn with_all(self, settings: &[(String, String)]) -> Result<Self, Error> {
        if ["until", "steps"].iter().all(|end| settings.iter().any(|(key, _)| key == end)) {
            return Err(Error::bad_input("until and steps each set the end, so give only one"));
        }
        let mut settings = Vec::from_iter(settings);
        settings.sort_by_key(|(key, _)| self.scene.simulation.info().preset_param != Some(key));
        settings.into_iter().try_fold(self, |scene, (key, value)| scene.with(key, value))
    }

    /// Replaces the whole layout by one with the keys of a scene file's `[layout]`, such as a `serde_json::json!`.
    pub fn with_layout(mut self, layout: impl Serialize) -> Result<Self, Error> {
        if !self.scene.simulation.info().takes_layout {
            return Err(Error::bad_input(format!("{} takes no layout", self.scene.name)));
        }
        let table = toml::Table::try_from(layout).map_err(|error| Error::bad_input(format!("layout: {error}")))?;
        self.scene.set_layout(LayoutTable::from_table(table));
        self.scene.take_size_of_layout();
        Ok(self)
    }

    /// Makes a mesh the input. With no `triangles`, it is a point cloud.
    pub fn with_mesh(self, vertices: &[[f64; 3]], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        self.check_takes("a mesh", self.scene.simulation.info().input_extensions.contains(&"ply"))?;
        self.with_arrays(ArrayInput::mesh(vertices, triangles)?)
    }

    /// Makes an edge list the input. Ids are whole numbers or text, and `delays` are in seconds.
    pub fn with_edges<Id: Serialize>(
        self,
        sources: &[Id],
        targets: &[Id],
        weights: &[f64],
        delays: Option<&[f64]>,
    ) -> Result<Self, Error> {
        self.check_takes("edges", self.scene.simulation.info().input_extensions.contains(&"graphml"))?;
        self.with_arrays(ArrayInput::edges([sources, targets], weights, delays)?)
    }

    fn check_takes(&self, what: &str, takes_it: bool) -> Result<(), Error> {
        if takes_it {
            Ok(())
        } else {
            Err(Error::bad_input(format!("{} cannot be built from {what}", self.scene.name)))
        }
    }

    fn with_arrays(mut self, arrays: ArrayInput) -> Result<Self, Error> {
        self.scene.set_input(&arrays.path()).map_err(Error::from_input)?;
        Ok(Self { arrays: Some(Arc::new(arrays)), ..self })
    }

    pub fn name(&self) -> &str {
        &self.scene.name
    }

    pub fn parameters(&self) -> Vec<Parameter> {
        list_parameters(&self.scene.params)
    }

    /// The layout, in the form that [`Self::with_layout`] takes.
    pub fn layout(&self) -> serde_json::Value {
        serde_json::json!(self.scene.layout_table().as_table())
    }

    /// Builds the scene on a [`Machine`] of its own, which opens the best adapter if there is one. Blocks.
    pub fn build(self) -> Result<Simulation, Error> {
        self.build_on(&Machine::new(None, None)?)
    }

    /// Builds the scene, reads the saved profile, and gets the backend ready that the scene's policy starts on. Blocks.
    pub fn build_on(self, machine: &Machine) -> Result<Simulation, Error> {
        let Self { scene, arrays } = self;
        let arrays = arrays.filter(|arrays| scene.input == Some(arrays.path()));
        let forced = scene.policy.forced();
        let built = Simulation::start(machine, arrays.clone(), move |task| prepare(scene, &task.for_backend(forced)));
        built.map_err(|error| match &arrays {
            Some(arrays) => Error::new(error.kind(), arrays.shorten(&error.to_string())),
            None => error,
        })
    }
}
