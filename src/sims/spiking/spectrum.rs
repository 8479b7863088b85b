//! The amplitude spectrum of a network's mean rate, which shows its oscillations.

use std::f64::consts::TAU;

use realfft::RealFftPlanner;

/// The rate is averaged over bins of this length before it is transformed.
const BIN_SECONDS: f64 = 1e-3;
/// The bins of one transform, which gives a resolution of 4 Hz.
const SEGMENT_BINS: usize = 250;

/// The population's rate in bins of [`BIN_SECONDS`], as far back from the last of `rows` as every step has a row.
fn binned_rates(rows: &[Vec<f64>], step_seconds: f64) -> Vec<f64> {
    let last_gap = rows.array_windows().rposition(|[before, after]| after[0] - before[0] > 1.5 * step_seconds);
    let unbroken = &rows[last_gap.map_or(0, |gap| gap + 1)..];
    let steps_per_bin = (BIN_SECONDS / step_seconds).round().max(1.0) as usize;
    let mean_rate = |bin: &[Vec<f64>]| bin.iter().map(|row| row[1]).sum::<f64>() / steps_per_bin as f64;
    unbroken.chunks_exact(steps_per_bin).map(mean_rate).collect()
}

/// Pairs of a frequency and the amplitude of the population's rate at it, both in Hz.
///
/// This is Welch's method: the power is averaged over Hann-windowed segments that overlap by half.
pub fn spectrum(rows: &[Vec<f64>], step_seconds: f64) -> Vec<[f64; 2]> {
    let rates = binned_rates(rows, step_seconds);
    let length = SEGMENT_BINS.min(rates.len()).max(2);
    // The window has a mean of 1, so that it keeps a sine's amplitude.
    let hann: Vec<f64> = (0..length).map(|bin| 1.0 - (TAU * bin as f64 / length as f64).cos()).collect();
    let fft = RealFftPlanner::new().plan_fft_forward(length);

    let segments: Vec<&[f64]> = rates.windows(length).step_by(length / 2).collect();
    let mut coefficients = fft.make_output_vec();
    let mut power_sums = vec![0.0; coefficients.len()];
    for segment in &segments {
        let mean = segment.iter().sum::<f64>() / length as f64;
        let mut windowed: Vec<f64> = segment.iter().zip(&hann).map(|(rate, weight)| weight * (rate - mean)).collect();
        fft.process(&mut windowed, &mut coefficients).expect("both buffers have the plan's lengths");
        for (sum, coefficient) in power_sums.iter_mut().zip(&coefficients) {
            *sum += (2.0 * coefficient / length as f64).norm_sqr();
        }
    }

    let frequency = |harmonic: usize| harmonic as f64 / (length as f64 * BIN_SECONDS);
    let amplitude = |harmonic: usize| (power_sums[harmonic] / segments.len() as f64).sqrt();
    (1..length / 2).map(|harmonic| [frequency(harmonic), amplitude(harmonic)]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spectrum_gives_a_sines_frequency_and_amplitude() {
        let row = |step: u32| vec![1e-4 * f64::from(step), 30.0 + 5.0 * (TAU * 40e-4 * f64::from(step)).sin()];
        let rows: Vec<_> = (0..8000).map(row).collect();
        let [frequency, amplitude] = spectrum(&rows, 1e-4).into_iter().max_by(|a, b| a[1].total_cmp(&b[1])).unwrap();
        assert!(frequency == 40.0 && (amplitude - 5.0).abs() < 0.02, "{amplitude} at {frequency} Hz");
    }

    #[test]
    fn the_spectrum_of_one_segment_of_any_length_is_its_direct_fourier_sum() {
        for length in [0, 1, 2, 3, 4, 7, 101, 250] {
            let rates: Vec<f64> = (0..length).map(|bin| (bin * bin % 17) as f64).collect();
            let rows: Vec<_> = rates.iter().enumerate().map(|(bin, &rate)| vec![1e-3 * bin as f64, rate]).collect();
            let mean = rates.iter().sum::<f64>() / length as f64;
            let phase = |turns: usize| glam::DVec2::from_angle(TAU * turns as f64 / length as f64);

            let found = spectrum(&rows, 1e-3);
            assert_eq!(found.len(), (1..length / 2).len());
            for ([_, amplitude], harmonic) in found.into_iter().zip(1..) {
                let term = |bin: usize| (1.0 - phase(bin).x) * (rates[bin] - mean) * phase(harmonic * bin);
                let expected = 2.0 * (0..length).map(term).sum::<glam::DVec2>().length() / length as f64;
                assert!((amplitude - expected).abs() < 1e-10, "harmonic {harmonic} of {length} bins");
            }
        }
    }
}
