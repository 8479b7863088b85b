//! `--resume`: a checkpoint, with those changes from the command line that a run can take on the way.

use std::path::Path;

use anyhow::Result;

use super::args::SceneArgs;
use crate::model::{Applies, Change, Goal, Scene, Snapshot, usage};
use crate::select::Policy;
use crate::sims::SIMULATIONS;
use crate::store::{checkpoint, find_scene, has_extension};

impl SceneArgs {
    /// Loads the checkpoint at `path`. If a scene is `named` too, it must be the checkpoint's, and gives the end.
    /// Also gives the end that the checkpoint's own scene had.
    pub fn resume(&self, path: &Path, named: Option<&Path>) -> Result<(Snapshot, Goal)> {
        let mut snapshot = checkpoint::load(path, SIMULATIONS)?;
        let saved = snapshot.scene.clone();
        let step = snapshot.state.step;
        let scene = &mut snapshot.scene;
        // The machine that continues a run may have other backends.
        scene.policy = Policy::default();
        if let Some(what) = named {
            let named = find_scene(what, SIMULATIONS)?;
            check_same_scene(path, &saved, &named)?;
            // A scene file says what to run, so its edits count. A built-in name only gives the end.
            if has_extension(what, "toml") {
                *scene = at_step(named, &saved, step).ok_or_else(|| cannot_change("a [[change]] in the past", path))?;
            } else {
                (scene.end, scene.policy) = (named.end, named.policy);
                scene.input = named.input.or(scene.input.take());
            }
        }
        self.apply(scene)?;
        if let Some(name) = first_fixed_difference(scene, &saved) {
            return Err(cannot_change(name, path));
        }

        // In the timeline, new values of live parameters let the exported scene repeat this run.
        for (spec, value) in scene.params.clone().iter().filter(|(spec, _)| spec.applies == Applies::Live) {
            let earlier = saved.params.value(spec);
            if value != earlier {
                scene.params.replace(spec.key, earlier);
                scene.timeline.make(step, Change::Param { key: spec.key, value }, &mut scene.params);
            }
        }
        Ok((snapshot, saved.end))
    }
}

fn cannot_change(name: &str, checkpoint: &Path) -> anyhow::Error {
    usage(format!(
        "{name} cannot change in mid-run; to continue {}, leave out the scene or option that sets it",
        checkpoint.display()
    ))
}

fn check_same_scene(path: &Path, saved: &Scene, named: &Scene) -> Result<()> {
    if named.name != saved.name {
        return Err(usage(format!("{} is a checkpoint of {}, not of {}", path.display(), saved.name, named.name)));
    }
    if named.simulation.info().name != saved.simulation.info().name {
        return Err(usage(format!("{} is a checkpoint of another simulation", path.display())));
    }
    Ok(())
}

/// The `named` scene at `step`, with the past of the `saved` one. `None` if it has earlier changes which that lacks.
fn at_step(mut named: Scene, saved: &Scene, step: u64) -> Option<Scene> {
    named.timeline.make_all_due(step, &mut named.params);
    let mut known = saved.timeline.all().iter().take_while(|timed| timed.step <= step);
    if !named.timeline.made().iter().all(|timed| known.any(|other| other.change == timed.change)) {
        return None;
    }
    let due_now = saved.timeline.planned().iter().filter(|timed| timed.step <= step);
    let planned: Vec<_> = due_now.chain(named.timeline.planned()).copied().collect();
    named.timeline = saved.timeline.clone();
    named.timeline.plan(planned);
    Some(named)
}

/// The name of something that differs between the two, and that only a new run can change.
fn first_fixed_difference(scene: &Scene, saved: &Scene) -> Option<&'static str> {
    let params = scene.params.iter().filter(|(spec, _)| spec.applies != Applies::Live);
    let params = params.map(|(spec, value)| (spec.key, !value.means_the_same(saved.params.value(spec))));
    let others = [
        ("size", scene.size != saved.size),
        ("seed", scene.seed != saved.seed),
        ("layout", !scene.has_layout_of(saved)),
        ("input", scene.input.is_some() != saved.input.is_some()),
    ];
    params.chain(others).find(|(_, differs)| *differs).map(|(name, _)| name)
}
