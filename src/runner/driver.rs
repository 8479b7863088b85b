//! The runner: takes commands, decides on the backend, and keeps the run fed.

use std::time::{Duration, Instant};

use anyhow::{Error, Result, anyhow};

use super::advisor::Advisor;
use super::editing::act;
use super::job::{sleep_briefly, sleep_until_woken};
use super::opening::Opening;
use super::pacing::Pacer;
use super::recovery::Losses;
use super::run::Trouble;
use super::stopwatch::Timing;
use super::turns::Turns;
use super::undo::{Moment, UndoHistory};
use super::{Command, Comparison, Machine, Mode, Notice, Playback, Run, Survey};
use crate::model::{Goal, LogEntry, Scene};
use crate::select::{Backend, Policy, Profile, Thresholds};

/// A watched CPU batch lasts about a frame, within these bounds. An unwatched one takes the upper.
const SHORTEST_BATCH: Duration = Duration::from_millis(12);
const LONGEST_BATCH: Duration = Duration::from_millis(60);
/// A loop shows a converged answer for this long.
const ANSWER_TIME: Duration = Duration::from_secs(3);

pub struct Runner {
    pub machine: Machine,
    pub mode: Mode,
    /// What has been measured on this machine. Saving it is the owner's job.
    pub profile: Profile,
    pub losses: Losses,
    /// While set, Auto makes no probes.
    pub is_recording: bool,
    pub(super) policy: Policy,
    pub(super) thresholds: Thresholds,
    pub(super) playback: Playback,
    pub(super) run: Option<Run>,
    pub(super) advisor: Option<Advisor>,
    /// Set while a policy wants the GPU, whose answer is still being checked.
    pub(super) awaits_check: bool,
    /// Counts the scenes that have been opened.
    pub(super) generation: u64,
    pub(super) opening: Option<Opening>,
    /// Why the GPU cannot step the present run.
    pub(super) gpu_obstacle: Option<String>,
    pub(super) pacer: Pacer,
    pub(super) turns: Turns,
    batch_budget: Duration,
    converged_at: Option<Instant>,
    pub(super) single_steps: u64,
    pub(super) survey: Option<Survey>,
    pub(super) comparison: Option<Comparison>,
    pub(super) wants_comparison: bool,
    pub(super) notices: Vec<Notice>,
    pub(super) undo_history: UndoHistory,
}

impl Runner {
    pub fn new(machine: Machine, mode: Mode, policy: Policy, thresholds: Thresholds) -> Self {
        Self {
            machine,
            mode,
            policy,
            thresholds,
            playback: Playback::default(),
            run: None,
            generation: 0,
            opening: None,
            gpu_obstacle: None,
            pacer: Pacer::default(),
            turns: Turns::default(),
            batch_budget: LONGEST_BATCH,
            converged_at: None,
            single_steps: 0,
            survey: None,
            profile: Profile::default(),
            losses: Losses::default(),
            is_recording: false,
            advisor: None,
            awaits_check: false,
            comparison: None,
            wants_comparison: false,
            notices: Vec::new(),
            undo_history: UndoHistory::default(),
        }
    }

    pub fn run(&self) -> Option<&Run> {
        self.run.as_ref()
    }

    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// The scene that edits apply to: the one being built, or else the running one.
    pub fn scene(&self) -> Option<&Scene> {
        self.opening().map(|(scene, _)| scene).or(self.run().map(|run| &run.scene))
    }

    pub fn policy(&self) -> Policy {
        self.policy
    }

    pub fn thresholds(&self) -> Thresholds {
        self.thresholds
    }

    pub fn playback(&self) -> Playback {
        self.playback
    }

    pub fn gpu_obstacle(&self) -> Option<&str> {
        self.gpu_obstacle.as_deref()
    }

    pub fn real_time_ratio(&self) -> Option<f64> {
        self.pacer.real_time_ratio()
    }

    pub(super) fn is_stepping(&self) -> bool {
        self.run().is_some_and(|run| !run.engine.is_idle() || run.is_switching())
    }

