//! The text of a table's file, which may be gzipped.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;

use crate::columns::Mapping;
use crate::error::ErrorKind;
use crate::formats::limits::MAX_FILE_BYTES;
use crate::formats::text;
use crate::formats::unsupported::refuse_unsupported;

const UNPACKED_BYTES_PER_CHECK: u64 = 8 << 20;
const GZIP_SIGNATURE: &[u8] = b"\x1f\x8b";
/// How much [`read_start`] reads: enough for the first rows of a wide matrix.
const START_BYTES: u64 = 1 << 20;

/// The contents of a file, which are unpacked if it is gzipped. Errors name the file.
pub fn read_unpacked(path: &Path) -> Result<Vec<u8>> {
    let bytes = text::read_bytes(path, MAX_FILE_BYTES)?;
    if bytes.starts_with(GZIP_SIGNATURE) { gunzip(&bytes, path) } else { Ok(bytes) }
}

/// The text of the table `name`, whose file has these contents.
pub fn decode(mut bytes: Vec<u8>, name: &str, mapping: &Mapping) -> Result<String> {
    refuse_unsupported(&bytes, name)?;
    if mapping.is_as_stored {
        bytes = text::transcode_as_stored(bytes);
    }
    let text = text::decode(bytes, name, "CSV")?;
    ensure!(!text.trim().is_empty(), "{name} is an empty file");
    Ok(text)
}

/// Unpacks piece by piece and checks the size after each, since only unpacking tells how large the contents are.
fn gunzip(packed: &[u8], path: &Path) -> Result<Vec<u8>> {
    let name = path.display();
    let damaged = || format!("{name} is a damaged or unfinished gzip file; download it again");
    let mut decoder = MultiGzDecoder::new(packed);
    let mut bytes = Vec::new();
    while decoder.by_ref().take(UNPACKED_BYTES_PER_CHECK).read_to_end(&mut bytes).with_context(damaged)? > 0 {
        ensure!(
            bytes.len() as u64 <= MAX_FILE_BYTES,
            ErrorKind::TooLarge.error(format!("{name} unpacks to more than the limit of {} GiB", MAX_FILE_BYTES >> 30))
        );
        text::check_headroom_to_parse(path, bytes.len() as u64)?;
    }
    Ok(bytes)
}

/// The start of a file's text, or as much of it as can be read. It is empty for a file that is not text.
pub fn read_start(path: &Path) -> String {
    // Opening a pipe could block.
    if !path.is_file() {
        return String::new();
    }
    let Ok(file) = File::open(path) else { return String::new() };
    let mut bytes = first_bytes(file);
    if bytes.starts_with(GZIP_SIGNATURE) {
        bytes = first_bytes(MultiGzDecoder::new(bytes.as_slice()));
    }
    // A character that was cut in two would make UTF-8 look like another encoding.
    while bytes.pop_if(|byte| !byte.is_ascii()).is_some() {}
    text::decode(bytes, "", "").unwrap_or_default()
}

fn first_bytes(reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    // What came before an error is kept, and is all that is wanted.
    let _ = reader.take(START_BYTES).read_to_end(&mut bytes);
    bytes
}
