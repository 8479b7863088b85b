//! Reading the log of the run that this one continues.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, ensure};

use super::file::LogFile;
use crate::model::{LogMark, ResumePoint};
use crate::store::atomic::folder_of;

/// Rows are copied so many at a time.
const ROWS_PER_CHUNK: u64 = 8192;

/// The name of a log, which says so if the log lacks its beginning.
pub(super) fn log_name(whole_name: &str, is_whole: bool) -> String {
    if is_whole { whole_name.to_owned() } else { whole_name.replace('.', "-partial.") }
}

pub(super) struct EarlierLog {
    path: PathBuf,
    file: BufReader<File>,
    line: Vec<u8>,
}

impl EarlierLog {
    /// The log that `mark` describes, if it lies beside the checkpoint.
    pub fn find(point: &ResumePoint, whole_name: &str, mark: LogMark) -> Result<Option<Self>> {
        let path = folder_of(&point.path).join(log_name(whole_name, mark.complete_from.is_none()));
        path.is_file().then(|| Self::open(&path)).transpose()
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
        Ok(str::from_utf8(&self.line).ok().filter(|line| !line.is_empty()).and_then(|line| parse(line.trim())))
    }

    /// Parses the first `count` rows, and gives them to `take` in chunks. Whatever follows them is never read.
    pub fn copy<T>(
        &mut self,
        count: u64,
        parse: impl Fn(&str) -> Option<T>,
        mut take: impl FnMut(&[T]) -> Result<()>,
    ) -> Result<()> {
        let mut chunk = Vec::new();
        for row in 1..=count {
            let parsed = self.next_row(&parse)?;
            chunk.push(parsed.ok_or_else(|| self.mismatch(&format!("line {} is missing or is not its row", row + 1)))?);
            if row % ROWS_PER_CHUNK == 0 || row == count {
                take(&chunk)?;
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

    pub fn mismatch(&self, sign: &str) -> Error {
        anyhow!(
            "{} does not belong to the checkpoint: {sign}. It is from another run, or has been changed or cut short; \
             move it away to go on without it",
            self.path.display()
        )
    }
}
