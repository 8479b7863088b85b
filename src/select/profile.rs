//! What one machine has been measured to do: the cost of a step by kind of work, backend and amount of work.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Backend;

/// A bucket's cost is the median of so many of its latest samples.
const RECENT_SAMPLES: usize = 5;
/// An estimate for work more than this factor from all that was measured is a guess.
const FURTHEST_TRUSTED: f64 = 2.5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// For one step.
    pub work: f64,
    pub seconds: f64,
    /// In seconds since 1970.
    pub date: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prediction {
    pub seconds: f64,
    pub is_guess: bool,
    pub date: f64,
}

/// By the whole part of the work's log2.
type Buckets = BTreeMap<i32, Vec<Sample>>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    costs: BTreeMap<String, BTreeMap<Backend, Buckets>>,
    /// For each kind of work that has been checked: how far the GPU's answer lay from serial's.
    pub gpu_differences: BTreeMap<String, f64>,
}

impl Sample {
    fn is_possible(&self) -> bool {
        [self.work, self.seconds].iter().all(|value| value.is_normal() && *value > 0.0) && self.date.is_finite()
    }
}

fn median(samples: &[Sample]) -> Sample {
    let mut sorted = samples.to_vec();
    sorted.sort_by(|a, b| (a.seconds / a.work).total_cmp(&(b.seconds / b.work)));
    sorted[(sorted.len() - 1) / 2]
}

impl Profile {
    pub fn record(&mut self, kind: &str, backend: Backend, sample: Sample) {
        if sample.is_possible() {
            let buckets = self.costs.entry(kind.to_owned()).or_default().entry(backend).or_default();
            let samples = buckets.entry(sample.work.log2().floor() as i32).or_default();
            samples.push(sample);
            samples.drain(..samples.len().saturating_sub(RECENT_SAMPLES));
        }
    }

    /// Takes over what `after` has measured since it was `before`.
    pub fn adopt_changes(&mut self, before: &Self, after: &Self) {
        for (kind, backends) in &after.costs {
            for (backend, buckets) in backends {
                let known = before.costs.get(kind).and_then(|backends| backends.get(backend));
                for (bucket, samples) in buckets {
                    if known.and_then(|buckets| buckets.get(bucket)) != Some(samples) {
                        let own = self.costs.entry(kind.clone()).or_default().entry(*backend).or_default();
                        own.insert(*bucket, samples.clone());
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

    /// Whether it could have come from [`Self::record`].
    pub fn is_possible(&self) -> bool {
        let mut buckets = self.costs.values().flat_map(BTreeMap::values).flat_map(BTreeMap::values);
        buckets.all(|samples| !samples.is_empty() && samples.iter().all(Sample::is_possible))
    }

    /// An overhead plus a slope, through the two buckets round `work`, or else the two nearest.
    pub fn predict(&self, kind: &str, backend: Backend, work: f64) -> Option<Prediction> {
        let known: Vec<Sample> = self.costs.get(kind)?.get(&backend)?.values().map(|samples| median(samples)).collect();
        let distance = |sample: &Sample| (sample.work / work).max(work / sample.work);
        let nearest = *known.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        let above = known.partition_point(|sample| sample.work < work);
        let (pair, is_between) = (
            known.get(above.clamp(1, known.len().max(2) - 1) - 1..).and_then(<[_]>::first_chunk),
            (1..known.len()).contains(&above),
        );
        // Noise must not make more work cheaper, or the overhead negative.
        let proportional = nearest.seconds / nearest.work;
        let slope = pair.map_or(proportional, |[low, high]| {
            ((high.seconds - low.seconds) / (high.work - low.work)).clamp(0.0, proportional)
        });
        let seconds = match pair {
            Some([low, high]) if is_between => {
                low.seconds + (high.seconds - low.seconds) * (work - low.work) / (high.work - low.work)
            }
            _ => nearest.seconds + slope * (work - nearest.work),
        };
        let reach = if is_between { 2.0 * FURTHEST_TRUSTED } else { FURTHEST_TRUSTED };
        Some(Prediction { seconds, is_guess: distance(&nearest) > reach, date: nearest.date })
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
