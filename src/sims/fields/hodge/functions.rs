//! Sets of functions on a cloud, and their weighted products, which are the dense sums of diffusion geometry.

use std::ops::Deref;

use anyhow::Result;
use faer::Mat;

use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::Gpu;
use crate::numerics::gram::{TallProduct, padded_rows};
use crate::numerics::product::BLOCK_SIDE;

/// A matrix with a row for each function and a column for each point.
pub struct Functions {
    values: Mat<f64>,
    /// A copy in `f32` on the device that multiplies them, with [`Self::padded_count`] values for each point.
    on_device: Option<(Gpu, wgpu::Buffer)>,
}

impl Deref for Functions {
    type Target = Mat<f64>;

    fn deref(&self) -> &Mat<f64> {
        &self.values
    }
}

impl Functions {
    /// With a `gpu`, the functions' products are computed there.
    pub fn new(values: Mat<f64>, gpu: Option<&Gpu>) -> Result<Self> {
        let mut functions = Self { values, on_device: None };
        let Some(gpu) = gpu else { return Ok(functions) };

        let mut by_points = vec![0.0f32; padded_rows(functions.ncols()) * functions.padded_count()];
        for (point, padded) in by_points.chunks_mut(functions.padded_count()).take(functions.ncols()).enumerate() {
            for (slot, &value) in padded.iter_mut().zip(functions.col_as_slice(point)) {
                *slot = value as f32;
            }
        }
        functions.on_device = Some((gpu.clone(), gpu.upload("functions", &by_points)?));
        Ok(functions)
    }

    fn padded_count(&self) -> usize {
        self.nrows().next_multiple_of(BLOCK_SIDE)
    }

    /// `sum_i weight_i a_i b_i'` over the points `i`, where `a` is these functions and `b` the `others`.
    pub fn weighted_product(&self, weight: impl Fn(usize) -> f64, others: &Self) -> Result<Mat<f64>> {
        let points = self.ncols();
        let (Some((gpu, left)), Some((_, right))) = (&self.on_device, &others.on_device) else {
            let weights = faer::Col::from_fn(points, weight);
            return Ok(&self.values * weights.as_diagonal() * others.transpose());
        };

        let width = self.padded_count() / BLOCK_SIDE;
        let (weigh, product) = gpu.with_error_scopes(|| {
            let shape = gpu.upload("block shape", &[points as u32, width as u32])?;
            let weights = gpu.upload("weights", &Vec::from_iter((0..points).map(|point| weight(point) as f32)))?;
            let weighted = gpu.zeroed::<f32>("weighted functions", padded_rows(points) * self.padded_count());
            let weigh =
                gpu.kernel("hodge/weigh.wgsl", &[Uniform(&shape), Input(left), Input(&weights), Output(&weighted)])?;
            let factors = [(&weighted, self.padded_count()), (right, others.padded_count())];
            Ok((weigh, TallProduct::new(gpu, points, factors)?))
        })?;
        let mut work = gpu.work_on_worker("weighted product");
        work.each(&weigh, points * width);
        Ok(product.after(work)?.submatrix(0, 0, self.nrows(), others.nrows()).to_owned())
    }
}
