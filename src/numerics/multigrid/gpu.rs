//! The solver on the GPU. Its scalars stay on the device, so any number of iterations is one piece of work.
//!
//! The host chooses how many to record. Those after convergence leave the solution as it is.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::Vec4;

use super::hierarchy::Hierarchy;
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Bind, GROUP_SIZE, Gpu, Kernel, Work};
use crate::numerics::sliced::SLICE_ROWS;

/// The scalars of a solve, as `multigrid/progress.wgsl` documents them.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Progress {
    first_energy: f32,
    energy: f32,
    turn: f32,
    length: f32,
    pub has_converged: u32,
}

/// What all solvers on one device share of a level.
#[derive(Clone)]
pub(super) struct LevelMatrices {
    matrix: [wgpu::Buffer; 2],
    prolongation: [wgpu::Buffer; 2],
    restriction: [wgpu::Buffer; 2],
    diagonal: wgpu::Buffer,
    damping: wgpu::Buffer,
    /// The number of rows with padding, as a uniform.
    rows: wgpu::Buffer,
}

/// The buffers of a level, which `cpu.rs` documents.
struct LevelVectors {
    coefficients: wgpu::Buffer,
    rhs: wgpu::Buffer,
    rough: wgpu::Buffer,
    result: wgpu::Buffer,
}

struct LevelKernels {
    rows: usize,
    coefficients: Kernel,
    residual: Kernel,
    smooth: Kernel,
    /// Restricts to the next level, and prolongs from it. `None` on the last.
    transfers: Option<[Kernel; 2]>,
}

/// One stepper's buffers and kernels for solving with a [`Hierarchy`].
pub struct GpuSolver {
    /// The shift, to be filled before each solve.
    pub shift: wgpu::Buffer,
    /// The right-hand side, to be filled before each solve. The solve uses it up.
    pub rhs: wgpu::Buffer,
    pub solution: wgpu::Buffer,
    /// A [`Progress`].
    pub progress: wgpu::Buffer,
    /// The finest level's weights, as [`crate::numerics::sliced::SlicedMatrix::upload`] gives them.
    pub matrix: [wgpu::Buffer; 2],
    levels: Vec<LevelKernels>,
    begin: Kernel,
    /// The stages of an iteration after its V-cycle, each with its number of workgroups.
    stages: [(Kernel, usize); 7],
}

/// A kernel whose first bindings are a sliced `matrix` and the vector `x` that it multiplies.
fn sparse_kernel(
    gpu: &Gpu,
    path: &'static str,
    matrix: &[wgpu::Buffer; 2],
    x: &wgpu::Buffer,
    rest: &[Bind],
) -> Result<Kernel> {
    gpu.kernel(path, &[&[Input(&matrix[0]), Input(&matrix[1]), Input(x)], rest].concat())
}

fn upload(hierarchy: &Hierarchy, gpu: &Gpu) -> Result<Vec<LevelMatrices>> {
    let mut levels = Vec::new();
    for level in &hierarchy.levels {
        levels.push(LevelMatrices {
            matrix: level.matrix.upload(gpu)?,
            prolongation: level.prolongation.upload(gpu)?,
            restriction: level.restriction.upload(gpu)?,
            diagonal: gpu.upload("diagonal", &level.diagonal)?,
            damping: gpu.upload("damping", &level.damping)?,
            rows: gpu.upload("rows", &[(level.diagonal.len() * SLICE_ROWS) as u32])?,
        });
    }
    Ok(levels)
}

impl LevelKernels {
    fn new(
        gpu: &Gpu,
        rows: usize,
        shift: &wgpu::Buffer,
        matrices: &[LevelMatrices],
        vectors: &[LevelVectors],
    ) -> Result<Self> {
        let level = &matrices[0];
        let own = &vectors[0];
        let shared = [Uniform(&level.rows), Input(&own.coefficients)];
        let relax = |path| {
            sparse_kernel(
                gpu,
                path,
                &level.matrix,
                &own.rough,
                &[&shared[..], &[Input(&own.rhs), Output(&own.result)]].concat(),
            )
        };
        let transfers = |next: &LevelVectors| {
            let to_next =
                [Uniform(&matrices[1].rows), Input(&next.coefficients), Output(&next.rhs), Output(&next.rough)];
            let from_next = [&shared[..], &[Output(&own.rough)]].concat();
            anyhow::Ok([
                sparse_kernel(gpu, "multigrid/restrict.wgsl", &level.restriction, &own.result, &to_next)?,
                sparse_kernel(gpu, "multigrid/prolong.wgsl", &level.prolongation, &next.result, &from_next)?,
            ])
        };
        let coefficient_binds = [
            Uniform(&level.rows),
            Input(shift),
            Input(&level.diagonal),
            Input(&level.damping),
            Output(&own.coefficients),
            Output(&own.result),
        ];
        Ok(Self {
            rows,
            coefficients: gpu.kernel("multigrid/coefficients.wgsl", &coefficient_binds)?,
            residual: relax("multigrid/residual.wgsl")?,
            smooth: relax("multigrid/smooth.wgsl")?,
            transfers: vectors.get(1).map(transfers).transpose()?,
        })
    }
}

