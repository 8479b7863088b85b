//! The library's interface: a [`Scene`] is built into a [`Simulation`], which is a thin cover over one run.

use std::path::Path;

use crate::auto_tuner::{AutoTuner, Batching};
use crate::benchmark::Hardware;
use crate::error::ErrorKind;
use crate::gpu::Gpu;
use crate::model::{self, Goal, state_table, unknown_name};
use crate::run::{Job, Machine, Run, RunOptions, Stepping, prepare, wait_for_release};
use crate::select::{Backend, Policy};
use crate::sims::SIMULATIONS;
use crate::store::{ProfileFile, find_scene};

/// A failure, whose `Display` names the cause.
#[derive(Debug, thiserror::Error)]
#[error("{cause:#}")]
pub struct Error {
    kind: ErrorKind,
    cause: anyhow::Error,
}

impl Error {
    /// Why it failed, for a caller that handles some failures and not others.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// An error from reading or building what the caller named. Unless it says otherwise, that input is at fault.
    fn from_input(cause: anyhow::Error) -> Self {
        Self { kind: ErrorKind::of(&cause).unwrap_or(ErrorKind::BadInput), cause }
    }

    /// An error from starting or stepping a backend. Unless it says otherwise, that backend is at fault.
    fn from_backend(cause: anyhow::Error) -> Self {
        Self { kind: ErrorKind::of(&cause).unwrap_or(ErrorKind::BackendUnavailable), cause }
    }
}

/// What to simulate: a built-in scene, a scene file or an input file, with its parameters.
#[derive(Clone)]
pub struct Scene(model::Scene);

impl Scene {
    /// Takes what `tandem run` does: a name from `tandem list`, or the path of a scene, a mesh or an edge list.
    pub fn open(name_or_file: impl AsRef<Path>) -> Result<Self, Error> {
        find_scene(name_or_file.as_ref(), SIMULATIONS).map(Self).map_err(Error::from_input)
    }

    /// Asks for about this many particles, vertices, neurons or elements.
    pub fn with_size(mut self, size: u64) -> Result<Self, Error> {
        self.0.resize(size).map_err(Error::from_input)?;
        Ok(self)
    }

    /// Sets a parameter, or a threshold as `rules.KEY`, as `--set` does.
    pub fn with(mut self, key: &str, value: impl ToString) -> Result<Self, Error> {
        self.0.set(key, &value.to_string()).map_err(Error::from_input)?;
        Ok(self)
    }

    /// Builds the scene, opens the best adapter if there is one, and reads the saved profile. Blocks.
    pub fn build(self) -> Result<Simulation, Error> {
        let machine = Machine::new(Gpu::headless(None), None).map_err(Error::from_backend)?;
        let device = DeviceGuard(machine.clone());
        let profile = ProfileFile::for_hardware(Hardware::from_machine(&machine))
            .and_then(|mut file| file.load())
            .unwrap_or_default();
        let mut tuner = AutoTuner::new(Policy::Fixed(Backend::Serial), self.0.thresholds, profile);

        let prepared = Job::spawn(&machine, move |task| prepare(self.0, task)).wait().map_err(Error::from_input)?;
        let batching = Batching::flat_out(&prepared.start.scene, &*prepared.setup, Stepping::default());
        tuner.begin_run(&machine, &prepared, batching);
        let run = Run::new(&machine, prepared, Backend::Serial, RunOptions::default()).map_err(Error::from_backend)?;

        let mut simulation = Simulation { run, tuner, batching, _device: device };
        simulation.step(Backend::Serial, 0)?;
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
struct DeviceGuard(Machine);

impl Drop for DeviceGuard {
    fn drop(&mut self) {
        if let Some(gpu) = self.0.take_device(String::new()) {
            wait_for_release(&gpu);
        }
    }
}

/// A built scene with its state. Its methods block. Any number of simulations can exist at once.
pub struct Simulation {
    run: Run,
    /// Only listens to what the steps cost, for [`Self::decide`].
    tuner: AutoTuner,
    batching: Batching,
    // Declared last, so that it is dropped after the run.
    _device: DeviceGuard,
}

impl Simulation {
    /// Takes so many steps on `backend`. The state moves there first if it is elsewhere.
    ///
    /// It fails if the backend cannot run this scene here, or if the simulation blows up. A one-shot problem, such as
    /// `geodesic`, stops after its one step.
    pub fn step(&mut self, backend: Backend, steps: u64) -> Result<(), Error> {
        let goal = Goal::steps(self.steps().saturating_add(steps));
        let stepped = self.run.advance(backend, goal, |event| self.tuner.observe(event)).map_err(Error::from_backend);
        if let Err(error) = &stepped
            && error.kind == ErrorKind::BackendUnavailable
            && backend == Backend::Gpu
        {
            self.tuner.rule_out_gpu(error.to_string());
        }
        stepped
    }

    /// The steps taken so far.
    pub fn steps(&self) -> u64 {
        self.run.step()
    }

    /// Simulated seconds so far, or the scene's own units where it has no seconds.
    pub fn time(&self) -> f64 {
        self.run.time()
    }

    /// A field's value for each element, as in that column of `state.csv`. The error for an unknown name lists the
    /// fields.
    pub fn field(&mut self, name: &str) -> Result<Vec<f32>, Error> {
        let names: Vec<&str> = self.run.description().fields.iter().map(|field| field.name).collect();
        if !names.contains(&name) {
            return Err(Error::from_input(unknown_name("field", name, &names)));
        }

        let state = self.run.fetch_state().map_err(Error::from_backend)?;
        let table = state_table(&**self.run.setup(), &state, &self.run.scene().params);
        Ok(table.column(name).into_f32())
    }

    /// Asks the selector. Nothing is run or moved.
    pub fn decide(&self) -> Result<Decision, Error> {
        let decision = self.tuner.advice(&self.run, self.batching);
        Ok(Decision { backend: decision.backend, by_rules: decision.by_rules, reason: decision.to_string() })
    }
}
