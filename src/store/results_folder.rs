//! The folder that a run's results go to. Earlier results are kept, and files of others are never touched.
//!
//! Results are first staged in a hidden folder. Publishing then moves them into place in one transaction, which also
//! moves the earlier results to `earlier/N` or deletes them.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::atomic::{Backup, IfExists, check_replaceable};
use super::checkpoint;
use super::fingerprint::{Fingerprint, HashingWriter};
use super::frames::FRAMES_FOLDER;
use super::lock::FolderLock;
use super::manifest::{Entry, MANIFEST_FILE, Manifest, SCENE_FILE, SUMMARY_FILE, has_checkpoint};
use super::paths::{cannot_write, create_folder};
use super::toml_file::{read_toml, write_toml};
use super::transaction::{self, Move, staged_path, trash_path};
use crate::model::{Scene, Simulation, is_same_file, usage};

/// The subfolder that keeps earlier results, each run's in a numbered folder.
const EARLIER_FOLDER: &str = "earlier";

/// A folder for results, locked against other runs until it is dropped. Nothing visible changes before publishing.
pub struct ResultsFolder {
    path: PathBuf,
    if_exists: IfExists,
    simulations: &'static [&'static dyn Simulation],
    /// The files that the run reads.
    inputs: Vec<PathBuf>,
    /// The results that were there before this run. Empty once publishing has moved or deleted them.
    earlier: Manifest,
    /// The names of earlier results that somebody has changed. They now count as that person's files.
    changed_names: Vec<String>,
    /// Whether the run was resumed from this folder's own checkpoint.
    resumes_here: bool,
    /// This run's results, staged or published.
    manifest: Manifest,
    staged_names: Vec<String>,
    /// The names of this run's results that are in place. Staging one again replaces it.
    published_names: BTreeSet<String>,
    is_published: bool,
    /// Whether the folder was created for this run, and so is removed again if nothing is published.
    was_created: bool,
    lock: FolderLock,
}

