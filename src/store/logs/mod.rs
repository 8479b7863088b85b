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

use self::earlier::log_name;
use self::events::EventLog;
use self::file::LogFile;
use self::series::SeriesLog;
use self::timings::TimingLog;
use super::ResultsFolder;
use crate::model::{
    LogEntry, LogMark, LogMarks, ResumePoint, SeriesOverview, Setup, Snapshot, TimingRow, Timings, format_number,
};

pub struct Logs {
    series: SeriesLog,
    events: Option<EventLog>,
    timings: TimingLog,
    /// How many of the run's timing samples have been written.
    timing_samples: usize,
}

impl Logs {
    /// Begins the logs of `run` with all that it had when it began, or at the `point` where it was resumed.
    pub(super) fn begin(
        folder: &mut ResultsFolder,
        setup: &dyn Setup,
        run: &Snapshot,
        point: Option<&ResumePoint>,
    ) -> Result<Self> {
        let description = setup.description();
        let series = match point {
            _ if !run.later_rows.is_whole() => SeriesLog::starting_with(folder, description, &run.series)?,
            Some(point) => SeriesLog::resumed(folder, description, point)?,
            None => {
                SeriesLog::starting_with(folder, description, &SeriesOverview::new(run.series.first_row().to_vec()))?
            }
        };
        let events = run.scene.simulation.info().event_file.map(|file| match point {
            Some(point) => EventLog::resumed(folder, file, setup, point),
            None => EventLog::create(folder, file, setup, None),
        });
        let events = events.transpose()?;
        let mut logs = Self { series, events, timings: TimingLog::create(folder, point)?, timing_samples: 0 };

        let columns = run.series.first_row().len();
        run.later_rows.read(columns, |values| logs.series.append(&Vec::from_iter(values.chunks(columns))))?;
        logs.take([LogEntry::Checkpoint])?;
        Ok(logs)
    }

    /// The logs that go back with the run.
    fn rewinding_files(&mut self) -> impl Iterator<Item = &mut LogFile> {
        let events = self.events.iter_mut().flat_map(|log| [&mut log.table, &mut log.for_nest]);
        events.chain([&mut self.series.file])
    }

    pub fn take(&mut self, entries: impl IntoIterator<Item = LogEntry>) -> Result<()> {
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

    /// Writes the samples that are new. The last waits until the run `has_ended`, since it may still grow.
    pub fn take_timings(&mut self, timings: &Timings, has_ended: bool) -> Result<()> {
        let first_in_memory = timings.sample_count - timings.samples.len();
        if self.timing_samples < first_in_memory {
            let columns = size_of::<TimingRow>() / size_of::<f64>();
            timings.earlier_samples.read(columns, |values| self.timings.append(values.as_chunks().0))?;
            self.timing_samples = first_in_memory;
        }
        let end = timings.sample_count.saturating_sub(usize::from(!has_ended));
        if end > self.timing_samples {
            let samples = &timings.samples[self.timing_samples - first_in_memory..end - first_in_memory];
            self.timings.append(&Vec::from_iter(samples.iter().map(|sample| sample.row())))?;
            self.timing_samples = end;
        }
        Ok(())
    }

    /// Makes sure that the rows are on the disk, and gives the marks for the run's last checkpoint.
    pub(super) fn sync(&mut self, folder: &mut ResultsFolder) -> Result<LogMarks> {
        self.rewinding_files().try_for_each(|file| file.sync(folder))?;
        self.timings.file.sync(folder)?;
        let mark =
            |file: &LogFile, complete_from| LogMark { rows_and_hash: Some(file.marked_rows_and_hash()), complete_from };
        Ok(LogMarks {
            series: Some(mark(&self.series.file, self.series.complete_from)),
            events: self.events.as_ref().map(|log| mark(&log.table, log.complete_from)),
        })
    }

    /// Whether a log now lacks rows that it had at the checkpoint `point`.
    pub(super) fn have_lost_rows_since(&self, point: &ResumePoint) -> bool {
        let had_from = |mark: Option<LogMark>| mark.and_then(|mark| mark.complete_from);
        self.series.complete_from > had_from(point.logs.series)
            || self.events.as_ref().is_some_and(|log| log.complete_from > had_from(point.logs.events))
    }

    /// A sentence for each log that lacks its beginning.
    pub fn warnings(&self) -> Vec<String> {
        let events = self.events.iter().map(|log| (log.whole_name, log.complete_from));
        let warning = |(name, complete_from): (&str, Option<f64>)| {
            Some(format!(
                "the rows of {name} before t = {} were not with the checkpoint, so the rest are in {}. \
                 For a whole file, resume from the folder that has them, or rerun scene.toml",
                format_number(complete_from?),
                log_name(name, false)
            ))
        };
        [(series::FILE_NAME, self.series.complete_from)].into_iter().chain(events).filter_map(warning).collect()
    }
}
