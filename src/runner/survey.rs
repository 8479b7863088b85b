//! Timing scenes over their sizes within a budget, without blocking: the crossover chart, calibration and the report.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::engine::Stepping;
use super::job::sleep_briefly;
use super::pacing::NOMINAL_BATCH_STEPS;
use super::parity::{Finding, Parity};
use super::work::Work;
use super::{Job, Machine, Plan, Prepared, Trial, prepare};
use crate::model::{Scene, Sweep};
use crate::select::{Backend, Profile};

/// Each size is this many times the last, and is taken to need up to the second factor as long.
const GROWTH: u64 = 4;
const COST_GROWTH: u32 = 3;
const PLAN: Plan = Plan::Measure { duration: Duration::from_millis(120), batches: 2 };
/// A backend is dropped once a step takes so long, unless it is the best; or a tenth of that, if it is hopeless too.
const LONG_STEP_MS: f64 = 100.0;
const HOPELESS: f64 = 30.0;
/// But not before its cost has grown by this factor.
const CLEAR_GROWTH: f64 = 2.0;
/// A scene with no range of its own is timed from this many times under its size to as many over.
const USUAL_SPREAD: u64 = 64;

/// What a survey is for, which sets its length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    Crossover,
    Calibration,
    Report,
    Tour,
}

impl Aim {
    pub fn usual_budget(self) -> Duration {
        Duration::from_secs(match self {
            Self::Crossover | Self::Tour => 20,
            Self::Calibration => 40,
            Self::Report => 90,
        })
    }
}

enum Phase {
    Checking(Box<Parity>),
    Building(Job<Prepared>),
    /// With the backends that are still to be timed.
    Timing(Box<(Prepared, Trial)>, Vec<Backend>),
}

/// The scene that is being swept.
struct Current {
    scene: Scene,
    sizes: VecDeque<u64>,
    backends: Vec<Backend>,
    phase: Phase,
    /// Of the work on the present size.
    since: Instant,
    deadline: Instant,
    work: Option<Work>,
}

pub struct Survey {
    pub aim: Aim,
    /// The last is still growing, until the survey is done.
    pub sweeps: Vec<Sweep>,
    machine: Machine,
    waiting: VecDeque<Scene>,
    current: Option<Current>,
    started: Instant,
    budget: Duration,
}

impl Survey {
    pub fn new(machine: &Machine, aim: Aim, scenes: Vec<Scene>, budget: Duration) -> Self {
        Self {
            aim,
            sweeps: Vec::new(),
            machine: machine.clone(),
            waiting: scenes.into(),
            current: None,
            started: Instant::now(),
            budget,
        }
    }

    pub fn is_done(&self) -> bool {
        self.current.is_none() && self.waiting.is_empty()
    }

    /// From 0 to 1, roughly.
    pub fn progress(&self) -> f32 {
        let by_scenes =
            self.sweeps.len().saturating_sub(1) as f32 / (self.sweeps.len() + self.waiting.len()).max(1) as f32;
        if self.is_done() { 1.0 } else { self.started.elapsed().div_duration_f32(self.budget).clamp(by_scenes, 1.0) }
    }

    /// What it finds also goes into `profile`.
    pub fn poll(&mut self, profile: &mut Profile) {
        if self.current.is_none() {
            self.begin_scene();
        }
        let Some((current, sweep)) = self.current.as_mut().zip(self.sweeps.last_mut()) else { return };
        if current.advance(&self.machine, sweep, profile).is_none() {
            self.current = None;
        } else if Instant::now() > current.deadline && sweep.points.len() >= current.backends.len() {
            sweep.is_cut_short = true;
            self.current = None;
        }
    }

    /// Each scene has an equal share of the time that is left.
    fn begin_scene(&mut self) {
        let share = self.budget.saturating_sub(self.started.elapsed()) / self.waiting.len().max(1) as u32;
        let Some(scene) = self.waiting.pop_front() else { return };
        let info = scene.simulation.info();
        let [smallest, largest] =
            scene.survey.unwrap_or([scene.size / USUAL_SPREAD, scene.size.saturating_mul(USUAL_SPREAD)]);
        let sizes = std::iter::successors(Some(smallest.max(info.smallest_size)), |size| size.checked_mul(GROWTH));
        let gpu_obstacle =
            self.machine.gpu.as_ref().err().map(|reason| reason.split(". ").next().unwrap_or(reason).to_owned());
        let backends = Backend::with_gpu_if(gpu_obstacle.is_none());
        self.sweeps.push(Sweep {
            scene: scene.name.clone(),
            title: scene.title.clone(),
            items: info.items.to_owned(),
            gpu_obstacle,
            ..Sweep::default()
        });
        // Large sizes may take other code, and matter more.
        let mut checked = scene.clone();
        checked.size = largest;
        self.current = Some(Current {
            sizes: sizes.take_while(|size| *size <= largest).collect(),
            backends: backends.to_vec(),
            phase: Phase::Checking(Box::new(Parity::new(&self.machine, &checked, backends))),
            since: Instant::now(),
            deadline: Instant::now() + share,
            work: None,

            scene,
        });
    }

