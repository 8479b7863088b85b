//! The work that the window starts and then polls, so that it never blocks: saving files and screenshots, exporting,
//! sweeping parameters, inspecting an input, and waiting for the system's file dialog.

use std::path::{Path, PathBuf};
use std::task::Poll;

use anyhow::Result;

use super::export_job::ExportJob;
use super::file_dialog::FileDialog;
use super::messages::{report, warn};
use super::saving::{save_file, snapshot_as_seen};
use super::sweep_job::SweepJob;
use super::unsaved_paint::{PaintId, UnsavedPaint};
use crate::controller::{Command, Controller};
use crate::gpu::Pending;
use crate::run::Job;
use crate::store;
use crate::ui::{Dialog, ExportProgress, Panels, PathPurpose, Request, Severity, SweepRequest};
use crate::view::Picture;

/// Where to save the run.
pub enum SaveTarget {
    /// A scene file or a checkpoint, by its extension.
    File(PathBuf),
    /// A folder of results.
    Export(PathBuf),
    /// A folder for the run's frames.
    Frames(PathBuf),
}

#[derive(Default)]
pub struct BackgroundJobs {
    /// Saves that wait for the run to deliver a fresh checkpoint.
    queued_saves: Vec<SaveTarget>,
    /// Screenshots that have yet to be read from the device and written, oldest first.
    screenshots: Vec<Pending<Picture>>,
    /// Jobs that write one file and return a message for the user, each with the paint that it saves.
    file_writes: Vec<(Job<String>, Option<PaintId>)>,
    /// Exports in progress, each with the paint that it saves.
    exports: Vec<(ExportJob, Option<PaintId>)>,
    sweep: Option<SweepJob>,
    /// Set when a write has failed or was cancelled. Whoever reads it clears it.
    pub has_failed: bool,
    file_dialog: Option<FileDialog>,
    /// The job that inspects the scene's input, and returns the dialog with its report.
    inspection: Option<Job<Dialog>>,
}

impl BackgroundJobs {
    /// Whether a file is still to be written.
    pub fn is_writing(&self) -> bool {
        !self.queued_saves.is_empty()
            || !self.screenshots.is_empty()
            || !self.file_writes.is_empty()
            || !self.exports.is_empty()
            || self.sweep.is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.is_writing() || self.file_dialog.is_some() || self.inspection.is_some()
    }

    /// Asks the run for a fresh checkpoint, and saves that to `target` when it arrives.
    pub fn save(&mut self, target: SaveTarget, controller: &mut Controller) {
        controller.send(Command::Checkpoint);
        self.queued_saves.push(target);
    }

    /// Drops the exports that are still replaying. Their folders stay as they were.
    pub fn cancel_exports(&mut self) {
        self.exports.retain(|(export, _)| export.replay_progress().is_none());
        self.has_failed = true;
    }

    /// Starts a sweep. One that is still saving its work goes on with that unseen.
    pub fn start_sweep(&mut self, request: SweepRequest, controller: &Controller, panels: &Panels) -> Result<()> {
        self.sweep = Some(SweepJob::start(request, controller, panels)?);
        Ok(())
    }

    /// Has any sweep save its work and end.
    pub fn stop_sweep(&self) {
        if let Some(sweep) = &self.sweep {
            sweep.stop();
        }
    }

    pub fn save_screenshot(&mut self, picture: Pending<Picture>) {
        self.screenshots.push(picture);
    }

    /// Ends the screenshots that are on a lost device, so that they let go of it. Each will be reported as failed.
    pub fn release_device(&mut self) {
        let settle = |picture: Pending<Picture>| picture.wait().map_or_else(Pending::failed, Pending::ready);
        self.screenshots = self.screenshots.drain(..).map(settle).collect();
    }

    /// Opens an empty report on the running scene's input, and starts the job that fills it in.
    pub fn inspect_input(&mut self, controller: &Controller, panels: &mut Panels) {
        let Some(run) = controller.run() else { return };
        let scene = run.scene().clone();
        let title = match scene.input.as_ref().and_then(|path| path.file_name()) {
            Some(name) => name.display().to_string(),
            None => "The built-in input".to_owned(),
        };

        panels.dialog = Some(Dialog::Report { title: title.clone(), facts: None });
        self.inspection = Some(Job::spawn(controller.machine(), move |task| {
            Ok(Dialog::Report { title, facts: Some(scene.simulation.inspect(&scene, task)?) })
        }));
    }

    /// Opens the system's file dialog, unless it is open already.
    pub fn open_file_dialog(&mut self, purpose: PathPurpose) {
        if self.file_dialog.is_none() {
            self.file_dialog = Some(FileDialog::open(purpose));
        }
    }

