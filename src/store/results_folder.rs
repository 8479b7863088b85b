//! The folder that a run's results go to. Earlier results are kept, and files of others are never touched.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::atomic::{cannot_write, check_replaceable, create_folder};
use super::fingerprint::{Fingerprint, HashingWriter};
use super::lock::FolderLock;
use super::manifest::{Entry, MANIFEST_FILE, Manifest, SCENE_FILE, SUMMARY_FILE, has_checkpoint};
use super::scenes::{read_toml, write_toml};
use super::transaction::{self, Move, staged, trashed};
use super::{Kept, Older, checkpoint};
use crate::model::{Scene, Simulation, is_same_file, usage};

const EARLIER: &str = "earlier";

/// Holds the folder against other runs until it is dropped. Nothing visible changes before [`Self::publish`].
pub struct ResultsFolder {
    path: PathBuf,
    older: Older,
    simulations: &'static [&'static dyn Simulation],
    /// The files that the run reads.
    inputs: Vec<PathBuf>,
    /// The results that were there before this run, until they have made room.
    earlier: Manifest,
    /// The names of earlier results that somebody has changed. They now count as that person's files.
    changed: Vec<String>,
    /// Whether the run was resumed from this folder's own checkpoint.
    resumes_here: bool,
    /// This run's results, staged or published.
    own: Manifest,
    staged_names: Vec<String>,
    is_published: bool,
    was_created: bool,
    _lock: FolderLock,
}

