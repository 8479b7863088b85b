//! The saved profile: one JSON file for each machine, in the user's cache folder.
//!
//! Several processes may use it at once, so each merges its own changes into the file under a lock.

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::atomic::write_atomically;
use super::lock::FolderLock;
use crate::benchmark::{Hardware, Sweep};
use crate::formats::text;
use crate::model::cache_folder;
use crate::select::Profile;

/// The format is part of the file's name, so no version of Tandem reads or replaces another's.
const FORMAT: u32 = 1;
const MAX_FILE_BYTES: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
struct StoredProfile {
    format: u32,
    hardware: Hardware,
    profile: Profile,
    #[serde(default)]
    sweeps: Vec<Sweep>,
}

/// The file that holds one machine's [`Profile`] and size sweeps.
pub struct ProfileFile {
    pub path: PathBuf,
    hardware: Hardware,
    /// The latest sweep of each scene. The built-in tour quotes them.
    sweeps: Vec<Sweep>,
    /// The sweeps that the file does not hold yet.
    unsaved_sweeps: Vec<Sweep>,
    /// This process's profile when it last read or wrote the file.
    saved: Profile,
    /// Whether loading failed, in which case the next save replaces the file even if nothing has changed.
    is_damaged: bool,
}

/// Adds the `newer` sweeps, and drops any older sweep of the same scene.
fn replace_sweeps(sweeps: &mut Vec<Sweep>, newer: &[Sweep]) {
    sweeps.retain(|old| newer.iter().all(|new| new.scene != old.scene));
    sweeps.extend_from_slice(newer);
}

impl ProfileFile {
    /// Finds the path for this machine, which holds a hash of `hardware`. Nothing is read yet.
    pub fn for_hardware(hardware: Hardware) -> Result<Self> {
        let folder = cache_folder().context("there is no cache folder; name one in TANDEM_CACHE_DIR")?;
        let hardware_hash = xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(&hardware)?);
        Ok(Self {
            path: folder.join(format!("profile-{FORMAT}-{hardware_hash:016x}.json")),
            hardware,
            sweeps: Vec::new(),
            unsaved_sweeps: Vec::new(),
            saved: Profile::default(),
            is_damaged: false,
        })
    }

    /// Finds and loads this machine's file. A problem is passed to `warn`, and gives an empty profile.
    pub fn open(hardware: Hardware, mut warn: impl FnMut(&str)) -> (Option<Self>, Profile) {
        let mut file = match Self::for_hardware(hardware) {
            Ok(file) => file,
            Err(error) => {
                warn(&format!("{error:#}"));
                return (None, Profile::default());
            }
        };
        match file.load() {
            Ok(profile) => (Some(file), profile),
            Err(error) => {
                warn(&format!("{error:#}"));
                (Some(file), Profile::default())
            }
        }
    }

    fn read(&self) -> Result<(Profile, Vec<Sweep>)> {
        if !self.path.exists() {
            return Ok(Default::default());
        }
        let contents: StoredProfile = serde_json::from_slice(&text::read_bytes(&self.path, MAX_FILE_BYTES)?)?;
        ensure!(
            contents.format == FORMAT && contents.profile.is_valid() && contents.sweeps.iter().all(Sweep::is_valid),
            "it holds impossible values"
        );
        Ok((contents.profile, contents.sweeps))
    }

    /// Reads the profile, which is empty if there is no file yet.
    pub fn load(&mut self) -> Result<Profile> {
        let contents = self.read();
        if contents.is_err() {
            self.is_damaged = true;
        }
        let damaged = format!("the profile {} is damaged, so Auto starts afresh", self.path.display());
        let (profile, sweeps) = contents.context(damaged)?;
        self.saved = profile;
        self.sweeps = sweeps;
        Ok(self.saved.clone())
    }

    pub fn sweeps(&self) -> &[Sweep] {
        &self.sweeps
    }

    /// Records `sweeps` for the next [`Self::save`] to write.
    pub fn record_sweeps(&mut self, sweeps: &[Sweep]) {
        replace_sweeps(&mut self.sweeps, sweeps);
        replace_sweeps(&mut self.unsaved_sweeps, sweeps);
    }

    /// Adds what this process has measured to the file. What another process has saved there meanwhile stays.
    pub fn save(&mut self, profile: &Profile) -> Result<()> {
        if self.saved == *profile && self.unsaved_sweeps.is_empty() && !self.is_damaged {
            return Ok(());
        }

        let folder = self.path.parent().unwrap_or(&self.path);
        std::fs::create_dir_all(folder).with_context(|| {
            format!("cannot create the cache folder {}; name another in TANDEM_CACHE_DIR", folder.display())
        })?;
        let _lock = FolderLock::lock(folder);

        // Loading has reported a damaged file, which is now replaced.
        let (mut merged, mut sweeps) = self.read().unwrap_or_default();
        merged.merge_changes(&self.saved, profile);
        replace_sweeps(&mut sweeps, &self.unsaved_sweeps);

        let contents = StoredProfile { format: FORMAT, hardware: self.hardware.clone(), profile: merged, sweeps };
        write_atomically(&self.path, |out| Ok(serde_json::to_writer(out, &contents)?))?;
        self.saved = profile.clone();
        self.is_damaged = false;
        self.unsaved_sweeps.clear();
        Ok(())
    }

    /// Deletes the file, and all that has been loaded or recorded here.
    pub fn forget(&mut self) -> Result<()> {
        self.saved = Profile::default();
        self.sweeps.clear();
        self.unsaved_sweeps.clear();
        match std::fs::remove_file(&self.path) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(error).with_context(|| format!("cannot remove {}", self.path.display()))
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::select::{Backend, Sample};

    fn file_at(path: PathBuf) -> ProfileFile {
        ProfileFile { path, ..ProfileFile::for_hardware(Hardware::new(1, None)).unwrap() }
    }

    #[test]
    fn two_processes_keep_each_others_measurements() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("profile.json");
        let files = [file_at(path.clone()), file_at(path.clone())];
        for (mut file, kind) in files.into_iter().zip(["heat", "water"]) {
            let mut profile = Profile::default();
            profile.record(kind, Backend::Serial, Sample { work: 100.0, seconds: 2.0, date: 0.0 });
            file.save(&profile).unwrap();
        }
        let both = file_at(path).load().unwrap();
        let seconds = ["heat", "water"].map(|kind| Some(both.predict(kind, Backend::Serial, 100.0)?.seconds));
        assert_eq!(seconds, [Some(2.0); 2]);
    }

    #[test]
    fn the_released_profile_opens_with_its_timings() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/released/profile-1-ff28bce6405ae911.json");
        let prediction = file_at(path.into()).load().unwrap().predict("brunel", Backend::Serial, 287.1796875).unwrap();
        assert!((prediction.seconds / 6.184433e-7 - 1.0).abs() < 1e-6, "{prediction:?}");
    }
}