impl GpuSolver {
    /// A solve converges once the error's energy norm is about `tolerance` of the solution's.
    pub fn new(hierarchy: &Hierarchy, gpu: &Gpu, tolerance: f64) -> Result<Self> {
        let matrices = hierarchy.on_device.get_or_upload(gpu, || upload(hierarchy, gpu))?;
        let row_counts: Vec<usize> = hierarchy.levels.iter().map(|level| level.diagonal.len() * SLICE_ROWS).collect();
        let level_vectors = |&rows: &usize| LevelVectors {
            coefficients: gpu.zeroed::<Vec4>("coefficients", rows),
            rhs: gpu.zeroed::<f32>("right-hand side", rows),
            rough: gpu.zeroed::<f32>("rough estimate", rows),
            result: gpu.zeroed::<f32>("level's result", rows),
        };
        let vectors: Vec<LevelVectors> = row_counts.iter().map(level_vectors).collect();
        let [shift, solution, direction, image] =
            ["shift", "solution", "direction", "image"].map(|label| gpu.zeroed::<f32>(label, row_counts[0]));

        let mut levels = Vec::new();
        for (index, &rows) in row_counts.iter().enumerate() {
            // A coarser level's shift arrives as its right-hand side does, by restriction.
            let shift = if index == 0 { &shift } else { &vectors[index].rhs };
            levels.push(LevelKernels::new(gpu, rows, shift, &matrices[index..], &vectors[index..])?);
        }

        let LevelVectors { coefficients, rhs, rough, result } = &vectors[0];
        let rows = Uniform(&matrices[0].rows);
        let progress = gpu.zeroed::<Progress>("solver's progress", 1);
        let partials = gpu.zeroed::<f32>("partial sums", GROUP_SIZE);
        let squared_tolerance = gpu.upload("tolerance", &[(tolerance * tolerance) as f32])?;
        let dot = |a, b| gpu.kernel("multigrid/dot.wgsl", &[rows, Input(a), Input(b), Output(&partials)]);
        let groups = row_counts[0].div_ceil(GROUP_SIZE);
        let update_binds = [
            rows,
            Input(&progress),
            Input(coefficients),
            Input(&direction),
            Input(&image),
            Output(&solution),
            Output(rhs),
            Output(rough),
        ];
        let apply_binds = [rows, Input(coefficients), Output(&image)];
        let stages = [
            (dot(rhs, result)?, GROUP_SIZE),
            (
                gpu.kernel("multigrid/turn.wgsl", &[Input(&partials), Output(&progress), Uniform(&squared_tolerance)])?,
                1,
            ),
            (
                gpu.kernel("multigrid/direct.wgsl", &[rows, Input(&progress), Input(result), Output(&direction)])?,
                groups,
            ),
            (sparse_kernel(gpu, "multigrid/apply.wgsl", &matrices[0].matrix, &direction, &apply_binds)?, groups),
            (dot(&direction, &image)?, GROUP_SIZE),
            (gpu.kernel("multigrid/length.wgsl", &[Input(&partials), Output(&progress)])?, 1),
            (gpu.kernel("multigrid/update.wgsl", &update_binds)?, groups),
        ];
        let begin_binds = [
            rows,
            Input(coefficients),
            Input(rhs),
            Output(rough),
            Output(&solution),
            Output(&direction),
            Output(&progress),
        ];
        Ok(Self {
            begin: gpu.kernel("multigrid/begin.wgsl", &begin_binds)?,
            rhs: rhs.clone(),
            matrix: matrices[0].matrix.clone(),
            shift,
            solution,
            progress,
            levels,
            stages,
        })
    }

    /// Records the start of a solve, once the shift and the right-hand side are in place.
    pub fn begin(&self, work: &mut Work) {
        for (index, level) in self.levels.iter().enumerate() {
            work.each(&level.coefficients, level.rows);
            if let Some([restrict, _]) = &level.transfers {
                work.each(restrict, self.levels[index + 1].rows);
            }
        }
        work.each(&self.begin, self.levels[0].rows);
    }

    /// Records `count` more iterations.
    pub fn iterate(&self, work: &mut Work, count: usize) {
        for _ in 0..count {
            cycle(work, &self.levels);
            for (kernel, groups) in &self.stages {
                work.groups(kernel, *groups);
            }
        }
    }
}

/// Records one V-cycle from the first of `levels`, whose rough estimate is in place.
fn cycle(work: &mut Work, levels: &[LevelKernels]) {
    let level = &levels[0];
    if let Some([restrict, prolong]) = &level.transfers {
        work.each(&level.residual, level.rows);
        work.each(restrict, levels[1].rows);
        cycle(work, &levels[1..]);
        work.each(prolong, level.rows);
    }
    work.each(&level.smooth, level.rows);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::assert_layout;

    #[test]
    fn the_shader_shares_the_layout() {
        assert_layout!("multigrid/turn.wgsl", Progress { first_energy, energy, turn, length, has_converged });
    }
}
