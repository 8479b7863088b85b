//! Timing one backend on a copy of a run.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use super::engine::{Engine, Reply, Start};
use super::{Machine, Prepared};
use crate::model::{Cost, Goal, State};
use crate::select::Backend;

const BATCH_BUDGET: Duration = Duration::from_millis(20);
/// A glance gives up on a CPU stepper that takes longer than this to get ready.
const LONGEST_PREPARATION: Duration = Duration::from_secs(1);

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

/// What a trial found.
pub struct Measured {
    /// In rising order of time per step.
    costs: Vec<Cost>,
    pub state: Option<Arc<State>>,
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
}

pub struct Trial {
    engine: Engine,
    plan: Plan,
    costs: Vec<Cost>,
    /// When the warm-up step began, and then when it ended.
    since: Option<Instant>,
    created: Instant,
    has_asked_for_state: bool,
}

impl Trial {
    pub fn new(machine: &Machine, prepared: &Prepared, backend: Backend, plan: Plan) -> Result<Self> {
        let Prepared { setup, start } = prepared.clone();
        let start = Start { setup, state: start.state, params: start.scene.params, all_events: false };
        Ok(Self {
            engine: Engine::new(machine, backend, start)?,
            plan,
            costs: Vec::new(),
            since: None,
            created: Instant::now(),
            has_asked_for_state: false,
        })
    }

    pub fn backend(&self) -> Backend {
        self.engine.backend
    }

    /// The result, once the trial has ended.
    pub(super) fn poll(&mut self) -> Result<Option<Measured>> {
        while let Some(reply) = self.engine.poll()? {
            match reply {
                Reply::Ready => self.since = Some(Instant::now()),
                Reply::Advanced(report, mut cost) => {
                    if let Some(fault) = report.fault {
                        bail!("{fault}");
                    }
                    if let (Plan::Rounds { .. }, Some(cost), Some(since)) = (self.plan, &mut cost, self.since) {
                        cost.seconds = since.elapsed().as_secs_f64();
                    }
                    if cost.is_some_and(|cost| !cost.warm) {
                        self.since = Some(Instant::now());
                    }
                    self.costs.extend(cost);
                }
                Reply::State(state) => return Ok(Some(self.finish(Some(state)))),
                Reply::Frame(..) => {}
            }
        }

        let elapsed = self.since.map_or(Duration::ZERO, |since| since.elapsed());
        let (goal, is_over) = match self.plan {
            Plan::Reach(goal) => (goal, goal.is_reached(self.engine.step, self.engine.time)),
            Plan::Measure { duration, batches } => (Goal::default(), elapsed >= duration && self.costs.len() > batches),
            Plan::Rounds { rounds, .. } if self.costs.len() > rounds => (Goal::default(), true),
            Plan::Rounds { steps, .. } => {
                if let Some(largest) = self.engine.largest_batch().filter(|_| self.engine.is_idle()) {
                    ensure!(
                        steps <= largest,
                        "a batch of this scene holds at most {largest} steps on {}",
                        self.backend()
                    );
                    self.since = Some(Instant::now());
                    self.engine.submit(steps, Goal::default());
                }
                return Ok(None);
            }
            Plan::Glance(_) if self.since.is_none() && self.backend() != Backend::Gpu => {
                (Goal::default(), self.created.elapsed() > LONGEST_PREPARATION)
            }
            // The GPU's first step may include compiling, so it always gets a second.
            Plan::Glance(duration) => {
                (Goal::default(), elapsed >= duration && (self.backend() != Backend::Gpu || self.costs.len() > 1))
            }
        };
        if !is_over {
            while self.engine.feed(goal, u64::MAX, BATCH_BUDGET) > 0 {}
        } else if !matches!(self.plan, Plan::Reach(_)) {
            return Ok(Some(self.finish(None)));
        } else if !std::mem::replace(&mut self.has_asked_for_state, true) {
            self.engine.request_state();
        }
        Ok(None)
    }

    fn finish(&mut self, state: Option<State>) -> Measured {
        let mut costs = std::mem::take(&mut self.costs);
        if costs.len() > 1 {
            costs.retain(|cost| cost.warm);
        }
        costs.sort_by(|a, b| a.ms_per_step().total_cmp(&b.ms_per_step()));
        Measured { costs, state: state.map(Arc::new) }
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
