//! The Auto policy for one run: what each backend costs, when moving pays, and which idle backend to time next.
//!
//! Moving is a matter of rent or buy. Each batch credits every idle backend with what it would have saved, and the run
//! moves once a credit covers going there and back. That needs no horizon, and noise drains away.

use std::collections::VecDeque;

use super::Backend;

/// An idle backend is taken to cost this much more than its estimate, so that a tie earns no credit.
const MARGIN: f64 = 1.15;
/// The same until a run has stepped for so many seconds, while a small lead is still worth having.
const EARLY_MARGIN: f64 = 1.06;
const SETTLING: f64 = 3.0;
/// The same before a run starts, when there is no move to pay for.
const STARTING_MARGIN: f64 = 1.03;
/// The running cost is the median step of so many batches, and counts once it has the fewest or has lasted so long.
const RECENT_BATCHES: usize = 7;
const FEWEST_BATCHES: usize = 3;
const LONG_BATCH: f64 = 0.2;
/// In seconds. Each move or false alarm doubles the price of the next, up to this factor.
const LEAST_PRICE: f64 = 0.02;
const MOST_CAUTION: f64 = 64.0;
/// A lead under this factor is only acted on if the estimate is no older than so many seconds. Otherwise it is probed.
const CLEAR_LEAD: f64 = 2.0;
const FRESH: f64 = 1.0;
/// The share of the stepping time that is spent on timing idle backends again, and what a probe is first taken to cost.
const PROBING_SHARE: f64 = 0.01;
const USUAL_PROBE: f64 = 0.05;
/// Two costs within this factor may differ by chance.
const ROUGH_AGREEMENT: f64 = 1.5;
const PROBE_WEIGHT: f64 = 0.3;
/// A backend that runs well behind its own record, as a GPU does while it wakes, has so many seconds to recover.
const PATIENCE: f64 = 0.3;
/// One bad moment must not bench a backend for long. So one that has just been left or first probed, and whose record
/// is within this factor of the best, is probed a few more times, so many seconds apart. A saved one is probed once.
const CLOSE_CONTEST: f64 = 2.5;
const EXTRA_LOOKS: u32 = 3;
const LOOK_INTERVAL: f64 = 0.5;
/// A backend that seems this much slower than the best is not probed.
const HOPELESS: f64 = 10.0;
/// Where threads take this long over a step, one thread is not worth a first probe, or extra ones.
const LONG_PARALLEL_STEP: f64 = 2e-3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The run's own batches.
    Live,
    /// A moment on a copy of the run.
    Probe,
    /// A probe that gave up within its first step.
    LowerBound,
    Profile,
    /// The profile, far from anything that it has measured.
    Guess,
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Self::Live => "measured",
            Self::Probe => "probed",
            Self::LowerBound => "at least",
            Self::Profile => "saved",
            Self::Guess => "guessed",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// For one step.
    pub seconds: f64,
    pub source: Source,
    /// On the run's clock, so negative for one from an earlier run.
    pub at: f64,
}

impl Estimate {
    pub fn is_guess(&self) -> bool {
        self.source == Source::Guess
    }
}

/// A value for each backend, in the order of [`Backend::ALL`].
pub type Each<T> = [T; Backend::ALL.len()];

#[derive(Clone, Debug)]
pub struct Auto {
    pub estimates: Each<Option<Estimate>>,
    running: Option<Backend>,
    /// The running backend's latest batches: steps, and seconds per step.
    recent: VecDeque<(u64, f64)>,
    /// The least that a step has been known to cost. Infinite until then.
    records: Each<f64>,
    /// For how many seconds of stepping the running backend has been well behind its record.
    slow_spell: f64,
    credits: Each<f64>,
    /// One way.
    move_seconds: f64,
    caution: f64,
    /// Seconds that may be spent on probes, and what each backend's last one took.
    allowance: f64,
    probe_seconds: Each<f64>,
    looks_owed: Each<u32>,
    /// Whether its last probe was made when a move was due already. A settled run needs that.
    is_confirmed: Each<bool>,
    now: f64,
    /// Seconds of stepping so far.
    stepped: f64,
}

impl Auto {
    /// `move_seconds` stands until a move has been timed.
    pub fn new(estimates: Each<Option<Estimate>>, move_seconds: f64) -> Self {
        let saved = estimates.map(|estimate| estimate.filter(|estimate| estimate.source == Source::Profile));
        Self {
            estimates,
            running: None,
            recent: VecDeque::new(),
            records: saved.map(|saved| saved.map_or(f64::INFINITY, |saved| saved.seconds)),
            slow_spell: 0.0,
            credits: [0.0; _],
            move_seconds,
            caution: 1.0,
            allowance: 0.0,
            probe_seconds: [USUAL_PROBE; _],
            looks_owed: saved.map(|saved| u32::from(saved.is_some())),
            is_confirmed: [false; _],
            now: 0.0,
            stepped: 0.0,
        }
    }

