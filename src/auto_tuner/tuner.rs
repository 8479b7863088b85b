//! The user's policy and the machine's profile, with what has been learned of the present run.

mod measuring;

use std::time::Instant;

use anyhow::Result;
use serde::Serialize;

use super::probe::Probe;
use crate::benchmark::{NOMINAL_BATCH_STEPS, ParityCheck, ProfileKey};
use crate::model::{Scene, Series, Setup, State};
use crate::run::{Machine, Prepared, Run, Stepping, assumed_transfer_time, gpu_refusal};
use crate::select::{
    Auto, Backend, Decision, Estimate, GpuAvailability, PerBackend, Policy, Profile, Situation, Source, Thresholds,
    decide,
};

/// Probes and checks may take this fraction of a run whose end is known.
const MAX_MEASURING_FRACTION: f64 = 0.15;

/// How a run's owner will batch its steps. Short batches cost more for each step, above all on a GPU.
#[derive(Clone, Copy)]
pub struct Batching {
    pub stepping: Stepping,
    /// The steps of a frame, where a pace holds the run back.
    pub paced_steps: Option<u64>,
    /// The steps of a typical batch, unless `stepping` fixes them.
    pub typical_steps: u64,
}

impl Batching {
    /// The batches of a run of `scene` that goes to its end as fast as it can.
    pub fn flat_out(scene: &Scene, setup: &dyn Setup, stepping: Stepping) -> Self {
        let all_steps = scene.end.steps_left(0, 0.0, setup.description().time.step_time);
        Self { stepping, paced_steps: None, typical_steps: all_steps.min(NOMINAL_BATCH_STEPS) }
    }

    fn profile_key(self, scene: &Scene, setup: &dyn Setup) -> ProfileKey {
        ProfileKey::new(scene, setup.description(), self.paced_steps.unwrap_or(NOMINAL_BATCH_STEPS), self.stepping)
    }
}

/// Whether a probe could be made now, and whether it could repay its time.
#[derive(Clone, Copy)]
pub struct Opportunity {
    /// The steps that the run has left to take.
    pub steps_left: u64,
    /// Whether somebody sees the run as it goes, so that it must never go back.
    pub is_watched: bool,
    /// Whether the run is neither paused nor solved.
    pub is_playing: bool,
    /// Whether a benchmark or a race has the machine.
    pub is_benchmarking: bool,
    /// Whether a frame is being drawn, which would be timed with a probe.
    pub is_drawing: bool,
}

/// What is known of one backend.
#[derive(Serialize)]
pub struct BackendStatus {
    pub backend: Backend,
    pub ms_per_step: Option<f64>,
    /// Where `ms_per_step` comes from.
    pub source: Option<&'static str>,
    /// The seconds since `ms_per_step` was measured.
    pub age_s: Option<f64>,
    /// Why neither policy may choose the backend.
    pub ruled_out: Option<String>,
}

/// The check of the GPU's answer against serial's, which comes before a policy may choose the GPU.
#[derive(Default)]
enum GpuCheck {
    #[default]
    NotBegun,
    Running(Box<ParityCheck>),
    /// A difference has gone into the profile. A failure stays here, since the GPU may only have been short of memory.
    Ended {
        failure: Option<String>,
    },
}

/// The measuring that goes on beside a run. It starts afresh with each run, and with each new device.
#[derive(Default)]
struct Measuring {
    probe: Option<Probe>,
    /// Backends that a window has yet to time for its plot, from the last to the first.
    unplotted: Vec<Backend>,
    /// Whether a fresh state has been asked for, for the next probe.
    has_requested_state: bool,
    gpu_check: GpuCheck,
    /// Set while a policy wants the GPU, whose answer is still being checked.
    awaits_gpu_check: bool,
    /// The run's stepping time when its cost last went into the profile.
    last_profile_sample: Option<f64>,
    /// The seconds that probes have taken from the run.
    probing_seconds: f64,
}

pub struct AutoTuner {
    policy: Policy,
    thresholds: Thresholds,
    /// What has been measured on this machine. Saving it is the owner's job.
    profile: Profile,
    /// Whether Auto may hold the run up for a probe.
    may_probe: bool,
    /// What the present run's timings are filed under.
    key: ProfileKey,
    /// Auto's estimates for the present run.
    auto: Auto,
    measuring: Measuring,
    gpu_unavailable_reason: Option<String>,
    /// Whether it was Auto, rather than the user or the rules, that began the latest switch.
    is_own_switch: bool,
    /// Batches that end before this are not believed.
    settled_at: Instant,
}

