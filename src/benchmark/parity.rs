//! Whether the backends give one answer, on a small case of a scene.

use super::comparison::{BackendResult, Comparison};
use super::profile_key::kind_of_work;
use crate::model::{Goal, Scene, Task};
use crate::run::{Job, Machine, Prepared, prepare, sleep_briefly};
use crate::select::Backend;

/// A check takes the steps of a simulation's usual comparison, divided by this.
const STEPS_DIVISOR: u64 = 5;

fn check_steps(scene: &Scene) -> u64 {
    scene.simulation.info().comparison_steps.div_ceil(STEPS_DIVISOR)
}

pub enum ParityResult {
    /// The largest difference from serial, as a fraction of a field's range, in this kind of work.
    Difference { kind: String, difference: f64 },
    /// The last backend failed for this reason, though serial did not.
    Failure(String),
    /// The small case could not be built or compared, or cannot run on the last backend.
    Inconclusive,
}

enum Phase {
    Building(Job<Prepared>),
    Comparing { comparison: Box<Comparison>, kind: String },
}

pub struct ParityCheck {
    machine: Machine,
    backends: &'static [Backend],
    phase: Phase,
}

impl ParityCheck {
    /// Starts to build a small case of `scene`. For a conclusive result, `backends` must start with serial.
    pub fn new(machine: &Machine, scene: &Scene, backends: &'static [Backend]) -> Self {
        let mut small = scene.clone();
        let build = move |task: &Task| {
            small.simulation.shrink(&mut small)?;
            prepare(small, task)
        };
        Self { machine: machine.clone(), backends, phase: Phase::Building(Job::spawn(machine, build)) }
    }

    /// The elements times the steps that each backend computes in a check of `scene`.
    pub fn work(scene: &Scene) -> f64 {
        let mut small = scene.clone();
        let size = if small.simulation.shrink(&mut small).is_ok() { small.size } else { scene.size };
        size as f64 * check_steps(scene) as f64
    }

    /// Runs to the end, and drops the result. Blocks.
    pub fn wait(mut self) {
        while self.poll().is_none() {
            sleep_briefly();
        }
    }

    /// Moves the check along without blocking. Gives the result once it has ended.
    pub fn poll(&mut self) -> Option<ParityResult> {
        if let Phase::Building(job) = &self.phase {
            match job.poll()? {
                Ok(prepared) if self.can_run(&prepared) => self.start_comparison(prepared),
                _ => return Some(ParityResult::Inconclusive),
            }
        }
        let Phase::Comparing { comparison, kind } = &mut self.phase else { return None };
        comparison.poll();
        comparison.is_done().then(|| result_of(comparison.results(), kind))
    }

    fn can_run(&self, prepared: &Prepared) -> bool {
        self.backends.iter().all(|&backend| self.machine.unavailable_reason(backend, &*prepared.setup).is_none())
    }

    fn start_comparison(&mut self, prepared: Prepared) {
        let scene = &prepared.start.scene;
        let goal = Goal::steps(check_steps(scene));
        let kind = kind_of_work(scene, prepared.setup.description());
        let comparison = Box::new(Comparison::new(&self.machine, prepared, self.backends, goal));
        self.phase = Phase::Comparing { comparison, kind };
    }
}

/// What the results of a comparison say about its last backend.
fn result_of(results: &[BackendResult], kind: &str) -> ParityResult {
    let (Some(first), Some(last)) = (results.first(), results.last()) else { return ParityResult::Inconclusive };
    if first.unavailable.is_some() {
        return ParityResult::Inconclusive;
    }
    if let Some(failure) = &last.unavailable {
        return ParityResult::Failure(format!("it failed on a small case that serial ran: {failure}"));
    }
    if last.max_difference.is_none() {
        return ParityResult::Inconclusive;
    }

    let difference = results.iter().filter_map(|result| result.max_difference).fold(0.0, f64::max);
    // The profile is JSON, which has no infinity.
    ParityResult::Difference { kind: kind.to_owned(), difference: difference.min(f32::MAX.into()) }
}
