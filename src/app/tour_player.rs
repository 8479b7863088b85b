//! Plays a tour: a sequence of stops, each a scene with a caption.
//!
//! While one stop is shown, a worker prepares the next one, so that moving on does not wait for it to load.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::built_in_tour::build_tour;
use super::measurements::Measurements;
use super::messages::report;
use super::saving::scene_as_seen;
use crate::benchmark::{Hardware, SweepPurpose};
use crate::controller::{Command, Controller};
use crate::gpu::AdapterClass;
use crate::model::{Scene, Tour, TourStop};
use crate::run::{Job, Prepared, prepare};
use crate::sims::{SIMULATIONS, toured_scenes};
use crate::store::{tour, unused_path};
use crate::ui::{Panels, TourProgress};

/// A stop that compares the backends plays for this long first.
const COMPARISON_DELAY: Duration = Duration::from_millis(1500);
/// One update adds at most this much to a stop's play time, however long the window was stalled.
const MAX_TIME_PER_UPDATE: Duration = Duration::from_millis(750);

/// A stop that a worker prepares before it is reached.
struct Preload {
    stop_index: usize,
    job: Job<Prepared>,
    /// The job's result once it has ended. A failure is reported only when the stop is reached and loaded again.
    result: Option<Result<Prepared>>,
}

impl Preload {
    fn poll(&mut self) {
        if self.result.is_none() {
            self.result = self.job.poll();
        }
    }

    /// The prepared run, if the job has ended and succeeded.
    fn into_prepared(mut self) -> Option<Prepared> {
        self.poll();
        self.result?.ok()
    }
}

/// A tour in progress, and the state of its current stop.
struct ActiveTour {
    tour: Tour,
    is_from_file: bool,
    stop_index: usize,
    /// The controller's generation once the stop has opened. A later one means that the user has changed the scene.
    generation: u64,
    /// Whether the stop's loading has ended, with or without success.
    has_loaded: bool,
    has_failed: bool,
    play_time: Duration,
    preload: Option<Preload>,
}

impl ActiveTour {
    fn stop(&self) -> &TourStop {
        &self.tour.stops[self.stop_index]
    }

    /// Whether the controller runs the stop's scene, and not one from before or after it.
    fn is_shown(&self, controller: &Controller) -> bool {
        controller.generation() == self.generation
    }

    /// Whether time passes for the stop. A pause that an error caused must not hold up a looping tour.
    fn is_clock_running(&self, controller: &Controller) -> bool {
        self.has_failed || !controller.player().playback().paused
    }

    fn preload_next_stop(&mut self, adapter_class: AdapterClass, controller: &Controller) {
        let stop_index = (self.stop_index + 1) % self.tour.stops.len();
        let scene = sized_for(adapter_class, &self.tour.stops[stop_index].scene);
        let job = Job::spawn(controller.machine(), move |task| prepare(scene, task));
        self.preload = Some(Preload { stop_index, job, result: None });
    }

    /// Adds `elapsed` to the stop's play time, and starts the stop's comparison of backends when that is due.
    fn advance_clock(&mut self, elapsed: Duration, controller: &mut Controller) {
        let time_before = self.play_time;
        if self.has_loaded && self.is_clock_running(controller) && !controller.is_benchmarking() {
            self.play_time += elapsed.min(MAX_TIME_PER_UPDATE);
        }

        let is_comparison_due = (time_before..self.play_time).contains(&COMPARISON_DELAY);
        if self.stop().compares && self.is_shown(controller) && is_comparison_due {
            controller.send(Command::Compare);
        }
    }
}

/// A copy of `scene` at the size that suits the adapter, unless its size is fixed.
fn sized_for(adapter_class: AdapterClass, scene: &Scene) -> Scene {
    let mut scene = scene.clone();
    scene.adapt_size(adapter_class);
    scene
}

/// The progress of a request for the built-in tour, which needs a size sweep of each of its scenes.
#[derive(Clone, Copy, PartialEq)]
enum BuiltInRequest {
    Wanted,
    SweepStarted,
}

