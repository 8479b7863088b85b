//! A built scene: stepping it, and changing it on the way. `reading`, `spikes`, `saving` and `picture` give its results.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::array_input::ArrayInput;
use super::error::Error;
use super::history::History;
use super::machine::{Machine, Watch};
use super::scene::{Parameter, list_parameters};
use crate::auto_tuner::{AutoTuner, Batching, Opportunity};
use crate::benchmark::{Comparison, ComparisonReport, Hardware};
use crate::error::ErrorKind;
use crate::gpu::DeviceCache;
use crate::model::{Applies, Change, Goal, ResumePoint, State, Task, format_number};
use crate::run::{
    Job, Prepared, Recording, Run, RunOptions, Stepping, prepare_to_resume, sleep_briefly, sleep_until_woken,
};
use crate::select::{Backend, Policy};
use crate::sims::SIMULATIONS;
use crate::store::{ProfileFile, checkpoint};
use crate::view::Renderer;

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

/// A built scene with its state. Its methods block. Any number of simulations can exist at once.
pub struct Simulation {
    pub(super) run: Run,
    pub(super) tuner: AutoTuner,
    pub(super) batching: Batching,
    pub(super) history: History,
    /// The checkpoint that the run was resumed from.
    pub(super) resumed_from: Option<Arc<ResumePoint>>,
    /// The scene's input, where that was given as arrays.
    pub(super) arrays: Option<Arc<ArrayInput>>,
    /// Where the caller has last asked the run to go, which is where an exported scene ends.
    pub(super) last_goal: Goal,
    /// Whether a field has been overwritten, which an exported scene cannot repeat.
    pub(super) has_written_field: bool,
    /// The wall seconds spent stepping.
    pub(super) wall_seconds: f64,
    pub(super) renderer: DeviceCache<Renderer>,
    /// Every warning so far, and how many of them the caller has taken.
    pub(super) warnings: (Vec<String>, usize),
    // Declared last, so that the device is closed after the run has let go of it.
    pub(super) machine: Machine,
}

impl Simulation {
    /// Continues a checkpoint, or the folder of an export.
    pub fn resume(machine: &Machine, checkpoint: impl AsRef<Path>) -> Result<Self, Error> {
        let path = checkpoint.as_ref().to_owned();
        Self::start(machine, None, move |task| {
            let mut snapshot = checkpoint::load(&path, SIMULATIONS)?;
            // The machine that continues a run may have other backends.
            snapshot.scene.policy = Policy::default();
            prepare_to_resume(snapshot, task)
        })
    }

    /// Runs `prepare` on a worker, and gets the first backend ready.
    pub(super) fn start(
        machine: &Machine,
        arrays: Option<Arc<ArrayInput>>,
        prepare: impl FnOnce(&Task) -> anyhow::Result<Prepared> + Send + 'static,
    ) -> Result<Self, Error> {
        let opened_at = Instant::now();
        let mut watch = machine.watch();
        let host = machine.with_gpu();
        let job = Job::spawn(host, prepare);
        let prepared = loop {
            if let Some(prepared) = job.poll() {
                break prepared.map_err(Error::from_input)?;
            }
            watch.report(job.stage().name, job.stage().done.map(f64::from))?;
            sleep_until_woken();
        };

        let scene = &prepared.start.scene;
        let file = ProfileFile::for_hardware(Hardware::from_machine(host));
        let profile = file.and_then(|mut file| file.load()).unwrap_or_default();
        let mut tuner = AutoTuner::new(scene.policy, scene.thresholds, profile);
        let batching = Batching::flat_out(scene, &*prepared.setup, Stepping::default());
        tuner.begin_run(host, &prepared, batching);
        if tuner.check_policy(scene.policy).is_err() {
            // Only a step on the GPU fails, since the caller may yet name another backend.
            tuner.set_policy(Policy::Auto);
        }
        let state = &prepared.start.state;
        let steps = scene.end.steps_left(state.step, state.time, prepared.setup.description().time.step_time);
        let backend = tuner.first_backend(host, &prepared, batching, steps);

        let warnings = prepared.warnings();
        let options =
            RunOptions { recording: Recording::LoggedRows, opened_at: Some(opened_at), ..RunOptions::default() };
        let mut simulation = Self {
            resumed_from: prepared.start.resumed_from.clone(),
            last_goal: Goal::steps(state.step),
            run: Run::new(host, prepared, backend, options).map_err(Error::from_backend)?,
            tuner,
            batching,
            history: History::default(),
            arrays,
            has_written_field: false,
            wall_seconds: 0.0,
            renderer: DeviceCache::default(),
            warnings: Default::default(),
            machine: machine.clone(),
        };
        simulation.warn_all(warnings);
        match simulation.settle() {
            Err(error) if backend == Backend::Gpu && error.kind() == ErrorKind::BackendUnavailable => {
                simulation.leave_gpu(&error);
                simulation.settle()?;
            }
            settled => settled?,
        }
        Ok(simulation)
    }

