//! Reading a file within a size limit, and decoding its text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Result, ensure};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use crate::error::ErrorKind;
use crate::memory::check_headroom;

const UTF8_BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

fn read_error(path: &Path, error: &io::Error) -> anyhow::Error {
    ErrorKind::Io.error(match error.kind() {
        io::ErrorKind::NotFound => format!("{}: file not found; check the path", path.display()),
        _ => format!("cannot read {}: {error}", path.display()),
    })
}

/// Opens a file of at most `limit` bytes, and gives its length. Errors name the file.
pub fn open_file(path: &Path, limit: u64) -> Result<(File, u64)> {
    let name = path.display();
    let metadata = std::fs::metadata(path).map_err(|error| read_error(path, &error))?;
    ensure!(metadata.is_file(), ErrorKind::Io.error(format!("{name} is a folder or a device, not a file")));
    ensure!(
        metadata.len() <= limit,
        ErrorKind::TooLarge
            .error(format!("{name} is larger than the limit of {} MiB for this kind of file", limit >> 20))
    );
    Ok((File::open(path).map_err(|error| read_error(path, &error))?, metadata.len()))
}

/// Refuses the file at `path` if there is no memory to parse `length` bytes of contents.
pub(super) fn check_headroom_to_parse(path: &Path, length: u64) -> Result<()> {
    /// The bytes, the text and the rows are in memory together, and short rows take more there than in the file.
    const MEMORY_PER_BYTE: f64 = 7.0;
    check_headroom_to_read(path, length as f64 * MEMORY_PER_BYTE)
}

/// Refuses the file at `path` if there is no memory for the `bytes` that reading it is about to take.
pub(super) fn check_headroom_to_read(path: &Path, bytes: f64) -> Result<()> {
    check_headroom(&format!("reading {}", path.display()), bytes, "use a smaller file")
}

/// Reads a whole file of at most `limit` bytes. Errors name the file.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let (mut file, length) = open_file(path, limit)?;
    check_headroom_to_parse(path, length)?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(|error| read_error(path, &error))?;
    Ok(bytes)
}

/// Decodes UTF-8, UTF-16 with a byte-order mark, or else Windows-1252, which contains Latin-1.
///
/// Every kind of line end becomes `\n`, and the NUL padding or Ctrl-Z that old tools end a file with is dropped.
/// Anything else with NULs is refused, with the advice to save the file `name` in the `expected_format`.
pub fn decode(bytes: Vec<u8>, name: &str, expected_format: &str) -> Result<String> {
    // No detector names the encoding, since those take a heading such as `delay_µs` for Chinese.
    let mut text = String::from_utf8(bytes).unwrap_or_else(|error| {
        // A UTF-8 mark on bytes that are not UTF-8 would turn different letters into the same U+FFFD.
        let bytes = error.as_bytes().strip_prefix(UTF8_BYTE_ORDER_MARK).unwrap_or(error.as_bytes());
        WINDOWS_1252.decode(bytes).0.into_owned()
    });

    // Files that were joined end to end have marks in the middle too.
    if text.contains('\u{feff}') {
        text = text.replace('\u{feff}', "");
    }
    // One byte of padding after UTF-16 is half a character, which decodes as U+FFFD.
    text.truncate(text.trim_end_matches(['\0', '\u{1a}', char::REPLACEMENT_CHARACTER]).len());
    ensure!(
        !text.contains('\0'),
        "{name} is a binary file, or UTF-16 with no byte-order mark; save it as {expected_format}, in UTF-8"
    );
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    Ok(text)
}

/// Prepares `bytes` for [`decode`] as scenes of format 1 read them: each byte that is not part of UTF-8 is Latin-1.
///
/// Neurons are numbered in the order of their ids, so a stored checkpoint only fits ids that are decoded this way.
pub(super) fn transcode_as_stored(bytes: Vec<u8>) -> Vec<u8> {
    let is_utf16 = Encoding::for_bom(&bytes).is_some_and(|(encoding, _)| encoding != UTF_8);
    if is_utf16 || str::from_utf8(&bytes).is_ok() {
        return bytes;
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text += &encoding_rs::mem::decode_latin1(chunk.invalid());
    }
    text.into_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(bytes: impl Into<Vec<u8>>) -> String {
        decode(bytes.into(), "a.csv", "CSV").unwrap()
    }

    fn latin1(text: &str) -> Vec<u8> {
        encoding_rs::mem::encode_latin1_lossy(text).into_owned()
    }

    fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(to_bytes).collect()
    }

    #[test]
    fn valid_utf8_is_not_copied() {
        let bytes = "x,y\n1,2 µm\n".as_bytes().to_vec();
        let buffer = bytes.as_ptr();
        let text = decoded(bytes);
        assert_eq!(text.as_ptr(), buffer);
    }

    #[test]
    fn signs_and_accents_in_latin1_keep_their_meaning() {
        for text in ["Delay (µs)\n", "T (°C)\n1\n", "x [µm];y [µm];z [µm]\n", "# Würfel © créé\nv 0 0 0", "1,café"]
        {
            assert_eq!(decoded(latin1(text)), text);
        }
    }

    #[test]
    fn ids_that_differ_in_one_byte_stay_distinct_even_after_a_utf8_mark() {
        for mark in [&[][..], UTF8_BYTE_ORDER_MARK] {
            let lines = (0x80..=0xff).flat_map(|byte| [b'n', byte, b'\n']);
            let text = decoded(mark.iter().copied().chain(lines).collect::<Vec<u8>>());
            assert_eq!(text.lines().collect::<std::collections::BTreeSet<_>>().len(), 128);
        }
    }

    #[test]
    fn scenes_of_format_1_read_each_byte_that_is_not_utf8_as_latin1() {
        assert_eq!(decoded(*b"\x80"), "€");
        assert_eq!(decoded(transcode_as_stored(b"\x80".to_vec())), "\u{80}");
        assert_eq!(decoded(transcode_as_stored(b"\xc3\xa9,\xe8".to_vec())), "é,è");
    }

    #[test]
    fn utf16_is_read_with_a_mark_and_refused_by_name_without() {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let marked = utf16("\u{feff}x,é\r\n1,2", to_bytes);
            assert_eq!(decoded(transcode_as_stored(marked.clone())), "x,é\n1,2");
            assert_eq!(decoded([marked, vec![0x1a]].concat()), "x,é\n1,2");

            let message = decode(utf16("x,é\n1,2", to_bytes), "a.csv", "CSV").unwrap_err().to_string();
            assert!(message.contains("UTF-16 with no byte-order mark; save it as CSV, in UTF-8"), "{message}");
        }
    }
}
