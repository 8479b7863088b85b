//! What the user does to a run: using a tool, setting a parameter, and starting over.

use anyhow::Result;

use super::pacing::Pacer;
use super::prepare::beginning;
use super::{Run, Runner};
use crate::model::{Action, Applies, Change, Scene};

/// A tool that paints leaves a dab where its ray meets the model. Any other acts along the ray.
pub(super) fn act(run: &mut Run, action: Action) {
    let paints = run.scene.simulation.info().tools.get(action.tool).is_some_and(|tool| tool.paints);
    let change = if paints { run.setup.dab_of(&action).map(Change::Paint) } else { Some(Change::Action(action)) };
    if let Some(change) = change {
        run.change(change);
    }
}

impl Runner {
    pub(super) fn set_param(&mut self, key: &str, text: &str) -> Result<()> {
        let Some(mut scene) = self.scene().cloned() else { return Ok(()) };
        let mut params = scene.params.clone();
        let spec = params.set(key, text)?;
        let value = params.get(spec);
        let run = self.run.as_mut().filter(|_| spec.applies != Applies::Rebuild && self.opening.is_none());
        if let Some(run) = &run {
            run.setup.check_params(&params)?;
        }
        let needs_building = run.is_none();
        if let Some(run) = run.filter(|_| spec.applies == Applies::Live) {
            run.change(Change::Param { key: spec.key, value });
            return Ok(());
        }

        scene.start_over();
        let has_changed = scene.params.replace(key, value) != Some(value);
        if has_changed && scene.simulation.info().shape_param == Some(spec.key) {
            scene.clear_paint();
        }
        if needs_building {
            self.open(scene);
            return Ok(());
        }
        self.start_over_undoably(scene)
    }

    pub(super) fn start_over_undoably(&mut self, scene: Scene) -> Result<()> {
        if let Some(moment) = self.moment_with_strokes() {
            self.undo_history.remember(moment);
        }
        self.start_over(scene)
    }

    /// Goes to step 0 of `scene`, which has the present run's set-up.
    pub(super) fn start_over(&mut self, mut scene: Scene) -> Result<()> {
        let Some((mut decision, run)) = self.decision().zip(self.run.as_mut()) else { return Ok(()) };
        if self.awaits_check {
            decision.backend = run.backend();
        }
        scene.start_over();
        self.pacer = Pacer::default();
        self.single_steps = 0;
        run.catches_up_to = 0;
        run.go_to(beginning(&*run.setup, scene), &decision)
    }
}
