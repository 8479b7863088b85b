//! What a run's timings are filed under in the profile.

use std::time::SystemTime;

use super::engine::Stepping;
use super::run::assumed_transfer_time;
use crate::model::{AGREEMENT, Outline, Scene, State, format_number};
use crate::select::{Auto, Backend, Each, Estimate, Profile, Sample, Source};

/// From so many steps on, the length of a batch no longer changes what a step costs.
const LONG_BATCH_STEPS: u64 = 32;

fn date() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0.0, |since| since.as_secs() as f64)
}

pub(super) fn kind_of_work(scene: &Scene, outline: &Outline) -> String {
    format!("{} {}", scene.simulation.info().name, outline.variant).trim_end().to_owned()
}

/// A kind of work in the profile, and how much of it a step is.
#[derive(Clone, PartialEq)]
pub(super) struct Work {
    pub kind: String,
    /// The same, with how it is stepped if that matters.
    stepped: String,
    amount: f64,
}

impl Work {
    pub fn new(scene: &Scene, outline: &Outline, batch_steps: u64, stepping: Stepping) -> Self {
        let kind = kind_of_work(scene, outline);
        let stepped = match stepping.steps_per_submit.unwrap_or(batch_steps) {
            _ if stepping.reads_back => format!("{kind}, read back"),
            LONG_BATCH_STEPS.. => kind.clone(),
            steps => format!("{kind}, {} a batch", steps.next_power_of_two()),
        };
        Self { kind, stepped, amount: outline.work.unwrap_or(outline.size as f64) }
    }

    pub fn record(&self, profile: &mut Profile, backend: Backend, seconds: f64) {
        profile.record(&self.stepped, backend, Sample { work: self.amount, seconds, date: date() });
    }

    /// Auto for a run that starts from `state`.
    pub fn auto(&self, profile: &Profile, state: &State) -> Auto {
        Auto::new(self.estimates(profile), 2.0 * assumed_transfer_time(state).as_secs_f64())
    }

    /// What was measured in long batches is only a guess for short ones.
    fn estimates(&self, profile: &Profile) -> Each<Option<Estimate>> {
        Backend::ALL.map(|backend| {
            let own = profile.predict(&self.stepped, backend, self.amount);
            let found = own.or_else(|| profile.predict(&self.kind, backend, self.amount))?;
            let source = if own.is_none() || found.is_guess { Source::Guess } else { Source::Profile };
            Some(Estimate { seconds: found.seconds, source, at: found.date - date() })
        })
    }

    /// Why the GPU cannot be trusted with it, if that is known.
    pub fn gpu_mistake(&self, profile: &Profile) -> Option<String> {
        let difference =
            format_number(*profile.gpu_differences.get(&self.kind).filter(|difference| **difference > AGREEMENT)?);
        Some(format!(
            "on a small case its answer differed from serial's by {difference} of a field's range; \
             `tandem calibrate --forget` has it checked again"
        ))
    }
}
