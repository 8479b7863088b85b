//! Carrying the application over the loss of its device, and saving what can be saved when the window cannot go on.

use anyhow::{Error, anyhow};

use super::AppState;
use crate::app::canvas::Canvas;
use crate::app::saving::snapshot_as_seen;
use crate::gpu::LostDevice;
use crate::store::{checkpoint, unused_path};

impl AppState {
    /// Drops all that is on the lost device. Of the canvas, only what egui remembers is kept.
    pub fn release_device(mut self) -> (AppState<egui::Memory>, LostDevice) {
        self.controller.release_device();
        self.background_jobs.release_device();
        self.live_view.invalidate();
        if let Some(recording) = &mut self.recording {
            recording.release_device();
        }
        let lost = self.canvas.gpu.clone().release();
        let memory = self.canvas.context.memory(Clone::clone);
        (self.with_canvas(memory), lost)
    }
}

impl AppState<egui::Memory> {
    /// Moves to a canvas on a new device. The run and the panels' state carry over.
    pub fn resume_on(mut self, canvas: Canvas) -> AppState {
        canvas.context.memory_mut(|memory| std::mem::swap(memory, &mut self.canvas));
        let mut panels = self.panels.copy();
        panels.dialog = self.panels.dialog.take();
        self.panels = panels;

        self.tour_player.note_lost_device();
        self.controller.replace_device(Ok(canvas.gpu.clone()));
        self.needs_redraw = true;
        self.with_canvas(canvas)
    }
}

impl<C> AppState<C> {
    fn with_canvas<D>(self, canvas: D) -> AppState<D> {
        AppState {
            canvas,
            controller: self.controller,
            panels: self.panels,
            preferences: self.preferences,
            tour_player: self.tour_player,
            user_tour: self.user_tour,
            recording: self.recording,
            file_opener: self.file_opener,
            background_jobs: self.background_jobs,
            measurements: self.measurements,
            unsaved_paint: self.unsaved_paint,
            live_view: self.live_view,
            last_tick: self.last_tick,
            last_tour_update: self.last_tour_update,
            tidied_generation: self.tidied_generation,
            memory_release_due: self.memory_release_due,
            frame_size: self.frame_size,
            wants_screenshot: self.wants_screenshot,
            was_presenting: self.was_presenting,
            fitted_zoom: self.fitted_zoom,
            is_closing: self.is_closing,
            needs_redraw: self.needs_redraw,
            wants_full_screen: self.wants_full_screen,
        }
    }

    /// Saves the last checkpoint when the window cannot go on, and returns `error` with a note of where it is.
    pub fn save_after_failure(&mut self, error: Error) -> Error {
        self.back_up_unsaved_paint();
        let Some(snapshot) = snapshot_as_seen(&self.controller, &self.panels) else { return error };
        if snapshot.state.step == 0 {
            return error;
        }

        let path = unused_path(&snapshot.scene.name, ".tandem");
        match checkpoint::save(&path, &snapshot) {
            Ok(()) => anyhow!("{error:#}. Open {} to go on from step {}", path.display(), snapshot.state.step),
            Err(failure) => anyhow!("{error:#}. Nor could the run be saved: {failure:#}"),
        }
    }

    pub(super) fn back_up_unsaved_paint(&mut self) {
        self.unsaved_paint.update(&self.controller, &mut self.panels);
        if let Some(backup) = self.unsaved_paint.back_up_now(&mut self.panels) {
            log::warn!("the paint was not saved; its scene is kept as {}", backup.display());
        }
    }
}
