//! The heat method on the GPU, which has no direct solver and no 64 bits.
//!
//! The heat must be right *relative to its own size*, down to 1e-200. Conjugate gradients are not, since they weigh
//! errors by their absolute size. Jacobi's method is, given numbers with an exponent of their own. It needs a few
//! iterations for each edge across the mesh. Momentum would need fewer, but it carries the rounding errors of the hot
//! vertices further than the heat itself. The Poisson problem is ordinary, and multigrid solves it.

use anyhow::{Result, bail};
use bytemuck::{Pod, Zeroable};
use glam::{DVec2, DVec3};

use super::heat_method::HeatMethod;
use crate::geometry::TuftedCover;
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Gpu, Kernel, Read};
use crate::model::binding_shortfall;
use crate::numerics::multigrid::{GpuProgress, GpuSolver, HELD_SHIFT, Hierarchy, MAX_ITERATIONS};
use crate::numerics::sliced::{SLICE_ROWS, SlicedMatrix};

const MAX_HEAT_ITERATIONS: usize = 60_000;
/// The heat is tested after each round of this many iterations.
const HEAT_ITERATIONS_PER_ROUND: usize = 128;
/// The error must fall by this many factors of e more than the heat does across the mesh.
const EXTRA_DECAY_LENGTHS: f64 = 15.0;
const POISSON_TOLERANCE: f64 = 1e-6;
const POISSON_ITERATIONS_PER_ROUND: usize = 8;

/// A facet as `geodesic/directions.wgsl` takes it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct FlatFacet {
    vertices: [u32; 3],
    area: f32,
    hat_gradients: [f32; 4],
}

impl FlatFacet {
    fn new(vertices: [u32; 3], area: f64, [second, third]: [DVec2; 2]) -> Self {
        Self {
            vertices,
            area: area as f32,
            hat_gradients: [second.x, second.y, third.x, third.y].map(|part| part as f32),
        }
    }
}

pub fn unavailable_reason(method: &HeatMethod, gpu: &Gpu) -> Option<String> {
    let iterations = |bound: f64| (method.decay_lengths + EXTRA_DECAY_LENGTHS) / bound;
    if method.lowest_eigenvalue.is_none_or(|bound| iterations(bound) > MAX_HEAT_ITERATIONS as f64) {
        return Some(format!(
            "this mesh has such small triangles for its size that the heat would take over {MAX_HEAT_ITERATIONS} iterations"
        ));
    }
    // The table that gathers the facets' terms is the largest array, with about twice their size.
    let bytes = 2 * method.cover.facets().len() * size_of::<FlatFacet>();
    binding_shortfall(gpu, "the mesh's facets", bytes, method.laplacian.rows())
}

/// The facets of `cover`, and then each of its bare edges as a facet with two equal vertices.
fn flat_facets(cover: &TuftedCover, positions: &[DVec3]) -> Vec<FlatFacet> {
    let facets = cover.facets().map(|facet| {
        let [_, second, third] = facet.hat_gradients();
        FlatFacet::new(facet.vertices, facet.area() / cover.sheets, [second, third])
    });
    let ties = cover.ties.iter().map(|&[from, to]| {
        let length = positions[from as usize].distance(positions[to as usize]);
        FlatFacet::new([from, to, to], TuftedCover::TIE_WEIGHT * length * length, [DVec2::X / length, DVec2::ZERO])
    });
    facets.chain(ties).collect()
}

/// One stepper's buffers and kernels.
pub struct GpuHeatMethod {
    gpu: Gpu,
    /// The diagonal of `M + t L`.
    diagonal: Vec<f64>,
    facet_count: usize,
    sources: wgpu::Buffer,
    heat: [wgpu::Buffer; 2],
    is_changing: wgpu::Buffer,
    /// The shift that pins one vertex of each component.
    pins: Vec<f32>,
    spread: [Kernel; 2],
    settled: Kernel,
    directions: Kernel,
    divergence: Kernel,
    poisson: GpuSolver,
}

