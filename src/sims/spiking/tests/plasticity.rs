//! Conductances, AdEx and plastic projections in networks that a scene file declares.

use super::helpers::{assert_backends_agree, custom_scene, layout_scene, one_synapse, wiring_csv};
use crate::model::Goal;
use crate::select::Backend;
use crate::sims::spiking::validate::harness::{network_harness, network_scene};
use crate::validation::{TestHarness, Validation};

const CONDUCTANCES: &str =
    "rest = -60, reset = -60, threshold = -50, tau_syn = 5, reversal_excitatory = 0, reversal_inhibitory = -80";
const ADEX: &str = "rest = -70, reset = -58, threshold = -50, adex = { a = 2, b = 60, tau_w = 100, delta_t = 2 }";

fn run(harness: &TestHarness, seconds: f64) -> TestHarness {
    let (start, _) = harness.run(&Validation::CPU, Backend::Serial, Goal::time(seconds)).unwrap();
    TestHarness { start, ..TestHarness::new(harness.setup.clone(), &harness.params) }
}

#[test]
fn every_new_neuron_and_synapse_fires_the_same_on_every_backend_in_trials_with_a_control() {
    let scene = custom_scene(&format!(
        "params = {{ trials = 2, control = 'unsilenced', g = 1.3 }}
        [layout]
        populations = [
            {{ name = 'in', neurons = 8200, fires_at = 100 }},
            {{ name = 'cond', neurons = 131, leak_conductance = 10, {CONDUCTANCES}, initial_excitatory.normal = [20, 9] }},
            {{ name = 'jumps', neurons = 70, leak_conductance = 10, {ADEX}, current = 600 }},
            {{ name = 'currents', neurons = 70, leak_conductance = 10, {ADEX}, tau_syn = 3, tau_inhibitory = 7 }},
            {{ name = 'both', neurons = 70, leak_conductance = 10, {ADEX}, tau_syn = 3, \
               reversal_excitatory = 0, reversal_inhibitory = -80 }},
        ]
        projections = [
            {{ from = 'in', to = 'cond', in_degree = 40, weight = 2, weight_spread = 0.2, delay = 1, delay_spread = 0.3, stdp = {{}} }},
            {{ from = 'in', to = 'currents', in_degree = 40, weight = 300, delay = 0.5, short_term = {{ U = 0.4, recovery = 20 }} }},
            {{ from = 'in', to = 'both', in_degree = 40, weight = 4, delay = 2 }},
            {{ from = 'cond', to = 'jumps', in_degree = 9, weight = -0.2, delay = 1, stdp.a_plus = 0.1, \
               short_term = {{ U = 0.1, recovery = 50, facilitation = 90 }} }},
            {{ from = 'both', to = 'cond', in_degree = 9, weight = -3, delay = 1 }},
        ]
        stimuli = [{{ population = 'both', current = 200, start = 0.0033, stop = 0.02 }}]
        silenced = [{{ population = 'cond', start = 0.0101, stop = 0.03 }}]"
    ));
    let harness = TestHarness::build(&scene.unwrap()).unwrap();
    assert_backends_agree("plastic", &harness);
    let metrics = harness.metrics(&run(&harness, 0.04).start);
    assert!(
        metrics["population_rates_hz"].as_object().unwrap().values().all(|rate| rate.as_f64() > Some(5.0)),
        "{metrics:?}"
    );
}

#[test]
fn any_two_of_capacitance_leak_conductance_and_tau_m_give_the_same_cell() {
    let end = |keys: &str| {
        run(&one_synapse(&format!("{CONDUCTANCES}, {keys}"), "weight = 6, delay = 1").unwrap(), 0.01).start
    };
    let expected = end("leak_conductance = 10, capacitance = 150");
    assert!(end("leak_conductance = 10, tau_m = 15") == expected);
    assert!(end("leak_conductance = 10, tau_m = 15, capacitance = 150") == expected);
    assert!(end("leak_conductance = 10") != expected);
}

#[test]
fn a_silenced_source_teaches_nothing_and_a_silenced_target_still_learns() {
    let weight = |silenced: &str| {
        let scene = layout_scene(&format!(
            "populations = [{{ name = 'a', neurons = 1 }}, {{ name = 'b', neurons = 1 }}]
            projections = [{{ from = 'a', to = 'b', in_degree = 1, weight = 1, delay = 1, stdp = {{}} }}]
            stimuli = [{{ neurons = [0], times = [0.01] }}, {{ neurons = [1], times = [0.03] }}]
            silenced = [{silenced}]"
        ));
        let wiring = wiring_csv(&run(&TestHarness::build(&scene.unwrap()).unwrap(), 0.05));
        wiring.lines().nth(1).unwrap().split(',').nth(2).unwrap().parse::<f64>().unwrap()
    };
    assert_eq!(weight("0"), 1.0);
    assert!((weight("1") - (1.0 + 0.02 / std::f64::consts::E)).abs() < 1e-5);
}

