//! Timing scenes over their sizes within a budget, without blocking: the crossover chart, calibration and the report.

use std::collections::VecDeque;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::{Duration, Instant};

use super::benchmark::{Benchmark, Plan};
use super::explainer::Explainer;
use super::measurement::{Measurement, NOMINAL_BATCH_STEPS};
use super::parity::{ParityCheck, ParityResult};
use super::profile_key::ProfileKey;
use super::sweep::Sweep;
use crate::model::{Scene, Task};
use crate::run::{Job, Machine, Prepared, Stepping, prepare, sleep_briefly};
use crate::select::{Backend, Profile};

/// Each size is this many times the last.
const SIZE_GROWTH: u64 = 4;
/// Each size is expected to take up to this many times as long to time as the last.
const TIME_GROWTH: u32 = 3;
const PLAN: Plan = Plan::Measure { duration: Duration::from_millis(120), batches: 2 };
/// A backend that is not the fastest is dropped once its step takes this long.
const MAX_STEP_MS: f64 = 100.0;
/// A backend that is this many times slower than the fastest is dropped at a tenth of [`MAX_STEP_MS`].
const HOPELESS_RATIO: f64 = 30.0;
/// No backend is dropped before its cost has grown by this factor: a GPU may be slow only because it is far from full.
const MIN_COST_GROWTH: f64 = 2.0;
/// A scene with no range of its own is timed from its size divided by this to its size times this.
const DEFAULT_SIZE_SPREAD: u64 = 64;

/// A report gives this fraction of a scene's time to explaining it.
const EXPLAINING_FRACTION: f64 = 0.2;
/// A scene is explained at the largest size whose serial step takes at most this long, or else at its smallest.
const MAX_EXPLAINED_STEP_MS: f64 = 20.0;

/// What a sweep is for, which sets its length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SweepPurpose {
    Crossover,
    Calibration,
    Report,
    Tour,
}

impl SweepPurpose {
    pub fn default_budget(self) -> Duration {
        Duration::from_secs(match self {
            Self::Crossover | Self::Tour => 20,
            Self::Calibration => 40,
            Self::Report => 90,
        })
    }
}

/// Times some scenes, one after another, each at growing sizes on every backend.
pub struct SizeSweep {
    purpose: SweepPurpose,
    machine: Machine,
    results: Vec<Sweep>,
    waiting: VecDeque<Scene>,
    current: Option<SceneSweep>,
    /// For a report, this follows the sweep of each scene.
    explainer: Option<Explainer>,
    /// After this, a GPU that is still being explained is left out.
    explaining_deadline: Instant,
    started: Instant,
    budget: Duration,
}

impl SizeSweep {
    pub fn new(machine: &Machine, purpose: SweepPurpose, scenes: Vec<Scene>, budget: Duration) -> Self {
        Self {
            purpose,
            machine: machine.clone(),
            results: Vec::new(),
            waiting: scenes.into(),
            current: None,
            explainer: None,
            explaining_deadline: Instant::now(),
            started: Instant::now(),
            budget,
        }
    }

    pub fn purpose(&self) -> SweepPurpose {
        self.purpose
    }

    /// A result for each scene that has been begun. The last grows until the sweep is done.
    pub fn results(&self) -> &[Sweep] {
        &self.results
    }

    pub fn is_done(&self) -> bool {
        self.current.is_none() && self.explainer.is_none() && self.waiting.is_empty()
    }

    /// The fraction of the work that is done, roughly.
    pub fn progress(&self) -> f32 {
        if self.is_done() {
            return 1.0;
        }
        let scenes_done = self.results.len().saturating_sub(1);
        let scenes = (self.results.len() + self.waiting.len()).max(1);
        self.started.elapsed().div_duration_f32(self.budget).clamp(scenes_done as f32 / scenes as f32, 1.0)
    }

    /// Moves the sweep along without blocking. What it finds also goes into `profile`.
    pub fn poll(&mut self, profile: &mut Profile) {
        if self.explainer.is_some() {
            return self.poll_explainer();
        }
        if self.current.is_none() {
            self.begin_scene();
        }
        let (Some(current), Some(result)) = (&mut self.current, self.results.last_mut()) else { return };
        if current.poll(&self.machine, result, profile).is_break() {
            self.end_scene();
        } else if Instant::now() > current.deadline && result.points.len() >= current.backends.len() {
            result.is_cut_short = true;
            self.end_scene();
        }
    }

    /// Drops the sweep of the present scene, and starts its explanation if there is to be one.
    fn end_scene(&mut self) {
        if let Some(SceneSweep { explained: Some(prepared), explaining_time: Some(budget), .. }) = self.current.take() {
            self.explainer = Some(Explainer::new(&self.machine, prepared, Stepping::default(), budget));
            self.explaining_deadline = Instant::now() + 2 * budget;
        }
    }

