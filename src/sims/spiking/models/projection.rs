//! Random synapses from one population to another.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use libm::{erfc, log, log1p};
use serde::Deserialize;

use super::cells::check_range;
use crate::numerics::random::{below, threefry, unit};
use crate::numerics::roots::bisect;
use crate::sims::spiking::blueprint::{STEP_MS, whole_steps};
use crate::sims::spiking::engine::wiring::{LONGEST_DELAY, Packing};

/// A delay is one of so many equally likely quantiles.
const DELAY_QUANTILES: usize = 1 << 12;
/// No neuron is taken to have more inputs than their mean and so many standard deviations.
const RAREST_DEVIATION: f64 = 10.0;

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Projection {
    pub from: String,
    pub to: String,
    /// One of these three is set: so many inputs for each target, with repeats;
    pub in_degree: Option<u32>,
    /// each pair with this probability;
    pub probability: Option<f64>,
    /// or so many synapses in all, between random pairs.
    pub synapses: Option<u32>,
    /// Negative inhibits. `g` multiplies those.
    pub weight: f64,
    /// In ms.
    pub delay: f64,
    /// Standard deviations, as shares of the mean. The normal distributions are cut at zero and at half a step.
    #[serde(default)]
    pub weight_spread: f64,
    #[serde(default)]
    pub delay_spread: f64,
}

/// `count` equally likely values of a normal distribution round 1, without what lies below `least`.
pub fn quantiles(spread: f64, least: f64, count: usize) -> Vec<f64> {
    const HALVINGS: usize = 40;
    if spread == 0.0 {
        return vec![1.0];
    }
    let share_above = |value: f64| erfc((value - 1.0) / spread / std::f64::consts::SQRT_2);
    let quantile = |index: usize| {
        let wanted = share_above(least) * (1.0 - (index as f64 + 0.5) / count as f64);
        bisect([least, 1.0 + RAREST_DEVIATION * spread], HALVINGS, f64::midpoint, |value| share_above(value) <= wanted)
            [1]
    };
    (0..count).map(quantile).collect()
}

impl Projection {
    pub fn check(&self) -> Result<()> {
        match (self.in_degree, self.probability, self.synapses) {
            (Some(_), None, None) | (None, None, Some(_)) => {}
            (None, Some(probability), None) => check_range("probability", probability, [0.0, 1.0])?,
            _ => bail!("it needs one of in_degree, probability and synapses"),
        }
        check_range("weight", self.weight, [-1e6, 1e6])?;
        check_range("weight_spread", self.weight_spread, [0.0, 2.0])?;
        check_range("delay_spread", self.delay_spread, [0.0, 2.0])?;
        check_range("delay", self.delay, [STEP_MS, f64::from(LONGEST_DELAY) * STEP_MS])
    }

    pub fn mean_inputs(&self, sources: usize, targets: usize) -> f64 {
        let (fixed, total) = (self.in_degree.unwrap_or(0), self.synapses.unwrap_or(0));
        f64::from(fixed) + f64::from(total) / targets as f64 + self.probability.unwrap_or(0.0) * sources as f64
    }

    /// No target has more.
    pub fn most_inputs(&self, sources: usize, targets: usize) -> f64 {
        let mean = self.mean_inputs(sources, targets);
        let certain = self.in_degree.or(self.synapses).map_or(sources as f64, f64::from);
        (mean + RAREST_DEVIATION * (mean.sqrt() + 1.0)).min(certain)
    }

    /// Equally likely delays in ms, in rising order.
    fn delay_quantiles(&self) -> impl Iterator<Item = f64> {
        quantiles(self.delay_spread, 0.5 * STEP_MS / self.delay, DELAY_QUANTILES)
            .into_iter()
            .map(|share| share * self.delay)
    }

    /// Fails if the spread of its delays passes the longest that there can be.
    pub fn check_longest_delay(&self) -> Result<()> {
        let longest = self.delay_quantiles().last().unwrap_or(self.delay);
        ensure!(
            whole_steps(longest) <= LONGEST_DELAY,
            "its delays spread up to {longest:.1} ms, but the limit is {}; lower delay or delay_spread",
            f64::from(LONGEST_DELAY) * STEP_MS
        );
        Ok(())
    }

    /// Equally likely delays in steps, in rising order. A checkpoint of format 1 fits only its own rounding.
    pub fn delays(&self, is_as_stored: bool) -> Vec<u32> {
        let steps = |delay: f64| {
            if is_as_stored || self.delay_spread > 0.0 { (delay / STEP_MS).round() as u32 } else { whole_steps(delay) }
        };
        self.delay_quantiles().map(|delay| steps(delay).clamp(1, LONGEST_DELAY)).collect()
    }
}

enum Rule {
    InDegree(u32),
    /// The inputs of each target.
    Counted(Vec<u32>),
    Probability(f64),
}

/// Gives the inputs of any target, as a function of the seed.
pub struct Draw {
    pub targets: Range<u32>,
    sources: Range<u32>,
    rule: Rule,
    key: [u32; 2],
    delays: Vec<u32>,
    /// Equally likely.
    codes: Range<u32>,
}

impl Draw {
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
                // No neuron has this number, so these words are used for nothing else.
                let words = (0..total.div_ceil(2)).flat_map(|pair| threefry(key, [u32::MAX, pair]));
                words.take(total as usize).for_each(|word| counts[below(word, targets.len() as u32) as usize] += 1);
                Rule::Counted(counts)
            }
            (_, Some(probability)) => Rule::Probability(probability),
            _ => Rule::InDegree(projection.in_degree.unwrap_or(0)),
        };
        Self { targets, sources, rule, key, delays, codes }
    }

    #[inline(always)]
    fn traits(&self, packing: Packing, word: u32) -> u32 {
        let delay = self.delays[below(word, self.delays.len() as u32) as usize];
        packing.traits(delay, self.codes.start + below(word << DELAY_QUANTILES.ilog2(), self.codes.len() as u32))
    }

    /// Appends the source and the traits of each synapse onto `target`.
    #[inline(always)]
    pub fn append_inputs(&self, packing: Packing, target: u32, inputs: &mut Vec<[u32; 2]>) {
        let count = match &self.rule {
            Rule::InDegree(count) => *count,
            Rule::Counted(counts) => counts[(target - self.targets.start) as usize],
            Rule::Probability(probability) => return self.append_by_chance(packing, target, *probability, inputs),
        };
        let first = inputs.len();
        inputs.resize(first + count as usize, [0; 2]);
        // The first loop has no lookup, and so compiles to SIMD.
        for (index, input) in inputs[first..].iter_mut().enumerate() {
            let [word, spare] = threefry(self.key, [target, index as u32]);
            *input = [self.sources.start + below(word, self.sources.len() as u32), spare];
        }
        inputs[first..].iter_mut().for_each(|input| input[1] = self.traits(packing, input[1]));
    }

    /// The gaps between the chosen sources are geometric, so the work follows the synapses rather than the pairs.
    fn append_by_chance(&self, packing: Packing, target: u32, probability: f64, inputs: &mut Vec<[u32; 2]>) {
        let (mut source, per_gap) = (f64::from(self.sources.start), log1p(-probability));
        for index in (0..).take_while(|_| probability > 0.0) {
            let [word, spare] = threefry(self.key, [target, index]);
            source += (log(unit(word)) / per_gap).floor();
            if source >= f64::from(self.sources.end) {
                return;
            }
            inputs.push([source as u32, self.traits(packing, spare)]);
            source += 1.0;
        }
    }
}
