//! The shaders against the host's structs and constants.

use super::synapses::Shard;
use super::{Step, Window};
use crate::gpu::testing::{assert_layout, constant};
use crate::sims::spiking::engine::neuron::{self, Cell, Population};
use crate::sims::spiking::engine::state::{Display, HASH_KEY, History};
use crate::sims::spiking::engine::touch::{FRACTION_BITS, MAX_LENGTH, OVERSHOOT, Touch};
use crate::sims::spiking::engine::{Constants, Learning};

#[test]
fn the_shaders_share_the_layouts() {
    assert_layout!("spiking/pass.wgsl", Window { first_step, first_slot, steps, index, steps_before, event_stride });
    assert_layout!("spiking/pass.wgsl", Cell { potential, first, second, trace, countdown, clamps });
    assert_layout!("spiking/pass.wgsl", History { hash, interval_squares, intervals, last_spike, spikes, measured });
    assert_layout!("spiking/pass.wgsl", Learning { decay, gain, loss, heaviest });
    assert_layout!(
        "spiking/pass.wgsl",
        Constants {
            learning,
            drive_key,
            neurons,
            slots,
            channels,
            shortest_delay,
            target_bits,
            delay_bits,
            has_own_weights,
            settle_steps,
            watched,
            delivers
        }
    );
    assert_layout!(
        "spiking/population.wgsl",
        Population {
            poisson,
            end,
            kind,
            threshold,
            reset,
            refractory,
            bias,
            drive_jump,
            decay,
            first_decay,
            second_decay,
            adaptation,
            burst,
            chance,
            resets_input
        }
    );
    assert_eq!(constant("spiking/arithmetic.wgsl", "DITHER_STEP"), f64::from(neuron::DITHER_STEP));
    assert_layout!("spiking/update.wgsl", Step { spikes, watched });
    assert_layout!("spiking/teams.wgsl", Shard { first_row, end_row, first_synapse, team_size, teams });
    assert_layout!("spiking/fields.wgsl", Display { per_potential, flash_steps, step_seconds });
    assert_layout!("spiking/touch.wgsl", Touch { axes, radius, silence, padding });
}

#[test]
fn the_shaders_share_the_constants() {
    let signed = [
        ("FLOOR", neuron::FLOOR),
        ("LARGEST_CURRENT", neuron::LARGEST_CURRENT),
        ("QUADRATIC", neuron::QUADRATIC),
        ("TENTH", neuron::TENTH),
        ("TRACE_UNIT", Learning::TRACE_UNIT),
    ];
    let unsigned = [
        ("JUMPING", neuron::JUMPING),
        ("FLOWING", neuron::FLOWING),
        ("IZHIKEVICH", neuron::IZHIKEVICH),
        ("BURSTING", neuron::BURSTING),
        ("HASH_KEY", HASH_KEY),
    ];
    for (name, value) in signed
        .map(|(name, value)| (name, f64::from(value)))
        .into_iter()
        .chain(unsigned.map(|(name, value)| (name, value.into())))
    {
        assert_eq!(constant("spiking/update.wgsl", name), value, "{name}");
    }
    assert_eq!(constant("spiking/touch.wgsl", "OVERSHOOT"), f64::from(OVERSHOOT));
    assert_eq!(constant("spiking/touch.wgsl", "FRACTION_BITS"), f64::from(FRACTION_BITS));
    assert_eq!(constant("spiking/touch.wgsl", "MAX_LENGTH"), f64::from(MAX_LENGTH));
}
