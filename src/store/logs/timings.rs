//! `timings.csv`: what the steps have cost.

use anyhow::Result;

use super::earlier::EarlierLog;
use super::file::LogFile;
use crate::model::{LogMark, ResumePoint, TimingRow};
use crate::select::Backend;
use crate::store::tables::csv_rows;
use crate::store::{ResultsFolder, checkpoint};

const FILE_NAME: &str = "timings.csv";
const HEADER: &[u8] = b"wall_s,backend,step,steps,ms_per_step\n";

pub(super) struct TimingLog {
    pub file: LogFile,
    /// The wall seconds of the parts of the run before this one.
    earlier_seconds: f64,
}

fn parse_row(row: &str) -> Option<TimingRow> {
    let cells: Vec<&str> = row.split(',').collect();
    let [at, backend, step, steps, ms_per_step] = cells.try_into().ok()?;
    let backend = backend.parse::<Backend>().ok()? as usize as f64;
    Some([at.parse().ok()?, backend, step.parse().ok()?, steps.parse().ok()?, ms_per_step.parse().ok()?])
}

impl TimingLog {
    /// A log that begins with the timings up to a checkpoint, if that lies in a folder of results.
    pub fn create(folder: &mut ResultsFolder, point: Option<&ResumePoint>) -> Result<Self> {
        let mut log = Self { file: LogFile::create(folder, FILE_NAME, HEADER)?, earlier_seconds: 0.0 };
        let Some(point) = point.filter(|point| point.path.ends_with(checkpoint::FILE_NAME)) else { return Ok(log) };
        let Some(mut earlier) = EarlierLog::find(point, FILE_NAME, LogMark::default())? else { return Ok(log) };
        let mut seconds = 0.0;
        while let Some(row @ [at, _, step, ..]) = earlier.next_row(parse_row)?
            && step <= point.state.step as f64
        {
            log.append(&[row])?;
            seconds = at;
        }
        log.earlier_seconds = seconds;
        Ok(log)
    }

    pub fn append(&mut self, rows: &[TimingRow]) -> Result<()> {
        let cells = |&[at, backend, step, steps, ms_per_step]: &TimingRow| {
            (self.earlier_seconds + at, Backend::ALL[backend as usize].name(), step as u64, steps as u64, ms_per_step)
        };
        self.file.append(&csv_rows(rows.iter().map(cells))?, rows.len())?;
        // Time that was spent stays spent, also when the run goes back.
        self.file.set_mark();
        Ok(())
    }
}
