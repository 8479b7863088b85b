//! The text of a table's file, which may be gzipped.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::formats::model::{LARGEST_FILE_BYTES, refuse_other_kinds};
use crate::formats::text;

const UNPACKED_BYTES_PER_CHECK: u64 = 8 << 20;
const GZIP_MARK: &[u8] = b"\x1f\x8b";
/// Enough for the first rows of a wide matrix.
const START_BYTES: u64 = 1 << 20;

pub fn read_text(path: &Path) -> Result<String> {
    let name = path.display();
    let mut bytes = text::read_bytes(path, LARGEST_FILE_BYTES)?;
    if bytes.starts_with(GZIP_MARK) {
        let packed = std::mem::take(&mut bytes);
        let mut unpacker = flate2::read::MultiGzDecoder::new(packed.as_slice());
        let damaged = || format!("{name} is a damaged or unfinished gzip file; download it again");
        // Only unpacking tells how large the contents are.
        while unpacker.by_ref().take(UNPACKED_BYTES_PER_CHECK).read_to_end(&mut bytes).with_context(damaged)? > 0 {
            ensure!(
                bytes.len() as u64 <= LARGEST_FILE_BYTES,
                "{name} unpacks to more than the limit of {} GiB",
                LARGEST_FILE_BYTES >> 30
            );
            text::check_room_to_parse(path, bytes.len() as u64)?;
        }
    }
    refuse_other_kinds(&bytes, &name.to_string())?;
    let text = text::decode(bytes);
    ensure!(!text.trim().is_empty(), "{name} is an empty file");
    ensure!(!text.contains('\0'), "{name} is a binary file; save it as CSV");
    Ok(text)
}

/// The start of a file, or as much of it as can be read.
pub fn read_start(path: &Path) -> String {
    let start_of = |file: &mut dyn Read| {
        let mut bytes = Vec::new();
        // What came before an error is kept, and is all that is wanted.
        let _ = file.take(START_BYTES).read_to_end(&mut bytes);
        bytes
    };
    let file = path.is_file().then(|| std::fs::File::open(path).ok()).flatten();
    let bytes = file.map(|mut file| start_of(&mut file)).unwrap_or_default();
    text::decode(if bytes.starts_with(GZIP_MARK) {
        start_of(&mut flate2::read::MultiGzDecoder::new(bytes.as_slice()))
    } else {
        bytes
    })
}
