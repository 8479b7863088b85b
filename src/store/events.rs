//! Streaming a run's events, such as spikes, to CSV.

use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::atomic::Draft;
use crate::model::Event;

/// Rows of `ELEMENT,time_ms`, in order of time. The file appears when the log is finished.
pub struct EventLog {
    draft: Draft,
    ms_per_step: f64,
    /// A run that goes back to a checkpoint reports some events twice.
    last_step: u64,
}

impl EventLog {
    pub fn new(path: &Path, element: &str, step_time: f64) -> Result<Self> {
        let mut draft = Draft::new(path)?;
        draft.write(|out| Ok(writeln!(out, "{element},time_ms")?))?;
        Ok(Self { draft, ms_per_step: 1e3 * step_time, last_step: 0 })
    }

    /// Copies the rows up to `step` from the log of the run that this one continues, which had `expected` by then.
    pub fn continue_from(&mut self, earlier: &Path, step: u64, expected: u64) -> Result<()> {
        let file = std::fs::File::open(earlier).with_context(|| format!("cannot read {}", earlier.display()))?;
        let mut copied = 0;
        let last_ms = (step as f64 + 0.5) * self.ms_per_step;
        for (row, line) in BufReader::new(file).lines().zip(1..).skip(1) {
            let row = row.with_context(|| format!("cannot read {}", earlier.display()))?;
            let time_ms = row.split_once(',').and_then(|(_, time)| time.trim().parse::<f64>().ok());
            let time_ms = time_ms.with_context(|| {
                format!("{}, line {line}: not a row that Tandem wrote; move the file away", earlier.display())
            })?;
            if time_ms < last_ms {
                copied += 1;
                self.draft.write(|out| Ok(writeln!(out, "{row}")?))?;
            }
        }
        ensure!(
            copied == expected,
            "{} has {copied} rows up to the checkpoint, which has {expected}; it is from another run or only part of this one, so move it away",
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
                let time_ms =
                    ((step as f64 * self.ms_per_step * NANOSECONDS_PER_MS).round() / NANOSECONDS_PER_MS).to_string();
                self.draft.write(|out| {
                    Ok(simultaneous.iter().try_for_each(|event| writeln!(out, "{},{time_ms}", event.element))?)
                })?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.draft.commit()
    }
}
