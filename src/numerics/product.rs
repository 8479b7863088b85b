//! Dense products `left' right` of `f32` matrices that are stored by rows, on the CPU and on the GPU.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use faer::{Accum, MatMut, MatRef, Par};

use super::Threads;
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{GROUP_SIZE, Gpu, Kernel};

/// A workgroup's share of a side, in fours. Tiles pay once there are so many.
const GPU_TILE: u32 = 32;
const FEWEST_GPU_TILES: u32 = 32;
/// A thread's share of a side, within these bounds. It does not depend on the threads, and so neither do the bits.
const CPU_TILE: [usize; 2] = [128, 512];
const CPU_TILES_A_SIDE: usize = 4;

/// `numerics/matrices.wgsl` documents the members.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Shape {
    pub rows: u32,
    pub columns: u32,
    pub depth: u32,
    pub count: u32,
}

/// Cuts a matrix into tiles, each with its first row and column.
fn add_tiles<'a>(
    matrix: MatMut<'a, f32>,
    [row, column]: [usize; 2],
    side: usize,
    tiles: &mut Vec<([usize; 2], MatMut<'a, f32>)>,
) {
    if matrix.nrows() > side {
        let (top, rest) = matrix.split_at_row_mut(side);
        add_tiles(top, [row, column], side, tiles);
        add_tiles(rest, [row + side, column], side, tiles);
    } else if matrix.ncols() > side {
        let (first, rest) = matrix.split_at_col_mut(side);
        tiles.push(([row, column], first));
        add_tiles(rest, [row, column + side], side, tiles);
    } else {
        tiles.push(([row, column], matrix));
    }
}

impl Shape {
    /// By faer. It skips the tiles that are left once `goes_on` says no.
    pub fn multiply(
        self,
        [left, right]: [&[f32]; 2],
        result: &mut [f32],
        threads: Threads,
        goes_on: impl Fn() -> bool + Sync,
    ) {
        let (rows, columns, depth) = (4 * self.rows as usize, 4 * self.columns as usize, self.depth as usize);
        let (side, mut tiles) =
            ((rows.max(columns) / CPU_TILES_A_SIDE).next_power_of_two().clamp(CPU_TILE[0], CPU_TILE[1]), Vec::new());
        // faer is fastest by columns, so it is given the transposed problem.
        for (matrix, entries) in result.chunks_exact_mut(rows * columns).enumerate() {
            add_tiles(
                MatMut::from_column_major_slice_mut(entries, columns, rows),
                [0, matrix * rows],
                side,
                &mut tiles,
            );
        }
        threads.each(tiles.into_iter(), |([column, place], tile)| {
            let factor = |all, width: usize| {
                MatRef::from_column_major_slice(
                    &<[f32]>::split_at(all, place / rows * depth * width).1[..depth * width],
                    width,
                    depth,
                )
            };
            let (across, down) = (
                factor(right, columns).subrows(column, tile.nrows()),
                factor(left, rows).subrows(place % rows, tile.ncols()),
            );
            if goes_on() {
                faer::linalg::matmul::matmul(tile, Accum::Replace, across, down.transpose(), 1.0, Par::Seq);
            }
        });
    }

    /// How many tiles the GPU takes it in, unless it is too small for tiles.
    pub fn gpu_tiles(self) -> Option<u32> {
        let tiles = self.rows.div_ceil(GPU_TILE) * self.columns.div_ceil(GPU_TILE) * self.count;
        (self.rows.min(self.columns) >= GPU_TILE && tiles >= FEWEST_GPU_TILES).then_some(tiles)
    }

    /// The kernel, and its workgroups.
    pub fn kernel(
        self,
        gpu: &Gpu,
        [left, right]: [&wgpu::Buffer; 2],
        result: &wgpu::Buffer,
    ) -> Result<(Kernel, usize)> {
        let (path, groups) = match self.gpu_tiles() {
            Some(tiles) => ("numerics/product.wgsl", tiles as usize),
            None => {
                ("numerics/product_small.wgsl", ((self.rows * self.columns * self.count) as usize).div_ceil(GROUP_SIZE))
            }
        };
        let shape = gpu.upload("shape", &[self])?;
        // Unchecked: the loops are bounded by the depth. The tiled shader tests every access against the shape, and
        // the small one stays within buffers that are sized by the shape.
        let kernel = gpu.unchecked_kernel(path, &[Uniform(&shape), Input(left), Input(right), Output(result)])?;
        Ok((kernel, groups))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::{assert_layout, constant, gpus};

    #[test]
    fn ragged_batches_of_whole_numbers_multiply_exactly_everywhere() {
        assert_layout!("numerics/matrices.wgsl", Shape { rows, columns, depth, count });
        assert_eq!(constant("numerics/product.wgsl", "TILE"), f64::from(GPU_TILE));
        for shape in
            [Shape { rows: 3, columns: 5, depth: 7, count: 4 }, Shape { rows: 33, columns: 70, depth: 19, count: 6 }]
        {
            let [rows, columns, depth, count] =
                [4 * shape.rows, 4 * shape.columns, shape.depth, shape.count].map(|count| count as usize);
            let [left, right] = [(rows, 11), (columns, 13)].map(|(width, period)| {
                (0..count * depth * width).map(|index| (index % period) as f32 - 5.0).collect::<Vec<_>>()
            });
            let entry = |index: usize| {
                let (lines, row, column) =
                    (index / (rows * columns) * depth.., index / columns % rows, index % columns);
                lines.take(depth).map(|line| left[line * rows + row] * right[line * columns + column]).sum::<f32>()
            };
            let (expected, mut found): (Vec<f32>, _) =
                ((0..count * rows * columns).map(entry).collect(), vec![0.0; count * rows * columns]);
            shape.multiply([&left, &right], &mut found, Threads::Pool, || true);
            assert!(found == expected);
            for gpu in gpus() {
                let ([left, right], result) = (
                    [&left, &right].map(|values| gpu.upload("factor", values).unwrap()),
                    gpu.zeroed::<f32>("result", found.len()),
                );
                let ((kernel, groups), mut work) =
                    (shape.kernel(gpu, [&left, &right], &result).unwrap(), gpu.work("product"));
                work.groups(&kernel, groups);
                let words = work
                    .submit_and_read([crate::gpu::Read::of::<f32>(&result, found.len())], |[words]| words)
                    .wait()
                    .unwrap();
                assert!(bytemuck::cast_slice::<u32, f32>(&words) == expected);
            }
        }
    }
}
