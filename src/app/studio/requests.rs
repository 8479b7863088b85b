//! Granting what the panels ask for.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::Studio;
use crate::app::chores::Saving;
use crate::app::messages::report;
use crate::app::unsaved_paint::PaintId;
use crate::controller::Command;
use crate::sims::SIMULATIONS;
use crate::store::{tour, unused_path};
use crate::ui::{ColumnChoices, Dialog, Request};

impl Studio {
    fn ask_to_replace(&mut self, path: PathBuf) {
        let question = format!("{} exists already", path.file_name().unwrap_or(path.as_os_str()).display());
        let answers = vec![("Replace".to_owned(), Request::SaveOver(path))];
        self.panels.dialog = Some(Dialog::Choice { question, answers });
    }

    fn add_view(&mut self, caption: String) {
        let is_added = self.presenter.add_view(caption, &self.controller, &mut self.panels);
        if let Some(paint) =
            self.controller.run().and_then(|run| PaintId::of(&run.scene().timeline)).filter(|_| is_added)
        {
            self.unsaved_paint.note_saved(paint, &mut self.panels);
        }
    }

    /// Closes the window, or first asks what is to become of the paint.
    fn ask_to_close(&mut self) {
        self.unsaved_paint.update(&self.controller, &mut self.panels);
        let Some(scene) = self.controller.run().map(|run| run.scene()).filter(|_| self.unsaved_paint.exists()) else {
            return self.close();
        };
        let path = unused_path(&scene.name, ".toml");
        let answers = vec![
            (format!("Save as {}", path.file_name().unwrap_or_default().display()), Request::SaveAndClose(path)),
            ("Close without saving".to_owned(), Request::DiscardAndClose),
        ];
        self.panels.dialog = Some(Dialog::Choice { question: "Save the scene with your paint?".to_owned(), answers });
    }

    fn close(&mut self) {
        self.chores.has_failed = false;
        self.is_closing = true;
    }

    fn save(&mut self, path: PathBuf) {
        if std::path::absolute(&path).is_ok_and(|path| path.parent().is_some_and(Path::is_dir)) {
            self.preferences.settings.note_file(&path);
        }
        self.chores.save(Saving::File(path), &mut self.controller);
    }

    pub fn grant(&mut self, request: Request) {
        self.has_news = true;
        if let Request::Open(path) = &request
            && path.is_file()
        {
            self.preferences.settings.note_file(path);
        }
        match request {
            Request::Open(path) if tour::is_tour(&path) => match tour::read(&path, SIMULATIONS) {
                Ok(tour) => self.presenter.start(tour, Some(path), &mut self.controller, &mut self.panels),
                Err(error) => report(&mut self.panels, Err(error)),
            },
            Request::StepScenes(offset) if self.presenter.is_touring() => {
                self.presenter.step(offset, &mut self.controller)
            }
            Request::ToggleTour => self.presenter.toggle(&mut self.panels),
            Request::ToggleTourLoop => self.presenter.toggle_loop(&mut self.controller, &mut self.panels),
            Request::AddView(caption) => self.add_view(caption),
            Request::Save(path) if path.exists() => self.ask_to_replace(path),
            Request::Save(path) | Request::SaveOver(path) => self.save(path),
            Request::Command(command) => {
                if !self.is_playing() {
                    // Time spent paused is not owed to the simulation.
                    self.last_frame = Instant::now();
                }
                if let Command::SetThresholds(edited) = command {
                    self.preferences.settings.edit_thresholds(self.controller.tuner().thresholds(), edited);
                }
                self.controller.send(command);
            }
            Request::Open(_)
            | Request::OpenAsScene(_)
            | Request::UseAsInput(_)
            | Request::CloseInput
            | Request::Overlay(..)
            | Request::StepScenes(_) => {
                if let Err(error) = self.opener.grant(request, &mut self.controller, &mut self.panels) {
                    report(&mut self.panels, Err(error));
                }
            }
            Request::Export(folder) => self.chores.save(Saving::Export(folder), &mut self.controller),
            Request::CancelExport => self.chores.cancel_exports(),
            Request::Close => self.ask_to_close(),
            Request::SaveAndClose(path) => {
                self.save(path);
                self.close();
            }
            Request::DiscardAndClose => {
                self.unsaved_paint.discard(&mut self.panels);
                self.close();
            }
            Request::Ask(purpose) => {
                let suggestion = self
                    .controller
                    .scene()
                    .zip(purpose.suffix())
                    .map(|(scene, suffix)| unused_path(&scene.name, suffix));
                self.panels.dialog =
                    Some(Dialog::Path { purpose, text: suggestion.unwrap_or_default().display().to_string() });
            }
            Request::Browse(purpose) => self.chores.browse(purpose),
            Request::Inspect => self.chores.inspect(&self.controller, &mut self.panels),
            Request::ChooseColumns => {
                let choices = self
                    .controller
                    .run()
                    .map(|run| ColumnChoices::new(run.scene().clone(), run.description().input.tables.clone()));
                self.panels.dialog = choices.map(|choices| Dialog::Columns(Box::new(choices)));
            }
            Request::SweepSizes(aim) => self.records.survey(aim, &mut self.controller, &mut self.panels),
            Request::Forget => self.records.forget(&mut self.controller, &mut self.panels),
            Request::Screenshot => self.wants_screenshot = true,
            Request::ToggleFullScreen => self.is_full_screen ^= true,
        }
    }
}
