//! A run's events, such as spikes, as CSV and in NEST's text form.

use std::io::Write;

use anyhow::{Result, ensure};

use super::earlier::EarlierLog;
use super::file::{LogFile, log_name};
use crate::model::{Event, LogMark, ResumePoint, Setup};
use crate::store::results_folder::ResultsFolder;
use crate::store::tables::{csv_rows, escape_formula};

const NEST_HEADER: &str =
    "# NEST version: 3.10.0 format, written by Tandem\n# RecordingBackendASCII version: 2\nsender\ttime_ms\n";
const MS_PER_SECOND: f64 = 1e3;
const NANOSECONDS_PER_MS: f64 = 1e6;

/// Writes every event to two files, in order of time.
pub(super) struct EventLog {
    /// Rows of `ELEMENT,time_ms`, with elements numbered from 0. The element's `id` and the `trial`, from 1, may follow.
    pub csv: LogFile,
    /// The `.dat` file of the first trial, with elements numbered from 1 as NEST numbers its neurons.
    pub nest: LogFile,
    /// The CSV file's name, without `-partial`.
    pub base_name: &'static str,
    /// Set if the log lacks the events before this simulated time.
    pub complete_from: Option<f64>,
    ms_per_step: f64,
    /// Each element's id as a cell with its comma before it. Empty if the rows have none.
    id_cells: Vec<Vec<u8>>,
    has_trials: bool,
}

impl EventLog {
    /// Starts an empty log. `file` is the CSV file's name and the heading of its column of elements.
    pub fn create(
        folder: &mut ResultsFolder,
        file: (&'static str, &str),
        setup: &dyn Setup,
        complete_from: Option<f64>,
    ) -> Result<Self> {
        let (base_name, element_heading) = file;
        let name = log_name(base_name, complete_from.is_none());
        let description = setup.description();
        let has_trials = description.has_trials;
        let id_heading = if description.exports_ids { ",id" } else { "" };
        let trial_heading = if has_trials { ",trial" } else { "" };
        let header = format!("{element_heading},time_ms{id_heading}{trial_heading}\n");

        let id_cell = |element: usize| {
            let mut cell =
                csv_rows([["", &escape_formula(setup.results().element_name(element).unwrap_or_default())]])?;
            cell.pop();
            Ok(cell)
        };
        Ok(Self {
            id_cells: (0..if description.exports_ids { description.size } else { 0 })
                .map(id_cell)
                .collect::<Result<_>>()?,
            has_trials,
            csv: LogFile::create(folder, &name, header.as_bytes())?,
            nest: LogFile::create(folder, &name.replace(".csv", ".dat"), NEST_HEADER.as_bytes())?,
            base_name,
            complete_from,
            ms_per_step: MS_PER_SECOND * description.time.step_time,
        })
    }

    /// A log that begins with the events up to a checkpoint, if the file beside the checkpoint has them.
    pub fn resumed(
        folder: &mut ResultsFolder,
        file: (&'static str, &str),
        setup: &dyn Setup,
        point: &ResumePoint,
    ) -> Result<Self> {
        let event_count = setup.results().event_count(&point.state);
        if event_count == 0 {
            return Self::create(folder, file, setup, None);
        }

        let (base_name, _) = file;
        if let Some(mark) = point.logs.events
            && let Some(earlier) = EarlierLog::find(point, base_name, mark)?
        {
            let mut log = Self::create(folder, file, setup, mark.complete_from)?;
            log.copy_from(earlier, mark, event_count, point.state.step)?;
            return Ok(log);
        }
        Self::create(folder, file, setup, Some(point.state.time))
    }

    /// Copies the events up to a checkpoint at `last_step`, and fails if they are not the checkpoint's own.
    fn copy_from(&mut self, mut earlier: EarlierLog, mark: LogMark, event_count: u64, last_step: u64) -> Result<()> {
        let ms_per_step = self.ms_per_step;
        let has_trials = self.has_trials;
        let parse = |row: &str| {
            let mut cells = row.split(',');
            let element = cells.next()?;
            let time_ms = cells.next()?;
            let trial = if has_trials { cells.next_back()?.parse::<u32>().ok()?.checked_sub(1)? } else { 0 };
            let step = (time_ms.parse::<f64>().ok()? / ms_per_step).round() as u64;
            if step > last_step {
                return None;
            }
            Some(Event { step, trial, element: element.parse().ok()? })
        };

        if let Some((rows, hash)) = mark.rows_and_hash {
            earlier.copy(rows, parse, |events| self.append(events))?;
            earlier.check_copy(&mut self.csv, (rows, hash))?;
        } else {
            // Format 1 stored no hash, so only the number of events can be checked.
            earlier.copy(event_count, parse, |events| self.append(events))?;
            ensure!(earlier.next_row(parse)?.is_none(), earlier.mismatch("it has too many rows up to that step"));
        }
        Ok(())
    }

    pub fn append(&mut self, events: &[Event]) -> Result<()> {
        let mut csv_text = Vec::new();
        let mut nest_text = Vec::new();
        for simultaneous in events.chunk_by(|a, b| a.step == b.step) {
            // Rounding writes 0.3 rather than 0.30000000000000004.
            let time_ms =
                (simultaneous[0].step as f64 * self.ms_per_step * NANOSECONDS_PER_MS).round() / NANOSECONDS_PER_MS;
            let shortest = time_ms.to_string();
            let fixed = format!("{time_ms:.3}");
            for event in simultaneous {
                write!(csv_text, "{},{shortest}", event.element)?;
                csv_text.extend(self.id_cells.get(event.element as usize).into_iter().flatten());
                if self.has_trials {
                    write!(csv_text, ",{}", event.trial + 1)?;
                }
                csv_text.push(b'\n');
                if event.trial == 0 {
                    writeln!(nest_text, "{}\t{fixed}", u64::from(event.element) + 1)?;
                }
            }
        }

        self.csv.append(&csv_text, events.len())?;
        self.nest.append(&nest_text, events.iter().filter(|event| event.trial == 0).count())
    }
}
