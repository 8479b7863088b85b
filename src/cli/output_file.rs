//! A file that a command was told to write.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::args::OverwriteArgs;
use super::output;
use crate::store::{self, Draft, Older};

pub struct OutputFile {
    path: PathBuf,
    older: Older,
}

impl OutputFile {
    /// Fails now, before any work is done, if the file cannot be written.
    pub fn new(path: &Path, overwrite: &OverwriteArgs) -> Result<Self> {
        store::prepare_file(path)?;
        Ok(Self { path: path.to_owned(), older: overwrite.older() })
    }

    /// The file of this `name` in the folder of `--out`, if that was given.
    pub fn in_folder(folder: Option<&Path>, name: &str, overwrite: &OverwriteArgs) -> Result<Option<Self>> {
        folder.map(|folder| Self::new(&folder.join(name), overwrite)).transpose()
    }

    /// Writes the file whole. A later call replaces it, so that long work can be saved as it goes.
    pub fn write(&mut self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        output::tell_kept(Draft::with(&self.path, write)?.commit(self.older)?);
        self.older = Older::Replace;
        Ok(())
    }
}
