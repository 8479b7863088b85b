//! Streaming a run's events, such as spikes, to CSV and to NEST's text form.

use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::atomic::Draft;
use crate::model::Event;

const NEST_HEADER: &str =
    "# NEST version: 3.10.0 format, written by Tandem\n# RecordingBackendASCII version: 2\nsender\ttime_ms";

/// Rows of `ELEMENT,time_ms`, in order of time, and the same in a `.dat` file. They appear when the log is finished.
pub struct EventLog {
    table: Draft,
    /// NEST numbers its neurons from 1.
    for_nest: Draft,
    ms_per_step: f64,
    /// A run that goes back to a checkpoint reports some events twice.
    last_step: u64,
}

impl EventLog {
    pub fn new(path: &Path, element: &str, step_time: f64) -> Result<Self> {
        let (mut table, mut for_nest) = (Draft::new(path)?, Draft::new(&path.with_extension("dat"))?);
        table.write(|out| Ok(writeln!(out, "{element},time_ms")?))?;
        for_nest.write(|out| Ok(writeln!(out, "{NEST_HEADER}")?))?;
        Ok(Self { table, for_nest, ms_per_step: 1e3 * step_time, last_step: 0 })
    }

    fn write(&mut self, mut elements: impl Iterator<Item = u64> + Clone, time_ms: f64) -> Result<()> {
        let (shortest, fixed) = (time_ms.to_string(), format!("{time_ms:.3}"));
        self.table
            .write(|out| Ok(elements.clone().try_for_each(|element| writeln!(out, "{element},{shortest}"))?))?;
        self.for_nest.write(|out| Ok(elements.try_for_each(|element| writeln!(out, "{}\t{fixed}", element + 1))?))
    }

    /// Copies the rows up to `step` from the log of the run that this one continues, which had `expected` by then.
    pub fn continue_from(&mut self, earlier: &Path, step: u64, expected: u64) -> Result<()> {
        let file = std::fs::File::open(earlier).with_context(|| format!("cannot read {}", earlier.display()))?;
        let mut copied = 0;
        let last_ms = (step as f64 + 0.5) * self.ms_per_step;
        for (row, line) in BufReader::new(file).lines().zip(1..).skip(1) {
            let row = row.with_context(|| format!("cannot read {}", earlier.display()))?;
            let event = row
                .split_once(',')
                .and_then(|(element, time)| element.parse::<u32>().ok().zip(time.trim().parse::<f64>().ok()));
            let (element, time_ms) = event.with_context(|| {
                format!("{}, line {line}: not a row that Tandem wrote; move the file away", earlier.display())
            })?;
            if time_ms < last_ms {
                copied += 1;
                self.write([element.into()].into_iter(), time_ms)?;
            }
        }
        ensure!(
            copied == expected,
            "{} has {copied} rows up to the checkpoint, which has {expected}; \
             it is from another run or only part of this one, so move it away",
            earlier.display()
        );
        Ok(())
    }

    pub fn append(&mut self, events: &[Event]) -> Result<()> {
        const NANOSECONDS_PER_MS: f64 = 1e6;
        for simultaneous in events.chunk_by(|a, b| a.step == b.step) {
            let step = simultaneous[0].step;
            if step > self.last_step {
                self.last_step = step;
                // Rounding writes 0.3 rather than 0.30000000000000004.
                let time_ms = (step as f64 * self.ms_per_step * NANOSECONDS_PER_MS).round() / NANOSECONDS_PER_MS;
                self.write(simultaneous.iter().map(|event| event.element.into()), time_ms)?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.table.commit()?;
        self.for_nest.commit()
    }
}
