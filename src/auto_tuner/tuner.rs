//! The user's policy and the machine's profile, with what has been learned of the present run.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Serialize;

use super::probe::{Probe, ProbeResult};
use crate::benchmark::{NOMINAL_BATCH_STEPS, ParityCheck, ParityResult, ProfileKey};
use crate::model::{Scene, Series, Setup, State, format_number};
use crate::run::{Machine, Prepared, Run, RunEvent, Stepping, assumed_transfer_time, gpu_refusal};
use crate::select::{
    Auto, Backend, Decision, Estimate, GpuAvailability, PerBackend, Policy, Profile, Situation, Source, Thresholds,
    decide,
};

/// A probe that Auto asks for lasts at least this long.
const MIN_PROBE_TIME: Duration = Duration::from_millis(30);
/// A probe for the window's plot lasts at least this long.
const MIN_PLOTTED_PROBE_TIME: Duration = Duration::from_millis(120);
/// A probe also lasts at least as long as this many steps of the running backend.
const MIN_PROBE_STEPS: f64 = 2.5;
/// Probes and checks may take this fraction of a run whose end is known.
const MAX_MEASURING_FRACTION: f64 = 0.15;
/// The seconds that a probe is expected to take from the run, with getting its backend ready.
const PROBE_SECONDS: f64 = 0.05;
/// The seconds that a first probe of the GPU is expected to take: it also brings a check and the driver's first work.
const FIRST_GPU_PROBE_SECONDS: f64 = 0.12;
/// A software adapter is tens of times slower than the CPU, and cannot draw during a step. So it is only probed where
/// a step is known to take fewer seconds than this.
const MAX_STEP_SECONDS_FOR_SOFTWARE: f64 = 0.005;
/// The cost of a step changes with the state, so a probe waits for a fresh one if fetching it takes less than this.
const CHEAP_TRANSFER_TIME: Duration = Duration::from_millis(1);
/// The running backend's cost goes into the profile after every so many seconds of stepping, and first after half that.
const PROFILE_SAMPLE_SECONDS: f64 = 0.25;
/// What batches cost is ignored for this long after a disturbance.
const SETTLING_TIME: Duration = Duration::from_millis(300);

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

    // Measuring.

    /// Learns from what the run has just done.
    pub fn observe(&mut self, event: RunEvent) {
        match event {
            RunEvent::Ready { backend, switch_time: Some(time) } => {
                self.auto.record_switch(backend, time.as_secs_f64(), self.is_own_switch);
            }
            RunEvent::Batch(sample) if sample.cost.warm && Instant::now() >= self.settled_at => {
                self.auto.observe(sample.at, sample.backend, sample.cost.steps, sample.cost.seconds);
            }
            RunEvent::Ready { .. } | RunEvent::Batch(_) => {}
        }
    }

    /// Notes that something else is taking the machine for a moment, such as a resize or a capture.
    pub fn note_disturbance(&mut self) {
        self.settled_at = Instant::now() + SETTLING_TIME;
    }

    /// Takes what a comparison measured for a step of `run` on `backend` in place of Auto's estimate.
    pub fn record_comparison(&mut self, run: &mut Run, backend: Backend, ms_per_step: f64) {
        run.record_probe(backend, ms_per_step);
        let estimate = Estimate { seconds: ms_per_step / 1e3, source: Source::Probe, at: run.age() };
        self.auto.estimates[backend as usize] = Some(estimate);
    }

    /// Whether a probe or a check is underway or due, so that [`Self::update`] should be called again soon.
    pub fn is_busy(&self) -> bool {
        let Measuring { probe, unplotted, gpu_check, .. } = &self.measuring;
        probe.is_some() || !unplotted.is_empty() || matches!(gpu_check, GpuCheck::Running(_))
    }

    /// Whether the run stands still for a probe.
    pub fn is_probing(&self) -> bool {
        self.measuring.probe.as_ref().is_some_and(Probe::holds_the_run)
    }

    /// Whether `run` may take steps: no probe needs the machine, and steps on an unchecked GPU can be taken back.
    pub fn lets_step(&self, run: &Run) -> bool {
        let is_unchecked = self.measuring.awaits_gpu_check && run.backend() == Backend::Gpu;
        !self.is_probing() && (!is_unchecked || run.is_provisional())
    }

    /// The copy of the run that a probe is timing.
    pub fn timed_run(&self) -> Option<&Run> {
        self.measuring.probe.as_ref()?.timed_run()
    }

    /// Moves the probe and the check of the GPU along, and starts those that are due.
    /// Gives a warning for the user if the GPU has just been ruled out.
    pub fn update(&mut self, run: &mut Run, batching: Batching, opportunity: Opportunity) -> Result<Option<String>> {
        let is_free_to_choose = self.policy.forced().is_none();
        let was_provisional = run.is_provisional();
        let wants_gpu = is_free_to_choose && (was_provisional || self.decision(run, batching).backend == Backend::Gpu);

        let key = batching.profile_key(run.scene(), &**run.setup());
        if key != self.key {
            self.key = key;
            self.read_profile(run.checkpoint());
            self.measuring.probe = None;
            self.measuring.last_profile_sample = None;
        }
        if opportunity.is_benchmarking || opportunity.steps_left == 0 && !self.is_probing() {
            self.measuring.probe = None;
            self.measuring.unplotted.clear();
        }

        self.poll_gpu_check();
        self.sample_running_cost(run);
        self.poll_probe(run, opportunity.is_drawing);

        self.measuring.awaits_gpu_check = wants_gpu && !self.is_gpu_checked();
        // A run that nobody watches does not wait for the check, and goes back to its checkpoint if that fails.
        run.set_provisional(
            self.measuring.awaits_gpu_check && run.backend() == Backend::Gpu && !opportunity.is_watched,
        );
        if self.measuring.awaits_gpu_check {
            self.begin_gpu_check(run);
        } else if !opportunity.is_benchmarking {
            self.start_probe(run, batching, opportunity);
        }

        let may_rule_out = is_free_to_choose && self.gpu_unavailable_reason.is_none();
        let Some(fault) = self.gpu_fault().filter(|_| may_rule_out) else { return Ok(None) };
        let warning = format!("the GPU is ruled out: {fault}");
        self.rule_out_gpu(fault);
        if was_provisional {
            let decision = self.decision(run, batching);
            run.restart(decision.backend, &decision)?;
        }
        Ok(Some(warning))
    }

    fn is_gpu_checked(&self) -> bool {
        matches!(self.measuring.gpu_check, GpuCheck::Ended { .. }) || self.key.gpu_difference(&self.profile).is_some()
    }

    fn begin_gpu_check(&mut self, run: &Run) {
        if matches!(self.measuring.gpu_check, GpuCheck::NotBegun) {
            let check = ParityCheck::new(run.machine(), run.scene(), &[Backend::Serial, Backend::Gpu]);
            self.measuring.gpu_check = GpuCheck::Running(Box::new(check));
        }
    }

    fn poll_gpu_check(&mut self) {
        let GpuCheck::Running(check) = &mut self.measuring.gpu_check else { return };
        let failure = match check.poll() {
            None => return,
            Some(ParityResult::Difference { difference, .. }) => {
                self.key.record_gpu_difference(&mut self.profile, difference);
                None
            }
            Some(ParityResult::Failure(reason)) => Some(reason),
            Some(ParityResult::Inconclusive) => None,
        };
        self.measuring.gpu_check = GpuCheck::Ended { failure };
    }

    /// How the GPU has failed a check of this kind of work, now or earlier on this machine.
    fn gpu_fault(&self) -> Option<String> {
        let failure = match &self.measuring.gpu_check {
            GpuCheck::Ended { failure } => failure.clone(),
            GpuCheck::NotBegun | GpuCheck::Running(_) => None,
        };
        self.key.gpu_disagreement(&self.profile).or(failure)
    }

    /// Files the running backend's cost in the profile, if that is due.
    fn sample_running_cost(&mut self, run: &Run) {
        let stepped_seconds = run.timings().total_seconds;
        let last_sample = self.measuring.last_profile_sample.unwrap_or(-PROFILE_SAMPLE_SECONDS / 2.0);
        if stepped_seconds > last_sample + PROFILE_SAMPLE_SECONDS
            && let Some(seconds) = self.auto.settled_cost()
        {
            self.key.record(&mut self.profile, run.backend(), seconds);
            self.measuring.last_profile_sample = Some(stepped_seconds);
        }
    }

    fn poll_probe(&mut self, run: &mut Run, is_drawing: bool) {
        let Some(probe) = &mut self.measuring.probe else { return };
        if probe.backend() == run.backend() {
            // The run has moved there meanwhile, and times that backend itself.
            self.measuring.probe = None;
            return;
        }
        let Some(ProbeResult { backend, estimate, delay }) = probe.poll(run, is_drawing) else { return };
        self.measuring.probe = None;
        self.measuring.probing_seconds += self.expected_probe_seconds(backend).max(delay.as_secs_f64());

        if estimate.source == Source::Probe {
            self.key.record(&mut self.profile, backend, estimate.seconds);
            run.record_probe(backend, 1e3 * estimate.seconds);
        }
        log::debug!("probe: {backend} {} {} ms", estimate.source.name(), format_number(1e3 * estimate.seconds));
        self.auto.record_probe(backend, estimate, delay.max(MIN_PROBE_TIME).as_secs_f64());
    }

    /// The seconds that a probe of `backend` is expected to take from the run.
    fn expected_probe_seconds(&self, backend: Backend) -> f64 {
        let is_first_on_gpu = backend == Backend::Gpu && self.auto.estimate(backend).is_none();
        let least = if is_first_on_gpu { FIRST_GPU_PROBE_SECONDS } else { PROBE_SECONDS };
        least.max(MIN_PROBE_STEPS * self.auto.settled_cost().unwrap_or(0.0))
    }

    /// The backend that Auto would like to have timed, if the run is long enough to afford that.
    fn backend_worth_probing(&self, run: &Run, batching: Batching, opportunity: Opportunity) -> Option<Backend> {
        if self.policy != Policy::Auto || !self.may_probe || !opportunity.is_playing {
            return None;
        }
        let backend = self.auto.next_probe(self.situation(run, batching).allowed(&self.thresholds))?;
        let seconds_left = self.auto.settled_cost()? * opportunity.steps_left as f64;
        let allowance = MAX_MEASURING_FRACTION * (run.timings().total_seconds + seconds_left);
        let seconds = self.expected_probe_seconds(backend);

        let is_affordable = self.measuring.probing_seconds + seconds <= allowance;
        let can_repay = seconds <= MAX_MEASURING_FRACTION * seconds_left;
        (is_affordable && can_repay).then_some(backend)
    }

    /// Starts a probe of a backend that the window has not plotted yet, or else of one that Auto asks for.
    fn start_probe(&mut self, run: &mut Run, batching: Batching, opportunity: Opportunity) {
        if self.measuring.probe.is_some() || run.is_switching() {
            return;
        }
        let wanted = self.backend_worth_probing(run, batching, opportunity);
        if wanted.is_some() && assumed_transfer_time(run.checkpoint()) < CHEAP_TRANSFER_TIME {
            if !self.measuring.has_requested_state {
                self.measuring.has_requested_state = true;
                run.request_checkpoint();
            }
            if run.awaits_checkpoint() {
                return;
            }
        }
        self.measuring.has_requested_state = false;

        let (backend, min_time) = match (self.measuring.unplotted.pop(), wanted) {
            (Some(backend), _) => (backend, MIN_PLOTTED_PROBE_TIME),
            (None, Some(backend)) => (backend, MIN_PROBE_TIME),
            (None, None) => return,
        };
        let has_quick_steps =
            self.auto.estimates.iter().flatten().any(|known| known.seconds < MAX_STEP_SECONDS_FOR_SOFTWARE);
        let would_stall = backend == Backend::Gpu && run.machine().has_software_adapter() && !has_quick_steps;
        if backend == run.backend() || would_stall {
            return;
        }
        let steps_time = Duration::from_secs_f64(MIN_PROBE_STEPS * self.auto.settled_cost().unwrap_or(0.0));
        self.measuring.probe =
            Probe::start(run, backend, min_time.max(steps_time), batching.stepping, batching.paced_steps);
    }
}
