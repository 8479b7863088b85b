//! Every row of a simulation's series and every one of its events, kept for the caller to read or export.

use anyhow::{Result, ensure};

use crate::model::{Event, LogEntry, Spool};

/// An event is spooled as its step, and as its element plus its trial times this.
const TRIAL_STRIDE: f64 = (1u64 << 32) as f64;

#[derive(Clone, Default)]
struct Spools {
    rows: Spool,
    events: Spool,
}

/// What has happened since the run was built or resumed.
#[derive(Default)]
pub(super) struct History {
    now: Spools,
    at_checkpoint: Spools,
}

impl History {
    /// Takes in a run's log. A spool that cannot be written says so when it is read.
    pub fn extend(&mut self, entries: Vec<LogEntry>) {
        let encode =
            |event: &Event| [event.step as f64, f64::from(event.trial) * TRIAL_STRIDE + f64::from(event.element)];
        for entry in entries {
            match entry {
                LogEntry::Rows(rows) => drop(self.now.rows.append(&rows.concat())),
                LogEntry::Events(events) => {
                    drop(self.now.events.append(Vec::from_iter(events.iter().map(encode)).as_flattened()));
                }
                LogEntry::Checkpoint => self.at_checkpoint = self.now.clone(),
                LogEntry::Rewind => self.now = self.at_checkpoint.clone(),
            }
        }
    }

    /// Takes the events of `replayed`, which has run from this history's start to its checkpoint.
    pub fn adopt_events(&mut self, replayed: Self) {
        self.at_checkpoint.events = replayed.now.events.clone();
        self.now.events = replayed.now.events;
    }

    pub fn rows(&self) -> Result<&Spool> {
        ensure!(self.now.rows.is_complete(), "the series were lost, since the cache folder had no room for them");
        Ok(&self.now.rows)
    }

    /// Passes all the events to `consume` in order, some at a time.
    pub fn read_events(&self, mut consume: impl FnMut(Vec<Event>) -> Result<()>) -> Result<()> {
        ensure!(self.now.events.is_complete(), "the spikes were lost, since the cache folder had no room for them");
        let decode = |&[step, id]: &[f64; 2]| Event {
            step: step as u64,
            trial: (id / TRIAL_STRIDE) as u32,
            element: id as u64 as u32,
        };
        self.now.events.read(2, |values| consume(values.as_chunks().0.iter().map(decode).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_read_back_as_they_were_logged_without_those_that_were_rewound() {
        let event = |step| Event { step, trial: 999, element: u32::MAX };
        let mut history = History::default();
        let logged = |step| LogEntry::Events(vec![event(step)]);
        history.extend(vec![logged(1), LogEntry::Checkpoint, logged(2), LogEntry::Rewind, logged(3)]);

        let mut events = Vec::new();
        let collect = |some| {
            events.extend::<Vec<Event>>(some);
            Ok(())
        };
        history.read_events(collect).unwrap();
        assert_eq!(events, [event(1), event(3)]);
    }
}
