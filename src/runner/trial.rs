//! Timing one backend on a copy of a run.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde::Serialize;

use super::engine::{Engine, Reply};
use super::host::Start;
use super::pacing::NOMINAL_BATCH_STEPS;
use super::{Machine, Prepared, Stepping, pace};
use crate::model::{Cost, Goal, Passes, Point, Scene, State, usage};
use crate::select::{Auto, Backend, Policy, Thresholds, decide};

const BATCH_BUDGET: Duration = Duration::from_millis(20);
/// So many batches are not counted because a frame was drawn meanwhile, unless they took so many seconds as to dwarf it.
const MOST_RETRIES: u32 = 6;
const LONGEST_RETRIED: f64 = 0.3;
const BATCHES_IN_A_GLANCE: u32 = 6;
/// A glance gives up on a CPU stepper that takes longer than this to get ready.
const LONGEST_PREPARATION: Duration = Duration::from_secs(1);

/// The passes are timed over at most so many steps, and about so long.
const ITEMISED_STEPS: u64 = 30;
const ITEMISED_BUDGET: Duration = Duration::from_millis(100);

/// How long a trial goes on.
#[derive(Clone, Copy, Debug)]
pub enum Plan {
    /// To a goal, keeping the final state.
    Reach(Goal),
    /// For about this long after a warm-up step, and for at least so many batches.
    Measure { duration: Duration, batches: usize },
    /// For about this long, giving up on a CPU step that takes longer.
    Glance(Duration),
    /// So many batches of so many steps, one at a time, each timed by the wall clock until its result is back.
    Rounds { steps: u64, rounds: usize },
}

impl Plan {
    fn batch_budget(self) -> Duration {
        match self {
            Self::Glance(duration) => BATCH_BUDGET.min(duration / BATCHES_IN_A_GLANCE),
            _ => BATCH_BUDGET,
        }
    }
}

/// One pass's part of a step.
#[derive(Clone, Debug, Serialize)]
pub struct PassCost {
    pub name: &'static str,
    pub ms_per_step: f64,
}

/// What a trial found.
pub struct Measured {
    /// In rising order of time per step.
    costs: Vec<Cost>,
    pub state: Option<Arc<State>>,
    /// The scene, with the changes that the trial has made.
    pub scene: Scene,
    /// From the trial's start until the backend could step.
    pub ready_after: Duration,
    passes: Passes,
}

impl Measured {
    /// The time per step that `share` of the steps stayed under: 0.5 gives the median. NaN if none was timed.
    pub fn quantile_ms(&self, share: f64) -> f64 {
        let mut steps_left = share * self.costs.iter().map(|cost| cost.steps as f64).sum::<f64>();
        let reached = self.costs.iter().find(|cost| {
            steps_left -= cost.steps as f64;
            steps_left <= 0.0
        });
        reached.map_or(f64::NAN, |cost| cost.ms_per_step())
    }

    pub fn median_ms(&self) -> f64 {
        self.quantile_ms(0.5)
    }

    pub fn total(&self) -> Cost {
        let mut total = Cost::default();
        self.costs.iter().for_each(|cost| total.add(*cost));
        total
    }

    /// Timing the passes apart slows them, so they give only their shares of the median. In order of first use.
    pub fn passes(&self) -> Vec<PassCost> {
        let total: Duration = self.passes.iter().map(|(_, time)| *time).sum();
        let mut costs: Vec<PassCost> = Vec::new();
        for (path, time) in &self.passes {
            let name = path.rsplit('/').next().unwrap_or(path).trim_end_matches(".wgsl");
            let ms_per_step = self.median_ms() * time.div_duration_f64(total);
            match costs.iter_mut().find(|cost| cost.name == name) {
                Some(cost) => cost.ms_per_step += ms_per_step,
                None => costs.push(PassCost { name, ms_per_step }),
            }
        }
        costs
    }

    pub fn point(&self, machine: &Machine, Prepared { setup, start }: &Prepared, backend: Backend) -> Point {
        let [ms_low, ms_per_step, ms_high] = [0.1, 0.5, 0.9].map(|share| self.quantile_ms(share));
        let situation = machine.situation(setup.workload(start.series.recent()), NOMINAL_BATCH_STEPS, true);
        Point {
            size: setup.outline().size as u64,
            backend,
            ms_per_step,
            ms_low,
            ms_high,
            live_steps: pace(&start.scene, &**setup) / setup.outline().step_time,
            by_rules: Some(
                decide(Policy::Rules, &situation, &Thresholds::default(), &Auto::new([None; _], 0.0)).backend,
            ),
            situation: Some(situation),
        }
    }
}

pub struct Trial {
    pub(super) engine: Engine,
    scene: Scene,
    plan: Plan,
    most_steps: u64,
    costs: Vec<Cost>,
    retries: u32,
    /// When the warm-up step began, and then when it ended.
    since: Option<Instant>,
    created: Instant,
    ready_after: Option<Duration>,
    is_held: bool,
    has_asked_for_state: bool,
    itemises: bool,
    /// At the goal.
    state: Option<Arc<State>>,
}

impl Trial {
    pub fn new(machine: &Machine, prepared: &Prepared, backend: Backend, plan: Plan) -> Result<Self> {
        let Prepared { setup, start } = prepared.clone();
        if backend == Backend::Gpu
            && let Some(obstacle) = machine.gpu_obstacle(&start.scene, &*setup)
        {
            bail!(obstacle);
        }
        let mut scene = start.scene;
        if matches!(plan, Plan::Glance(_)) {
            // Replaying the strokes since a run's checkpoint would cut the few batches of a glance short.
            scene.timeline.plan([]);
        }
        let start = Start { setup, state: start.state, params: scene.params.clone(), all_events: false };
        let mut engine = Engine::new(machine, backend, start)?;
        engine.goes_on = true;
        Ok(Self {
            engine,
            scene,
            plan,
            most_steps: u64::MAX,
            costs: Vec::new(),
            retries: 0,
            since: None,
            created: Instant::now(),
            ready_after: None,
            is_held: false,
            has_asked_for_state: false,
            itemises: false,
            state: None,
        })
    }

