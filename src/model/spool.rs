//! Numbers that wait for an export. They start in memory, and move to an unnamed temporary file once they are many.

use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use tempfile::SpooledTempFile;

use super::folders::cache_folder;

const MAX_BYTES_IN_MEMORY: usize = 1 << 20;
const ROWS_PER_READ: u64 = 4096;

/// A list of `f64` that only grows.
///
/// A clone is cheap, and does not see what is later added to the original, so keeping one is a way to go back.
#[derive(Clone, Debug, Default)]
pub struct Spool {
    /// The file, which clones share. Each of them appends at its end.
    file: Option<Arc<Mutex<SpooledTempFile>>>,
    /// The byte ranges of the file that belong to this list, in order.
    extents: Vec<Range<u64>>,
    /// Whether a write has failed. No more values are taken after that.
    has_failed: bool,
}

fn create_file() -> Arc<Mutex<SpooledTempFile>> {
    // The cache folder is preferred, since the system's temporary folder often lives in memory.
    let folder = cache_folder().filter(|folder| std::fs::create_dir_all(folder).is_ok());
    let file = tempfile::spooled_tempfile_in(MAX_BYTES_IN_MEMORY, folder.unwrap_or_else(std::env::temp_dir));
    Arc::new(Mutex::new(file))
}

impl Spool {
    /// Whether the spool holds every value that it was given, which it does unless a write has failed.
    pub fn is_complete(&self) -> bool {
        !self.has_failed
    }

    /// Appends `values`. If the write fails, the spool drops all that it held, to free the disk, and returns the error.
    /// Later calls then do nothing and succeed.
    pub fn append(&mut self, values: &[f64]) -> std::io::Result<()> {
        if self.has_failed || values.is_empty() {
            return Ok(());
        }
        let result = self.write(bytemuck::cast_slice(values));
        if result.is_err() {
            *self = Self { has_failed: true, ..Self::default() };
        }
        result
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

    /// Passes all the values to `consume` in order, in blocks of whole rows of `columns` values. Each append must have
    /// held whole rows.
    pub fn read(&self, columns: usize, mut consume: impl FnMut(&[f64]) -> Result<()>) -> Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        let bytes_per_read = ROWS_PER_READ * (columns * size_of::<f64>()) as u64;
        for extent in &self.extents {
            for start in extent.clone().step_by(bytes_per_read as usize) {
                let bytes = (extent.end - start).min(bytes_per_read) as usize;
                let mut values = vec![0.0; bytes / size_of::<f64>()];
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                file.seek(SeekFrom::Start(start))
                    .and_then(|_| file.read_exact(bytemuck::cast_slice_mut(&mut values)))
                    .context("cannot read the run's earlier samples back")?;
                drop(file);
                consume(&values)?;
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
        let consume = |values: &[f64]| {
            all.extend_from_slice(values);
            Ok(())
        };
        spool.read(2, consume).unwrap();
        all
    }

    #[test]
    fn clones_grow_independently_even_once_the_values_are_on_disk() {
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
