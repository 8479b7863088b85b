//! `series.csv`: every sample of a run.

use anyhow::Result;

use super::earlier::{EarlierLog, log_name};
use super::file::LogFile;
use crate::model::{LogMark, ResumePoint, RunDescription, SeriesOverview};
use crate::store::ResultsFolder;
use crate::store::tables::{csv_rows, write_table};

pub(super) const FILE_NAME: &str = "series.csv";

pub(super) struct SeriesLog {
    pub file: LogFile,
    pub complete_from: Option<f64>,
}

fn parse_row(row: &str) -> Option<Vec<f64>> {
    row.split(',').map(|cell| cell.parse().ok()).collect()
}

impl SeriesLog {
    fn create(folder: &mut ResultsFolder, description: &RunDescription, complete_from: Option<f64>) -> Result<Self> {
        let mut header = Vec::new();
        let names = ["time"].into_iter().chain(description.series.iter().map(|series| series.name.as_str()));
        write_table(&mut header, names, [(); 0])?;
        let file = LogFile::create(folder, &log_name(FILE_NAME, complete_from.is_none()), &header)?;
        Ok(Self { file, complete_from })
    }

    /// A log that begins with the recent rows of `series`, which may be all that there are.
    pub fn starting_with(
        folder: &mut ResultsFolder,
        description: &RunDescription,
        series: &SeriesOverview,
    ) -> Result<Self> {
        let mut log = Self::create(folder, description, (!series.is_whole()).then(|| series.complete_from()))?;
        log.append(series.recent().rows())?;
        Ok(log)
    }

    /// A log that begins with the rows up to a checkpoint: from the checkpoint itself, or from the file beside it.
    pub fn resumed(folder: &mut ResultsFolder, description: &RunDescription, point: &ResumePoint) -> Result<Self> {
        let Some(mark @ LogMark { rows_and_hash: Some((rows, hash)), .. }) =
            point.logs.series.filter(|_| !point.series.is_whole())
        else {
            return Self::starting_with(folder, description, &point.series);
        };
        let Some(mut earlier) = EarlierLog::find(point, FILE_NAME, mark)? else {
            return Self::starting_with(folder, description, &point.series);
        };
        let mut log = Self::create(folder, description, mark.complete_from)?;
        let columns = point.series.first_row().len();
        earlier.copy(rows, |row| parse_row(row).filter(|row| row.len() == columns), |rows| log.append(rows))?;
        earlier.check_copy(&mut log.file, (rows, hash))?;
        Ok(log)
    }

    pub fn append(&mut self, rows: &[impl AsRef<[f64]>]) -> Result<()> {
        self.file.append(&csv_rows(rows.iter().map(AsRef::as_ref))?, rows.len())
    }
}
