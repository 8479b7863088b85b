//! Saves the window's run as a scene file or a checkpoint, along with how the user is viewing it.

use std::path::Path;

use anyhow::Result;

use crate::controller::Controller;
use crate::model::{Scene, Snapshot};
use crate::store::{self, checkpoint};
use crate::ui::Panels;

/// Gives `scene` the backend, thresholds, field and camera that the user has now.
fn copy_view_settings(scene: &mut Scene, controller: &Controller, panels: &Panels) {
    let look = panels.viewport.look;
    let field = controller.run().and_then(|run| run.description().fields.get(look.field));
    scene.field =
        if look.is_natural { Some(Scene::NATURAL_LOOK) } else { field.map(|field| field.name) }.map(str::to_owned);
    scene.policy = controller.tuner().policy();
    scene.thresholds = controller.tuner().thresholds();
    scene.camera = panels.viewport.camera.pose();
}

/// The scene that starting over would run, with the user's paint and view.
pub fn scene_as_seen(controller: &Controller, panels: &Panels) -> Option<Scene> {
    let mut scene = controller.run()?.scene().clone();
    scene.start_over();
    copy_view_settings(&mut scene, controller, panels);
    Some(scene)
}

/// The run as of its last checkpoint, with the user's view.
pub fn snapshot_as_seen(controller: &Controller, panels: &Panels) -> Option<Snapshot> {
    let mut snapshot = controller.run()?.snapshot().start;
    copy_view_settings(&mut snapshot.scene, controller, panels);
    Some(snapshot)
}

/// Saves a scene file or a checkpoint, by the extension of `path`. Returns a message for the user.
pub fn save_file(path: &Path, mut snapshot: Snapshot) -> Result<String> {
    if checkpoint::is_checkpoint(path) {
        checkpoint::save(path, &snapshot)?;
        return Ok(format!("saved step {} in {}", snapshot.state.step, path.display()));
    }
    snapshot.scene.start_over();
    store::save_scene(path, &snapshot.scene)?;
    Ok(format!("saved {}", path.display()))
}
