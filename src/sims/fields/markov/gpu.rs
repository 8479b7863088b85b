//! The chain on the GPU. The graph is built there and never leaves; a step is one dispatch.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::Chain;
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{AdapterClass, Gpu, Kernel, Pending, Work};
use crate::model::Params;
use crate::sims::fields::evolving::{GpuLaw, Stride};

/// A row's entries are stored, and read, eight at a time.
const OCTET: usize = 8;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Shape {
    points: u32,
    others: u32,
    octets: u32,
    inverse_t: f32,
}

pub struct Graph {
    shape: wgpu::Buffer,
    columns: wgpu::Buffer,
    weights: wgpu::Buffer,
    search: Kernel,
    /// The points that the next search is for.
    span: wgpu::Buffer,
    points_searched: AtomicUsize,
}

/// Of the whole graph, with padding.
pub fn entries(chain: &Chain) -> usize {
    chain.tree.points.len() * chain.others.next_multiple_of(OCTET)
}

impl Graph {
    fn new(chain: &Chain, gpu: &Gpu) -> Result<Self> {
        let shape = Shape {
            points: chain.tree.points.len() as u32,
            others: chain.others as u32,
            octets: chain.others.div_ceil(OCTET) as u32,
            inverse_t: chain.inverse_t(),
        };
        let (shape, span) = (gpu.upload("graph shape", &[shape])?, gpu.zeroed::<u32>("span", 2));
        let (points, nodes) = (gpu.upload("points", &chain.tree.points)?, gpu.upload("boxes", &chain.tree.nodes)?);
        let (columns, weights) =
            (gpu.zeroed::<u32>("neighbours", entries(chain)), gpu.zeroed::<u16>("weights", entries(chain)));
        let binds =
            [Uniform(&shape), Uniform(&span), Input(&points), Input(&nodes), Output(&columns), Output(&weights)];
        Ok(Self {
            search: gpu.kernel("markov/search.wgsl", &binds)?,
            shape,
            columns,
            weights,
            span,
            points_searched: AtomicUsize::new(0),
        })
    }
}

pub struct OnGpu {
    gpu: Gpu,
    graph: Arc<Graph>,
    points: usize,
    /// From the values to a spare buffer, and back.
    steps: [Kernel; 2],
    copy_back: Kernel,
}

impl OnGpu {
    pub fn new(chain: &Chain, gpu: &Gpu, values: &wgpu::Buffer) -> Result<Self> {
        let (graph, points) =
            (chain.on_device.get_or_upload(gpu, || Graph::new(chain, gpu).map(Arc::new))?, chain.tree.points.len());
        let spare = &gpu.zeroed::<f32>("next values", points);
        let step = |from, to| {
            gpu.kernel(
                "markov/step.wgsl",
                &[Uniform(&graph.shape), Input(&graph.columns), Input(&graph.weights), Input(from), Output(to)],
            )
        };
        Ok(Self {
            gpu: gpu.clone(),
            points,
            steps: [step(values, spare)?, step(spare, values)?],
            copy_back: gpu.kernel("markov/copy.wgsl", &[Uniform(&graph.shape), Input(spare), Output(values)])?,
            graph,
        })
    }
}

impl GpuLaw for OnGpu {
    /// The search is cut into submissions that stay far below the time after which a driver is reset.
    fn prepare(&mut self) -> Option<Pending<()>> {
        let most = match self.gpu.class() {
            AdapterClass::Discrete => 1 << 18,
            AdapterClass::Integrated | AdapterClass::Software => 1 << 15,
        };
        let first = Some(self.graph.points_searched.load(Ordering::Relaxed)).filter(|first| *first < self.points)?;
        let end = self.points.min(first + most);
        self.graph.points_searched.store(end, Ordering::Relaxed);
        self.gpu.write(&self.graph.span, &[first as u32, end as u32]);
        let mut work = self.gpu.work("neighbour search");
        work.each(&self.graph.search, end - first);
        Some(work.submit_and_read([], |[]| ()))
    }

    fn encode(&mut self, work: &mut Work, Stride { steps, .. }: Stride, _: &Params) -> Result<()> {
        self.steps.iter().cycle().take(steps as usize).for_each(|step| work.each(step, self.points));
        if !steps.is_multiple_of(2) {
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
        assert_layout!("markov/graph.wgsl", Shape { points, others, octets, inverse_t });
        assert_eq!(constant("markov/search.wgsl", "UNIT"), NeighbourTree::UNIT);
    }
}
