//! The shaders against the host's structs and constants.

use super::buffers::{MAX_BATCH_STEPS, Window};
use super::events::EVENT_STEP_BITS;
use crate::gpu::testing::{assert_layout, constant};
use crate::sims::spiking::engine::adex::{self, Adex};
use crate::sims::spiking::engine::brush::{self, Brush};
use crate::sims::spiking::engine::constants::Constants;
use crate::sims::spiking::engine::device_wiring::Shard;
use crate::sims::spiking::engine::fixed_point::{DITHER_STEP, EXPONENT_BITS, ONE};
use crate::sims::spiking::engine::neuron::{self, Neuron, Population};
use crate::sims::spiking::engine::plasticity::{Rule, ShortTerm, Stdp, TRACE_UNIT, Terminal};
use crate::sims::spiking::engine::protocol;
use crate::sims::spiking::engine::spike_stats::{FieldScales, HASH_KEY, SpikeStats};

#[test]
fn the_shaders_share_the_layouts() {
    assert_layout!(
        "spiking/pass.wgsl",
        Window { first_step, first_slot, steps, index, steps_before, event_stride, reported_trials, event_capacity }
    );
    assert_layout!(
        "spiking/pass.wgsl",
        Neuron { potential, excitatory_current, inhibitory_current, adaptation, refractory_left, clamps }
    );
    assert_layout!(
        "spiking/pass.wgsl",
        SpikeStats { hash, isi_square_sum, isi_sum, last_spike, spikes, settled_spikes }
    );
    assert_layout!(
        "spiking/learn.wgsl",
        Stdp { source_decay, target_decay, potentiation, depression, max_weight, gain }
    );
    assert_layout!("spiking/learn.wgsl", ShortTerm { utilisation, recovery, facilitation });
    assert_layout!("spiking/learn.wgsl", Rule { sources, targets, codes, first_terminal, sign, stdp, short_term });
    assert_layout!("spiking/learn.wgsl", Terminal { trace, utilisation, resources, last_spike });
    assert_layout!("spiking/population.wgsl", Adex { upswing_onset, upswing_slope, rest, coupling, decay, jump });
    assert_layout!(
        "spiking/pass.wgsl",
        Constants {
            drive_key,
            stimulus_key,
            neurons,
            ring_slots,
            channels,
            min_delay,
            target_bits,
            delay_bits,
            has_individual_weights,
            settle_steps,
            watched_neuron,
            delivers_spikes,
            rules,
            terminals,
            trial,
            is_control,
            recorded_potentials,
            has_protocol
        }
    );
    assert_layout!(
        "spiking/population.wgsl",
        Population {
            poisson_cdf,
            adex,
            reversals,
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
    assert_layout!("spiking/rows.wgsl", Shard { first_row, end_row, first_synapse, threads_per_row, concurrent_rows });
    assert_layout!("spiking/fields.wgsl", FieldScales { potential_scale, flash_steps, step_seconds });
    assert_layout!("spiking/touch.wgsl", Brush { axes, radius, silence_steps, padding });
}

#[test]
fn the_shaders_share_the_constants() {
    let in_update: [(&str, f64); _] = [
        ("MIN_POTENTIAL", neuron::MIN_POTENTIAL.into()),
        ("MAX_CURRENT", neuron::MAX_CURRENT.into()),
        ("IZHIKEVICH_QUADRATIC", neuron::IZHIKEVICH_QUADRATIC.into()),
        ("IZHIKEVICH_STEP", neuron::IZHIKEVICH_STEP.into()),
        ("CONDUCTANCE_BITS", neuron::CONDUCTANCE_BITS.into()),
        ("LIF_CONDUCTANCE", neuron::LIF_CONDUCTANCE.into()),
        ("MAX_UPSWING_EXPONENT", adex::MAX_UPSWING_EXPONENT.into()),
        ("MAX_ADAPTATION", adex::MAX_ADAPTATION.into()),
        ("COUPLING_SCALE", adex::COUPLING_SCALE.into()),
        ("ONE", ONE.into()),
        ("EXPONENT_BITS", EXPONENT_BITS.into()),
        ("MAX_BATCH_STEPS", MAX_BATCH_STEPS as f64),
        ("EVENT_STEP_BITS", EVENT_STEP_BITS.into()),
        ("TREATMENT_WORDS", protocol::TREATMENT_WORDS as f64),
        ("PROBABILITY_BITS", protocol::PROBABILITY_BITS.into()),
        ("RATE", protocol::RATE.into()),
        ("CURRENT", protocol::CURRENT.into()),
        ("SILENCE", protocol::SILENCE.into()),
        ("RECORD", protocol::RECORD.into()),
        ("TIMES", protocol::TIMES.into()),
        ("LIF_DELTA", neuron::LIF_DELTA.into()),
        ("LIF_EXP", neuron::LIF_EXP.into()),
        ("IZHIKEVICH", neuron::IZHIKEVICH.into()),
        ("BURSTING", neuron::BURSTING.into()),
        ("HASH_KEY", HASH_KEY.into()),
    ];
    for (name, value) in in_update {
        assert_eq!(constant("spiking/update.wgsl", name), value, "{name}");
    }
    assert_eq!(constant("spiking/learn.wgsl", "TRACE_UNIT"), f64::from(TRACE_UNIT));
    assert_eq!(constant("spiking/fixed_point.wgsl", "DITHER_STEP"), f64::from(DITHER_STEP));
    assert_eq!(constant("spiking/touch.wgsl", "OVERSHOOT"), f64::from(brush::OVERSHOOT));
    assert_eq!(constant("spiking/touch.wgsl", "FRACTION_BITS"), f64::from(brush::FRACTION_BITS));
    assert_eq!(constant("spiking/touch.wgsl", "MAX_LENGTH"), f64::from(brush::MAX_LENGTH));
}
