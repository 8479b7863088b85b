//! A run's series for its plots, in bounded memory: the latest rows exactly, and the extremes of those before.
//!
//! Older rows are gathered into buckets of equal length, which doubles as the run grows. What is kept depends only on
//! the rows, never on the batches that brought them. Exported files do not come from here: they have every row.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::peaks::PeakInfo;
use super::series::{Series, centred_means};

/// Beyond this many recent rows, the older half goes into buckets.
const MAX_RECENT_ROWS: usize = 16_384;
/// Beyond this many buckets, neighbours are merged. Half of it is still more than a plot has pixels.
const MAX_BUCKETS: usize = 4096;
const INITIAL_BUCKET_ROWS: u64 = 4;

/// One column's values within a bucket.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
struct Extremes {
    /// The time and the value of the lowest sample.
    lowest: [f64; 2],
    /// The time and the value of the highest sample.
    highest: [f64; 2],
    sum: f64,
}

impl Extremes {
    fn from_sample(time: f64, value: f64) -> Self {
        Self { lowest: [time, value], highest: [time, value], sum: value }
    }

    /// The extremes of this stretch of rows and a `later` one together. Of equal values, the earlier is kept.
    fn merged(self, later: Self) -> Self {
        Self {
            lowest: if later.lowest[1] < self.lowest[1] { later.lowest } else { self.lowest },
            highest: if later.highest[1] > self.highest[1] { later.highest } else { self.highest },
            sum: self.sum + later.sum,
        }
    }
}

/// What a checkpoint needs, besides [`SeriesOverview::values`], to rebuild an overview.
#[derive(Serialize, Deserialize)]
pub struct OverviewShape {
    columns: usize,
    recent_rows: usize,
    earlier_rows: u64,
    bucket_rows: u64,
    peaks: usize,
    has_gaps: bool,
}

/// A run's series in bounded memory. Its rows have the form of those of a [`Series`].
#[derive(Clone, Debug, PartialEq)]
pub struct SeriesOverview {
    first_row: Vec<f64>,
    /// For each bucket, the extremes of each column, time included. The last bucket may not be full.
    buckets: Vec<Extremes>,
    /// How many rows a full bucket holds.
    bucket_rows: u64,
    /// How many rows all the buckets hold together.
    earlier_rows: u64,
    /// The time and the value of each of the description's peaks, as found before rows last went into buckets.
    earlier_peaks: Vec<[f64; 2]>,
    /// The rows after those in the buckets.
    recent: Series,
    /// Whether the rows came from a checkpoint of format 1 that had left some out.
    has_gaps: bool,
}

impl SeriesOverview {
    pub fn new(first_row: Vec<f64>) -> Self {
        Self {
            recent: Series::from_iter([first_row.clone()]),
            first_row,
            buckets: Vec::new(),
            bucket_rows: INITIAL_BUCKET_ROWS,
            earlier_rows: 0,
            earlier_peaks: Vec::new(),
            has_gaps: false,
        }
    }

    /// An overview that holds all these rows as recent ones. `None` if there are none, or they differ in length.
    pub fn from_rows(rows: Vec<Vec<f64>>, has_gaps: bool) -> Option<Self> {
        let first_row = rows.first()?.clone();
        if rows.iter().any(|row| row.len() != first_row.len()) {
            return None;
        }
        Some(Self { recent: Series::from_iter(rows), has_gaps, ..Self::new(first_row) })
    }

    /// The run's first row, which is kept exactly however long the run gets.
    pub fn first_row(&self) -> &[f64] {
        &self.first_row
    }

    /// The latest rows, which have not been gathered into buckets.
    pub fn recent(&self) -> &Series {
        &self.recent
    }

    /// Whether the recent rows are all the rows of the run.
    pub fn is_complete(&self) -> bool {
        self.earlier_rows == 0 && !self.has_gaps
    }

    /// The simulated time from which no row is missing from [`Self::recent`].
    pub fn complete_from(&self) -> f64 {
        let rows = self.recent.rows();
        let first_complete = if self.has_gaps { rows.last() } else { rows.first() };
        first_complete.map_or(0.0, |row| row[0])
    }

