//! The saved profile: one JSON file for each machine, in the user's cache folder.

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::write_whole;
use crate::formats::text;
use crate::model::{Hardware, Sweep};
use crate::select::Profile;

/// It is part of the file's name, so no version of Tandem reads or replaces another's.
const FORMAT: u32 = 1;
const LARGEST_BYTES: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
struct Contents {
    format: u32,
    hardware: Hardware,
    profile: Profile,
    #[serde(default)]
    sweeps: Vec<Sweep>,
}

pub struct ProfileFile {
    pub path: PathBuf,
    hardware: Hardware,
    /// The latest of each family, from which the built-in tour is told.
    sweeps: Vec<Sweep>,
    /// What the file is known to hold.
    saved: Option<Profile>,
}

impl ProfileFile {
    pub fn of(hardware: Hardware) -> Result<Self> {
        let chosen = std::env::var_os("TANDEM_CACHE_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let usual = || Some(directories::ProjectDirs::from("", "", "tandem")?.cache_dir().to_owned());
        let folder = chosen.or_else(usual).context("there is no cache folder; name one in TANDEM_CACHE_DIR")?;
        let name =
            format!("profile-{FORMAT}-{:016x}.json", xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(&hardware)?));
        Ok(Self { path: folder.join(name), hardware, sweeps: Vec::new(), saved: None })
    }

    /// The file and what it holds. A problem is passed to `warn`, and gives an empty profile.
    pub fn open(hardware: Hardware, mut warn: impl FnMut(&str)) -> (Option<Self>, Profile) {
        let mut file = Self::of(hardware).inspect_err(|error| warn(&format!("{error:#}"))).ok();
        let loaded = file.as_mut().and_then(|file| file.load().inspect_err(|error| warn(&format!("{error:#}"))).ok());
        (file, loaded.unwrap_or_default())
    }

    /// Empty if there is none yet.
    pub fn load(&mut self) -> Result<Profile> {
        let read = || {
            let contents: Contents = serde_json::from_slice(&text::read_bytes(&self.path, LARGEST_BYTES)?)?;
            ensure!(
                contents.format == FORMAT
                    && contents.profile.is_possible()
                    && contents.sweeps.iter().all(Sweep::is_possible),
                "it holds impossible values"
            );
            Ok((contents.profile, contents.sweeps))
        };
        let loaded = if self.path.exists() { read() } else { Ok(Default::default()) };
        let (profile, sweeps) =
            loaded.with_context(|| format!("the profile {} is damaged, so Auto starts afresh", self.path.display()))?;
        self.sweeps = sweeps;
        Ok(self.saved.insert(profile).clone())
    }

    pub fn sweeps(&self) -> &[Sweep] {
        &self.sweeps
    }

    /// They are written by the next [`Self::save`].
    pub fn keep_sweeps(&mut self, sweeps: &[Sweep]) {
        self.sweeps.retain(|old| sweeps.iter().all(|new| new.scene != old.scene));
        self.sweeps.extend_from_slice(sweeps);
        self.saved = None;
    }

    pub fn save(&mut self, profile: &Profile) -> Result<()> {
        if self.saved.as_ref() == Some(profile) {
            return Ok(());
        }
        let folder = self.path.parent().unwrap_or(&self.path);
        std::fs::create_dir_all(folder).with_context(|| {
            format!("cannot create the cache folder {}; name another in TANDEM_CACHE_DIR", folder.display())
        })?;
        let contents = Contents {
            format: FORMAT,
            hardware: self.hardware.clone(),
            profile: profile.clone(),
            sweeps: self.sweeps.clone(),
        };
        write_whole(&self.path, |out| Ok(serde_json::to_writer(out, &contents)?))?;
        self.saved = Some(contents.profile);
        Ok(())
    }

    pub fn forget(&mut self) -> Result<()> {
        (self.saved, self.sweeps) = (Some(Profile::default()), Vec::new());
        match std::fs::remove_file(&self.path) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(error).with_context(|| format!("cannot remove {}", self.path.display()))
            }
            _ => Ok(()),
        }
    }
}
