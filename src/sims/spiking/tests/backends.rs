//! Every backend fires the same spikes.

use super::helpers::assert_backends_agree;
use crate::gpu::testing::gpus;
use crate::model::{Goal, Lab};
use crate::select::Backend;
use crate::sims::spiking::validate::harness::network_rig;

#[test]
fn spikes_do_not_depend_on_the_backend_or_the_batches() {
    let cases: [(_, _, &[_]); 8] = [
        ("brunel", 1111, &[("settle", "0.01")]),
        // With no inhibition, neurons fire as often as they can and fill every buffer.
        ("brunel", 1111, &[("eta", "8"), ("g", "0")]),
        ("cuba", 9001, &[]),
        ("microcircuit", 3000, &[]),
        ("izhikevich", 2000, &[]),
        ("stdp", 9001, &[("eta", "3"), ("a_plus", "0.1")]),
        ("burst", 9000, &[("excitability", "0.8")]),
        ("connectome", 2001, &[("eta", "1.5")]),
    ];
    for (name, size, settings) in cases {
        assert_backends_agree(name, &network_rig(name, Some(size), settings).unwrap());
    }
}

#[test]
fn synapses_beyond_one_binding_run_in_several_buffers() {
    let rig = network_rig("brunel", Some(28_000), &[]).unwrap();
    let (serial, _) = rig.run(&Lab::CPU, Backend::Serial, Goal::steps(150)).unwrap();
    let metrics = rig.metrics(&serial);
    assert!(4 * metrics["synapses"].as_u64().unwrap() > 128 << 20 && metrics["spikes"].as_u64().unwrap() > 1000);
    for gpu in gpus() {
        assert!(rig.run(&Lab::on(gpu), Backend::Gpu, Goal::steps(150)).unwrap().0 == serial);
    }
}
