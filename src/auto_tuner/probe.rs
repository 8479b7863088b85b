//! A probe: an idle backend, timed for a moment on a copy of the run.

use std::time::{Duration, Instant};

use crate::benchmark::{Benchmark, Plan};
use crate::run::{Run, Stepping};
use crate::select::{Backend, Estimate, Source};

/// A probe starts cold, so its cost is taken from its faster steps: this quantile of them.
const COST_QUANTILE: f64 = 0.35;
/// The seconds a step is taken to cost on a backend that could not even start, so that it is not tried again soon.
const UNREADY_SECONDS: f64 = 1.0;

pub(super) struct Probe {
    benchmark: Benchmark,
    /// When the run began to stand still for the probe. Until then the probe only gets ready.
    released: Option<Instant>,
}

/// What a probe found.
pub(super) struct ProbeResult {
    pub backend: Backend,
    pub estimate: Estimate,
    /// How long the run stood still for the probe.
    pub delay: Duration,
}

impl Probe {
    /// Starts to get `backend` ready at the checkpoint of `run`, which goes on meanwhile. `None` if it cannot run.
    pub fn start(
        run: &Run,
        backend: Backend,
        duration: Duration,
        stepping: Stepping,
        paced_steps: Option<u64>,
    ) -> Option<Self> {
        let benchmark = Benchmark::new(run.machine(), &run.snapshot(), backend, Plan::Probe(duration)).ok()?;
        Some(Self { benchmark: benchmark.with_stepping(stepping, paced_steps).held(), released: None })
    }

    pub fn backend(&self) -> Backend {
        self.benchmark.backend()
    }

    /// Whether the run must now stand still, so that the probe is timed undisturbed.
    pub fn holds_the_run(&self) -> bool {
        self.benchmark.is_ready()
    }

    /// The copy of the run, while that is being timed.
    pub fn timed_run(&self) -> Option<&Run> {
        self.released.map(|_| self.benchmark.run())
    }

    /// Moves the probe along, and gives its result once it has ended.
    /// The timing starts when `run` has finished its batches and no frame `is_drawing`.
    pub fn poll(&mut self, run: &Run, is_drawing: bool) -> Option<ProbeResult> {
        if self.released.is_none() && self.benchmark.is_ready() && run.is_idle() && !is_drawing {
            self.released = Some(Instant::now());
            self.benchmark.release();
        }
        let measured = self.benchmark.poll().transpose()?;

        let delay = self.released.map(|since| since.elapsed());
        let (seconds, source) = match measured.map(|measurement| measurement.quantile_ms(COST_QUANTILE) / 1e3) {
            Ok(seconds) if seconds > 0.0 => (seconds, Source::Probe),
            // No step ended, so one takes at least as long as the probe did.
            _ => (delay.map_or(UNREADY_SECONDS, |delay| delay.as_secs_f64()), Source::LowerBound),
        };
        let estimate = Estimate { seconds, source, at: run.age() };
        Some(ProbeResult { backend: self.backend(), estimate, delay: delay.unwrap_or_default() })
    }
}
