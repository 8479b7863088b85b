//! What the user wants of the playing, and the batches that follow from it.

use std::time::{Duration, Instant};

use super::pacer::Pacer;
use crate::model::{Goal, RunDescription, Scene};
use crate::run::{MAX_BATCH_TIME, Recording, Run, Stepping};

/// A watched CPU batch lasts about a frame, but no less than this.
const MIN_BATCH_TIME: Duration = Duration::from_millis(12);
/// A loop shows a converged answer for this long before it starts over.
const ANSWER_TIME: Duration = Duration::from_secs(3);
/// The frames per second at which a paced run's batches are reckoned.
const NOMINAL_FRAME_RATE: f64 = 60.0;

/// Whom a run is played for.
#[derive(Clone, Copy, Debug)]
pub enum Mode {
    /// A window: steps are paced by [`Player::tick`].
    Watched,
    /// A video of what a window would show: steps are paced by [`Player::tick_recording`].
    Recorded,
    /// A headless run: steps run flat out to `goal`. If it `logs`, every row and every event is kept until it is taken.
    Unwatched { goal: Goal, logs: bool },
}

impl Mode {
    /// Flat out to `goal`, with no log.
    pub fn until(goal: Goal) -> Self {
        Self::Unwatched { goal, logs: false }
    }

    /// What a run that begins in this mode has to keep.
    pub fn recording(self) -> Recording {
        match self {
            Self::Watched => Recording::Spooled,
            Self::Unwatched { logs: true, .. } => Recording::Logged,
            Self::Recorded | Self::Unwatched { logs: false, .. } => Recording::PlotsOnly,
        }
    }
}

/// How the user wants the run to play.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Playback {
    pub paused: bool,
    /// The factor on the scene's own pace.
    pub multiplier: f64,
    /// Whether to ignore the pace, and step as fast as the backend can.
    pub flat_out: bool,
    /// Whether to start over at the scene's end.
    pub looping: bool,
    pub stepping: Stepping,
}

impl Default for Playback {
    fn default() -> Self {
        Self { paused: false, multiplier: 1.0, flat_out: false, looping: false, stepping: Stepping::default() }
    }
}

/// Where a run that pauses at its scene's end is.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Ahead,
    Paused,
    /// The user has played on.
    Passed,
}

pub struct Player {
    mode: Mode,
    playback: Playback,
    pacer: Pacer,
    /// How long the next CPU batches should last.
    batch_time: Duration,
    /// Steps that the user has asked for one at a time, and that have not been started.
    single_steps: u64,
    /// Since when a solver has shown its converged answer.
    converged_at: Option<Instant>,
    ending: Ending,
}