    /// Moves every job along, and reports those that have ended. Returns the request of a file dialog that has closed.
    pub fn update(
        &mut self,
        controller: &mut Controller,
        panels: &mut Panels,
        unsaved_paint: &mut UnsavedPaint,
    ) -> Option<Request> {
        self.start_queued_saves(controller, panels);
        self.start_next_screenshot(controller);
        for (result, paint) in self.take_finished_writes(panels) {
            if result.is_err() {
                self.has_failed = true;
            } else if let Some(paint) = paint {
                unsaved_paint.note_saved(paint, panels);
            }
            report(panels, result);
        }

        panels.notices.export = self.exports.first().map(|(export, _)| ExportProgress(export.replay_progress()));
        self.sweep.take_if(|sweep| sweep.poll());
        // A replay or a sweep competes with the run, whose timings are then not to be trusted.
        if self.sweep.is_some() || self.exports.iter().any(|(export, _)| export.replay_progress().is_some()) {
            controller.send(Command::NoteDisturbance);
        }

        self.poll_inspection(panels);
        self.poll_file_dialog(panels)
    }

    /// Starts the queued saves, if their checkpoint has arrived.
    fn start_queued_saves(&mut self, controller: &Controller, panels: &mut Panels) {
        if self.queued_saves.is_empty() || controller.run().is_some_and(|run| run.awaits_checkpoint()) {
            return;
        }

        let paint = PaintId::of_current_run(controller);
        for target in self.queued_saves.drain(..) {
            let started = match target {
                SaveTarget::File(path) => {
                    let Some(snapshot) = snapshot_as_seen(controller, panels) else { continue };
                    let job = Job::spawn(controller.machine(), move |_| save_file(&path, snapshot));
                    self.file_writes.push((job, paint));
                    continue;
                }
                SaveTarget::Export(folder) => ExportJob::start(folder, controller, panels).map(|job| (job, paint)),
                // Frames hold no scene, so they save no paint.
                SaveTarget::Frames(folder) => ExportJob::start_frames(folder, controller).map(|job| (job, None)),
            };
            match started {
                Ok(export) => self.exports.push(export),
                Err(error) => {
                    self.has_failed = true;
                    report(panels, Err(error));
                }
            }
        }
    }

    /// Starts to write the oldest screenshot, if it is ready. One at a time keeps their numbers in order.
    fn start_next_screenshot(&mut self, controller: &Controller) {
        if !self.file_writes.is_empty() || !self.screenshots.first().is_some_and(Pending::is_ready) {
            return;
        }

        let picture = self.screenshots.remove(0).wait();
        let stem = controller.scene().map_or("tandem", |scene| &scene.name).to_owned();
        let job = Job::spawn(controller.machine(), move |_| {
            let Picture { size, pixels } = picture?;
            let path = store::save_numbered_png(Path::new(""), &stem, size, &pixels)?;
            Ok(format!("saved {}", path.display()))
        });
        self.file_writes.push((job, None));
    }

    /// Removes the writes and exports that have ended, and returns the message and the paint of each.
    /// The warnings of an export are shown at once.
    fn take_finished_writes(&mut self, panels: &mut Panels) -> Vec<(Result<String>, Option<PaintId>)> {
        let mut finished = Vec::new();
        self.file_writes.retain(|(job, paint)| {
            let Some(result) = job.poll() else { return true };
            finished.push((result, *paint));
            false
        });
        self.exports.retain_mut(|(export, paint)| {
            let Some(result) = export.poll() else { return true };
            if let Ok(outcome) = &result {
                for warning in &outcome.warnings {
                    warn(panels, warning);
                }
            }
            finished.push((result.map(|outcome| outcome.message), *paint));
            false
        });
        finished
    }

    fn poll_inspection(&mut self, panels: &mut Panels) {
        // The job is dropped once its report is filled in. Closing the report before that cancels it.
        let is_awaited = matches!(panels.dialog, Some(Dialog::Report { facts: None, .. }));
        if !is_awaited {
            self.inspection = None;
        }

        match self.inspection.as_ref().and_then(Job::poll) {
            Some(Ok(dialog)) => panels.dialog = Some(dialog),
            Some(Err(error)) => {
                report(panels, Err(error));
                panels.dialog = None;
            }
            None => {}
        }
    }

    fn poll_file_dialog(&mut self, panels: &mut Panels) -> Option<Request> {
        let Poll::Ready(request) = self.file_dialog.as_mut()?.poll() else { return None };
        self.file_dialog = None;
        if request.is_some() {
            panels.dialog = None;
        } else {
            // A desktop with no file dialog looks just like Cancel.
            let hint = "nothing was chosen. If no file dialog appeared, type the path instead";
            panels.notices.push(Severity::Done, hint);
        }
        request
    }
}
