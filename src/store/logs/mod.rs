//! The results that grow as a run goes: its series, its events and its timings.
//!
//! Every row goes to disk at once. A checkpoint holds a mark of each log, so that a resumed run can copy exactly the
//! rows up to it, whatever a kill has left after them. A log that lacks its beginning has `-partial` in its name.

mod earlier;
mod events;
mod file;
mod series;
mod timings;

use anyhow::Result;

use self::events::EventLog;
use self::file::{LogFile, log_name};
use self::series::SeriesLog;
use self::timings::TimingLog;
use super::results_folder::ResultsFolder;
use crate::model::{
    LogEntry, LogMark, LogMarks, ResumePoint, SeriesOverview, Setup, Snapshot, TimingRow, Timings, format_number,
};

/// All the logs of one run. Only a simulation that has events has a log of them.
pub struct Logs {
    series: SeriesLog,
    events: Option<EventLog>,
    timings: TimingLog,
    /// How many of the run's timing samples have been written.
    written_timing_samples: usize,
}

impl Logs {
    /// Stages the logs of `run`. They start with its first row, or with the rows up to the `point` where it was
    /// resumed, followed by the rows that it has spooled since.
    pub(super) fn begin(
        folder: &mut ResultsFolder,
        setup: &dyn Setup,
        run: &Snapshot,
        point: Option<&ResumePoint>,
    ) -> Result<Self> {
        let description = setup.description();
        let series = match point {
            // The spool has lost rows, so only the recent ones in memory are without gaps.
            _ if !run.rows_since_resume.is_complete() => SeriesLog::starting_with(folder, description, &run.series)?,
            Some(point) => SeriesLog::resumed(folder, description, point)?,
            None => {
                SeriesLog::starting_with(folder, description, &SeriesOverview::new(run.series.first_row().to_vec()))?
            }
        };
        let events = match (run.scene.simulation.info().event_file, point) {
            (Some(file), Some(point)) => Some(EventLog::resumed(folder, file, setup, point)?),
            (Some(file), None) => Some(EventLog::create(folder, file, setup, None)?),
            (None, _) => None,
        };
        let timings = TimingLog::create(folder, point)?;
        let mut logs = Self { series, events, timings, written_timing_samples: 0 };

        let columns = run.series.first_row().len();
        run.rows_since_resume.read(columns, |values| logs.series.append(&Vec::from_iter(values.chunks(columns))))?;
        logs.apply([LogEntry::Checkpoint])?;
        Ok(logs)
    }

    /// The files that lose their latest rows when the run goes back to a checkpoint: all but the timings.
    fn rewinding_files(&mut self) -> impl Iterator<Item = &mut LogFile> {
        let events = self.events.iter_mut().flat_map(|log| [&mut log.csv, &mut log.nest]);
        events.chain([&mut self.series.file])
    }

    /// Applies the `entries` in order: appends rows and events, marks a checkpoint, or rewinds to the last mark.
    pub fn apply(&mut self, entries: impl IntoIterator<Item = LogEntry>) -> Result<()> {
        for entry in entries {
            match (entry, &mut self.events) {
                (LogEntry::Rows(rows), _) => self.series.append(&rows)?,
                (LogEntry::Events(events), Some(log)) => log.append(&events)?,
                (LogEntry::Events(_), None) => {}
                (LogEntry::Checkpoint, _) => self.rewinding_files().for_each(LogFile::set_mark),
                (LogEntry::Rewind, _) => self.rewinding_files().try_for_each(LogFile::rewind)?,
            }
        }
        Ok(())
    }

    /// Writes the timing samples that are new. The last waits until the run `has_ended`, since it may still grow.
    pub fn append_timings(&mut self, timings: &Timings, has_ended: bool) -> Result<()> {
        let first_in_memory = timings.sample_count - timings.samples.len();
        if self.written_timing_samples < first_in_memory {
            let columns = size_of::<TimingRow>() / size_of::<f64>();
            timings.earlier_samples.read(columns, |values| self.timings.append(values.as_chunks().0))?;
            self.written_timing_samples = first_in_memory;
        }

        let end = if has_ended { timings.sample_count } else { timings.sample_count.saturating_sub(1) };
        if end > self.written_timing_samples {
            let samples = &timings.samples[self.written_timing_samples - first_in_memory..end - first_in_memory];
            self.timings.append(&Vec::from_iter(samples.iter().map(|sample| sample.row())))?;
            self.written_timing_samples = end;
        }
        Ok(())
    }

    /// Syncs the rows to the disk, and returns the marks for the run's last checkpoint.
    pub(super) fn sync(&mut self, folder: &mut ResultsFolder) -> Result<LogMarks> {
        for file in self.rewinding_files() {
            file.sync(folder)?;
        }
        self.timings.file.sync(folder)?;

        let mark =
            |file: &LogFile, complete_from| LogMark { rows_and_hash: Some(file.marked_rows_and_hash()), complete_from };
        Ok(LogMarks {
            series: Some(mark(&self.series.file, self.series.complete_from)),
            events: self.events.as_ref().map(|log| mark(&log.csv, log.complete_from)),
        })
    }

    /// Whether a log now lacks rows that it had at the checkpoint `point`.
    pub(super) fn have_lost_rows_since(&self, point: &ResumePoint) -> bool {
        // `None`, a complete log, is less than any time.
        let was_complete_from = |mark: Option<LogMark>| mark.and_then(|mark| mark.complete_from);
        self.series.complete_from > was_complete_from(point.logs.series)
            || self.events.as_ref().is_some_and(|log| log.complete_from > was_complete_from(point.logs.events))
    }

    /// A sentence for each log that lacks its beginning.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some(time) = self.series.complete_from {
            warnings.push(partial_log_warning(series::FILE_NAME, time));
        }
        if let Some(events) = &self.events
            && let Some(time) = events.complete_from
        {
            warnings.push(partial_log_warning(events.base_name, time));
        }
        warnings
    }
}

fn partial_log_warning(base_name: &str, complete_from: f64) -> String {
    format!(
        "the rows of {base_name} before t = {} were not with the checkpoint, so the rest are in {}. \
         For a whole file, resume from the folder that has them, or rerun scene.toml",
        format_number(complete_from),
        log_name(base_name, false)
    )
}
