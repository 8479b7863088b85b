//! Random synapses from one population to another.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use libm::{erfc, log, log1p};
use serde::Deserialize;

use super::plasticity::{ShortTermSpec, StdpSpec};
use super::population_checks::check_range;
use crate::numerics::random::{below, threefry, unit};
use crate::numerics::roots::bisect;
use crate::sims::spiking::engine::time_step::{STEP_MS, whole_steps};
use crate::sims::spiking::engine::wiring::{MAX_DELAY, Packing};

/// A delay is one of this many equally likely quantiles.
const DELAY_QUANTILES: usize = 1 << 12;
/// No random value is taken to lie more than this many standard deviations above its mean.
const MAX_DEVIATIONS: f64 = 10.0;

/// A projection as a scene file declares it. Exactly one of `in_degree`, `probability` and `synapses` is set.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Projection {
    pub from: String,
    pub to: String,
    /// The inputs of each target, whose sources are drawn with repeats.
    pub in_degree: Option<u32>,
    /// The probability that a pair of neurons is joined.
    pub probability: Option<f64>,
    /// The total number of synapses, which join random pairs.
    pub synapses: Option<u32>,
    /// A negative weight inhibits, and is multiplied by `g`.
    pub weight: f64,
    /// In ms.
    pub delay: f64,
    /// The weights' standard deviation, as a fraction of their mean. Their normal distribution is cut at zero.
    #[serde(default)]
    pub weight_spread: f64,
    /// The delays' standard deviation, as a fraction of their mean. Their normal distribution is cut at half a step.
    #[serde(default)]
    pub delay_spread: f64,
    pub short_term: Option<ShortTermSpec>,
    pub stdp: Option<StdpSpec>,
}

/// `count` equally likely values of a normal distribution with a mean of 1 and a deviation of
/// `spread`, cut below `min`.
pub fn quantiles(spread: f64, min: f64, count: usize) -> Vec<f64> {
    const HALVINGS: usize = 40;
    if spread == 0.0 {
        return vec![1.0];
    }
    let upper_tail = |value: f64| erfc((value - 1.0) / spread / std::f64::consts::SQRT_2);
    let quantile = |index: usize| {
        let wanted = upper_tail(min) * (1.0 - (index as f64 + 0.5) / count as f64);
        let bracket = [min, 1.0 + MAX_DEVIATIONS * spread];
        let [_, high] = bisect(bracket, HALVINGS, f64::midpoint, |value| upper_tail(value) <= wanted);
        high
    };
    (0..count).map(quantile).collect()
}

impl Projection {
    /// Fails unless there is exactly one connection rule and every value is in its range.
    pub fn check(&self) -> Result<()> {
        match (self.in_degree, self.probability, self.synapses) {
            (Some(_), None, None) | (None, None, Some(_)) => {}
            (None, Some(probability), None) => check_range("probability", probability, [0.0, 1.0], "")?,
            _ => bail!("it needs one of in_degree, probability and synapses"),
        }
        check_range("weight", self.weight, [-1e6, 1e6], "")?;
        check_range("weight_spread", self.weight_spread, [0.0, 2.0], "")?;
        check_range("delay_spread", self.delay_spread, [0.0, 2.0], "")?;
        self.check_plasticity()?;
        check_range("delay", self.delay, [STEP_MS, f64::from(MAX_DELAY) * STEP_MS], "ms")
    }

    /// The synapses onto a target on average, between populations of these sizes.
    pub fn mean_inputs(&self, sources: usize, targets: usize) -> f64 {
        let by_in_degree = f64::from(self.in_degree.unwrap_or(0));
        let by_total = f64::from(self.synapses.unwrap_or(0)) / targets as f64;
        let by_probability = self.probability.unwrap_or(0.0) * sources as f64;
        by_in_degree + by_total + by_probability
    }

    /// An upper bound on the synapses onto one target, between populations of these sizes.
    pub fn max_inputs(&self, sources: usize, targets: usize) -> f64 {
        let mean = self.mean_inputs(sources, targets);
        let hard_limit = self.in_degree.or(self.synapses).map_or(sources as f64, f64::from);
        (mean + MAX_DEVIATIONS * (mean.sqrt() + 1.0)).min(hard_limit)
    }

    /// Equally likely delays in ms, in rising order.
    fn delay_quantiles(&self) -> impl Iterator<Item = f64> {
        quantiles(self.delay_spread, 0.5 * STEP_MS / self.delay, DELAY_QUANTILES)
            .into_iter()
            .map(|factor| factor * self.delay)
    }

