//! Reading text as people really save it.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};

/// How much of a file is looked at to guess its encoding.
const SNIFFED_BYTES: usize = 512;

/// Reads a whole file of at most `limit` bytes. Errors name the file.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let name = path.display();
    let explain = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound => anyhow!("{name}: file not found; check the path"),
        _ => anyhow!("cannot read {name}: {error}"),
    };
    let metadata = std::fs::metadata(path).map_err(explain)?;
    ensure!(metadata.is_file(), "{name} is a folder or a device, not a file");
    ensure!(metadata.len() <= limit, "{name} is larger than the limit of {} MiB for this kind of file", limit >> 20);
    std::fs::read(path).map_err(explain)
}

/// Decodes UTF-8, UTF-16 of either byte order, or else Latin-1, with or without a byte-order mark.
/// Every kind of line end becomes `\n`.
pub fn decode(bytes: Vec<u8>) -> String {
    let text = match utf16_unit_reader(&bytes) {
        Some(unit) => String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>()),
        None => String::from_utf8(bytes).unwrap_or_else(|error| mixed_utf8_and_latin1(error.as_bytes())),
    };
    // Files that were joined end to end have marks in the middle too.
    let text = if text.contains('\u{feff}') { text.replace('\u{feff}', "") } else { text };
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

fn mixed_utf8_and_latin1(bytes: &[u8]) -> String {
    bytes
        .utf8_chunks()
        .flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().map(|&byte| char::from(byte))))
        .collect()
}

/// Without a mark, UTF-16 shows in that every second byte of mostly ASCII text is zero.
fn utf16_unit_reader(bytes: &[u8]) -> Option<fn([u8; 2]) -> u16> {
    let (pairs, _) = bytes[..bytes.len().min(SNIFFED_BYTES)].as_chunks::<2>();
    let mostly_zero_at =
        |high: usize| 2 * pairs.iter().filter(|pair| pair[high] == 0 && pair[1 - high] != 0).count() > pairs.len();
    match pairs.first()? {
        [0xff, 0xfe] => Some(u16::from_le_bytes),
        [0xfe, 0xff] => Some(u16::from_be_bytes),
        _ if mostly_zero_at(1) => Some(u16::from_le_bytes),
        _ if mostly_zero_at(0) => Some(u16::from_be_bytes),
        _ => None,
    }
}