    /// Appends rows, and gathers the oldest into buckets once there are too many. The `peaks` in those are kept.
    pub fn extend(&mut self, rows: impl IntoIterator<Item = Vec<f64>>, peaks: &[PeakInfo]) {
        self.recent.extend(rows);
        while self.recent.rows().len() > MAX_RECENT_ROWS {
            // The search takes in the half that stays, so that it has the means that span both halves.
            let searched = &self.recent.rows()[..MAX_RECENT_ROWS];
            let found = (0..peaks.len()).map(|index| self.peak_with(searched, peaks, index).unwrap_or_default());
            self.earlier_peaks = found.collect();

            let oldest: Vec<Vec<f64>> = self.recent.take_first(MAX_RECENT_ROWS / 2).collect();
            for row in &oldest {
                self.add_to_buckets(row);
            }
        }
    }

    /// The time and the value of the peak with this `index` among `peaks`. A series with gaps has none.
    pub(super) fn peak(&self, peaks: &[PeakInfo], index: usize) -> Option<[f64; 2]> {
        self.peak_with(self.recent.rows(), peaks, index).filter(|_| !self.has_gaps)
    }

    fn peak_with(&self, later_rows: &[Vec<f64>], peaks: &[PeakInfo], index: usize) -> Option<[f64; 2]> {
        peaks[index].find(later_rows, self.earlier_peaks.get(index).copied())
    }

    /// Adds `row` to the last bucket, or to a new one if that is full.
    fn add_to_buckets(&mut self, row: &[f64]) {
        let columns = row.len();
        if self.earlier_rows == MAX_BUCKETS as u64 * self.bucket_rows {
            self.merge_bucket_pairs(columns);
        }

        let row_extremes = row.iter().map(|&value| Extremes::from_sample(row[0], value));
        if self.earlier_rows.is_multiple_of(self.bucket_rows) {
            self.buckets.extend(row_extremes);
        } else {
            let last_bucket = self.buckets.len() - columns;
            for (extremes, later) in self.buckets[last_bucket..].iter_mut().zip(row_extremes) {
                *extremes = extremes.merged(later);
            }
        }
        self.earlier_rows += 1;
    }

    /// Halves the number of buckets by merging each with its neighbour.
    fn merge_bucket_pairs(&mut self, columns: usize) {
        let mut merged = Vec::with_capacity(self.buckets.len() / 2);
        for pair in self.buckets.chunks_exact(2 * columns) {
            let (first, second) = pair.split_at(columns);
            merged.extend(first.iter().zip(second).map(|(earlier, later)| earlier.merged(*later)));
        }
        self.buckets = merged;
        self.bucket_rows *= 2;
    }

    /// The series of this `index` as points of time and value: the extremes of each bucket, and then the recent rows.
    pub fn points(&self, index: usize) -> impl DoubleEndedIterator<Item = [f64; 2]> {
        let in_order = move |bucket: &[Extremes]| {
            let Extremes { lowest, highest, .. } = bucket[1 + index];
            if lowest[0] <= highest[0] { [lowest, highest] } else { [highest, lowest] }
        };
        let earlier = self.buckets.chunks(self.first_row.len()).flat_map(in_order);
        earlier.chain(self.recent.rows().iter().map(move |row| [row[0], row[1 + index]]))
    }

    /// The series of this `index` as points of time and value, smoothed by a centred moving average `seconds` wide. A
    /// bucket counts as one point, at its mean.
    pub fn centred_means(&self, index: usize, seconds: f64) -> Vec<[f64; 2]> {
        let bucket_mean = |(bucket, number): (&[Extremes], u64)| {
            let rows = (self.earlier_rows - number * self.bucket_rows).min(self.bucket_rows) as f64;
            [bucket[0].sum / rows, bucket[1 + index].sum / rows]
        };
        let earlier: Vec<_> = self.buckets.chunks(self.first_row.len()).zip(0..).map(bucket_mean).collect();
        [centred_means(&earlier, seconds), self.recent.centred_mean(index, seconds)].concat()
    }

