//! A text file that rows are added to as a run goes, and that can go back to a mark.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::store::fingerprint::RunningHash;
use crate::store::paths::cannot_write;
use crate::store::results_folder::ResultsFolder;

/// The file name of a log: `base_name` itself, or with `-partial` before the extension if the log lacks its beginning.
pub(super) fn log_name(base_name: &str, is_complete: bool) -> String {
    if is_complete { base_name.to_owned() } else { base_name.replace('.', "-partial.") }
}

/// A point in a log: the number of rows before it, and the length and hash of all the text before it.
#[derive(Clone, Default)]
struct Position {
    rows: u64,
    hash: RunningHash,
}

pub(super) struct LogFile {
    name: String,
    /// Where the file is once it is published. Used in error messages.
    path: PathBuf,
    file: File,
    end: Position,
    /// Where the log ended at the last checkpoint.
    mark: Position,
}

impl LogFile {
    /// Stages a log in `folder`, and writes its `header`.
    pub fn create(folder: &mut ResultsFolder, name: &str, header: &[u8]) -> Result<Self> {
        let mut log = Self {
            file: folder.stage_log(name, header)?,
            name: name.to_owned(),
            path: folder.path().join(name),
            end: Position::default(),
            mark: Position::default(),
        };
        log.append(header, 0)?;
        Ok(log)
    }

    /// Appends `text`, which holds this many `rows`.
    pub fn append(&mut self, text: &[u8], rows: usize) -> Result<()> {
        self.file.write_all(text).with_context(|| cannot_write(&self.path))?;
        self.end.rows += rows as u64;
        self.end.hash.update(text);
        Ok(())
    }

    /// Moves the mark to the current end.
    pub fn set_mark(&mut self) {
        self.mark = self.end.clone();
    }

    /// How many rows lie before the mark, and the hash of the text up to it.
    pub fn marked_rows_and_hash(&self) -> (u64, u64) {
        (self.mark.rows, self.mark.hash.fingerprint().hash)
    }

    /// Removes the rows after the mark.
    pub fn rewind(&mut self) -> Result<()> {
        if self.end.rows == self.mark.rows {
            return Ok(());
        }
        self.end = self.mark.clone();
        let length = self.mark.hash.fingerprint().bytes;
        self.file.set_len(length).with_context(|| cannot_write(&self.path))?;
        self.file.seek(SeekFrom::Start(length)).with_context(|| cannot_write(&self.path))?;
        Ok(())
    }

    /// Syncs the rows to the disk, and gives `folder` the fingerprint of the text up to the mark.
    pub fn sync(&self, folder: &mut ResultsFolder) -> Result<()> {
        folder.record_log(&self.name, self.mark.hash.fingerprint());
        self.file.sync_data().with_context(|| cannot_write(&self.path))
    }
}