pub struct TourPlayer {
    adapter_class: AdapterClass,
    active: Option<ActiveTour>,
    built_in_request: Option<BuiltInRequest>,
    /// Whether the tour advances by itself, and starts over after its last stop.
    pub loops: bool,
    /// The user's tour file, to which [`Self::add_view`] appends.
    file: Option<PathBuf>,
    last_update: Instant,
}

impl TourPlayer {
    pub fn new(adapter_class: AdapterClass) -> Self {
        Self {
            adapter_class,
            active: None,
            built_in_request: None,
            loops: false,
            file: None,
            last_update: Instant::now(),
        }
    }

    pub fn is_touring(&self) -> bool {
        self.active.is_some()
    }

    /// Whether the player will act by itself, and so needs updates even while the scene stands still.
    pub fn is_busy(&self, controller: &Controller) -> bool {
        let is_waiting_on_clock = |active: &ActiveTour| {
            active.is_clock_running(controller) && (self.loops || active.play_time < COMPARISON_DELAY)
        };
        self.built_in_request.is_some() || self.active.as_ref().is_some_and(is_waiting_on_clock)
    }

    /// Starts or ends looping. If the user has changed the scene, starting shows the current stop again.
    pub fn toggle_loop(&mut self, controller: &mut Controller, panels: &mut Panels) {
        self.loops = !self.loops && self.is_touring();
        panels.presentation.is_on |= self.loops;
        if self.loops && self.active.as_ref().is_some_and(|active| controller.generation() > active.generation) {
            self.move_by(0, controller);
        }
    }

    /// Notes that the current stop has met an error, so that a looping tour still moves on.
    pub fn note_failure(&mut self) {
        if let Some(active) = &mut self.active {
            active.has_failed = true;
        }
    }

    /// Arranges to start the built-in tour's size sweep again, since a sweep is lost with the device.
    pub fn note_lost_device(&mut self) {
        if self.built_in_request.is_some() {
            self.built_in_request = Some(BuiltInRequest::Wanted);
        }
    }

    /// Shows the first stop of `tour`. `file` is the file that the tour was read from, if any.
    pub fn start(&mut self, tour: Tour, file: Option<PathBuf>, controller: &mut Controller, panels: &mut Panels) {
        let is_from_file = file.is_some();
        if is_from_file {
            self.file = file;
        }
        self.loops |= tour.loops;
        self.built_in_request = None;
        self.active = Some(ActiveTour {
            tour,
            is_from_file,
            stop_index: 0,
            generation: 0,
            has_loaded: false,
            has_failed: false,
            play_time: Duration::ZERO,
            preload: None,
        });

        panels.presentation.is_on = true;
        self.move_by(0, controller);
    }

    /// Requests the built-in tour, or leaves the tour that is active or requested.
    pub fn toggle(&mut self, panels: &mut Panels) {
        if self.active.is_some() || self.built_in_request.is_some() {
            self.active = None;
            self.built_in_request = None;
        } else {
            self.built_in_request = Some(BuiltInRequest::Wanted);
            panels.presentation.is_on = true;
        }
    }

    /// Shows the stop that is `offset` places after the current one, wrapping around at either end.
    pub fn move_by(&mut self, offset: isize, controller: &mut Controller) {
        let Some(active) = &mut self.active else { return };
        let stop_count = active.tour.stops.len() as isize;
        active.stop_index = (active.stop_index as isize + offset).rem_euclid(stop_count) as usize;
        active.generation = controller.generation() + 1;
        active.has_loaded = false;
        active.has_failed = false;
        active.play_time = Duration::ZERO;

        let prepared = match active.preload.take() {
            Some(preload) if preload.stop_index == active.stop_index => preload.into_prepared(),
            _ => None,
        };
        log::info!("tour: stop {}{}", active.stop_index + 1, if prepared.is_some() { ", built ahead" } else { "" });
        let scene = sized_for(self.adapter_class, &active.stop().scene);
        controller.send(Command::OpenAndPlay(Box::new(scene), prepared.map(Box::new)));
    }

