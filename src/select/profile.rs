//! What one machine has been measured to do: the cost of a step by kind of work, backend and amount of work.
//!
//! Samples are kept in buckets, one for each doubling of the work. A prediction interpolates between the buckets'
//! medians, so that one bad sample does not move it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Backend;

/// A bucket's cost is the median of this many of its latest samples.
const RECENT_SAMPLES: usize = 5;
/// An estimate for work more than this factor from all that was measured is a guess.
const MAX_EXTRAPOLATION: f64 = 2.5;
/// Between two measured amounts of work, an estimate is trusted up to this factor from the nearer.
const MAX_INTERPOLATION: f64 = 2.0 * MAX_EXTRAPOLATION;

/// One measurement of the cost of a step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// The amount of work in one step.
    pub work: f64,
    /// The time that one step took.
    pub seconds: f64,
    /// When it was measured, in seconds since 1970.
    pub date: f64,
}

/// The cost that a [`Profile`] expects for an amount of work.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prediction {
    /// The time that one step should take.
    pub seconds: f64,
    /// Whether the amount of work is far from all that were measured.
    pub is_guess: bool,
    /// The date of the nearest sample, in seconds since 1970.
    pub date: f64,
}

/// The latest samples, oldest first, keyed by `floor(log2(work))`.
type Buckets = BTreeMap<i32, Vec<Sample>>;

/// One machine's measurements, which are saved between runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// The samples for each kind of work and backend.
    costs: BTreeMap<String, BTreeMap<Backend, Buckets>>,
    /// For each kind of work that has been checked: how far the GPU's answer lay from serial's.
    pub gpu_differences: BTreeMap<String, f64>,
}

impl Sample {
    fn is_valid(&self) -> bool {
        [self.work, self.seconds].iter().all(|value| value.is_normal() && *value > 0.0) && self.date.is_finite()
    }
}

/// The sample with the median time per unit of work. `samples` must not be empty.
fn median(samples: &[Sample]) -> Sample {
    let mut sorted = samples.to_vec();
    sorted.sort_by(|a, b| (a.seconds / a.work).total_cmp(&(b.seconds / b.work)));
    sorted[(sorted.len() - 1) / 2]
}

impl Profile {
    /// Adds a sample, unless its work or time is not a positive number or its date is not finite.
    pub fn record(&mut self, kind: &str, backend: Backend, sample: Sample) {
        if !sample.is_valid() {
            return;
        }
        let buckets = self.costs.entry(kind.to_owned()).or_default().entry(backend).or_default();
        let samples = buckets.entry(sample.work.log2().floor() as i32).or_default();
        samples.push(sample);
        samples.drain(..samples.len().saturating_sub(RECENT_SAMPLES));
    }

    /// Copies in every bucket and GPU difference that changed from `before` to `after`, and keeps the rest as it is.
    pub fn merge_changes(&mut self, before: &Self, after: &Self) {
        for (kind, backends) in &after.costs {
            for (backend, buckets) in backends {
                let old_buckets = before.costs.get(kind).and_then(|backends| backends.get(backend));
                for (bucket, samples) in buckets {
                    if old_buckets.and_then(|buckets| buckets.get(bucket)) != Some(samples) {
                        let own_buckets = self.costs.entry(kind.clone()).or_default().entry(*backend).or_default();
                        own_buckets.insert(*bucket, samples.clone());
                    }
                }
            }
        }

        for (kind, difference) in &after.gpu_differences {
            if before.gpu_differences.get(kind) != Some(difference) {
                self.gpu_differences.insert(kind.clone(), *difference);
            }
        }
    }

    /// Whether the profile could have come from [`Self::record`]: no bucket is empty, and every sample is valid.
    pub fn is_valid(&self) -> bool {
        let mut buckets = self.costs.values().flat_map(BTreeMap::values).flat_map(BTreeMap::values);
        buckets.all(|samples| !samples.is_empty() && samples.iter().all(Sample::is_valid))
    }

    /// Predicts the cost of a step from a straight line through the two buckets round `work`, or else the two nearest.
    /// Returns `None` if this kind of work has never been measured on `backend`.
    pub fn predict(&self, kind: &str, backend: Backend, work: f64) -> Option<Prediction> {
        let buckets = self.costs.get(kind)?.get(&backend)?;
        let medians: Vec<Sample> = buckets.values().map(|samples| median(samples)).collect();
        let work_ratio = |sample: &Sample| (sample.work / work).max(work / sample.work);
        let nearest = *medians.iter().min_by(|a, b| work_ratio(a).total_cmp(&work_ratio(b)))?;

        let above = medians.partition_point(|sample| sample.work < work);
        let is_between = (1..medians.len()).contains(&above);
        let proportional_slope = nearest.seconds / nearest.work;
        let seconds = if medians.len() == 1 {
            nearest.seconds + proportional_slope * (work - nearest.work)
        } else {
            let high_index = above.clamp(1, medians.len() - 1);
            let low = medians[high_index - 1];
            let high = medians[high_index];
            if is_between {
                low.seconds + (high.seconds - low.seconds) * (work - low.work) / (high.work - low.work)
            } else {
                // Noise must not make more work cheaper, or the fixed overhead negative.
                let slope = ((high.seconds - low.seconds) / (high.work - low.work)).clamp(0.0, proportional_slope);
                nearest.seconds + slope * (work - nearest.work)
            }
        };

        let max_ratio = if is_between { MAX_INTERPOLATION } else { MAX_EXTRAPOLATION };
        Some(Prediction { seconds, is_guess: work_ratio(&nearest) > max_ratio, date: nearest.date })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cost_is_an_overhead_plus_a_slope_and_a_guess_far_outside() {
        let mut profile = Profile::default();
        for (work, factor) in
            [(1000.0, 1.0), (1000.0, 90.0), (1000.0, 1.0), (8000.0, 1.0), (8000.0, 0.0), (8000.0, f64::NAN)]
        {
            profile.record("heat", Backend::Gpu, Sample { work, seconds: factor * (5.0 + work / 1000.0), date: 0.0 });
        }
        for (work, is_guess) in [(100.0, true), (500.0, false), (3000.0, false), (16_000.0, false), (64_000.0, true)] {
            let found = profile.predict("heat", Backend::Gpu, work).unwrap();
            assert!(
                (found.seconds - (5.0 + work / 1000.0)).abs() < 1e-9 && found.is_guess == is_guess,
                "{work}: {found:?}"
            );
        }
        assert_eq!(
            [profile.predict("heat", Backend::Serial, 1e3), profile.predict("water", Backend::Gpu, 1e3)],
            [None; 2]
        );
    }
}
