//! Building a scene, and replacing the run by it.

use std::time::Instant;

use anyhow::Result;

use crate::columns::ChoiceNeeded;
use crate::controller::command::{COMMAND_KEY, Notice};
use crate::controller::loading::{Loading, Purpose, opening_notices};
use crate::model::{Scene, Snapshot};
use crate::run::{Prepared, Run, RunOptions};
use crate::select::{Backend, Policy};

use super::{Controller, batching_for_scene};

impl Controller {
    /// Starts to build `scene` on a worker, in place of any other that was being built.
    pub(super) fn load(&mut self, scene: Scene, purpose: Purpose) {
        // A GPU that shares the host's memory needs room there too. A headless run that insists on it is refused before
        // the build, whereas a window goes on on the CPU.
        let must_fit_gpu = self.tuner.insists_on_gpu() && self.machine.has_shared_memory() && !self.player.is_watched();
        let forced = self.tuner.policy().forced();
        self.loading = Some(Loading::from_start(&self.machine, scene, purpose, forced, must_fit_gpu));
    }

    /// Starts to build the scene of `snapshot` on a worker, to go on from there.
    pub(super) fn load_snapshot(&mut self, snapshot: Snapshot, purpose: Purpose) {
        self.loading = Some(Loading::from_snapshot(&self.machine, snapshot, purpose, self.tuner.policy().forced()));
    }

    /// Replaces the run, if the scene that was being built is ready.
    pub(super) fn poll_loading(&mut self) {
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
    pub(super) fn replace_run(&mut self, prepared: Prepared, purpose: Purpose, opened_at: Instant) -> Result<()> {
        self.suspend_race();
        if purpose == Purpose::OpenAndPlay {
            self.tuner.adopt_settings_of(&prepared.start.scene);
            self.player.set_paused(false);
        }
        let backend = self.choose_first_backend(&prepared)?;
        let scene = &prepared.start.scene;
        let has_same_input = |run: &&Run| scene.input.is_some() && run.scene().input == scene.input;
        let known = self.run().filter(has_same_input).map(|run| run.description().input.clone()).unwrap_or_default();
        self.notices.extend(opening_notices(&prepared, &known));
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
        } else if let (Purpose::EditLayout, Some(previous)) = (purpose, &self.run) {
            self.undo_history.remember(previous);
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
}