    pub fn estimate(&self, backend: Backend) -> Option<Estimate> {
        self.estimates[backend as usize]
    }

    fn seconds(&self, backend: Backend) -> Option<f64> {
        self.estimate(backend).map(|estimate| estimate.seconds)
    }

    /// The running backend's cost, once it is steady enough to act on.
    pub fn settled_cost(&self) -> Option<f64> {
        let is_long = self.recent.iter().any(|&(steps, each)| steps as f64 * each > LONG_BATCH);
        self.seconds(self.running?).filter(|_| self.recent.len() >= FEWEST_BATCHES || is_long)
    }

    /// Takes in a batch. One with no time, as from a driver whose timestamps are zero, is ignored.
    pub fn observe(&mut self, now: f64, backend: Backend, steps: u64, seconds: f64) {
        if !(seconds > 0.0 && seconds.is_finite() && steps > 0) {
            return;
        }
        if self.running.replace(backend) != Some(backend) {
            self.start_afresh();
        }
        self.recent.push_back((steps, seconds / steps as f64));
        self.recent.drain(..self.recent.len().saturating_sub(RECENT_BATCHES));
        let mut sorted = Vec::from(self.recent.clone());
        sorted.sort_by(|a, b| a.1.total_cmp(&b.1));
        let mut steps_left = sorted.iter().map(|batch| batch.0).sum::<u64>().div_ceil(2);
        let median = sorted.iter().find(|batch| {
            steps_left = steps_left.saturating_sub(batch.0);
            steps_left == 0
        });
        self.estimates[backend as usize] =
            median.map(|&(_, seconds)| Estimate { seconds, source: Source::Live, at: now });
        (self.now, self.allowance) = (now, self.allowance + PROBING_SHARE * seconds);
        self.stepped += seconds;

        let Some(usual) = self.settled_cost() else { return };
        let record = &mut self.records[backend as usize];
        *record = record.min(usual);
        let is_slow = usual > ROUGH_AGREEMENT * *record;
        self.slow_spell = if is_slow { self.slow_spell + seconds } else { 0.0 };
        if is_slow && self.slow_spell < PATIENCE {
            return;
        }
        // A spike is no reason to move.
        let (rent, margin) = (seconds.min(steps as f64 * usual), self.margin());
        for (credit, estimate) in self.credits.iter_mut().zip(self.estimates) {
            *credit = estimate.map_or(0.0, |other| (*credit + rent - margin * steps as f64 * other.seconds).max(0.0));
        }
    }

    /// Takes in a probe that held the run up for `spent` seconds. One with no time leaves the cost as it was.
    pub fn record_probe(&mut self, backend: Backend, mut estimate: Estimate, spent: f64) {
        if !estimate.seconds.is_normal() {
            let unknown = Estimate { seconds: spent, source: Source::LowerBound, ..estimate };
            estimate = self.estimate(backend).map_or(unknown, |earlier| Estimate { at: estimate.at, ..earlier });
        }
        // Once a run has settled, a probe that is a little faster than an estimate only moves it part of the way.
        let is_near = |earlier: &Estimate| (1.0 / ROUGH_AGREEMENT..1.0).contains(&(estimate.seconds / earlier.seconds));
        if let Some(earlier) = self.estimate(backend).filter(|earlier| self.stepped >= SETTLING && is_near(earlier)) {
            estimate.seconds = earlier.seconds + PROBE_WEIGHT * (estimate.seconds - earlier.seconds);
        }
        if !estimate.is_guess() {
            self.records[backend as usize] = self.records[backend as usize].min(estimate.seconds);
        }
        let is_first = self.estimate(backend).is_none_or(|earlier| earlier.is_guess());
        let owed = &mut self.looks_owed[backend as usize];
        *owed = if is_first { EXTRA_LOOKS } else { owed.saturating_sub(1) };
        let was_due = self.credits[backend as usize] > self.price();
        (self.estimates[backend as usize], self.probe_seconds[backend as usize]) = (Some(estimate), spent);
        (self.now, self.allowance) = (estimate.at, (self.allowance - spent).max(0.0));
        self.is_confirmed[backend as usize] = was_due;
        if was_due && self.lead(backend) <= self.margin() {
            self.credits[backend as usize] = 0.0;
            self.grow_cautious();
        }
    }

    /// Takes in how long a switch took, and whether it was this policy's idea.
    pub fn record_move(&mut self, to: Backend, seconds: f64, was_own: bool) {
        if let Some(left) = self.running.filter(|_| was_own) {
            self.looks_owed[left as usize] = EXTRA_LOOKS;
        }
        (self.running, self.move_seconds) = (Some(to), seconds);
        self.start_afresh();
        if was_own {
            self.grow_cautious();
        }
    }

