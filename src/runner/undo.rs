//! Taking back strokes, and the steps that discard them: starting over, and a change of scene or size.
//!
//! A moment costs nothing to remember: it is the run's last checkpoint, from which the run catches up.

use std::sync::{Arc, Weak};

use anyhow::Result;

use super::{Mode, Notice, Run, Runner};
use crate::model::{Setup, Snapshot};

/// Older moments are forgotten beyond this many, or beyond so many words of state. The latest always stays.
const MAX_MOMENTS: usize = 100;
const MAX_STATE_WORDS: usize = 64 << 20;

/// A run at one step, to go back to.
pub(super) struct Moment {
    /// Weak, since a set-up is large and the scene rebuilds it.
    setup: Weak<dyn Setup>,
    snapshot: Snapshot,
    step: u64,
}

impl Moment {
    pub fn of(run: &Run) -> Self {
        let step = run.engine.step_after_batches().max(run.catches_up_to);
        Self { setup: Arc::downgrade(&run.setup), snapshot: run.snapshot().start, step }
    }
}

#[derive(Default)]
pub(super) struct UndoHistory {
    past: Vec<Moment>,
    undone: Vec<Moment>,
}

impl UndoHistory {
    pub fn remember(&mut self, moment: Moment) {
        self.undone.clear();
        self.past.push(moment);
        while self.past.len() > MAX_MOMENTS || self.past.len() > 1 && self.state_words() > MAX_STATE_WORDS {
            self.past.remove(0);
        }
    }

    /// Moments that follow each other closely share one state.
    fn state_words(&self) -> usize {
        let sharing = self.past.chunk_by(|a, b| Arc::ptr_eq(&a.snapshot.state, &b.snapshot.state));
        sharing.map(|moments| moments[0].snapshot.state.words()).sum()
    }
}

impl Runner {
    pub fn can_undo(&self) -> bool {
        !self.undo_history.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.undo_history.undone.is_empty()
    }

    /// The present, if it holds strokes or paint that are about to be discarded.
    pub(super) fn moment_with_strokes(&self) -> Option<Moment> {
        let run = self.run().filter(|_| matches!(self.mode, Mode::Watched))?;
        (run.scene.timeline.has_strokes() || run.scene.timeline.has_paint()).then(|| Moment::of(run))
    }

    pub(super) fn undo(&mut self) -> Result<()> {
        self.travel(|history| (&mut history.past, &mut history.undone), "there is nothing to undo")
    }

    pub(super) fn redo(&mut self) -> Result<()> {
        self.travel(|history| (&mut history.undone, &mut history.past), "there is nothing to redo")
    }

    /// Goes to the last moment of one list, and leaves the present on the other.
    fn travel(
        &mut self,
        lists: fn(&mut UndoHistory) -> (&mut Vec<Moment>, &mut Vec<Moment>),
        if_empty: &str,
    ) -> Result<()> {
        // A scene that is still being built has replaced nothing yet, so dropping it is the whole of the undo.
        if self.opening.is_some() {
            self.opening.take_if(|opening| opening.undoes_to.is_none());
            return Ok(());
        }
        let (Some(decision), Some(run)) = (self.decision(), self.run.as_mut()) else { return Ok(()) };
        let (source, target) = lists(&mut self.undo_history);
        let Some(Moment { setup, snapshot, step }) = source.pop() else {
            self.notices.push(Notice::Remark(if_empty.to_owned()));
            return Ok(());
        };
        target.push(Moment::of(run));
        log::info!("going back to step {step} of {}", snapshot.scene.name);
        if Weak::ptr_eq(&setup, &Arc::downgrade(&run.setup)) {
            run.go_to(snapshot, &decision)?;
            run.catches_up_to = step;
        } else {
            self.resume(snapshot, Some(step));
        }
        Ok(())
    }
}
