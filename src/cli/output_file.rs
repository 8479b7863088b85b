//! A file that a command was told to write. It is checked before the work and written whole afterwards, and a file
//! that already has its name is kept unless `--overwrite` was given.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::args::OverwriteArgs;
use super::output;
use crate::store::{self, AtomicFile, IfExists};

pub struct OutputFile {
    path: PathBuf,
    /// What the next write does with a file that is already at `path`.
    if_exists: IfExists,
}

impl OutputFile {
    /// Fails now, before any work is done, if the file cannot be written.
    pub fn new(path: &Path, overwrite: &OverwriteArgs) -> Result<Self> {
        store::prepare_file(path)?;
        Ok(Self { path: path.to_owned(), if_exists: overwrite.if_exists() })
    }

    /// The file of this `name` in the folder of `--out`, if that was given.
    pub fn in_folder(folder: Option<&Path>, name: &str, overwrite: &OverwriteArgs) -> Result<Option<Self>> {
        folder.map(|folder| Self::new(&folder.join(name), overwrite)).transpose()
    }

    /// Writes the file whole. A later call replaces it, so that long work can be saved as it goes.
    pub fn write(&mut self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let draft = AtomicFile::with(&self.path, write)?;
        let kept = draft.commit(self.if_exists)?;
        output::tell_kept(kept);
        self.if_exists = IfExists::Replace;
        Ok(())
    }
}
