//! Saving the window's run: as a scene file, a checkpoint or an export.

use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::model::{Goal, Scene, Snapshot};
use crate::runner::{Job, Runner};
use crate::store::{self, checkpoint};
use crate::ui::Panels;

/// What is to be saved once a fresh checkpoint has arrived.
pub enum Saving {
    /// A scene file or a checkpoint, by its extension.
    File(PathBuf),
    Export(PathBuf),
}

/// With the backend, thresholds, field and camera that the user has now.
pub fn scene_as_seen(runner: &Runner, panels: &Panels) -> Option<Scene> {
    let (run, look) = (runner.run()?, panels.viewport.look);
    let mut scene = run.scene.clone();
    (scene.policy, scene.thresholds, scene.camera) =
        (runner.policy(), runner.thresholds(), panels.viewport.camera.pose());
    scene.field =
        run.setup.outline().fields.get(look.field).filter(|_| !look.is_natural).map(|field| field.name.to_owned());
    Some(scene)
}

/// As of the run's last checkpoint.
pub fn snapshot_as_seen(runner: &Runner, panels: &Panels) -> Option<Snapshot> {
    Some(Snapshot { scene: scene_as_seen(runner, panels)?, ..runner.run()?.snapshot().start })
}

fn save_file(path: PathBuf, snapshot: &Snapshot) -> Result<String> {
    if checkpoint::is_checkpoint(&path) {
        checkpoint::save(&path, snapshot)?;
        return Ok(format!("saved step {} in {}", snapshot.state.step, path.display()));
    }
    store::write_whole(&path, |out| Ok(out.write_all(snapshot.scene.to_toml()?.as_bytes())?))?;
    Ok(format!("saved {}", path.display()))
}

impl Saving {
    /// The job ends in a message for the user.
    pub fn start(self, runner: &Runner, panels: &Panels) -> Option<Job<String>> {
        let (run, mut snapshot) = (runner.run()?, snapshot_as_seen(runner, panels)?);
        let folder = match self {
            Self::File(path) => return Some(Job::spawn(&runner.machine, move |_| save_file(path, &snapshot))),
            Self::Export(folder) => folder,
        };
        let (setup, timings, look) = (run.setup.clone(), run.timings.clone(), panels.viewport.look);
        let summary = runner.summary(run.timings.total_seconds)?;
        snapshot.scene.end = Goal::steps(summary.steps);
        let event_name = snapshot.scene.simulation.info().event_file.map(|(name, _)| name);
        let advice = event_name.map(|name| format!(". For {name}, give its scene.toml to `tandem run` with --out"));
        let (event_file, advice) = (event_name.map(|name| folder.join(name)), advice.unwrap_or_default());
        Some(Job::spawn(&runner.machine, move |_| {
            if let Some(stale) = event_file.filter(|file| file.exists()) {
                bail!(
                    "{} belongs to another run, and the window cannot replace it; export to another folder",
                    stale.display()
                );
            }
            store::export(&folder, &*setup, &snapshot, &timings, &summary, &|values| look.colour_of(values))?;
            Ok(format!("exported step {} to {}, with the values in state.csv{advice}", summary.steps, folder.display()))
        }))
    }
}
