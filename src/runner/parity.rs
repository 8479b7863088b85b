//! Whether the backends give one answer, on a small case of a scene.

use super::job::sleep_briefly;
use super::{Comparison, Job, Machine, Plan, Prepared, prepare};
use crate::model::{Goal, Scene};
use crate::select::Backend;

const SMALL_SIZE: u64 = 2000;
/// It takes this share of a comparison's steps.
const SHORTENING: u64 = 5;

pub struct Parity {
    machine: Machine,
    backends: &'static [Backend],
    building: Option<Job<Prepared>>,
    comparison: Option<Comparison>,
}

impl Parity {
    /// `backends` starts with serial.
    pub fn new(machine: &Machine, scene: &Scene, backends: &'static [Backend]) -> Self {
        let mut small = scene.clone();
        let build = move |task: &_| {
            small.forget_input()?;
            small.resize(small.size.min(SMALL_SIZE).max(small.simulation.info().smallest_size))?;
            prepare(small, None, task)
        };
        Self { machine: machine.clone(), backends, building: Some(Job::spawn(machine, build)), comparison: None }
    }

    pub fn wait(mut self) -> Option<f64> {
        loop {
            match self.poll() {
                Some(difference) => return difference,
                None => sleep_briefly(),
            }
        }
    }

    /// Once it has ended: the largest difference from serial, unless the small case could not run on the last backend.
    pub fn poll(&mut self) -> Option<Option<f64>> {
        if let Some(built) = self.building.as_ref().and_then(Job::poll) {
            let Ok(prepared) = built else { return Some(None) };
            let goal = Goal::steps(prepared.start.scene.simulation.info().comparison_steps.div_ceil(SHORTENING));
            self.comparison =
                Some(Comparison::new(&self.machine, prepared, self.backends.iter().copied(), Plan::Reach(goal)));
            self.building = None;
        }
        let comparison = self.comparison.as_mut()?;
        comparison.poll();
        let differences = comparison.outcomes().iter().filter_map(|outcome| outcome.max_difference);
        // JSON has no infinity.
        let largest = differences.fold(0.0, f64::max).min(f32::MAX.into());
        comparison.is_done().then(|| comparison.outcomes().last()?.max_difference.map(|_| largest))
    }
}
