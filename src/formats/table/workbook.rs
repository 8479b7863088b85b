//! Workbooks of Excel and of LibreOffice. One sheet becomes a table of text, whose lines are the sheet's rows.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use calamine::{Data, Ods, Reader, Sheets, Xls, Xlsb, Xlsx, open_workbook};

use super::file::{RowPlace, SheetChoice, TableFile};
use super::typed_cells::{MIN_INEXACT_DOUBLE, catching_panics, into_text, reporting_damage, text_writer, write_float};
use crate::columns::{ChoiceNeeded, ColumnReport, Role};
use crate::error::ErrorKind;
use crate::formats::limits::MAX_FILE_BYTES;
use crate::formats::text::{check_headroom_to_parse, check_headroom_to_read};
use crate::formats::tokens::quoted;

const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";
/// How Excel's files began until 2007, and those with a password still do.
const COMPOUND_FILE_SIGNATURE: &[u8] = b"\xd0\xcf\x11\xe0";
/// The most rows and columns that a sheet can have.
const MAX_SHEET_SIZE: [u32; 2] = [1 << 20, 1 << 14];
/// The bytes that the list of cells takes for each of them as it doubles: the new list, and as many texts again.
const GROWTH_PER_CELL: f64 = 96.0;

type Workbook = Sheets<BufReader<File>>;
/// A row and a column from 0, and the text there.
type Cell = ([u32; 2], String);

/// Whether the file at `path` starts as a workbook does.
pub fn is_workbook(path: &Path) -> bool {
    let mut signature = [0; COMPOUND_FILE_SIGNATURE.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut signature)).is_ok() && has_signature(&signature)
}

pub fn has_signature(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP_SIGNATURE) || bytes.starts_with(COMPOUND_FILE_SIGNATURE)
}

/// Opens a workbook as whichever format takes it, whatever its extension says.
fn open(path: &Path) -> Option<Workbook> {
    let attempt = |open: fn(&Path) -> Result<Workbook>| catching_panics(|| open(path)).ok();
    attempt(|path| Ok(Sheets::Xlsx(open_workbook::<Xlsx<_>, _>(path)?)))
        .or_else(|| attempt(|path| Ok(Sheets::Xls(open_workbook::<Xls<_>, _>(path)?))))
        .or_else(|| attempt(|path| Ok(Sheets::Xlsb(open_workbook::<Xlsb<_>, _>(path)?))))
        .or_else(|| attempt(|path| Ok(Sheets::Ods(open_workbook::<Ods<_>, _>(path)?))))
}

fn cell_text(value: &Data) -> String {
    let mut text = String::new();
    match value {
        Data::Float(number) => write_float(&mut text, *number, MIN_INEXACT_DOUBLE),
        // A spreadsheet turns a name such as SEPT1 into a date, whose number would pass for an id or a weight.
        Data::DateTime(_) | Data::DateTimeIso(_) => text += super::cells::DATE,
        other => text += &other.to_string().split_whitespace().collect::<Vec<_>>().join(" "),
    }
    text
}

/// The cells of a sheet that are not empty.
fn cells(workbook: &mut Workbook, sheet: &str, path: &Path) -> Result<Vec<Cell>> {
    let mut cells = Vec::new();
    if let Sheets::Xlsx(workbook) = workbook {
        // A range would take memory for every empty cell up to the last one that is used.
        let mut reader = match workbook.worksheet_cells_reader(sheet) {
            Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(cells),
            other => other?,
        };
        while let Some(cell) = reader.next_cell()? {
            if cells.len() == cells.capacity() {
                check_headroom_to_read(path, cells.len() as f64 * GROWTH_PER_CELL)?;
            }
            cells.push((cell.get_position().into(), cell_text(&cell.get_value().clone().into())));
        }
    } else {
        let range = workbook.worksheet_range(sheet)?;
        let (top, left) = range.start().unwrap_or_default();
        let placed =
            |(row, column, value): (usize, usize, _)| ([top + row as u32, left + column as u32], cell_text(value));
        cells.extend(range.used_cells().map(placed));
    }
    cells.retain(|(_, text)| !text.is_empty());
    cells.sort_by_key(|(place, _)| *place);
    let is_within = |([row, column], _): &Cell| *row < MAX_SHEET_SIZE[0] && *column < MAX_SHEET_SIZE[1];
    ensure!(cells.iter().all(is_within), "a cell lies outside its sheet");
    Ok(cells)
}

