//! A read-only picture of a controller, made once a frame for the panels. Nothing can be changed through it.

use crate::auto_tuner::{AutoTuner, BackendStatus, Batching};
use crate::benchmark::{Comparison, Explainer, SizeSweep};
use crate::model::{RaceSettings, Scene, Stage};
use crate::player::Playback;
use crate::race::Race;
use crate::run::{Machine, Run};
use crate::select::{Backend, Decision, Estimate, PerBackend, Policy, Situation, Thresholds};

/// Which backend the policy has chosen for the run, and what that rests on.
pub struct Selection {
    pub decision: Decision,
    pub situation: Situation,
    pub statuses: PerBackend<BackendStatus>,
    /// What a step costs on each backend, where that is more than a guess.
    pub known_costs: PerBackend<Option<Estimate>>,
}

impl Selection {
    pub fn new(tuner: &AutoTuner, run: &Run, batching: Batching) -> Self {
        let decision = tuner.decision(run, batching);
        Self {
            situation: tuner.situation(run, batching),
            statuses: tuner.statuses(run, &decision),
            known_costs: Backend::ALL.map(|backend| tuner.known_cost(run, backend)),
            decision,
        }
    }
}

pub struct RunView<'a> {
    pub machine: &'a Machine,
    /// `None` until the first scene has opened. In a race, it is the leader's run.
    pub run: Option<&'a Run>,
    /// How many scenes have opened. It changes whenever the run is replaced.
    pub generation: u64,
    /// The scene that edits apply to: the one being built, or else the running one.
    pub scene: Option<&'a Scene>,
    /// The scene that is being built, and what is being done to it.
    pub loading: Option<(&'a Scene, Stage)>,

    pub playback: Playback,
    /// Whether the run is neither paused nor solved.
    pub is_playing: bool,
    /// Simulated seconds per wall second, lately.
    pub real_time_ratio: Option<f64>,
    pub can_undo: bool,
    pub can_redo: bool,

    pub policy: Policy,
    pub thresholds: Thresholds,
    /// Present whenever there is a run.
    pub selection: Option<Selection>,
    pub gpu_unavailable_reason: Option<&'a str>,

    /// Present from the request for a race until it is left, even while `race` is not.
    pub race_settings: Option<RaceSettings>,
    pub race: Option<&'a Race>,

    pub comparison: Option<&'a Comparison>,
    pub size_sweep: Option<&'a SizeSweep>,
    pub explainer: Option<&'a Explainer>,
}

impl RunView<'_> {
    /// Whether a benchmark's card is on show.
    pub fn has_benchmark(&self) -> bool {
        self.comparison.is_some() || self.size_sweep.is_some() || self.explainer.is_some()
    }

    /// What a step of the run costs on `backend`, where that is more than a guess.
    pub fn known_cost(&self, backend: Backend) -> Option<Estimate> {
        self.selection.as_ref()?.known_costs[backend as usize]
    }
}
