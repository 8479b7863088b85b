//! What the window does in the background: saving, exporting and waiting for the system's file dialog.

use std::path::Path;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use super::messages::report;
use super::saving::Saving;
use crate::gpu::Pending;
use crate::runner::{Command, Job, Runner};
use crate::sims::SIMULATIONS;
use crate::store;
use crate::ui::{Dialog, Panels, Purpose, Request, Severity};
use crate::view::Picture;

type Browsing = Pin<Box<dyn Future<Output = Option<rfd::FileHandle>>>>;

#[derive(Default)]
pub struct Chores {
    savings: Vec<Saving>,
    screenshots: Vec<Pending<Picture>>,
    /// Each ends in a message for the user.
    writing: Vec<Job<String>>,
    browsing: Option<(Purpose, Browsing)>,
    inspecting: Option<Job<Dialog>>,
}

impl Chores {
    /// Whether a file is still to be written.
    pub fn are_writing(&self) -> bool {
        !self.savings.is_empty() || !self.screenshots.is_empty() || !self.writing.is_empty()
    }

    pub fn are_underway(&self) -> bool {
        self.are_writing() || self.browsing.is_some() || self.inspecting.is_some()
    }

    pub fn save(&mut self, saving: Saving, runner: &mut Runner) {
        runner.send(Command::Checkpoint);
        self.savings.push(saving);
    }

    pub fn save_screenshot(&mut self, picture: Pending<Picture>) {
        self.screenshots.push(picture);
    }

    pub fn inspect(&mut self, runner: &Runner, panels: &mut Panels) {
        let Some(scene) = runner.run().map(|run| run.scene.clone()) else { return };
        let title = scene
            .input
            .as_ref()
            .and_then(|path| path.file_name())
            .map_or_else(|| "The built-in input".to_owned(), |name| name.display().to_string());
        panels.dialog = Some(Dialog::Report { title: title.clone(), facts: None });
        self.inspecting = Some(Job::spawn(&runner.machine, move |task| {
            Ok(Dialog::Report { title, facts: Some(scene.simulation.inspect(&scene, task)?) })
        }));
    }

    pub fn browse(&mut self, purpose: Purpose) {
        let dialog = rfd::AsyncFileDialog::new();
        self.browsing.get_or_insert_with(|| match purpose {
            Purpose::Open => {
                let inputs = SIMULATIONS
                    .iter()
                    .flat_map(|simulation| simulation.info().input_extensions)
                    .chain(&["toml", "tandem"]);
                let extensions: Vec<String> =
                    inputs.flat_map(|extension| [extension.to_string(), extension.to_uppercase()]).collect();
                (
                    purpose,
                    Box::pin(
                        dialog
                            .add_filter("Meshes, clouds, networks, scenes, checkpoints and tables", &extensions)
                            .pick_file(),
                    ),
                )
            }
            Purpose::Overlay(_) => (purpose, Box::pin(dialog.pick_file())),
            Purpose::SaveScene | Purpose::SaveCheckpoint => (purpose, Box::pin(dialog.save_file())),
            Purpose::Export => (purpose, Box::pin(dialog.pick_folder())),
        });
    }

    /// Moves everything along, reports what has ended, and returns the request that a closed file dialog makes.
    pub fn update(&mut self, runner: &Runner, panels: &mut Panels) -> Option<Request> {
        if runner.run().is_none_or(|run| !run.awaits_checkpoint()) {
            self.writing.extend(self.savings.drain(..).filter_map(|saving| saving.start(runner, panels)));
        }
        // One at a time, so that they are numbered in order.
        if self.writing.is_empty() && self.screenshots.first().is_some_and(Pending::is_ready) {
            let picture = self.screenshots.remove(0).wait();
            let stem = runner.scene().map_or("tandem", |scene| &scene.name).to_owned();
            self.writing.push(Job::spawn(&runner.machine, move |_| {
                let Picture { size, pixels } = picture?;
                Ok(format!("saved {}", store::save_numbered_png(Path::new(""), &stem, size, &pixels)?.display()))
            }));
        }
        self.writing.retain(|job| job.poll().map(|result| report(panels, result)).is_none());

        // Closing the report cancels it.
        self.inspecting.take_if(|_| !matches!(panels.dialog, Some(Dialog::Report { facts: None, .. })));
        if let Some(result) = self.inspecting.as_ref().and_then(Job::poll) {
            panels.dialog = result.map_err(|error| report(panels, Err(error))).ok();
        }
        let (purpose, dialog) = self.browsing.as_mut()?;
        let Poll::Ready(chosen) = dialog.as_mut().poll(&mut Context::from_waker(Waker::noop())) else { return None };
        let request = chosen.map(|file| purpose.request(file.path().to_owned()));
        self.browsing = None;
        match request {
            Some(_) => panels.dialog = None,
            // A desktop with no file dialog looks just like Cancel.
            None => panels
                .notices
                .push(Severity::Done, "nothing was chosen. If no file dialog appeared, type the path instead"),
        }
        request
    }
}
