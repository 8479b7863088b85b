//! Carrying out commands.

use std::time::Instant;

use anyhow::Result;

use crate::benchmark::SizeSweep;
use crate::controller::benchmarks::ActiveBenchmark;
use crate::controller::command::{COMMAND_KEY, Command, Notice};
use crate::controller::loading::{Loading, Purpose};
use crate::controller::racing::Racing;
use crate::controller::undo::Direction;
use crate::model::{Applies, Change, LayoutTable, Scene};
use crate::player::Playback;
use crate::race::{Distance, Race, Round};

use super::{Controller, batching_for_run, has_strokes_or_paint};

impl Controller {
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
            (Command::Resume(snapshot), _) => self.load_snapshot(*snapshot, Purpose::Open),
            (Command::OpenPrepared(prepared), _) => self.replace_run(*prepared, Purpose::Open, Instant::now())?,
            (Command::OpenAndPlay(scene, None), _) => self.load(*scene, Purpose::OpenAndPlay),
            (Command::OpenAndPlay(_, Some(prepared)), _) => {
                self.loading = None;
                self.replace_run(*prepared, Purpose::OpenAndPlay, Instant::now())?;
            }
            (Command::CancelOpening, _) => self.loading = None,
            (Command::SetParam { key, text }, _) => self.set_param(key, &text)?,
            (Command::SetLayout(layout), _) => self.edit_layout(|old| *old = layout),
            (Command::AddToLayout(addition), _) => self.edit_layout(|layout| layout.add(addition)),
            (Command::Resize(size), _) => self.resize(size)?,
            (Command::ScaleSize(factor), _) => self.scale_size(factor)?,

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

    fn scale_size(&mut self, factor: f64) -> Result<()> {
        let Some(scene) = self.scene() else { return Ok(()) };
        if let Some(size_override) = scene.size_override() {
            self.notices.push(Notice::Remark(format!("the size has no effect on {size_override}")));
            return Ok(());
        }
        self.resize((scene.size as f64 * factor).round() as u64)
    }

    fn resize(&mut self, size: u64) -> Result<()> {
        if let Some(mut scene) = self.scene().cloned() {
            scene.resize(size)?;
            self.load(scene, Purpose::Open);
        }
        Ok(())
    }

    /// Reopens the scene with its layout edited. Undo goes back to the layout as it was.
    fn edit_layout(&mut self, edit: impl FnOnce(&mut LayoutTable)) {
        let Some(mut scene) = self.scene().cloned() else { return };
        let mut layout = scene.layout_table();
        edit(&mut layout);
        scene.set_layout(layout);
        self.load(scene, Purpose::EditLayout);
    }

    /// Sets a parameter. Depending on its `applies`, the run goes on with it, starts over, or is built again.
    fn set_param(&mut self, key: &str, text: &str) -> Result<()> {
        let Some(mut scene) = self.scene().cloned() else { return Ok(()) };
        let mut params = scene.params.clone();
        let spec = params.set(key, text)?;
        let value = params.value(&spec);

        let keeps_setup = spec.applies != Applies::Rebuild && self.loading.is_none();
        if keeps_setup && let Some(run) = self.run() {
            run.setup().check_params(&params)?;
            if spec.applies == Applies::Live {
                self.change(Change::Param { key: spec.key, value });
                return Ok(());
            }
        }

        scene.start_over();
        if scene.simulation.info().preset_param == Some(spec.key) {
            scene.clear_paint();
            scene.set(key, text)?;
            self.load(scene, Purpose::EditLayout);
            return Ok(());
        }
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

    /// Goes to step 0 of `scene`, on the present run's set-up if that still suits it.
    fn start_over(&mut self, mut scene: Scene) -> Result<()> {
        let Some(run) = &mut self.run else { return Ok(()) };
        scene.start_over();
        if !run.setup().suits_start(&scene.params) {
            // A looping run asks again in every frame until it has been replaced.
            if self.loading.is_none() {
                self.load(scene, Purpose::Open);
            }
            return Ok(());
        }
        let decision = self.tuner.decision_to_follow(run, batching_for_run(&self.player, run));
        self.player.forget_due_steps();
        run.start_over(scene, decision.backend, &decision)
    }

    /// Goes to step 0 of the run's own scene, which keeps its paint.
    pub(super) fn start_over_with_strokes(&mut self) -> Result<()> {
        let Some(scene) = self.run.as_ref().map(|run| run.scene().clone()) else { return Ok(()) };
        self.start_over(scene)
    }

    /// Lets the user undo what is about to discard the run's strokes, if it has any.
    pub(super) fn remember_strokes(&mut self) {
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
            self.load_snapshot(point.snapshot, Purpose::UndoTo(point.step));
        }
        Ok(())
    }
}
