//! Builds and applies the transition matrix on the GPU. The graph never leaves the device, and a step is one dispatch.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::chain::MarkovChain;
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{AdapterClass, Gpu, Kernel, Pending, Work};
use crate::model::Params;
use crate::sims::fields::evolving::{GpuScheme, Steps};

/// A row's entries are stored, and read, eight at a time.
const OCTET: usize = 8;
/// The reference time of a workgroup that searches for its points' neighbours.
const SEARCH_GROUP_NANOS: f64 = 1200.0;

/// The uniforms of `markov/graph.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct GraphSize {
    points: u32,
    neighbours: u32,
    octets: u32,
    inverse_t: f32,
    leaves: u32,
}

/// The neighbour graph on one device, which the GPU steppers of a run share.
pub struct Graph {
    size: wgpu::Buffer,
    columns: wgpu::Buffer,
    weights: wgpu::Buffer,
    search: Kernel,
    /// The first point of the next search, and the end of its range.
    point_range: wgpu::Buffer,
    points_searched: AtomicUsize,
}

/// The number of entries in the whole graph, with each row padded to whole octets.
pub fn padded_entries(chain: &MarkovChain) -> usize {
    chain.points() * chain.neighbours.next_multiple_of(OCTET)
}

impl Graph {
    /// Allocates the graph. [`GpuStep::prepare`] fills it.
    pub fn new(chain: &MarkovChain, gpu: &Gpu) -> Result<Self> {
        let size = GraphSize {
            points: chain.points() as u32,
            neighbours: chain.neighbours as u32,
            octets: chain.neighbours.div_ceil(OCTET) as u32,
            inverse_t: chain.inverse_t(),
            leaves: (chain.tree.nodes.len() / 2) as u32,
        };
        let size = gpu.upload("graph shape", &[size])?;
        let point_range = gpu.zeroed::<u32>("span", 2);
        let points = gpu.upload("points", &chain.tree.points)?;
        let nodes = gpu.upload("boxes", &chain.tree.nodes)?;
        let columns = gpu.zeroed::<u32>("neighbours", padded_entries(chain));
        let weights = gpu.zeroed::<u16>("weights", padded_entries(chain));

        let binds =
            [Uniform(&size), Uniform(&point_range), Input(&points), Input(&nodes), Output(&columns), Output(&weights)];
        // Unchecked: a search visits each node at most once, and heap indices stay below `neighbours`, which the host
        // keeps below the heap's capacity and below the count of points.
        let search = gpu.unchecked_kernel("markov/search.wgsl", &binds)?.with_group_nanos(SEARCH_GROUP_NANOS);
        Ok(Self { search, size, columns, weights, point_range, points_searched: AtomicUsize::new(0) })
    }
}

pub struct GpuStep {
    gpu: Gpu,
    graph: Arc<Graph>,
    points: usize,
    /// One kernel steps from the values to a spare buffer, and the other steps back.
    steps: [Kernel; 2],
    copy_back: Kernel,
}

impl GpuStep {
    pub fn new(graph: Arc<Graph>, points: usize, gpu: &Gpu, values: &wgpu::Buffer) -> Result<Self> {
        let spare = &gpu.zeroed::<f32>("next values", points);
        let step = |from, to| {
            // Unchecked: the loop is bounded by the octets, and the search writes only columns that are points.
            gpu.unchecked_kernel(
                "markov/step.wgsl",
                &[Uniform(&graph.size), Input(&graph.columns), Input(&graph.weights), Input(from), Output(to)],
            )
        };
        Ok(Self {
            gpu: gpu.clone(),
            points,
            steps: [step(values, spare)?, step(spare, values)?],
            copy_back: gpu.kernel("markov/copy.wgsl", &[Uniform(&graph.size), Input(spare), Output(values)])?,
            graph,
        })
    }
}

impl GpuScheme for GpuStep {
    /// The search goes a range of points at a time, so that the window can draw in between.
    fn prepare(&mut self) -> Option<Pending<()>> {
        let max_points = match self.gpu.class() {
            AdapterClass::Discrete => 1 << 18,
            AdapterClass::Integrated | AdapterClass::Software => 1 << 15,
        };
        let first = self.graph.points_searched.load(Ordering::Relaxed);
        if first >= self.points {
            return None;
        }

        let end = self.points.min(first + max_points);
        self.graph.points_searched.store(end, Ordering::Relaxed);
        self.gpu.write(&self.graph.point_range, &[first as u32, end as u32]);
        let mut work = self.gpu.work("neighbour search");
        work.each(&self.graph.search, end - first);
        Some(work.submit_and_read([], |[]| ()))
    }

    fn encode(&mut self, work: &mut Work, Steps { count, .. }: Steps, _: &Params) -> Result<()> {
        for step in self.steps.iter().cycle().take(count as usize) {
            work.each(step, self.points);
        }
        if !count.is_multiple_of(2) {
            work.each(&self.copy_back, self.points);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::NeighbourTree;
    use crate::gpu::testing::{assert_layout, constant};

    #[test]
    fn the_shaders_share_the_layout_and_constants() {
        assert_layout!("markov/graph.wgsl", GraphSize { points, neighbours, octets, inverse_t, leaves });
        assert_eq!(constant("markov/search.wgsl", "UNIT"), NeighbourTree::UNIT);
    }
}