    /// The sizes that [`Self::from_values`] needs to make sense of [`Self::values`].
    pub fn shape(&self) -> OverviewShape {
        OverviewShape {
            columns: self.first_row.len(),
            recent_rows: self.recent.rows().len(),
            earlier_rows: self.earlier_rows,
            bucket_rows: self.bucket_rows,
            peaks: self.earlier_peaks.len(),
            has_gaps: self.has_gaps,
        }
    }

    /// Every number of the overview in one list, for a checkpoint: the first row, the recent rows, the peaks
    /// and the buckets.
    pub fn values(&self) -> Vec<f64> {
        let peaks = self.earlier_peaks.as_flattened();
        [&self.first_row, &self.recent.rows().concat(), peaks, bytemuck::cast_slice(&self.buckets)].concat()
    }

    /// Rebuilds the overview that gave this shape and these values. `None` if they do not fit together.
    pub fn from_values(shape: &OverviewShape, values: &[f64]) -> Option<Self> {
        let &OverviewShape { columns, recent_rows, earlier_rows, bucket_rows, peaks, has_gaps } = shape;
        if columns == 0 || bucket_rows == 0 {
            return None;
        }

        let (first_row, rest) = values.split_at_checked(columns)?;
        let (recent, rest) = rest.split_at_checked(recent_rows.checked_mul(columns)?)?;
        let (peaks, buckets) = rest.split_at_checked(peaks.checked_mul(2)?)?;
        let buckets: &[Extremes] = bytemuck::try_cast_slice(buckets).ok()?;
        let expected_len = earlier_rows.div_ceil(bucket_rows).checked_mul(columns as u64)?;
        if buckets.len() as u64 != expected_len {
            return None;
        }

        Some(Self {
            first_row: first_row.to_vec(),
            buckets: buckets.to_vec(),
            bucket_rows,
            earlier_rows,
            earlier_peaks: peaks.as_chunks().0.to_vec(),
            recent: recent.chunks(columns).map(<[f64]>::to_vec).collect(),
            has_gaps,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROWS: u32 = 200_000;

    /// A level line at 1, with one peak and one trough early on.
    fn long_run(batch: usize) -> SeriesOverview {
        let value = |time: u32| match time {
            1234 => 9.0,
            50_001 => -7.0,
            _ => 1.0,
        };
        let rows: Vec<Vec<f64>> = (1..ROWS).map(|time| vec![time.into(), value(time)]).collect();
        let mut overview = SeriesOverview::new(vec![0.0, 1.0]);
        for batch in rows.chunks(batch) {
            overview.extend(batch.to_vec(), &[]);
        }
        overview
    }

    #[test]
    fn a_long_run_is_thinned_evenly_and_keeps_its_extremes_whatever_the_batches() {
        let overview = long_run(1);
        assert!(overview == long_run(77_777));
        assert!(!overview.is_complete());

        let points: Vec<[f64; 2]> = overview.points(0).collect();
        assert!(points.len() <= 2 * MAX_BUCKETS + MAX_RECENT_ROWS);
        assert!(points.contains(&[1234.0, 9.0]) && points.contains(&[50_001.0, -7.0]));
        let max_gap = points.array_windows().map(|[before, after]| after[0] - before[0]).fold(0.0, f64::max);
        assert!(points[0][0] == 0.0 && max_gap < f64::from(ROWS) / 1000.0, "{max_gap}");
        assert_eq!(SeriesOverview::from_values(&overview.shape(), &overview.values()), Some(overview));
    }

    #[test]
    fn a_centred_mean_spreads_a_spike_evenly_and_is_not_biased_by_thinning() {
        let rows = (0..7).map(|time| vec![f64::from(time), if time == 3 { 6.0 } else { 0.0 }]).collect();
        let means = SeriesOverview::from_rows(rows, false).unwrap().centred_means(0, 2.5);
        assert_eq!(Vec::from_iter(means.iter().map(|point| point[1])), [0.0, 0.0, 2.0, 2.0, 2.0, 0.0, 0.0]);

        let mut overview = SeriesOverview::new(vec![0.0, 4.0]);
        overview.extend((1..ROWS).map(|time| vec![time.into(), if time % 4 == 0 { 4.0 } else { 0.0 }]), &[]);
        assert!(overview.centred_means(0, 400.0).iter().all(|[_, mean]| (mean - 1.0).abs() < 0.02));
    }
}
