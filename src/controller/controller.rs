//! Carrying out commands, and giving each part its turn.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::benchmarks::ActiveBenchmark;
use super::command::{COMMAND_KEY, Command, Notice};
use super::loading::{Loading, Purpose, opening_notices};
use super::racing::Racing;
use super::run_view::{RunView, Selection};
use super::summary::Summary;
use super::time_slicing::TimeSlicer;
use super::undo::{Direction, UndoHistory};
use crate::auto_tuner::{AutoTuner, Batching, Opportunity};
use crate::benchmark::{NOMINAL_BATCH_STEPS, SizeSweep};
use crate::columns::ChoiceNeeded;
use crate::gpu::{Gpu, LostDevice};
use crate::model::{Applies, Change, LogEntry, RaceSettings, Scene, Setup, Stage};
use crate::player::{Mode, Playback, Player};
use crate::race::{Distance, LaneFailure, Race, Round};
use crate::run::{
    DeviceLosses, MAX_BATCH_TIME, Machine, Prepared, Run, RunOptions, StepError, sleep_briefly, sleep_until_woken,
};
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
        let batching = batching_for_run(&self.player, run);
        let decision = self.tuner.decision(run, batching);
        Selection {
            situation: self.tuner.situation(run, batching),
            statuses: self.tuner.statuses(run, &decision),
            known_costs: Backend::ALL.map(|backend| self.tuner.known_cost(run, backend)),
            decision,
        }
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

    /// Whether work is underway, so that [`Self::update`] should be called again soon.
    pub fn is_busy(&self) -> bool {
        self.is_stepping()
            || self.machine.has_lost_device()
            || self.loading.is_some()
            || self.is_benchmarking()
            || self.tuner.is_busy()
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

    // Commands.

    /// Carries out `command`. One that fails leaves the run as it was, and becomes a notice.
    pub fn send(&mut self, command: Command) {
        if let Err(error) = self.execute(command) {
            self.notices.push(Notice::Error(error));
        }
        if !self.loading.as_ref().is_some_and(Loading::is_for_undo) {
            self.undo_history.abandon_move();
        }
    }

    fn execute(&mut self, command: Command) -> Result<()> {
        if command.needs_single_run() {
            self.suspend_race();
        }
        match (command, self.run.as_mut()) {
            (Command::Open(scene), _) => self.load(*scene, Purpose::Open),
            (Command::Resume(snapshot), _) => {
                self.loading = Some(Loading::from_snapshot(&self.machine, *snapshot, Purpose::Open));
            }
            (Command::OpenPrepared(prepared), _) => self.replace_run(*prepared, Purpose::Open, Instant::now())?,
            (Command::OpenAndPlay(scene, None), _) => self.load(*scene, Purpose::OpenAndPlay),
            (Command::OpenAndPlay(_, Some(prepared)), _) => {
                self.loading = None;
                self.replace_run(*prepared, Purpose::OpenAndPlay, Instant::now())?;
            }
            (Command::CancelOpening, _) => self.loading = None,
            (Command::SetParam { key, text }, _) => self.set_param(key, &text)?,
            (Command::Resize(size), _) => self.resize(size)?,
            (Command::ScaleSize(factor), _) => {
                if let Some(scene) = self.scene().filter(|scene| scene.size_override().is_none()) {
                    self.resize((scene.size as f64 * factor).round() as u64)?;
                }
            }

            (Command::SetPlayback(playback), run) => self.player.set_playback(playback, run),
            (Command::TogglePause, run) => {
                let playback = self.player.playback();
                self.player.set_playback(Playback { paused: !playback.paused, ..playback }, run);
            }
            (Command::Step, _) => self.step_once(),

            (Command::SetPolicy(policy), _) => {
                self.tuner.check_policy(policy)?;
                self.tuner.set_policy(policy);
            }
            (Command::SetThresholds(thresholds), _) => self.tuner.edit_thresholds(thresholds),
            (Command::ForgetProfile, run) => self.tuner.forget(run.as_deref()),
            (Command::NoteDisturbance, _) => self.tuner.note_disturbance(),

            (Command::Compare, Some(run)) => {
                run.request_checkpoint();
                self.benchmark = ActiveBenchmark::ComparisonRequested;
            }
            (Command::SweepSizes(purpose, mut scenes), Some(run)) => {
                if scenes.is_empty() {
                    scenes.push(run.scene().clone());
                }
                let sweep = SizeSweep::new(&self.machine, purpose, scenes, purpose.default_budget());
                self.benchmark = ActiveBenchmark::SizeSweep(Box::new(sweep));
            }
            (Command::Explain, Some(run)) => {
                run.request_checkpoint();
                self.benchmark = ActiveBenchmark::ExplanationRequested;
            }
            (Command::CloseBenchmark, _) => self.benchmark = ActiveBenchmark::None,

            (Command::Race(settings), _) => self.racing.request(Some(settings)),
            (Command::LeaveRace, _) => self.leave_race(),

            (Command::Reset, _) => {
                self.remember_strokes();
                self.start_over_with_strokes()?;
            }
            (Command::ClearPaint, Some(run)) => {
                let mut scene = run.scene().clone();
                scene.clear_paint();
                self.undo_history.remember(run);
                self.start_over(scene)?;
                self.notices.push(Notice::Remark(format!("the paint is cleared; {COMMAND_KEY}+Z brings it back")));
            }
            (Command::BeginStroke, run) => {
                if let Some(run) = run.as_deref().or(self.racing.race().map(|race| race.leader().run())) {
                    self.undo_history.remember(run);
                }
            }
            (Command::Act(action), _) => {
                if let Some(change) = self.run().and_then(|run| run.change_for(action)) {
                    self.change(change);
                }
            }
            (Command::Undo, _) => self.go_through_history(Direction::Undo)?,
            (Command::Redo, _) => self.go_through_history(Direction::Redo)?,

            (Command::Checkpoint, Some(run)) if run.is_provisional() => {}
            (Command::Checkpoint, Some(run)) => run.request_checkpoint(),
            (Command::Checkpoint, None) => self.racing.race_mut().into_iter().for_each(Race::request_checkpoint),
            (Command::Frame, Some(run)) => run.request_frame(),
            (_, None) => {}
        }
        Ok(())
    }

    /// Makes `change` in the run, or in every lane of a race.
    fn change(&mut self, change: Change) {
        if let Some(run) = &mut self.run {
            run.change(change);
        } else if let Some(race) = self.racing.race_mut() {
            race.change(change);
        }
    }

    /// Pauses, and takes one step. In a race, that is a step of the fastest lane.
    fn step_once(&mut self) {
        let Some(race) = self.race() else { return self.player.step_once() };
        let round = Racing::round_for_frame(race, self.player.playback(), 0.0, f64::INFINITY);
        self.racing.queue(Round { distance: Distance::OneStep, ..round });
        self.player.set_paused(true);
    }

    fn resize(&mut self, size: u64) -> Result<()> {
        if let Some(mut scene) = self.scene().cloned() {
            scene.resize(size)?;
            self.load(scene, Purpose::Open);
        }
        Ok(())
    }

    /// Sets a parameter. Depending on its `applies`, the run goes on with it, starts over, or is built again.
    fn set_param(&mut self, key: &str, text: &str) -> Result<()> {
        let Some(mut scene) = self.scene().cloned() else { return Ok(()) };
        let mut params = scene.params.clone();
        let spec = params.set(key, text)?;
        let value = params.value(spec);

        let keeps_setup = spec.applies != Applies::Rebuild && self.loading.is_none();
        if keeps_setup && let Some(run) = self.run() {
            run.setup().check_params(&params)?;
            if spec.applies == Applies::Live {
                self.change(Change::Param { key: spec.key, value });
                return Ok(());
            }
        }

        scene.start_over();
        let previous = scene.params.replace(key, value);
        if previous != Some(value) && scene.simulation.info().shape_param == Some(spec.key) {
            scene.clear_paint();
        }
        if keeps_setup {
            self.suspend_race();
            self.remember_strokes();
            self.start_over(scene)
        } else {
            self.load(scene, Purpose::Open);
            Ok(())
        }
    }

    /// Goes to step 0 of `scene`, which has the present run's set-up.
    fn start_over(&mut self, scene: Scene) -> Result<()> {
        let Some(run) = &mut self.run else { return Ok(()) };
        let decision = self.tuner.decision_to_follow(run, batching_for_run(&self.player, run));
        self.player.forget_due_steps();
        run.start_over(scene, decision.backend, &decision)
    }

    /// Goes to step 0 of the run's own scene, which keeps its paint.
    fn start_over_with_strokes(&mut self) -> Result<()> {
        let Some(scene) = self.run.as_ref().map(|run| run.scene().clone()) else { return Ok(()) };
        self.start_over(scene)
    }

    /// Lets the user undo what is about to discard the run's strokes, if it has any.
    fn remember_strokes(&mut self) {
        if let Some(run) = self.run.as_ref().filter(|run| self.player.is_watched() && has_strokes_or_paint(run)) {
            self.undo_history.remember(run);
        }
    }

    /// Undoes or redoes. A point that had another set-up is reached once its scene has been built again.
    fn go_through_history(&mut self, direction: Direction) -> Result<()> {
        if let Some(loading) = &self.loading {
            // A scene that is still being built has replaced nothing yet, so dropping it is the whole of the undo.
            if direction == Direction::Undo && !loading.is_for_undo() {
                self.loading = None;
            }
            return Ok(());
        }
        let Some(run) = &mut self.run else { return Ok(()) };
        let Some(point) = self.undo_history.begin_move(direction) else {
            let verb = if direction == Direction::Undo { "undo" } else { "redo" };
            self.notices.push(Notice::Remark(format!("there is nothing to {verb}")));
            return Ok(());
        };

        log::info!("going back to step {} of {}", point.step, point.snapshot.scene.name);
        if point.has_setup_of(run) {
            let decision = self.tuner.decision_to_follow(run, batching_for_run(&self.player, run));
            self.undo_history.finish_move(run);
            run.go_to(point.snapshot, decision.backend, &decision)?;
            run.catch_up_to(point.step);
        } else {
            self.loading = Some(Loading::from_snapshot(&self.machine, point.snapshot, Purpose::UndoTo(point.step)));
        }
        Ok(())
    }

    // Opening a scene.

    /// Starts to build `scene` on a worker, in place of any other that was being built.
    fn load(&mut self, scene: Scene, purpose: Purpose) {
        // A GPU that shares the host's memory needs room there too. A headless run that insists on it is refused before
        // the build, whereas a window goes on on the CPU.
        let must_fit_gpu = self.tuner.insists_on_gpu() && self.machine.has_shared_memory() && !self.player.is_watched();
        self.loading = Some(Loading::from_start(&self.machine, scene, purpose, must_fit_gpu));
    }

    /// Replaces the run, if the scene that was being built is ready.
    fn poll_loading(&mut self) {
        let Some(built) = self.loading.as_ref().and_then(Loading::poll) else { return };
        let Some(Loading { scene, purpose, began, .. }) = self.loading.take() else { return };
        match built.and_then(|prepared| self.replace_run(prepared, purpose, began)) {
            Ok(()) => {}
            Err(error) if error.is::<ChoiceNeeded>() => self.notices.push(Notice::ChoiceNeeded(Box::new(scene), error)),
            Err(error) => self.notices.push(Notice::Error(error)),
        }
        self.undo_history.abandon_move();
    }

    /// Replaces the run by one that starts from `prepared`, which the user asked for at `opened_at`.
    fn replace_run(&mut self, prepared: Prepared, purpose: Purpose, opened_at: Instant) -> Result<()> {
        self.suspend_race();
        if purpose == Purpose::OpenAndPlay {
            self.tuner.adopt_settings_of(&prepared.start.scene);
            self.player.set_paused(false);
        }
        let backend = self.choose_first_backend(&prepared)?;
        self.notices.extend(opening_notices(&prepared));
        let scene = &prepared.start.scene;
        log::info!("opened {} at size {} on {backend}", scene.name, prepared.setup.description().size);
        if self.run().is_none_or(|run| run.scene().name != scene.name) {
            // Looping would throw away a checkpoint that stands at the end.
            self.player.set_looping(scene.loops && prepared.start.state.step == 0);
        }

        let options =
            RunOptions { recording: self.player.mode().recording(), opened_at: Some(opened_at), is_for_timing: false };
        let mut run = Run::new(&self.machine, prepared, backend, options)?;
        if let Purpose::UndoTo(step) = purpose {
            run.catch_up_to(step);
            if let Some(previous) = &self.run {
                self.undo_history.finish_move(previous);
            }
        } else {
            self.remember_strokes();
            let had_paint = self.run().is_some_and(|old| old.scene().timeline.has_paint());
            if self.player.is_watched() && had_paint && !run.scene().timeline.has_paint() {
                self.notices.push(Notice::Remark(format!("{COMMAND_KEY}+Z goes back to what you painted")));
            }
        }

        self.run = Some(run);
        self.generation += 1;
        self.player.forget_due_steps();
        self.benchmark.close_if_of_scene();
        Ok(())
    }

    /// Turns the tuner to the run that will start from `prepared`, and gives the backend to start it on.
    fn choose_first_backend(&mut self, prepared: &Prepared) -> Result<Backend> {
        let batching = batching_for_scene(&self.player, &prepared.start.scene, &*prepared.setup);
        self.tuner.begin_run(&self.machine, prepared, batching);
        match self.tuner.check_policy(self.tuner.policy()) {
            Ok(()) => {}
            Err(error) if self.run.is_none() => return Err(error),
            // A window that is already running something goes on to the new scene, and says why the GPU is out.
            Err(error) => {
                self.notices.push(Notice::Error(error));
                self.tuner.set_policy(Policy::Rules);
            }
        }

        let Prepared { setup, start } = prepared;
        let steps_left = self.player.steps_left(start.state.step, start.state.time, setup.description().time.step_time);
        let backend = self.tuner.first_backend(&self.machine, prepared, batching, steps_left);
        if self.player.is_watched() {
            self.tuner.probe_all_but(backend);
        }
        Ok(backend)
    }

    // Racing.

    /// Takes the leader's run out of a race, if one is running. Auto learns what each lane cost.
    fn suspend_race(&mut self) {
        let Some(race) = self.racing.suspend() else { return };
        let costs: Vec<_> = race.lanes().iter().filter_map(|lane| Some((lane.backend(), lane.median_ms()?))).collect();
        let run = self.run.insert(race.into_leader());
        for (backend, ms_per_step) in costs {
            self.tuner.record_comparison(run, backend, ms_per_step);
        }
        self.player.forget_due_steps();
    }

    /// Ends the race. The run stays on the leader's backend, unless Auto finds a reason to move it.
    fn leave_race(&mut self) {
        let winner = self.race().map(|race| race.leader().backend());
        self.suspend_race();
        self.racing.request(None);

        let (Some(winner), Some(run)) = (winner, &self.run) else { return };
        let chosen = self.tuner.decision(run, batching_for_run(&self.player, run)).backend;
        if chosen != winner && self.tuner.policy() != Policy::Auto {
            self.tuner.set_policy(Policy::Fixed(winner));
        }
    }

    /// Has the race take `round`, after any that is underway.
    pub fn queue_round(&mut self, round: Round) {
        self.racing.queue(round);
    }

    /// Starts a race that is waiting, moves one along, and starts it over at the end of a loop.
    fn poll_race(&mut self) -> Result<()> {
        if self.racing.has_shown_result() && self.race().is_some_and(|race| self.loops_race(race)) {
            self.suspend_race();
            self.start_over_with_strokes()?;
        }
        if self.racing.is_waiting() && !self.is_benchmarking() {
            // A problem that has been solved leaves nothing to race for.
            if self.run.as_ref().is_some_and(Run::is_solved) {
                self.start_over_with_strokes()?;
            }
            self.tuner.stop_measuring();
            self.racing.start_if_ready(&mut self.run);
        }

        let Err(LaneFailure(error)) = self.racing.poll(!self.time_slicer.is_drawing()) else { return Ok(()) };
        self.suspend_race();
        if self.run.as_ref().is_some_and(Run::has_lost_its_device) {
            self.check_device();
            return Ok(());
        }
        self.racing.request(None);
        self.recover_from(&error)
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

        if self.player.check_end_of_loop(run) {
            return self.start_over_with_strokes();
        }
        self.tuner.steer(run, batching)
    }

    /// Sends the run back to its last checkpoint. It goes on on the CPU if a GPU that the user did not insist on has
    /// failed, and otherwise it pauses.
    fn recover_from(&mut self, error: &StepError) -> Result<()> {
        let Some(run) = &mut self.run else { return Ok(()) };
        let step = run.checkpoint().step;
        let has_gpu_failed = matches!(error, StepError::BackendFailed(_)) && run.backend() == Backend::Gpu;
        if has_gpu_failed {
            self.tuner.rule_out_gpu(error.to_string());
        }

        let notice = match (has_gpu_failed, self.tuner.insists_on_gpu()) {
            (true, false) => {
                Notice::Warning(format!("the GPU failed, so the run goes on from step {step} on the CPU: {error}"))
            }
            (true, true) => {
                self.tuner.set_policy(Policy::Rules);
                Notice::Error(error.stopped_at(step).context("the gpu backend failed"))
            }
            (false, _) => Notice::Error(error.stopped_at(step)),
        };
        if matches!(notice, Notice::Error(_)) {
            self.player.set_paused(true);
        }
        self.notices.push(notice);

        let decision = self.tuner.decision_to_follow(run, batching_for_run(&self.player, run));
        run.restart_after(error, decision.backend, &decision)
    }

    // A lost device.

    /// Returns whether work can go on. A headless run's lost device is replaced here. A window has to replace its own,
    /// since it draws with it.
    fn check_device(&mut self) -> bool {
        if let (Ok(gpu), Some(step)) = (&self.machine.gpu(), self.run().map(Run::step)) {
            self.device_losses.destroy_if_planned(gpu, step);
        }
        if !self.machine.has_lost_device() {
            return true;
        }
        if matches!(self.player.mode(), Mode::Watched) {
            return false;
        }
        if let Some(lost) = self.release_device() {
            let reopened = self.device_losses.reopen_headless(&lost);
            self.replace_device(reopened);
        }
        true
    }

    /// Drops all that is on the lost device, so that its adapter can be opened again. [`Self::replace_device`] follows.
    pub fn release_device(&mut self) -> Option<LostDevice> {
        self.suspend_race();
        self.time_slicer = TimeSlicer::default();
        self.benchmark = ActiveBenchmark::None;
        self.tuner.stop_measuring();
        if let Some(run) = &mut self.run {
            run.release_device();
        }
        self.machine.release_device()
    }

    /// Takes `reopened` in place of the lost device. A run that was on the GPU goes back to its last checkpoint, on
    /// the new device or else on the CPU.
    pub fn replace_device(&mut self, reopened: Result<Gpu>) {
        let loss = self.machine.replace_device(reopened);
        let Some(run) = &mut self.run else { return };
        self.tuner.reassess_gpu(run);

        let was_on_gpu = run.backend() == Backend::Gpu;
        let step = if was_on_gpu { run.checkpoint().step } else { run.step() };
        self.notices.push(match self.tuner.gpu_unavailable_reason() {
            None => Notice::Warning(format!("{loss}. It has been rebuilt, and the run goes on from step {step}")),
            Some(reason) if self.tuner.insists_on_gpu() => {
                let error = anyhow!("{reason}. The run stopped at its last good state, step {step}");
                self.tuner.set_policy(Policy::Rules);
                self.player.set_playback(Playback { paused: true, ..self.player.playback() }, Some(run));
                Notice::Error(error)
            }
            Some(reason) => Notice::Warning(format!("{reason}. The run goes on from step {step} on the CPU")),
        });

        if was_on_gpu {
            let decision = self.tuner.decision_to_follow(run, batching_for_run(&self.player, run));
            if let Err(error) = run.restart(decision.backend, &decision) {
                self.notices.push(Notice::Error(error));
            }
        }
    }

    // Blocking, for headless runs and tests.

    /// Sleeps until there may be something new, and then updates.
    pub fn wait(&mut self) {
        if let Some(race) = self.race().filter(|race| race.is_busy()) {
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
