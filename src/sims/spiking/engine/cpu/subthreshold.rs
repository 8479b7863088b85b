//! A shortcut through a window for leaky neurons with one synaptic current, none of which fires in it.
//!
//! Most neurons that an experiment reaches stay far below their threshold. Without a reset, a refractory period or a
//! clamp, `Population::step` is two multiplications, and a block stays in registers for the whole window.

use super::block::{Block, LANES};
use super::lanes::Ring;
use super::window::Window;
use crate::sims::spiking::engine::fixed_point::DITHER_STEP;
use crate::sims::spiking::engine::neuron::{LIF_EXP, MAX_CURRENT, MIN_POTENTIAL, Population};

/// The shortcut holds while a potential lies under the threshold by less than this, and a current within half of it.
/// It is a power of two, so that one `or` of all such distances shows whether any has left the range.
const RANGE: u32 = MAX_CURRENT as u32 / 2;
/// The distances of all lanes are gathered in this many. More spill from the registers, and fewer are not vectorised.
const FOLDED_LANES: usize = 16;

/// Each variable is the low half of 64 bits, where SIMD multiplies it without moving it. The high half means nothing.
type Wide = [u64; LANES];

/// The low half is `(value * fraction + rounding) / 2^32`, rounded down.
#[inline(always)]
fn scaled(value: u64, fraction: i32, rounding: u32) -> u64 {
    (i64::from(value as i32) * i64::from(fraction) + i64::from(rounding)) as u64 >> 32
}

pub fn applies_to(population: &Population, window: Window) -> bool {
    population.kind == LIF_EXP
        && window.context.constants.channels == 1
        && !population.is_adex()
        && !population.needs_random_words()
        && population.threshold >= MIN_POTENTIAL + RANGE as i32
}

/// Takes `block` through the window and returns true, or else changes nothing. No other block may share its columns.
///
/// `row_starts` has where each step's row of the ring buffer starts.
#[inline(always)]
pub fn advance(block: &mut Block, ring: &mut Ring, row_starts: &[usize], window: Window) -> bool {
    let blockers = block.refractory_left.iter().zip(&block.inhibitory_current);
    if blockers.fold(0, |any, (&left, &current)| any | left | current as u32) != 0 {
        return false;
    }

    let Population { bias, threshold, decay, excitatory_decay, .. } =
        window.context.coefficients.populations[block.population];
    let mut below_bias: Wide = [0; LANES];
    let mut currents: Wide = [0; LANES];
    for lane in 0..LANES {
        below_bias[lane] = (bias - block.potential[lane]) as u64;
        currents[lane] = block.excitatory_current[lane] as u64;
    }

    let headroom = (threshold - 1 - bias) as u64;
    let mut distances = [0; FOLDED_LANES];
    let mut dither = window.step(0).wrapping_mul(DITHER_STEP);
    for &start in row_starts {
        let input = &ring.values[start + block.first_column..][..LANES];
        for first in (0..LANES / FOLDED_LANES).map(|group| group * FOLDED_LANES) {
            for (offset, distance) in distances.iter_mut().enumerate() {
                let lane = first + offset;
                let leak = scaled(below_bias[lane], decay, 1 << 31);
                below_bias[lane] = below_bias[lane].wrapping_sub(currents[lane]).wrapping_sub(leak);
                let loss = scaled(currents[lane], excitatory_decay, dither);
                currents[lane] = currents[lane].wrapping_add(input[lane] as u64).wrapping_sub(loss);
                *distance |= below_bias[lane].wrapping_add(headroom);
                *distance |= currents[lane].wrapping_add(u64::from(RANGE / 2));
            }
        }
        dither = dither.wrapping_add(DITHER_STEP);
    }
    if distances.iter().fold(0, |any, distance| any | distance) as u32 >= RANGE {
        return false;
    }

    for lane in 0..LANES {
        block.potential[lane] = bias - below_bias[lane] as i32;
        block.excitatory_current[lane] = currents[lane] as i32;
    }
    for &start in row_starts {
        ring.values[start + block.first_column..][..LANES].fill(0);
    }
    true
}
