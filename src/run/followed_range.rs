//! The ends of a colour map that follows a field's lowest and highest values.

use crate::model::{RunDescription, SeriesOverview};

/// The range of `field` over the run so far, if its colours follow its series and it has any width.
///
/// A problem that is solved at once has the range of its solution. Any other range only widens, so that decay shows,
/// and does so in round steps, so that the legend holds still.
pub(super) fn followed_range(description: &RunDescription, series: &SeriesOverview, field: usize) -> Option<[f32; 2]> {
    let [lowest, highest] = *description.view.range_series.get(&field)?;
    let values = |index: usize| series.points(index).map(|[_, value]| value);
    let [low, high] = if description.time.last_step.is_some() {
        [values(lowest).next_back()?, values(highest).next_back()?]
    } else {
        round_outwards([values(lowest).fold(f64::MAX, f64::min), values(highest).fold(f64::MIN, f64::max)])
    }
    .map(|end| end as f32);
    (low < high && (high - low).is_finite()).then_some([low, high])
}

/// Widens a range to multiples of a power of ten that is between a thirtieth and a third of its width.
fn round_outwards([low, high]: [f64; 2]) -> [f64; 2] {
    /// An end may lie beyond its multiple by this fraction of a step, as rounding leaves it.
    const SLACK: f64 = 0.02;
    let step = 10f64.powf(((high - low) / 3.0).log10().floor());
    [(low / step + SLACK).floor() * step, (high / step - SLACK).ceil() * step]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_widens_to_round_numbers_but_not_for_rounding_errors() {
        assert_eq!(round_outwards([24.999_999, 54.2]), [25.0, 55.0]);
        assert_eq!(round_outwards([-190.0, 1_000.000_1]), [-200.0, 1000.0]);
    }
}
