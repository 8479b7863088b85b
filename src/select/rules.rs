//! The Rules policy: comparing a workload's counts with the user's thresholds.

#[cfg(test)]
mod tests;

use std::fmt;

use super::{Backend, GpuAvailability, Rule, Situation, Thresholds};

/// While the GPU runs, a quantity that fluctuates may dip by this fraction before the GPU is given up.
const DEAD_BAND: f64 = 0.1;

/// Passing any one of these rules makes work a candidate for the GPU.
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
/// A candidate for the GPU must pass each of these rules that applies to it.
const ACTIVITY_RULES: [Rule; 2] = [Rule::GpuMinFiringRate, Rule::GpuMinSpeedup];

/// The result of comparing one quantity with its threshold. Its `Display` is a clause that says so.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Check {
    pub rule: Rule,
    pub value: f64,
    pub threshold: f64,
    pub passed: bool,
}

/// Why the rules chose as they did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reason {
    /// This check settled the choice.
    Threshold(Check),
    /// The check asks for the GPU, which cannot be had.
    GpuRuledOut(Check, GpuAvailability),
    /// This class of work never leaves the CPU.
    HostBound,
}

impl Situation {
    /// Compares the work with the threshold of `rule`. Returns `None` where the rule does not apply to this work.
    pub fn check(&self, rule: Rule, thresholds: &Thresholds) -> Option<Check> {
        let value = self.workload.value(rule, self.batch_steps, self.threads)?;
        let threshold = thresholds[rule];
        let passed = match rule {
            Rule::GpuMinParticles | Rule::GpuMinNeurons | Rule::GpuMinSynapses => value > threshold,
            Rule::GpuMinFiringRate | Rule::GpuMinSpeedup if self.running == Some(Backend::Gpu) => {
                value >= threshold * (1.0 - DEAD_BAND)
            }
            _ => value >= threshold,
        };
        Some(Check { rule, value, threshold, passed })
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
        let device = if self.rule == Rule::ParallelMinItems { "threads" } else { "the GPU" };
        let value = self.rule.format(self.value);
        let threshold = self.rule.format(self.threshold);
        write!(
            formatter,
            "the {}, {value}, {relation} the threshold of {threshold} for {device}",
            self.rule.spec().quantity
        )
    }
}

/// The backend that the Rules policy chooses, and why.
pub(super) fn apply_rules(situation: &Situation, thresholds: &Thresholds) -> (Backend, Reason) {
    let too_few_items = situation.check(Rule::ParallelMinItems, thresholds).filter(|items| !items.passed);
    let cpu = if too_few_items.is_some() || situation.threads == 1 { Backend::Serial } else { Backend::Parallel };
    let is_gpu_allowed = situation.allowed(thresholds)[Backend::Gpu as usize];

    match (gpu_check(situation, thresholds), too_few_items) {
        (Some(gpu), _) if gpu.passed && is_gpu_allowed => (Backend::Gpu, Reason::Threshold(gpu)),
        (Some(gpu), _) if gpu.passed => (cpu, Reason::GpuRuledOut(gpu, situation.gpu)),
        (_, Some(check)) | (Some(check), None) => (cpu, Reason::Threshold(check)),
        (None, None) => (cpu, Reason::HostBound),
    }
}

/// The check that settles whether the work belongs on the GPU; `None` for work that never does.
fn gpu_check(situation: &Situation, thresholds: &Thresholds) -> Option<Check> {
    let check = |rule| situation.check(rule, thresholds);
    let mut size_checks = SIZE_RULES.into_iter().filter_map(check);
    let Some(passed_size) = size_checks.clone().find(|size| size.passed) else {
        return size_checks.next();
    };
    let failed_activity = ACTIVITY_RULES.into_iter().filter_map(check).find(|activity| !activity.passed);
    Some(failed_activity.unwrap_or(passed_size))
}
