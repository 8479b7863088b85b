//! Carries out the requests that the panels make, mostly by passing each to the part of the application that owns it.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::AppState;
use crate::app::background_jobs::SaveTarget;
use crate::app::messages::report;
use crate::app::unsaved_paint::PaintId;
use crate::controller::Command;
use crate::player::Playback;
use crate::sims::SIMULATIONS;
use crate::store::{tour, unused_path};
use crate::ui::{ColumnChoices, Dialog, PathPurpose, Request, SweepDialog, SweepRequest};

impl AppState {
    fn report_failure(&mut self, result: anyhow::Result<()>) {
        if let Err(error) = result {
            report(&mut self.panels, Err(error));
        }
    }

    fn ask_to_replace(&mut self, path: PathBuf) {
        let question = format!("{} exists already", path.file_name().unwrap_or(path.as_os_str()).display());
        let answers = vec![("Replace".to_owned(), Request::Overwrite(path))];
        self.panels.dialog = Some(Dialog::Choice { question, answers });
    }

    /// Adds the view to the user's tour file, which also saves its paint.
    fn add_view(&mut self, caption: String) {
        let is_added = self.user_tour.add_view(caption, &mut self.tour_player, &self.controller, &mut self.panels);
        if is_added && let Some(paint) = PaintId::of_current_run(&self.controller) {
            self.unsaved_paint.note_saved(paint, &mut self.panels);
        }
    }

    /// Closes the window, or first asks what is to become of the paint.
    fn ask_to_close(&mut self) {
        self.unsaved_paint.update(&self.controller, &mut self.panels);
        let scene = match self.controller.run() {
            Some(run) if self.unsaved_paint.exists() => run.scene(),
            _ => return self.close(),
        };

        let path = unused_path(&scene.name, ".toml");
        let answers = vec![
            (format!("Save as {}", path.file_name().unwrap_or_default().display()), Request::SaveAndClose(path)),
            ("Close without saving".to_owned(), Request::DiscardAndClose),
        ];
        self.panels.dialog = Some(Dialog::Choice { question: "Save the scene with your paint?".to_owned(), answers });
    }

    /// Closes the window once its files are written. Only a write that fails from now on keeps it open.
    fn close(&mut self) {
        self.background_jobs.has_failed = false;
        self.is_closing = true;
        self.background_jobs.stop_sweep();
        self.stop_recording();
    }

    fn save(&mut self, path: PathBuf) {
        let folder_exists = std::path::absolute(&path).is_ok_and(|path| path.parent().is_some_and(Path::is_dir));
        if folder_exists {
            self.preferences.settings.add_recent_file(&path);
        }
        self.background_jobs.save(SaveTarget::File(path), &mut self.controller);
    }

    /// Opens the dialog for typing a path. For something to save, it suggests a name that is not in use.
    fn ask_for_path(&mut self, purpose: PathPurpose) {
        let suggestion = match (self.controller.scene(), purpose.suffix()) {
            (_, Some(suffix)) if purpose == PathPurpose::TourVideo => unused_path("tour", suffix).display().to_string(),
            (Some(scene), Some(suffix)) => unused_path(&scene.name, suffix).display().to_string(),
            _ => String::new(),
        };
        self.panels.dialog = Some(Dialog::Path { purpose, text: suggestion });
    }

    fn ask_for_columns(&mut self) {
        self.panels.dialog = self.controller.run().map(|run| {
            let choices = ColumnChoices::new(run.scene().clone(), run.description().input.tables.clone());
            Dialog::Columns(Box::new(choices))
        });
    }

    fn plan_sweep(&mut self) {
        self.panels.dialog = self.controller.run().map(|run| {
            let folder = unused_path(&format!("{}-sweep", run.scene().name), "");
            Dialog::Sweep(Box::new(SweepDialog::new(run, folder.display().to_string())))
        });
    }

    fn start_sweep(&mut self, request: SweepRequest) {
        self.send_command(Command::SetPlayback(Playback { paused: true, ..self.controller.player().playback() }));
        let started = self.background_jobs.start_sweep(request, &self.controller, &self.panels);
        self.report_failure(started);
    }

