//! Running a tour: going from stop to stop, with the next one built ahead.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::messages::report;
use super::records::Records;
use super::saving::scene_as_seen;
use super::story::tell_story;
use crate::benchmark::{Hardware, SweepPurpose};
use crate::controller::{Command, Controller};
use crate::gpu::AdapterClass;
use crate::model::{Scene, Stop, Tour};
use crate::run::{Job, Prepared, prepare};
use crate::sims::{SIMULATIONS, toured_scenes};
use crate::store::{tour, unused_path};
use crate::ui::{Panels, TourPlace};

/// A stop that compares the backends plays for this long first.
const BEFORE_COMPARING: Duration = Duration::from_millis(1500);

/// A stop that is being built ahead.
struct Preload {
    index: usize,
    job: Job<Prepared>,
    /// A failure shows when the stop is reached.
    result: Option<Result<Prepared>>,
}

struct Running {
    tour: Tour,
    index: usize,
    /// The controller's, once the stop has opened.
    generation: u64,
    has_arrived: bool,
    /// A stop that an error has paused must not hold up a loop.
    has_failed: bool,
    is_from_file: bool,
    played: Duration,
    next: Option<Preload>,
}

pub struct Presenter {
    adapter: AdapterClass,
    running: Option<Running>,
    /// Set while the built-in tour is wanted, with whether its measurements have been asked for.
    story: Option<bool>,
    pub loops: bool,
    /// The user's tour, to which views are added.
    file: Option<PathBuf>,
    last_update: Instant,
}

impl Presenter {
    pub fn new(adapter: AdapterClass) -> Self {
        Self { adapter, running: None, story: None, loops: false, file: None, last_update: Instant::now() }
    }

    pub fn is_touring(&self) -> bool {
        self.running.is_some()
    }

    /// Whether it will act by itself, even on a scene that stands still.
    pub fn is_busy(&self, controller: &Controller) -> bool {
        let has_plans = |running: &Running| {
            (running.has_failed || !controller.player().playback().paused)
                && (self.loops || running.played < BEFORE_COMPARING)
        };
        self.story.is_some() || self.running.as_ref().is_some_and(has_plans)
    }

    /// Starts or ends the loop. It plays on from the stop where the tour stands.
    pub fn toggle_loop(&mut self, controller: &mut Controller, panels: &mut Panels) {
        self.loops = !self.loops && self.is_touring();
        panels.presentation.is_on |= self.loops;
        if self.loops && self.running.as_ref().is_some_and(|running| controller.generation() > running.generation) {
            self.step(0, controller);
        }
    }

    pub fn note_failure(&mut self) {
        self.running.iter_mut().for_each(|running| running.has_failed = true);
    }

    /// The measurements for the built-in tour went with the device, so they are asked for again.
    pub fn note_lost_device(&mut self) {
        self.story = self.story.map(|_| false);
    }

    fn fitted(&self, scene: &Scene) -> Scene {
        let mut scene = scene.clone();
        scene.adapt_size(self.adapter);
        scene
    }

    /// `file` is where it came from.
    pub fn start(&mut self, tour: Tour, file: Option<PathBuf>, controller: &mut Controller, panels: &mut Panels) {
        let is_from_file = file.is_some();
        (self.loops, self.story, self.file) = (self.loops || tour.loops, None, file.or(self.file.take()));
        self.running = Some(Running {
            tour,
            index: 0,
            generation: 0,
            has_arrived: false,
            has_failed: false,
            is_from_file,
            played: Duration::ZERO,
            next: None,
        });
        panels.presentation.is_on = true;
        self.step(0, controller);
    }

    /// Starts the built-in tour, or leaves the one that runs.
    pub fn toggle(&mut self, panels: &mut Panels) {
        self.story = (self.running.take().is_none() && self.story.is_none()).then_some(false);
        panels.presentation.is_on |= self.story.is_some();
    }

    /// Goes `offset` stops on, round and round.
    pub fn step(&mut self, offset: isize, controller: &mut Controller) {
        let Some(mut running) = self.running.take() else { return };
        running.index = (running.index as isize + offset).rem_euclid(running.tour.stops.len() as isize) as usize;
        (running.generation, running.has_arrived, running.played) =
            (controller.generation() + 1, false, Duration::ZERO);
        running.has_failed = false;
        let built = running
            .next
            .take()
            .filter(|next| next.index == running.index)
            .and_then(|next| next.result.or_else(|| next.job.poll())?.ok());
        log::info!("tour: stop {}{}", running.index + 1, if built.is_some() { ", built ahead" } else { "" });
        controller
            .send(Command::Show(Box::new(self.fitted(&running.tour.stops[running.index].scene)), built.map(Box::new)));
        self.running = Some(running);
    }

