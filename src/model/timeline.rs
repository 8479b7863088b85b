//! What is done to a run on its way: strokes of a tool and new values of live parameters, each at its step.
//!
//! A scene with its timeline reruns what the user saw. Saved paint, undo and recovery from a lost device all replay it.

use super::edit::{Action, BrushDab, Edit};
use super::param_spec::Value;
use super::params::Params;

/// One thing that is done to a run between two steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    /// A new value of a live parameter.
    Param { key: &'static str, value: Value },
    /// A momentary use of a tool, such as a push.
    Action(Action),
    /// A dab of a tool whose strokes stay with the scene when the run starts over.
    Paint(BrushDab),
}

impl Change {
    /// The edit that makes this change in a stepper. `params` must already include the change.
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
pub enum ChangeSource {
    /// The change belongs to the scene's file, and happens again at its step in every run.
    SceneFile,
    /// The change was made before the checkpoint that this run continues.
    Checkpoint,
    /// The user made the change in this session.
    User,
}

/// A change, with when it is made and where it came from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimedChange {
    /// The change is made once this many steps are done.
    pub step: u64,
    pub change: Change,
    pub source: ChangeSource,
    /// For a change of a parameter that has been made: the value that it replaced, which rewinding restores.
    previous_value: Option<Value>,
}

impl TimedChange {
    pub fn new(step: u64, change: Change, source: ChangeSource) -> Self {
        Self { step, change, source, previous_value: None }
    }

    pub fn is_paint(&self) -> bool {
        matches!(self.change, Change::Paint(_))
    }
}

/// A run's changes in order of step. Those that have been *made* come first, and the rest are *planned*.
///
/// Methods that make changes or take them back are given the scene's parameters, and update them to match. They do not
/// reach the stepper: the caller sends it each [`Change::edit`].
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    changes: Vec<TimedChange>,
    made_count: usize,
}

impl Timeline {
    /// The changes that have been made, followed by the planned ones.
    pub fn all(&self) -> &[TimedChange] {
        &self.changes
    }

    /// The changes that have been made.
    pub fn made(&self) -> &[TimedChange] {
        &self.changes[..self.made_count]
    }

    /// The changes that are still to be made.
    pub fn planned(&self) -> &[TimedChange] {
        &self.changes[self.made_count..]
    }

    /// The step at which the next planned change is due.
    pub fn next_step(&self) -> Option<u64> {
        self.planned().first().map(|next| next.step)
    }

    /// Whether any change, made or planned, is paint.
    pub fn has_paint(&self) -> bool {
        self.changes.iter().any(TimedChange::is_paint)
    }

    /// Whether a tool has been used, other than by the scene's file.
    pub fn has_strokes(&self) -> bool {
        self.changes
            .iter()
            .any(|timed| timed.source != ChangeSource::SceneFile && !matches!(timed.change, Change::Param { .. }))
    }

    /// Replaces the planned changes with `changes`, sorted by step. Those of one step keep their order.
    pub fn plan(&mut self, changes: impl IntoIterator<Item = TimedChange>) {
        self.changes.truncate(self.made_count);
        self.changes.extend(changes);
        self.changes[self.made_count..].sort_by_key(|timed| timed.step);
    }

    /// Makes a new change of the user's at `step`, ahead of the planned ones.
    pub fn make(&mut self, step: u64, change: Change, params: &mut Params) {
        self.changes.insert(self.made_count, TimedChange::new(step, change, ChangeSource::User));
        self.make_next(params);
    }

    /// Makes the next planned change if it is due by `step`, and returns it.
    pub fn make_due(&mut self, step: u64, params: &mut Params) -> Option<Change> {
        let next = *self.planned().first()?;
        if next.step > step {
            return None;
        }
        self.make_next(params);
        Some(next.change)
    }

    /// Makes every planned change that is due by `step`.
    pub fn make_all_due(&mut self, step: u64, params: &mut Params) {
        while self.make_due(step, params).is_some() {}
    }

