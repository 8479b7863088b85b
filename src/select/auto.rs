//! The Auto policy for one run: what each backend costs, when a switch pays, and which idle backend to probe next.
//!
//! Switching is a rent-or-buy problem. Each batch credits every idle backend with the time that it would have saved,
//! and the run switches once a credit covers going there and back. That needs no knowledge of how long the run will
//! last, and noise drains away. An idle backend's cost comes from a probe: a short timing on a copy of the run.
//!
//! All times are in seconds, and a cost is the time of one step.

#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use super::{Backend, Estimate, PerBackend, Source};

/// An idle backend's estimate is multiplied by this before it earns credit, so that a tie earns none.
const MARGIN: f64 = 1.15;
/// The lower margin of a run that has stepped for less than [`EARLY_SECONDS`], when a small gain is still worth having.
const EARLY_MARGIN: f64 = 1.06;
const EARLY_SECONDS: f64 = 3.0;
/// The margin before a run starts, when there is no switch to pay for.
const STARTING_MARGIN: f64 = 1.03;

/// The running backend's cost is the median step of this many of its latest batches.
const RECENT_BATCHES: usize = 7;
/// The running backend's cost is acted on after this many batches, or after one that lasts [`LONG_BATCH_SECONDS`].
const MIN_BATCHES: usize = 3;
const LONG_BATCH_SECONDS: f64 = 0.2;
/// Two costs within this factor of each other may differ by chance.
const NOISE_FACTOR: f64 = 1.5;
/// How long a backend may run well behind its lowest cost, as a GPU does while it wakes, before others earn credit.
const RECOVERY_SECONDS: f64 = 0.3;

/// The least credit that a switch needs, however fast switching is.
const MIN_SWITCH_PRICE: f64 = 0.02;
/// Each switch or false alarm doubles the price of the next switch, up to this factor.
const MAX_BACKOFF: f64 = 64.0;
/// A speed-up below this is acted on only if its estimate is at most [`MAX_ESTIMATE_AGE`] old. Otherwise it is probed.
const CLEAR_SPEEDUP: f64 = 2.0;
const MAX_ESTIMATE_AGE: f64 = 1.0;

/// The fraction of the stepping time that is spent on probing idle backends again.
const PROBE_BUDGET_FRACTION: f64 = 0.01;
/// How long a backend's probe is assumed to take until one has been timed.
const DEFAULT_PROBE_SECONDS: f64 = 0.05;
/// The weight of a new probe where it is blended with the earlier estimate.
const PROBE_WEIGHT: f64 = 0.3;
/// The extra probes of a backend that has just been left or first probed, so that one bad moment does not rule it out
/// for long. A backend whose estimate comes from the profile gets one.
const RETRY_PROBES: u32 = 3;
const RETRY_INTERVAL_SECONDS: f64 = 0.5;
/// A backend gets its extra probes only if its lowest cost is within this factor of the best backend's cost.
const MAX_RETRY_SLOWDOWN: f64 = 2.5;
/// A backend that seems this many times slower than the best gets no first or routine probe.
const MAX_PROBED_SLOWDOWN: f64 = 10.0;
/// Where the parallel backend takes this long over a step, the serial one is not worth a first probe, or extra ones.
const LONG_PARALLEL_STEP: f64 = 2e-3;

#[derive(Clone, Copy, Debug)]
struct Batch {
    steps: u64,
    seconds_per_step: f64,
}

/// A backend whose credit covers the price of a switch.
struct DueSwitch {
    backend: Backend,
    /// Whether its estimate can be acted on without another probe.
    is_trusted: bool,
}

/// What the Auto policy knows about one run. Its owner reports batches, probes and switches, and asks what to do next.
#[derive(Clone, Debug)]
pub struct Auto {
    pub estimates: PerBackend<Option<Estimate>>,
    running: Option<Backend>,
    /// The running backend's latest batches, oldest first.
    recent_batches: VecDeque<Batch>,
    /// The least that a step has been known to cost on each backend. Infinite until it has been measured.
    lowest_costs: PerBackend<f64>,
    /// For how many seconds of stepping the running backend has been well behind its lowest cost.
    slow_seconds: f64,
    /// The seconds that each backend would have saved since the last switch, never below zero.
    credits: PerBackend<f64>,
    /// How long a switch takes, one way.
    switch_seconds: f64,
    /// The factor on the price of a switch, from 1 to [`MAX_BACKOFF`].
    backoff: f64,
    /// The seconds that may now be spent on routine probes.
    probe_budget: f64,
    /// How long each backend's last probe held the run up.
    probe_seconds: PerBackend<f64>,
    retries_left: PerBackend<u32>,
    /// Whether each backend's last probe was made when a switch to it was already due. After [`EARLY_SECONDS`], a
    /// switch for less than [`CLEAR_SPEEDUP`] needs such a probe.
    is_confirmed: PerBackend<bool>,
    /// The run's clock at the latest batch or probe.
    now: f64,
    stepped_seconds: f64,
}

