//! The lines, words and numbers that all text formats are made of.

use anyhow::{Context, Result, ensure};
use glam::DVec3;

use crate::geometry::{Cancelled, Progress};

/// How much of a bad value an error quotes.
const MAX_QUOTED_CHARACTERS: usize = 40;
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

/// The part of `line` before any `#`, trimmed.
pub fn without_comment(line: &str) -> &str {
    line.split_once('#').map_or(line, |(before, _)| before).trim()
}

/// Whether `bytes` are only what programs fill up a block with: NULs, blanks and Ctrl-Z.
pub fn is_padding(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| byte.is_ascii_whitespace() || [0, 0x1a].contains(byte))
}

/// `word` as a message shows it: in quotation marks, escaped, and cut off if it is long.
pub fn quoted(word: &str) -> String {
    format!("{:?}", word.chars().take(MAX_QUOTED_CHARACTERS).collect::<String>())
}

/// Parses a number, perhaps with a decimal comma or a typographic minus.
pub fn parse_number(word: &str) -> Option<f64> {
    word.parse().ok().or_else(|| word.replace(',', ".").replace('\u{2212}', "-").parse().ok())
}

/// Parses the next three of `words` as a finite point.
pub fn parse_point<'a>(words: &mut impl Iterator<Item = &'a str>) -> Result<DVec3> {
    let mut point = DVec3::ZERO;
    for axis in 0..3 {
        let word = words.next().with_context(|| format!("a vertex needs 3 coordinates, but this one has {axis}"))?;
        point[axis] = parse_number(word).with_context(|| format!("the coordinate {} is not a number", quoted(word)))?;
        ensure!(point[axis].is_finite(), "non-finite coordinate {}", quoted(word));
    }
    Ok(point)
}