impl ResultsFolder {
    /// Creates the folder if need be, and fails if it cannot be written or another run is writing to it.
    pub fn open(
        path: &Path,
        scene: &Scene,
        older: Older,
        simulations: &'static [&'static dyn Simulation],
    ) -> Result<Self> {
        let was_created = !path.exists();
        create_folder(path)?;
        let lock = FolderLock::try_to_take(path)
            .with_context(|| format!("another run is writing to {}; choose another folder", path.display()))?;
        transaction::begin(path)?;
        let (earlier, changed) = Manifest::survey(path);
        let folder = Self {
            path: path.to_owned(),
            older,
            simulations,
            inputs: scene.input_files(),
            earlier,
            changed,
            resumes_here: false,
            own: Manifest::default(),
            staged_names: Vec::new(),
            is_published: false,
            was_created,
            _lock: lock,
        };
        // Every run writes these, so a clash need not wait until the scene is built.
        for name in [SCENE_FILE, SUMMARY_FILE, checkpoint::FILE_NAME] {
            folder.check_name(name)?;
        }
        Ok(folder)
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn is_published(&self) -> bool {
        self.is_published
    }

    pub(super) fn note_resumed_from(&mut self, checkpoint_path: &Path) {
        self.resumes_here = is_same_file(checkpoint_path, &self.path.join(checkpoint::FILE_NAME));
    }

    /// Has the earlier results replaced if the run was resumed from their checkpoint, at `step`, and so continues them.
    pub(super) fn continue_if_its_own(&mut self, step: u64) {
        // A summary of a later step means that an older checkpoint has been put back.
        let summary = fs::read(self.path.join(SUMMARY_FILE)).unwrap_or_default();
        let last_step =
            serde_json::from_slice(&summary).ok().and_then(|summary: serde_json::Value| summary["steps"].as_u64());
        if self.resumes_here && !self.earlier.may_be_edited && last_step.is_none_or(|last| last <= step) {
            self.older = Older::Replace;
        }
    }

    fn is_input(&self, name: &str) -> bool {
        self.inputs.iter().any(|input| is_same_file(input, &self.path.join(name)))
    }

    fn earlier_names(&self) -> Vec<&str> {
        let has_checkpoint = !self.is_published && has_checkpoint(&self.path);
        self.earlier.files.keys().map(String::as_str).chain(has_checkpoint.then_some(checkpoint::FILE_NAME)).collect()
    }

    /// Fails unless a result of this `name` can take its place with nothing lost.
    pub(super) fn check_name(&self, name: &str) -> Result<()> {
        let path = self.path.join(name);
        if path.symlink_metadata().is_err() {
            return Ok(());
        }
        ensure!(!self.is_input(name), "{name} is this run's input; export to another folder");
        if self.earlier_names().contains(&name) {
            return Ok(());
        }
        let whose = if self.changed.iter().any(|changed| changed == name) {
            "has been changed since Tandem wrote it"
        } else {
            "was written or edited outside Tandem"
        };
        Err(usage(format!(
            "the results would replace {}, which {whose}; rename it, or choose another folder",
            path.display()
        )))
    }

    /// Fails unless the earlier results can make room.
    pub(super) fn check_earlier(&self) -> Result<()> {
        let names = self.earlier_names();
        for name in names.iter().filter(|name| !self.is_input(name)) {
            check_replaceable(&self.path.join(name))?;
        }
        let earlier = self.path.join(EARLIER);
        if self.older == Older::Keep && !names.is_empty() && earlier.exists() {
            tempfile::tempfile_in(&earlier)
                .with_context(|| format!("cannot keep the earlier results in {}", earlier.display()))?;
        }
        Ok(())
    }

    /// Creates a log under this `name`, which stays open through publishing.
    pub(super) fn stage_log(&mut self, name: &str, header: &[u8]) -> Result<File> {
        if self.resumes_here && self.changed.iter().any(|changed| changed == name) {
            self.earlier.adopt_log(&self.path, name, header);
        }
        self.check_name(name)?;
        self.staged_names.push(name.to_owned());
        File::create(self.path.join(staged(name))).with_context(|| cannot_write(&self.path.join(name)))
    }

    /// Notes how a log begins, for the next manifest.
    pub(super) fn note_log(&mut self, name: &str, fingerprint: Fingerprint) {
        self.own.files.insert(name.to_owned(), Entry { fingerprint, grows: true });
    }

    /// Replaces one published result at once.
    pub(super) fn replace(&self, name: &str, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let path = self.path.join(name);
        let replaced =
            self.write_hidden(name, write).and_then(|_| Ok(fs::rename(self.path.join(staged(name)), &path)?));
        // Half a file must not hold the room on a full disk.
        replaced
            .inspect_err(|_| drop(fs::remove_file(self.path.join(staged(name)))))
            .with_context(|| cannot_write(&path))
    }

    /// Writes a result that appears with the next [`Self::publish`].
    pub(super) fn stage(&mut self, name: &str, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        self.check_name(name)?;
        let fingerprint = self.write_hidden(name, write).with_context(|| cannot_write(&self.path.join(name)))?;
        if name != checkpoint::FILE_NAME {
            self.own.files.insert(name.to_owned(), Entry { fingerprint, grows: false });
        }
        if !self.staged_names.iter().any(|staged| staged == name) {
            self.staged_names.push(name.to_owned());
        }
        Ok(())
    }

    fn write_hidden(&self, name: &str, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Fingerprint> {
        let mut out = BufWriter::new(HashingWriter::new(File::create(self.path.join(staged(name)))?));
        write(&mut out)?;
        out.flush()?;
        out.get_ref().inner.sync_all()?;
        Ok(out.get_ref().fingerprint())
    }

    fn write_manifest(&self, name: &str, manifest: &Manifest) -> Result<Fingerprint> {
        self.write_hidden(name, |out| Ok(serde_json::to_writer(out, manifest)?))
    }

    /// Puts all that is staged in place, and the earlier results out of the way. If that fails, nothing has changed.
    pub(super) fn publish(&mut self) -> Result<Option<Kept>> {
        for name in &self.staged_names {
            self.check_name(name)?;
        }
        let keeps = self.older == Older::Keep && !self.earlier_names().is_empty();
        let kept_in = keeps.then(|| self.create_next_earlier()).transpose()?;
        let published = self.moves(kept_in.as_deref()).and_then(|moves| transaction::commit(&self.path, &moves));
        let kept_in = kept_in.map(|relative| self.path.join(relative));
        if let (Err(_), Some(unused)) = (&published, &kept_in) {
            // One that could not be emptied again is needed by the journal.
            let _ = fs::remove_dir(unused).and_then(|()| fs::remove_dir(self.path.join(EARLIER)));
        }
        published?;
        self.earlier = Manifest::default();
        self.staged_names.clear();
        self.is_published = true;
        Ok(kept_in.map(|path| Kept { what: "earlier results".to_owned(), path }))
    }

    /// Gives the new folder's path within this one.
    fn create_next_earlier(&self) -> Result<PathBuf> {
        let entries = fs::read_dir(self.path.join(EARLIER)).into_iter().flatten().flatten();
        let last = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok()).max().unwrap_or(0);
        let next = Path::new(EARLIER).join((u64::from(last) + 1).to_string());
        create_folder(&self.path.join(&next))?;
        Ok(next)
    }

    fn moves(&self, kept_in: Option<&Path>) -> Result<Vec<Move>> {
        let mut moves = match kept_in {
            Some(kept_in) => {
                self.moves_to_keep_earlier(kept_in).with_context(|| cannot_write(&self.path.join(kept_in)))?
            }
            None => {
                let replaced = self.earlier_names().into_iter().filter(|name| !self.is_input(name));
                replaced.map(|name| (name.into(), trashed(name))).collect()
            }
        };
        if self.path.join(MANIFEST_FILE).exists() {
            moves.push((MANIFEST_FILE.into(), trashed(MANIFEST_FILE)));
        }
        self.write_manifest(MANIFEST_FILE, &self.own).with_context(|| cannot_write(&self.path.join(MANIFEST_FILE)))?;
        let names = self.staged_names.iter().map(String::as_str).chain([MANIFEST_FILE]);
        moves.extend(names.map(|name| (staged(name), name.into())));
        Ok(moves)
    }

    /// An earlier result moves as it is, unless it names inputs by their path or is itself an input. Then a copy does.
    fn moves_to_keep_earlier(&self, kept_in: &Path) -> Result<Vec<Move>> {
        let mut moves = Vec::new();
        let mut manifest = self.earlier.clone();
        for name in self.earlier_names() {
            let path = self.path.join(name);
            let copy = format!("earlier-{name}");
            let moved_scene = self.scene_for_new_place(name, &self.path.join(kept_in));
            if self.is_input(name) {
                fs::copy(&path, self.path.join(staged(&copy)))?;
            } else if let Some(scene) = moved_scene {
                let fingerprint = self.write_hidden(&copy, |out| match name {
                    SCENE_FILE => write_toml(out, &scene),
                    _ => checkpoint::copy_with_scene(&path, scene, out),
                })?;
                manifest.files.entry(name.to_owned()).and_modify(|entry| entry.fingerprint = fingerprint);
                moves.push((name.into(), trashed(name)));
            } else {
                moves.push((name.into(), kept_in.join(name)));
                continue;
            }
            moves.push((staged(copy), kept_in.join(name)));
        }
        if !manifest.may_be_edited {
            let copy = format!("earlier-{MANIFEST_FILE}");
            self.write_manifest(&copy, &manifest)?;
            moves.push((staged(copy), kept_in.join(MANIFEST_FILE)));
        }
        Ok(moves)
    }

    /// The text that the scene in the earlier result `name` needs in `new_folder`, if it has a scene with input files.
    fn scene_for_new_place(&self, name: &str, new_folder: &Path) -> Option<String> {
        let path = self.path.join(name);
        let text = match name {
            SCENE_FILE => read_toml(&path).ok()?,
            checkpoint::FILE_NAME => checkpoint::scene_text(&path).ok()?,
            _ => return None,
        };
        let scene = Scene::from_toml(&text, &path, self.simulations).ok()?;
        scene.to_toml(new_folder).ok().filter(|_| !scene.input_files().is_empty())
    }
}

impl Drop for ResultsFolder {
    fn drop(&mut self) {
        transaction::clean_up(&self.path);
        if self.was_created && !self.is_published {
            // This only removes a folder that is empty.
            let _ = fs::remove_dir(&self.path);
        }
    }
}
