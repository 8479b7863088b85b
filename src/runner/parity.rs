//! Whether the backends give one answer, on a small case of a scene.

use super::job::sleep_briefly;
use super::work::kind_of_work;
use super::{Comparison, Job, Machine, Plan, Prepared, prepare};
use crate::model::{Goal, Scene};
use crate::select::Backend;

/// It takes this share of a comparison's steps.
const SHORTENING: u64 = 5;

pub enum Finding {
    /// The largest from serial, in this kind of work.
    Difference { kind: String, difference: f64 },
    /// The last backend failed, though serial did not.
    Failure(String),
    /// The small case could not be built or compared, or cannot run on the last backend.
    Nothing,
}

pub struct Parity {
    machine: Machine,
    backends: &'static [Backend],
    building: Option<Job<Prepared>>,
    /// With the kind of work.
    comparison: Option<(Comparison, String)>,
}

impl Parity {
    /// For a finding, `backends` must start with serial.
    pub fn new(machine: &Machine, scene: &Scene, backends: &'static [Backend]) -> Self {
        let mut small = scene.clone();
        let build = move |task: &_| small.simulation.shrink(&mut small).and_then(|()| prepare(small, task));
        Self { machine: machine.clone(), backends, building: Some(Job::spawn(machine, build)), comparison: None }
    }

    pub fn wait(mut self) {
        while self.poll().is_none() {
            sleep_briefly();
        }
    }

    pub fn poll(&mut self) -> Option<Finding> {
        if let Some(built) = self.building.as_ref().and_then(Job::poll) {
            let can_run = |prepared: &Prepared| {
                self.backends.iter().all(|&backend| self.machine.obstacle(backend, &*prepared.setup).is_none())
            };
            let Some(prepared) = built.ok().filter(can_run) else { return Some(Finding::Nothing) };
            let goal = Goal::steps(prepared.start.scene.simulation.info().comparison_steps.div_ceil(SHORTENING));
            let kind = kind_of_work(&prepared.start.scene, prepared.setup.outline());
            self.comparison = Some((
                Comparison::new(&self.machine, prepared, self.backends.iter().copied(), Plan::Reach(goal)),
                kind,
            ));
            self.building = None;
        }
        let (comparison, kind) = self.comparison.as_mut()?;
        comparison.poll();
        let outcomes = comparison.is_done().then(|| comparison.outcomes())?;
        // JSON has no infinity.
        let difference =
            outcomes.iter().filter_map(|outcome| outcome.max_difference).fold(0.0, f64::max).min(f32::MAX.into());
        Some(match (&outcomes.first()?.unavailable, &outcomes.last()?.unavailable) {
            (None, None) if outcomes.last()?.max_difference.is_none() => Finding::Nothing,
            (None, None) => Finding::Difference { kind: kind.clone(), difference },
            (None, Some(failure)) => Finding::Failure(format!("it failed on a small case that serial ran: {failure}")),
            (Some(_), _) => Finding::Nothing,
        })
    }
}