#[test]
fn a_weight_that_learns_stops_at_zero_and_at_its_limit() {
    let weights = |pre: &str, post: &str| {
        let scene = layout_scene(&format!(
            "populations = [{{ name = 'a', neurons = 1 }}, {{ name = 'b', neurons = 1 }}]
            projections = [{{ from = 'a', to = 'b', in_degree = 1, weight = -0.1, delay = 1, stdp = {{ a_plus = 1, a_minus = 1 }} }}]
            stimuli = [{{ neurons = [0], times = [{pre}] }}, {{ neurons = [1], times = [{post}] }}]"
        ));
        wiring_csv(&run(&TestHarness::build(&scene.unwrap()).unwrap(), 0.02))
    };
    assert!(weights("0.01", "0.011").ends_with("0,1,-0.2,1.0\n"));
    assert!(weights("0.011", "0.01").ends_with("0,1,0.0,1.0\n"));
}

#[test]
fn a_network_whose_activity_dies_out_says_so_and_the_built_in_one_lasts() {
    let warnings =
        |harness: &TestHarness| harness.setup.analysis().verdict(&run(harness, 1.0).start, &harness.params).warnings;
    assert_eq!(warnings(&network_harness("coba", None, &[]).unwrap()), [""; 0]);
    let mut scene = network_scene("coba", &[]).unwrap();
    scene.seed = 1;
    assert!(warnings(&TestHarness::build(&scene).unwrap())[0].starts_with("the activity died out at 0.022 s"));
}

#[test]
fn a_likely_slip_of_units_or_signs_gives_a_warning() {
    let warnings = |target: &str, plasticity: &str| {
        let harness = one_synapse(target, &format!("{plasticity} weight = 1, delay = 1")).unwrap();
        harness.setup.description().input.warnings.concat()
    };
    assert_eq!(warnings("", "stdp = {}, short_term = { U = 0.5, recovery = 800 },"), "");
    for (target, plasticity, warning) in [
        ("rest = -65", "", "threshold and reset are still"),
        ("rest = -0.065, reset = -0.065, threshold = -0.05", "", "look like volts"),
        ("capacitance = 0.2, tau_syn = 5", "", "looks like nF"),
        ("refractory = 0.002", "", "became 0"),
        ("", "short_term = { U = 0.5, recovery = 0.8 },", "looks like seconds"),
        ("", "stdp.a_minus = -0.01,", "every pair strengthens"),
    ] {
        assert!(warnings(target, plasticity).contains(warning), "{target}{plasticity}");
    }
}

#[test]
fn a_mistake_in_the_new_keys_is_named() {
    let plain = "weight = 1, delay = 1";
    let with_leak = |keys: &str| format!("leak_conductance = 10, {keys}");
    for (target, synapse, cause) in [
        (with_leak("tau_syn = 5"), plain, "need all of leak_conductance, reversal_excitatory"),
        (CONDUCTANCES.to_owned(), plain, "need all of leak_conductance"),
        (with_leak("tau_m = 20, capacitance = 100"), plain, "capacitance over leak_conductance is 10"),
        (ADEX.to_owned(), plain, "adex needs leak_conductance"),
        (with_leak("adex = { a = 2, b = 0, tau_w = 30, delta_t = 2 }"), plain, "must lie below adex's peak"),
        (with_leak(&ADEX.replace("delta_t = 2", "delta_t = 0")), plain, "adex's delta_t is 0"),
        (with_leak(&ADEX.replace("b = 60, ", "")), plain, "missing field `b`"),
        ("initial_excitatory.uniform = [0, 1]".to_owned(), plain, "needs conductance synapses"),
        (with_leak("tau_syn = 5, reversal_excitatory = -80, reversal_inhibitory = 0"), plain, "must lie above"),
        ("tau_m = 0.02".to_owned(), plain, "from 0.15 to 10000 ms"),
        (String::new(), "weight = 1, delay = 1, stdp = true", "expected a table, which may be {}"),
        (with_leak(CONDUCTANCES), "weight = 1e5, delay = 1", "nS in one step"),
        (String::new(), "weight = 1, delay = 1, stdp.max_weight = 0.5", "at least as strong"),
        (String::new(), "weight = -1, delay = 1, stdp.max_weight = 2", "must have their sign"),
        (String::new(), "weight = 0, delay = 1, stdp = {}", "needs a max_weight"),
        ("tau_syn = 5".to_owned(), "weight = 0.01, delay = 1, stdp = {}", "a_plus is 0.01, but with this max_weight"),
        (String::new(), "weight = 1, delay = 1, short_term = { utilisation = 2, recovery = 1 }", "utilisation is 2"),
    ] {
        let error = format!("{:#}", one_synapse(&target, synapse).err().unwrap());
        assert!(error.contains(cause), "{error}");
    }
}