impl AutoTuner {
    pub fn new(policy: Policy, thresholds: Thresholds, profile: Profile) -> Self {
        Self {
            policy,
            thresholds,
            profile,
            may_probe: true,
            key: ProfileKey::default(),
            auto: Auto::new([None; _], 0.0),
            measuring: Measuring::default(),
            gpu_unavailable_reason: None,
            is_own_switch: false,
            settled_at: Instant::now(),
        }
    }

    // The user's settings.

    pub fn policy(&self) -> Policy {
        self.policy
    }

    /// Takes `policy` as it is. See [`Self::check_policy`].
    pub fn set_policy(&mut self, policy: Policy) {
        self.policy = policy;
    }

    /// Fails if `policy` insists on a GPU that cannot step the present run.
    pub fn check_policy(&self, policy: Policy) -> Result<()> {
        match (policy.forced(), &self.gpu_unavailable_reason) {
            (Some(Backend::Gpu), Some(reason)) => Err(gpu_refusal(reason)),
            _ => Ok(()),
        }
    }

    pub fn insists_on_gpu(&self) -> bool {
        self.policy.forced() == Some(Backend::Gpu)
    }

    pub fn thresholds(&self) -> Thresholds {
        self.thresholds
    }

    /// Takes edited thresholds. Auto hands over to the rules if the edit concerns those, so that it has an effect.
    pub fn edit_thresholds(&mut self, thresholds: Thresholds) {
        if self.policy == Policy::Auto && thresholds.differ_for_rules(&self.thresholds) {
            self.policy = Policy::Rules;
        }
        self.thresholds = thresholds;
    }

    /// Takes the policy of `scene`, and any thresholds that it sets.
    pub fn adopt_settings_of(&mut self, scene: &Scene) {
        self.policy = scene.policy;
        self.thresholds = scene.overlay_thresholds(self.thresholds);
    }

