//! The system's file dialog. Its future is polled from the window's loop, so that the window keeps running meanwhile.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use crate::sims::SIMULATIONS;
use crate::ui::{PathPurpose, Request};

type PendingChoice = Pin<Box<dyn Future<Output = Option<rfd::FileHandle>>>>;

pub struct FileDialog {
    purpose: PathPurpose,
    choice: PendingChoice,
}

impl FileDialog {
    pub fn open(purpose: PathPurpose) -> Self {
        let dialog = rfd::AsyncFileDialog::new();
        let choice: PendingChoice = match purpose {
            PathPurpose::Open => {
                let label = "Meshes, clouds, networks, scenes, checkpoints and tables";
                Box::pin(dialog.add_filter(label, &openable_extensions()).pick_file())
            }
            PathPurpose::Overlay(_) => Box::pin(dialog.pick_file()),
            PathPurpose::SaveScene | PathPurpose::SaveCheckpoint | PathPurpose::Video | PathPurpose::TourVideo => {
                Box::pin(dialog.save_file())
            }
            PathPurpose::Export | PathPurpose::ExportFrames => Box::pin(dialog.pick_folder()),
        };
        Self { purpose, choice }
    }

    /// Ready once the dialog has closed, with the request for the chosen path, or `None` if nothing was chosen.
    pub fn poll(&mut self) -> Poll<Option<Request>> {
        let chosen = std::task::ready!(self.choice.as_mut().poll(&mut Context::from_waker(Waker::noop())));
        Poll::Ready(chosen.map(|file| self.purpose.request(file.path().to_owned())))
    }
}

/// The extensions of inputs, scene files and checkpoints, each in lower and upper case.
fn openable_extensions() -> Vec<String> {
    let inputs = SIMULATIONS.iter().flat_map(|simulation| simulation.info().input_extensions);
    let extensions = inputs.chain(&["toml", "tandem"]);
    extensions.flat_map(|extension| [extension.to_string(), extension.to_uppercase()]).collect()
}
