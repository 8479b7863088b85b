//! The wiring on the device, in as many buffers as it needs, and the passes that walk it.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::Buffers;
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Gpu, Kernel};
use crate::sims::spiking::network::Network;

/// Threads that walk one row together. A long row takes many, since few neurons fire in a short window.
const TEAM_SIZES: [usize; 2] = [32, 1024];
const SYNAPSES_PER_THREAD: usize = 3;
const FEWEST_TEAMS: usize = 32;
const MOST_THREADS: usize = 1 << 20;

/// The rows that one buffer holds, and how they are walked.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Shard {
    pub first_row: u32,
    pub end_row: u32,
    pub first_synapse: u32,
    pub team_size: u32,
    pub teams: u32,
}

struct Rows {
    shard: Shard,
    starts: wgpu::Buffer,
    synapses: wgpu::Buffer,
    /// Where each synapse has one that does not learn.
    own_weights: Option<wgpu::Buffer>,
}

pub struct DeviceWiring {
    outgoing: Vec<Rows>,
    incoming: Option<Rows>,
    pub(super) positions: wgpu::Buffer,

    pub(super) display: wgpu::Buffer,
}

/// All of `starts` as one shard, with about a team for each neuron that fires in a window.
fn whole(network: &Network, starts: &[u32]) -> Shard {
    let filled = starts.array_windows().filter(|[start, end]| end > start).count().max(1);
    let mean_row = network.wiring.words.len() / filled;
    let team_size = (mean_row / SYNAPSES_PER_THREAD).next_power_of_two().clamp(TEAM_SIZES[0], TEAM_SIZES[1]);
    let firing = network.wiring.neurons() as f64 * network.usual_rate * network.seconds(network.fixed.window().into());
    let teams = (2 * firing as usize).max(FEWEST_TEAMS).min(MOST_THREADS / team_size);
    Shard {
        first_row: 0,
        end_row: starts.len() as u32 - 1,
        first_synapse: 0,
        team_size: team_size as u32,
        teams: teams as u32,
    }
}

impl DeviceWiring {
    pub fn new(network: &Network, gpu: &Gpu) -> Result<Self> {
        /// Some drivers compute byte offsets as signed 32-bit numbers.
        const LARGEST_BYTES: u64 = i32::MAX as u64;
        let (wiring, room) =
            (&network.wiring, (gpu.largest_binding().min(LARGEST_BYTES) / size_of::<u32>() as u64) as u32);
        let (starts, all) = (gpu.upload("row starts", &wiring.starts)?, whole(network, &wiring.starts));
        let (mut outgoing, mut first_row) = (Vec::new(), 0);
        while first_row < wiring.neurons() {
            let first = wiring.starts[first_row];
            let end_row =
                (wiring.starts.partition_point(|&start| start <= first.saturating_add(room)) - 1).max(first_row + 1);
            let synapses = first as usize..wiring.starts[end_row] as usize;
            let own_weights =
                wiring.own_weights.get(synapses.clone()).filter(|own| !own.is_empty() && network.incoming.is_none());
            outgoing.push(Rows {
                shard: Shard { first_row: first_row as u32, end_row: end_row as u32, first_synapse: first, ..all },
                starts: starts.clone(),
                own_weights: own_weights.map(|weights| gpu.upload("weights", weights)).transpose()?,
                synapses: gpu.upload("synapses", &wiring.words[synapses])?,
            });
            first_row = end_row;
        }
        let incoming = network.incoming.as_ref().map(|incoming| -> Result<Rows> {
            let (starts, synapses) =
                (gpu.upload("row starts", &incoming.starts)?, gpu.upload("incoming synapses", &incoming.entries)?);
            Ok(Rows { shard: whole(network, &incoming.starts), starts, synapses, own_weights: None })
        });
        Ok(Self {
            outgoing,
            incoming: incoming.transpose()?,
            positions: gpu.upload("positions", &network.positions)?,

            display: gpu.upload("display", &[network.display])?,
        })
    }

    /// What follows the update of each window, in order, each with its threads.
    pub(super) fn passes(&self, gpu: &Gpu, buffers: &Buffers) -> Result<Vec<(Kernel, usize)>> {
        let pass = |path, rows: &Rows, more: &[_]| {
            let (shard, weights) =
                (gpu.upload("shard", &[rows.shard])?, rows.own_weights.as_ref().unwrap_or(&buffers.weights));
            let lists = [&buffers.fired, &buffers.listed, &rows.starts, &buffers.cells].map(Input);
            let binds = [&[Uniform(&shard)][..], &lists, &[Output(weights), Input(&rows.synapses)], more].concat();
            Ok((buffers.kernel(gpu, path, &binds)?, (rows.shard.teams * rows.shard.team_size) as usize))
        };
        let deliveries = self.outgoing.iter().map(|rows| pass("spiking/deliver.wgsl", rows, &[Output(&buffers.ring)]));
        deliveries.chain(self.incoming.iter().map(|rows| pass("spiking/learn.wgsl", rows, &[]))).collect()
    }
}
