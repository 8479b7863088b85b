//! A text file that rows are added to as a run goes, and that can go back to a mark.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::store::ResultsFolder;
use crate::store::atomic::cannot_write;
use crate::store::fingerprint::RunningHash;

#[derive(Clone, Default)]
struct Position {
    rows: u64,
    hash: RunningHash,
}

pub(super) struct LogFile {
    name: String,
    /// Where it lies once it is published.
    path: PathBuf,
    file: File,
    end: Position,
    mark: Position,
}

impl LogFile {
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

    pub fn append(&mut self, text: &[u8], rows: usize) -> Result<()> {
        self.file.write_all(text).with_context(|| cannot_write(&self.path))?;
        self.end.rows += rows as u64;
        self.end.hash.add(text);
        Ok(())
    }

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
        let cut = self.file.set_len(length).and_then(|()| self.file.seek(SeekFrom::Start(length)));
        cut.map(drop).with_context(|| cannot_write(&self.path))
    }

    /// Makes sure that the rows are on the disk, and tells `folder` how the file begins.
    pub fn sync(&self, folder: &mut ResultsFolder) -> Result<()> {
        folder.note_log(&self.name, self.mark.hash.fingerprint());
        self.file.sync_data().with_context(|| cannot_write(&self.path))
    }
}
