//! What a run's timings are filed under in the machine's profile.

use std::time::SystemTime;

use super::sweep::MAX_AGREEING_DIFFERENCE;
use crate::model::{RunDescription, Scene, format_number};
use crate::run::Stepping;
use crate::select::{Backend, Estimate, PerBackend, Profile, Sample, Source};

/// From this many steps on, the length of a batch no longer changes what a step costs.
const LONG_BATCH_STEPS: u64 = 32;

/// Whole seconds since 1970.
fn unix_time() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0.0, |since| since.as_secs() as f64)
}

/// The name of a simulation with its variant: what runs must share for their costs to be compared.
pub(super) fn kind_of_work(scene: &Scene, description: &RunDescription) -> String {
    format!("{} {}", scene.simulation.info().name, description.cost.variant).trim_end().to_owned()
}

/// A kind of work in the profile, and how much of it a step is.
#[derive(Clone, Default, PartialEq)]
pub struct ProfileKey {
    /// The simulation and its variant.
    kind: String,
    /// `kind`, followed by how it is batched if that changes the cost of a step.
    batched_kind: String,
    /// What the cost of a step grows with. It is usually the size.
    work_per_step: f64,
}

impl ProfileKey {
    /// The key of a run whose batches have `batch_steps`, unless `stepping` says otherwise.
    pub fn new(scene: &Scene, description: &RunDescription, batch_steps: u64, stepping: Stepping) -> Self {
        let kind = kind_of_work(scene, description);
        let batched_kind = match stepping.steps_per_submit.unwrap_or(batch_steps) {
            _ if stepping.reads_back => format!("{kind}, read back"),
            LONG_BATCH_STEPS.. => kind.clone(),
            steps => format!("{kind}, {} a batch", steps.next_power_of_two()),
        };
        Self { kind, batched_kind, work_per_step: description.cost.work.unwrap_or(description.size as f64) }
    }

    /// Files the `seconds` that a step took on `backend`.
    pub fn record(&self, profile: &mut Profile, backend: Backend, seconds: f64) {
        profile.record(&self.batched_kind, backend, Sample { work: self.work_per_step, seconds, date: unix_time() });
    }

    /// What `profile` predicts for a step on each backend. A cost from long batches is only a guess for short ones.
    pub fn estimates(&self, profile: &Profile) -> PerBackend<Option<Estimate>> {
        Backend::ALL.map(|backend| {
            let own = profile.predict(&self.batched_kind, backend, self.work_per_step);
            let found = own.or_else(|| profile.predict(&self.kind, backend, self.work_per_step))?;
            let source = if own.is_none() || found.is_guess { Source::Guess } else { Source::Profile };
            Some(Estimate { seconds: found.seconds, source, at: found.date - unix_time() })
        })
    }

    /// Files how far the GPU's answer lay from serial's.
    pub fn record_gpu_difference(&self, profile: &mut Profile, difference: f64) {
        profile.gpu_differences.insert(self.kind.clone(), difference);
    }

    /// How far the GPU's answer lay from serial's, if that has been checked.
    pub fn gpu_difference(&self, profile: &Profile) -> Option<f64> {
        profile.gpu_differences.get(&self.kind).copied()
    }

    /// Why the GPU cannot be trusted with this work, if it has given a wrong answer.
    pub fn gpu_disagreement(&self, profile: &Profile) -> Option<String> {
        let difference = self.gpu_difference(profile).filter(|difference| *difference > MAX_AGREEING_DIFFERENCE)?;
        Some(format!(
            "on a small case its answer differed from serial's by {} of a field's range; \
             `tandem calibrate --forget` has it checked again",
            format_number(difference)
        ))
    }
}
