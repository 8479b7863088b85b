//! The controller's parts, what they have to show, and giving each its turn.

mod commands;
mod opening;
mod races;
mod recovery;

use std::time::Duration;

use anyhow::Result;

use super::benchmarks::ActiveBenchmark;
use super::command::{Command, Notice};
use super::loading::Loading;
use super::racing::Racing;
use super::run_view::{RunView, Selection};
use super::summary::Summary;
use super::time_slicing::TimeSlicer;
use super::undo::UndoHistory;
use crate::auto_tuner::{AutoTuner, Batching, Opportunity};
use crate::benchmark::{NOMINAL_BATCH_STEPS, SizeSweep};
use crate::model::{LogEntry, RaceSettings, Scene, Setup, Stage};
use crate::player::{Mode, Player};
use crate::race::Race;
use crate::run::{DeviceLosses, MAX_BATCH_TIME, Machine, Run, sleep_briefly, sleep_until_woken};
use crate::select::{Backend, Decision, Policy, Profile, Thresholds};

/// The most seconds that a lane computes between two frames of a window, unless a single step takes longer.
const MAX_TURN_SECONDS: f64 = 0.016;
/// A lane's longest turn on a software adapter, which takes a long time over each frame.
const MAX_SOFTWARE_TURN_SECONDS: f64 = 0.06;

pub struct Controller {
    machine: Machine,
    /// `None` until the first scene has opened, and while a race has the run.
    run: Option<Run>,
    racing: Racing,
    /// How many scenes have opened.
    generation: u64,
    loading: Option<Loading>,
    player: Player,
    tuner: AutoTuner,
    benchmark: ActiveBenchmark,
    time_slicer: TimeSlicer,
    undo_history: UndoHistory,
    device_losses: DeviceLosses,
    notices: Vec<Notice>,
}

/// How `player` will batch the steps of a run of `scene`.
fn batching_for_scene(player: &Player, scene: &Scene, setup: &dyn Setup) -> Batching {
    let stepping = player.playback().stepping;
    if !player.is_watched() {
        return Batching::flat_out(scene, setup, stepping);
    }
    let paced_steps = player.paced_steps(scene, setup.description());
    Batching { stepping, paced_steps, typical_steps: paced_steps.unwrap_or(NOMINAL_BATCH_STEPS) }
}

/// How `player` batches the steps of `run`.
fn batching_for_run(player: &Player, run: &Run) -> Batching {
    batching_for_scene(player, run.scene(), &**run.setup())
}

/// Whether `run` holds strokes or paint, which starting over or another scene would discard.
fn has_strokes_or_paint(run: &Run) -> bool {
    run.scene().timeline.has_strokes() || run.scene().timeline.has_paint()
}

impl Controller {
    /// A controller with no run yet, and an empty profile.
    pub fn new(machine: Machine, mode: Mode, policy: Policy, thresholds: Thresholds) -> Self {
        Self {
            machine,
            run: None,
            racing: Racing::default(),
            generation: 0,
            loading: None,
            player: Player::new(mode),
            tuner: AutoTuner::new(policy, thresholds, Profile::default()),
            benchmark: ActiveBenchmark::None,
            time_slicer: TimeSlicer::default(),
            undo_history: UndoHistory::default(),
            device_losses: DeviceLosses::default(),
            notices: Vec::new(),
        }
    }

    // The parts.

    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// The run, which in a race is the leader's. `None` until the first scene has opened.
    pub fn run(&self) -> Option<&Run> {
        self.run.as_ref().or(self.race().map(|race| race.leader().run()))
    }

    pub fn race(&self) -> Option<&Race> {
        self.racing.race()
    }

    /// The settings of the race that is running, or is about to start.
    pub fn race_settings(&self) -> Option<RaceSettings> {
        self.racing.settings()
    }

    pub fn player(&self) -> &Player {
        &self.player
    }

    pub fn set_mode(&mut self, mode: Mode) {
        self.player.set_mode(mode);
    }

    pub fn tuner(&self) -> &AutoTuner {
        &self.tuner
    }

    pub fn tuner_mut(&mut self) -> &mut AutoTuner {
        &mut self.tuner
    }

    pub fn device_losses_mut(&mut self) -> &mut DeviceLosses {
        &mut self.device_losses
    }

    pub fn size_sweep(&self) -> Option<&SizeSweep> {
        self.benchmark.size_sweep()
    }

    // What there is to show.

    /// How many scenes have opened. It changes whenever the run is replaced.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// The scene that is being built, and what is being done to it.
    pub fn loading(&self) -> Option<(&Scene, Stage)> {
        self.loading.as_ref().map(|loading| (&loading.scene, loading.stage()))
    }

    /// The scene that edits apply to: the one being built, or else the running one.
    pub fn scene(&self) -> Option<&Scene> {
        self.loading.as_ref().map(|loading| &loading.scene).or(self.run().map(Run::scene))
    }

