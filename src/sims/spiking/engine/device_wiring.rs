//! The wiring on the GPU. It is cut into shards of whole rows, since one binding may not hold all the synapses.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::plasticity::Incoming;
use super::wiring::Wiring;
use crate::gpu::Gpu;

const MIN_THREADS_PER_ROW: usize = 32;
/// A long row takes many threads, since few neurons fire in a short window.
const MAX_THREADS_PER_ROW: usize = 1024;
const SYNAPSES_PER_THREAD: usize = 3;
const MIN_CONCURRENT_ROWS: usize = 32;
const MAX_THREADS: usize = 1 << 20;
/// Some drivers compute byte offsets as signed 32-bit numbers.
const MAX_SHARD_BYTES: u64 = i32::MAX as u64;

/// The rows that one buffer of synapses holds, and how a dispatch's threads divide them.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Shard {
    pub first_row: u32,
    pub end_row: u32,
    pub first_synapse: u32,
    /// The threads that walk one row together.
    pub threads_per_row: u32,
    /// The rows that are walked at once.
    pub concurrent_rows: u32,
}

impl Shard {
    /// All rows as one shard, with threads for twice as many rows as are expected to fire in a window.
    fn whole(row_starts: &[u32], spikes_per_window: f64) -> Self {
        let rows = row_starts.len() - 1;
        let nonempty_rows = row_starts.array_windows().filter(|[start, end]| end > start).count().max(1);
        let mean_length = row_starts[rows] as usize / nonempty_rows;
        let threads_per_row =
            (mean_length / SYNAPSES_PER_THREAD).next_power_of_two().clamp(MIN_THREADS_PER_ROW, MAX_THREADS_PER_ROW);
        let concurrent_rows =
            (2 * spikes_per_window as usize).max(MIN_CONCURRENT_ROWS).min(MAX_THREADS / threads_per_row);
        Self {
            first_row: 0,
            end_row: rows as u32,
            first_synapse: 0,
            threads_per_row: threads_per_row as u32,
            concurrent_rows: concurrent_rows as u32,
        }
    }

    pub fn threads(&self) -> usize {
        (self.concurrent_rows * self.threads_per_row) as usize
    }
}

pub struct ShardBuffers {
    pub shard: Shard,
    /// The starts of all rows, also of those in other shards.
    pub row_starts: wgpu::Buffer,
    pub synapses: wgpu::Buffer,
    /// Present where each synapse has a weight of its own that is not plastic.
    pub individual_weights: Option<wgpu::Buffer>,
}

pub struct DeviceWiring {
    /// The rows by source.
    pub outgoing: Vec<ShardBuffers>,
    /// The rows by target, in a network with STDP.
    pub incoming: Option<ShardBuffers>,
}

impl DeviceWiring {
    /// `incoming` is given for a network with STDP. `spikes_per_window` is an estimate that sizes the dispatches.
    pub fn upload(gpu: &Gpu, wiring: &Wiring, incoming: Option<&Incoming>, spikes_per_window: f64) -> Result<Self> {
        let static_weights = if incoming.is_some() { &[] } else { wiring.individual_weights.as_slice() };
        Ok(Self {
            outgoing: upload_outgoing(gpu, wiring, static_weights, spikes_per_window)?,
            incoming: incoming.map(|incoming| upload_incoming(gpu, incoming, spikes_per_window)).transpose()?,
        })
    }
}

/// `weights` has one for each synapse, or is empty.
fn upload_outgoing(gpu: &Gpu, wiring: &Wiring, weights: &[i32], spikes_per_window: f64) -> Result<Vec<ShardBuffers>> {
    let max_synapses = (gpu.max_binding_bytes().min(MAX_SHARD_BYTES) / size_of::<u32>() as u64) as u32;
    let row_starts = gpu.upload("row starts", &wiring.row_starts)?;
    let whole = Shard::whole(&wiring.row_starts, spikes_per_window);

    let mut shards = Vec::new();
    let mut first_row = 0;
    while first_row < wiring.neurons() {
        let first_synapse = wiring.row_starts[first_row];
        let limit = first_synapse.saturating_add(max_synapses);
        let end_row = (wiring.row_starts.partition_point(|&start| start <= limit) - 1).max(first_row + 1);
        let synapses = first_synapse as usize..wiring.row_starts[end_row] as usize;
        let individual_weights = match weights.get(synapses.clone()) {
            None | Some([]) => None,
            Some(weights) => Some(gpu.upload("weights", weights)?),
        };
        shards.push(ShardBuffers {
            shard: Shard { first_row: first_row as u32, end_row: end_row as u32, first_synapse, ..whole },
            row_starts: row_starts.clone(),
            synapses: gpu.upload("synapses", &wiring.synapses[synapses])?,
            individual_weights,
        });
        first_row = end_row;
    }
    Ok(shards)
}

fn upload_incoming(gpu: &Gpu, incoming: &Incoming, spikes_per_window: f64) -> Result<ShardBuffers> {
    Ok(ShardBuffers {
        shard: Shard::whole(&incoming.row_starts, spikes_per_window),
        row_starts: gpu.upload("row starts", &incoming.row_starts)?,
        synapses: gpu.upload("incoming synapses", &incoming.entries)?,
        individual_weights: None,
    })
}
