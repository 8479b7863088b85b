//! What is done to a run on its way: strokes of a tool and new values of live parameters, each at its step.
//!
//! A scene with its timeline reruns what the user saw. Saved paint, undo and recovery from a lost device all replay it.

use super::{Action, BrushDab, Edit, Params, Value};

/// One thing that is done to a run between two steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Param {
        key: &'static str,
        value: Value,
    },
    /// A momentary use of a tool, such as a push.
    Action(Action),
    Paint(BrushDab),
}

impl Change {
    /// What a stepper is told, given the parameters after this change.
    pub fn edit(self, params: &Params) -> Edit {
        match self {
            Self::Param { .. } => Edit::Params(params.clone()),
            Self::Action(action) => Edit::Action(action),
            Self::Paint(dab) => Edit::Paint(dab),
        }
    }
}

/// Where a change has come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// It belongs to the scene, and happens again at its step in every run.
    SceneFile,
    /// It was made before the checkpoint that this run continues.
    Checkpoint,
    User,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimedChange {
    /// It is made once this many steps are done.
    pub step: u64,
    pub change: Change,
    pub source: Source,
    /// The parameter's earlier value, once a change of one has been made.
    replaced: Option<Value>,
}

impl TimedChange {
    pub fn new(step: u64, change: Change, source: Source) -> Self {
        Self { step, change, source, replaced: None }
    }

    pub fn is_paint(&self) -> bool {
        matches!(self.change, Change::Paint(_))
    }
}

/// Changes in order of step. The first so many have been made, and the rest are planned.
///
/// Methods that make changes or take them back are given the scene's parameters, and keep those in step.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    changes: Vec<TimedChange>,
    made: usize,
}

impl Timeline {
    pub fn all(&self) -> &[TimedChange] {
        &self.changes
    }

    pub fn made(&self) -> &[TimedChange] {
        &self.changes[..self.made]
    }

    pub fn planned(&self) -> &[TimedChange] {
        &self.changes[self.made..]
    }

    /// The step at which the next planned change is due.
    pub fn next_step(&self) -> Option<u64> {
        self.planned().first().map(|next| next.step)
    }

    pub fn has_paint(&self) -> bool {
        self.changes.iter().any(TimedChange::is_paint)
    }

    /// Whether a tool has been used, other than by the scene's file.
    pub fn has_strokes(&self) -> bool {
        self.changes
            .iter()
            .any(|timed| timed.source != Source::SceneFile && !matches!(timed.change, Change::Param { .. }))
    }

    /// Replaces the planned changes. Those of one step keep their order.
    pub fn plan(&mut self, changes: impl IntoIterator<Item = TimedChange>) {
        self.changes.truncate(self.made);
        self.changes.extend(changes);
        self.changes[self.made..].sort_by_key(|timed| timed.step);
    }

    /// Makes a new change, ahead of the planned ones.
    pub fn make(&mut self, step: u64, change: Change, params: &mut Params) {
        self.changes.insert(self.made, TimedChange::new(step, change, Source::User));
        self.make_next(params);
    }

    /// Makes the next planned change if it is due by `step`, and gives it.
    pub fn make_due(&mut self, step: u64, params: &mut Params) -> Option<Change> {
        let due = self.planned().first().filter(|next| next.step <= step)?.change;
        self.make_next(params);
        Some(due)
    }

    /// Makes every planned change that is due by `step`.
    pub fn make_all_due(&mut self, step: u64, params: &mut Params) {
        while self.make_due(step, params).is_some() {}
    }

    fn make_next(&mut self, params: &mut Params) {
        let next = &mut self.changes[self.made];
        if let Change::Param { key, value } = next.change {
            next.replaced = params.replace(key, value);
        }
        self.made += 1;
    }

    /// Counts the first `count` changes as made before a checkpoint. There must be so many.
    pub fn resume_after(&mut self, count: usize, params: &mut Params) {
        while self.made < count {
            self.changes[self.made].source = Source::Checkpoint;
            self.make_next(params);
        }
    }