    pub(super) fn trial(&self) -> Option<&Trial> {
        match &self.current.as_ref()?.phase {
            Phase::Timing(timed, _) => Some(&timed.1),
            Phase::Checking(_) | Phase::Building(_) => None,
        }
    }

    /// Sleeps until there may be something new.
    pub fn nap(&self) {
        self.trial().map_or_else(sleep_briefly, Trial::nap);
    }
}

impl Current {
    /// `None` once the scene is done.
    fn advance(&mut self, machine: &Machine, sweep: &mut Sweep, profile: &mut Profile) -> Option<()> {
        let (prepared, mut backends) = match &mut self.phase {
            Phase::Checking(parity) => {
                let Some(finding) = parity.poll() else { return Some(()) };
                match finding {
                    Finding::Difference { kind, difference } => {
                        sweep.max_difference = Some(difference);
                        profile.gpu_differences.extend(machine.gpu.is_ok().then_some((kind, difference)));
                    }
                    Finding::Failure(reason) => {
                        sweep.gpu_obstacle = Some(reason);
                        self.backends.pop();
                    }
                    Finding::Nothing => {}
                }
                self.since = Instant::now();
                return self.next_size(machine, sweep);
            }
            Phase::Building(job) => {
                let Some(built) = job.poll() else { return Some(()) };
                // A size that is refused ends the sweep.
                let prepared = built.ok()?;
                if sweep.points.last().is_some_and(|last| last.size >= prepared.setup.outline().size as u64) {
                    return self.next_size(machine, sweep);
                }
                self.work =
                    Some(Work::new(&self.scene, prepared.setup.outline(), NOMINAL_BATCH_STEPS, Stepping::default()));
                (prepared, self.backends.clone())
            }
            Phase::Timing(timed, backends) => {
                let (prepared, trial) = &mut **timed;
                let Some(result) = trial.poll().transpose() else { return Some(()) };
                match result.map(|measured| measured.point(machine, prepared, trial.backend())) {
                    Ok(point) if point.ms_per_step > 0.0 => {
                        self.work.as_ref()?.record(profile, point.backend, point.ms_per_step / 1e3);
                        sweep.points.push(point);
                    }
                    _ => self.backends.retain(|backend| *backend != trial.backend()),
                }
                (prepared.clone(), std::mem::take(backends))
            }
        };
        while !backends.is_empty() {
            let backend = backends.remove(0);
            match Trial::new(machine, &prepared, backend, PLAN) {
                Ok(trial) => {
                    self.phase = Phase::Timing(Box::new((prepared, trial)), backends);
                    return Some(());
                }
                Err(obstacle) => sweep.gpu_obstacle = Some(format!("{obstacle:#}")),
            }
        }
        self.next_size(machine, sweep)
    }

    fn next_size(&mut self, machine: &Machine, sweep: &mut Sweep) -> Option<()> {
        let latest = |backend: Backend| sweep.of(backend).next_back().map(|point| point.ms_per_step);
        let best = self.backends.iter().copied().filter_map(latest).fold(f64::INFINITY, f64::min);
        let is_slow = |ms: f64| ms > best && (ms > LONG_STEP_MS || ms > LONG_STEP_MS / 10.0 && ms > HOPELESS * best);
        // A GPU may be slow at a small size only because it is far from full.
        let has_grown =
            |backend: Backend, ms: f64| sweep.of(backend).any(|earlier| ms > CLEAR_GROWTH * earlier.ms_per_step);
        self.backends.retain(|&backend| !latest(backend).is_some_and(|ms| is_slow(ms) && has_grown(backend, ms)));
        let has_time = Instant::now() + COST_GROWTH * self.since.elapsed() < self.deadline || sweep.points.is_empty();
        sweep.is_cut_short = !has_time && !self.sizes.is_empty();
        let (size, mut scene) =
            (self.sizes.pop_front().filter(|_| has_time && !self.backends.is_empty())?, self.scene.clone());
        let build = move |task: &_| scene.force_size(size).and_then(|()| prepare(scene, task));
        (self.phase, self.since) = (Phase::Building(Job::spawn(machine, build)), Instant::now());
        Some(())
    }
}
