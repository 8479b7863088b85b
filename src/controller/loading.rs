//! Building a scene on a worker, while the present run goes on.

use std::time::Instant;

use anyhow::Result;

use super::command::Notice;
use crate::model::{InputReport, Scene, Snapshot, Stage, Task, check_memory_with_gpu};
use crate::run::{Job, Machine, Prepared, prepare, prepare_to_resume};
use crate::select::Backend;

/// The user is warned of a scene that is built more than this many times as large as was asked.
const MAX_UNREMARKED_GROWTH: u64 = 2;

/// What a scene is being built for, which decides how it replaces the run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// The scene opens under the user's policy and thresholds.
    Open,
    /// The scene brings its own policy and thresholds, and plays.
    OpenAndPlay,
    /// The running scene with another layout. Undo goes back to the one before.
    EditLayout,
    /// An undo brings it back, and it then catches up to this step.
    UndoTo(u64),
}

/// A scene that is being built. Dropping it cancels that.
pub(super) struct Loading {
    pub scene: Scene,
    pub purpose: Purpose,
    pub began: Instant,
    job: Job<Prepared>,
}

impl Loading {
    /// Builds `scene` to start from step 0. With `must_fit_gpu`, the host's memory must also hold the GPU's buffers.
    /// `forced` is the backend that the user has named, if any.
    pub fn from_start(
        machine: &Machine,
        mut scene: Scene,
        purpose: Purpose,
        forced: Option<Backend>,
        must_fit_gpu: bool,
    ) -> Self {
        scene.start_over();
        let to_build = scene.clone();
        let build = move |task: &Task| {
            if must_fit_gpu {
                check_memory_with_gpu(&to_build)?;
            }
            prepare(to_build, &task.for_backend(forced))
        };
        Self { scene, purpose, began: Instant::now(), job: Job::spawn(machine, build) }
    }

    /// Builds the scene of `snapshot`, to go on from there.
    pub fn from_snapshot(machine: &Machine, snapshot: Snapshot, purpose: Purpose, forced: Option<Backend>) -> Self {
        let scene = snapshot.scene.clone();
        let job = Job::spawn(machine, move |task| prepare_to_resume(snapshot, &task.for_backend(forced)));
        Self { scene, purpose, began: Instant::now(), job }
    }

    pub fn is_for_undo(&self) -> bool {
        matches!(self.purpose, Purpose::UndoTo(_))
    }

    /// What the worker is doing now.
    pub fn stage(&self) -> Stage {
        self.job.stage()
    }

    /// The result, if the building has ended. Only one call gets it.
    pub fn poll(&self) -> Option<Result<Prepared>> {
        self.job.poll()
    }
}

/// What the user should hear about a scene that has just been built. What it shares with the `known` report has been
/// said already.
pub(super) fn opening_notices(prepared: &Prepared, known: &InputReport) -> Vec<Notice> {
    let description = prepared.setup.description();
    let scene = &prepared.start.scene;
    let mut notices = Vec::new();

    let follows_size = description.mesh.file_elements.is_none() && scene.size_override().is_none();
    if follows_size && description.size as u64 > MAX_UNREMARKED_GROWTH * scene.size {
        notices.push(Notice::Warning(format!(
            "the size is {} rather than {}, the smallest that resolves this scene's shape",
            description.size, scene.size
        )));
    }
    let new_tables = description.input.tables.iter().filter(|table| !known.tables.contains(table));
    notices.extend(new_tables.map(|table| Notice::Remark(table.sentence())));
    let new_warnings = prepared.warnings().into_iter().filter(|warning| !known.warnings.contains(warning));
    notices.extend(new_warnings.map(Notice::Warning));
    notices
}