    /// Gives a change that has been made the step at which the stepper really took it.
    pub fn correct_step(&mut self, index: usize, step: u64) {
        self.changes[index].step = step;
    }

    /// Takes back all but the first `count` changes, which are then planned again.
    pub fn rewind(&mut self, count: usize, params: &mut Params) {
        while self.made > count {
            self.made -= 1;
            let last = self.changes[self.made];
            if let (Change::Param { key, .. }, Some(earlier)) = (last.change, last.replaced) {
                params.replace(key, earlier);
            }
        }
    }

    /// Drops the planned actions that the user made, and brings their other changes forward to `step`.
    pub fn drop_planned_actions(&mut self, step: u64) {
        let kept = |timed: &TimedChange| match (timed.source, timed.change) {
            (Source::SceneFile, _) => Some(*timed),
            (_, Change::Action(_)) => None,
            _ => Some(TimedChange { step, ..*timed }),
        };
        let planned: Vec<TimedChange> = self.planned().iter().filter_map(kept).collect();
        self.plan(planned);
    }

    /// For a new run: the user's paint and latest parameters hold from step 0, and their actions are dropped.
    pub fn start_over(&mut self, params: &mut Params) {
        self.rewind(0, params);
        for timed in self.changes.iter().filter(|timed| timed.source != Source::SceneFile) {
            if let Change::Param { key, value } = timed.change {
                params.replace(key, value);
            }
        }
        self.changes.retain(|timed| timed.source == Source::SceneFile || timed.is_paint());
        self.drop_planned_actions(0);
    }

    /// Starts over with no paint.
    pub fn clear_paint(&mut self, params: &mut Params) {
        self.start_over(params);
        self.changes.retain(|timed| !timed.is_paint());
    }
}

#[cfg(test)]
mod tests {
    use glam::{DVec3, Vec3};

    use super::*;
    use crate::geometry::Ray;
    use crate::model::Param;

    const G: Param<f64> = Param::real("g", "", [0.0, 1.0, 9.0]).live();
    const PAINT: Change = Change::Paint(BrushDab { tool: 0, centre: DVec3::ZERO, radius: 1.0 });
    const PUSH: Change = Change::Action(Action {
        tool: 0,
        ray: Ray { origin: Vec3::ZERO, direction: Vec3::X },
        radius: 1.0,
        velocity: Vec3::ZERO,
        seconds: 0.0,
    });

    fn set_g(value: f64) -> Change {
        Change::Param { key: "g", value: Value::Real(value) }
    }

    #[test]
    fn rewinding_restores_the_parameters_and_plans_the_changes_again() {
        let (mut timeline, mut params) = (Timeline::default(), Params::defaults(&[G.spec]));
        timeline.make(5, set_g(2.0), &mut params);
        timeline.make(9, set_g(3.0), &mut params);
        timeline.rewind(1, &mut params);
        assert_eq!((params.get(G), timeline.make_due(8, &mut params)), (2.0, None));
        assert_eq!((timeline.make_due(9, &mut params), params.get(G)), (Some(set_g(3.0)), 3.0));
    }

    #[test]
    fn starting_over_keeps_the_paint_the_parameters_and_the_files_own_changes() {
        let (mut timeline, mut params) = (Timeline::default(), Params::defaults(&[G.spec]));
        timeline.plan([TimedChange::new(2, PUSH, Source::SceneFile)]);
        timeline.make_due(2, &mut params);
        for (step, change) in [(3, PUSH), (4, set_g(2.0)), (5, PAINT)] {
            timeline.make(step, change, &mut params);
        }
        timeline.start_over(&mut params);
        let planned: Vec<_> = timeline.planned().iter().map(|timed| (timed.step, timed.change)).collect();
        assert_eq!((planned, params.get(G)), (vec![(0, PAINT), (2, PUSH)], 2.0));
    }
}