    /// Takes so many steps on `backend`. The state moves there first if it is elsewhere.
    ///
    /// It fails if the backend cannot run this scene here, or if the simulation blows up. A one-shot problem, such as
    /// `geodesic`, stops after its one step.
    pub fn step(&mut self, backend: Backend, steps: u64) -> Result<(), Error> {
        self.run(Policy::Fixed(backend), Goal::steps(self.steps().saturating_add(steps)))
    }

    /// Steps until `goal`, which counts from the run's start, on the backends that `policy` chooses.
    ///
    /// Auto and Rules check a GPU's answer first, and go on on the CPU if it fails. Auto also times the other backends.
    pub fn run(&mut self, policy: Policy, goal: Goal) -> Result<(), Error> {
        if let Some(time) = goal.time {
            if !(time >= 0.0 && time.is_finite()) {
                return Err(Error::bad_input(format!("until is {time}, but must be a finite time of zero or more")));
            }
            if Goal::time(self.time()).stop_time() > time + self.run.step_time() && !self.run.is_solved() {
                let now = format_number(self.time());
                self.warn(format!("until counts from the run's start, and the run is at {now} already"));
            }
        }
        if !goal.is_reached(self.steps(), self.time()) {
            self.last_goal = goal;
        }

        let began = Instant::now();
        self.tuner.set_policy(policy);
        let result = self.advance(policy, goal, &mut self.machine.watch());
        if result.is_err() {
            self.tuner.stop_measuring();
            self.run.set_provisional(false);
        }
        self.wall_seconds += began.elapsed().as_secs_f64();
        result
    }

    /// The scene's own policy, which is Auto unless it names a backend.
    pub fn policy(&self) -> Policy {
        self.run.scene().policy
    }

    /// Where the scene ends, as `tandem run` would end it.
    pub fn end(&self) -> Goal {
        self.run.scene().end
    }

    fn advance(&mut self, policy: Policy, goal: Goal, watch: &mut Watch) -> Result<(), Error> {
        let goal = goal.with_max_steps(self.run.description().time.last_step);
        let (first_step, first_time) = (self.steps(), self.time());
        let remaining = Goal {
            steps: goal.steps.map(|steps| steps.saturating_sub(first_step)),
            time: goal.time.map(|time| time - first_time),
        };
        if policy.forced().is_some() {
            self.tuner.stop_measuring();
        }

        loop {
            let backend = match policy.forced() {
                Some(backend) => backend,
                None => self.tune(goal).map_err(Error::from_backend)?,
            };
            let may_step = self.tuner.lets_step(&self.run);
            match self.step_towards(backend, if may_step { goal } else { Goal::steps(0) }) {
                Err(error) if backend == Backend::Gpu && error.kind() == ErrorKind::BackendUnavailable => {
                    if policy.forced().is_some() {
                        self.tuner.rule_out_gpu(error.to_string());
                        return Err(error);
                    }
                    self.leave_gpu(&error);
                    continue;
                }
                stepped => stepped?,
            }
            if may_step && !self.run.is_busy() && !self.tuner.is_busy() {
                return Ok(());
            }

            let fraction =
                remaining.fraction_reached(self.steps().saturating_sub(first_step), self.time() - first_time);
            if let Err(interruption) = watch.report("Stepping", Some(fraction.max(0.0))) {
                self.finish_batches()?;
                return Err(interruption);
            }
            match self.tuner.timed_run() {
                _ if self.run.is_busy() => self.run.wait(),
                Some(timed) => timed.wait(),
                None => sleep_briefly(),
            }
        }
    }

    /// One round of stepping, which does not block.
    fn step_towards(&mut self, backend: Backend, goal: Goal) -> Result<(), Error> {
        let stepped = self.run.step_towards(backend, goal, |event| self.tuner.observe(event));
        self.history.extend(self.run.take_log());
        stepped.map_err(Error::from_backend)
    }

    /// Moves the tuner's probes and its check of the GPU along, and gives the backend that it wants the run on.
    fn tune(&mut self, goal: Goal) -> anyhow::Result<Backend> {
        if self.run.machine().has_lost_device() {
            self.tuner.stop_measuring();
            return Ok(self.run.backend());
        }
        let steps_left = goal.steps_left(self.steps(), self.time(), self.run.step_time());
        let opportunity = Opportunity {
            // A script that steps in short calls is taken to go on for as long again, so that probes can repay.
            steps_left: if steps_left == 0 { 0 } else { steps_left.max(self.steps()) },
            is_watched: false,
            is_playing: !self.run.is_solved(),
            is_benchmarking: false,
            is_drawing: false,
        };
        let warning = self.tuner.update(&mut self.run, self.batching, opportunity)?;
        self.warn_all(warning);
        self.tuner.steer(&mut self.run, self.batching)?;
        Ok(self.tuner.decision_to_follow(&self.run, self.batching).backend)
    }

