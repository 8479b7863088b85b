//! Granting what the panels ask for.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::Studio;
use crate::app::messages::report;
use crate::app::saving::Saving;
use crate::runner::Command;
use crate::sims::SIMULATIONS;
use crate::store::{self, tour, unused_path};
use crate::ui::{Dialog, Request};

impl Studio {
    fn ask_to_replace(&mut self, path: &Path, request: Request) {
        let state = if path.is_dir() { "holds results already" } else { "exists already" };
        let question = format!("{} {state}", path.file_name().unwrap_or(path.as_os_str()).display());
        self.panels.dialog = Some(Dialog::Choice { question, answers: vec![("Replace".to_owned(), request)] });
    }

    fn save(&mut self, path: PathBuf) {
        if std::path::absolute(&path).is_ok_and(|path| path.parent().is_some_and(Path::is_dir)) {
            self.preferences.settings.note_file(&path);
        }
        self.chores.save(Saving::File(path), &mut self.runner);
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
                Ok(tour) => self.presenter.start(tour, Some(path), &mut self.runner, &mut self.panels),
                Err(error) => report(&mut self.panels, Err(error)),
            },
            Request::StepScenes(offset) if self.presenter.is_touring() => self.presenter.step(offset, &mut self.runner),
            Request::ToggleTour => self.presenter.toggle(&mut self.panels),
            Request::ToggleTourLoop => self.presenter.toggle_loop(&mut self.runner, &mut self.panels),
            Request::AddView(caption) => self.presenter.add_view(caption, &self.runner, &mut self.panels),
            Request::Save(path) if path.exists() => self.ask_to_replace(&path, Request::SaveOver(path.clone())),
            Request::Export(folder) if store::holds_results(&folder) => {
                self.ask_to_replace(&folder, Request::ExportOver(folder.clone()))
            }
            Request::Save(path) | Request::SaveOver(path) => self.save(path),
            Request::Runner(command) => {
                if !self.is_playing() {
                    // Time spent paused is not owed to the simulation.
                    self.last_frame = Instant::now();
                }
                if let Command::SetThresholds(edited) = command {
                    self.preferences.settings.edit_thresholds(self.runner.thresholds(), edited);
                }
                self.runner.send(command);
            }
            Request::Open(_)
            | Request::OpenAsScene(_)
            | Request::UseAsInput(_)
            | Request::CloseInput
            | Request::Overlay(..)
            | Request::StepScenes(_) => {
                if let Err(error) = self.opener.grant(request, &mut self.runner, &mut self.panels) {
                    report(&mut self.panels, Err(error));
                }
            }
            Request::Export(folder) | Request::ExportOver(folder) => {
                self.chores.save(Saving::Export(folder), &mut self.runner)
            }
            Request::Ask(purpose) => {
                let suggestion =
                    self.runner.scene().zip(purpose.suffix()).map(|(scene, suffix)| unused_path(&scene.name, suffix));
                self.panels.dialog =
                    Some(Dialog::Path { purpose, text: suggestion.unwrap_or_default().display().to_string() });
            }
            Request::Browse(purpose) => self.chores.browse(purpose),
            Request::Inspect => self.chores.inspect(&self.runner, &mut self.panels),
            Request::Survey(aim) => self.records.survey(aim, &mut self.runner, &mut self.panels),
            Request::Forget => self.records.forget(&mut self.runner, &mut self.panels),
            Request::Screenshot => self.wants_screenshot = true,
            Request::ToggleFullScreen => self.is_full_screen ^= true,
        }
    }
}
