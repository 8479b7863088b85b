//! The ticks of an axis, for the panels' plots and for charts in files.

use std::ops::Range;

/// Ticks of other magnitudes are written with an exponent.
const PLAIN_MAGNITUDES: Range<f64> = 1e-4..1e7;

/// The multiples of 1, 2 or 5 times a power of ten that cut a range into at most `max_intervals` parts.
pub fn round_values(low: f64, high: f64, max_intervals: f64) -> Vec<f64> {
    /// A relative tolerance, so that rounding error loses neither a step that just fits nor a value at an end.
    const TOLERANCE: f64 = 1e-6;

    let min_step = (high - low) / max_intervals * (1.0 - TOLERANCE);
    let decade = 10f64.powf(min_step.log10().floor());
    let steps = [1.0, 2.0, 5.0, 10.0].map(|multiple| multiple * decade);
    let Some(step) = steps.into_iter().find(|step| *step >= min_step && step.is_normal()) else {
        return Vec::new();
    };

    let first = (low / step - TOLERANCE).ceil() as i64;
    let last = (high / step + TOLERANCE).floor() as i64;
    (first..=last).map(|index| index as f64 * step).collect()
}

/// Writes a round value without the noise of its last digits.
pub fn format_tick(value: f64) -> String {
    if value != 0.0 && !PLAIN_MAGNITUDES.contains(&value.abs()) {
        return format!("{value:.2e}").replace(".00e", "e").replace("0e", "e");
    }
    // Adding zero turns -0 into 0.
    ((value * 1e6).round() / 1e6 + 0.0).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_an_empty_range_has_none() {
        let ticks = |low, high| round_values(low, high, 5.0).into_iter().map(format_tick).collect::<Vec<_>>();
        assert_eq!(ticks(0.0, 1.0), ["0", "0.2", "0.4", "0.6", "0.8", "1"]);
        assert_eq!(ticks(-0.1, 9810.0), ["0", "2000", "4000", "6000", "8000"]);
        assert_eq!([-1e32, 2.5e-7, 1.25e10].map(format_tick), ["-1e32", "2.5e-7", "1.25e10"]);
        assert!(ticks(3.0, 3.0).is_empty());
        assert!(ticks(0.0, f64::NAN).is_empty());
    }
}