impl Auto {
    /// Starts from the profile's `estimates`. A switch is assumed to take `switch_seconds` until one has been timed.
    pub fn new(estimates: PerBackend<Option<Estimate>>, switch_seconds: f64) -> Self {
        let saved = estimates.map(|estimate| estimate.filter(|estimate| estimate.source == Source::Profile));
        Self {
            estimates,
            running: None,
            recent_batches: VecDeque::new(),
            lowest_costs: saved.map(|saved| saved.map_or(f64::INFINITY, |saved| saved.seconds)),
            slow_seconds: 0.0,
            credits: [0.0; _],
            switch_seconds,
            backoff: 1.0,
            probe_budget: 0.0,
            probe_seconds: [DEFAULT_PROBE_SECONDS; _],
            retries_left: saved.map(|saved| u32::from(saved.is_some())),
            is_confirmed: [false; _],
            now: 0.0,
            stepped_seconds: 0.0,
        }
    }

    pub fn estimate(&self, backend: Backend) -> Option<Estimate> {
        self.estimates[backend as usize]
    }

    fn cost(&self, backend: Backend) -> Option<f64> {
        self.estimate(backend).map(|estimate| estimate.seconds)
    }

    /// Whether `backend` has no estimate, or only a guess.
    fn is_unmeasured(&self, backend: Backend) -> bool {
        self.estimate(backend).is_none_or(|estimate| estimate.is_guess())
    }

    /// The running backend's seconds per step, once enough batches have been seen to act on it.
    pub fn settled_cost(&self) -> Option<f64> {
        let is_long = |batch: &Batch| batch.steps as f64 * batch.seconds_per_step > LONG_BATCH_SECONDS;
        let is_settled = self.recent_batches.len() >= MIN_BATCHES || self.recent_batches.iter().any(is_long);
        if is_settled { self.cost(self.running?) } else { None }
    }

    /// Records a batch of `steps` that took `seconds`, and credits the idle backends for it.
    ///
    /// A batch with no time, as from a driver whose timestamps are zero, is ignored.
    pub fn observe(&mut self, now: f64, backend: Backend, steps: u64, seconds: f64) {
        if !(seconds > 0.0 && seconds.is_finite() && steps > 0) {
            return;
        }
        if self.running != Some(backend) {
            self.set_running(backend);
        }

        self.recent_batches.push_back(Batch { steps, seconds_per_step: seconds / steps as f64 });
        if self.recent_batches.len() > RECENT_BATCHES {
            self.recent_batches.pop_front();
        }
        self.estimates[backend as usize] =
            self.median_recent_cost().map(|seconds| Estimate { seconds, source: Source::Live, at: now });
        self.now = now;
        self.probe_budget += PROBE_BUDGET_FRACTION * seconds;
        self.stepped_seconds += seconds;

        let Some(cost) = self.settled_cost() else { return };
        let lowest_cost = &mut self.lowest_costs[backend as usize];
        *lowest_cost = lowest_cost.min(cost);
        let is_slow = cost > NOISE_FACTOR * *lowest_cost;
        self.slow_seconds = if is_slow { self.slow_seconds + seconds } else { 0.0 };
        if is_slow && self.slow_seconds < RECOVERY_SECONDS {
            return;
        }

        // A spike is no reason to switch, so a batch counts for no more than its usual time.
        self.add_credits(steps, seconds.min(steps as f64 * cost));
    }

    /// The cost of the median step of the recent batches, in which a batch counts once for each of its steps.
    fn median_recent_cost(&self) -> Option<f64> {
        let mut sorted = Vec::from(self.recent_batches.clone());
        sorted.sort_by(|a, b| a.seconds_per_step.total_cmp(&b.seconds_per_step));

        let mut steps_left = sorted.iter().map(|batch| batch.steps).sum::<u64>().div_ceil(2);
        for batch in sorted {
            if batch.steps >= steps_left {
                return Some(batch.seconds_per_step);
            }
            steps_left -= batch.steps;
        }
        None
    }