    fn send_command(&mut self, command: Command) {
        if !self.is_playing() {
            // Time spent paused is not owed to the simulation.
            self.last_tick = Instant::now();
        }
        if let Command::SetThresholds(edited) = command {
            self.preferences.settings.edit_thresholds(self.controller.tuner().thresholds(), edited);
        }
        self.controller.send(command);
    }

    /// Carries out `request`. A failure is shown to the user as a notice.
    pub fn handle_request(&mut self, request: Request) {
        self.needs_redraw = true;
        if let Request::Open(path) = &request
            && path.is_file()
        {
            self.preferences.settings.add_recent_file(path);
        }

        match request {
            Request::Open(path) if tour::is_tour(&path) => match tour::read(&path, SIMULATIONS) {
                Ok(tour) => {
                    self.user_tour.file = Some(path);
                    self.tour_player.start(tour, true, &mut self.controller, &mut self.panels);
                }
                Err(error) => report(&mut self.panels, Err(error)),
            },
            Request::StepScenes(offset) if self.tour_player.is_touring() => {
                self.tour_player.move_by(offset, &mut self.controller)
            }
            Request::ToggleTour => self.tour_player.toggle(&mut self.controller, &mut self.panels),
            Request::ToggleTourLoop => self.tour_player.toggle_loop(&mut self.controller, &mut self.panels),
            Request::AddView(caption) => self.add_view(caption),
            Request::EditTour => {
                let opened = self.user_tour.open_editor(&self.tour_player, &self.controller, &mut self.panels);
                self.report_failure(opened);
            }
            Request::SaveTour { stops, presents } => {
                self.user_tour.save((&stops, presents), &mut self.tour_player, &mut self.controller, &mut self.panels);
            }
            Request::Record(path) => {
                let started = self.start_recording(path);
                self.report_failure(started);
            }
            Request::RecordTour(path) => {
                let started = self.start_recording_tour(path);
                self.report_failure(started);
            }
            Request::StopRecording => self.stop_recording(),
            Request::Save(path) if path.exists() => self.ask_to_replace(path),
            Request::Save(path) | Request::Overwrite(path) => self.save(path),
            Request::Command(command) => self.send_command(command),
            Request::Open(_)
            | Request::OpenAsScene(_)
            | Request::UseAsInput(_)
            | Request::CloseInput
            | Request::Overlay(..)
            | Request::StepScenes(_) => {
                let handled = self.file_opener.handle_request(request, &mut self.controller, &mut self.panels);
                self.report_failure(handled);
            }
            Request::Export(folder) => self.background_jobs.save(SaveTarget::Export(folder), &mut self.controller),
            Request::ExportFrames(folder) => {
                self.background_jobs.save(SaveTarget::Frames(folder), &mut self.controller)
            }
            Request::CancelExport => self.background_jobs.cancel_exports(),
            Request::Close => self.ask_to_close(),
            Request::SaveAndClose(path) => {
                self.save(path);
                self.close();
            }
            Request::DiscardAndClose => {
                self.unsaved_paint.discard(&mut self.panels);
                self.close();
            }
            Request::AskForPath(purpose) => self.ask_for_path(purpose),
            Request::Browse(purpose) => self.background_jobs.open_file_dialog(purpose),
            Request::Inspect => self.background_jobs.inspect_input(&self.controller, &mut self.panels),
            Request::EditLayout => self.panels.dialog = self.controller.run().map(Dialog::layout),
            Request::ChooseColumns => self.ask_for_columns(),
            Request::SweepSizes(purpose) => {
                self.measurements.start_size_sweep(purpose, &mut self.controller, &mut self.panels)
            }
            Request::PlanSweep => self.plan_sweep(),
            Request::StartSweep(request) => self.start_sweep(request),
            Request::StopSweep => self.background_jobs.stop_sweep(),
            Request::ForgetProfile => self.measurements.forget(&mut self.controller, &mut self.panels),
            Request::Screenshot => self.wants_screenshot = true,
            Request::EnterFullScreen => self.wants_full_screen = true,
            Request::ToggleFullScreen => self.wants_full_screen = !self.wants_full_screen,
        }
    }
}
