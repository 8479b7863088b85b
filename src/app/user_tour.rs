//! The user's own tour file: adding the present view to it, and editing its stops in the window.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::messages::report;
use super::saving::scene_as_seen;
use super::tour_player::TourPlayer;
use crate::controller::Controller;
use crate::model::{CueAction, EditedStop, TourStop};
use crate::sims::SIMULATIONS;
use crate::store::tour::{self, TourDocument};
use crate::store::unused_path;
use crate::ui::{Dialog, Panels, TourEditor};

#[derive(Default)]
pub struct UserTour {
    /// The tour that the user has opened, or else the one that their first stop began.
    pub file: Option<PathBuf>,
    /// The file that the editor was last opened on.
    document: Option<TourDocument>,
}

/// A stop that shows what the window does: its scene and view, and any race.
fn stop_as_seen(caption: String, controller: &Controller, panels: &Panels) -> Option<TourStop> {
    let mut stop = TourStop::new(scene_as_seen(controller, panels)?, caption);
    if controller.player().playback().stepping.reads_back {
        stop = stop.with_cue(0.0, CueAction::ReadBack(true));
    }
    if let Some(settings) = controller.race_settings() {
        stop = stop.with_cue(0.0, CueAction::Race(Some(settings)));
    }
    Some(stop)
}

impl UserTour {
    fn file_or_new(&self) -> PathBuf {
        self.file.clone().unwrap_or_else(|| unused_path("tour", ".toml"))
    }

    /// Appends what the window shows to the file, as a stop. Returns whether that succeeded.
    pub fn add_view(
        &mut self,
        caption: String,
        player: &mut TourPlayer,
        controller: &Controller,
        panels: &mut Panels,
    ) -> bool {
        let Some(stop) = stop_as_seen(caption, controller, panels) else { return false };
        let path = self.file_or_new();
        let added = tour::append(&path, &stop, SIMULATIONS).map(|tour| {
            let is_running = player.is_touring() && player.built_in_tour().is_none();
            let advice = if is_running { "" } else { "; open that file to present it" };
            let message = format!("added stop {} to {}{advice}", tour.stops.len(), path.display());
            player.add_last_stop_of(tour);
            self.file = Some(path);
            message
        });

        let is_added = added.is_ok();
        report(panels, added);
        is_added
    }

    /// Opens the editor on the user's tour. The built-in tour is edited as a copy, which is saved in a new file.
    pub fn open_editor(&mut self, player: &TourPlayer, controller: &Controller, panels: &mut Panels) -> Result<()> {
        let built_in = player.built_in_tour();
        let path = if built_in.is_some() { unused_path("tour", ".toml") } else { self.file_or_new() };
        let document = TourDocument::open(path, SIMULATIONS)?;

        let stops = built_in.unwrap_or(&document.tour).stops.iter().enumerate();
        let edited = |(index, stop): (usize, &TourStop)| EditedStop {
            stop: stop.clone(),
            source: built_in.is_none().then_some(index),
        };
        let present_view = stop_as_seen(String::new(), controller, panels);
        let shown = panels.presentation.place.map_or(0, |place| place.number - 1);
        let chosen = shown.min(stops.len().saturating_sub(1));
        let editor = TourEditor::new(&document.path, stops.map(edited).collect(), chosen, present_view);
        panels.dialog = Some(Dialog::Tour(Box::new(editor)));
        self.document = Some(document);
        Ok(())
    }

    /// Saves the editor's `stops`, and presents them if a tour is running or the user `wants_to_present`.
    /// After a failure the editor stays open, and shows the cause.
    pub fn save(
        &mut self,
        (stops, wants_to_present): (&[EditedStop], bool),
        player: &mut TourPlayer,
        controller: &mut Controller,
        panels: &mut Panels,
    ) {
        let document = self.document.as_ref().context("no tour is being edited");
        match document.and_then(|document| Ok((document.save(stops, SIMULATIONS)?, document.path.clone()))) {
            Ok((tour, path)) => {
                panels.dialog = None;
                report(panels, Ok(format!("saved {}", path.display())));
                self.file = Some(path);
                if wants_to_present {
                    player.start(tour, true, controller, panels);
                } else {
                    player.replace_tour(tour, controller);
                }
            }
            Err(error) => {
                log::error!("{error:#}");
                if let Some(Dialog::Tour(editor)) = &mut panels.dialog {
                    editor.problem = Some(format!("{error:#}"));
                }
            }
        }
    }
}
