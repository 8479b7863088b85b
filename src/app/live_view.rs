//! Keeps the window's 3D view up to date, in a detail that follows how long it takes to draw.
//!
//! The view is drawn again only when something that it depends on has changed, so that the panels stay quick while a
//! step is slow. For the same reason its pipelines are compiled on other threads.

use std::collections::BTreeMap;
use std::time::Duration;

use super::canvas::{Canvas, runs_in_view};
use super::frame_timer::FrameTimer;
use super::messages::report;
use crate::controller::Controller;
use crate::gpu::AdapterClass;
use crate::run::{Job, Run};
use crate::ui::{FrameHistory, Panels, ViewSlot};
use crate::view::{AdaptiveDetail, Camera, Detail, DrawTime, Look, Renderer};

/// A software adapter draws this many points in about a fifth of a second, while the window waits.
const MAX_POINTS_IN_SOFTWARE: usize = 100_000;

/// All that the 3D view, or one lane's, depends on.
#[derive(PartialEq)]
struct ViewInputs {
    frame_id: u64,
    camera: Camera,
    look: Look,
    size_in_pixels: egui::Vec2,
    detail: Detail,
}

pub struct LiveView {
    frame_timer: FrameTimer,
    detail: AdaptiveDetail,
    last_drawn: BTreeMap<ViewSlot, ViewInputs>,
    /// The generation of the scene that could not be drawn, so that its error is reported only once.
    failed_generation: Option<u64>,
    /// The job that compiles the pipelines which the view is waiting for.
    compiling: Option<Job<()>>,
}

impl LiveView {
    pub fn new(adapter_class: AdapterClass) -> Self {
        Self {
            frame_timer: FrameTimer::default(),
            detail: AdaptiveDetail::new(adapter_class),
            last_drawn: BTreeMap::new(),
            failed_generation: None,
            compiling: None,
        }
    }

    pub fn frame_history(&self) -> &FrameHistory {
        self.frame_timer.history()
    }

    /// Takes in the times of the drawings that have ended. One lane's time stands for each of them.
    pub fn record_draw_times(&mut self, canvas: &mut Canvas) {
        let view_count = self.last_drawn.len().max(1) as u32;
        for DrawTime { at_least, at_most } in canvas.renderers().filter_map(Renderer::take_draw_time) {
            self.frame_timer.record_draw(view_count * at_most);
            self.detail.record(DrawTime { at_least: view_count * at_least, at_most: view_count * at_most });
        }
    }

    /// Forgets what has been drawn, for when the canvas is replaced.
    pub fn invalidate(&mut self) {
        self.last_drawn.clear();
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
            Ok(()) => self.last_drawn.clear(),
            Err(error) => self.report_once(generation, panels, error),
        }
    }

    /// Draws each view on `canvas` that has changed. Call it once a frame, as it also counts the frames.
    pub fn draw_if_changed(&mut self, canvas: &mut Canvas, controller: &Controller, panels: &mut Panels) {
        let runs = runs_in_view(controller);
        // A race that is about to start again keeps its lanes' pictures meanwhile.
        if controller.race().is_some() || controller.race_settings().is_none() {
            let slots: Vec<ViewSlot> = runs.iter().map(|(slot, _)| *slot).collect();
            canvas.keep_only_views(&slots);
            self.last_drawn.retain(|slot, _| slots.contains(slot));
        }
        self.detail.choose(panels.appearance.quality);
        panels.viewport.drawn_quality = self.detail.current().quality;
        canvas.max_points = controller.machine().has_software_adapter().then_some(MAX_POINTS_IN_SOFTWARE);

        let mut transfer_time = Duration::ZERO;
        for (slot, run) in runs {
            if !self.is_compiling() && self.draw_slot_if_changed(canvas, (slot, run), controller, panels) {
                transfer_time += run.frame_cost();
            }
        }
        transfer_time += canvas.renderers().map(|renderer| std::mem::take(&mut renderer.upload_time)).sum();
        self.frame_timer.record_frame(controller, transfer_time);
    }

    /// Returns whether the view of `run` in `slot` had changed.
    fn draw_slot_if_changed(
        &mut self,
        canvas: &mut Canvas,
        (slot, run): (ViewSlot, &Run),
        controller: &Controller,
        panels: &mut Panels,
    ) -> bool {
        let detail = self.detail.current();
        let inputs = ViewInputs {
            frame_id: run.frame_id(),
            camera: panels.viewport.camera,
            look: panels.viewport.look,
            size_in_pixels: panels.viewport.rect.size() * canvas.context.pixels_per_point(),
            detail,
        };
        if self.last_drawn.get(&slot) == Some(&inputs) {
            return false;
        }
        self.last_drawn.insert(slot, inputs);

        let generation = controller.generation();
        match canvas.try_draw_view(slot, run, panels, detail) {
            Ok(Some(missing)) if self.failed_generation != Some(generation) => {
                self.compiling = Some(Job::spawn(controller.machine(), |_| missing.compile_in_parallel()));
            }
            Ok(_) => {}
            Err(error) => self.report_once(generation, panels, error),
        }
        true
    }

    fn report_once(&mut self, generation: u64, panels: &mut Panels, error: anyhow::Error) {
        if self.failed_generation.replace(generation) != Some(generation) {
            report(panels, Err(error));
        }
    }
}
