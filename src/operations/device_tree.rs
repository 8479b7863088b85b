//! A [`Tree`] on the GPU, and running a kernel for each of its points. `operations/tree.wgsl` has the bindings.
//!
//! Positions are taken from a point in the middle of the cloud, and each is held as an `f32` and the remainder of that
//! rounding. So the offset between two near points keeps its digits, wherever they lie.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3, Vec4};
use rayon::prelude::*;

use super::chunk_threads;
use super::tree::{Bounds, Tree};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{GROUP_SIZE, Gpu, Read};
use crate::model::Task;

/// The uniform of `operations/tree.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Chunk {
    first: u32,
    end: u32,
    point_count: u32,
    leaves: u32,
    /// The words of each point's result.
    width: u32,
    /// A number whose meaning is the kernel's own.
    setting: f32,
}

/// A kernel with a thread for each point.
pub struct PointKernel<'a> {
    pub path: &'static str,
    /// The words of each point's result.
    pub width: usize,
    pub setting: f32,
    /// The reference time of one point.
    pub nanos: f64,
    /// What it reads besides the tree, from binding 4 on.
    pub inputs: &'a [&'a wgpu::Buffer],
}

pub struct DeviceTree<'a> {
    gpu: &'a Gpu,
    tree: &'a Tree,
    origin: DVec3,
    points: wgpu::Buffer,
    bounds: wgpu::Buffer,
}

/// `position` as the nearest `f32`, and the remainder.
fn split(position: DVec3) -> [Vec3; 2] {
    let rounded = position.as_vec3();
    [rounded, (position - rounded.as_dvec3()).as_vec3()]
}

impl<'a> DeviceTree<'a> {
    /// Uploads `tree`. `extras` gives two numbers for each point, which its kernels read beside its position.
    pub fn new(gpu: &'a Gpu, tree: &'a Tree, extras: impl Fn(usize) -> [f64; 2] + Sync) -> Result<Self> {
        let origin = tree.points[tree.points.len() / 2];
        let point = |(index, position): (usize, &DVec3)| {
            let ([rounded, remainder], [first, second]) = (split(position - origin), extras(index));
            [rounded.extend(first as f32), remainder.extend(second as f32)]
        };
        // Boxes are rounded outwards. An empty one becomes a far point, since a shader may not have infinities.
        let corners = |bounds: &Bounds| {
            const FAR: f32 = 1e18;
            let min = (bounds.min - origin).as_vec3().map(f32::next_down).min(Vec3::splat(FAR));
            [min.extend(0.0), (bounds.max - origin).as_vec3().map(f32::next_up).max(min).extend(0.0)]
        };
        let points: Vec<[Vec4; 2]> = tree.points.par_iter().enumerate().map(point).collect();
        let bounds: Vec<[Vec4; 2]> = tree.bounds.par_iter().map(corners).collect();
        Ok(Self { gpu, tree, origin, points: upload(gpu, &points)?, bounds: upload(gpu, &bounds)? })
    }

    /// A position in the tree as the device holds it: the nearest `f32`, and the remainder.
    pub fn split(&self, position: DVec3) -> [Vec3; 2] {
        split(position - self.origin)
    }

    /// Runs `kernel` for every point, and gives their results in the tree's order.
    pub fn run(&self, kernel: &PointKernel, task: &Task) -> Result<Vec<u32>> {
        let Self { gpu, tree, .. } = *self;
        let &PointKernel { path, width, setting, nanos, inputs } = kernel;
        let chunk_points = chunk_threads(gpu, width * size_of::<u32>(), nanos);
        let bind = |first: usize, count: usize| {
            let [first, end, point_count, leaves, width] =
                [first, first + count, tree.points.len(), tree.leaves(), width].map(|number| number as u32);
            let chunk = gpu.upload("chunk", &[Chunk { first, end, point_count, leaves, width, setting }])?;
            let output = gpu.zeroed::<u32>("results", count * kernel.width);
            let mut binds = vec![Uniform(&chunk), Input(&self.points), Input(&self.bounds), Output(&output)];
            binds.extend(inputs.iter().map(|input| Input(input)));
            // Unchecked: a walk visits each node at most once, and all indices follow from the count of points.
            let kernel = gpu.unchecked_kernel(path, &binds)?.with_group_nanos(nanos * GROUP_SIZE as f64);
            Ok((kernel, output))
        };
        // The shader is compiled here, rather than by every thread at once.
        gpu.with_error_scopes(|| bind(0, 0))?;

        let mut results = vec![0; tree.points.len() * width];
        let counter = task.counter(tree.points.len().div_ceil(chunk_points));
        results.par_chunks_mut(chunk_points * width).enumerate().try_for_each(|(index, results)| {
            let count = results.len() / width;
            let (kernel, output) = gpu.with_error_scopes(|| bind(index * chunk_points, count))?;
            let mut work = gpu.work_on_worker(path);
            work.each(&kernel, count);
            let words = work.submit_and_read([Read::of::<u32>(&output, results.len())], |[words]| words);
            results.copy_from_slice(&words.wait_on_worker()?);
            anyhow::Ok(counter.count_one()?)
        })?;
        Ok(results)
    }

    /// Runs a `kernel` that gives `N` floats for each point.
    pub fn sum<const N: usize>(&self, kernel: &PointKernel, task: &Task) -> Result<Vec<[f64; N]>> {
        let words = self.run(kernel, task)?;
        Ok(words.as_chunks().0.par_iter().map(|words| words.map(|word| f32::from_bits(word).into())).collect())
    }
}

/// A buffer that holds `values`, or an error if the device has no room for it.
pub fn upload<T: Pod>(gpu: &Gpu, values: &[T]) -> Result<wgpu::Buffer> {
    anyhow::ensure!(
        size_of_val(values) as u64 <= gpu.max_binding_bytes(),
        "there are more points than {} can hold in one buffer",
        gpu.title()
    );
    gpu.with_error_scopes(|| gpu.upload("points", values))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::{assert_layout, constant};
    use crate::operations::tree::LEAF_SIZE;

    #[test]
    fn the_shaders_share_the_layout_and_constants() {
        assert_layout!("operations/tree.wgsl", Chunk { first, end, point_count, leaves, width, setting });
        assert_eq!(constant("operations/tree.wgsl", "LEAF_SIZE"), LEAF_SIZE as f64);
    }
}
