//! A set-up that validation cases and tests step on any backend, by calling its stepper directly.

use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::case::Validation;
use super::check::Check;
use crate::model::{Batch, Goal, Metrics, Params, Scene, Series, Setup, State, Stepper, Task};
use crate::select::Backend;

/// Short enough that no submission of a validation case runs long, even on a software adapter.
const STEPS_PER_BATCH: u64 = 30;

/// A set-up with its parameters and a state to start from. Its methods block.
/// `S` is a family's own set-up, for checks that look inside it.
pub struct TestHarness<S: ?Sized = dyn Setup> {
    pub setup: Arc<S>,
    pub params: Params,
    pub start: State,
}

impl TestHarness {
    pub fn build(scene: &Scene) -> Result<Self> {
        Ok(Self::new(scene.simulation.build(scene, &Task::default())?, &scene.params))
    }

    /// Builds `scene` as for a user who has named `backend`, which decides where a solve during the build runs.
    pub fn build_for(scene: &Scene, validation: &Validation, backend: Backend) -> Result<Self> {
        let gpu = validation.gpu.cloned();
        let task = Task::with_device(move || gpu.clone().ok_or_else(|| "there is no GPU adapter".to_owned()));
        Ok(Self::new(scene.simulation.build(scene, &task.for_backend(Some(backend)))?, &scene.params))
    }
}

impl<S: Setup + ?Sized> TestHarness<S> {
    /// A harness whose `start` is the initial state.
    pub fn new(setup: Arc<S>, params: &Params) -> Self {
        Self { start: setup.initial_state(params), params: params.clone(), setup }
    }

    pub fn metrics(&self, state: &State) -> Metrics {
        self.setup.results().metrics(state, &self.params)
    }

    /// Whether the validation has a GPU that can step this set-up.
    pub fn suits_gpu(&self, validation: &Validation) -> bool {
        validation.gpu.is_some_and(|gpu| self.setup.gpu_unavailable_reason(gpu).is_none())
    }

    /// A stepper on `backend` that starts at the state `from`.
    pub fn stepper(&self, validation: &Validation, from: &State, backend: Backend) -> Result<Box<dyn Stepper>> {
        let setup = Arc::clone(&self.setup);
        if backend != Backend::Gpu {
            return Ok(setup.cpu_stepper(backend, from, &self.params));
        }
        let gpu = validation.gpu.context("there is no GPU adapter")?;
        if let Some(reason) = setup.gpu_unavailable_reason(gpu) {
            bail!("the GPU cannot run this case: {reason}");
        }
        gpu.with_error_scopes(|| setup.gpu_stepper(gpu, from, &self.params))
    }

    /// Steps from the start to `goal`, and gives the final state and the series on the way.
    pub fn run(&self, validation: &Validation, backend: Backend, goal: Goal) -> Result<(State, Series)> {
        self.run_from(validation, &self.start, backend, goal)
    }

    /// Steps from the state `from` to `goal`, and gives the final state and the series on the way.
    pub fn run_from(
        &self,
        validation: &Validation,
        from: &State,
        backend: Backend,
        goal: Goal,
    ) -> Result<(State, Series)> {
        let mut stepper = self.stepper(validation, from, backend)?;
        while let Some(part) = stepper.prepare(&Task::default()) {
            part.wait()?;
        }

        let mut step = from.step;
        let mut time = from.time;
        let mut series = Series::default();
        while !goal.is_reached(step, time) {
            let steps = goal
                .steps
                .map_or(u64::MAX, |last| last - step)
                .min(STEPS_PER_BATCH)
                .min(stepper.max_batch_steps(false));
            let batch = Batch::new(step, steps).until(goal);
            let mut advance = || stepper.advance(&batch, &Task::default()).wait();
            // From outside the pool, each pass of a step would wake a worker and then sleep until that is done.
            let report = if backend == Backend::Parallel { rayon::scope(|_| advance()) } else { advance() }?;
            if let Some(fault) = report.fault {
                bail!("{fault}");
            }
            step = report.step;
            time = report.time;
            series.extend(report.rows);
            if report.is_solved {
                break;
            }
        }
        Ok((stepper.state().wait()?, series))
    }

    /// The serial state `steps` after `from`, and the check that the parallel backend gives the same bits.
    pub fn cpus_agree(&self, from: &State, steps: u64) -> Result<(State, Check)> {
        let run = |backend| self.run_from(&Validation::CPU, from, backend, Goal::steps(from.step + steps));
        let (serial, _) = run(Backend::Serial)?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(Validation::COMPARED_THREADS).build()?;
        let (parallel, _) = pool.install(|| run(Backend::Parallel))?;
        let check = Check::same_bits(Backend::Parallel, &serial, &parallel);
        Ok((serial, check))
    }
}

#[cfg(test)]
impl<S: Setup + ?Sized> TestHarness<S> {
    /// The row of the series that describes the start.
    pub fn first_row(&self) -> Vec<f64> {
        self.setup.results().series_row(&self.start, &self.params)
    }

    pub fn serial(&self) -> Box<dyn Stepper> {
        self.stepper(&Validation::CPU, &self.start, Backend::Serial).unwrap()
    }

    /// The serial stepper, and then one on each device.
    pub fn steppers(&self) -> Vec<Box<dyn Stepper>> {
        let on_device = |gpu| self.stepper(&Validation::on(gpu), &self.start, Backend::Gpu).unwrap();
        [self.serial()].into_iter().chain(crate::gpu::testing::gpus().iter().map(on_device)).collect()
    }
}

/// The metric `name`. It is NaN where that is missing, so that its check fails.
pub fn metric(metrics: &Metrics, name: &str) -> f64 {
    metrics.get(name).and_then(serde_json::Value::as_f64).unwrap_or(f64::NAN)
}
