//! A file's length and XXH3 hash, which tell whether it is still as Tandem wrote it.

use std::fs::File;
use std::io::{Read, Result, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    /// How many bytes were hashed.
    pub bytes: u64,
    /// The 64-bit XXH3 hash of the contents.
    pub hash: u64,
}

impl Fingerprint {
    /// The fingerprint of the first `max_bytes` of a file, or of all of it if it is shorter.
    pub fn of_file(path: &Path, max_bytes: u64) -> Result<Self> {
        let mut hashed = HashingWriter::new(std::io::sink());
        std::io::copy(&mut File::open(path)?.take(max_bytes), &mut hashed)?;
        Ok(hashed.fingerprint())
    }
}

/// The hash of a whole file's contents.
pub fn file_hash(path: &Path) -> Result<u64> {
    Ok(Fingerprint::of_file(path, u64::MAX)?.hash)
}

/// Computes a [`Fingerprint`] from bytes that arrive in pieces.
#[derive(Clone, Default)]
pub(super) struct RunningHash {
    bytes: u64,
    hasher: Xxh3,
}

impl RunningHash {
    pub fn update(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        self.hasher.update(bytes);
    }

    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint { bytes: self.bytes, hash: self.hasher.digest() }
    }
}

/// A writer that computes the [`Fingerprint`] of all that it passes on to `inner`.
pub(super) struct HashingWriter<W> {
    pub inner: W,
    hash: RunningHash,
}

impl<W> HashingWriter<W> {
    pub fn new(inner: W) -> Self {
        Self { inner, hash: RunningHash::default() }
    }

    pub fn fingerprint(&self) -> Fingerprint {
        self.hash.fingerprint()
    }
}

impl<W: Write> Write for HashingWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        let written = self.inner.write(bytes)?;
        self.hash.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> Result<()> {
        self.inner.flush()
    }
}
