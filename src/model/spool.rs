//! Numbers that wait for an export, in a file with no name once they are too many for memory.

use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use tempfile::SpooledTempFile;

use super::cache_folder;

const MAX_BYTES_IN_MEMORY: usize = 1 << 20;
const ROWS_PER_READ: u64 = 4096;

/// A list of `f64` that only grows. A clone is cheap and stays as it is, so keeping one is a way to go back.
#[derive(Clone, Debug, Default)]
pub struct Spool {
    /// Shared with the clones. Each adds at the end.
    file: Option<Arc<Mutex<SpooledTempFile>>>,
    /// The bytes of the file that belong to this list, in order.
    extents: Vec<Range<u64>>,
    /// Set once a value could not be written. No more are taken after that.
    has_failed: bool,
}

fn create_file() -> Arc<Mutex<SpooledTempFile>> {
    // The system's temporary folder often lives in memory.
    let folder = cache_folder().filter(|folder| std::fs::create_dir_all(folder).is_ok());
    Arc::new(Mutex::new(tempfile::spooled_tempfile_in(MAX_BYTES_IN_MEMORY, folder.unwrap_or_else(std::env::temp_dir))))
}

impl Spool {
    /// Whether it holds all that it was given.
    pub fn is_whole(&self) -> bool {
        !self.has_failed
    }

    /// Adds `values`. Only the first failure is returned, and it gives the disk's room back.
    pub fn append(&mut self, values: &[f64]) -> std::io::Result<()> {
        if self.has_failed || values.is_empty() {
            return Ok(());
        }
        self.write(bytemuck::cast_slice(values)).inspect_err(|_| *self = Self { has_failed: true, ..Self::default() })
    }

    fn write(&mut self, bytes: &[u8]) -> std::io::Result<()> {
        let mut file = self.file.get_or_insert_with(create_file).lock().unwrap_or_else(PoisonError::into_inner);
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(bytes)?;
        let end = start + bytes.len() as u64;
        match self.extents.last_mut() {
            Some(last) if last.end == start => last.end = end,
            _ => self.extents.push(start..end),
        }
        Ok(())
    }

    /// Gives all the values to `take`, some rows of `columns` at a time. Each append must have held whole rows.
    pub fn read(&self, columns: usize, mut take: impl FnMut(&[f64]) -> Result<()>) -> Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        let bytes_per_read = ROWS_PER_READ * (columns * size_of::<f64>()) as u64;
        for extent in &self.extents {
            for start in extent.clone().step_by(bytes_per_read as usize) {
                let mut values = vec![0.0; (extent.end - start).min(bytes_per_read) as usize / size_of::<f64>()];
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                file.seek(SeekFrom::Start(start))
                    .and_then(|_| file.read_exact(bytemuck::cast_slice_mut(&mut values)))
                    .context("cannot read the run's earlier samples back")?;
                drop(file);
                take(&values)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contents(spool: &Spool) -> Vec<f64> {
        let mut all = Vec::new();
        let take = |values: &[f64]| {
            all.extend_from_slice(values);
            Ok(())
        };
        spool.read(2, take).unwrap();
        all
    }

    #[test]
    fn a_clone_goes_its_own_way_also_once_the_values_are_on_disk() {
        let shared: Vec<f64> = (0..300_000).map(f64::from).collect();
        let mut first = Spool::default();
        first.append(&shared).unwrap();
        let mut second = first.clone();
        first.append(&[1.0, 2.0]).unwrap();
        second.append(&[3.0, 4.0]).unwrap();
        first.append(&[5.0, 6.0]).unwrap();
        assert!(contents(&first) == [&shared[..], &[1.0, 2.0, 5.0, 6.0]].concat());
        assert!(contents(&second) == [&shared[..], &[3.0, 4.0]].concat());
    }
}
