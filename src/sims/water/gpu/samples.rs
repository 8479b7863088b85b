//! The ring of samples, which `water/sample.wgsl` fills and from which the rows of the series are made.
//!
//! A slot is vectors of four words: the step and the ticks, the [`Totals`], one vector for each probe's sums, and a
//! [`BodyReading`] for each body.

use bytemuck::pod_collect_to_vec;
use glam::{UVec2, UVec4};

use crate::gpu::join;
use crate::sims::water::clock::ticks_to_seconds;
use crate::sims::water::constants::Constants;
use crate::sims::water::measure::{BodyReading, Columns, Sums, Totals};

/// The number of slots in the ring. A batch may take no more samples than this.
pub const SAMPLE_SLOTS: usize = 64;

/// The length of the ring, in vectors.
pub fn ring_len(constants: &Constants) -> usize {
    let reading_len = size_of::<BodyReading>() / size_of::<UVec4>();
    SAMPLE_SLOTS * (2 + constants.probe_count as usize + reading_len * constants.body_count as usize)
}

/// The rows of the samples in the `ring` that were taken after `first_step`, in order.
pub fn rows_after(first_step: u64, ring: &[u32], columns: &Columns, constants: &Constants) -> Vec<Vec<f64>> {
    let vectors = ring.as_chunks::<4>().0;
    let step_of = |slot: &[[u32; 4]]| join(UVec2::from_slice(&slot[0][..2]));

    // The ring still holds samples of earlier batches, and may have wrapped during this one.
    let mut slots: Vec<_> =
        vectors.chunks(vectors.len() / SAMPLE_SLOTS).filter(|slot| step_of(slot) > first_step).collect();
    slots.sort_unstable_by_key(|slot| step_of(slot));

    let row = |slot: &[[u32; 4]]| {
        let (probes, bodies) = slot[2..].split_at(constants.probe_count as usize);
        let sums = Sums { totals: bytemuck::cast::<_, Totals>(slot[1]), probes: pod_collect_to_vec(probes) };
        let time = ticks_to_seconds(join(UVec2::from_slice(&slot[0][2..])));
        columns.row(time, &sums, &pod_collect_to_vec(bodies), constants)
    };
    slots.into_iter().map(row).collect()
}
