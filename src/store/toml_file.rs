//! Reading and writing the text of TOML files (scenes, tours and settings), with one limit on their size.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::formats::text;

/// Enough for a scene whose timeline holds hours of strokes.
const MAX_TOML_BYTES: u64 = 64 << 20;

/// Reads a file and decodes its text. The TOML is not parsed yet.
pub(super) fn read_toml(path: &Path) -> Result<String> {
    let bytes = text::read_bytes(path, MAX_TOML_BYTES)?;
    text::decode(bytes, &path.display().to_string(), "TOML")
}

/// Writes `text`, unless it is too long for [`read_toml`] to read again.
pub(super) fn write_toml(out: &mut dyn Write, text: &str) -> Result<()> {
    ensure!(
        text.len() as u64 <= MAX_TOML_BYTES,
        "its strokes take over {} MiB; save a checkpoint instead",
        MAX_TOML_BYTES >> 20
    );
    Ok(out.write_all(text.as_bytes())?)
}
