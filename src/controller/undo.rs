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
/// The points of this many scenes may fill [`MAX_STATE_WORDS`]: the one that was worked on last, and the one before it.
const RECENT_SCENES: usize = 2;
/// The points of earlier scenes share this many words, so that a long session does not fill up with closed scenes.
const MAX_EARLIER_STATE_WORDS: usize = 4 << 20;

/// A run at one step, to go back to.
#[derive(Clone)]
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

/// The words of the states of `points`. Points that follow each other closely share one state.
fn state_words(points: &[UndoPoint]) -> usize {
    let sharing = points.chunk_by(|a, b| Arc::ptr_eq(&a.snapshot.state, &b.snapshot.state));
    sharing.map(|points| points[0].snapshot.state.words()).sum()
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Undo,
    Redo,
}

#[derive(Default)]
pub(super) struct UndoHistory {
    past: Vec<UndoPoint>,
    undone: Vec<UndoPoint>,
    /// The point that the run is on its way to, which may take a rebuild.
    destination: Option<(Direction, UndoPoint)>,
}

impl UndoHistory {
    /// Makes the present of `run` a point to go back to.
    pub fn remember(&mut self, run: &Run) {
        self.undone.clear();
        self.past.push(UndoPoint::of(run));
        while self.past.len() > 1 && self.is_overfull() {
            self.past.remove(0);
        }
    }

    fn is_overfull(&self) -> bool {
        let by_scene = self.past.chunk_by(|a, b| a.snapshot.scene.name == b.snapshot.scene.name);
        let earlier_words: usize = by_scene.rev().skip(RECENT_SCENES).map(state_words).sum();
        self.past.len() > MAX_POINTS
            || state_words(&self.past) > MAX_STATE_WORDS
            || earlier_words > MAX_EARLIER_STATE_WORDS
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.undone.is_empty()
    }

    /// The list that a move in `direction` takes its point from.
    fn source(&mut self, direction: Direction) -> &mut Vec<UndoPoint> {
        match direction {
            Direction::Undo => &mut self.past,
            Direction::Redo => &mut self.undone,
        }
    }

    /// Gives the next point in `direction`. Follow it with [`Self::finish_move`] or [`Self::abandon_move`].
    pub fn begin_move(&mut self, direction: Direction) -> Option<UndoPoint> {
        let point = self.source(direction).pop()?;
        self.destination = Some((direction, point.clone()));
        Some(point)
    }

    /// Keeps the present of `run`, which is about to be left, for a move in the other direction.
    pub fn finish_move(&mut self, run: &Run) {
        match self.destination.take() {
            Some((Direction::Undo, _)) => self.undone.push(UndoPoint::of(run)),
            Some((Direction::Redo, _)) => self.past.push(UndoPoint::of(run)),
            None => {}
        }
    }

    /// Puts back the point of a move that was cancelled or has failed, if there is one.
    pub fn abandon_move(&mut self) {
        if let Some((direction, point)) = self.destination.take() {
            self.source(direction).push(point);
        }
    }
}