impl ResultsFolder {
    /// Creates the folder if need be, and fails if it cannot be written or another run is writing to it.
    pub fn open(
        path: &Path,
        scene: &Scene,
        if_exists: IfExists,
        simulations: &'static [&'static dyn Simulation],
    ) -> Result<Self> {
        let is_taken = || format!("another run is writing to {}; choose another folder", path.display());
        let folder =
            Self::open_with(path, scene, if_exists, simulations, || FolderLock::try_lock(path).with_context(is_taken))?;
        // Every run writes these, so a clash need not wait until the scene is built.
        for name in [SCENE_FILE, SUMMARY_FILE, checkpoint::FILE_NAME] {
            folder.check_no_conflict(name)?;
        }
        Ok(folder)
    }

    /// Creates the folder if need be, and takes the `lock` on it.
    pub(super) fn open_with(
        path: &Path,
        scene: &Scene,
        if_exists: IfExists,
        simulations: &'static [&'static dyn Simulation],
        lock: impl FnOnce() -> Result<FolderLock>,
    ) -> Result<Self> {
        let was_created = !path.exists();
        create_folder(path)?;
        let lock = lock()?;
        transaction::begin(path)?;

        let (earlier, changed_names) = Manifest::scan(path);
        Ok(Self {
            path: path.to_owned(),
            if_exists,
            simulations,
            inputs: scene.input_files(),
            earlier,
            changed_names,
            resumes_here: false,
            manifest: Manifest::default(),
            staged_names: Vec::new(),
            published_names: BTreeSet::new(),
            is_published: false,
            was_created,
            lock,
        })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn is_published(&self) -> bool {
        self.is_published
    }

    /// Records whether the checkpoint that the run was resumed from is the one in this folder.
    pub(super) fn set_resumed_from(&mut self, checkpoint_path: &Path) {
        self.resumes_here = is_same_file(checkpoint_path, &self.path.join(checkpoint::FILE_NAME));
    }

    /// Lets this run replace the earlier results if it continues them: it was resumed from their checkpoint, at `step`.
    /// Returns whether it does.
    pub(super) fn replace_if_continuing(&mut self, step: u64) -> bool {
        // A summary of a later step means that an older checkpoint has been put back.
        let has_later_results = self.summary_step().is_some_and(|last_step| last_step > step);
        let continues = self.resumes_here && !self.earlier.may_be_edited && !has_later_results;
        if continues {
            self.replace_earlier();
        }
        continues
    }

    /// Lets this run replace the earlier results, rather than keep them.
    pub(super) fn replace_earlier(&mut self) {
        self.if_exists = IfExists::Replace;
    }

    /// The text of the earlier result `name`, if there is one.
    pub(super) fn read_earlier(&self, name: &str) -> Result<Option<String>> {
        let path = self.path.join(name);
        let read = || fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()));
        self.earlier.files.contains_key(name).then(read).transpose()
    }

    /// Makes the earlier result `name`, if there is one, a result of this run that stays where it is.
    pub(super) fn keep_earlier(&mut self, name: &str) {
        if let Some(entry) = self.earlier.files.remove(name) {
            self.manifest.files.insert(name.to_owned(), entry);
        }
    }

    /// The step at which the earlier run ended, if the folder has its summary.
    fn summary_step(&self) -> Option<u64> {
        let json = fs::read(self.path.join(SUMMARY_FILE)).ok()?;
        let summary: serde_json::Value = serde_json::from_slice(&json).ok()?;
        summary["steps"].as_u64()
    }

    fn staged_file(&self, name: &str) -> PathBuf {
        self.path.join(staged_path(name))
    }

    fn was_changed(&self, name: &str) -> bool {
        self.changed_names.iter().any(|changed| changed == name)
    }

    fn is_input(&self, name: &str) -> bool {
        self.inputs.iter().any(|input| is_same_file(input, &self.path.join(name)))
    }

    /// The file names of the earlier results, including their checkpoint.
    fn earlier_names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.earlier.files.keys().map(String::as_str).collect();
        if !self.is_published && has_checkpoint(&self.path) {
            names.push(checkpoint::FILE_NAME);
        }
        names
    }

    /// Fails if a result of this `name` would replace an input of the run, or a file that is not an earlier result.
    pub(super) fn check_no_conflict(&self, name: &str) -> Result<()> {
        let path = self.path.join(name);
        if path.symlink_metadata().is_err() {
            return Ok(());
        }
        ensure!(!self.is_input(name), "{name} is this run's input; export to another folder");
        let is_earlier_checkpoint = name == checkpoint::FILE_NAME && self.earlier_names().contains(&name);
        if is_earlier_checkpoint || self.earlier.files.contains_key(name) || self.published_names.contains(name) {
            return Ok(());
        }

        let reason = if self.was_changed(name) {
            "has been changed since Tandem wrote it"
        } else {
            "was written or edited outside Tandem"
        };
        Err(usage(format!(
            "the results would replace {}, which {reason}; rename it, or choose another folder",
            path.display()
        )))
    }

    /// Fails if the earlier results could not be moved or deleted.
    pub(super) fn check_earlier_movable(&self) -> Result<()> {
        let names = self.earlier_names();
        for name in names.iter().filter(|name| !self.is_input(name)) {
            check_replaceable(&self.path.join(name))?;
        }

        let earlier = self.path.join(EARLIER_FOLDER);
        if self.if_exists == IfExists::Keep && !names.is_empty() && earlier.exists() {
            tempfile::tempfile_in(&earlier)
                .with_context(|| format!("cannot keep the earlier results in {}", earlier.display()))?;
        }
        Ok(())
    }

    /// Creates a log under this `name`, which stays open through publishing.
    pub(super) fn stage_log(&mut self, name: &str, header: &[u8]) -> Result<File> {
        if self.resumes_here && self.was_changed(name) {
            self.earlier.add_edited_log(&self.path, name, header);
        }
        self.check_no_conflict(name)?;
        self.staged_names.push(name.to_owned());
        File::create(self.staged_file(name)).with_context(|| cannot_write(&self.path.join(name)))
    }

    /// Lists a log in the next manifest, with the `fingerprint` of the part that is final.
    pub(super) fn record_log(&mut self, name: &str, fingerprint: Fingerprint) {
        self.manifest.files.insert(name.to_owned(), Entry { fingerprint, grows: true });
    }

    /// Replaces one published result atomically, without waiting for [`Self::publish`].
    pub(super) fn replace(&self, name: &str, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let path = self.path.join(name);
        let staged = self.staged_file(name);
        let replaced = self.write_staged(name, write).and_then(|_| Ok(fs::rename(&staged, &path)?));
        if replaced.is_err() {
            // Half a file must not take up space on a full disk.
            let _ = fs::remove_file(&staged);
        }
        replaced.with_context(|| cannot_write(&path))
    }

    /// Writes a result that appears with the next [`Self::publish`].
    pub(super) fn stage(&mut self, name: &str, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        self.check_no_conflict(name)?;
        let fingerprint = self.write_staged(name, write).with_context(|| cannot_write(&self.path.join(name)))?;
        if name != checkpoint::FILE_NAME {
            self.manifest.files.insert(name.to_owned(), Entry { fingerprint, grows: false });
        }
        if !self.staged_names.iter().any(|staged| staged == name) {
            self.staged_names.push(name.to_owned());
        }
        Ok(())
    }

    /// Writes a file in the staging folder, and syncs it to the disk.
    fn write_staged(&self, name: &str, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Fingerprint> {
        let mut out = BufWriter::new(HashingWriter::new(File::create(self.staged_file(name))?));
        write(&mut out)?;
        out.flush()?;
        out.get_ref().inner.sync_all()?;
        Ok(out.get_ref().fingerprint())
    }

    fn write_manifest(&self, name: &str, manifest: &Manifest) -> Result<Fingerprint> {
        self.write_staged(name, |out| Ok(serde_json::to_writer(out, manifest)?))
    }

    /// Puts all that is staged in place, and the earlier results out of the way. If that fails, nothing has changed.
    pub fn publish(&mut self) -> Result<Option<Backup>> {
        for name in &self.staged_names {
            self.check_no_conflict(name)?;
        }

        let needs_backup = self.if_exists == IfExists::Keep && !self.earlier_names().is_empty();
        let backup_folder = if needs_backup { Some(self.create_backup_folder()?) } else { None };
        if let Err(error) = self.commit(backup_folder.as_deref()) {
            if let Some(backup_folder) = &backup_folder {
                self.remove_backup_folder_if_empty(backup_folder);
            }
            return Err(error);
        }

        let had_frames = self.earlier.files.keys().any(|name| name.starts_with(FRAMES_FOLDER));
        self.earlier = Manifest::default();
        self.published_names.extend(self.staged_names.drain(..));
        if had_frames {
            // This only removes a folder that is empty.
            let _ = fs::remove_dir(self.path.join(FRAMES_FOLDER));
        }
        self.is_published = true;
        Ok(backup_folder.map(|folder| Backup { what: "earlier results".to_owned(), path: self.path.join(folder) }))
    }

    /// Creates `earlier/N` with the next number, and returns that relative path.
    fn create_backup_folder(&self) -> Result<PathBuf> {
        let entries = fs::read_dir(self.path.join(EARLIER_FOLDER)).into_iter().flatten().flatten();
        let last = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok()).max().unwrap_or(0);
        let next = Path::new(EARLIER_FOLDER).join((u64::from(last) + 1).to_string());
        create_folder(&self.path.join(&next))?;
        Ok(next)
    }

    /// Undoes [`Self::create_backup_folder`]. A folder that still holds files stays, since the journal needs it.
    fn remove_backup_folder_if_empty(&self, backup_folder: &Path) {
        if fs::remove_dir(self.path.join(backup_folder)).is_ok() {
            let _ = fs::remove_dir(self.path.join(EARLIER_FOLDER));
        }
    }

    /// In one transaction, moves the earlier results to `backup_folder` or deletes them, and moves the staged files in.
    fn commit(&self, backup_folder: Option<&Path>) -> Result<()> {
        let mut moves = match backup_folder {
            Some(backup_folder) => {
                self.backup_moves(backup_folder).with_context(|| cannot_write(&self.path.join(backup_folder)))?
            }
            None => {
                let replaced = self.earlier_names().into_iter().filter(|name| !self.is_input(name));
                replaced.map(|name| (name.into(), trash_path(name))).collect()
            }
        };
        let restaged = self.staged_names.iter().filter(|name| self.published_names.contains(*name));
        moves.extend(restaged.filter(|name| self.path.join(name).exists()).map(|name| (name.into(), trash_path(name))));
        if self.path.join(MANIFEST_FILE).exists() {
            moves.push((MANIFEST_FILE.into(), trash_path(MANIFEST_FILE)));
        }

        self.write_manifest(MANIFEST_FILE, &self.manifest)
            .with_context(|| cannot_write(&self.path.join(MANIFEST_FILE)))?;
        let names = self.staged_names.iter().map(String::as_str).chain([MANIFEST_FILE]);
        moves.extend(names.map(|name| (staged_path(name), name.into())));
        transaction::commit(&self.path, &moves)
    }

    /// The moves that put the earlier results in `backup_folder`.
    ///
    /// Most move as they are. For two kinds a copy is staged and moved instead: an input of this run, which must stay,
    /// and a scene or checkpoint whose relative paths must change.
    fn backup_moves(&self, backup_folder: &Path) -> Result<Vec<Move>> {
        let mut moves = Vec::new();
        let mut manifest = self.earlier.clone();
        for name in self.earlier_names() {
            let path = self.path.join(name);
            let copy = format!("earlier-{}", name.replace('/', "-"));
            let destination = backup_folder.join(name);
            if self.is_input(name) {
                fs::copy(&path, self.staged_file(&copy))?;
                moves.push((staged_path(copy), destination));
            } else if let Some(scene) = self.relocated_scene(name, &self.path.join(backup_folder)) {
                let fingerprint = self.write_staged(&copy, |out| match name {
                    SCENE_FILE => write_toml(out, &scene),
                    _ => checkpoint::copy_with_scene(&path, scene, out),
                })?;
                if let Some(entry) = manifest.files.get_mut(name) {
                    entry.fingerprint = fingerprint;
                }
                moves.push((name.into(), trash_path(name)));
                moves.push((staged_path(copy), destination));
            } else {
                moves.push((name.into(), destination));
            }
        }

        if !manifest.may_be_edited {
            let copy = format!("earlier-{MANIFEST_FILE}");
            self.write_manifest(&copy, &manifest)?;
            moves.push((staged_path(copy), backup_folder.join(MANIFEST_FILE)));
        }
        Ok(moves)
    }

    /// The scene in the earlier result `name`, as TOML with its input files named relative to `new_folder`.
    /// `None` if that result has no scene, or the scene has no input files.
    fn relocated_scene(&self, name: &str, new_folder: &Path) -> Option<String> {
        let path = self.path.join(name);
        let text = match name {
            SCENE_FILE => read_toml(&path).ok()?,
            checkpoint::FILE_NAME => checkpoint::scene_text(&path).ok()?,
            _ => return None,
        };
        let scene = Scene::from_toml(&text, &path, self.simulations).ok()?;
        if scene.input_files().is_empty() {
            return None;
        }
        scene.to_toml(new_folder).ok()
    }
}

impl Drop for ResultsFolder {
    fn drop(&mut self) {
        transaction::clean_up(&self.path);
        if self.was_created && !self.is_published {
            // This only removes a folder that is empty, and on Windows the lock is a file in it.
            self.lock.unlock();
            let _ = fs::remove_dir(&self.path);
        }
    }
}
