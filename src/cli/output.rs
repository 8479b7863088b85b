//! Writing to the terminal. A closed pipe is no panic.

use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::store::Kept;

const PROGRESS_TICKS: f64 = 1000.0;

/// Prints a result to stdout, as JSON or as `text`.
pub fn result(json: bool, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
    print(&if json { serde_json::to_string_pretty(value)? } else { text() })
}

pub fn print(text: &str) -> Result<()> {
    match writeln!(std::io::stdout(), "{}", text.trim_end()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the result"),
    }
}

/// Prints to stderr, where a failure has nowhere to be reported.
pub fn tell(text: &str) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

pub fn warn(text: &str) {
    tell(&format!("warning: {text}"));
}

/// Says where an older file has gone, if one was in the way.
pub fn tell_kept(kept: Option<Kept>) {
    if let Some(kept) = kept {
        tell(&kept.to_string());
    }
}

/// On stderr, and only where that is a terminal.
pub fn progress_bar() -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}%  {msg}")?;
    Ok(ProgressBar::new(PROGRESS_TICKS as u64).with_style(style))
}

pub fn show_share(bar: &ProgressBar, share: f64) {
    bar.set_position((share * PROGRESS_TICKS) as u64);
}

/// Rows with their columns lined up.
pub fn table<const COLUMNS: usize>(
    header: [&str; COLUMNS],
    rows: impl IntoIterator<Item = [String; COLUMNS]>,
) -> String {
    let rows: Vec<_> = [header.map(str::to_owned)].into_iter().chain(rows).collect();
    let widths: [usize; COLUMNS] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; COLUMNS]| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}
