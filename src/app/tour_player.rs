//! Plays a tour: a sequence of stops, each a scene with a caption and cues.
//!
//! While one stop is shown, a worker prepares the next one, so that moving on does not wait for it to load.

use std::time::Duration;

use anyhow::Result;

use super::built_in_tour::build_tour;
use super::cue_player::CuePlayer;
use super::measurements::Measurements;
use super::messages::report;
use crate::benchmark::{Hardware, SweepPurpose};
use crate::controller::{Command, Controller};
use crate::gpu::AdapterClass;
use crate::model::{Scene, Tour, TourStop};
use crate::run::{Job, Prepared, prepare};
use crate::sims::{SIMULATIONS, toured_scenes};
use crate::ui::{Panels, TourProgress};

/// One update adds at most this much to a stop's play time, however long the window was stalled.
const MAX_TIME_PER_UPDATE: Duration = Duration::from_secs(1);
/// A race has timed all its lanes within this much of a stop.
const RACE_STARTING_TIME: Duration = Duration::from_secs(2);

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
    /// Whether a cue has the stop's scene built again.
    is_rebuilding: bool,
    has_failed: bool,
    play_time: Duration,
    cues: CuePlayer,
    preload: Option<Preload>,
}

impl ActiveTour {
    fn stop(&self) -> &TourStop {
        &self.tour.stops[self.stop_index]
    }

    /// Whether the controller runs the stop's scene, and not one from before or after it.
    fn is_shown(&self, controller: &Controller) -> bool {
        self.is_rebuilding || controller.generation() == self.generation
    }

    /// Whether time passes for the stop. A pause that an error caused must not hold up a looping tour.
    fn is_clock_running(&self, controller: &Controller) -> bool {
        self.has_failed || !controller.player().playback().paused
    }

    /// Starts to build the next stop, once that would not slow this one's loading or the first timings of its race.
    fn preload_next_stop_if_due(&mut self, adapter_class: AdapterClass, controller: &Controller) {
        let is_race_starting = controller.race_settings().is_some() && self.play_time < RACE_STARTING_TIME;
        if !self.has_loaded || self.preload.is_some() || is_race_starting {
            return;
        }
        let stop_index = (self.stop_index + 1) % self.tour.stops.len();
        let scene = sized_for(adapter_class, &self.tour.stops[stop_index].scene);
        let job = Job::spawn(controller.machine(), move |task| prepare(scene, task));
        self.preload = Some(Preload { stop_index, job, result: None });
    }

    fn is_at_last_stop(&self) -> bool {
        self.stop_index + 1 == self.tour.stops.len()
    }

    fn has_played_stop(&self) -> bool {
        self.play_time.as_secs_f64() >= self.stop().seconds
    }

    /// Notes that the stop's scene has been built, at its start or for a cue, if that has just ended.
    fn note_loading(&mut self, controller: &Controller, panels: &mut Panels) {
        if controller.loading().is_some() {
            return;
        }
        if std::mem::take(&mut self.is_rebuilding) {
            self.generation = controller.generation();
        }
        if !std::mem::replace(&mut self.has_loaded, true) && self.is_shown(controller) {
            panels.viewport.reset_to_scene();
            panels.viewport.sync_with_run(&controller.view());
        }
    }

