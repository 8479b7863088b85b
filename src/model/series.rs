//! Quantities that are sampled against simulated time, such as a run's total energy.

/// Samples in order of time. Each row is a simulated time followed by a value for each of the description's series.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    rows: Vec<Vec<f64>>,
}

impl Series {
    pub fn rows(&self) -> &[Vec<f64>] {
        &self.rows
    }

    pub fn extend(&mut self, rows: impl IntoIterator<Item = Vec<f64>>) {
        self.rows.extend(rows);
    }

    /// The rows later than `time`.
    pub fn after(&self, time: f64) -> &[Vec<f64>] {
        &self.rows[self.rows.partition_point(|row| row[0] <= time)..]
    }

    /// The series of this `index` as points of time and value, smoothed by a centred moving average `seconds` wide.
    pub fn centred_mean(&self, index: usize, seconds: f64) -> Vec<[f64; 2]> {
        let points: Vec<[f64; 2]> = self.rows.iter().map(|row| [row[0], row[1 + index]]).collect();
        centred_means(&points, seconds)
    }

    /// Removes the first `count` rows, and returns them.
    pub(super) fn take_first(&mut self, count: usize) -> impl Iterator<Item = Vec<f64>> {
        self.rows.drain(..count)
    }
}

impl FromIterator<Vec<f64>> for Series {
    fn from_iter<T: IntoIterator<Item = Vec<f64>>>(rows: T) -> Self {
        Self { rows: rows.into_iter().collect() }
    }
}

/// The centred moving average of `points`, which are pairs of time and value in order of time: each value becomes the
/// mean of those within half of `seconds` to either side.
pub(super) fn centred_means(points: &[[f64; 2]], seconds: f64) -> Vec<[f64; 2]> {
    let mut window = 0..0;
    let mut sum = 0.0;
    let mean_at = |&[time, _]: &[f64; 2]| {
        while window.end < points.len() && points[window.end][0] <= time + seconds / 2.0 {
            sum += points[window.end][1];
            window.end += 1;
        }
        while points[window.start][0] < time - seconds / 2.0 {
            sum -= points[window.start][1];
            window.start += 1;
        }
        [time, sum / window.len() as f64]
    };
    points.iter().map(mean_at).collect()
}