    /// What Auto would start the run on, knowing what it knows now.
    pub fn advice(&self) -> Option<Decision> {
        self.run().map(|run| self.tuner.advice(run, batching_for_run(&self.player, run)))
    }

    /// The choice of backend for `run`, and what it rests on, for display.
    fn selection(&self, run: &Run) -> Selection {
        Selection::new(&self.tuner, run, batching_for_run(&self.player, run))
    }

    /// Everything that the panels show.
    pub fn view(&self) -> RunView<'_> {
        RunView {
            machine: &self.machine,
            run: self.run(),
            generation: self.generation,
            scene: self.scene(),
            loading: self.loading(),
            playback: self.player.playback(),
            is_playing: self.is_playing(),
            real_time_ratio: self.player.real_time_ratio(),
            can_undo: self.undo_history.can_undo(),
            can_redo: self.undo_history.can_redo(),
            policy: self.tuner.policy(),
            thresholds: self.tuner.thresholds(),
            selection: self.run().map(|run| self.selection(run)),
            gpu_unavailable_reason: self.tuner.gpu_unavailable_reason(),
            race_settings: self.race_settings(),
            race: self.race(),
            comparison: self.benchmark.comparison(),
            size_sweep: self.benchmark.size_sweep(),
            explainer: self.benchmark.explainer(),
        }
    }

    /// The run as of its last checkpoint, whose stepping has taken `wall_s` seconds.
    pub fn summary(&self, wall_s: f64) -> Option<Summary> {
        self.run().map(|run| Summary::new(run, self.selection(run), wall_s))
    }

    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }

    /// Takes all the notices, and fails with the first error among them.
    pub fn take_error(&mut self) -> Result<()> {
        for notice in self.take_notices() {
            if let Notice::Error(error) | Notice::ChoiceNeeded(_, error) = notice {
                return Err(error);
            }
        }
        Ok(())
    }

    /// The entries of the run's log since the last call, if the mode logs.
    pub fn take_log(&mut self) -> Vec<LogEntry> {
        self.run.as_mut().map(Run::take_log).unwrap_or_default()
    }

    // What is underway.

    /// Whether the run is neither paused nor solved.
    pub fn is_playing(&self) -> bool {
        let playback = self.player.playback();
        let has_ended = match self.race() {
            Some(race) => race.have_all_ended() && !self.loops_race(race),
            None => self.run().is_some_and(Run::is_solved),
        };
        !playback.paused && !has_ended
    }

    /// Whether `race` starts over when it is over. A problem that is solved in one step does not.
    fn loops_race(&self, race: &Race) -> bool {
        let has_last_step = race.leader().run().description().time.last_step.is_some();
        self.player.is_watched() && self.player.playback().looping && !has_last_step
    }

    /// Whether the run has steps in flight, or will start some once the present frame has been drawn.
    fn is_stepping(&self) -> bool {
        let awaits_race = self.racing.is_waiting() && self.run.is_some();
        self.run().is_some_and(Run::is_busy)
            || self.time_slicer.is_drawing() && self.is_playing()
            || self.racing.is_busy()
            || awaits_race
    }

    /// Whether the run waits for a benchmark.
    pub fn is_benchmarking(&self) -> bool {
        self.benchmark.is_underway()
    }

    /// Whether work is underway on the run itself, rather than on a measurement.
    pub fn is_opening_or_stepping(&self) -> bool {
        self.loading.is_some() || self.is_stepping() || self.machine.has_lost_device()
    }

    /// Whether work is underway, so that [`Self::update`] should be called again soon.
    pub fn is_busy(&self) -> bool {
        self.is_opening_or_stepping() || self.is_benchmarking() || self.tuner.is_busy()
    }

    /// Whether a race keeps the GPU busy between its turns, for which [`Self::update`] should be called often.
    pub fn loads_the_gpu(&self) -> bool {
        self.racing.loads_the_gpu()
    }

    /// Whether drawing now would disturb a timing.
    pub fn drawing_would_disturb(&self) -> bool {
        let uses_cores = self.tuner.is_probing() || self.is_stepping();
        self.is_benchmarking() || self.racing.is_in_round() || uses_cores && self.machine.has_software_adapter()
    }

    /// Whether a batch is being timed until [`Self::update`] sees its end, so that it should be called at once.
    pub fn needs_prompt_updates(&self) -> bool {
        let runs = [self.run.as_ref(), self.tuner.timed_run()];
        runs.into_iter().flatten().any(|run| run.is_timed_by_round_trip() && !run.is_idle())
            || self.benchmark.needs_prompt_polls()
            || self.race().and_then(Race::backend_in_turn) == Some(Backend::Gpu)
    }

    // Giving each part its turn.

    /// Call once for each drawn frame: grants the run its `elapsed` wall time, and asks for the next frame.
    pub fn tick(&mut self, elapsed: Duration) {
        let is_software = self.machine.has_software_adapter();
        // Long batches would overrun a software adapter's turn to draw, so there they are as short as they can be.
        self.player.fit_batches_to_frame(elapsed, if is_software { Duration::ZERO } else { MAX_BATCH_TIME });

        let is_playing = self.is_playing() && !self.is_benchmarking();
        if is_playing && let Some(run) = &self.run {
            self.player.tick(run, elapsed);
        } else if is_playing && let Some(race) = self.race() {
            let [fastest, slowest] = race.cost_range().unwrap_or_default();
            let one_step = if race.settings().same_step { slowest } else { fastest };
            let turn = one_step.max(if is_software { MAX_SOFTWARE_TURN_SECONDS } else { MAX_TURN_SECONDS });
            let round = Racing::round_for_frame(race, self.player.playback(), elapsed.as_secs_f64(), turn);
            self.racing.queue_for_window(round);
        }

        if let (Some(run), Ok(gpu)) = (self.run(), &self.machine.gpu()) {
            self.machine.note_drawing();
            if is_software || run.is_timed_by_round_trip() || self.race().is_some() {
                self.time_slicer.hold_steps_until_drawn(gpu, is_software && is_playing);
            }
        }
        self.update();
        self.send(Command::Frame);
    }

    /// Grants the run, or each lane, what it would do in a frame of a recording that lasts `duration`. That is the
    /// scene's pace, or as much as its steps leave time for, however long the frame takes to make.
    pub fn tick_recording(&mut self, duration: Duration) {
        self.time_slicer = TimeSlicer::default();
        if self.is_playing() && !self.is_benchmarking() {
            if let Some(run) = &self.run {
                self.player.tick_recording(run, duration);
            } else if let Some(race) = self.race() {
                let seconds = duration.as_secs_f64();
                self.racing.queue(Racing::round_for_frame(race, self.player.playback(), seconds, seconds));
            }
        }
        self.update();
    }

    /// Takes in finished work, and starts more.
    pub fn update(&mut self) {
        if !self.check_device() {
            return;
        }
        if self.time_slicer.poll() {
            self.machine.note_drawing();
        }
        self.poll_loading();
        if let Err(error) = self.poll_race().and_then(|()| self.poll_run()) {
            self.player.set_paused(true);
            self.notices.push(Notice::Error(error));
        }

        if self.machine.has_lost_device() {
            return;
        }
        let Some(run) = &mut self.run else { return };
        let playback = self.player.playback();
        if run.is_idle() && !self.time_slicer.is_drawing() {
            self.benchmark.poll(run, &mut self.tuner, playback.stepping);
        }
        let has_turn = self.time_slicer.lets_step() || playback.paused;
        let is_held = self.benchmark.is_underway() || self.racing.is_waiting() && !run.is_catching_up();
        if has_turn && !is_held && self.tuner.lets_step(run) {
            self.player.start_batches(run);
        }
    }

    /// Takes in what the run has finished. Then it goes back after a failure, loops, or follows the tuner.
    fn poll_run(&mut self) -> Result<()> {
        let Some(run) = &mut self.run else { return Ok(()) };
        match run.poll(|event| self.tuner.observe(event)) {
            Ok(()) => {}
            Err(_) if run.has_lost_its_device() => {
                self.check_device();
                return Ok(());
            }
            Err(error) => return self.recover_from(&error),
        }
        if let Some(error) = run.take_spool_failure() {
            self.notices.push(Notice::Warning(format!(
                "the series can no longer be kept in the cache folder ({error}), so an export will lack its older rows"
            )));
        }

        let batching = batching_for_run(&self.player, run);
        let opportunity = Opportunity {
            steps_left: self.player.steps_left(run.step(), run.time(), run.step_time()),
            is_watched: self.player.is_watched(),
            is_playing: !self.player.playback().paused && !run.is_solved(),
            is_benchmarking: self.benchmark.is_underway() || self.racing.is_waiting(),
            is_drawing: self.time_slicer.is_drawing(),
        };
        if let Some(warning) = self.tuner.update(run, batching, opportunity)? {
            self.notices.push(Notice::Warning(warning));
        }

        self.player.pause_at_end(run);
        if self.player.check_end_of_loop(run) {
            return self.start_over_with_strokes();
        }
        self.tuner.steer(run, batching)
    }

    // Blocking, for headless runs and tests.

    /// Sleeps until there may be something new, and then updates.
    pub fn wait(&mut self) {
        if self.loads_the_gpu() && self.race().and_then(Race::backend_in_turn) != Some(Backend::Gpu) {
            sleep_briefly();
        } else if let Some(race) = self.race().filter(|race| race.is_busy()) {
            race.wait();
        } else if let Some(run) = self.run().filter(|run| !run.is_idle()).or(self.tuner.timed_run()) {
            run.wait();
        } else if self.is_benchmarking() {
            self.benchmark.sleep();
        } else if self.tuner.is_busy() || self.time_slicer.is_drawing() {
            sleep_briefly();
        } else if self.loading.is_some() {
            sleep_until_woken();
        }
        self.update();
    }

    /// Blocks until nothing is underway.
    pub fn wait_until_idle(&mut self) {
        self.update();
        while self.is_busy() {
            self.wait();
        }
    }
}
