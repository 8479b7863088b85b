//! Works out what the window, `tandem run` or a race starts from: a scene, and perhaps a checkpoint of it.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::args::{RaceArgs, RunArgs, SceneArgs};
use super::options;
use super::resume::Resumed;
use crate::model::{Scene, Snapshot, usage};
use crate::store::checkpoint;

impl SceneArgs {
    /// Returns the scene with these changes, and the checkpoint that it continues from.
    ///
    /// A checkpoint that was given in place of `scene` is moved to `resume`.
    pub fn load_start(
        &self,
        scene: &mut Option<PathBuf>,
        resume: &mut Option<PathBuf>,
    ) -> Result<(Scene, Option<Resumed>)> {
        if resume.is_none() {
            *resume = scene.take_if(|path| checkpoint::is_checkpoint(path));
        }
        let scene: Option<&Path> = scene.as_deref();
        match (resume, scene) {
            (Some(path), _) => self.resume(path, scene).map(|resumed| (resumed.snapshot.scene.clone(), Some(resumed))),
            (None, Some(name_or_path)) => Ok((self.load_scene(name_or_path)?, None)),
            (None, None) => {
                Err(usage("name a scene to run, such as `tandem run dam-break`; `tandem list` shows them all"))
            }
        }
    }
}

impl RunArgs {
    /// Returns the scene with every flag applied, and the checkpoint that it continues from.
    pub fn resolve(&mut self) -> Result<(Scene, Option<Snapshot>)> {
        let (mut scene, resumed) = self.changes.load_start(&mut self.scene, &mut self.resume)?;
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

    /// Fails if a race's flags have been given without a race, or a race has been given one backend.
    pub fn check_lanes(&self) -> Result<()> {
        if self.lanes.are_given() && !self.race {
            return Err(usage("--lanes and --same-step describe a race, so add --race; --backend names one backend"));
        }
        if self.race && self.backend.is_some() {
            return Err(usage("a race has several backends, so leave out --backend; --lanes chooses them"));
        }
        Ok(())
    }
}

impl From<RunArgs> for RaceArgs {
    fn from(args: RunArgs) -> Self {
        let RunArgs {
            scene, lanes, changes, goal, machine, stepping, resume, overwrite, pictures, present, light, ..
        } = args;
        Self {
            scene,
            seconds: None,
            lanes,
            changes,
            goal,
            machine,
            stepping,
            resume,
            overwrite,
            pictures,
            present,
            light,
        }
    }
}
