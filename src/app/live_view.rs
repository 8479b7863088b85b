//! Keeps the window's 3D view up to date, at a resolution that follows how long it takes to draw.
//!
//! The view is drawn again only when something that it depends on has changed, so that the panels stay quick while a
//! step is slow. For the same reason its pipelines are compiled on other threads.

use std::time::Duration;

use super::canvas::Canvas;
use super::frame_timer::FrameTimer;
use super::messages::report;
use crate::controller::Controller;
use crate::gpu::AdapterClass;
use crate::run::Job;
use crate::ui::{FrameSplit, Panels};
use crate::view::{Camera, DrawTime, Look, Resolution};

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
    /// The job that compiles the pipelines which the view is waiting for.
    compiling: Option<Job<()>>,
}

impl LiveView {
    pub fn new(adapter_class: AdapterClass) -> Self {
        Self {
            frame_timer: FrameTimer::new(),
            resolution: Resolution::new(adapter_class),
            last_drawn: None,
            failed_generation: None,
            compiling: None,
        }
    }

    pub fn frame_split(&self) -> FrameSplit {
        self.frame_timer.split
    }

    pub fn record_draw_time(&mut self, draw_time: DrawTime) {
        self.frame_timer.record_draw(draw_time.at_most);
        self.resolution.record(draw_time);
    }

    /// Forgets what has been drawn, for when the canvas is replaced.
    pub fn invalidate(&mut self) {
        self.last_drawn = None;
        self.failed_generation = None;
        self.compiling = None;
    }

    /// Whether the view is out of date until some pipelines have been compiled.
    pub fn is_compiling(&self) -> bool {
        self.compiling.is_some()
    }

    /// Takes in the pipelines that the view of the scene of this `generation` has waited for, if they are ready.
    pub fn poll_compiling(&mut self, generation: u64, panels: &mut Panels) {
        let Some(compiled) = self.compiling.as_ref().and_then(Job::poll) else { return };
        self.compiling = None;
        match compiled {
            Ok(()) => self.last_drawn = None,
            Err(error) => self.report_once(generation, panels, error),
        }
    }

    /// Draws the view on `canvas` if it has changed. Call it once a frame, as it also counts the frames.
    pub fn draw_if_changed(&mut self, canvas: &mut Canvas, controller: &Controller, panels: &mut Panels) {
        let Some(run) = controller.run() else { return };
        let generation = controller.generation();
        if self.is_compiling() {
            return;
        }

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
            match canvas.try_draw_view(run, panels, scale) {
                Ok(Some(missing)) if self.failed_generation != Some(generation) => {
                    self.compiling = Some(Job::spawn(controller.machine(), |_| missing.compile_in_parallel()));
                }
                Ok(_) => {}
                Err(error) => self.report_once(generation, panels, error),
            }
        }
        self.frame_timer.record_frame(run, canvas.renderer.upload_time);
    }

    fn report_once(&mut self, generation: u64, panels: &mut Panels, error: anyhow::Error) {
        if self.failed_generation.replace(generation) != Some(generation) {
            report(panels, Err(error));
        }
    }
}
