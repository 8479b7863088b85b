//! The peaks of smoothed series, such as the force on a pier, whose single samples spike with the sound in the water.

use serde_json::json;

use super::numbers::format_number;
use super::series::centred_means;
use super::series_overview::SeriesOverview;
use super::{Metrics, RunDescription};

/// A series whose peak is one of a run's results.
#[derive(Clone, Debug)]
pub struct PeakInfo {
    pub metric: String,
    /// What peaks, as in "force on pier along x".
    pub label: String,
    pub unit: &'static str,
    /// An index into the description's series.
    pub series: usize,
    /// The width of the centred mean that smooths the series, in simulated seconds.
    pub mean_over: f64,
}

impl PeakInfo {
    /// The time and the signed value at which the mean of `rows` lies farthest from zero, or the peak of `earlier` rows
    /// if that lies farther. Only a mean over its whole width counts, so rows that span less time than that have none.
    pub(super) fn find(&self, rows: &[Vec<f64>], earlier: Option<[f64; 2]>) -> Option<[f64; 2]> {
        let margin = self.mean_over / 2.0;
        let times = rows.first()?[0] + margin..=rows.last()?[0] - margin;
        let points = Vec::from_iter(rows.iter().map(|row| [row[0], row[1 + self.series]]));
        let means = centred_means(&points, self.mean_over).into_iter().filter(|[time, _]| times.contains(time));
        earlier.into_iter().chain(means).max_by(|a, b| a[1].abs().total_cmp(&b[1].abs()))
    }
}

impl RunDescription {
    /// A metric for each of the peaks in `series`.
    pub(super) fn peak_metrics(&self, series: &SeriesOverview) -> Metrics {
        let value = |index| series.peak(&self.peaks, index).map(|[_, value]| value);
        self.peaks.iter().enumerate().map(|(index, peak)| (peak.metric.clone(), json!(value(index)))).collect()
    }

    /// The first of the peaks as a sentence, once it is not zero.
    pub fn peak_finding(&self, series: &SeriesOverview) -> Option<String> {
        let peak = self.peaks.first()?;
        let [time, value] = series.peak(&self.peaks, 0).filter(|[_, value]| *value != 0.0)?.map(format_number);
        Some(format!("Peak {}: {value} {} at {time} s, as a mean over {} s.", peak.label, peak.unit, peak.mean_over))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The peak of a mean over 1 s, of `force` sampled eight times a second for `seconds`.
    fn peak_of(force: impl Fn(f64) -> f64, seconds: u32) -> Option<[f64; 2]> {
        let peaks = [PeakInfo { metric: String::new(), label: String::new(), unit: "N", series: 0, mean_over: 1.0 }];
        let times = (1..=8 * seconds).map(|sample| f64::from(sample) / 8.0);
        let mut series = SeriesOverview::new(vec![0.0, force(0.0)]);
        series.extend(times.map(|time| vec![time, force(time)]), &peaks);

        let restored = SeriesOverview::from_values(&series.shape(), &series.values()).unwrap();
        assert!(restored == series);
        series.peak(&peaks, 0)
    }

    #[test]
    fn a_lasting_pull_beats_a_higher_spike() {
        let force = |time: f64| match time {
            1.0 => 45.0,
            3.0..=4.0 => -10.0,
            _ => 0.0,
        };
        assert_eq!(peak_of(force, 6), Some([3.5, -10.0]));
    }

    #[test]
    fn a_spike_at_the_end_is_smoothed_as_much_as_any() {
        assert_eq!(peak_of(|time| if time == 2.0 { 45.0 } else { 0.0 }, 2), Some([1.5, 5.0]));
    }

    #[test]
    fn a_run_that_is_shorter_than_the_mean_has_no_peak() {
        assert_eq!(peak_of(|_| 1.0, 0), None);
    }

    #[test]
    fn a_long_run_has_its_exact_peak_wherever_its_rows_were_thinned() {
        // Rows are thinned 1,024 s at a time.
        for start in [3.0, 1023.5, 2047.5, 4000.0, 8998.0] {
            let pull = |time: f64| if (start..=start + 1.0).contains(&time) { -10.0 } else { 1.0 };
            assert_eq!(peak_of(pull, 9000), Some([start + 0.5, -10.0]));
        }
    }
}