    /// Keeps a policy off a GPU that has failed with `error`.
    fn leave_gpu(&mut self, error: &Error) {
        self.tuner.rule_out_gpu(error.to_string());
        self.warn(format!("the GPU failed, so the run goes on on the CPU: {error}"));
    }

    /// Cuts the batches in flight short, and waits for their ends.
    fn finish_batches(&mut self) -> Result<(), Error> {
        self.run.interrupt();
        while self.run.committed_step() > self.steps() {
            self.run.wait();
            self.step_towards(self.run.backend(), Goal::steps(0))?;
        }
        Ok(())
    }

    /// Waits until the stepper is ready and has answered every request.
    pub(super) fn settle(&mut self) -> Result<(), Error> {
        let mut watch = self.machine.watch();
        let goal = Goal::steps(self.steps());
        loop {
            self.step_towards(self.run.backend(), goal)?;
            if !self.run.is_busy() {
                return Ok(());
            }
            watch.report("Starting", None)?;
            self.run.wait();
        }
    }

    /// The state at the present step.
    pub(super) fn state(&mut self) -> Result<Arc<State>, Error> {
        self.settle()?;
        let state = self.run.fetch_state().map_err(Error::from_backend);
        self.history.extend(self.run.take_log());
        state
    }

    /// The steps taken so far.
    pub fn steps(&self) -> u64 {
        self.run.step()
    }

    /// Simulated seconds so far, or the scene's own units where it has no seconds.
    pub fn time(&self) -> f64 {
        self.run.time()
    }

    /// The backend that holds the state.
    pub fn backend(&self) -> Backend {
        self.run.backend()
    }

    /// Whether a solver has converged, or a one-shot problem has taken its step.
    pub fn is_solved(&self) -> bool {
        self.run.is_solved()
    }

    /// The name of the scene.
    pub fn name(&self) -> &str {
        &self.run.scene().name
    }

    /// The parameters, with their present values.
    pub fn parameters(&self) -> Vec<Parameter> {
        list_parameters(&self.run.scene().params)
    }

    /// Changes live parameters from the next step on. If one of them fails, none is changed.
    pub fn set(&mut self, settings: &[(impl AsRef<str>, impl ToString)]) -> Result<(), Error> {
        let mut params = self.run.scene().params.clone();
        let mut changes = Vec::new();
        for (key, value) in settings {
            let spec = params.set(key.as_ref(), &value.to_string()).map_err(Error::from_input)?;
            if spec.applies != Applies::Live {
                let live = self.parameters().into_iter().filter(|parameter| parameter.is_live);
                let keys = Vec::from_iter(live.map(|parameter| parameter.key)).join(", ");
                let others = if keys.is_empty() { "nothing can" } else { &format!("these can: {keys}") };
                let message = format!("{} cannot change in mid-run, so set it on the scene; {others}", spec.key);
                return Err(Error::bad_input(message));
            }
            changes.push(Change::Param { key: spec.key, value: params.value(&spec) });
        }

        let setup = self.run.setup();
        self.machine.install(|| setup.check_params(&params)).map_err(Error::from_input)?;
        for change in changes {
            self.run.change(change);
        }
        self.settle()
    }

    /// Asks the selector. Nothing is run or moved.
    pub fn decide(&self) -> Result<Decision, Error> {
        let decision = self.tuner.advice(&self.run, self.batching);
        Ok(Decision { backend: decision.backend, by_rules: decision.by_rules, reason: decision.to_string() })
    }

    /// Steps a copy of the present state on every backend, as `tandem compare` does. The simulation stays where it is.
    pub fn compare(&mut self, steps: Option<u64>) -> Result<ComparisonReport, Error> {
        if steps == Some(0) {
            return Err(Error::bad_input("there is nothing to compare; ask for at least one step"));
        }
        self.state()?;
        let start = self.run.snapshot();
        let goal = steps.map_or(start.comparison_goal(), |steps| Goal::steps(self.steps().saturating_add(steps)));

        let machine = self.run.machine();
        let mut comparison = Comparison::new(machine, start, &Backend::ALL, goal).in_detail(Stepping::default());
        let mut watch = self.machine.watch();
        while !comparison.is_done() {
            watch.report("Comparing", None)?;
            comparison.sleep();
            comparison.poll();
        }
        Ok(comparison.report())
    }

    /// What the user should know and has not been told yet, such as repairs to the input. Each warning comes once.
    pub fn take_warnings(&mut self) -> Vec<String> {
        let (all, taken) = &mut self.warnings;
        all[std::mem::replace(taken, all.len())..].to_vec()
    }

    pub(super) fn warn(&mut self, warning: String) {
        let warning = self.arrays.as_ref().map_or(warning.clone(), |arrays| arrays.shorten(&warning));
        if !self.warnings.0.contains(&warning) {
            self.warnings.0.push(warning);
        }
    }

    pub(super) fn warn_all(&mut self, warnings: impl IntoIterator<Item = String>) {
        for warning in warnings {
            self.warn(warning);
        }
    }
}
