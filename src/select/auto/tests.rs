//! Auto on synthetic traces of costs.

use Backend::{Gpu, Parallel, Serial};

use crate::select::{
    Auto, Backend, Estimate, GpuAvailability, PerBackend, Policy, Situation, Source, Thresholds, Workload, decide,
};

const BATCH_SECONDS: f64 = 0.02;
const PROBE_SECONDS: f64 = 0.04;
const SWITCH_SECONDS: f64 = 0.01;
const SEEDS: u64 = 20;

struct Outcome {
    /// When the run switched, and where to.
    switches: Vec<(f64, Backend)>,
    probes: Vec<Backend>,
    /// The run's time, divided by the time with the best backend of each moment, minus one.
    regret: f64,
}

/// Simulates a minute's run. `costs` gives each backend's true milliseconds per step at a time, and `reading` what the
/// n-th measurement makes of a true cost.
fn simulate(
    start: Backend,
    costs: impl Fn(f64) -> PerBackend<f64>,
    reading: impl Fn(u64, Backend, f64) -> f64,
) -> Outcome {
    simulate_with_profile([None; _], start, costs, reading)
}

/// Runs [`simulate`] on a machine whose profile holds `saved` milliseconds per step.
fn simulate_with_profile(
    saved: PerBackend<Option<f64>>,
    start: Backend,
    costs: impl Fn(f64) -> PerBackend<f64>,
    reading: impl Fn(u64, Backend, f64) -> f64,
) -> Outcome {
    let estimates = saved.map(|ms| ms.map(|ms| Estimate { seconds: ms / 1e3, source: Source::Profile, at: -1e4 }));
    let mut auto = Auto::new(estimates, SWITCH_SECONDS);
    let mut running = start;
    let allowed = [true; _];
    let mut outcome = Outcome { switches: Vec::new(), probes: Vec::new(), regret: 0.0 };
    let mut now = 0.0;
    let mut ideal = 0.0;

    for index in 0.. {
        if now > 60.0 {
            break;
        }
        let seconds = costs(now).map(|ms| ms / 1e3);
        let steps = (BATCH_SECONDS / seconds[running as usize]).ceil();
        now += steps * seconds[running as usize];
        ideal += steps * seconds.into_iter().fold(f64::INFINITY, f64::min);
        auto.observe(now, running, steps as u64, reading(2 * index, running, steps * seconds[running as usize]));

        if let Some(backend) = auto.next_probe(allowed) {
            now += PROBE_SECONDS;
            let found = reading(2 * index + 1, backend, seconds[backend as usize]);
            auto.record_probe(backend, Estimate { seconds: found, source: Source::Probe, at: now }, PROBE_SECONDS);
            outcome.probes.push(backend);
        }

        let next = auto.next_backend(running, allowed);
        if next != running {
            running = next;
            now += SWITCH_SECONDS;
            auto.record_switch(running, SWITCH_SECONDS, true);
            outcome.switches.push((now, running));
        }
    }
    Outcome { regret: now / ideal - 1.0, ..outcome }
}

fn exact(_: u64, _: Backend, seconds: f64) -> f64 {
    seconds
}

/// A reading that is off by up to 20% either way. One batch in 23 takes 30 times as long.
fn noisy(index: u64, _: Backend, seconds: f64) -> f64 {
    let random = xxhash_rust::xxh3::xxh3_64(&index.to_le_bytes());
    seconds * (0.8 + 0.4 * (random % 1000) as f64 / 1000.0) * if index % 46 == 20 { 30.0 } else { 1.0 }
}

fn destinations(outcome: &Outcome) -> Vec<Backend> {
    outcome.switches.iter().map(|(_, backend)| *backend).collect()
}

#[test]
fn a_clear_winner_is_found_at_once_and_far_slower_backends_are_not_probed() {
    let outcome = simulate(Parallel, |_| [40.0, 10.0, 0.1], exact);
    assert_eq!((destinations(&outcome), &outcome.probes), (vec![Gpu], &vec![Gpu]));
    assert!(outcome.switches[0].0 < 0.3 && outcome.regret < 0.01, "{}", outcome.regret);
}

#[test]
fn a_tie_never_switches_and_probes_take_one_percent() {
    let outcome = simulate(Parallel, |_| [1.0, 1.02, 0.98], exact);
    assert_eq!(outcome.switches, []);
    assert!((0.008..0.016).contains(&(outcome.probes.len() as f64 * PROBE_SECONDS / 60.0)), "{}", outcome.probes.len());
}

#[test]
fn a_small_speedup_is_taken_while_the_run_is_young() {
    let outcome = simulate(Serial, |_| [1.12, 1.5, 1.0], exact);
    assert!(destinations(&outcome) == [Gpu] && outcome.regret < 0.02, "{:?}", outcome.switches);
}