    /// Fails if the spread of its delays passes [`MAX_DELAY`].
    pub fn check_max_delay(&self) -> Result<()> {
        let longest = self.delay_quantiles().last().unwrap_or(self.delay);
        ensure!(
            whole_steps(longest) <= MAX_DELAY,
            "its delays spread up to {longest:.1} ms, but the limit is {}; lower delay or delay_spread",
            f64::from(MAX_DELAY) * STEP_MS
        );
        Ok(())
    }

    /// Equally likely delays in steps, in rising order.
    ///
    /// `is_as_stored` rounds as format 1 did, since a checkpoint of that format fits no other rounding.
    pub fn delays(&self, is_as_stored: bool) -> Vec<u32> {
        let steps = |delay: f64| {
            if is_as_stored || self.delay_spread > 0.0 { (delay / STEP_MS).round() as u32 } else { whole_steps(delay) }
        };
        self.delay_quantiles().map(|delay| steps(delay).clamp(1, MAX_DELAY)).collect()
    }
}

/// How many inputs a target gets.
enum ConnectionRule {
    InDegree(u32),
    /// The number of inputs of each target, where only their total was given.
    Counted(Vec<u32>),
    Probability(f64),
}

/// Draws a projection's synapses onto any target. The same target always gets the same ones.
pub struct Sampler {
    pub targets: Range<u32>,
    sources: Range<u32>,
    rule: ConnectionRule,
    key: [u32; 2],
    /// Equally likely delays, in steps.
    delays: Vec<u32>,
    /// Equally likely weight codes.
    codes: Range<u32>,
}

impl Sampler {
    pub fn new(
        projection: &Projection,
        [sources, targets]: [Range<u32>; 2],
        delays: Vec<u32>,
        codes: Range<u32>,
        key: [u32; 2],
    ) -> Self {
        let rule = match (projection.synapses, projection.probability) {
            (Some(total), _) => {
                let mut counts = vec![0; targets.len()];
                // No neuron has this index, so these words are used for nothing else.
                let words = (0..total.div_ceil(2)).flat_map(|pair| threefry(key, [u32::MAX, pair]));
                for word in words.take(total as usize) {
                    counts[below(word, targets.len() as u32) as usize] += 1;
                }
                ConnectionRule::Counted(counts)
            }
            (_, Some(probability)) => ConnectionRule::Probability(probability),
            _ => ConnectionRule::InDegree(projection.in_degree.unwrap_or(0)),
        };
        Self { targets, sources, rule, key, delays, codes }
    }

    /// Picks a delay by the high bits of a random word and a weight code by the rest, and packs them.
    #[inline(always)]
    fn delay_and_code(&self, packing: Packing, word: u32) -> u32 {
        let delay = self.delays[below(word, self.delays.len() as u32) as usize];
        let code = self.codes.start + below(word << DELAY_QUANTILES.ilog2(), self.codes.len() as u32);
        packing.delay_and_code(delay, code)
    }

    /// Appends the source and the packed delay and code of each synapse onto `target`.
    #[inline(always)]
    pub fn append_inputs(&self, packing: Packing, target: u32, inputs: &mut Vec<[u32; 2]>) {
        let count = match &self.rule {
            ConnectionRule::InDegree(count) => *count,
            ConnectionRule::Counted(counts) => counts[(target - self.targets.start) as usize],
            ConnectionRule::Probability(probability) => {
                return self.append_bernoulli(packing, target, *probability, inputs);
            }
        };

        let first = inputs.len();
        inputs.resize(first + count as usize, [0; 2]);
        // The first loop has no lookup, and so compiles to SIMD.
        for (index, input) in inputs[first..].iter_mut().enumerate() {
            let [word, second_word] = threefry(self.key, [target, index as u32]);
            *input = [self.sources.start + below(word, self.sources.len() as u32), second_word];
        }
        for input in &mut inputs[first..] {
            input[1] = self.delay_and_code(packing, input[1]);
        }
    }

    /// Joins each source to `target` with this probability.
    ///
    /// The gaps between the chosen sources are geometric, so the work follows the synapses rather than the pairs.
    fn append_bernoulli(&self, packing: Packing, target: u32, probability: f64, inputs: &mut Vec<[u32; 2]>) {
        if probability <= 0.0 {
            return;
        }
        let log_of_miss = log1p(-probability);
        let mut source = f64::from(self.sources.start);
        for index in 0.. {
            let [word, second_word] = threefry(self.key, [target, index]);
            source += (log(unit(word)) / log_of_miss).floor();
            if source >= f64::from(self.sources.end) {
                return;
            }
            inputs.push([source as u32, self.delay_and_code(packing, second_word)]);
            source += 1.0;
        }
    }
}
