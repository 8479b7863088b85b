//! Reading the log of the run that this one continues.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, ensure};

use super::file::{LogFile, log_name};
use crate::model::{LogMark, ResumePoint};
use crate::store::paths::folder_of;

/// How many rows are in memory at a time while a log is copied.
const ROWS_PER_CHUNK: u64 = 8192;

/// A reader of the log that was written beside the checkpoint from which this run was resumed.
pub(super) struct EarlierLog {
    path: PathBuf,
    file: BufReader<File>,
    line: Vec<u8>,
}

impl EarlierLog {
    /// Opens the log that `mark` describes, if it is in the same folder as the checkpoint.
    pub fn find(point: &ResumePoint, base_name: &str, mark: LogMark) -> Result<Option<Self>> {
        let path = folder_of(&point.path).join(log_name(base_name, mark.complete_from.is_none()));
        if path.is_file() { Ok(Some(Self::open(&path)?)) } else { Ok(None) }
    }

    /// Opens a log, and skips its header.
    fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut log = Self { path: path.to_owned(), file: BufReader::new(file), line: Vec::new() };
        log.next_row(|_| Some(()))?;
        Ok(log)
    }

    /// What `parse` makes of the next row. `None` at the file's end, and for a row that it rejects.
    pub fn next_row<T>(&mut self, parse: impl FnOnce(&str) -> Option<T>) -> Result<Option<T>> {
        self.line.clear();
        self.file.read_until(b'\n', &mut self.line).with_context(|| format!("cannot read {}", self.path.display()))?;
        match str::from_utf8(&self.line) {
            Ok(line) if !line.is_empty() => Ok(parse(line.trim())),
            _ => Ok(None),
        }
    }

    /// Parses the first `count` rows, and gives them to `write` in chunks. Whatever follows them is never read.
    pub fn copy<T>(
        &mut self,
        count: u64,
        parse: impl Fn(&str) -> Option<T>,
        mut write: impl FnMut(&[T]) -> Result<()>,
    ) -> Result<()> {
        let mut chunk = Vec::new();
        for row in 1..=count {
            let Some(parsed) = self.next_row(&parse)? else {
                // The header is line 1.
                return Err(self.mismatch(&format!("line {} is missing or is not its row", row + 1)));
            };
            chunk.push(parsed);
            if row % ROWS_PER_CHUNK == 0 || row == count {
                write(&chunk)?;
                chunk.clear();
            }
        }
        Ok(())
    }

    /// Fails unless the rows that were copied to `copy` have the count and the hash that the checkpoint expects.
    pub fn check_copy(&self, copy: &mut LogFile, expected: (u64, u64)) -> Result<()> {
        copy.set_mark();
        ensure!(copy.marked_rows_and_hash() == expected, self.mismatch("its values differ"));
        Ok(())
    }

    /// The error for a log that does not match the checkpoint, as `evidence` shows.
    pub fn mismatch(&self, evidence: &str) -> Error {
        anyhow!(
            "{} does not belong to the checkpoint: {evidence}. It is from another run, or has been changed or cut \
             short; move it away to go on without it",
            self.path.display()
        )
    }
}