    /// Returns whether the view was added.
    pub fn add_view(&mut self, caption: String, controller: &Controller, panels: &mut Panels) -> bool {
        let Some(scene) = scene_as_seen(controller, panels) else { return false };
        let path = self.file.get_or_insert_with(|| unused_path("tour", ".toml"));
        let added = tour::append(path, &Stop::new(scene, caption), SIMULATIONS);
        if let Some((running, tour)) =
            self.running.as_mut().filter(|running| running.is_from_file).zip(added.as_ref().ok())
        {
            running.tour.stops.extend(tour.stops.last().cloned());
        }
        let is_added = added.is_ok();
        report(
            panels,
            added.map(|tour| {
                format!("added stop {} to {}; open that file to present it", tour.stops.len(), path.display())
            }),
        );
        is_added
    }

    /// The built-in tour, once this machine has been measured for it.
    fn story(
        &mut self,
        controller: &mut Controller,
        records: &mut Records,
        panels: &mut Panels,
    ) -> Result<Option<Tour>> {
        let is_measuring = controller.size_sweep().is_some_and(|survey| survey.purpose() == SweepPurpose::Tour);
        let Some(has_asked) = self.story.take_if(|_| controller.run().is_some() && !is_measuring) else {
            return Ok(None);
        };
        let scenes: Vec<Scene> = toured_scenes()?.iter().map(|scene| self.fitted(scene)).collect();
        if scenes.iter().all(|scene| records.sweeps.iter().any(|sweep| sweep.scene == scene.name)) {
            return tell_story(&scenes, &records.sweeps, &Hardware::of(controller.machine())).map(Some);
        }
        // Having asked already means that the user cancelled.
        if !has_asked {
            records.survey(SweepPurpose::Tour, controller, panels);
            self.story = Some(true);
        }
        Ok(None)
    }

    pub fn update(&mut self, controller: &mut Controller, records: &mut Records, panels: &mut Panels) {
        match self.story(controller, records, panels) {
            Ok(Some(tour)) => self.start(tour, None, controller, panels),
            Ok(None) => {}
            Err(error) => report(panels, Err(error)),
        }
        let elapsed = std::mem::replace(&mut self.last_update, Instant::now()).elapsed();
        let Some(mut running) = self.running.take() else {
            (panels.presentation.caption, panels.presentation.place) = (None, None);
            return;
        };
        let (stops, is_shown) = (running.tour.stops.len(), controller.generation() == running.generation);
        if controller.loading().is_none() && !std::mem::replace(&mut running.has_arrived, true) {
            if is_shown {
                panels.viewport.start_afresh();
            }
            let index = (running.index + 1) % stops;
            let scene = self.fitted(&running.tour.stops[index].scene);
            running.next = Some(Preload {
                index,
                job: Job::spawn(controller.machine(), move |task| prepare(scene, task)),
                result: None,
            });
        }
        if let Some(next) = running.next.as_mut().filter(|next| next.result.is_none()) {
            next.result = next.job.poll();
        }

        let (stop, before) = (&running.tour.stops[running.index], running.played);
        if running.has_arrived
            && (running.has_failed || !controller.player().playback().paused)
            && !controller.is_benchmarking()
        {
            running.played += elapsed.min(BEFORE_COMPARING / 2);
        }
        if stop.compares && is_shown && (before..running.played).contains(&BEFORE_COMPARING) {
            controller.send(Command::Compare);
        }
        // A caption may quote figures, so it goes once the user has changed the scene.
        panels.presentation.caption = is_shown.then(|| stop.caption.clone()).filter(|caption| !caption.is_empty());
        panels.presentation.place = Some(TourPlace { number: running.index + 1, stops, loops: self.loops });
        // A loop must not replace what the user has turned to.
        self.loops &= controller.generation() <= running.generation && panels.presentation.is_on;
        let is_over = self.loops && running.played.as_secs_f64() >= stop.seconds && panels.dialog.is_none();
        self.running = Some(running);
        if is_over {
            self.step(1, controller);
        }
    }
}
