//! What Auto needs done beside a run: probing idle backends, checking the GPU's answer, and keeping the profile.

use std::time::{Duration, Instant};

use super::parity::{Finding, Parity};
use super::run::assumed_transfer_time;
use super::work::Work;
use super::{Machine, Plan, Run, Trial};
use crate::model::{Scene, format_number};
use crate::select::{Backend, Estimate, Profile, Source};

/// A probe lasts this long, or so many of the running backend's steps. One that fills the window's plot lasts longer.
const PROBE_TIME: Duration = Duration::from_millis(30);
const PROBE_STEPS: f64 = 2.5;
const FIRST_LOOK: Duration = Duration::from_millis(120);
/// A probe starts cold, so its cost is that of its faster steps.
const PROBE_QUANTILE: f64 = 0.35;
/// A software adapter is tens of times slower than the CPU, and cannot draw during a step. So it is only probed where a
/// step is known to take under so many seconds.
const LONGEST_STEP_FOR_SOFTWARE: f64 = 0.005;
const CHEAP_TRANSFER: Duration = Duration::from_millis(1);
/// The running cost goes into the profile after so many seconds of stepping.
const SAMPLE_SECONDS: f64 = 0.25;

struct Probe {
    trial: Trial,
    /// Since when the run has stood still for it.
    released: Option<Instant>,
}

pub(super) struct Advisor {
    pub work: Work,
    probe: Option<Probe>,
    has_asked_for_state: bool,
    /// Backends that a window has yet to time for its plot, from the last to the first.
    pub unseen: Vec<Backend>,
    parity: Option<Parity>,
    /// Set once a check has ended, even with no result.
    has_checked: bool,
    /// How the GPU failed that check. It may have been short of memory, so this is not saved.
    pub gpu_failure: Option<String>,
    /// The run's stepping time when it was last sampled.
    sampled: Option<f64>,
}

impl Advisor {
    pub fn new(work: Work) -> Self {
        Self {
            work,
            probe: None,
            has_asked_for_state: false,
            unseen: Vec::new(),
            parity: None,
            has_checked: false,
            gpu_failure: None,
            sampled: None,
        }
    }

    pub fn is_busy(&self) -> bool {
        self.probe.is_some() || self.parity.is_some() || !self.unseen.is_empty()
    }

    /// Whether the run must wait, so that a backend is timed undisturbed.
    pub fn holds_the_run(&self) -> bool {
        self.probe.as_ref().is_some_and(|probe| probe.trial.is_ready())
    }

    /// The trial that is being timed.
    pub fn timed_trial(&self) -> Option<&Trial> {
        self.probe.as_ref().filter(|probe| probe.released.is_some()).map(|probe| &probe.trial)
    }

    /// Starts Auto afresh from the profile.
    pub fn restart(&mut self, work: Work, run: &mut Run, profile: &Profile) {
        run.auto = work.auto(profile, &run.checkpoint);
        (self.work, self.probe, self.sampled) = (work, None, None);
    }

    pub fn cancel_probes(&mut self) {
        (self.probe, self.unseen) = (None, Vec::new());
    }

    /// Whether the GPU's answer has been checked. If not, the check begins.
    pub fn has_checked_gpu(&mut self, machine: &Machine, scene: &Scene, profile: &Profile) -> bool {
        let is_known = self.has_checked || profile.gpu_differences.contains_key(&self.work.kind);
        if !is_known {
            self.parity.get_or_insert_with(|| Parity::new(machine, scene, &[Backend::Serial, Backend::Gpu]));
        }
        is_known
    }

    /// Starts to get `wanted`, or else an unseen backend, ready on a copy of the run, which goes on meanwhile.
    pub fn start_probe(&mut self, machine: &Machine, run: &mut Run, wanted: Option<Backend>, batch_steps: Option<u64>) {
        if self.probe.is_some() || run.is_switching() {
            return;
        }
        // The cost of a step changes with the state, so a probe takes a fresh one where that is cheap.
        let wants_fresh_state = wanted.is_some() && assumed_transfer_time(&run.checkpoint) < CHEAP_TRANSFER;
        if wants_fresh_state && !std::mem::replace(&mut self.has_asked_for_state, true) {
            run.request_checkpoint();
        }
        if wants_fresh_state && run.awaits_checkpoint() {
            return;
        }
        self.has_asked_for_state = false;
        let least = if self.unseen.is_empty() { PROBE_TIME } else { FIRST_LOOK };
        let Some(backend) = self.unseen.pop().or(wanted).filter(|backend| *backend != run.backend()) else { return };
        if backend == Backend::Gpu
            && machine.has_software_adapter()
            && !run.auto.estimates.iter().flatten().any(|known| known.seconds < LONGEST_STEP_FOR_SOFTWARE)
        {
            return;
        }
        let duration = least.max(Duration::from_secs_f64(PROBE_STEPS * run.auto.settled_cost().unwrap_or(0.0)));
        let trial = Trial::new(machine, &run.snapshot(), backend, Plan::Glance(duration));
        self.probe = trial
            .ok()
            .map(|trial| Probe { trial: trial.stepping(run.engine.stepping, batch_steps).held(), released: None });
    }

    pub fn update(&mut self, run: &mut Run, profile: &mut Profile, is_drawing: bool) {
        if let Some(finding) = self.parity.as_mut().and_then(Parity::poll) {
            match finding {
                Finding::Difference { difference, .. } => {
                    profile.gpu_differences.insert(self.work.kind.clone(), difference);
                }
                Finding::Failure(reason) => self.gpu_failure = Some(reason),
                Finding::Nothing => {}
            }
            (self.parity, self.has_checked) = (None, true);
        }
        let stepped = run.timings.total_seconds;
        if let Some(seconds) =
            run.auto.settled_cost().filter(|_| stepped > self.sampled.unwrap_or(-SAMPLE_SECONDS / 2.0) + SAMPLE_SECONDS)
        {
            self.work.record(profile, run.backend(), seconds);
            self.sampled = Some(stepped);
        }

        self.probe.take_if(|probe| probe.trial.backend() == run.backend());
        let Some(Probe { trial, released }) = &mut self.probe else { return };
        if released.is_none() && trial.is_ready() && run.engine.is_idle() && !is_drawing {
            *released = Some(Instant::now());
            trial.release();
        }
        let Some(result) = trial.poll().transpose() else { return };
        let (backend, at, spent) =
            (trial.backend(), run.age(), released.map_or(0.0, |since| since.elapsed().as_secs_f64()));
        let estimate = match result.map(|measured| measured.quantile_ms(PROBE_QUANTILE) / 1e3) {
            Ok(seconds) if seconds > 0.0 => Estimate { seconds, source: Source::Probe, at },
            // One that could not even start is not tried again soon.
            _ => Estimate { seconds: if released.is_some() { spent } else { 1.0 }, source: Source::LowerBound, at },
        };
        if estimate.source == Source::Probe {
            self.work.record(profile, backend, estimate.seconds);
            run.timings.record_probe(backend, at, 1e3 * estimate.seconds);
        }
        log::debug!("probe: {backend} {} {} ms", estimate.source.name(), format_number(1e3 * estimate.seconds));
        run.auto.record_probe(backend, estimate, spent.max(PROBE_TIME.as_secs_f64()));
        self.probe = None;
    }
}
