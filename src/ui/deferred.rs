//! Work for the panels whose cost grows with the scene. A large scene's goes to a worker, so that frames go on.

use crate::run::{Job, Run};

/// Work on a state with fewer words than this takes well under a frame, so it is done at once.
const MIN_WORDS_FOR_WORKER: usize = 200_000;

/// A result that was computed at once, or that a worker is computing.
pub(super) enum Deferred<T> {
    /// The result is here until it has been taken.
    Done(Option<T>),
    OnWorker(Job<T>),
}

impl<T: Send + 'static> Deferred<T> {
    /// Starts `work`, which looks at the checkpoint of `run`.
    pub fn start(run: &Run, work: impl FnOnce() -> T + Send + 'static) -> Self {
        if run.checkpoint().words() < MIN_WORDS_FOR_WORKER {
            Self::Done(Some(work()))
        } else {
            Self::OnWorker(Job::spawn(run.machine(), |_| Ok(work())))
        }
    }

    /// Blocks until the result is there.
    pub fn wait(self) -> Self {
        match self {
            Self::OnWorker(job) => Self::Done(job.wait().ok()),
            done => done,
        }
    }

    /// Takes the result of the work in `slot` if that has ended, and empties the slot. Until then, keeps frames coming.
    pub fn take_result(slot: &mut Option<Self>, context: &egui::Context) -> Option<T> {
        let result = match slot.as_mut()? {
            Self::Done(result) => result.take(),
            Self::OnWorker(job) => {
                let Some(result) = job.poll() else {
                    context.request_repaint();
                    return None;
                };
                // The job fails only if it panics, and the panic has been printed.
                result.ok()
            }
        };
        *slot = None;
        result
    }
}