    fn poll_explainer(&mut self) {
        let (Some(explainer), Some(result)) = (&mut self.explainer, self.results.last_mut()) else { return };
        explainer.poll();
        let is_overdue = explainer.has_timed_the_cpu() && Instant::now() > self.explaining_deadline;
        if explainer.is_done() || is_overdue {
            result.explanation = Some(explainer.explanation().clone());
            self.explainer = None;
        }
    }

    /// Begins the next scene, with an equal part of the time that is left.
    fn begin_scene(&mut self) {
        let allowance = self.budget.saturating_sub(self.started.elapsed()) / self.waiting.len().max(1) as u32;
        let Some(scene) = self.waiting.pop_front() else { return };
        let first_sentence = |reason: &String| reason.split(". ").next().unwrap_or(reason).to_owned();
        self.results.push(Sweep {
            scene: scene.name.clone(),
            title: scene.title.clone(),
            items: scene.simulation.info().items.to_owned(),
            gpu_unavailable_reason: self.machine.gpu().as_ref().err().map(first_sentence),
            ..Sweep::default()
        });
        let explaining_time = (self.purpose == SweepPurpose::Report).then(|| allowance.mul_f64(EXPLAINING_FRACTION));
        let sweep = SceneSweep::new(&self.machine, scene, allowance - explaining_time.unwrap_or_default());
        self.current = Some(SceneSweep { explaining_time, ..sweep });
    }

    /// The benchmark that is running.
    pub fn benchmark(&self) -> Option<&Benchmark> {
        if let Some(explainer) = &self.explainer {
            return explainer.benchmark();
        }
        match &self.current.as_ref()?.phase {
            Phase::Timing(timing) => Some(&timing.benchmark),
            Phase::Checking(_) | Phase::Building(_) => None,
        }
    }

    /// Sleeps until [`Self::poll`] may have something new.
    pub fn sleep(&self) {
        match (&self.explainer, self.benchmark()) {
            (Some(explainer), _) => explainer.sleep(),
            (None, Some(benchmark)) => benchmark.run().wait(),
            (None, None) => sleep_briefly(),
        }
    }

    /// Whether the wall clock is timing the GPU, so that [`Self::poll`] should be called at once.
    pub fn is_timing_overheads(&self) -> bool {
        self.explainer.as_ref().is_some_and(Explainer::is_timing_overheads)
    }
}

/// One size being timed.
struct SizeTiming {
    prepared: Prepared,
    benchmark: Benchmark,
    /// The backends that are still to be timed at this size.
    waiting: VecDeque<Backend>,
}

enum Phase {
    /// The backends' answers are being checked against each other.
    Checking(Box<ParityCheck>),
    /// The next size is being built.
    Building(Job<Prepared>),
    Timing(Box<SizeTiming>),
}

/// The sweep of one scene. Its methods give `Break` once that is done.
struct SceneSweep {
    scene: Scene,
    /// The sizes that are still to be built.
    sizes: VecDeque<u64>,
    /// The backends that have not been dropped.
    backends: Vec<Backend>,
    phase: Phase,
    /// When the work on the present size began.
    size_began: Instant,
    deadline: Instant,
    /// The time for an explanation after the sweep, if there is to be one.
    explaining_time: Option<Duration>,
    /// The size that an explanation would be of.
    explained: Option<Prepared>,
}

impl SceneSweep {
    fn new(machine: &Machine, scene: Scene, allowance: Duration) -> Self {
        let default_range = [scene.size / DEFAULT_SIZE_SPREAD, scene.size.saturating_mul(DEFAULT_SIZE_SPREAD)];
        let [min_size, max_size] = scene.sweep_sizes.unwrap_or(default_range);
        let first_size = min_size.max(scene.simulation.info().min_size);
        let sizes = std::iter::successors(Some(first_size), |size| size.checked_mul(SIZE_GROWTH));
        let backends = Backend::with_gpu_if(machine.has_gpu());

        // Large sizes may take other code, and matter more.
        let mut checked = scene.clone();
        checked.size = max_size;
        Self {
            scene,
            sizes: sizes.take_while(|size| *size <= max_size).collect(),
            backends: backends.to_vec(),
            phase: Phase::Checking(Box::new(ParityCheck::new(machine, &checked, backends))),
            size_began: Instant::now(),
            deadline: Instant::now() + allowance,
            explaining_time: None,
            explained: None,
        }
    }

