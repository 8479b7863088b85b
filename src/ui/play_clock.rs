//! The clock of the plot of step times. It stops while the run stands still, so that a pause keeps the history in view.

use crate::model::TimingSample;

/// A gap between batches counts for at most this many seconds, beyond the batch's own time.
pub(super) const MAX_GAP_SECONDS: f64 = 1.0;

pub(super) struct PlayClock {
    /// Wall seconds, each with the seconds of playing from then until now. The latest, which is now, comes first.
    marks: Vec<(f64, f64)>,
}

impl PlayClock {
    /// The clock of a run with these `samples` at the wall time `now`. It reaches back `span` seconds of playing.
    pub fn new(samples: &[TimingSample], now: f64, span: f64) -> Self {
        let mut marks = vec![(now, 0.0)];
        let mut next_batch_seconds = samples.last().map_or(0.0, |sample| sample.cost.seconds);
        for sample in samples.iter().rev() {
            let (later, ago) = marks[marks.len() - 1];
            if ago > span {
                break;
            }
            marks.push((sample.at, ago + (later - sample.at).min(MAX_GAP_SECONDS + next_batch_seconds)));
            next_batch_seconds = sample.cost.seconds;
        }
        Self { marks }
    }

    /// How many of the latest samples the clock covers.
    pub fn sample_count(&self) -> usize {
        self.marks.len() - 1
    }

    /// The seconds of playing that the clock covers.
    pub fn span(&self) -> f64 {
        self.marks[self.marks.len() - 1].1
    }

    /// The seconds of playing since the wall time `at`.
    pub fn ago(&self, at: f64) -> f64 {
        let index = self.marks.partition_point(|(wall, _)| *wall > at);
        let (later, later_ago) = self.marks[index.saturating_sub(1)];
        let ago = later_ago + (later - at);
        self.marks.get(index).map_or(ago, |&(_, earlier_ago)| ago.min(earlier_ago))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Cost;
    use crate::select::Backend;

    #[test]
    fn a_pause_of_any_length_counts_for_one_second() {
        let sample = |at| TimingSample { at, backend: Backend::Serial, step: 0, cost: Cost::default() };
        let samples = [1.0, 1.5, 2.0, 500.0, 500.5].map(sample);
        for now in [502.0, 9000.0] {
            let clock = PlayClock::new(&samples, now, 30.0);
            assert_eq!([1.0, 1.25, 2.0, 500.0, 500.5].map(|at| clock.ago(at)), [3.5, 3.25, 2.5, 1.5, 1.0]);
        }
        assert_eq!(PlayClock::new(&samples, 500.5, 1.0).sample_count(), 3);
    }
}
