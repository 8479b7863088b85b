//! `tandem race`: gives each backend the same compute time from one state, and prints how far each has got.

mod report;

use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;

use self::report::Report;
use super::args::RaceArgs;
use super::pictures::{PictureWriter, Subject};
use super::{options, output, stop_signals};
use crate::controller::{Command, Controller};
use crate::model::{Goal, usage};
use crate::player::Mode;
use crate::race::{Distance, Lane, Race, Round, Span};
use crate::run::{Stepping, sleep_briefly};
use crate::select::{Backend, Policy};
use crate::signals::stop_is_requested;

/// The compute time of each lane, in seconds, where nothing else ends the race.
const DEFAULT_SECONDS: f64 = 2.0;
/// The seconds of a turn. Short turns spread the machine's changes of speed over all lanes.
const TURN_SECONDS: f64 = 0.1;
/// The slowest lane spends at most this fraction of its time on reaching the step at which the answers are compared.
const MAX_FRACTION_BEFORE_COMPARING: f64 = 0.5;
/// A recording is slowed down, so that it lasts at least this many seconds before its compute time is used up.
const MIN_RECORDING_SECONDS: f64 = 3.0;
/// A recording shows its last frame for this many seconds.
const RESULT_SECONDS: u32 = 1;

/// A race with no window.
struct HeadlessRace {
    controller: Controller,
    /// The compute time of each lane, in seconds. It may be infinite.
    seconds: f64,
    finish: Goal,
    stepping: Stepping,
    progress: ProgressBar,
}

pub fn execute(mut args: RaceArgs, json: bool) -> Result<()> {
    let settings = args.lanes.settings()?;
    let (scene, resumed) = args.changes.load_start(&mut args.scene, &mut args.resume)?;
    let resume = resumed.map(|resumed| resumed.snapshot);
    let finish = args.goal.goal_or(if args.pictures.record.is_some() { scene.end } else { Goal::default() });
    let (first_step, first_time) = resume.as_ref().map_or((0, 0.0), |start| (start.state.step, start.state.time));
    if finish.is_reached(first_step, first_time) {
        return Err(usage("there is nothing to race for; set a later end with --steps or --until"));
    }

    let machine = args.machine.open(settings.has_lane(Backend::Gpu) || args.pictures.are_wanted())?;
    let progress = output::progress_bar()?;
    stop_signals::catch(&args.pictures.record, progress.clone())?;
    let panels = args.pictures.panels(args.present, args.light);
    let new_writer = || PictureWriter::new(&machine, &args.pictures, panels, args.overwrite.if_exists());
    let mut pictures = args.pictures.are_wanted().then(new_writer).transpose()?;

    // The first lane is on the CPU, and the run waits there at its start until the race takes it over.
    let policy = Policy::Fixed(settings.lanes().next().unwrap_or(Backend::Serial));
    let mut controller = Controller::new(machine, Mode::until(Goal::steps(0)), policy, scene.thresholds);
    controller.device_losses_mut().plan(options::planned_device_losses()?);
    controller.send(Command::Race(settings));
    controller.send(Command::start(scene, resume));

    let default_seconds = if finish == Goal::default() { DEFAULT_SECONDS } else { f64::INFINITY };
    let seconds = args.seconds.map_or(default_seconds, |seconds| seconds.as_secs_f64());
    let mut headless = HeadlessRace { controller, seconds, finish, stepping: args.stepping.stepping(), progress };
    let raced = headless.run(&args, pictures.as_mut());
    headless.progress.finish_and_clear();

    let recorded = pictures.as_mut().map_or(Ok(()), PictureWriter::finish_recording);
    raced?;
    recorded?;
    if let Some(pictures) = &mut pictures {
        pictures.save_screenshot(&mut headless)?;
    }
    let report = Report::new(headless.race()?);
    output::result(json, &report, || report.describe())
}

impl HeadlessRace {
    fn race(&self) -> Result<&Race> {
        self.controller.race().context("the race has not started")
    }

    /// Builds the scene, and races to the end.
    fn run(&mut self, args: &RaceArgs, pictures: Option<&mut PictureWriter>) -> Result<()> {
        self.wait_for_frames()?;
        for table in &self.race()?.leader().run().description().input.tables {
            self.progress.suspend(|| output::tell(&table.sentence()));
        }
        match pictures.filter(|pictures| pictures.frame_count().is_some()) {
            Some(pictures) => self.record(args, pictures),
            None => self.run_flat_out(),
        }
    }