    fn poll(&mut self, machine: &Machine, result: &mut Sweep, profile: &mut Profile) -> ControlFlow<()> {
        match &mut self.phase {
            Phase::Checking(check) => {
                let Some(parity) = check.poll() else { return Continue(()) };
                self.record_parity(parity, machine, result, profile);
                self.size_began = Instant::now();
                self.build_next_size(machine, result)
            }
            Phase::Building(job) => {
                let Some(built) = job.poll() else { return Continue(()) };
                // A size that is refused ends the sweep.
                let Ok(prepared) = built else { return Break(()) };
                let size = prepared.setup.description().size as u64;
                if result.points.last().is_some_and(|last| last.size >= size) {
                    return self.build_next_size(machine, result);
                }
                self.time_next_backend(machine, result, prepared, self.backends.iter().copied().collect())
            }
            Phase::Timing(timing) => {
                let Some(measured) = timing.benchmark.poll().transpose() else { return Continue(()) };
                let backend = timing.benchmark.backend();
                let prepared = timing.prepared.clone();
                let waiting = std::mem::take(&mut timing.waiting);
                self.record_point(measured.ok(), machine, &prepared, backend, result, profile);
                self.time_next_backend(machine, result, prepared, waiting)
            }
        }
    }

    fn record_parity(&mut self, parity: ParityResult, machine: &Machine, result: &mut Sweep, profile: &mut Profile) {
        match parity {
            ParityResult::Difference { kind, difference } => {
                result.max_difference = Some(difference);
                if machine.has_gpu() {
                    profile.gpu_differences.insert(kind, difference);
                }
            }
            ParityResult::Failure(reason) => {
                result.gpu_unavailable_reason = Some(reason);
                self.backends.pop();
            }
            ParityResult::Inconclusive => {}
        }
    }

    /// Adds a point to `result` and to `profile`, or drops a backend that gave none.
    fn record_point(
        &mut self,
        measurement: Option<Measurement>,
        machine: &Machine,
        prepared: &Prepared,
        backend: Backend,
        result: &mut Sweep,
        profile: &mut Profile,
    ) {
        let point = measurement.map(|measurement| measurement.point(machine, prepared, backend));
        let Some(point) = point.filter(|point| point.ms_per_step > 0.0) else {
            self.backends.retain(|other| *other != backend);
            return;
        };
        let key = ProfileKey::new(&self.scene, prepared.setup.description(), NOMINAL_BATCH_STEPS, Stepping::default());
        key.record(profile, backend, point.ms_per_step / 1e3);
        result.points.push(point);

        let suits_explanation = self.explained.is_none() || point.ms_per_step <= MAX_EXPLAINED_STEP_MS;
        if self.explaining_time.is_some() && backend == Backend::Serial && suits_explanation {
            self.explained = Some(prepared.clone());
        }
    }

    /// Starts a benchmark of `prepared` on the first of `waiting` that can run it. With none, goes to the next size.
    fn time_next_backend(
        &mut self,
        machine: &Machine,
        result: &mut Sweep,
        prepared: Prepared,
        mut waiting: VecDeque<Backend>,
    ) -> ControlFlow<()> {
        while let Some(backend) = waiting.pop_front() {
            match Benchmark::new(machine, &prepared, backend, PLAN) {
                Ok(benchmark) => {
                    self.phase = Phase::Timing(Box::new(SizeTiming { prepared, benchmark, waiting }));
                    return Continue(());
                }
                Err(reason) => result.gpu_unavailable_reason = Some(format!("{reason:#}")),
            }
        }
        self.build_next_size(machine, result)
    }

    /// Drops the backends that have become too slow to be worth timing at a larger size.
    fn drop_slow_backends(&mut self, result: &Sweep) {
        let latest_ms = |backend: Backend| result.points_of(backend).next_back().map(|point| point.ms_per_step);
        let best_ms = self.backends.iter().copied().filter_map(latest_ms).fold(f64::INFINITY, f64::min);
        self.backends.retain(|&backend| {
            let Some(ms) = latest_ms(backend) else { return true };
            let is_hopeless = ms > MAX_STEP_MS / 10.0 && ms > HOPELESS_RATIO * best_ms;
            let is_slow = ms > best_ms && (ms > MAX_STEP_MS || is_hopeless);
            let has_grown = result.points_of(backend).any(|earlier| ms > MIN_COST_GROWTH * earlier.ms_per_step);
            !(is_slow && has_grown)
        });
    }

    /// Starts to build the next size, if there is one and time for it.
    fn build_next_size(&mut self, machine: &Machine, result: &mut Sweep) -> ControlFlow<()> {
        self.drop_slow_backends(result);
        let expected_end = Instant::now() + TIME_GROWTH * self.size_began.elapsed();
        let has_time = expected_end < self.deadline || result.points.is_empty();
        result.is_cut_short = !has_time && !self.sizes.is_empty();
        if !has_time || self.backends.is_empty() {
            return Break(());
        }
        let Some(size) = self.sizes.pop_front() else { return Break(()) };

        let mut scene = self.scene.clone();
        let build = move |task: &Task| {
            scene.force_size(size)?;
            prepare(scene, task)
        };
        self.phase = Phase::Building(Job::spawn(machine, build));
        self.size_began = Instant::now();
        Continue(())
    }
}