    /// Credits each backend with what it would have saved on `steps` that took `seconds`. A slower one loses credit.
    fn add_credits(&mut self, steps: u64, seconds: f64) {
        let margin = self.margin();
        for (credit, estimate) in self.credits.iter_mut().zip(self.estimates) {
            *credit = match estimate {
                Some(estimate) => (*credit + seconds - margin * steps as f64 * estimate.seconds).max(0.0),
                None => 0.0,
            };
        }
    }

    /// Records a probe of `backend` that held the run up for `spent` seconds.
    pub fn record_probe(&mut self, backend: Backend, probed: Estimate, spent: f64) {
        let index = backend as usize;
        let estimate = self.estimate_after_probe(backend, probed, spent);
        let is_first = self.is_unmeasured(backend);
        let was_due = self.credits[index] > self.switch_price();

        self.estimates[index] = Some(estimate);
        if !estimate.is_guess() {
            self.lowest_costs[index] = self.lowest_costs[index].min(estimate.seconds);
        }
        self.retries_left[index] = if is_first { RETRY_PROBES } else { self.retries_left[index].saturating_sub(1) };
        self.is_confirmed[index] = was_due;
        self.probe_seconds[index] = spent;
        self.probe_budget = (self.probe_budget - spent).max(0.0);
        self.now = estimate.at;

        let was_false_alarm = was_due && self.speedup(backend) <= self.margin();
        if was_false_alarm {
            self.credits[index] = 0.0;
            self.back_off();
        }
    }

    /// Combines a probe with the backend's earlier estimate. A probe that measured no time leaves the cost as it was.
    fn estimate_after_probe(&self, backend: Backend, probed: Estimate, spent: f64) -> Estimate {
        let earlier = self.estimate(backend);
        let mut estimate = match earlier {
            _ if probed.seconds.is_normal() => probed,
            Some(earlier) => Estimate { at: probed.at, ..earlier },
            None => Estimate { seconds: spent, source: Source::LowerBound, at: probed.at },
        };

        // Once a run has settled, a probe that is a little faster than the estimate only moves it part of the way.
        if let Some(earlier) = earlier
            && self.stepped_seconds >= EARLY_SECONDS
            && (1.0 / NOISE_FACTOR..1.0).contains(&(estimate.seconds / earlier.seconds))
        {
            estimate.seconds = earlier.seconds + PROBE_WEIGHT * (estimate.seconds - earlier.seconds);
        }
        estimate
    }

    /// Records a switch that took `seconds`. `was_automatic` says whether this policy asked for it.
    pub fn record_switch(&mut self, to: Backend, seconds: f64, was_automatic: bool) {
        if was_automatic {
            if let Some(from) = self.running {
                self.retries_left[from as usize] = RETRY_PROBES;
            }
            self.back_off();
        }
        self.switch_seconds = seconds;
        self.set_running(to);
    }

    /// Makes `backend` the running one, and forgets the batches and credits that were gathered before.
    fn set_running(&mut self, backend: Backend) {
        self.running = Some(backend);
        self.credits = [0.0; _];
        self.slow_seconds = 0.0;
        self.recent_batches.clear();
    }

    fn back_off(&mut self) {
        self.backoff = (2.0 * self.backoff).min(MAX_BACKOFF);
    }

    fn margin(&self) -> f64 {
        if self.stepped_seconds < EARLY_SECONDS { EARLY_MARGIN } else { MARGIN }
    }

    /// The credit that a switch needs: the time to go there and back, times the backoff.
    fn switch_price(&self) -> f64 {
        self.backoff * (2.0 * self.switch_seconds).max(MIN_SWITCH_PRICE)
    }

    /// How many times as fast as the running backend `backend` seems, or 0 if either cost is unknown.
    fn speedup(&self, backend: Backend) -> f64 {
        match (self.settled_cost(), self.cost(backend)) {
            (Some(running), Some(other)) => running / other,
            _ => 0.0,
        }
    }

