//! Writing to the terminal. `println!` panics on a closed pipe, as in `tandem list | head`, so the commands print
//! through these functions instead.

use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::controller::{Controller, Notice};
use crate::store::Backup;

const PROGRESS_TICKS: f64 = 1000.0;

/// Prints a result to stdout, as JSON or as `text`.
pub fn result(json: bool, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
    print(&if json { serde_json::to_string_pretty(value)? } else { text() })
}

/// Prints `text` to stdout with one newline at its end. A closed pipe is not an error.
pub fn print(text: &str) -> Result<()> {
    match writeln!(std::io::stdout(), "{}", text.trim_end()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the result"),
    }
}

/// Prints a line to stderr. A failure is ignored, since there is nowhere left to report it.
pub fn tell(text: &str) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

pub fn warn(text: &str) {
    tell(&format!("warning: {text}"));
}

/// Prints the warnings of `controller` above `progress`, and fails with its first error.
pub fn pass_on_notices(controller: &mut Controller, progress: &ProgressBar) -> Result<()> {
    for notice in controller.take_notices() {
        match notice {
            Notice::Remark(_) => {}
            Notice::Warning(warning) => progress.suspend(|| warn(&warning)),
            Notice::Error(error) | Notice::ChoiceNeeded(_, error) => return Err(error),
        }
    }
    Ok(())
}

/// Says where an older file has gone, if one was in the way.
pub fn tell_kept(kept: Option<Backup>) {
    if let Some(kept) = kept {
        tell(&kept.to_string());
    }
}

/// Makes a progress bar on stderr. It is hidden unless stderr is a terminal.
pub fn progress_bar() -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}%  {msg}")?;
    Ok(ProgressBar::new(PROGRESS_TICKS as u64).with_style(style))
}

/// Moves `bar` to a `fraction` between 0 and 1.
pub fn set_progress(bar: &ProgressBar, fraction: f64) {
    bar.set_position((fraction * PROGRESS_TICKS) as u64);
}

/// Formats a header and rows as text, with the columns aligned on the left.
pub fn table<'a, Row: AsRef<[String]>>(header: impl AsRef<[&'a str]>, rows: impl IntoIterator<Item = Row>) -> String {
    let header: Vec<String> = header.as_ref().iter().map(|heading| (*heading).to_owned()).collect();
    let rows: Vec<Row> = rows.into_iter().collect();
    let rows: Vec<&[String]> = [header.as_slice()].into_iter().chain(rows.iter().map(AsRef::as_ref)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..header.len()).map(width).collect();

    let format_row = |row: &&[String]| {
        let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(format_row).collect()
}
