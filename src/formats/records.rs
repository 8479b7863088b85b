//! A table of words, as a spreadsheet or a database saves it, perhaps gzipped. Its header names its columns.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::model::LARGEST_FILE_BYTES;
use super::table::{SEPARATORS, is_comment, plain_name};
use super::text::{self, quoted};
use crate::geometry::{Cancelled, Progress};

const UNPACKED_BYTES_PER_CHECK: u64 = 8 << 20;
const GZIP_MARK: &[u8] = b"\x1f\x8b";
/// The header is looked for in so many lines that are not comments.
const SAMPLED_LINES: usize = 100;
const SAMPLED_BYTES: u64 = 1 << 16;
const ROWS_BETWEEN_REPORTS: usize = 1 << 14;
/// A spreadsheet keeps so many digits of a number.
pub(super) const SPREADSHEET_DIGITS: usize = 15;

/// Below this, an exponent drops only zeros: R writes 100000 as 1e+05.
const FIRST_SHORTENED: f64 = 1e10;

pub(super) fn read_text(path: &Path) -> Result<String> {
    let (name, mut bytes) = (path.display(), text::read_bytes(path, LARGEST_FILE_BYTES)?);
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
    super::model::refuse_other_kinds(&bytes, &name.to_string())?;
    let text = text::decode(bytes);
    ensure!(!text.trim().is_empty(), "{name} is an empty file");
    ensure!(!text.contains('\0'), "{name} is a binary file; save it as CSV");
    Ok(text)
}

/// The start of a file, or as much of it as can be read.
pub(super) fn read_start(path: &Path) -> String {
    let start_of = |file: &mut dyn Read| {
        let mut bytes = Vec::new();
        // What came before an error is kept, and is all that is wanted.
        let _ = file.take(SAMPLED_BYTES).read_to_end(&mut bytes);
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

fn reader(text: &str, separator: char) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new().delimiter(separator as u8).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

/// Trimmed, and without the empty cells at the end.
fn cells(record: &csv::StringRecord, separator: char) -> Vec<&str> {
    let trimmed = record.iter().map(|cell| cell.trim().trim_matches('"').trim());
    let mut cells: Vec<&str> = trimmed.filter(|cell| separator != ' ' || !cell.is_empty()).collect();
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}

/// One of the first lines, cut at one separator.
#[derive(Clone)]
pub(super) struct Sample {
    pub separator: char,
    pub cells: Vec<String>,
    pub is_comment: bool,
    /// Where the line starts in the text.
    pub offset: usize,
}

impl Sample {
    /// The first lines with each separator in turn, without those that have no cells.
    pub fn all(text: &str) -> Vec<Self> {
        let (mut samples, mut offset, mut seen) = (Vec::new(), 0, 0);
        for line in text.split_inclusive('\n').take_while(|line| line.len() < SAMPLED_BYTES as usize) {
            for separator in SEPARATORS {
                let record = reader(line.trim_start_matches(['#', '%', ' ']), separator)
                    .into_records()
                    .next()
                    .and_then(Result::ok)
                    .unwrap_or_default();
                let cells: Vec<String> = cells(&record, separator).into_iter().map(str::to_owned).collect();
                samples.extend((!cells.is_empty()).then(|| Self {
                    separator,
                    cells,
                    is_comment: is_comment(line),
                    offset,
                }));
            }
            (offset, seen) = (offset + line.len(), seen + usize::from(!is_comment(line) && !line.trim().is_empty()));
            if seen == SAMPLED_LINES || offset > SAMPLED_BYTES as usize {
                break;
            }
        }
        samples
    }

    /// The column with the earliest of these plain names.
    pub fn find(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.cells.iter().position(|cell| plain_name(cell) == *name))
    }

    /// Visits the rows from this one on, but for comments, empty rows and the header. An error gains the row's line.
    pub fn each_row(
        &self,
        is_header: bool,
        text: &str,
        name: &str,
        progress: Progress,
        mut visit: impl FnMut(&[&str]) -> Result<()>,
    ) -> Result<()> {
        let header_length =
            if is_header { text[self.offset..].split_inclusive('\n').next().map_or(0, str::len) } else { 0 };
        let start = self.offset + header_length;
        let (mut rows, mut record) = (reader(&text[start..], self.separator), csv::StringRecord::new());
        for index in 1.. {
            let offset = start + rows.position().byte() as usize;
            if !rows.read_record(&mut record).with_context(|| format!("cannot read {name}"))? {
                break;
            }
            ensure!(index % ROWS_BETWEEN_REPORTS != 0 || progress(offset as f32 / text.len() as f32), Cancelled);
            let row = cells(&record, self.separator);
            let is_remark = |first: &&str| {
                is_comment(first) && (row.len() < self.cells.len() || first.len() == 1 || first.starts_with("# "))
            };
            let is_repeat = is_header
                && row.len() == self.cells.len()
                && row.iter().zip(&self.cells).all(|(a, b)| a.eq_ignore_ascii_case(b));
            if row.first().is_none_or(is_remark) || is_repeat {
                continue;
            }
            let (raw, width) = (&text[offset..start + rows.position().byte() as usize], self.cells.len());
            let visited = if raw.trim_matches('\n').contains('\n') && raw.matches('"').count() % 2 == 1 {
                Err(anyhow!("a quotation mark is never closed"))
            } else if is_header && row.len() > width {
                Err(anyhow!(
                    "it has {} cells, but the header has {width}; leave out any row names, and quote a cell that holds {:?}",
                    row.len(),
                    self.separator
                ))
            } else {
                visit(&row)
            };
            if let Err(error) = visited {
                let first_letter = text.len() - text[offset..].trim_start_matches('\n').len();
                bail!("{name}, line {}: {error}", 1 + text[..first_letter].matches('\n').count());
            }
        }
        Ok(())
    }
}

/// The cell of a row in a column, or nothing where either is missing or the cell says so.
pub(super) fn cell<'a>(row: &[&'a str], column: Option<usize>) -> &'a str {
    const GAPS: [&str; 6] = ["NA", "N/A", "#N/A", "#REF!", "nan", "NaN"];
    column.and_then(|column| row.get(column)).filter(|cell| !GAPS.contains(cell)).map_or("", |cell| cell)
}