    /// Adds `elapsed` to the stop's play time, and takes the cues that are then due.
    fn play(&mut self, elapsed: Duration, controller: &mut Controller, panels: &mut Panels) {
        if !self.has_loaded || self.is_rebuilding || controller.is_benchmarking() {
            return;
        }
        if self.is_clock_running(controller) {
            self.play_time += elapsed.min(MAX_TIME_PER_UPDATE);
        }

        // Cues are written for the stop's scene, and not for one that the user has opened or is opening.
        if self.is_shown(controller) && controller.loading().is_none() {
            self.cues.update(&self.tour.stops[self.stop_index], self.play_time.as_secs_f64(), controller, panels);
            self.is_rebuilding = controller.loading().is_some();
            if self.is_rebuilding {
                self.generation += 1;
            }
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
    /// Whether the tour advances by itself as far as its last stop, as it does for a recording.
    plays_once: bool,
}

impl TourPlayer {
    pub fn new(adapter_class: AdapterClass) -> Self {
        Self { adapter_class, active: None, built_in_request: None, loops: false, plays_once: false }
    }

    pub fn is_touring(&self) -> bool {
        self.active.is_some()
    }

    /// The running tour, if it is the built-in one.
    pub fn built_in_tour(&self) -> Option<&Tour> {
        self.active.as_ref().filter(|active| !active.is_from_file).map(|active| &active.tour)
    }

    /// How long the running tour takes when it advances by itself.
    pub fn length(&self) -> Option<Duration> {
        Some(self.active.as_ref()?.tour.stops.iter().map(|stop| Duration::from_secs_f64(stop.seconds)).sum())
    }

    /// Has the tour that is running or requested advance by itself from its first stop to its last.
    pub fn play_once(&mut self, controller: &mut Controller) {
        self.plays_once = true;
        if let Some(active) = self.active.as_ref().filter(|active| active.has_loaded) {
            self.move_by(-(active.stop_index as isize), controller);
        }
    }

    /// Whether the tour that was to [play once](Self::play_once) has done so, or has been left.
    pub fn has_played_once(&self) -> bool {
        let has_ended = |active: &ActiveTour| active.is_at_last_stop() && active.has_played_stop();
        self.plays_once && self.active.as_ref().map_or(self.built_in_request.is_none(), has_ended)
    }

    /// Gives the tour back to the presenter, after [`Self::play_once`].
    pub fn stop_advancing(&mut self) {
        self.plays_once = false;
    }

    /// Whether the player will act by itself, and so needs updates even while the scene stands still.
    pub fn is_busy(&self, controller: &Controller) -> bool {
        let is_waiting_on_clock = |active: &ActiveTour| {
            active.is_clock_running(controller)
                && (self.loops || active.is_shown(controller) && active.cues.is_busy(active.stop()))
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

    /// Shows the first stop of `tour`, which either `is_from_file` or is the built-in one.
    pub fn start(&mut self, tour: Tour, is_from_file: bool, controller: &mut Controller, panels: &mut Panels) {
        self.leave(controller);
        self.loops |= tour.loops;
        self.active = Some(ActiveTour {
            tour,
            is_from_file,
            stop_index: 0,
            generation: 0,
            has_loaded: false,
            is_rebuilding: false,
            has_failed: false,
            play_time: Duration::ZERO,
            cues: CuePlayer::default(),
            preload: None,
        });

        panels.presentation.is_on = true;
        self.move_by(0, controller);
    }

    fn leave(&mut self, controller: &mut Controller) {
        self.built_in_request = None;
        if let Some(active) = self.active.take() {
            active.cues.end(controller);
        }
    }

    /// Requests the built-in tour, or leaves the tour that is active or requested.
    pub fn toggle(&mut self, controller: &mut Controller, panels: &mut Panels) {
        if self.active.is_some() || self.built_in_request.is_some() {
            self.leave(controller);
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
        active.is_rebuilding = false;
        active.has_failed = false;
        active.play_time = Duration::ZERO;
        std::mem::take(&mut active.cues).end(controller);
        controller.send(Command::LeaveRace);

        let prepared = match active.preload.take() {
            Some(preload) if preload.stop_index == active.stop_index => preload.into_prepared(),
            _ => None,
        };
        log::info!("tour: stop {}{}", active.stop_index + 1, if prepared.is_some() { ", built ahead" } else { "" });
        let scene = sized_for(self.adapter_class, &active.stop().scene);
        controller.send(Command::OpenAndPlay(Box::new(scene), prepared.map(Box::new)));
    }

    /// Gives a running tour from a file the stop that has just been appended to that file, which now holds `saved`.
    pub fn add_last_stop_of(&mut self, mut saved: Tour) {
        if let Some(active) = self.active.as_mut().filter(|active| active.is_from_file) {
            active.tour.stops.extend(saved.stops.pop());
        }
    }

    /// Goes on with `tour`, which is the running one as it has been edited and saved, at the same place in it.
    pub fn replace_tour(&mut self, tour: Tour, controller: &mut Controller) {
        let Some(active) = &mut self.active else { return };
        active.stop_index = active.stop_index.min(tour.stops.len() - 1);
        active.tour = tour;
        active.is_from_file = true;
        active.preload = None;
        self.move_by(0, controller);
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

        let is_measured = |scene: &Scene| measurements.sweeps.iter().any(|sweep| sweep.scene == scene.name);
        if toured_scenes()?.iter().all(is_measured) {
            let sized = |name: &str| Ok(sized_for(self.adapter_class, &Scene::built_in(name, SIMULATIONS)?));
            return build_tour(sized, &measurements.sweeps, &Hardware::from_machine(controller.machine())).map(Some);
        }

        // A sweep that was started but left no results was cancelled by the user, which ends the request.
        if request == BuiltInRequest::Wanted {
            measurements.start_size_sweep(SweepPurpose::Tour, controller, panels);
            self.built_in_request = Some(BuiltInRequest::SweepStarted);
        }
        Ok(None)
    }

    /// Moves the tour along by `elapsed`, and gives the panels its caption and position.
    pub fn update(
        &mut self,
        elapsed: Duration,
        controller: &mut Controller,
        measurements: &mut Measurements,
        panels: &mut Panels,
    ) {
        match self.poll_built_in_tour(controller, measurements, panels) {
            Ok(Some(tour)) => self.start(tour, false, controller, panels),
            Ok(None) => {}
            Err(error) => report(panels, Err(error)),
        }
        let Some(active) = &mut self.active else {
            panels.presentation.caption = None;
            panels.presentation.place = None;
            return;
        };

        active.note_loading(controller, panels);
        if let Some(preload) = &mut active.preload {
            preload.poll();
        }
        active.play(elapsed, controller, panels);
        active.preload_next_stop_if_due(self.adapter_class, controller);

        // A caption may quote figures, so it goes once the user has changed the scene.
        let stop = active.stop();
        let caption = active.cues.caption.as_ref().unwrap_or(&stop.caption);
        panels.presentation.caption = (active.is_shown(controller) && !caption.is_empty()).then(|| caption.clone());
        panels.presentation.place =
            Some(TourProgress { number: active.stop_index + 1, stops: active.tour.stops.len(), loops: self.loops });

        // Looping must not replace a scene that the user has opened.
        if controller.generation() > active.generation || !panels.presentation.is_on {
            self.loops = false;
        }
        let moves_on = if self.plays_once { !active.is_at_last_stop() } else { self.loops };
        if moves_on && active.has_played_stop() && panels.dialog.is_none() {
            self.move_by(1, controller);
        }
    }
}