impl Player {
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            playback: Playback::default(),
            pacer: Pacer::default(),
            batch_time: MAX_BATCH_TIME,
            single_steps: 0,
            converged_at: None,
            ending: Ending::Ahead,
        }
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub fn set_mode(&mut self, mode: Mode) {
        self.mode = mode;
    }

    pub fn is_watched(&self) -> bool {
        matches!(self.mode, Mode::Watched | Mode::Recorded)
    }

    pub fn playback(&self) -> Playback {
        self.playback
    }

    /// Takes the user's new settings. Pausing cuts the batches of `run` short.
    pub fn set_playback(&mut self, playback: Playback, run: Option<&mut Run>) {
        if playback.paused != self.playback.paused {
            self.pacer = Pacer::default();
            if playback.paused
                && let Some(run) = run
            {
                run.interrupt();
            }
        }
        self.playback = playback;
    }

    /// Pauses or plays, and lets the batches in flight finish.
    pub fn set_paused(&mut self, paused: bool) {
        self.playback.paused = paused;
    }

    pub fn set_looping(&mut self, looping: bool) {
        self.playback.looping = looping;
    }

    /// Pauses, and has one more step taken.
    pub fn step_once(&mut self) {
        self.playback.paused = true;
        self.single_steps += 1;
    }

    /// Forgets the steps that were due, for a run that has started over or been replaced. A pause at its end is over.
    pub fn forget_due_steps(&mut self) {
        self.playback.paused &= self.ending != Ending::Paused;
        self.ending = Ending::Ahead;
        self.pacer = Pacer::default();
        self.single_steps = 0;
    }

    /// The simulated seconds per second at which `run` is worth watching now, before the user's multiplier.
    pub fn natural_pace(run: &Run) -> f64 {
        let description = run.description();
        let step_growth = description.time.max_paced_step.map_or(1.0, |max_paced| run.step_time() / max_paced);
        description.pace(run.scene()) * step_growth.max(1.0)
    }

    /// The steps of a frame of `scene`, if the pace holds its run back.
    pub fn paced_steps(&self, scene: &Scene, description: &RunDescription) -> Option<u64> {
        let steps =
            description.pace(scene) * self.playback.multiplier / NOMINAL_FRAME_RATE / description.time.step_time;
        self.is_paced().then(|| (steps.ceil() as u64).max(1))
    }

    fn is_paced(&self) -> bool {
        self.is_watched() && !self.playback.flat_out
    }

    /// How many steps of `step_time` are left to a run at this `step` and `time`. A watched run has no end.
    pub fn steps_left(&self, step: u64, time: f64, step_time: f64) -> u64 {
        match self.mode {
            Mode::Watched | Mode::Recorded => u64::MAX,
            Mode::Unwatched { goal, .. } => goal.steps_left(step, time, step_time),
        }
    }

    /// Simulated seconds per wall second, lately.
    pub fn real_time_ratio(&self) -> Option<f64> {
        self.pacer.real_time_ratio()
    }

    /// Has the next batches last about as long as the last frame, `elapsed`, but at most `max_time`.
    pub fn fit_batches_to_frame(&mut self, elapsed: Duration, max_time: Duration) {
        self.batch_time = elapsed.min(max_time).max(MIN_BATCH_TIME);
    }

    /// Grants `run` the steps that `elapsed` wall time is worth. Call it once for each frame that is played.
    pub fn tick(&mut self, run: &Run, elapsed: Duration) {
        self.pacer.grant(elapsed, Self::natural_pace(run) * self.playback.multiplier, run.step_time());
        self.pacer.observe(run.time());
    }

    /// Grants `run` the steps of a recorded frame of this `duration`: its pace, or as many as that time could compute.
    pub fn tick_recording(&mut self, run: &Run, duration: Duration) {
        let pace = Self::natural_pace(run) * self.playback.multiplier;
        let cost = run.timings().known(run.backend());
        let flat_out_pace = cost.map_or(pace, |cost| 1e3 * run.step_time() / cost.ms_per_step);
        self.pacer.grant_in_full(duration, pace.min(flat_out_pace));
    }

    /// Starts as many batches of `run` as are due, and as it has room for.
    pub fn start_batches(&mut self, run: &mut Run) {
        run.set_stepping(self.playback.stepping);
        if self.is_watched() && run.max_batch_steps().is_none() {
            // A new stepper shows its state before it starts on what may be a long step.
            run.request_frame();
        }

        let goal = match self.mode {
            Mode::Unwatched { goal, .. } => goal,
            _ if self.playback.looping || self.will_pause_at_end(run) => run.scene().end,
            _ => Goal::default(),
        };
        let goal = goal.with_max_steps(run.description().time.last_step);
        loop {
            let steps = run.start_batch(goal, self.steps_due(run), self.batch_time);
            if steps == 0 {
                return;
            }
            self.single_steps = self.single_steps.saturating_sub(steps);
            self.pacer.spend(steps, run.step_time());
        }
    }

    fn steps_due(&self, run: &Run) -> u64 {
        if self.playback.paused {
            self.single_steps
        } else if self.is_paced() {
            self.pacer.steps_due(run.step_time())
        } else {
            u64::MAX
        }
    }

    fn will_pause_at_end(&self, run: &Run) -> bool {
        let is_played_once = matches!(self.mode, Mode::Watched) && !self.playback.looping;
        is_played_once && self.ending == Ending::Ahead && run.description().time.pauses_at_end
    }

    /// Pauses a run that asks for that at its scene's end, once. Call it after every poll of the run.
    pub fn pause_at_end(&mut self, run: &Run) {
        if self.will_pause_at_end(run) && run.scene().end.is_reached(run.step(), run.time()) {
            self.playback.paused = true;
            self.ending = Ending::Paused;
        } else if self.ending == Ending::Paused && !self.playback.paused {
            self.ending = Ending::Passed;
        }
    }

    /// Whether `run` has come to the end of a loop, and should start over now. Call it after every poll of the run.
    pub fn check_end_of_loop(&mut self, run: &Run) -> bool {
        let has_converged = run.is_solved() && run.description().time.converges;
        self.converged_at = has_converged.then(|| self.converged_at.unwrap_or_else(Instant::now));
        let has_ended = match self.converged_at {
            Some(since) => since.elapsed() > ANSWER_TIME && !self.playback.paused,
            None => !run.is_solved() && run.scene().end.is_reached(run.step(), run.time()),
        };
        has_ended && self.is_watched() && self.playback.looping
    }

    /// Whether a converged answer is being shown, after which the run will start over.
    pub fn is_between_loops(&self) -> bool {
        self.converged_at.is_some() && self.playback.looping && !self.playback.paused
    }
}
