//! Each row of the table of rules, on both sides of its threshold.

use Backend::{Gpu, Parallel, Serial};
use Workload::*;

use crate::select::{Auto, Backend, Decision, GpuAvailability, Policy, Rule, Situation, Thresholds, Workload, decide};

fn situation(workload: Workload) -> Situation {
    Situation { workload, batch_steps: 1, threads: 8, gpu: GpuAvailability::Hardware, running: None }
}

fn unmeasured_auto() -> Auto {
    Auto::new([None; _], 0.0)
}

fn decide_by_default_rules(situation: Situation) -> Decision {
    decide(Policy::Rules, &situation, &Thresholds::default(), &unmeasured_auto())
}

fn spiking(neurons: u64, synapses: u64, firing_rate: f64) -> Workload {
    Spiking(crate::select::Spiking { neurons, synapses, firing_rate, steps_per_ms: 10.0, dispatches_per_ms: 2.0 })
}

/// Asserts that the default thresholds take the first workload to `below`, and the second to `above`.
fn assert_threshold_between([first, second]: [Workload; 2], below: Backend, above: Backend) {
    assert_eq!([first, second].map(|workload| decide_by_default_rules(situation(workload)).backend), [below, above]);
}

#[test]
fn threads_start_at_their_item_count() {
    assert_threshold_between([999, 1000].map(|count| Particles { count }), Serial, Parallel);
}

#[test]
fn particles_go_to_the_gpu_above_their_count() {
    assert_threshold_between([50_000, 50_001].map(|count| Particles { count }), Parallel, Gpu);
}

#[test]
fn diffusion_goes_to_the_gpu_from_its_rows() {
    assert_threshold_between([8191, 8192].map(|rows| Diffusion { rows }), Parallel, Gpu);
}

#[test]
fn a_network_is_a_candidate_above_its_neurons_or_its_synapses() {
    assert_threshold_between([500_000, 500_001].map(|neurons| spiking(neurons, 50_000_000, 0.02)), Parallel, Gpu);
    assert_threshold_between([50_000_000, 50_000_001].map(|synapses| spiking(500_000, synapses, 0.02)), Parallel, Gpu);
}

#[test]
fn a_candidate_must_fire_enough() {
    assert_threshold_between([0.0049, 0.005].map(|rate| spiking(600_000, 60_000_000, rate)), Parallel, Gpu);
}

#[test]
fn arithmetic_on_vectors_goes_to_the_gpu_from_its_length() {
    assert_threshold_between([99_999, 100_000].map(|elements| Vector { elements }), Parallel, Gpu);
}

#[test]
fn copies_go_to_the_gpu_from_their_length() {
    assert_threshold_between([15_999_999, 16_000_000].map(|elements| MemoryBound { elements }), Parallel, Gpu);
}

#[test]
fn a_matrix_goes_to_the_gpu_from_its_side_and_a_batch_from_its_count() {
    assert_threshold_between([511, 512].map(|side| Matrix { side }), Parallel, Gpu);
    assert_threshold_between([31, 32].map(|problems| Batch { problems, items: 5000 }), Parallel, Gpu);
}

#[test]
fn streamed_work_stays_on_the_cpu_at_any_size() {
    assert_threshold_between([1, 1 << 40].map(|items| HostBound { items }), Serial, Parallel);
}

#[test]
fn a_long_batch_takes_few_rows_to_the_gpu() {
    let with_steps = |batch_steps| Situation { batch_steps, ..situation(Diffusion { rows: 2000 }) };
    assert_eq!(decide_by_default_rules(with_steps(99)).backend, Parallel);
    assert_eq!(decide_by_default_rules(with_steps(100)).backend, Gpu);
}

#[test]
fn a_low_estimated_speedup_keeps_a_network_on_the_cpu() {
    let many_threads = Situation { threads: 128, ..situation(spiking(600_000, 60_000_000, 0.02)) };
    let decision = decide_by_default_rules(many_threads);
    assert_eq!(decision.backend, Parallel);
    assert!(decision.to_string().contains("expected speed-up"), "{decision}");

    let mut thresholds = Thresholds::default();
    let estimated = many_threads.check(Rule::GpuMinSpeedup, &thresholds).unwrap().value;
    for (threshold, expected) in [(estimated + 0.01, Parallel), (estimated, Gpu)] {
        thresholds[Rule::GpuMinSpeedup] = threshold;
        assert_eq!(decide(Policy::Rules, &many_threads, &thresholds, &unmeasured_auto()).backend, expected);
    }
}

#[test]
fn a_rate_that_dips_just_under_its_threshold_does_not_leave_the_gpu() {
    let on_gpu = |rate| Situation { running: Some(Gpu), ..situation(spiking(600_000, 60_000_000, rate)) };
    assert_eq!(decide_by_default_rules(on_gpu(0.0046)).backend, Gpu);
    assert_eq!(decide_by_default_rules(on_gpu(0.0044)).backend, Parallel);
}

#[test]
fn a_software_adapter_needs_permission_but_can_be_forced() {
    let software = Situation { gpu: GpuAvailability::Software, ..situation(Particles { count: 60_000 }) };
    assert_eq!(
        decide_by_default_rules(software).to_string(),
        "Parallel runs because the only adapter is software, although the number of particles, 60,000, \
         is above the threshold of 50,000 for the GPU"
    );
    let mut thresholds = Thresholds::default();
    let forced = decide(Policy::Fixed(Gpu), &software, &thresholds, &unmeasured_auto());
    assert_eq!((forced.backend, forced.by_rules), (Gpu, Parallel));
    thresholds[Rule::SoftwareGpu] = 1.0;
    assert_eq!(decide(Policy::Auto, &software, &thresholds, &unmeasured_auto()).backend, Gpu);
}