impl GpuHeatMethod {
    pub fn new(method: &HeatMethod, hierarchy: &Hierarchy, positions: &[DVec3], gpu: &Gpu) -> Result<Self> {
        let HeatMethod { laplacian, time, .. } = method;
        let rows = laplacian.rows();
        let diagonal: Vec<f64> = (0..rows).map(|row| laplacian.mass[row] + time * laplacian.diagonal(row)).collect();
        let mut row_starts = vec![0];
        let mut links = Vec::new();
        for (row, diagonal) in diagonal.iter().enumerate() {
            let link = |&(column, weight): &(u32, f64)| [column, ((time * weight / diagonal) as f32).to_bits()];
            links.extend(laplacian.row(row).iter().map(link));
            row_starts.push(links.len() as u32);
        }

        let facets = flat_facets(&method.cover, positions);
        let mut corners_of_vertex = vec![Vec::new(); rows];
        for (&vertex, corner) in facets.iter().flat_map(|facet| &facet.vertices).zip(0..) {
            corners_of_vertex[vertex as usize].push((corner, 1.0));
        }
        let [starts, entries] = SlicedMatrix::new(rows, |row| corners_of_vertex[row].iter().copied()).upload(gpu)?;

        let uniforms = gpu.upload("rows", &[rows as u32])?;
        let padded_rows = gpu.upload("rows", &[rows.next_multiple_of(SLICE_ROWS) as u32])?;
        let facet_count = gpu.upload("facet count", &[facets.len() as u32])?;
        let matrix = [gpu.upload("row starts", &row_starts)?, gpu.upload("links", &links)?];
        let sources = gpu.zeroed::<f32>("sources", rows);
        let heat = [(); 2].map(|()| gpu.zeroed::<[u32; 2]>("heat", rows));
        let is_changing = gpu.zeroed::<u32>("is changing", 1);
        let terms = gpu.zeroed::<[f32; 3]>("divergence terms", facets.len());
        let poisson = GpuSolver::new(hierarchy, gpu, POISSON_TOLERANCE)?;

        let spread = |latest, previous| {
            let binds = [
                Uniform(&uniforms),
                Input(&matrix[0]),
                Input(&matrix[1]),
                Input(&sources),
                Input(latest),
                Output(previous),
            ];
            gpu.kernel("geodesic/spread.wgsl", &binds)
        };
        let [first, second] = &heat;
        let direction_binds =
            [Uniform(&facet_count), Input(&gpu.upload("facets", &facets)?), Input(first), Output(&terms)];
        let divergence_binds =
            [Input(&starts), Input(&entries), Input(&terms), Uniform(&padded_rows), Output(&poisson.rhs)];
        let pin = |(&label, vertex): (&u32, u32)| if label == vertex { HELD_SHIFT } else { 0.0 };
        Ok(Self {
            gpu: gpu.clone(),
            facet_count: facets.len(),
            pins: method.components.iter().zip(0..).map(pin).collect(),
            spread: [spread(first, second)?, spread(second, first)?],
            settled: gpu.kernel(
                "geodesic/settled.wgsl",
                &[Uniform(&uniforms), Input(first), Input(second), Output(&is_changing)],
            )?,
            directions: gpu.kernel("geodesic/directions.wgsl", &direction_binds)?,
            divergence: gpu.kernel("numerics/gather.wgsl", &divergence_binds)?,
            diagonal,
            sources,
            heat,
            is_changing,
            poisson,
        })
    }

    /// What [`HeatMethod::potential`] gives.
    pub async fn potential(&self, sources: &[usize]) -> Result<Vec<f64>> {
        self.spread_heat(sources).await?;

        let rows = self.diagonal.len();
        self.gpu.write(&self.poisson.shift, &self.pins);
        let mut work = self.gpu.work("divergence");
        work.each(&self.directions, self.facet_count);
        work.each(&self.divergence, rows.next_multiple_of(SLICE_ROWS));
        self.poisson.begin(&mut work);
        work.submit();

        for _ in 0..MAX_ITERATIONS / POISSON_ITERATIONS_PER_ROUND {
            let round = {
                let mut work = self.gpu.work("Poisson problem");
                self.poisson.iterate(&mut work, POISSON_ITERATIONS_PER_ROUND);
                let read = Read::of::<GpuProgress>(&self.poisson.progress, 1);
                work.submit_and_read([read], |[words]| bytemuck::cast_slice::<_, GpuProgress>(&words)[0])
            };
            if round.wait_async().await?.has_converged != 0 {
                let widen =
                    |[words]: [Vec<u32>; 1]| words.iter().map(|&bits| f64::from(f32::from_bits(bits))).collect();
                let solution =
                    self.gpu.work("distances").submit_and_read([Read::of::<f32>(&self.poisson.solution, rows)], widen);
                return solution.wait_async().await;
            }
        }
        bail!("the distances did not converge on the GPU; use a CPU backend")
    }

    /// Iterates until the heat from `sources` has settled everywhere, and leaves it in the first of its buffers.
    async fn spread_heat(&self, sources: &[usize]) -> Result<()> {
        let rows = self.diagonal.len();
        let mut right_hand_side = vec![0.0f32; rows];
        for &source in sources {
            right_hand_side[source] = (1.0 / self.diagonal[source]) as f32;
        }
        self.gpu.write(&self.sources, &right_hand_side);

        for round in 0..2 * MAX_HEAT_ITERATIONS / HEAT_ITERATIONS_PER_ROUND {
            let is_changing = {
                let mut work = self.gpu.work("heat");
                let cleared = if round == 0 { &self.heat[..] } else { &[] };
                for buffer in cleared.iter().chain([&self.is_changing]) {
                    work.encoder().clear_buffer(buffer, 0, None);
                }
                for iteration in 0..HEAT_ITERATIONS_PER_ROUND {
                    work.each(&self.spread[iteration % 2], rows);
                }
                work.each(&self.settled, rows);
                work.submit_and_read([Read::of::<u32>(&self.is_changing, 1)], |[words]| words[0] != 0)
            };
            if !is_changing.wait_async().await? {
                return Ok(());
            }
        }
        bail!("the heat did not settle on the GPU; use a CPU backend")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::assert_layout;

    #[test]
    fn the_shader_shares_the_layout() {
        assert_layout!("geodesic/directions.wgsl", FlatFacet { vertices, area, hat_gradients });
    }
}
