//! Networks that a scene file declares: what they wire, and what is refused rather than replaced.

use super::helpers::{
    assert_backends_agree, in_pool, layout_scene, network_setup, one_synapse, wiring_csv, with_table,
};
use crate::model::Goal;
use crate::select::Backend;
use crate::sims::spiking::models::custom;
use crate::validation::{TestHarness, Validation};

#[test]
fn a_declared_network_may_mix_every_kind_of_neuron() {
    let layout = "populations = [
        { name = 'in', neurons = 70, fires_at = 400 },
        { name = 'jump', neurons = 301, drive_rate = 9000, drive_weight = 0.1, initial.uniform = [0, 20] },
        { name = 'flow', neurons = 99, tau_syn = 20, tau_inhibitory = 3, current = 15 },
        { name = 'izh', neurons = 30, izhikevich = [0.02, 0.2, -65, 8], current = 10 },
    ]
    projections = [
        { from = 'in', to = 'flow', probability = 0.5, weight = 2, weight_spread = 0.5, delay = 1, delay_spread = 0.4 },
        { from = 'flow', to = 'jump', in_degree = 20, weight = -1, delay = 3.3 },
        { from = 'jump', to = 'izh', synapses = 900, weight = 1, delay = 0.2 },
    ]";
    let harness = TestHarness::build(&layout_scene(layout).unwrap()).unwrap();
    assert_eq!(harness.setup.description().size, 500);
    assert_backends_agree("mixed", &harness);
    let jumping_rate = |g| {
        let mut scene = layout_scene(layout).unwrap();
        scene.set("g", g).unwrap();
        let harness = TestHarness::build(&scene).unwrap();
        let (state, _) = harness.run(&Validation::CPU, Backend::Serial, Goal::time(1.0)).unwrap();
        harness.metrics(&state)["population_rates_hz"]["jump"].as_f64().unwrap()
    };
    assert!(jumping_rate("0") > 1.0 && jumping_rate("2") == 0.0);
}

#[test]
fn a_mistake_in_a_declared_network_is_named() {
    let with_projection =
        |rest: &str| format!("populations = [{{ name = 'a', neurons = 9 }}]\nprojections = [{{ from = 'a', {rest} }}]");
    for (layout, message) in [
        (String::new(), "needs 1 to 256 `populations`"),
        ("populations = [{ name = 'a' }]".to_owned(), "population \"a\": it needs `neurons`"),
        (
            "populations = [{ name = 'a', neurons = 1, tau = 3 }]".to_owned(),
            "population 1 of [layout], unknown field `tau`",
        ),
        ("populations = [{ name = 'a', neurons = 1, fires_at = 9, tau_m = 3 }]".to_owned(), "do not apply"),
        (
            "populations = [{ name = 'a', neurons = 1, tau_m = nan }]".to_owned(),
            "tau_m is NaN, but must be from 0.15 to 10000",
        ),
        (with_projection("to = 'b', in_degree = 1, weight = 1, delay = 1"), "unknown population \"b\""),
        (with_projection("to = 'a', weight = 1, delay = 1"), "one of in_degree, probability and synapses"),
        (with_projection("to = 'a', in_degree = 1, weight = 1, delay = 0"), "delay is 0"),
        (with_projection("to = 'a', in_degree = 99, weight = -9, delay = 1"), "by over a volt in one step"),
    ] {
        let error = format!("{:#}", layout_scene(&layout).and_then(|scene| TestHarness::build(&scene)).err().unwrap());
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn each_rule_wires_as_it_says_at_any_thread_count() {
    let scene = layout_scene(
        "populations = [{ name = 'a', neurons = 400 }, { name = 'b', neurons = 103 }, { name = 'c', neurons = 50 }]
        projections = [
            { from = 'a', to = 'a', in_degree = 40, weight = 1, delay = 1 },
            { from = 'b', to = 'a', probability = 1, weight = 1, delay = 1 },
            { from = 'a', to = 'b', synapses = 777, weight = 1, delay = 1 },
            { from = 'a', to = 'c', probability = 0.25, weight = 1, delay = 1 },
        ]",
    )
    .unwrap();
    let setups = [1, 5].map(|threads| in_pool(threads, || network_setup(custom::circuit(&scene).unwrap(), &scene)));
    let [wiring, other] = setups.each_ref().map(|setup| &setup.network().wiring);
    assert_eq!(wiring.row_starts, other.row_starts);
    assert_eq!(wiring.synapses, other.synapses);

    // For each neuron, its inputs from `a` and those from the other populations.
    let mut inputs = [[0; 2]; 553];
    for source in 0..553 {
        for &word in &wiring.synapses[wiring.row(source)] {
            inputs[wiring.packing.target(word) as usize][usize::from(source >= 400)] += 1;
        }
    }
    let from_a = |targets: &[[i32; 2]]| targets.iter().map(|counts| counts[0]).sum::<i32>();
    assert_eq!(inputs[..400], [[40, 103]; 400]);
    assert_eq!(from_a(&inputs[400..503]), 777);
    // Four standard deviations of the binomial count.
    assert!((from_a(&inputs[503..]) - 5000).abs() < 245);
}

#[test]
fn half_a_step_rounds_up_in_a_layout_as_in_a_table_and_says_so() {
    for tenths in 1..40 {
        let delay = format!("{}.{}5", tenths / 10, tenths % 10);
        let layout = one_synapse("", &format!("weight = 1, delay = {delay}")).unwrap();
        let table = with_table(&format!("source,target,weight,delay\n0,1,1,{delay}"), "", TestHarness::build).unwrap();
        for harness in [layout, table] {
            assert!(
                wiring_csv(&harness).ends_with(&format!(",{:?}\n", (tenths + 1) as f32 / 10.0)),
                "{delay}: {}",
                wiring_csv(&harness)
            );
            assert!(
                harness
                    .setup
                    .description()
                    .input
                    .warnings
                    .iter()
                    .any(|warning| warning.contains("rounded to the step"))
            );
        }
    }
}

#[test]
fn a_layouts_value_past_a_limit_is_refused_by_name() {
    for (target, synapse, cause) in [
        ("", "weight = 1, delay = 80, delay_spread = 0.3", "lower delay or delay_spread"),
        ("tau_syn = 5", "weight = 1e-4, delay = 1", "weight is 0.0001, but must be 0 or at least"),
        ("initial.normal = [0, 100]", "weight = 1, delay = 1", "initial has a deviation of 100"),
        ("initial.normal = [0, -1]", "weight = 1, delay = 1", "initial has a deviation of -1"),
        ("drive_rate = 5, drive_weight = 1e-7", "weight = 1, delay = 1", "drive_weight is"),
    ] {
        let error = one_synapse(target, synapse).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
