//! A run's measurements against time, in bounded memory.

use serde::{Deserialize, Serialize};

/// Beyond this many rows, the older half is thinned to every second row.
const MOST_ROWS: usize = 16_384;

/// Rows of simulated time followed by a value for each of the outline's series.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Series {
    rows: Vec<Vec<f64>>,
}

impl Series {
    pub fn rows(&self) -> &[Vec<f64>] {
        &self.rows
    }

    pub fn extend(&mut self, rows: impl IntoIterator<Item = Vec<f64>>) {
        self.rows.extend(rows);
        if self.rows.len() > MOST_ROWS {
            let recent = self.rows.split_off(self.rows.len() - MOST_ROWS / 2);
            self.rows = self.rows.drain(..).step_by(2).chain(recent).collect();
        }
    }

    /// The rows later than `time`.
    pub fn after(&self, time: f64) -> &[Vec<f64>] {
        &self.rows[self.rows.partition_point(|row| row[0] <= time)..]
    }

    /// One series against time, each point the mean of the rows within half of `seconds` either side.
    pub fn centred_mean(&self, series: usize, seconds: f64) -> Vec<[f64; 2]> {
        let (mut first, mut end, mut sum) = (0, 0, 0.0);
        let mean_at = |row: &Vec<f64>| {
            while let Some(entering) = self.rows.get(end).filter(|entering| entering[0] <= row[0] + seconds / 2.0) {
                (sum, end) = (sum + entering[1 + series], end + 1);
            }
            while self.rows[first][0] < row[0] - seconds / 2.0 {
                (sum, first) = (sum - self.rows[first][1 + series], first + 1);
            }
            [row[0], sum / (end - first) as f64]
        };
        self.rows.iter().map(mean_at).collect()
    }

    /// Forgets the rows later than `time`.
    pub fn rewind(&mut self, time: f64) {
        self.rows.truncate(self.rows.len() - self.after(time).len());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_centred_mean_spreads_a_spike_evenly_to_both_sides() {
        let mut series = Series::default();
        series.extend((0..7).map(|time| vec![f64::from(time), if time == 3 { 6.0 } else { 0.0 }]));
        assert_eq!(
            series.centred_mean(0, 2.5).iter().map(|point| point[1]).collect::<Vec<_>>(),
            [0.0, 0.0, 2.0, 2.0, 2.0, 0.0, 0.0]
        );
    }

    #[test]
    fn a_long_run_keeps_its_first_row_and_its_recent_rows() {
        let mut series = Series::default();
        for time in 0..100_000 {
            series.extend([vec![f64::from(time)]]);
        }
        assert!(series.rows().len() <= MOST_ROWS);
        assert_eq!(series.rows()[0], [0.0]);
        assert_eq!(series.after(91_999.0).len(), 8000);
        series.rewind(95_000.5);
        assert_eq!(series.rows().last().unwrap(), &[95_000.0]);
    }
}
