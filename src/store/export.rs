//! The results that `--out` and the Export button write.
//!
//! They appear together with the first checkpoint that is saved. From then on the logs grow in place, and each later
//! checkpoint replaces the last. The files that describe the final state appear together at the end.

use std::io::Write;

use anyhow::{Result, anyhow};
use serde::Serialize;

use super::atomic::Backup;
use super::checkpoint;
use super::frames::{FrameOptions, Frames};
use super::logs::Logs;
use super::manifest::{SCENE_FILE, SUMMARY_FILE};
use super::results_folder::ResultsFolder;
use super::state_files::{stage_state, state_file_names};
use super::tables::write_csv;
use super::toml_file::write_toml;
use crate::model::{LogEntry, ResumePoint, Setup, Snapshot};

/// Writes one run's results to a folder, from the run's start to its end.
pub struct Export {
    // Declared first, so that its files are closed before the folder cleans up.
    pub logs: Logs,
    pub frames: Frames,
    folder: ResultsFolder,
}

impl Export {
    /// Starts the results of `run`, which was resumed at `point` if there is one. Fails at once if a result would
    /// replace a user's file.
    pub fn begin(
        mut folder: ResultsFolder,
        setup: &dyn Setup,
        run: &Snapshot,
        point: Option<&ResumePoint>,
    ) -> Result<Self> {
        // A later change of a parameter may add a table, so the names come from the scene as it is at its end.
        let mut final_scene = run.scene.clone();
        final_scene.timeline.make_all_due(u64::MAX, &mut final_scene.params);
        let tables = setup.results().tables(&run.state, &final_scene.params);
        for name in state_file_names(setup.description()).into_iter().chain(tables.iter().map(|table| table.file_name))
        {
            folder.check_no_conflict(name)?;
        }
        if let Some(point) = point {
            folder.set_resumed_from(&point.path);
        }

        let scene_text = run.scene.to_toml(folder.path())?;
        folder.stage(SCENE_FILE, |out| write_toml(out, &scene_text))?;
        let logs = Logs::begin(&mut folder, setup, run, point)?;
        folder.check_earlier_movable()?;
        Ok(Self { logs, frames: Frames::default(), folder })
    }

    /// Lets the results replace those that `point` belongs to, if those are in this folder and no log would lose rows.
    /// Their frames up to that point then stay.
    pub fn continue_in_place(&mut self, point: &ResumePoint) -> Result<()> {
        if !self.logs.have_lost_rows_since(point) && self.folder.replace_if_continuing(point.state.step) {
            self.frames = Frames::continuing(&mut self.folder, point.state.time)?;
        }
        Ok(())
    }

    /// Fails if a frame would replace a user's file.
    pub fn check_room_for_frames(&self) -> Result<()> {
        self.frames.check_no_conflict(&self.folder)
    }

    /// Adds the state of `run` as a frame, which appears with the next checkpoint.
    pub fn add_frame(&mut self, setup: &dyn Setup, run: &Snapshot, options: FrameOptions) -> Result<()> {
        self.frames.add(&mut self.folder, setup, run, options)
    }

    /// Whether the folder shows this run yet.
    pub fn is_published(&self) -> bool {
        self.folder.is_published()
    }

    /// Syncs the logs and writes `run`, which must be the state at their last [`LogEntry::Checkpoint`].
    fn write_checkpoint(&mut self, run: &Snapshot) -> Result<()> {
        let marks = self.logs.sync(&mut self.folder)?;
        // The frames come first, so that no checkpoint is ever ahead of them.
        if self.frames.stage_list(&mut self.folder)? && self.is_published() {
            self.folder.publish()?;
        }

        let path = self.folder.path().to_owned();
        let encode = |out: &mut dyn Write| checkpoint::encode(out, run, marks, &path);
        if self.is_published() {
            self.folder.replace(checkpoint::FILE_NAME, encode)
        } else {
            self.folder.stage(checkpoint::FILE_NAME, encode)
        }
    }

    /// Saves a checkpoint in mid-run, and publishes the results if it is the first. `run` must be the state at the
    /// logs' last [`LogEntry::Checkpoint`].
    pub fn save_checkpoint(&mut self, run: &Snapshot) -> Result<Option<Backup>> {
        self.write_checkpoint(run)?;
        if self.is_published() { Ok(None) } else { self.folder.publish() }
    }

    /// Writes the final state. The checkpoint comes first, since the rest can be made from it.
    /// `colour_of` is given an element's value of each field.
    pub fn finish(
        mut self,
        setup: &dyn Setup,
        run: &Snapshot,
        summary: &impl Serialize,
        colour_of: &dyn Fn(&[f32]) -> [u8; 3],
    ) -> Result<Option<Backup>> {
        self.write_checkpoint(run)?;
        let is_checkpoint_saved = self.is_published();
        match self.write_final_state(setup, run, summary, colour_of) {
            Err(error) if is_checkpoint_saved => Err(anyhow!(
                "{error:#}. The checkpoint of step {} is saved; resume from it to write the rest",
                run.state.step
            )),
            result => result,
        }
    }

    fn write_final_state(
        &mut self,
        setup: &dyn Setup,
        run: &Snapshot,
        summary: &impl Serialize,
        colour_of: &dyn Fn(&[f32]) -> [u8; 3],
    ) -> Result<Option<Backup>> {
        // This row lies past the checkpoint's mark, so a run that is resumed leaves it out again.
        if run.state.is_between_steps() {
            let last_row = setup.results().series_row(&run.state, &run.scene.params);
            self.logs.apply([LogEntry::Rows(vec![last_row])])?;
        }

        self.folder.stage(SUMMARY_FILE, |out| Ok(writeln!(out, "{}", serde_json::to_string_pretty(summary)?)?))?;
        for table in setup.results().tables(&run.state, &run.scene.params) {
            self.folder.stage(table.file_name, |out| write_csv(out, &table))?;
        }
        stage_state(&mut self.folder, setup, run, colour_of)?;
        self.folder.publish()
    }
}