    /// Appends the scene as the user sees it to the user's tour file, as a stop. Returns whether that succeeded.
    pub fn add_view(&mut self, caption: String, controller: &Controller, panels: &mut Panels) -> bool {
        let Some(scene) = scene_as_seen(controller, panels) else { return false };
        let path = self.file.get_or_insert_with(|| unused_path("tour", ".toml"));
        let tour = match tour::append(path, &TourStop::new(scene, caption), SIMULATIONS) {
            Ok(tour) => tour,
            Err(error) => {
                report(panels, Err(error));
                return false;
            }
        };

        if let Some(active) = &mut self.active
            && active.is_from_file
            && let Some(added) = tour.stops.last()
        {
            active.tour.stops.push(added.clone());
        }
        let message = format!("added stop {} to {}; open that file to present it", tour.stops.len(), path.display());
        report(panels, Ok(message));
        true
    }

    /// Returns the built-in tour if it has been requested and its scenes are measured. Starts the measuring if not.
    fn poll_built_in_tour(
        &mut self,
        controller: &mut Controller,
        measurements: &mut Measurements,
        panels: &mut Panels,
    ) -> Result<Option<Tour>> {
        let is_measuring = controller.size_sweep().is_some_and(|sweep| sweep.purpose() == SweepPurpose::Tour);
        if is_measuring || controller.run().is_none() {
            return Ok(None);
        }
        let Some(request) = self.built_in_request.take() else { return Ok(None) };

        let scenes: Vec<Scene> = toured_scenes()?.iter().map(|scene| sized_for(self.adapter_class, scene)).collect();
        let is_measured = |scene: &Scene| measurements.sweeps.iter().any(|sweep| sweep.scene == scene.name);
        if scenes.iter().all(is_measured) {
            return build_tour(&scenes, &measurements.sweeps, &Hardware::from_machine(controller.machine())).map(Some);
        }

        // A sweep that was started but left no results was cancelled by the user, which ends the request.
        if request == BuiltInRequest::Wanted {
            measurements.start_size_sweep(SweepPurpose::Tour, controller, panels);
            self.built_in_request = Some(BuiltInRequest::SweepStarted);
        }
        Ok(None)
    }

    /// Moves the tour along, and gives the panels its caption and position.
    pub fn update(&mut self, controller: &mut Controller, measurements: &mut Measurements, panels: &mut Panels) {
        match self.poll_built_in_tour(controller, measurements, panels) {
            Ok(Some(tour)) => self.start(tour, None, controller, panels),
            Ok(None) => {}
            Err(error) => report(panels, Err(error)),
        }

        let elapsed = self.last_update.elapsed();
        self.last_update = Instant::now();
        let Some(active) = &mut self.active else {
            panels.presentation.caption = None;
            panels.presentation.place = None;
            return;
        };

        let is_shown = active.is_shown(controller);
        if !active.has_loaded && controller.loading().is_none() {
            active.has_loaded = true;
            if is_shown {
                panels.viewport.reset_to_scene();
            }
            active.preload_next_stop(self.adapter_class, controller);
        }
        if let Some(preload) = &mut active.preload {
            preload.poll();
        }
        active.advance_clock(elapsed, controller);

        // A caption may quote figures, so it goes once the user has changed the scene.
        let stop = active.stop();
        panels.presentation.caption = (is_shown && !stop.caption.is_empty()).then(|| stop.caption.clone());
        panels.presentation.place =
            Some(TourProgress { number: active.stop_index + 1, stops: active.tour.stops.len(), loops: self.loops });

        // Looping must not replace a scene that the user has opened.
        if controller.generation() > active.generation || !panels.presentation.is_on {
            self.loops = false;
        }
        if self.loops && active.play_time.as_secs_f64() >= stop.seconds && panels.dialog.is_none() {
            self.move_by(1, controller);
        }
    }
}