    /// Forgets the batches of the backend that ran before.
    fn start_afresh(&mut self) {
        (self.credits, self.slow_spell) = ([0.0; _], 0.0);
        self.recent.clear();
    }

    fn grow_cautious(&mut self) {
        self.caution = (2.0 * self.caution).min(MOST_CAUTION);
    }

    fn margin(&self) -> f64 {
        if self.stepped < SETTLING { EARLY_MARGIN } else { MARGIN }
    }

    fn price(&self) -> f64 {
        self.caution * (2.0 * self.move_seconds).max(LEAST_PRICE)
    }

    /// How many times faster than the running backend it seems.
    fn lead(&self, backend: Backend) -> f64 {
        self.settled_cost().zip(self.seconds(backend)).map_or(0.0, |(running, other)| running / other)
    }

    /// The allowed backend with the lowest estimate that is more than a bound or a guess.
    fn cheapest(
        &self,
        allowed: Each<bool>,
        mut is_eligible: impl FnMut(Backend) -> bool,
    ) -> Option<(Backend, Estimate)> {
        let known = Backend::ALL.into_iter().filter_map(|backend| Some((backend, self.estimate(backend)?)));
        let solid = known.filter(|(backend, estimate)| {
            allowed[*backend as usize] && !matches!(estimate.source, Source::LowerBound | Source::Guess)
        });
        solid.filter(|(backend, _)| is_eligible(*backend)).min_by(|a, b| a.1.seconds.total_cmp(&b.1.seconds))
    }

    /// The backend whose credit covers a move, and whether its estimate can be acted on.
    fn due(&self, allowed: Each<bool>) -> Option<(Backend, bool)> {
        let (backend, estimate) = self.cheapest(allowed, |backend| {
            self.credits[backend as usize] > self.price() && self.lead(backend) > self.margin()
        })?;
        Some((
            backend,
            self.lead(backend) >= CLEAR_LEAD
                || self.now - estimate.at <= FRESH && (self.stepped < SETTLING || self.is_confirmed[backend as usize]),
        ))
    }

    /// Where a run would best be if moving were free. It stays on `usual` unless another is known to be faster.
    pub fn favourite(&self, usual: Backend, allowed: Each<bool>) -> Backend {
        let beats_it = |(_, best): &(Backend, Estimate)| {
            self.seconds(usual).is_some_and(|seconds| STARTING_MARGIN * best.seconds < seconds)
        };
        self.cheapest(allowed, |_| true).filter(beats_it).map_or(usual, |(backend, _)| backend)
    }

    /// Where a run on `running` should go on.
    pub fn choice(&self, running: Backend, allowed: Each<bool>) -> Backend {
        self.due(allowed)
            .filter(|(_, is_sure)| *is_sure && self.running == Some(running))
            .map_or(running, |(backend, _)| backend)
    }

    /// The idle backend to time now, if any.
    pub fn wanted_probe(&self, allowed: Each<bool>) -> Option<Backend> {
        let cost = self.settled_cost()?;
        if let Some((backend, is_sure)) = self.due(allowed) {
            return (!is_sure).then_some(backend);
        }
        let best = self.cheapest(allowed, |_| true).map_or(cost, |(_, best)| best.seconds);
        // Over a long step, one thread is no faster than all.
        let long_parallel_step = self.seconds(Backend::Parallel).filter(|seconds| *seconds > LONG_PARALLEL_STEP);
        let least = |backend: Backend| long_parallel_step.filter(|_| backend == Backend::Serial);
        let is_hopeful = |&backend: &Backend| {
            self.seconds(backend).or(least(backend)).is_none_or(|seconds| seconds < HOPELESS * best)
        };
        let idle = Backend::ALL
            .into_iter()
            .rev()
            .filter(|&backend| allowed[backend as usize] && Some(backend) != self.running);
        let hopeful = idle.clone().filter(is_hopeful);
        let is_unknown = |backend: &Backend| {
            self.estimate(*backend).is_none_or(|estimate| estimate.is_guess()) && least(*backend).is_none()
        };
        let age = |backend: &Backend| self.now - self.estimate(*backend).map_or(0.0, |estimate| estimate.at);
        let is_doubtful = |backend: &Backend| {
            self.looks_owed[*backend as usize] > 0
                && self.records[*backend as usize] < CLOSE_CONTEST * best
                && least(*backend).is_none()
                && age(backend) > LOOK_INTERVAL
        };
        let stalest = hopeful.clone().max_by(|a, b| age(a).total_cmp(&age(b)));
        let affordable = stalest.filter(|&backend| self.allowance >= self.probe_seconds[backend as usize]);
        hopeful.clone().find(is_unknown).or(idle.clone().find(is_doubtful)).or(affordable)
    }
}