#[test]
fn noise_and_spikes_neither_unsettle_a_tie_nor_hide_a_winner() {
    for seed in 0..SEEDS {
        let tie =
            simulate(Parallel, |_| [1.0; 3], |index, backend, seconds| noisy(index + 46_000 * seed, backend, seconds));
        assert!(tie.switches.iter().all(|(at, _)| *at < 5.0) && tie.regret < 0.03, "seed {seed}: {:?}", tie.switches);
    }
    let winner = simulate(Gpu, |_| [0.5, 1.0, 1.0], noisy);
    assert_eq!(destinations(&winner).last(), Some(&Serial));
    assert!(winner.switches.len() <= 2 && winner.regret < 0.03, "{:?}", winner.switches);
}

#[test]
fn a_backend_that_slows_is_left() {
    let outcome = simulate(Gpu, |now| [8.0, 2.0, if now < 20.0 { 1.0 } else { 5.0 }], exact);
    assert_eq!(destinations(&outcome), [Parallel]);
    assert!((20.0..20.5).contains(&outcome.switches[0].0) && outcome.regret < 0.02);
}

#[test]
fn an_idle_backend_that_speeds_up_is_noticed() {
    let outcome = simulate(Parallel, |now| [80.0, 3.0, if now < 20.0 { 9.0 } else { 1.0 }], exact);
    assert_eq!(destinations(&outcome), [Gpu]);
    assert!((20.0..29.0).contains(&outcome.switches[0].0), "{:?}", outcome.switches);
}

#[test]
fn a_winner_that_is_probed_at_a_bad_moment_is_probed_again() {
    let outcome = simulate(Serial, |now| [1.5, if now < 0.3 { 2.0 } else { 1.0 }, 50.0], exact);
    assert!(destinations(&outcome) == [Parallel] && outcome.switches[0].0 < 1.0, "{:?}", outcome.switches);
}

#[test]
fn a_winner_that_was_saved_at_a_bad_moment_is_found_at_once() {
    let outcome = simulate_with_profile([1.8, 1.7, 3.0].map(Some), Parallel, |_| [1.8, 1.7, 1.0], exact);
    assert!(destinations(&outcome) == [Gpu] && outcome.switches[0].0 < 0.5, "{:?}", outcome.switches);
}

#[test]
fn a_winner_that_is_slow_to_wake_is_kept() {
    let costs = |now| [1.8, 1.9, if now < 0.25 { 6.0 } else { 1.0 }];
    assert_eq!(simulate_with_profile([1.8, 1.9, 1.0].map(Some), Gpu, costs, exact).switches, []);
}

#[test]
fn a_winner_that_is_left_in_a_slow_spell_is_soon_taken_back() {
    for slowed in [6.0, 30.0] {
        let outcome = simulate(Gpu, |now| [1.8, 1.9, if (20.0..20.8).contains(&now) { slowed } else { 1.0 }], exact);
        assert!(destinations(&outcome) == [Serial, Gpu] && outcome.switches[1].0 < 21.8, "{:?}", outcome.switches);
    }
}

#[test]
fn times_of_zero_do_not_make_a_backend_look_free() {
    let outcome = simulate(
        Gpu,
        |_| [4.0, 1.0, 3.0],
        |index, backend, seconds| if backend == Gpu && index % 8 > 0 { 0.0 } else { seconds },
    );
    assert_eq!(destinations(&outcome), [Parallel]);
}

#[test]
fn a_saved_estimate_sets_the_start_but_a_guess_does_not() {
    let known = |seconds, source| Some(Estimate { seconds, source, at: -1e4 });
    let with_gpu = |source| Auto::new([None, known(2.0, Source::Profile), known(1.0, source)], 0.0);
    assert_eq!(
        [Source::Profile, Source::Guess].map(|source| with_gpu(source).preferred(Parallel, [true; 3])),
        [Gpu, Parallel]
    );
    assert_eq!(with_gpu(Source::Profile).preferred(Parallel, [true, true, false]), Parallel);
}

#[test]
fn a_decision_gives_both_policies_choices_and_the_figures_behind_its_own() {
    let workload = Workload::Particles { count: 2000 };
    let situation = Situation { workload, batch_steps: 1, threads: 8, gpu: GpuAvailability::Hardware, running: None };
    let saved = [4e-3, 1.26e-3, 2e-4].map(|seconds| Some(Estimate { seconds, source: Source::Profile, at: -1.0 }));
    let [by_auto, by_rules] = [Policy::Auto, Policy::Rules]
        .map(|policy| decide(policy, &situation, &Thresholds::default(), &Auto::new(saved, 0.0)));
    assert_eq!([by_auto.backend, by_auto.by_rules, by_rules.backend, by_rules.by_auto], [Gpu, Parallel, Parallel, Gpu]);
    assert_eq!(by_auto.to_string(), "GPU runs because it is the fastest here, 6.3 times as fast as Parallel");

    let software = Situation { gpu: GpuAvailability::Software, ..situation };
    let barred = decide(Policy::Auto, &software, &Thresholds::default(), &Auto::new(saved, 0.0));
    assert_eq!(barred.to_string(), "Parallel runs because GPU, which seems faster, may not be chosen");
}