    /// The allowed and eligible backend with the lowest estimate, ignoring lower bounds and guesses.
    fn cheapest(
        &self,
        allowed: PerBackend<bool>,
        is_eligible: impl Fn(Backend) -> bool,
    ) -> Option<(Backend, Estimate)> {
        Backend::ALL
            .into_iter()
            .filter(|&backend| allowed[backend as usize] && is_eligible(backend))
            .filter_map(|backend| Some((backend, self.estimate(backend)?)))
            .filter(|(_, estimate)| !matches!(estimate.source, Source::LowerBound | Source::Guess))
            .min_by(|(_, a), (_, b)| a.seconds.total_cmp(&b.seconds))
    }

    fn due_switch(&self, allowed: PerBackend<bool>) -> Option<DueSwitch> {
        let is_due = |backend: Backend| {
            self.credits[backend as usize] > self.switch_price() && self.speedup(backend) > self.margin()
        };
        let (backend, estimate) = self.cheapest(allowed, is_due)?;

        let is_fresh = self.now - estimate.at <= MAX_ESTIMATE_AGE;
        let is_confirmed = self.stepped_seconds < EARLY_SECONDS || self.is_confirmed[backend as usize];
        let is_trusted = self.speedup(backend) >= CLEAR_SPEEDUP || (is_fresh && is_confirmed);
        Some(DueSwitch { backend, is_trusted })
    }

    /// The best backend if switching were free: `default`, unless another is known to be faster.
    pub fn preferred(&self, default: Backend, allowed: PerBackend<bool>) -> Backend {
        if let Some((best, estimate)) = self.cheapest(allowed, |_| true)
            && let Some(default_cost) = self.cost(default)
            && STARTING_MARGIN * estimate.seconds < default_cost
        {
            return best;
        }
        default
    }

    /// The backend on which a run should continue that is now on `running`.
    pub fn next_backend(&self, running: Backend, allowed: PerBackend<bool>) -> Backend {
        match self.due_switch(allowed) {
            Some(due) if due.is_trusted && self.running == Some(running) => due.backend,
            _ => running,
        }
    }

    /// The idle backend to probe now, if any.
    ///
    /// In order of priority: one whose due switch needs confirming, one that has never been measured, one that is owed
    /// a retry, and the one with the oldest estimate if the budget covers it.
    pub fn next_probe(&self, allowed: PerBackend<bool>) -> Option<Backend> {
        let running_cost = self.settled_cost()?;
        if let Some(due) = self.due_switch(allowed) {
            return (!due.is_trusted).then_some(due.backend);
        }

        let best_cost = self.cheapest(allowed, |_| true).map_or(running_cost, |(_, best)| best.seconds);
        let idle = Backend::ALL
            .into_iter()
            .rev()
            .filter(|&backend| allowed[backend as usize] && Some(backend) != self.running);
        let contenders = idle.clone().filter(|&backend| {
            let cost = self.cost(backend).or(self.implied_min_cost(backend));
            cost.is_none_or(|cost| cost < MAX_PROBED_SLOWDOWN * best_cost)
        });

        let needs_first_probe =
            |&backend: &Backend| self.is_unmeasured(backend) && self.implied_min_cost(backend).is_none();
        if let Some(backend) = contenders.clone().find(needs_first_probe) {
            return Some(backend);
        }
        if let Some(backend) = idle.clone().find(|&backend| self.needs_retry(backend, best_cost)) {
            return Some(backend);
        }
        let stalest = contenders.max_by(|&a, &b| self.estimate_age(a).total_cmp(&self.estimate_age(b)))?;
        (self.probe_budget >= self.probe_seconds[stalest as usize]).then_some(stalest)
    }

    /// A lower bound on a backend's cost that needs no probe: over a long step, one thread is no faster than all.
    fn implied_min_cost(&self, backend: Backend) -> Option<f64> {
        let parallel_cost = self.cost(Backend::Parallel)?;
        (backend == Backend::Serial && parallel_cost > LONG_PARALLEL_STEP).then_some(parallel_cost)
    }

    /// Whether it is time for one of a backend's extra probes. See [`RETRY_PROBES`].
    fn needs_retry(&self, backend: Backend, best_cost: f64) -> bool {
        self.retries_left[backend as usize] > 0
            && self.lowest_costs[backend as usize] < MAX_RETRY_SLOWDOWN * best_cost
            && self.implied_min_cost(backend).is_none()
            && self.estimate_age(backend) > RETRY_INTERVAL_SECONDS
    }

    /// The seconds since a backend's estimate was made, or since the run began if it has none.
    fn estimate_age(&self, backend: Backend) -> f64 {
        self.now - self.estimate(backend).map_or(0.0, |estimate| estimate.at)
    }
}