    /// Keeps Auto from making probes, as while a run is being recorded.
    pub fn forbid_probes(&mut self) {
        self.may_probe = false;
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    pub fn profile_mut(&mut self) -> &mut Profile {
        &mut self.profile
    }

    // Starting, and starting afresh.

    /// Forgets the previous run, and gets ready for one that will start from `prepared`.
    pub fn begin_run(&mut self, machine: &Machine, prepared: &Prepared, batching: Batching) {
        let Prepared { setup, start } = prepared;
        self.gpu_unavailable_reason = machine.gpu_unavailable_reason(&start.scene, &**setup);
        self.measuring = Measuring::default();
        self.key = batching.profile_key(&start.scene, &**setup);
        self.read_profile(&start.state);
    }

    /// The backend that the policy starts the run of [`Self::begin_run`] on, which has `steps` to take.
    pub fn first_backend(&self, machine: &Machine, prepared: &Prepared, batching: Batching, steps: u64) -> Backend {
        let mut situation = self.situation_of(machine, &*prepared.setup, prepared.start.series.recent(), batching);

        // All threads finish a very small job before one of them has done its part of the GPU's check.
        let work_per_thread = prepared.setup.description().size as f64 * steps as f64 / machine.threads as f64;
        let is_too_small = || MAX_MEASURING_FRACTION * work_per_thread < ParityCheck::work(&prepared.start.scene);
        if self.policy == Policy::Auto && !self.is_gpu_checked() && is_too_small() {
            situation.gpu = GpuAvailability::Unavailable;
        }
        let decision = decide(self.policy, &situation, &self.thresholds, &self.auto);

        // A run with an end may be too short to afford the probe that would find the GPU, so it starts there.
        let is_gpu_likely = !machine.has_shared_memory() && situation.workload.suits_a_discrete_gpu();
        if self.policy == Policy::Auto && steps < u64::MAX && is_gpu_likely && decision.allowed[Backend::Gpu as usize] {
            return self.auto.preferred(Backend::Gpu, decision.allowed);
        }
        decision.backend
    }

    /// Has every backend but the `running` one probed once, so that a window can plot them all.
    pub fn probe_all_but(&mut self, running: Backend) {
        self.measuring.unplotted = Backend::ALL.into_iter().rev().filter(|other| *other != running).collect();
    }

    /// Starts Auto's estimates from the profile, for a run that stands at `state`.
    fn read_profile(&mut self, state: &State) {
        // A switch fetches the state from one backend, and sends it to another.
        let switch_seconds = 2.0 * assumed_transfer_time(state).as_secs_f64();
        self.auto = Auto::new(self.key.estimates(&self.profile), switch_seconds);
    }

    /// Drops all measuring that is underway.
    pub fn stop_measuring(&mut self) {
        self.measuring = Measuring::default();
    }

    /// Asks anew whether the GPU can step `run`. Call it for a new device.
    pub fn reassess_gpu(&mut self, run: &Run) {
        self.gpu_unavailable_reason = run.machine().gpu_unavailable_reason(run.scene(), &**run.setup());
    }

    /// Empties the profile, and all that has been learned of `run`. The GPU has to pass its check again.
    pub fn forget(&mut self, run: Option<&Run>) {
        self.profile = Profile::default();
        if let Some(run) = run {
            self.stop_measuring();
            // Where memory is shared, a run that is on the GPU would be asked to find room for itself a second time.
            if run.backend() != Backend::Gpu {
                self.reassess_gpu(run);
            }
            self.read_profile(run.checkpoint());
        }
    }

    // Deciding.

    /// Why the GPU cannot step the present run, if it cannot.
    pub fn gpu_unavailable_reason(&self) -> Option<&str> {
        self.gpu_unavailable_reason.as_deref()
    }

    /// Keeps the present run off the GPU from now on.
    pub fn rule_out_gpu(&mut self, reason: String) {
        self.gpu_unavailable_reason = Some(reason);
        self.measuring.awaits_gpu_check = false;
    }

    fn situation_of(&self, machine: &Machine, setup: &dyn Setup, series: &Series, batching: Batching) -> Situation {
        let batch_steps = batching.stepping.fixed_steps().unwrap_or(batching.typical_steps);
        machine.situation(setup.workload(series), batch_steps, self.gpu_unavailable_reason.is_none())
    }

    /// What the selector sees of `run`.
    pub fn situation(&self, run: &Run, batching: Batching) -> Situation {
        let situation = self.situation_of(run.machine(), &**run.setup(), run.samples().series().recent(), batching);
        Situation { running: Some(run.backend()), ..situation }
    }

    /// The policy's choice for `run`, with its reason.
    pub fn decision(&self, run: &Run, batching: Batching) -> Decision {
        decide(self.policy, &self.situation(run, batching), &self.thresholds, &self.auto)
    }

    /// The decision that `run` should follow now. It stays where it is while the GPU's answer is being checked.
    pub fn decision_to_follow(&self, run: &Run, batching: Batching) -> Decision {
        let mut decision = self.decision(run, batching);
        if self.measuring.awaits_gpu_check {
            decision.backend = run.backend();
        }
        decision
    }

    /// What Auto would start `run` on, knowing what it knows now, whatever the policy.
    pub fn advice(&self, run: &Run, batching: Batching) -> Decision {
        let situation = Situation { running: None, ..self.situation(run, batching) };
        decide(Policy::Auto, &situation, &self.thresholds, &self.auto)
    }

    /// Moves `run` towards the backend that it should be on.
    pub fn steer(&mut self, run: &mut Run, batching: Batching) -> Result<()> {
        let decision = self.decision_to_follow(run, batching);
        if decision.backend != run.backend() && !run.is_switching() {
            self.is_own_switch = decision.policy == Policy::Auto;
        }
        run.switch_to(decision.backend, &decision)
    }

    /// What a step of `run` costs on `backend`, as far as that is more than a guess.
    pub fn known_cost(&self, run: &Run, backend: Backend) -> Option<Estimate> {
        if let Some(estimate) = self.auto.estimate(backend).filter(|estimate| !estimate.is_guess()) {
            return Some(estimate);
        }
        let latest = run.timings().known(backend).filter(|_| backend == run.backend())?;
        Some(Estimate { seconds: latest.ms_per_step / 1e3, source: Source::Live, at: latest.at })
    }

    /// What `decision` knew of each backend.
    pub fn statuses(&self, run: &Run, decision: &Decision) -> PerBackend<BackendStatus> {
        Backend::ALL.map(|backend| {
            let estimate = decision.estimates[backend as usize];
            let reason = match (backend, self.gpu_unavailable_reason()) {
                (Backend::Gpu, Some(reason)) => reason,
                (Backend::Gpu, None) => "the adapter is software, and rules.software_gpu is off",
                (Backend::Serial | Backend::Parallel, _) => "there is only one thread",
            };
            BackendStatus {
                backend,
                ms_per_step: estimate.map(|estimate| 1e3 * estimate.seconds),
                source: estimate.map(|estimate| estimate.source.name()),
                age_s: estimate.map(|estimate| (run.age() - estimate.at).max(0.0)),
                ruled_out: (!decision.allowed[backend as usize]).then(|| reason.to_owned()),
            }
        })
    }
}
