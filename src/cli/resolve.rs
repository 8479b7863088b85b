//! Works out what the window or `tandem run` starts from: a scene, and perhaps a checkpoint of it.

use anyhow::Result;

use super::args::RunArgs;
use super::options;
use super::resume::Resumed;
use crate::model::{Scene, Snapshot, usage};
use crate::store::checkpoint;

impl RunArgs {
    /// Returns the scene with every flag applied, and the checkpoint that it continues from.
    ///
    /// A checkpoint that was given in place of a scene is moved to `self.resume`.
    pub fn resolve(&mut self) -> Result<(Scene, Option<Snapshot>)> {
        if self.resume.is_none() {
            self.resume = self.scene.take_if(|path| checkpoint::is_checkpoint(path));
        }
        let resumed = match &self.resume {
            Some(path) => Some(self.changes.resume(path, self.scene.as_deref())?),
            None => None,
        };

        let mut scene = match (&resumed, &self.scene) {
            (Some(resumed), _) => resumed.snapshot.scene.clone(),
            (None, Some(name_or_path)) => self.changes.load_scene(name_or_path)?,
            (None, None) => {
                return Err(usage("name a scene to run, such as `tandem run dam-break`; `tandem list` shows them all"));
            }
        };
        scene.policy = options::requested_policy(self.backend)?.unwrap_or(scene.policy);
        scene.end = self.goal.goal_or(scene.end);

        let Some(Resumed { mut snapshot, saved_end }) = resumed else { return Ok((scene, None)) };
        snapshot.scene = scene.clone();
        // An end that lies behind the checkpoint must not reach the exported scene, which would then stop short.
        if scene.end.is_reached(snapshot.state.step, snapshot.state.time) {
            snapshot.scene.end = saved_end;
        }
        Ok((scene, Some(snapshot)))
    }
}
