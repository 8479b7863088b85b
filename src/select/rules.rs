//! The Rules policy: comparing a workload's counts with the user's thresholds.

use std::fmt;

use super::{Backend, Rule, Situation, Thresholds};

/// While the GPU runs, a quantity that fluctuates may dip by this share before the GPU is given up.
const DEAD_BAND: f64 = 0.1;

/// Passing any one of these makes work a candidate for the GPU.
const SIZE_RULES: [Rule; 9] = [
    Rule::GpuMinParticles,
    Rule::GpuMinRows,
    Rule::GpuMinRowSteps,
    Rule::GpuMinNeurons,
    Rule::GpuMinSynapses,
    Rule::GpuMinElements,
    Rule::GpuMinMemoryBound,
    Rule::GpuMinMatrix,
    Rule::GpuMinBatch,
];
/// A candidate must pass each of these that applies to it.
const ACTIVITY_RULES: [Rule; 2] = [Rule::GpuMinFiringRate, Rule::GpuMinSpeedup];

/// One quantity held against its threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Check {
    pub rule: Rule,
    pub value: f64,
    pub threshold: f64,
    pub passed: bool,
}

impl Check {
    /// `None` where `rule` does not apply to the situation's work.
    pub(super) fn new(rule: Rule, situation: &Situation, thresholds: &Thresholds) -> Option<Self> {
        let value = situation.workload.value(rule, situation.batch_steps, situation.threads)?;
        let threshold = thresholds[rule];
        let passed = match rule {
            Rule::GpuMinParticles | Rule::GpuMinNeurons | Rule::GpuMinSynapses => value > threshold,
            Rule::GpuMinFiringRate | Rule::GpuMinSpeedup if situation.running == Some(Backend::Gpu) => {
                value >= threshold * (1.0 - DEAD_BAND)
            }
            _ => value >= threshold,
        };
        Some(Self { rule, value, threshold, passed })
    }
}

impl fmt::Display for Check {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let relation = match (self.passed, self.value.total_cmp(&self.threshold)) {
            (true, std::cmp::Ordering::Greater) => "is above",
            (true, std::cmp::Ordering::Equal) => "reaches",
            (true, std::cmp::Ordering::Less) => "is close to",
            (false, std::cmp::Ordering::Less) => "is below",
            (false, _) => "is not above",
        };
        let device = if self.rule == Rule::ParallelMinItems { "threads'" } else { "GPU's" };
        let (value, threshold) = (self.rule.format(self.value), self.rule.format(self.threshold));
        write!(
            formatter,
            "the {}, {value}, {relation} the {device} threshold of {threshold}",
            self.rule.spec().quantity
        )
    }
}

/// The check that settles whether the work belongs on the GPU; `None` for work that never does.
pub(super) fn gpu_check(situation: &Situation, thresholds: &Thresholds) -> Option<Check> {
    let check = |rule| Check::new(rule, situation, thresholds);
    let mut sizes = SIZE_RULES.into_iter().filter_map(check);
    let Some(candidate) = sizes.clone().find(|size| size.passed) else {
        return sizes.next();
    };
    let failed = ACTIVITY_RULES.into_iter().filter_map(check).find(|activity| !activity.passed);
    Some(failed.unwrap_or(candidate))
}