/// An id without what spreadsheets and scripts add to one. It stays text, since 18 digits do not survive an `f64`.
pub(super) fn id<'a>(cell: &'a str, role: &str) -> Result<Cow<'a, str>> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    if is_digits(cell) {
        return Ok(cell.into());
    }
    ensure!(!cell.is_empty(), "the {role} is missing");
    ensure!(!cell.contains('\n'), "the {role} runs over two lines; check its quotation marks");
    let is_float =
        cell.contains("E+") || cell.contains("e+") || [".0", ",0", ".00", ",00"].iter().any(|end| cell.ends_with(end));
    if let Some(value) = text::number(cell).filter(|value| is_float && value.fract() == 0.0) {
        let (whole, written) = (
            value.to_string(),
            cell.bytes().take_while(|byte| !b"eE".contains(byte)).filter(u8::is_ascii_digit).count(),
        );
        ensure!(
            whole.len() <= written.min(SPREADSHEET_DIGITS) || value < FIRST_SHORTENED,
            "the {role} {} was saved as a number and has lost digits; use the original file, or keep that column as text",
            quoted(cell)
        );
        return Ok(whole.into());
    }
    let unescaped = cell.strip_prefix('\'').filter(|rest| !rest.ends_with('\'') && !rest.is_empty());
    Ok(cell.strip_prefix("=\"").or(unescaped).unwrap_or(cell).into())
}

/// Whether a sign or a transmitter inhibits. `None` for a word that does not tell.
pub(super) fn inhibits(cell: &str) -> Option<bool> {
    const INHIBITING: [&str; 12] = [
        "gaba",
        "glut",
        "glutamate",
        "glu",
        "gabaergic",
        "glutamatergic",
        "inhibitory",
        "inh",
        "inhib",
        "i",
        "-",
        "\u{2212}",
    ];
    const EXCITING: [&str; 14] = [
        "ach",
        "da",
        "ser",
        "oct",
        "acetylcholine",
        "dopamine",
        "serotonin",
        "octopamine",
        "cholinergic",
        "excitatory",
        "exc",
        "e",
        "+",
        "5ht",
    ];
    let is_among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    match cell {
        _ if is_among(&EXCITING) => Some(false),
        _ if is_among(&INHIBITING) => Some(true),
        _ => text::number(cell).filter(|sign| sign.abs() == 1.0).map(|sign| sign < 0.0),
    }
}

/// Whether a number has the shape of 1,200 or 1.200.
pub(super) fn may_have_thousands(cell: &str) -> bool {
    let parts = cell.trim_start_matches('-').split_once(['.', ',']);
    parts.is_some_and(|(before, after)| (1..=3).contains(&before.len()) && !before.starts_with('0') && after.len() == 3)
}

/// Reads a table's numbers, and notices when they leave in doubt what a comma or a point means.
#[derive(Default)]
pub(super) struct Numbers {
    has_points: bool,
    has_commas: bool,
    /// The first whose mark could separate thousands, and whether any other shows that it does not.
    doubtful: Option<String>,
    has_fractions: bool,
}

impl Numbers {
    /// Semicolons go with decimal commas, and other separators with decimal points.
    pub fn check_marks(&self, name: &str, separator: char) -> Result<()> {
        let is_foreign =
            |cell: &&String| !self.has_fractions && cell.contains(if separator == ';' { '.' } else { ',' });
        match self.doubtful.as_ref().filter(is_foreign) {
            Some(cell) => bail!(
                "{name}: {} could be thousands or a fraction; save it without thousands separators, or with another number of decimals",
                quoted(cell)
            ),
            None => Ok(()),
        }
    }

    pub fn read(&mut self, cell: &str, role: &str) -> Result<f64> {
        ensure!(!cell.is_empty(), "the {role} is missing");
        (self.has_points, self.has_commas) =
            (self.has_points || cell.contains('.'), self.has_commas || cell.contains(','));
        if may_have_thousands(cell) {
            self.doubtful.get_or_insert_with(|| cell.to_owned());
        } else {
            self.has_fractions |= cell.contains(['.', ',']);
        }
        let value = text::number(cell).filter(|value| value.abs() <= f32::MAX.into());
        ensure!(
            !(self.has_points && self.has_commas && cell.contains(|letter: char| letter.is_ascii_digit())),
            "the numbers up to {} have both points and commas; save the file without thousands separators",
            quoted(cell)
        );
        value.with_context(|| format!("the {role} {} is not a finite number", quoted(cell)))
    }
}
