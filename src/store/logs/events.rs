//! A run's events, such as spikes, as CSV and in NEST's text form.

use std::io::Write;

use anyhow::{Result, ensure};

use super::earlier::{EarlierLog, log_name};
use super::file::LogFile;
use crate::model::{Event, ResumePoint, Setup};
use crate::store::ResultsFolder;

const NEST_HEADER: &str =
    "# NEST version: 3.10.0 format, written by Tandem\n# RecordingBackendASCII version: 2\nsender\ttime_ms\n";
const NANOSECONDS_PER_MS: f64 = 1e6;

/// Rows of `ELEMENT,time_ms` in order of time, and the same in a `.dat` file.
pub(super) struct EventLog {
    pub table: LogFile,
    /// NEST numbers its neurons from 1.
    pub for_nest: LogFile,
    pub whole_name: &'static str,
    pub complete_from: Option<f64>,
    ms_per_step: f64,
}

impl EventLog {
    /// `file` is the table's name and that of its column of elements.
    pub fn create(
        folder: &mut ResultsFolder,
        file: (&'static str, &str),
        setup: &dyn Setup,
        complete_from: Option<f64>,
    ) -> Result<Self> {
        let (whole_name, element) = file;
        let name = log_name(whole_name, complete_from.is_none());
        Ok(Self {
            table: LogFile::create(folder, &name, format!("{element},time_ms\n").as_bytes())?,
            for_nest: LogFile::create(folder, &name.replace(".csv", ".dat"), NEST_HEADER.as_bytes())?,
            whole_name,
            complete_from,
            ms_per_step: 1e3 * setup.description().time.step_time,
        })
    }

    /// A log that begins with the events up to a checkpoint, if the file beside that has them.
    pub fn resumed(
        folder: &mut ResultsFolder,
        file: (&'static str, &str),
        setup: &dyn Setup,
        point: &ResumePoint,
    ) -> Result<Self> {
        let count = setup.results().event_count(&point.state);
        let mark = point.logs.events.filter(|_| count > 0);
        let found = mark.map(|mark| EarlierLog::find(point, file.0, mark)).transpose()?.flatten();
        let Some((mark, mut earlier)) = mark.zip(found) else {
            return Self::create(folder, file, setup, (count > 0).then_some(point.state.time));
        };

        let mut log = Self::create(folder, file, setup, mark.complete_from)?;
        let ms_per_step = log.ms_per_step;
        let parse = |row: &str| {
            let (element, time_ms) = row.split_once(',')?;
            let step = (time_ms.parse::<f64>().ok()? / ms_per_step).round() as u64;
            Some(Event { step, element: element.parse().ok()? }).filter(|_| step <= point.state.step)
        };
        earlier.copy(mark.rows_and_hash.map_or(count, |(rows, _)| rows), parse, |events| log.append(events))?;
        match mark.rows_and_hash {
            Some(expected) => earlier.check_copy(&mut log.table, expected)?,
            None => {
                ensure!(earlier.next_row(parse)?.is_none(), earlier.mismatch("it has too many rows up to that step"))
            }
        }
        Ok(log)
    }

    pub fn append(&mut self, events: &[Event]) -> Result<()> {
        let mut table = Vec::new();
        let mut for_nest = Vec::new();
        for simultaneous in events.chunk_by(|a, b| a.step == b.step) {
            // Rounding writes 0.3 rather than 0.30000000000000004.
            let time_ms =
                (simultaneous[0].step as f64 * self.ms_per_step * NANOSECONDS_PER_MS).round() / NANOSECONDS_PER_MS;
            let shortest = time_ms.to_string();
            let fixed = format!("{time_ms:.3}");
            for event in simultaneous {
                writeln!(table, "{},{shortest}", event.element)?;
                writeln!(for_nest, "{}\t{fixed}", u64::from(event.element) + 1)?;
            }
        }
        self.table.append(&table, events.len())?;
        self.for_nest.append(&for_nest, events.len())
    }
}
