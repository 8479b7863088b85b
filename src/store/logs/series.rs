//! `series.csv`: every sample of a run.

use anyhow::Result;

use super::earlier::EarlierLog;
use super::file::{LogFile, log_name};
use crate::model::{ResumePoint, RunDescription, SeriesOverview};
use crate::store::results_folder::ResultsFolder;
use crate::store::tables::{csv_rows, write_table};

pub(super) const FILE_NAME: &str = "series.csv";

pub(super) struct SeriesLog {
    pub file: LogFile,
    /// Set if the log lacks the rows before this simulated time.
    pub complete_from: Option<f64>,
}

fn parse_row(row: &str) -> Option<Vec<f64>> {
    row.split(',').map(|cell| cell.parse().ok()).collect()
}

impl SeriesLog {
    fn create(folder: &mut ResultsFolder, description: &RunDescription, complete_from: Option<f64>) -> Result<Self> {
        let mut header = Vec::new();
        let names = ["time"].into_iter().chain(description.series.iter().map(|series| series.name.as_str()));
        let no_rows = std::iter::empty::<()>();
        write_table(&mut header, names, no_rows)?;

        let file = LogFile::create(folder, &log_name(FILE_NAME, complete_from.is_none()), &header)?;
        Ok(Self { file, complete_from })
    }

    /// A log that begins with the recent rows of `series`, which may be all that there are.
    pub fn starting_with(
        folder: &mut ResultsFolder,
        description: &RunDescription,
        series: &SeriesOverview,
    ) -> Result<Self> {
        let complete_from = if series.is_complete() { None } else { Some(series.complete_from()) };
        let mut log = Self::create(folder, description, complete_from)?;
        log.append(series.recent().rows())?;
        Ok(log)
    }

    /// A log that begins with the rows up to a checkpoint: from the checkpoint itself, or from the file beside it.
    pub fn resumed(folder: &mut ResultsFolder, description: &RunDescription, point: &ResumePoint) -> Result<Self> {
        if !point.series.is_complete()
            && let Some(mark) = point.logs.series
            && let Some((row_count, hash)) = mark.rows_and_hash
            && let Some(mut earlier) = EarlierLog::find(point, FILE_NAME, mark)?
        {
            let mut log = Self::create(folder, description, mark.complete_from)?;
            let columns = point.series.first_row().len();
            let parse = |row: &str| parse_row(row).filter(|values| values.len() == columns);
            earlier.copy(row_count, parse, |rows| log.append(rows))?;
            earlier.check_copy(&mut log.file, (row_count, hash))?;
            return Ok(log);
        }
        Self::starting_with(folder, description, &point.series)
    }

    pub fn append(&mut self, rows: &[impl AsRef<[f64]>]) -> Result<()> {
        self.file.append(&csv_rows(rows.iter().map(AsRef::as_ref))?, rows.len())
    }
}
