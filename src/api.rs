//! The library's interface.

use std::path::Path;

use anyhow::{Context, anyhow};

use crate::gpu::Gpu;
use crate::model::{self, Goal, unknown_name};
use crate::runner::{Command, Machine, Mode, Runner, wait_for_release};
use crate::select::{Backend, Policy};
use crate::sims::SIMULATIONS;
use crate::store::{ProfileFile, find_scene};

/// A failure, whose `Display` names the cause.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
pub struct Error(anyhow::Error);

/// What to simulate: a built-in scene, a scene file or an input file, with its parameters.
#[derive(Clone)]
pub struct Scene(model::Scene);

impl Scene {
    /// Takes what `tandem run` does: a name from `tandem list`, or the path of a scene, a mesh or an edge list.
    pub fn open(name_or_file: impl AsRef<Path>) -> Result<Self, Error> {
        find_scene(name_or_file.as_ref(), SIMULATIONS).map(Self).map_err(Error)
    }

    /// About this many particles, vertices, neurons or elements.
    pub fn with_size(mut self, size: u64) -> Result<Self, Error> {
        self.0.resize(size).map(|()| self).map_err(Error)
    }

    /// Sets a parameter, or a threshold as `rules.KEY`, as `--set` does.
    pub fn with(mut self, key: &str, value: impl ToString) -> Result<Self, Error> {
        self.0.set(key, &value.to_string()).map(|()| self).map_err(Error)
    }

    /// Builds the scene, opens the best adapter if there is one, and reads the saved profile. Blocks.
    pub fn build(self) -> Result<Simulation, Error> {
        let machine = Machine::new(Gpu::headless(None), None).map_err(Error)?;
        let profile = ProfileFile::of(machine.hardware()).and_then(|mut file| file.load()).unwrap_or_default();
        let mode = Mode::until(Goal::steps(0));
        let mut runner = Runner::new(machine, mode, Policy::Fixed(Backend::Serial), self.0.thresholds);
        runner.profile = profile;
        let mut simulation = Simulation { device: Device(runner.machine.gpu.clone().ok()), runner };
        simulation.obey(Command::Open(Box::new(self.0)))?;
        Ok(simulation)
    }
}

/// What the two policies would choose for a simulation as it stands.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decision {
    /// Auto's choice, from the saved profile and the steps taken so far. With neither, it is the rules'.
    pub backend: Backend,
    /// The choice of the thresholds.
    pub by_rules: Backend,
    /// Why Auto chooses as it does, as a sentence.
    pub reason: String,
}

/// Closes the device on the thread that opened it, once the workers have let go.
struct Device(Option<Gpu>);

impl Drop for Device {
    fn drop(&mut self) {
        self.0.as_ref().inspect(|gpu| wait_for_release(gpu));
    }
}

/// A built scene with its state. Its methods block.
pub struct Simulation {
    runner: Runner,
    // Declared after the runner, so that it is dropped last.
    #[expect(dead_code, reason = "it is held only to be dropped")]
    device: Device,
}

impl Simulation {
    fn obey(&mut self, command: Command) -> Result<(), Error> {
        self.runner.send(command);
        self.runner.wait_until_idle();
        self.runner.take_error().map_or(Ok(()), |error| Err(Error(error)))
    }

    /// Takes so many steps on `backend`. The state moves there first if it is elsewhere.
    ///
    /// It fails if the backend cannot run this scene here, or if the simulation blows up. A one-shot problem, such as
    /// `geodesic`, stops after its one step.
    pub fn step(&mut self, backend: Backend, steps: u64) -> Result<(), Error> {
        self.obey(Command::SetPolicy(Policy::Fixed(backend)))?;
        let goal = Goal::steps(self.steps().saturating_add(steps));
        self.runner.mode = Mode::until(goal);
        let stepped = self.obey(Command::SetPlayback(Default::default()));
        self.runner.mode = Mode::until(Goal::steps(self.steps()));
        stepped
    }

    /// The steps taken so far.
    pub fn steps(&self) -> u64 {
        self.runner.run().map_or(0, |run| run.step())
    }

    /// Simulated seconds so far, or the scene's own units where it has no seconds.
    pub fn time(&self) -> f64 {
        self.runner.run().map_or(0.0, |run| run.time())
    }

    /// A field's value for each element, as in that column of `state.csv`. The error for an unknown name lists the fields.
    pub fn field(&mut self, name: &str) -> Result<Vec<f32>, Error> {
        while self.runner.run().is_some_and(|run| !run.has_fresh_checkpoint()) {
            self.obey(Command::Checkpoint)?;
        }
        let run = self.runner.run().context("there is no run").map_err(Error)?;
        let outline = run.setup.outline();
        let names: Vec<&str> = outline.fields.iter().map(|field| field.name).collect();
        let field =
            names.iter().position(|known| *known == name).ok_or_else(|| Error(unknown_name("field", name, &names)))?;
        let value = |index| run.setup.element(&run.checkpoint, &run.scene.params, index).values[field];
        Ok((0..outline.file_elements.unwrap_or(run.setup.element_count(&run.checkpoint))).map(value).collect())
    }

    /// Asks the selector. Nothing is run or moved.
    pub fn decide(&self) -> Result<Decision, Error> {
        let decision = self.runner.advice().ok_or_else(|| Error(anyhow!("there is no run")))?;
        Ok(Decision { backend: decision.backend, by_rules: decision.by_rules, reason: decision.to_string() })
    }
}
