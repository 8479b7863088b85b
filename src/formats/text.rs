//! Reading text as people really save it.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use glam::DVec3;

use crate::geometry::{Cancelled, Progress};
use crate::memory::check_room;

/// How much of a file is looked at to guess its encoding.
const SNIFFED_BYTES: usize = 512;

/// How much of a bad value an error quotes.
const QUOTED_CHARACTERS: usize = 40;
const LINES_BETWEEN_REPORTS: usize = 1 << 14;

/// The lines of `text` with their numbers from 1. They end in an error once `progress` says to stop.
pub fn numbered_lines<'a>(text: &'a str, progress: Progress<'a>) -> impl Iterator<Item = Result<(usize, &'a str)>> {
    let mut bytes_read = 0;
    text.lines().zip(1..).map(move |(line, number)| {
        bytes_read += line.len() + 1;
        ensure!(number % LINES_BETWEEN_REPORTS != 0 || progress(bytes_read as f32 / text.len() as f32), Cancelled);
        Ok((number, line))
    })
}

pub fn without_comment(line: &str) -> &str {
    line.split_once('#').map_or(line, |(before, _)| before).trim()
}

/// Whether `bytes` are only what programs fill up a block with: NULs, blanks and Ctrl-Z.
pub(super) fn is_padding(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| byte.is_ascii_whitespace() || [0, 0x1a].contains(byte))
}

pub fn quoted(word: &str) -> String {
    format!("{:?}", word.chars().take(QUOTED_CHARACTERS).collect::<String>())
}

/// A number, perhaps with a decimal comma or a typographic minus.
pub fn number(word: &str) -> Option<f64> {
    word.parse().ok().or_else(|| word.replace(',', ".").replace('\u{2212}', "-").parse().ok())
}

/// The next three of `words` as a finite point.
pub fn point<'a>(words: &mut impl Iterator<Item = &'a str>) -> Result<DVec3> {
    let mut point = DVec3::ZERO;
    for axis in 0..3 {
        let word = words.next().with_context(|| format!("a vertex needs 3 coordinates, but this one has {axis}"))?;
        point[axis] = number(word).with_context(|| format!("the coordinate {} is not a number", quoted(word)))?;
        ensure!(point[axis].is_finite(), "non-finite coordinate {}", quoted(word));
    }
    Ok(point)
}

fn read_failure(path: &Path, error: &std::io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::NotFound => anyhow!("{}: file not found; check the path", path.display()),
        _ => anyhow!("cannot read {}: {error}", path.display()),
    }
}

/// Opens a file of at most `limit` bytes, and gives its length. Errors name the file.
pub fn open_file(path: &Path, limit: u64) -> Result<(File, u64)> {
    let name = path.display();
    let metadata = std::fs::metadata(path).map_err(|error| read_failure(path, &error))?;
    ensure!(metadata.is_file(), "{name} is a folder or a device, not a file");
    ensure!(metadata.len() <= limit, "{name} is larger than the limit of {} MiB for this kind of file", limit >> 20);
    Ok((File::open(path).map_err(|error| read_failure(path, &error))?, metadata.len()))
}

/// Refuses a file whose contents are so many bytes long, if there is no memory to parse them.
pub(super) fn check_room_to_parse(path: &Path, length: u64) -> Result<()> {
    /// The bytes, the text and the rows are in memory together, and short rows take more there than in the file.
    const MEMORY_PER_BYTE: f64 = 7.0;
    check_room(&format!("reading {}", path.display()), length as f64 * MEMORY_PER_BYTE, "use a smaller file")
}

/// Reads a whole file of at most `limit` bytes. Errors name the file.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let (mut file, length) = open_file(path, limit)?;
    check_room_to_parse(path, length)?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(|error| read_failure(path, &error))?;
    Ok(bytes)
}

/// Decodes UTF-8, UTF-16 of either byte order, or else Latin-1, with or without a byte-order mark.
/// Every kind of line end becomes `\n`, and the NUL padding or Ctrl-Z that old tools end a file with is dropped.
pub fn decode(bytes: Vec<u8>) -> String {
    let text = match utf16_unit_reader(&bytes) {
        Some(unit) => String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>()),
        None => String::from_utf8(bytes).unwrap_or_else(|error| mixed_utf8_and_latin1(error.as_bytes())),
    };
    // Files that were joined end to end have marks in the middle too.
    let mut text = if text.contains('\u{feff}') { text.replace('\u{feff}', "") } else { text };
    text.truncate(text.trim_end_matches(['\0', '\u{1a}']).len());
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
