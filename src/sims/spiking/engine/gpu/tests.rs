//! The shaders against the host's structs and constants.

use super::{StepRecord, Window};
use crate::gpu::testing::{assert_layout, constant};
use crate::sims::spiking::engine::brush::{self, Brush};
use crate::sims::spiking::engine::constants::Constants;
use crate::sims::spiking::engine::device_wiring::Shard;
use crate::sims::spiking::engine::fixed_point::DITHER_STEP;
use crate::sims::spiking::engine::neuron::{self, Neuron, Population};
use crate::sims::spiking::engine::spike_stats::{FieldScales, HASH_KEY, SpikeStats};
use crate::sims::spiking::engine::stdp::Stdp;

#[test]
fn the_shaders_share_the_layouts() {
    assert_layout!("spiking/pass.wgsl", Window { first_step, first_slot, steps, index, steps_before, event_stride });
    assert_layout!(
        "spiking/pass.wgsl",
        Neuron { potential, excitatory_current, inhibitory_current, trace, refractory_left, clamps }
    );
    assert_layout!(
        "spiking/pass.wgsl",
        SpikeStats { hash, isi_square_sum, isi_sum, last_spike, spikes, settled_spikes }
    );
    assert_layout!("spiking/pass.wgsl", Stdp { trace_decay, potentiation, depression, max_weight });
    assert_layout!(
        "spiking/pass.wgsl",
        Constants {
            stdp,
            drive_key,
            neurons,
            ring_slots,
            channels,
            min_delay,
            target_bits,
            delay_bits,
            has_individual_weights,
            settle_steps,
            watched_neuron,
            delivers_spikes
        }
    );
    assert_layout!(
        "spiking/population.wgsl",
        Population {
            poisson_cdf,
            end,
            kind,
            threshold,
            reset,
            refractory_steps,
            bias,
            drive_weight,
            decay,
            excitatory_decay,
            inhibitory_decay,
            adaptation,
            burst_limit,
            firing_cutoff,
            resets_input
        }
    );
    assert_layout!("spiking/update.wgsl", StepRecord { spikes, watched_potential });
    assert_layout!("spiking/rows.wgsl", Shard { first_row, end_row, first_synapse, threads_per_row, concurrent_rows });
    assert_layout!("spiking/fields.wgsl", FieldScales { potential_scale, flash_steps, step_seconds });
    assert_layout!("spiking/touch.wgsl", Brush { axes, radius, silence_steps, padding });
}

#[test]
fn the_shaders_share_the_constants() {
    let in_update: [(&str, f64); 10] = [
        ("MIN_POTENTIAL", neuron::MIN_POTENTIAL.into()),
        ("MAX_CURRENT", neuron::MAX_CURRENT.into()),
        ("IZHIKEVICH_QUADRATIC", neuron::IZHIKEVICH_QUADRATIC.into()),
        ("IZHIKEVICH_STEP", neuron::IZHIKEVICH_STEP.into()),
        ("TRACE_UNIT", Stdp::TRACE_UNIT.into()),
        ("LIF_DELTA", neuron::LIF_DELTA.into()),
        ("LIF_EXP", neuron::LIF_EXP.into()),
        ("IZHIKEVICH", neuron::IZHIKEVICH.into()),
        ("BURSTING", neuron::BURSTING.into()),
        ("HASH_KEY", HASH_KEY.into()),
    ];
    for (name, value) in in_update {
        assert_eq!(constant("spiking/update.wgsl", name), value, "{name}");
    }
    assert_eq!(constant("spiking/fixed_point.wgsl", "DITHER_STEP"), f64::from(DITHER_STEP));
    assert_eq!(constant("spiking/touch.wgsl", "OVERSHOOT"), f64::from(brush::OVERSHOOT));
    assert_eq!(constant("spiking/touch.wgsl", "FRACTION_BITS"), f64::from(brush::FRACTION_BITS));
    assert_eq!(constant("spiking/touch.wgsl", "MAX_LENGTH"), f64::from(brush::MAX_LENGTH));
}
