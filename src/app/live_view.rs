//! Keeps the window's 3D view up to date, at a resolution that follows how long it takes to draw.
//!
//! The view is drawn again only when something that it depends on has changed, so that the panels stay quick while a
//! step is slow.

use std::time::Duration;

use super::canvas::Canvas;
use super::frame_timer::FrameTimer;
use super::messages::report;
use crate::controller::Controller;
use crate::gpu::AdapterClass;
use crate::ui::{FrameSplit, Panels};
use crate::view::{Camera, Look, Resolution};

/// A software adapter draws this many points in about a fifth of a second, while the window waits.
const MAX_POINTS_IN_SOFTWARE: usize = 100_000;

/// All that the 3D view depends on.
#[derive(PartialEq)]
struct ViewInputs {
    generation: u64,
    frame_count: u64,
    camera: Camera,
    look: Look,
    size_in_pixels: egui::Vec2,
    scale: f32,
}

pub struct LiveView {
    frame_timer: FrameTimer,
    resolution: Resolution,
    last_drawn: Option<ViewInputs>,
    /// The generation of the scene that could not be drawn, so that its error is reported only once.
    failed_generation: Option<u64>,
}

impl LiveView {
    pub fn new(adapter_class: AdapterClass) -> Self {
        Self {
            frame_timer: FrameTimer::new(),
            resolution: Resolution::new(adapter_class),
            last_drawn: None,
            failed_generation: None,
        }
    }

    pub fn frame_split(&self) -> FrameSplit {
        self.frame_timer.split
    }

    pub fn record_draw_time(&mut self, draw_time: Duration) {
        self.frame_timer.record_draw(draw_time);
        self.resolution.record(draw_time);
    }

    /// Forgets what has been drawn, for when the canvas is replaced.
    pub fn invalidate(&mut self) {
        self.last_drawn = None;
        self.failed_generation = None;
    }

    /// Draws the view on `canvas` if it has changed. Call it once a frame, as it also counts the frames.
    pub fn draw_if_changed(&mut self, canvas: &mut Canvas, controller: &Controller, panels: &mut Panels) {
        let Some(run) = controller.run() else { return };
        let generation = controller.generation();
        let scale = self.resolution.scale();
        let inputs = ViewInputs {
            generation,
            frame_count: run.frame_count(),
            camera: panels.viewport.camera,
            look: panels.viewport.look,
            size_in_pixels: panels.viewport.rect.size() * canvas.context.pixels_per_point(),
            scale,
        };
        let has_changed = self.last_drawn.as_ref() != Some(&inputs);
        self.last_drawn = Some(inputs);

        canvas.renderer.upload_time = Duration::ZERO;
        if has_changed {
            canvas.max_points = controller.machine().has_software_adapter().then_some(MAX_POINTS_IN_SOFTWARE);
            if let Err(error) = canvas.draw_view(run, panels, scale)
                && self.failed_generation != Some(generation)
            {
                self.failed_generation = Some(generation);
                report(panels, Err(error));
            }
        }
        self.frame_timer.record_frame(run, canvas.renderer.upload_time);
    }
}