    fn make_next(&mut self, params: &mut Params) {
        let next = &mut self.changes[self.made_count];
        if let Change::Param { key, value } = next.change {
            next.previous_value = params.replace(key, value);
        }
        self.made_count += 1;
    }

    /// Makes the first `count` changes, and marks them as made before a checkpoint. Panics if there are fewer.
    pub fn resume_after(&mut self, count: usize, params: &mut Params) {
        while self.made_count < count {
            self.changes[self.made_count].source = ChangeSource::Checkpoint;
            self.make_next(params);
        }
    }

    /// Records the `step` at which the stepper really took the change that has this `index`.
    pub fn correct_step(&mut self, index: usize, step: u64) {
        self.changes[index].step = step;
    }

    /// Takes back every change after the first `count`. Those taken back are planned again.
    pub fn rewind(&mut self, count: usize, params: &mut Params) {
        while self.made_count > count {
            self.made_count -= 1;
            let last = self.changes[self.made_count];
            if let (Change::Param { key, .. }, Some(previous)) = (last.change, last.previous_value) {
                params.replace(key, previous);
            }
        }
    }

    /// Drops the user's planned actions, and moves their other planned changes to `step`. The changes of the scene's
    /// file stay as they are.
    pub fn drop_planned_actions(&mut self, step: u64) {
        let kept = |timed: &TimedChange| match (timed.source, timed.change) {
            (ChangeSource::SceneFile, _) => Some(*timed),
            (_, Change::Action(_)) => None,
            _ => Some(TimedChange { step, ..*timed }),
        };
        let planned: Vec<TimedChange> = self.planned().iter().filter_map(kept).collect();
        self.plan(planned);
    }

    /// Prepares for a new run: the user's paint and latest parameters hold from step 0, and their actions are dropped.
    pub fn start_over(&mut self, params: &mut Params) {
        self.rewind(0, params);
        for timed in self.changes.iter().filter(|timed| timed.source != ChangeSource::SceneFile) {
            if let Change::Param { key, value } = timed.change {
                params.replace(key, value);
            }
        }
        self.changes.retain(|timed| timed.source == ChangeSource::SceneFile || timed.is_paint());
        self.drop_planned_actions(0);
    }

    /// Drops the planned changes of parameters that `params` lacks.
    pub fn drop_changes_outside(&mut self, params: &Params) {
        let is_known =
            |timed: &&TimedChange| !matches!(timed.change, Change::Param { key, .. } if params.find(key).is_none());
        self.plan(Vec::from_iter(self.planned().iter().filter(is_known).copied()));
    }

    /// Prepares for a new run as [`Self::start_over`] does, and drops all paint, including that of the scene's file.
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
    use crate::model::param::Param;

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
        let mut timeline = Timeline::default();
        let mut params = Params::defaults(&[G.spec]);
        timeline.make(5, set_g(2.0), &mut params);
        timeline.make(9, set_g(3.0), &mut params);
        timeline.rewind(1, &mut params);
        assert_eq!(params.get(G), 2.0);
        assert_eq!(timeline.make_due(8, &mut params), None);
        assert_eq!(timeline.make_due(9, &mut params), Some(set_g(3.0)));
        assert_eq!(params.get(G), 3.0);
    }

    #[test]
    fn starting_over_keeps_the_paint_the_parameters_and_the_files_own_changes() {
        let mut timeline = Timeline::default();
        let mut params = Params::defaults(&[G.spec]);
        timeline.plan([TimedChange::new(2, PUSH, ChangeSource::SceneFile)]);
        timeline.make_due(2, &mut params);
        for (step, change) in [(3, PUSH), (4, set_g(2.0)), (5, PAINT)] {
            timeline.make(step, change, &mut params);
        }
        timeline.start_over(&mut params);
        let planned: Vec<_> = timeline.planned().iter().map(|timed| (timed.step, timed.change)).collect();
        assert_eq!(planned, [(0, PAINT), (2, PUSH)]);
        assert_eq!(params.get(G), 2.0);
    }
}
