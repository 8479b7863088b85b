//! Makes water's kernels, and puts first the bindings that the shaders' common files declare.

use anyhow::Result;

use super::buffers::Buffers;
use crate::gpu::Bind::{self, Input, Uniform};
use crate::gpu::{Gpu, Kernel};

/// The threads that share one particle's sum over its neighbours.
pub const TEAM_SIZE: usize = 4;
/// The reference time of a workgroup that lists its particles' neighbours, or sums over them without lists.
const NEIGHBOUR_GROUP_NANOS: f64 = 30.0;

pub struct KernelBuilder<'a> {
    pub gpu: &'a Gpu,
    pub buffers: &'a Buffers,
}

impl<'a> KernelBuilder<'a> {
    pub fn after_common(&self, binds: &[Bind<'a>]) -> Vec<Bind<'a>> {
        let Buffers { constants, clock, arrays, .. } = self.buffers;
        [&[constants, clock, arrays].map(Uniform), binds].concat()
    }

    /// A kernel that includes `water/pass.wgsl`.
    pub fn pass(&self, path: &'static str, binds: &[Bind<'a>]) -> Result<Kernel> {
        self.gpu.kernel(path, &self.after_common(binds))
    }

    /// A kernel that includes `water/search.wgsl`.
    pub fn search_pass(&self, path: &'static str, binds: &[Bind<'a>]) -> Result<Kernel> {
        let binds = [&[Input(&self.buffers.cell_starts), Input(&self.buffers.anchors)], binds].concat();
        // Unchecked: every loop is bounded by the grid, by `MAX_RUN_LENGTH` or by `list_rows`. Cells are clamped to the
        // grid as integers, even for NaN. `cell_starts` is a prefix sum over exactly the anchored particles, and lists
        // hold only what a search has found, so every index is in range.
        Ok(self.gpu.unchecked_kernel(path, &self.after_common(&binds))?.with_group_nanos(NEIGHBOUR_GROUP_NANOS))
    }

    /// A kernel that includes `water/distance_field.wgsl`.
    pub fn field_pass(&self, path: &'static str, binds: &[Bind<'a>]) -> Result<Kernel> {
        let bodies = &self.buffers.bodies;
        self.pass(path, &[&[&bodies.distances, &bodies.specs, &bodies.states].map(Input), binds].concat())
    }
}
