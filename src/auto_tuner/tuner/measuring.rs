//! The measuring that goes on beside a run: its own cost, probes of idle backends, and the check of the GPU.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{AutoTuner, Batching, GpuCheck, MAX_MEASURING_FRACTION, Measuring, Opportunity};
use crate::auto_tuner::probe::{Probe, ProbeResult};
use crate::benchmark::{ParityCheck, ParityResult};
use crate::model::format_number;
use crate::run::{Run, RunEvent, assumed_transfer_time};
use crate::select::{Backend, Estimate, Policy, Source};

/// A probe that Auto asks for lasts at least this long.
const MIN_PROBE_TIME: Duration = Duration::from_millis(30);
/// A probe for the window's plot lasts at least this long.
const MIN_PLOTTED_PROBE_TIME: Duration = Duration::from_millis(120);
/// A probe lasts at least as long as this many steps of the running backend.
const MIN_PROBE_STEPS: f64 = 2.5;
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

impl AutoTuner {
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

    pub(super) fn is_gpu_checked(&self) -> bool {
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