    fn run_flat_out(&mut self) -> Result<()> {
        // The first round only warms the lanes up, and shows what their steps cost.
        self.take_round(Distance::FlatOut, 0.0, TURN_SECONDS)?;
        // Each round makes the costs better known, which may show that there is time for another.
        while let Some(step) = self.comparison_step()? {
            self.take_round(Distance::Level(step), 0.0, TURN_SECONDS)?;
        }
        while !self.is_over()? {
            self.take_round(Distance::FlatOut, 0.0, TURN_SECONDS)?;
        }
        Ok(())
    }

    /// The step at which to compare lanes that will then part: that of `tandem compare`, if all have time to reach it.
    fn comparison_step(&self) -> Result<Option<u64>> {
        let race = self.race()?;
        let Some([_, slowest_cost]) = race.cost_range().filter(|_| !race.settings().same_step) else { return Ok(None) };
        let Some(lane) = race.lanes().iter().find(|lane| !lane.has_ended()) else { return Ok(None) };
        let run = lane.run();

        let usual_steps = run.scene().simulation.info().comparison_steps.saturating_sub(lane.steps());
        let seconds_spent = race.lanes().iter().map(Lane::compute_seconds).fold(0.0, f64::max);
        let affordable_steps = ((MAX_FRACTION_BEFORE_COMPARING * self.seconds - seconds_spent) / slowest_cost) as u64;
        // Without a limit in time, the fastest lane would finish before the others had been given that much.
        let steps = if self.finish == Goal::default() { usual_steps.min(affordable_steps) } else { 0 };
        Ok((steps > 0).then_some(run.step() + steps))
    }

    /// Races at the pace at which the fastest lane is worth watching, with a round for each frame. The
    /// recording begins once every lane has been timed.
    fn record(&mut self, args: &RaceArgs, pictures: &mut PictureWriter) -> Result<()> {
        let frame_rate = f64::from(args.pictures.fps);
        let run = self.race()?.leader().run();
        let frame_time = args.pictures.frame_time(run, self.finish)?;
        let distance = Distance::Paced(frame_time * frame_rate / run.description().pace(run.scene()));
        let turn_seconds = self.seconds / (MIN_RECORDING_SECONDS * frame_rate);

        loop {
            self.take_round(distance, 1.0 / frame_rate, turn_seconds)?;
            if self.is_over()? {
                return pictures.record(self, RESULT_SECONDS * u32::from(args.pictures.fps));
            }
            if self.race()?.verdict(Span::Lately).is_some() {
                pictures.record(self, 1)?;
            }
        }
    }

    fn is_over(&self) -> Result<bool> {
        let race = self.race()?;
        Ok(race.is_over() || race.compute_seconds() >= self.seconds)
    }

    /// Gives each lane a turn of at most `turn_seconds`, and waits for them all.
    fn take_round(&mut self, distance: Distance, watched_seconds: f64, turn_seconds: f64) -> Result<()> {
        let race = self.race()?;
        let mut max_compute_seconds = turn_seconds.min(self.seconds - race.compute_seconds());
        if race.settings().same_step
            && let Some([_, slowest_cost]) = race.cost_range()
        {
            max_compute_seconds = max_compute_seconds.max(slowest_cost);
        }

        let run = race.leader().run();
        let to_finish = self.finish.fraction_reached(run.step(), run.time());
        output::set_progress(&self.progress, to_finish.max(race.compute_seconds() / self.seconds));

        let Self { finish, stepping, .. } = *self;
        self.controller.queue_round(Round { distance, watched_seconds, max_compute_seconds, finish, stepping });
        self.wait_for_frames()
    }
}

impl Subject for HeadlessRace {
    fn controller(&self) -> &Controller {
        &self.controller
    }

    fn wait_for_frames(&mut self) -> Result<()> {
        self.controller.update();
        loop {
            output::pass_on_notices(&mut self.controller, &self.progress)?;
            if stop_is_requested() {
                bail!("interrupted");
            }
            if !self.controller.is_busy() {
                return Ok(());
            }
            self.controller.wait();
        }
    }

    /// The controller goes on being updated, so that it keeps the GPU busy.
    fn pause_for(&mut self, encode: impl FnOnce() -> Result<()> + Send) -> Result<()> {
        std::thread::scope(|scope| {
            let encoding = scope.spawn(encode);
            while !encoding.is_finished() {
                self.controller.update();
                sleep_briefly();
            }
            encoding.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}
