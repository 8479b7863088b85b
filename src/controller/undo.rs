//! Taking back strokes, and the steps that discard them: starting over, and a change of scene or size.
//!
//! An undo point costs nothing to remember: it is the run's last checkpoint, from which the run catches up.

use std::sync::{Arc, Weak};

use crate::model::{Setup, Snapshot};
use crate::run::Run;

/// The oldest undo points are forgotten beyond this many.
const MAX_POINTS: usize = 100;
/// The oldest undo points are also forgotten while their states hold more words than this. The latest always stays.
const MAX_STATE_WORDS: usize = 64 << 20;

/// A run at one step, to go back to.
pub(super) struct UndoPoint {
    /// Weak, since a set-up is large and the scene rebuilds it.
    setup: Weak<dyn Setup>,
    /// The last checkpoint before `step`.
    pub snapshot: Snapshot,
    pub step: u64,
}

impl UndoPoint {
    fn of(run: &Run) -> Self {
        Self { setup: Arc::downgrade(run.setup()), snapshot: run.snapshot().start, step: run.committed_step() }
    }

    /// Whether `run` can go to this point without building its scene again.
    pub fn has_setup_of(&self, run: &Run) -> bool {
        Weak::ptr_eq(&self.setup, &Arc::downgrade(run.setup()))
    }
}

#[derive(Default)]
pub(super) struct UndoHistory {
    past: Vec<UndoPoint>,
    undone: Vec<UndoPoint>,
}

impl UndoHistory {
    /// Makes the present of `run` a point to go back to.
    pub fn remember(&mut self, run: &Run) {
        self.undone.clear();
        self.past.push(UndoPoint::of(run));
        while self.past.len() > MAX_POINTS || self.past.len() > 1 && self.state_words() > MAX_STATE_WORDS {
            self.past.remove(0);
        }
    }

    /// The words of all remembered states. Points that follow each other closely share one state.
    fn state_words(&self) -> usize {
        let sharing = self.past.chunk_by(|a, b| Arc::ptr_eq(&a.snapshot.state, &b.snapshot.state));
        sharing.map(|points| points[0].snapshot.state.words()).sum()
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.undone.is_empty()
    }

    /// Gives the point to go back to, and keeps the present of `run` for a redo.
    pub fn undo(&mut self, run: &Run) -> Option<UndoPoint> {
        let point = self.past.pop()?;
        self.undone.push(UndoPoint::of(run));
        Some(point)
    }

    /// Gives the point that the last undo left, and keeps the present of `run` for an undo.
    pub fn redo(&mut self, run: &Run) -> Option<UndoPoint> {
        let point = self.undone.pop()?;
        self.past.push(UndoPoint::of(run));
        Some(point)
    }
}
