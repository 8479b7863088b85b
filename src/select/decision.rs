//! The decision, and the sentence that explains it.

use std::fmt;

use super::rules::{Check, gpu_check};
use super::{Auto, Backend, Each, Estimate, Policy, Rule, Source, Thresholds, Workload};

/// Two backends are called level within this factor.
const LEVEL: f64 = 1.1;

/// Whether a GPU could take this work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GpuOffer {
    Hardware,
    Software,
    Unavailable,
}

/// Everything besides the thresholds that a decision depends on.
#[derive(Clone, Copy, Debug)]
pub struct Situation {
    pub workload: Workload,
    /// Steps that one submission is meant to hold.
    pub batch_steps: u64,
    pub threads: usize,
    pub gpu: GpuOffer,
    pub running: Option<Backend>,
}

impl Situation {
    /// `rule` held against this situation, if it applies.
    pub fn check(&self, rule: Rule, thresholds: &Thresholds) -> Option<Check> {
        Check::new(rule, self, thresholds)
    }

    /// The backends that a policy may choose.
    pub fn allowed(&self, thresholds: &Thresholds) -> Each<bool> {
        let gpu = match self.gpu {
            GpuOffer::Hardware => true,
            GpuOffer::Software => thresholds[Rule::SoftwareGpu] != 0.0,
            GpuOffer::Unavailable => false,
        };
        [true, self.threads > 1, gpu]
    }
}

/// Why the rules chose as they did.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Reason {
    /// The check that settled it.
    Threshold(Check),
    /// The check asks for the GPU, which cannot be had.
    GpuRuledOut(Check, GpuOffer),
    /// This class of work never leaves the CPU.
    HostBound,
}

/// A choice of backend. Its `Display` is the reason, as a sentence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decision {
    pub backend: Backend,
    pub policy: Policy,
    /// What the rules choose, whether or not they are in charge.
    pub by_rules: Backend,
    /// What Auto chooses, or would if it took over and moving were free.
    pub by_auto: Backend,
    pub estimates: Each<Option<Estimate>>,
    pub allowed: Each<bool>,
    reason: Reason,
}

/// Chooses a backend. The caller has made sure that a forced one can run.
pub fn decide(policy: Policy, situation: &Situation, thresholds: &Thresholds, auto: &Auto) -> Decision {
    let ((by_rules, reason), allowed) = (apply_rules(situation, thresholds), situation.allowed(thresholds));
    let by_auto = match situation.running {
        Some(running) if policy == Policy::Auto && allowed[running as usize] => auto.choice(running, allowed),
        _ => auto.favourite(by_rules, allowed),
    };
    let backend = policy.forced().unwrap_or(if policy == Policy::Auto { by_auto } else { by_rules });
    Decision { backend, policy, by_rules, by_auto, estimates: auto.estimates, allowed, reason }
}

fn apply_rules(situation: &Situation, thresholds: &Thresholds) -> (Backend, Reason) {
    let too_few_items = situation.check(Rule::ParallelMinItems, thresholds).filter(|items| !items.passed);
    let cpu = if too_few_items.is_some() || situation.threads == 1 { Backend::Serial } else { Backend::Parallel };
    let gpu_allowed = situation.allowed(thresholds)[Backend::Gpu as usize];
    match (gpu_check(situation, thresholds), too_few_items) {
        (Some(gpu), _) if gpu.passed && gpu_allowed => (Backend::Gpu, Reason::Threshold(gpu)),
        (Some(gpu), _) if gpu.passed => (cpu, Reason::GpuRuledOut(gpu, situation.gpu)),
        (_, Some(check)) | (Some(check), None) => (cpu, Reason::Threshold(check)),
        (None, None) => (cpu, Reason::HostBound),
    }
}

impl Decision {
    /// The chosen backend's estimate and that of its best allowed rival, where both are more than guesses.
    fn contest(&self) -> Option<(Estimate, Backend, Estimate)> {
        let known = |backend: Backend| {
            let estimate = self.estimates[backend as usize].filter(|_| self.allowed[backend as usize])?;
            (!estimate.is_guess()).then_some((backend, estimate))
        };
        let rivals = Backend::ALL.into_iter().filter(|backend| *backend != self.backend).filter_map(known);
        let (rival, estimate) = rivals.min_by(|a, b| a.1.seconds.total_cmp(&b.1.seconds))?;
        Some((known(self.backend)?.1, rival, estimate))
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let backend = self.backend.label();
        if let Some((own, rival, other)) = self.contest().filter(|_| self.policy == Policy::Auto) {
            let (lead, rival) = (other.seconds / own.seconds, rival.label());
            let bound = if other.source == Source::LowerBound { "over " } else { "" };
            // The plot also shows a backend that Auto may not choose.
            let is_faster = |backend: &Backend| {
                let estimate = self.estimates[*backend as usize].filter(|estimate| !estimate.is_guess());
                !self.allowed[*backend as usize] && estimate.is_some_and(|estimate| estimate.seconds < own.seconds)
            };
            return if let Some(barred) = Backend::ALL.into_iter().find(is_faster) {
                write!(formatter, "{backend} runs because {}, which seems faster, is ruled out", barred.label())
            } else if lead >= LEVEL {
                write!(
                    formatter,
                    "{backend} runs because it is the fastest here, {bound}{lead:.1} times as fast as {rival}"
                )
            } else if other.source == Source::LowerBound {
                write!(formatter, "{backend} runs because {rival} is not known to be faster")
            } else if lead > 1.0 / LEVEL {
                write!(formatter, "{backend} runs because {rival} is within a tenth of its speed")
            } else {
                write!(formatter, "{backend} runs until a move pays; {rival} seems {:.1} times as fast", 1.0 / lead)
            };
        }
        match (self.policy, self.reason) {
            (Policy::Fixed(_), _) => write!(formatter, "{backend} runs because you chose it"),
            (Policy::Turn(_), _) => write!(formatter, "{backend} runs because it is next in the rotation"),
            _ if self.backend != self.by_rules => write!(formatter, "{backend} runs until the others have been timed"),
            (_, Reason::Threshold(check)) => write!(formatter, "{backend} runs because {check}"),
            (_, Reason::GpuRuledOut(check, GpuOffer::Software)) => {
                write!(formatter, "{backend} runs because the only adapter is software, although {check}")
            }
            (_, Reason::GpuRuledOut(check, _)) => {
                write!(formatter, "{backend} runs because the GPU is unavailable, although {check}")
            }
            (_, Reason::HostBound) => write!(formatter, "{backend} runs because this kind of work stays on the CPU"),
        }
    }
}