    /// With batches as the user wants them, and no longer than a pace allows.
    pub fn stepping(mut self, stepping: Stepping, paced_steps: Option<u64>) -> Self {
        (self.engine.stepping, self.most_steps) = (stepping, paced_steps.unwrap_or(u64::MAX));
        self
    }

    /// After reaching its goal, it times the passes of one more batch.
    pub fn itemised(self, itemises: bool) -> Self {
        Self { itemises, ..self }
    }

    /// It gets ready, but takes no step until it is released.
    pub(super) fn held(self) -> Self {
        Self { is_held: true, ..self }
    }

    pub(super) fn release(&mut self) {
        (self.is_held, self.since) = (false, Some(Instant::now()));
    }

    pub(super) fn is_ready(&self) -> bool {
        self.ready_after.is_some()
    }

    pub fn backend(&self) -> Backend {
        self.engine.backend
    }

    /// The result, once the trial has ended.
    pub(super) fn poll(&mut self) -> Result<Option<Measured>> {
        while let Some(reply) = self.engine.poll()? {
            match reply {
                Reply::Ready => (self.since, self.ready_after) = (Some(Instant::now()), Some(self.created.elapsed())),
                Reply::Advanced(..) if self.state.is_some() => return Ok(Some(self.finish())),
                Reply::Advanced(report, cost) => {
                    if let Some(fault) = report.fault {
                        bail!("{fault}");
                    }
                    if cost.is_some_and(|cost| !cost.warm) {
                        self.since = Some(Instant::now());
                    }
                    let is_disturbed =
                        |cost: Cost| cost.warm && cost.includes_drawing && cost.seconds < LONGEST_RETRIED;
                    if cost.is_some_and(is_disturbed) && self.retries < MOST_RETRIES {
                        (self.retries, self.since) = (self.retries + 1, Some(Instant::now()));
                    } else {
                        self.costs.extend(cost);
                    }
                }
                Reply::State(state) => {
                    (self.state, self.engine.itemises) = (Some(Arc::new(state)), self.itemises);
                    if !self.itemises || self.engine.feed(Goal::default(), ITEMISED_STEPS, ITEMISED_BUDGET) == 0 {
                        return Ok(Some(self.finish()));
                    }
                }
                Reply::Applied | Reply::Frame(..) => {}
            }
        }

        if self.is_held && self.is_ready() {
            return Ok(None);
        }
        self.make_due_changes();

        let elapsed = self.since.map_or(Duration::ZERO, |since| since.elapsed());
        let (goal, is_over) = match self.plan {
            Plan::Reach(goal) => (goal, goal.is_reached(self.engine.step, self.engine.time)),
            Plan::Measure { duration, batches } => (Goal::default(), elapsed >= duration && self.costs.len() > batches),
            Plan::Rounds { rounds, .. } if self.costs.len() > rounds => (Goal::default(), true),
            Plan::Rounds { steps, .. } => {
                if let Some(largest) = self.engine.largest_batch().filter(|_| self.engine.is_idle()) {
                    if steps > largest {
                        return Err(usage(format!(
                            "--batch can be at most {largest} for this scene on {}",
                            self.backend()
                        )));
                    }
                    self.engine.stepping.steps_per_submit = Some(steps);
                    self.engine.submit(steps, Goal::default());
                }
                return Ok(None);
            }
            Plan::Glance(_) if self.since.is_none() && self.backend() != Backend::Gpu => {
                (Goal::default(), self.created.elapsed() > LONGEST_PREPARATION)
            }
            // The GPU's first step may include compiling, and its second may share the device with a frame.
            Plan::Glance(duration) => {
                (Goal::default(), elapsed >= duration && (self.backend() != Backend::Gpu || self.costs.len() > 2))
            }
        };
        if !is_over {
            let goal = goal.at_most(self.scene.timeline.next_step());
            while self.engine.feed(goal, self.most_steps, self.plan.batch_budget()) > 0 {}
        } else if !matches!(self.plan, Plan::Reach(_)) {
            return Ok(Some(self.finish()));
        } else if !std::mem::replace(&mut self.has_asked_for_state, true) {
            self.engine.request_state();
        }
        Ok(None)
    }

    fn make_due_changes(&mut self) {
        while let Some(change) = self.scene.timeline.make_due(self.engine.step, &mut self.scene.params) {
            self.engine.apply(change.edit(&self.scene.params));
        }
    }

    fn finish(&mut self) -> Measured {
        let mut costs = std::mem::take(&mut self.costs);
        if costs.len() > 1 {
            costs.retain(|cost| cost.warm);
        }
        costs.sort_by(|a, b| a.ms_per_step().total_cmp(&b.ms_per_step()));
        let (ready_after, passes) = (self.ready_after.unwrap_or_default(), std::mem::take(&mut self.engine.passes));
        Measured { costs, state: self.state.take(), scene: self.scene.clone(), ready_after, passes }
    }

    pub(super) fn nap(&self) {
        self.engine.wait();
    }

    pub fn wait(mut self) -> Result<Measured> {
        loop {
            match self.poll()? {
                Some(measured) => return Ok(measured),
                None => self.nap(),
            }
        }
    }
}
