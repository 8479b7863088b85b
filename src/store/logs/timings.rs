//! `timings.csv`: how long the steps took, and on which backend.

use anyhow::Result;

use super::earlier::EarlierLog;
use super::file::LogFile;
use crate::model::{LogMark, ResumePoint, TimingRow};
use crate::select::Backend;
use crate::store::checkpoint;
use crate::store::results_folder::ResultsFolder;
use crate::store::tables::csv_rows;

const FILE_NAME: &str = "timings.csv";
const HEADER: &[u8] = b"wall_s,backend,step,steps,ms_per_step\n";

pub(super) struct TimingLog {
    pub file: LogFile,
    /// The wall seconds that the run had taken before it was resumed, which are added to each new row.
    earlier_seconds: f64,
}

fn parse_row(row: &str) -> Option<TimingRow> {
    let cells: Vec<&str> = row.split(',').collect();
    let [wall_seconds, backend, step, steps, ms_per_step] = cells.try_into().ok()?;
    let backend = backend.parse::<Backend>().ok()? as usize as f64;
    Some([wall_seconds.parse().ok()?, backend, step.parse().ok()?, steps.parse().ok()?, ms_per_step.parse().ok()?])
}

impl TimingLog {
    /// Starts the log, with the timings up to the checkpoint `point` if that is part of a results folder.
    pub fn create(folder: &mut ResultsFolder, point: Option<&ResumePoint>) -> Result<Self> {
        let mut log = Self { file: LogFile::create(folder, FILE_NAME, HEADER)?, earlier_seconds: 0.0 };
        if let Some(point) = point
            && point.path.ends_with(checkpoint::FILE_NAME)
            && let Some(earlier) = EarlierLog::find(point, FILE_NAME, LogMark::default())?
        {
            log.earlier_seconds = log.copy_from(earlier, point.state.step)?;
        }
        Ok(log)
    }

    /// Copies the rows up to `last_step`, and returns the wall seconds of the last one.
    fn copy_from(&mut self, mut earlier: EarlierLog, last_step: u64) -> Result<f64> {
        let mut last_seconds = 0.0;
        while let Some(row @ [wall_seconds, _, step, ..]) = earlier.next_row(parse_row)?
            && step <= last_step as f64
        {
            self.append(&[row])?;
            last_seconds = wall_seconds;
        }
        Ok(last_seconds)
    }

    pub fn append(&mut self, rows: &[TimingRow]) -> Result<()> {
        let cells = |&[wall_seconds, backend, step, steps, ms_per_step]: &TimingRow| {
            (
                self.earlier_seconds + wall_seconds,
                Backend::ALL[backend as usize].name(),
                step as u64,
                steps as u64,
                ms_per_step,
            )
        };
        self.file.append(&csv_rows(rows.iter().map(cells))?, rows.len())?;
        // Time that was spent stays spent, also when the run goes back.
        self.file.set_mark();
        Ok(())
    }
}
