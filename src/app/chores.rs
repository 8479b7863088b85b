//! What the window does in the background: exporting, saving screenshots and waiting for the system's file dialog.

use std::path::PathBuf;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use anyhow::{Result, bail};

use crate::gpu::Pending;
use crate::model::Goal;
use crate::runner::{Command, Job, Runner};
use crate::sims::SIMULATIONS;
use crate::store;
use crate::ui::{Dialog, Panels, Purpose, Request, Severity};
use crate::view::Picture;

type Browsing = Pin<Box<dyn Future<Output = Option<rfd::FileHandle>>>>;

#[derive(Default)]
pub struct Chores {
    /// The folder of an export that waits for its checkpoint.
    export: Option<PathBuf>,
    screenshots: Vec<Pending<Picture>>,
    /// Each ends in a message for the user.
    writing: Vec<Job<String>>,
    browsing: Option<(Purpose, Browsing)>,
    inspecting: Option<Job<Dialog>>,
}

impl Chores {
    /// Whether a file is still to be written.
    pub fn are_writing(&self) -> bool {
        self.export.is_some() || !self.screenshots.is_empty() || !self.writing.is_empty()
    }

    pub fn are_underway(&self) -> bool {
        self.are_writing() || self.browsing.is_some() || self.inspecting.is_some()
    }

    pub fn export(&mut self, folder: PathBuf, runner: &mut Runner) {
        runner.send(Command::Checkpoint);
        self.export = Some(folder);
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
                let inputs =
                    SIMULATIONS.iter().flat_map(|simulation| simulation.info().input_extensions).chain(&["toml"]);
                let extensions: Vec<String> =
                    inputs.flat_map(|extension| [extension.to_string(), extension.to_uppercase()]).collect();
                (
                    purpose,
                    Box::pin(dialog.add_filter("Meshes, clouds, networks, scenes and tables", &extensions).pick_file()),
                )
            }
            Purpose::Overlay(_) => (purpose, Box::pin(dialog.pick_file())),
            Purpose::Export => (purpose, Box::pin(dialog.pick_folder())),
        });
    }

    /// Moves everything along, reports what has ended, and returns the request that a closed file dialog makes.
    pub fn update(&mut self, runner: &Runner, panels: &mut Panels) -> Option<Request> {
        if let Some(folder) = self.export.take_if(|_| runner.run().is_none_or(|run| !run.awaits_checkpoint())) {
            self.writing.extend(start_export(folder, runner, panels));
        }
        // One at a time, so that no two are given the same number.
        if self.writing.is_empty() && self.screenshots.first().is_some_and(Pending::is_ready) {
            let picture = self.screenshots.remove(0).wait();
            let path = store::unused_path(runner.scene().map_or("tandem", |scene| &scene.name), ".png");
            self.writing.push(Job::spawn(&runner.machine, move |_| {
                let picture = picture?;
                store::save_png(&path, picture.size, &picture.pixels).map(|()| format!("saved {}", path.display()))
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

/// The exported scene has the backend, thresholds, field and direction of view that the user has now.
fn start_export(folder: PathBuf, runner: &Runner, panels: &Panels) -> Option<Job<String>> {
    let run = runner.run()?;
    let (mut prepared, timings, summary) =
        (run.snapshot(), run.timings.clone(), runner.summary(run.timings.total_seconds)?);
    let scene = &mut prepared.start.scene;
    (scene.policy, scene.thresholds, scene.camera) =
        (runner.policy(), runner.thresholds(), panels.viewport.camera.pose());
    let look = panels.viewport.look;
    scene.field =
        run.setup.outline().fields.get(look.field).filter(|_| !look.is_natural).map(|field| field.name.to_owned());
    scene.end = Goal::steps(summary.steps);
    let event_file = scene.simulation.info().event_file.map(|(name, _)| folder.join(name));
    let advice =
        if event_file.is_some() { ". For the spikes, give its scene.toml to `tandem run` with --out" } else { "" };
    Some(Job::spawn(&runner.machine, move |_| {
        if let Some(stale) = event_file.filter(|file| file.exists()) {
            bail!(
                "{} belongs to another run, and the window cannot replace it; export to another folder",
                stale.display()
            );
        }
        store::export(&folder, &*prepared.setup, &prepared.start, &timings, &summary, &|values| {
            look.colour_of(values)
        })?;
        Ok(format!("exported step {} to {}{advice}", summary.steps, folder.display()))
    }))
}

/// Shows how something ended. It also goes to the log, since the notice does not stay.
pub fn report(panels: &mut Panels, result: Result<String>) {
    match result {
        Ok(message) => {
            log::info!("{message}");
            panels.notices.push(Severity::Done, &message);
        }
        Err(error) => {
            log::error!("{error:#}");
            panels.notices.push(Severity::Error, &format!("{error:#}"));
        }
    }
}
