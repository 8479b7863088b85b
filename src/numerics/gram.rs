//! The product `transpose(left) * right` of two tall matrices on the GPU, such as a Gram matrix.
//!
//! A sum over half a million rows loses too many digits in `f32`. So the rows are cut into slabs, the GPU multiplies
//! those as one batch, and the host adds the slabs' products in `f64`.

use anyhow::Result;
use faer::Mat;

use super::product::{BLOCK_SIDE, ProductShape};
use crate::gpu::{Gpu, Kernel, Read, Work};

const MIN_SLAB_ROWS: usize = 128;
/// More slabs would take longer to read back than to compute.
const MAX_SLABS: usize = 128;

/// The number of slabs, and the rows in each, that hold `rows` rows.
fn slabs(rows: usize) -> [usize; 2] {
    let slab_rows = rows.div_ceil(MAX_SLABS).max(MIN_SLAB_ROWS);
    [rows.div_ceil(slab_rows), slab_rows]
}

/// The number of rows that a factor's buffer must have. Those past `rows` must be zero.
pub fn padded_rows(rows: usize) -> usize {
    slabs(rows).iter().product()
}

/// The product of two buffers, which hold their matrices by rows.
pub struct TallProduct {
    shape: ProductShape,
    kernel: Kernel,
    slab_products: wgpu::Buffer,
}

impl TallProduct {
    /// Each of the two `factors` is a buffer and its number of columns, which is a multiple of [`BLOCK_SIDE`].
    pub fn new(gpu: &Gpu, rows: usize, factors: [(&wgpu::Buffer, usize); 2]) -> Result<Self> {
        let [(left, left_columns), (right, right_columns)] = factors;
        let [count, depth] = slabs(rows);
        let shape = ProductShape {
            row_blocks: (left_columns / BLOCK_SIDE) as u32,
            column_blocks: (right_columns / BLOCK_SIDE) as u32,
            depth: depth as u32,
            count: count as u32,
        };
        let slab_products = gpu.zeroed::<f32>("slab products", count * left_columns * right_columns);
        Ok(Self { kernel: shape.kernel(gpu, left, right, &slab_products)?, shape, slab_products })
    }

    /// Multiplies the factors as `work` leaves them, and waits for the result. For a worker's thread.
    pub fn after(&self, mut work: Work) -> Result<Mat<f64>> {
        let entries = self.shape.rows() * self.shape.columns();
        work.groups(&self.kernel, self.shape.workgroups());
        let read = Read::of::<f32>(&self.slab_products, entries * self.shape.count as usize);
        let words = work.submit_and_read([read], |[words]| words).wait_on_worker()?;

        let mut sums = vec![0.0; entries];
        for slab in words.chunks(entries) {
            for (sum, &bits) in sums.iter_mut().zip(slab) {
                *sum += f64::from(f32::from_bits(bits));
            }
        }
        Ok(Mat::from_fn(self.shape.rows(), self.shape.columns(), |row, column| {
            sums[row * self.shape.columns() + column]
        }))
    }
}
