//! Every backend fires the same spikes.

use super::helpers::assert_backends_agree;
use crate::gpu::testing::gpus;
use crate::model::Goal;
use crate::select::Backend;
use crate::sims::spiking::validate::harness::network_harness;
use crate::validation::Validation;

#[test]
fn spikes_do_not_depend_on_the_backend_or_the_batches() {
    let cases: [(_, _, &[_]); 11] = [
        ("brunel", 1111, &[("settle", "0.01")]),
        // With no inhibition, neurons fire as often as they can and fill every buffer.
        ("brunel", 1111, &[("eta", "8"), ("g", "0")]),
        ("cuba", 9001, &[]),
        ("coba", 9001, &[("eta", "5")]),
        ("adex", 2001, &[]),
        ("short-term", 9001, &[("eta", "1.5"), ("trials", "2")]),
        ("microcircuit", 3000, &[]),
        ("izhikevich", 2000, &[]),
        ("stdp", 9001, &[("eta", "3"), ("a_plus", "0.1")]),
        ("burst", 9000, &[("excitability", "0.8")]),
        ("connectome", 2001, &[("eta", "1.5")]),
    ];
    for (name, size, settings) in cases {
        assert_backends_agree(name, &network_harness(name, Some(size), settings).unwrap());
    }
}

#[test]
fn synapses_beyond_one_binding_run_in_several_buffers() {
    let harness = network_harness("brunel", Some(28_000), &[]).unwrap();
    let (serial, _) = harness.run(&Validation::CPU, Backend::Serial, Goal::steps(150)).unwrap();
    let metrics = harness.metrics(&serial);
    assert!(4 * metrics["synapses"].as_u64().unwrap() > 128 << 20 && metrics["spikes"].as_u64().unwrap() > 1000);
    for gpu in gpus() {
        assert!(harness.run(&Validation::on(gpu), Backend::Gpu, Goal::steps(150)).unwrap().0 == serial);
    }
}