    /// Whether work is underway, so that [`Self::update`] should be called again soon.
    pub fn is_busy(&self) -> bool {
        let is_stepping = self.is_stepping() || self.turns.is_drawing() && self.is_playing();
        is_stepping
            || self.machine.has_lost_device()
            || self.opening.is_some()
            || self.is_studying()
            || self.advisor.as_ref().is_some_and(Advisor::is_busy)
    }

    /// Neither paused, nor at the end of a problem that has been solved.
    pub fn is_playing(&self) -> bool {
        !self.playback.paused && !self.run().is_some_and(Run::is_solved)
    }

    /// Whether it shows a converged answer, and will then start over.
    pub fn is_between_loops(&self) -> bool {
        self.converged_at.is_some() && self.playback.looping && !self.playback.paused
    }

    /// The first error among the notices. It takes them all.
    pub fn take_error(&mut self) -> Option<Error> {
        self.take_notices().into_iter().find_map(|notice| match notice {
            Notice::Error(error) | Notice::ChoiceNeeded(_, error) => Some(error),
            Notice::Remark(_) | Notice::Warning(_) => None,
        })
    }

    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }

    /// The entries since the last call, if the mode logs.
    pub fn take_log(&mut self) -> Vec<LogEntry> {
        self.run.as_mut().map(|run| run.samples.take_log()).unwrap_or_default()
    }

    /// A command that fails leaves the run as it was, and becomes a notice.
    pub fn send(&mut self, command: Command) {
        if let Err(error) = self.obey(command) {
            self.notices.push(Notice::Error(error));
        }
    }

    fn obey(&mut self, command: Command) -> Result<()> {
        match (command, self.run.as_mut()) {
            (Command::Open(scene), _) => self.open(*scene),
            (Command::Resume(snapshot), _) => self.resume(*snapshot, None),
            (Command::Begin(prepared), _) => self.begin(*prepared, Instant::now())?,
            (Command::Show(_, Some(prepared)), _) => {
                self.opening = None;
                self.take_policy(&prepared.start.scene);
                self.begin(*prepared, Instant::now())?;
            }
            (Command::Show(scene, None), _) => {
                self.open(*scene);
                self.opening.iter_mut().for_each(|opening| opening.brings_policy = true);
            }
            (Command::CancelOpening, _) => self.opening = None,
            (Command::SetParam { key, text }, _) => self.set_param(key, &text)?,
            (Command::Resize(size), _) => {
                if let Some(mut scene) = self.scene().cloned() {
                    scene.resize(size)?;
                    self.open(scene);
                }
            }
            (Command::ScaleSize(factor), _) => {
                let size = self
                    .scene()
                    .filter(|scene| scene.size_override().is_none())
                    .map(|scene| (scene.size as f64 * factor).round() as u64);
                size.map(|size| self.obey(Command::Resize(size))).transpose()?;
            }
            (Command::TogglePause, _) => {
                self.obey(Command::SetPlayback(Playback { paused: !self.playback.paused, ..self.playback }))?
            }
            (Command::SetPolicy(policy), _) => {
                self.check_policy(policy)?;
                self.policy = policy;
            }
            (Command::SetThresholds(thresholds), _) => {
                if self.policy == Policy::Auto && thresholds.differ_for_rules(&self.thresholds) {
                    self.policy = Policy::Rules;
                }
                self.thresholds = thresholds;
            }
            (Command::SetPlayback(playback), run) => {
                if let Some(run) = run.filter(|_| playback.paused && !self.playback.paused) {
                    run.engine.interrupt();
                }
                if playback.paused != self.playback.paused {
                    self.pacer = Pacer::default();
                }
                self.playback = playback;
            }
            (Command::Step, _) => (self.playback.paused, self.single_steps) = (true, self.single_steps + 1),
            (Command::CloseComparison, _) => (self.comparison, self.wants_comparison) = (None, false),
            (Command::CloseSurvey, _) => self.survey = None,
            (Command::Forget, _) => {
                self.profile = Profile::default();
                self.reread_profile();
            }
            (Command::NoteDisturbance, Some(run)) => run.note_disturbance(),
            (Command::Survey(aim, mut scenes), Some(run)) => {
                if scenes.is_empty() {
                    scenes.push(run.scene.clone());
                }
                self.survey = Some(Survey::new(&self.machine, aim, scenes, aim.usual_budget()));
                (self.comparison, self.wants_comparison) = (None, false);
            }
            (Command::Reset, Some(run)) => {
                let scene = run.scene.clone();
                self.start_over_undoably(scene)?;
            }
            (Command::ClearPaint, Some(run)) => {
                let mut scene = run.scene.clone();
                scene.clear_paint();
                self.undo_history.remember(Moment::of(run));
                self.start_over(scene)?;
                self.notices.push(Notice::Remark("the paint is cleared; Ctrl+Z brings it back".to_owned()));
            }
            (Command::BeginStroke, Some(run)) => self.undo_history.remember(Moment::of(run)),
            (Command::Act(action), Some(run)) => act(run, action),
            (Command::Undo, _) => self.undo()?,
            (Command::Redo, _) => self.redo()?,
            (Command::Checkpoint, Some(run)) => run.request_checkpoint(),
            (Command::Frame, Some(run)) => run.refresh_frame(),
            (Command::Compare, Some(run)) => {
                run.request_checkpoint();
                (self.survey, self.comparison, self.wants_comparison) = (None, None, true);
            }
            (_, None) => {}
        }
        Ok(())
    }

    pub(super) fn check_policy(&self, policy: Policy) -> Result<()> {
        match (policy.forced(), &self.gpu_obstacle) {
            (Some(Backend::Gpu), Some(obstacle)) => Err(super::gpu_refusal(obstacle)),
            _ => Ok(()),
        }
    }

    /// Call once for each drawn frame: grants its wall time, and asks for the next frame.
    pub fn tick(&mut self, elapsed: Duration) {
        // Long batches would overrun a software adapter's turn to draw.
        let longest = if self.machine.has_software_adapter() { SHORTEST_BATCH } else { LONGEST_BATCH };
        self.batch_budget = elapsed.clamp(SHORTEST_BATCH, longest);
        let is_playing = self.is_playing() && !self.is_studying();
        if let Some(run) = self.run.as_ref().filter(|_| is_playing) {
            self.pacer.grant(elapsed, run.pace() * self.playback.multiplier, run.engine.step_time);
            self.pacer.observe(run.time());
        }
        if let Some((run, gpu)) = self.run.as_mut().zip(self.machine.gpu.as_ref().ok()) {
            self.machine.last_drawing.note();
            let is_software = self.machine.has_software_adapter();
            if is_software || run.engine.timing() == Timing::RoundTrip {
                self.turns.wait_for_drawing(gpu, is_software && is_playing);
            }
        }
        self.update();
        self.send(Command::Frame);
    }

    /// Takes in finished work and starts more.
    pub fn update(&mut self) {
        if !self.look_after_device() {
            return;
        }
        if self.turns.update() {
            self.machine.last_drawing.note();
        }
        self.update_opening();
        if let Err(error) = self.update_run() {
            self.playback.paused = true;
            self.notices.push(Notice::Error(error));
        }
        if self.machine.has_lost_device() {
            return;
        }
        self.update_studies();
        let is_untrusted = self.awaits_check && self.run().is_some_and(|run| run.backend() == Backend::Gpu);
        if !self.is_studying() && !self.is_probing() && !is_untrusted && (self.turns.may_step() || self.playback.paused)
        {
            self.feed();
        }
    }

    fn update_run(&mut self) -> Result<()> {
        let trouble = self.run.as_mut().and_then(|run| run.collect().err());
        if trouble.is_some()
            && self.run().is_some_and(|run| run.backend() == Backend::Gpu)
            && self.machine.gpu.as_ref().is_ok_and(|gpu| gpu.examine().is_err())
        {
            self.look_after_device();
            return Ok(());
        }
        if let Some(error) = self.run.as_mut().and_then(|run| run.samples.spool_failure.take()) {
            self.notices.push(Notice::Warning(format!(
                "the series can no longer be kept in the cache folder ({error}), so an export will lack its older rows"
            )));
        }
        let has_blown_up = matches!(trouble, Some(Trouble::BlownUp(_)));
        let notice = trouble.map(|trouble| self.face(trouble));
        self.advise();
        let Some((mut decision, run)) = self.decision().zip(self.run.as_mut()) else { return Ok(()) };
        if self.awaits_check {
            decision.backend = run.backend();
        }
        if let Some(notice) = notice {
            self.notices.push(notice);
            return if has_blown_up { run.restart_without_actions(&decision) } else { run.restart(&decision) };
        }
        let has_converged = run.is_solved() && run.setup.outline().converges;
        self.converged_at = has_converged.then(|| self.converged_at.unwrap_or_else(Instant::now));
        let has_ended = match self.converged_at {
            Some(since) => since.elapsed() > ANSWER_TIME && !self.playback.paused,
            None => !run.is_solved() && run.scene.end.is_reached(run.step(), run.time()),
        };
        if matches!(self.mode, Mode::Watched) && self.playback.looping && has_ended {
            let scene = run.scene.clone();
            return self.start_over(scene);
        }
        run.follow(&decision)
    }

    /// Arranges for the run to go back to its checkpoint: paused, or off the GPU if that is what failed.
    fn face(&mut self, trouble: Trouble) -> Notice {
        let (backend, step) = self.run().map_or((Backend::Serial, 0), |run| (run.backend(), run.checkpoint.step));
        let error = match trouble {
            Trouble::BlownUp(fault) => anyhow!(fault),
            Trouble::Failed(error) if backend != Backend::Gpu => error,
            Trouble::Failed(error) => {
                self.gpu_obstacle = Some(format!("{error:#}"));
                if self.policy.forced() != Some(Backend::Gpu) {
                    return Notice::Warning(format!(
                        "the GPU failed, so the run goes on from step {step} on the CPU: {error:#}"
                    ));
                }
                self.policy = Policy::Rules;
                error.context("the gpu backend failed")
            }
        };
        self.playback.paused = true;
        Notice::Error(anyhow!("{error:#}. The run stopped at its last good state, step {step}"))
    }

    fn feed(&mut self) {
        let Some(run) = &mut self.run else { return };
        let (goal, is_paced) = match self.mode {
            Mode::Watched if self.playback.looping => (run.scene.end, !self.playback.flat_out),
            Mode::Watched => (Goal::default(), !self.playback.flat_out),
            Mode::Unwatched { goal, .. } => (goal, false),
        };
        run.engine.stepping = self.playback.stepping;
        if matches!(self.mode, Mode::Watched) && run.engine.largest_batch().is_none() {
            // A new engine shows its state before it starts on what may be a long step.
            run.refresh_frame();
        }
        loop {
            let most_steps = match (self.playback.paused, is_paced) {
                (true, _) => self.single_steps,
                (false, true) => self.pacer.steps_due(run.engine.step_time),
                (false, false) => u64::MAX,
            };
            let steps = run.feed(goal.at_most(run.setup.outline().last_step), most_steps, self.batch_budget);
            if steps == 0 {
                return;
            }
            self.single_steps = self.single_steps.saturating_sub(steps);
            self.pacer.spend(steps, run.engine.step_time);
        }
    }

    /// Sleeps until there may be something new, and then updates.
    pub fn wait(&mut self) {
        let advisor = self.advisor.as_ref().filter(|advisor| advisor.is_busy());
        if let Some(run) = self.run().filter(|run| !run.engine.is_idle()) {
            run.engine.wait();
        } else if let Some(trial) = advisor.and_then(Advisor::timed_trial) {
            trial.nap();
        } else if let Some(comparison) = self.comparison().filter(|comparison| !comparison.is_done()) {
            comparison.nap();
        } else if let Some(survey) = self.survey().filter(|survey| !survey.is_done()) {
            survey.nap();
        } else if advisor.is_some() || self.turns.is_drawing() {
            sleep_briefly();
        } else if self.opening.is_some() {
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
