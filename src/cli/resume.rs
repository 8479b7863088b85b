//! `--resume`: loads a checkpoint, and applies those of the command line's changes that are possible in mid-run.

use std::path::Path;

use anyhow::Result;

use super::args::SceneArgs;
use crate::model::{Applies, Change, Goal, Scene, Snapshot, usage};
use crate::select::Policy;
use crate::sims::SIMULATIONS;
use crate::store::{checkpoint, find_scene, has_extension};

/// A checkpoint that is ready to continue.
pub struct Resumed {
    /// The saved state, with the command line's changes made to its scene.
    pub snapshot: Snapshot,
    /// The end that the checkpoint's scene had before those changes.
    pub saved_end: Goal,
}

impl SceneArgs {
    /// Loads the checkpoint at `path`, and applies these changes to its scene. Fails if one of them needs a new run.
    ///
    /// If the command line also has a `named_scene`, that must be the checkpoint's scene, and it gives the end.
    pub fn resume(&self, path: &Path, named_scene: Option<&Path>) -> Result<Resumed> {
        let mut snapshot = checkpoint::load(path, SIMULATIONS)?;
        let saved = snapshot.scene.clone();
        let step = snapshot.state.step;
        let scene = &mut snapshot.scene;

        // The machine that continues a run may have other backends.
        scene.policy = Policy::default();
        if let Some(name_or_path) = named_scene {
            let named = find_scene(name_or_path, SIMULATIONS)?;
            check_same_scene(path, &saved, &named)?;
            // A scene file says what to run, so its edits count. Any other name gives the end, policy and input only.
            if has_extension(name_or_path, "toml") {
                *scene = with_saved_history(named, &saved, step)
                    .ok_or_else(|| cannot_change("a [[change]] in the past", path))?;
            } else {
                scene.end = named.end;
                scene.policy = named.policy;
                if named.input.is_some() {
                    scene.input = named.input;
                }
            }
        }

        self.apply(scene)?;
        if let Some(name) = first_difference_needing_restart(scene, &saved) {
            return Err(cannot_change(name, path));
        }
        record_live_changes(scene, &saved, step);
        Ok(Resumed { snapshot, saved_end: saved.end })
    }
}

/// Enters each live parameter that differs from `saved` in the timeline, as a change at `step`. The exported scene
/// then repeats this run.
fn record_live_changes(scene: &mut Scene, saved: &Scene, step: u64) {
    for (spec, value) in scene.params.clone().iter().filter(|(spec, _)| spec.applies == Applies::Live) {
        let saved_value = saved.params.value(spec);
        if value != saved_value {
            scene.params.replace(spec.key, saved_value);
            scene.timeline.make(step, Change::Param { key: spec.key, value }, &mut scene.params);
        }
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

/// Brings the `named` scene to `step`, with the past changes of `saved` and its own future ones.
///
/// Returns `None` if `named` has a change up to `step` that `saved` lacks.
fn with_saved_history(mut named: Scene, saved: &Scene, step: u64) -> Option<Scene> {
    named.timeline.make_all_due(step, &mut named.params);
    // One iterator serves every search, so the changes must also be in the same order.
    let mut saved_past = saved.timeline.all().iter().take_while(|timed| timed.step <= step);
    if !named.timeline.made().iter().all(|timed| saved_past.any(|other| other.change == timed.change)) {
        return None;
    }

    let due_now = saved.timeline.planned().iter().filter(|timed| timed.step <= step);
    let planned: Vec<_> = due_now.chain(named.timeline.planned()).copied().collect();
    named.timeline = saved.timeline.clone();
    named.timeline.plan(planned);
    Some(named)
}

/// The name of something that differs between `scene` and `saved`, and that only a new run can change.
fn first_difference_needing_restart(scene: &Scene, saved: &Scene) -> Option<&'static str> {
    let params = scene.params.iter().filter(|(spec, _)| spec.applies != Applies::Live);
    let params = params.map(|(spec, value)| (spec.key, !value.is_equivalent_to(saved.params.value(spec))));
    let others = [
        ("size", scene.size != saved.size),
        ("seed", scene.seed != saved.seed),
        ("layout", !scene.has_same_layout_as(saved)),
        ("input", scene.input.is_some() != saved.input.is_some()),
    ];
    params.chain(others).find(|(_, differs)| *differs).map(|(name, _)| name)
}
