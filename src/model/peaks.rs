//! The peaks of smoothed series, such as the force on a pier, whose single samples spike with the sound in the water.

use serde_json::json;

use super::numbers::format_number;
use super::series_overview::SeriesOverview;
use super::{Metrics, RunDescription};

/// The longest gap between the kept points of a thinned series that still gives a peak, as a share of the mean's width.
const MAX_GAP: f64 = 0.5;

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
    /// The time and the signed value at which the mean lies farthest from zero. Only a mean over its whole width
    /// counts, so a run that is shorter than that has none. Nor has one so long that its early rows are kept too coarsely.
    fn find(&self, series: &SeriesOverview) -> Option<[f64; 2]> {
        let means = series.centred_means(self.series, self.mean_over);
        let is_coarse = means.get(..2).is_some_and(|first| first[1][0] - first[0][0] > MAX_GAP * self.mean_over);
        if is_coarse && !series.is_complete() {
            return None;
        }

        let margin = self.mean_over / 2.0;
        let times = series.first_row()[0] + margin..=means.last()?[0] - margin;
        means.into_iter().filter(|[time, _]| times.contains(time)).max_by(|a, b| a[1].abs().total_cmp(&b[1].abs()))
    }
}

impl RunDescription {
    /// A metric for each of the peaks in `series`.
    pub fn peak_metrics(&self, series: &SeriesOverview) -> Metrics {
        let metric = |peak: &PeakInfo| (peak.metric.clone(), json!(peak.find(series).map(|[_, value]| value)));
        self.peaks.iter().map(metric).collect()
    }

    /// The first of the peaks as a sentence, once it is not zero.
    pub fn peak_finding(&self, series: &SeriesOverview) -> Option<String> {
        let peak = self.peaks.first()?;
        let [time, value] = peak.find(series).filter(|[_, value]| *value != 0.0)?.map(format_number);
        Some(format!("Peak {}: {value} {} at {time} s, as a mean over {} s.", peak.label, peak.unit, peak.mean_over))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The peak of a mean over 1 s, of `force` sampled eight times a second for `seconds`.
    fn peak_of(force: impl Fn(f64) -> f64, seconds: u32) -> Option<[f64; 2]> {
        let mut series = SeriesOverview::new(vec![0.0, force(0.0)]);
        series.extend((1..=8 * seconds).map(|sample| f64::from(sample) / 8.0).map(|time| vec![time, force(time)]));
        PeakInfo { metric: String::new(), label: String::new(), unit: "N", series: 0, mean_over: 1.0 }.find(&series)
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
    fn a_run_that_is_too_short_or_too_thinned_has_no_peak_rather_than_a_low_one() {
        assert_eq!([0, 3000, 30_000].map(|seconds| peak_of(|_| 1.0, seconds).is_some()), [false, true, false]);
    }
}