/// The cells as lines of text, without the empty columns on the left.
fn sheet_text(cells: &[Cell], path: &Path) -> Result<String> {
    let left = cells.iter().map(|([_, column], _)| *column).min().unwrap_or(0);
    let rows = || cells.chunk_by(|a, b| a.0[0] == b.0[0]);
    let width = |row: &[Cell]| (row[row.len() - 1].0[1] + 1 - left) as usize;
    let separators = rows().map(|row| width(row) as u64).sum();
    ensure!(
        separators <= MAX_FILE_BYTES,
        ErrorKind::TooLarge.error(format!("{} has too large a sheet", path.display()))
    );
    check_headroom_to_parse(path, separators)?;

    let mut writer = text_writer();
    let mut lines = 0;
    for row in rows() {
        for _ in lines..row[0].0[0] {
            writer.write_record([""; 2])?;
        }
        lines = row[0].0[0] + 1;
        let mut record = vec![""; width(row)];
        for ([_, column], text) in row {
            record[(column - left) as usize] = text;
        }
        writer.write_record(record)?;
    }
    into_text(writer)
}

/// The error that the window answers by letting the user choose among the `sheets`, as among columns.
fn choice_error(
    path: &Path,
    problem: &str,
    candidates: &[&str],
    sheets: &[&str],
    choice: SheetChoice,
) -> anyhow::Error {
    let listed = Vec::from_iter(candidates.iter().map(|sheet| quoted(sheet))).join(", ");
    if choice.key.is_empty() {
        return anyhow!("{} {problem}: {listed}; save the one to read as a file of its own", path.display());
    }
    let file = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let message = format!("{} {problem}; set {} to one of {listed}", path.display(), choice.key);
    let columns = sheets.iter().map(|&sheet| sheet.to_owned()).collect();
    let roles = vec![(Role { key: choice.key, name: "sheet" }, None)];
    ChoiceNeeded { message, report: ColumnReport { file, columns, roles } }.into()
}

/// Reads the sheet that was chosen, or else the only one that has cells, or the only one that fits.
pub fn read(path: &Path, choice: SheetChoice) -> Result<TableFile> {
    let name = path.display();
    check_headroom_to_parse(path, path.metadata()?.len())?;
    let Some(mut workbook) = open(path) else {
        bail!("{name} is a ZIP archive, or a workbook that is damaged or has a password; unpack it, or save it as CSV");
    };
    let sheets = workbook.sheet_names();
    let sheets: Vec<&str> = sheets.iter().map(String::as_str).collect();
    let mut table = |sheet: &str| -> Result<TableFile> {
        let describe = |cause: &str| format!("{name} is a damaged workbook ({cause}); save it again");
        let cells = reporting_damage(|| cells(&mut workbook, sheet, path), describe)?;
        let name = if sheets.len() > 1 { format!("{name}, sheet {}", quoted(sheet)) } else { name.to_string() };
        Ok(TableFile { row_place: RowPlace::Line("row"), ..TableFile::from_text(sheet_text(&cells, path)?, &name) })
    };

    if let Some(chosen) = choice.chosen {
        let by_name = sheets.iter().find(|sheet| sheet.trim().eq_ignore_ascii_case(chosen.trim()));
        let by_number = || sheets.get(chosen.parse::<usize>().ok()?.checked_sub(1)?);
        return match by_name.or_else(by_number) {
            Some(sheet) => table(sheet),
            None => Err(choice_error(path, &format!("has no sheet {}", quoted(chosen)), &sheets, &sheets, choice)),
        };
    }

    let mut filled = Vec::new();
    for sheet in &sheets {
        filled.extend(Some((*sheet, table(sheet)?)).filter(|(_, table)| !table.text.is_empty()));
    }
    if filled.iter().any(|(_, table)| (choice.fits)(&table.sample())) {
        filled.retain(|(_, table)| (choice.fits)(&table.sample()));
    }
    match filled.len() {
        0 => bail!("{name} is an empty workbook"),
        1 => Ok(filled.remove(0).1),
        _ => {
            let candidates: Vec<&str> = filled.iter().map(|(sheet, _)| *sheet).collect();
            Err(choice_error(path, "has several sheets that could be meant", &candidates, &sheets, choice))
        }
    }
}
