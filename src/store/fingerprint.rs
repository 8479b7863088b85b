//! Telling a file that Tandem wrote from any other.

use std::fs::File;
use std::io::{Read, Result, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    pub bytes: u64,
    /// XXH3 of those bytes.
    pub hash: u64,
}

impl Fingerprint {
    /// Of the first `max_bytes` of a file, or of all of it if it is shorter.
    pub fn of_file(path: &Path, max_bytes: u64) -> Result<Self> {
        let mut hashed = HashingWriter::new(std::io::sink());
        std::io::copy(&mut File::open(path)?.take(max_bytes), &mut hashed)?;
        Ok(hashed.fingerprint())
    }
}

/// A fingerprint that is being taken.
#[derive(Clone, Default)]
pub(super) struct RunningHash {
    bytes: u64,
    hasher: Xxh3,
}

impl RunningHash {
    pub fn add(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        self.hasher.update(bytes);
    }

    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint { bytes: self.bytes, hash: self.hasher.digest() }
    }
}

/// Takes the fingerprint of what passes through it.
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
        self.hash.add(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> Result<()> {
        self.inner.flush()
    }
}
