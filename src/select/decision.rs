//! The decision, and the sentence that explains it.

use std::fmt;

use super::rules::{Check, gpu_check};
use super::{Backend, Policy, Rule, Thresholds, Workload};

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
    reason: Reason,
}

/// Chooses a backend. The caller has made sure that a forced one can run.
pub fn decide(policy: Policy, situation: &Situation, thresholds: &Thresholds) -> Decision {
    let (by_rules, reason) = apply_rules(situation, thresholds);
    Decision { backend: policy.forced().unwrap_or(by_rules), policy, by_rules, reason }
}

fn apply_rules(situation: &Situation, thresholds: &Thresholds) -> (Backend, Reason) {
    let too_few_items = situation.check(Rule::ParallelMinItems, thresholds).filter(|items| !items.passed);
    let cpu = if too_few_items.is_some() || situation.threads == 1 { Backend::Serial } else { Backend::Parallel };
    let gpu_allowed = match situation.gpu {
        GpuOffer::Hardware => true,
        GpuOffer::Software => thresholds[Rule::SoftwareGpu] != 0.0,
        GpuOffer::Unavailable => false,
    };
    match (gpu_check(situation, thresholds), too_few_items) {
        (Some(gpu), _) if gpu.passed && gpu_allowed => (Backend::Gpu, Reason::Threshold(gpu)),
        (Some(gpu), _) if gpu.passed => (cpu, Reason::GpuRuledOut(gpu, situation.gpu)),
        (_, Some(check)) | (Some(check), None) => (cpu, Reason::Threshold(check)),
        (None, None) => (cpu, Reason::HostBound),
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let backend = self.backend.label();
        match (self.policy, self.reason) {
            (Policy::Fixed(_), _) => write!(formatter, "{backend} runs because you chose it"),
            (Policy::Turn(_), _) => write!(formatter, "{backend} runs because it is next in the rotation"),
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

#[cfg(test)]
mod tests {
    use Backend::{Gpu, Parallel, Serial};
    use Workload::*;

    use super::*;

    fn situation(workload: Workload) -> Situation {
        Situation { workload, batch_steps: 1, threads: 8, gpu: GpuOffer::Hardware, running: None }
    }

    fn by_default(situation: Situation) -> Decision {
        decide(Policy::Rules, &situation, &Thresholds::default())
    }

    fn spiking(neurons: u64, synapses: u64, firing_rate: f64) -> Workload {
        Spiking(crate::select::Spiking { neurons, synapses, firing_rate, steps_per_ms: 10.0, dispatches_per_ms: 2.0 })
    }

    #[test]
    fn each_default_threshold_divides_the_backends() {
        let cases = [
            (Particles { count: 999 }, Serial),
            (Particles { count: 1000 }, Parallel),
            (Particles { count: 50_000 }, Parallel),
            (Particles { count: 50_001 }, Gpu),
            (Diffusion { rows: 8191 }, Parallel),
            (Diffusion { rows: 8192 }, Gpu),
            (spiking(500_000, 50_000_000, 0.02), Parallel),
            (spiking(500_001, 50_000_000, 0.02), Gpu),
            (spiking(500_000, 50_000_001, 0.02), Gpu),
            (spiking(600_000, 60_000_000, 0.0049), Parallel),
            (spiking(600_000, 60_000_000, 0.005), Gpu),
            (Vector { elements: 99_999 }, Parallel),
            (Vector { elements: 100_000 }, Gpu),
            (MemoryBound { elements: 15_999_999 }, Parallel),
            (MemoryBound { elements: 16_000_000 }, Gpu),
            (Matrix { side: 511 }, Parallel),
            (Matrix { side: 512 }, Gpu),
            (Batch { problems: 31, items: 5000 }, Parallel),
            (Batch { problems: 32, items: 5000 }, Gpu),
            (HostBound { items: 1 << 40 }, Parallel),
        ];
        for (workload, expected) in cases {
            assert_eq!(by_default(situation(workload)).backend, expected, "{workload:?}");
        }
    }

    #[test]
    fn a_long_batch_takes_few_rows_to_the_gpu() {
        let with_steps = |batch_steps| Situation { batch_steps, ..situation(Diffusion { rows: 2000 }) };
        assert_eq!(by_default(with_steps(99)).backend, Parallel);
        assert_eq!(by_default(with_steps(100)).backend, Gpu);
    }

    #[test]
    fn a_low_estimated_speedup_keeps_a_network_on_the_cpu() {
        let many_threads = Situation { threads: 128, ..situation(spiking(600_000, 60_000_000, 0.02)) };
        let decision = by_default(many_threads);
        assert_eq!(decision.backend, Parallel);
        assert!(decision.to_string().contains("estimated speed-up"), "{decision}");
    }

    #[test]
    fn a_rate_that_dips_just_under_its_threshold_does_not_leave_the_gpu() {
        let on_gpu = |rate| Situation { running: Some(Gpu), ..situation(spiking(600_000, 60_000_000, rate)) };
        assert_eq!(by_default(on_gpu(0.0046)).backend, Gpu);
        assert_eq!(by_default(on_gpu(0.0044)).backend, Parallel);
    }

    #[test]
    fn a_software_adapter_needs_permission_but_can_be_forced() {
        let software = Situation { gpu: GpuOffer::Software, ..situation(Particles { count: 60_000 }) };
        assert_eq!(
            by_default(software).to_string(),
            "Parallel runs because the only adapter is software, although the particle count, 60,000, \
             is above the GPU's threshold of 50,000"
        );
        let mut thresholds = Thresholds::default();
        let forced = decide(Policy::Fixed(Gpu), &software, &thresholds);
        assert_eq!((forced.backend, forced.by_rules), (Gpu, Parallel));
        thresholds[Rule::SoftwareGpu] = 1.0;
        assert_eq!(decide(Policy::Auto, &software, &thresholds).backend, Gpu);
    }
}
