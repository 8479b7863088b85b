//! What the window does in the background: saving, exporting and waiting for the system's file dialog.

use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use super::exporting::Exporting;
use super::messages::{report, warn};
use super::saving::{save_file, snapshot_as_seen};
use super::unsaved_paint::{PaintId, UnsavedPaint};
use crate::controller::{Command, Controller};
use crate::gpu::Pending;
use crate::run::Job;
use crate::sims::SIMULATIONS;
use crate::store;
use crate::ui::{Dialog, ExportProgress, Panels, Purpose, Request, Severity};
use crate::view::Picture;

type Browsing = Pin<Box<dyn Future<Output = Option<rfd::FileHandle>>>>;

/// What is to be saved once a fresh checkpoint has arrived.
pub enum Saving {
    /// A scene file or a checkpoint, by its extension.
    File(PathBuf),
    Export(PathBuf),
}

#[derive(Default)]
pub struct Chores {
    savings: Vec<Saving>,
    screenshots: Vec<Pending<Picture>>,
    /// Each ends in a message for the user, and comes with the paint that it saves.
    writing: Vec<(Job<String>, Option<PaintId>)>,
    exports: Vec<(Exporting, Option<PaintId>)>,
    /// Set when something could not be written, until it is taken.
    pub has_failed: bool,
    browsing: Option<(Purpose, Browsing)>,
    inspecting: Option<Job<Dialog>>,
}

impl Chores {
    /// Whether a file is still to be written.
    pub fn are_writing(&self) -> bool {
        !self.savings.is_empty() || !self.screenshots.is_empty() || !self.writing.is_empty() || !self.exports.is_empty()
    }

    pub fn are_underway(&self) -> bool {
        self.are_writing() || self.browsing.is_some() || self.inspecting.is_some()
    }

    pub fn save(&mut self, saving: Saving, controller: &mut Controller) {
        controller.send(Command::Checkpoint);
        self.savings.push(saving);
    }

    /// Drops the exports that are still replaying. Their folders stay as they were.
    pub fn cancel_exports(&mut self) {
        self.exports.retain(|(export, _)| export.replay_progress().is_none());
        self.has_failed = true;
    }

    pub fn save_screenshot(&mut self, picture: Pending<Picture>) {
        self.screenshots.push(picture);
    }

    pub fn inspect(&mut self, controller: &Controller, panels: &mut Panels) {
        let Some(scene) = controller.run().map(|run| run.scene().clone()) else { return };
        let title = scene
            .input
            .as_ref()
            .and_then(|path| path.file_name())
            .map_or_else(|| "The built-in input".to_owned(), |name| name.display().to_string());
        panels.dialog = Some(Dialog::Report { title: title.clone(), facts: None });
        self.inspecting = Some(Job::spawn(controller.machine(), move |task| {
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

    fn start_savings(&mut self, controller: &Controller, panels: &mut Panels) {
        let paint = controller.run().and_then(|run| PaintId::of(&run.scene().timeline));
        for saving in self.savings.drain(..) {
            match saving {
                Saving::File(path) => {
                    let Some(snapshot) = snapshot_as_seen(controller, panels) else { continue };
                    self.writing.push((Job::spawn(controller.machine(), move |_| save_file(&path, snapshot)), paint));
                }
                Saving::Export(folder) => match Exporting::start(folder, controller, panels) {
                    Ok(export) => self.exports.push((export, paint)),
                    Err(error) => {
                        self.has_failed = true;
                        report(panels, Err(error));
                    }
                },
            }
        }
    }

    fn update_writing(&mut self, controller: &mut Controller, panels: &mut Panels, unsaved: &mut UnsavedPaint) {
        if !self.savings.is_empty() && controller.run().is_none_or(|run| !run.awaits_checkpoint()) {
            self.start_savings(controller, panels);
        }
        // One at a time, so that they are numbered in order.
        if self.writing.is_empty() && self.screenshots.first().is_some_and(Pending::is_ready) {
            let picture = self.screenshots.remove(0).wait();
            let stem = controller.scene().map_or("tandem", |scene| &scene.name).to_owned();
            let job = Job::spawn(controller.machine(), move |_| {
                let Picture { size, pixels } = picture?;
                Ok(format!("saved {}", store::save_numbered_png(Path::new(""), &stem, size, &pixels)?.display()))
            });
            self.writing.push((job, None));
        }

        let mut ended = Vec::new();
        self.writing.retain(|(job, paint)| job.poll().map(|result| ended.push((result, *paint))).is_none());
        self.exports.retain_mut(|(export, paint)| {
            let Some(result) = export.poll() else { return true };
            for warning in result.iter().flat_map(|exported| &exported.warnings) {
                warn(panels, warning);
            }
            ended.push((result.map(|exported| exported.message), *paint));
            false
        });
        for (result, paint) in ended {
            self.has_failed |= result.is_err();
            if let Some(paint) = paint.filter(|_| result.is_ok()) {
                unsaved.note_saved(paint, panels);
            }
            report(panels, result);
        }

        panels.notices.export = self.exports.first().map(|(export, _)| ExportProgress(export.replay_progress()));
        if self.exports.iter().any(|(export, _)| export.replay_progress().is_some()) {
            controller.send(Command::NoteDisturbance);
        }
    }

    /// Moves everything along, reports what has ended, and returns the request that a closed file dialog makes.
    pub fn update(
        &mut self,
        controller: &mut Controller,
        panels: &mut Panels,
        unsaved: &mut UnsavedPaint,
    ) -> Option<Request> {
        self.update_writing(controller, panels, unsaved);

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
