//! The lowest eigenpairs of `L x = lambda M x` on the GPU, by Chebyshev-filtered subspace iteration (Zhou and Saad 2007).
//!
//! A block of vectors is multiplied by a polynomial in `A = M^-1 L` that is small above a *cut* and grows quickly below
//! it. A Rayleigh-Ritz step then gives the best eigenpairs within the block, and the highest of them is the next cut.
//!
//! The polynomial needs only products with `A`, which suit the GPU and `f32`. Its degree grows with the square root of
//! the spectrum's top over the cut, so a mesh with a few tiny triangles is better left to `eigen::by_lanczos`.

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use faer::Mat;
use rayon::prelude::*;

use super::eigen::{Modes, symmetric_eigen};
use super::gram::{TallProduct, padded_rows};
use super::product::BLOCK_SIDE;
use crate::geometry::{Cancelled, Laplacian, Progress};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Gpu, Kernel, Read, Table};
use crate::memory::format_bytes;

/// The block has at least this many vectors more than are wanted, which keeps the cut clear of the last wanted value.
const MIN_SPARE_VECTORS: usize = 16;
/// A mesh needs this many rows for each vector of the block.
const MIN_ROWS_PER_VECTOR: usize = 8;
/// While the vectors are still mixtures, a filter may favour the lowest mode by this factor. More would leave them too
/// nearly parallel for a Gram matrix in `f32`.
const EARLY_GAIN: f64 = 40.0;
/// The factor once each vector is close to an eigenvector of its own.
const LATE_GAIN: f64 = 3000.0;
/// The last round gains this many times what the errors seem to need, and no more.
const LAST_GAIN_MARGIN: f64 = 3.0;
/// The vectors count as close to eigenvectors once a round lowers the cut by less than this factor.
const SETTLED_CUT_RATIO: f64 = 1.5;
/// The relative error that may remain in an eigenvalue. An eigenvector's error is about its square root.
const TOLERANCE: f64 = 1e-7;
/// A change in an eigenvalue below this fraction is the rounding of `f32`.
const ROUNDING_FLOOR: f64 = 1e-5;
/// A direction with a smaller squared length than this, in a block of unit vectors, is lost in rounding.
const MIN_GRAM_EIGENVALUE: f64 = 1e-7;
/// About how many rounds with the final cut a solve takes, which foretells its cost.
const EXPECTED_LATE_ROUNDS: usize = 3;
/// The worker waits after this many entries' products, so that the window can draw and the user can cancel.
const ENTRIES_PER_WAIT: usize = 1 << 29;

/// The uniforms of the shaders in `subspace/`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct BlockShape {
    rows: u32,
    /// The vectors of the block, over [`BLOCK_SIDE`].
    width: u32,
}

/// The uniforms of `subspace/combine.wgsl`, which computes `product A x + own x + previous y` into `y`.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
struct Combination {
    product: f32,
    own: f32,
    previous: f32,
    /// 1 to multiply the result by `M`, and otherwise 0.
    by_mass: f32,
}

/// The rows of the table of [`Combination`]s.
#[derive(Clone, Copy)]
enum Operation {
    FirstDegree,
    NextDegree,
    Mass,
    Stiffness,
}

/// The number of vectors in the block that finds `count` eigenpairs.
fn block_size(count: usize) -> usize {
    (count + (count / 2).max(MIN_SPARE_VECTORS)).next_multiple_of(BLOCK_SIDE)
}

/// Two blocks of vectors on the device, which take turns to hold the latest. Each array has an entry for each.
struct Blocks {
    gpu: Gpu,
    rows: usize,
    size: usize,
    buffers: [wgpu::Buffer; 2],
    /// The index of the buffer that holds the latest vectors.
    latest: usize,
    combinations: Table<Combination>,
    rotation: wgpu::Buffer,
    combine: [Kernel; 2],
    rotate: [Kernel; 2],
    gram: [TallProduct; 2],
}

impl Blocks {
    /// Uploads `laplacian`, and fills a block of `size` vectors with random numbers.
    fn random(gpu: &Gpu, laplacian: &Laplacian, size: usize) -> Result<Self> {
        let rows = laplacian.rows();
        let mut starts = vec![0];
        let mut entries = Vec::new();
        for (row, mass) in laplacian.mass.iter().enumerate() {
            entries.extend(
                laplacian.row(row).iter().map(|&(column, weight)| [column, ((weight / mass) as f32).to_bits()]),
            );
            starts.push(entries.len() as u32);
        }
        let bytes = (padded_rows(rows) * size * size_of::<f32>()).max(size_of_val(entries.as_slice()));
        ensure!(
            bytes as u64 <= gpu.max_binding_bytes(),
            "the vectors need {} in one buffer, which is more than the adapter binds",
            format_bytes(bytes as f64)
        );

        let starts = gpu.upload("row starts", &starts)?;
        let entries = gpu.upload("weights", &entries)?;
        let mass = gpu.upload("mass", &Vec::from_iter(laplacian.mass.iter().map(|&mass| mass as f32)))?;
        let shape =
            gpu.upload("block shape", &[BlockShape { rows: rows as u32, width: (size / BLOCK_SIDE) as u32 }])?;
        let buffers = [(); 2].map(|()| gpu.zeroed::<f32>("block", padded_rows(rows) * size));
        let combinations = Table::new(gpu, "combinations", &[Combination::default(); 4])?;
        let rotation = gpu.zeroed::<f32>("rotation", size * size);

        let combine = |from, to| {
            let matrix = [Input(&starts), Input(&entries), Input(&mass)];
            // Unchecked: each row's entries lie within the matrix, and their columns within the block.
            let binds = [&[Uniform(&shape), Input(from), Output(to), combinations.bind()][..], &matrix].concat();
            gpu.unchecked_kernel("subspace/combine.wgsl", &binds)
        };
        let rotate = |from, to| {
            gpu.kernel("subspace/rotate.wgsl", &[Uniform(&shape), Input(from), Output(to), Input(&rotation)])
        };
        let gram = |left, right| TallProduct::new(gpu, rows, [(left, size), (right, size)]);
        let [first, second] = &buffers;
        let fill = gpu.kernel("subspace/fill.wgsl", &[Uniform(&shape), Output(first)])?;

        let blocks = Self {
            gpu: gpu.clone(),
            rows,
            size,
            latest: 0,
            combine: [combine(first, second)?, combine(second, first)?],
            rotate: [rotate(first, second)?, rotate(second, first)?],
            gram: [gram(first, second)?, gram(second, first)?],
            buffers,
            combinations,
            rotation,
        };
        let mut work = gpu.work_on_worker("random block");
        work.each(&fill, blocks.threads());
        work.submit();
        Ok(blocks)
    }

    fn threads(&self) -> usize {
        self.rows * self.size / BLOCK_SIDE
    }

    /// Multiplies the block by the Chebyshev polynomial of `degree` that stays within 1 from `cut` to `top`.
    fn filter(&mut self, degree: usize, [cut, top]: [f64; 2], goes_on: impl Fn() -> bool) -> Result<()> {
        let product = (-2.0 / (top - cut)) as f32;
        let own = ((top + cut) / (top - cut)) as f32;
        let zero = Combination::default();
        let in_order_of_operations = [
            Combination { product, own, ..zero },
            Combination { product: 2.0 * product, own: 2.0 * own, previous: -1.0, ..zero },
            Combination { own: 1.0, by_mass: 1.0, ..zero },
            Combination { product: 1.0, by_mass: 1.0, ..zero },
        ];
        self.combinations.write(&self.gpu, &in_order_of_operations);

        let products_per_wait = ENTRIES_PER_WAIT.div_ceil(self.rows * self.size);
        for first in (0..degree).step_by(products_per_wait) {
            ensure!(goes_on(), Cancelled);
            let mut work = self.gpu.work_on_worker("filter");
            for done in first..degree.min(first + products_per_wait) {
                let operation = if done == 0 { Operation::FirstDegree } else { Operation::NextDegree };
                work.each_with_row(&self.combine[self.latest], self.threads(), operation as usize);
                self.latest = 1 - self.latest;
            }
            work.submit_and_read([], |[]| ()).wait_on_worker()?;
        }
        Ok(())
    }

    /// `transpose(X) M X` or `transpose(X) L X`, for the block `X`.
    fn project(&self, operation: Operation) -> Result<Mat<f64>> {
        let mut work = self.gpu.work_on_worker("projection");
        work.each_with_row(&self.combine[self.latest], self.threads(), operation as usize);
        let projected = self.gram[self.latest].after(work)?;
        ensure!(projected.is_all_finite(), "the vectors overflowed 32 bits");
        Ok((&projected + projected.transpose()) * faer::Scale(0.5))
    }

    /// Replaces the block by its Ritz vectors, and returns their values in rising order.
    fn rayleigh_ritz(&mut self) -> Result<Vec<f64>> {
        let gram = self.project(Operation::Mass)?;
        let stiffness = self.project(Operation::Stiffness)?;

        // Unit lengths take the filter's gains out of the Gram matrix's condition.
        let lengths: Vec<f64> = (0..self.size).map(|vector| gram[(vector, vector)].sqrt()).collect();
        let cosines = Mat::from_fn(self.size, self.size, |a, b| gram[(a, b)] / (lengths[a] * lengths[b]));
        let (squares, directions) = symmetric_eigen(cosines.as_ref())?;
        ensure!(squares[0] > MIN_GRAM_EIGENVALUE, "the vectors became parallel within the rounding of 32 bits");
        let orthonormal = Mat::from_fn(self.size, self.size, |vector, direction| {
            directions[(vector, direction)] / (lengths[vector] * squares[direction].sqrt())
        });
        let (values, coefficients) = symmetric_eigen((orthonormal.transpose() * stiffness * &orthonormal).as_ref())?;

        let rotation = orthonormal * coefficients;
        let by_rows: Vec<f32> = rotation.row_iter().flat_map(|row| row.iter().map(|&entry| entry as f32)).collect();
        self.gpu.write(&self.rotation, &by_rows);
        let mut work = self.gpu.work_on_worker("rotation");
        work.each(&self.rotate[self.latest], self.threads());
        work.submit();
        self.latest = 1 - self.latest;
        Ok(values)
    }

    /// The block's first `count` vectors.
    fn fetch(&self, count: usize) -> Result<Mat<f64>> {
        /// So many rows are read at a time, which keeps the staging buffer small and its words in the cache.
        const WORDS_PER_READ: usize = 1 << 20;
        let rows_per_read = WORDS_PER_READ / self.size;
        let mut vectors = Mat::zeros(self.rows, count);
        let mut rest = vectors.as_mut();
        let mut parts = Vec::new();
        while rest.nrows() > 0 {
            let first = self.rows - rest.nrows();
            let (part, later) = rest.split_at_row_mut(rows_per_read.min(self.rows - first));
            parts.push((first, part));
            rest = later;
        }

        parts.into_par_iter().try_for_each(|(first, mut part)| {
            let read =
                Read::part::<f32>(&self.buffers[self.latest], first * self.size..(first + part.nrows()) * self.size);
            let words = self.gpu.work_on_worker("vectors").submit_and_read([read], |[words]| words).wait_on_worker()?;
            for column in 0..count {
                for (value, row) in part.as_mut().col_mut(column).iter_mut().zip(words.chunks_exact(self.size)) {
                    *value = f32::from_bits(row[column]).into();
                }
            }
            anyhow::Ok(())
        })?;
        Ok(vectors)
    }
}

/// An upper bound on the spectrum of `M^-1 L`, which is the largest of its edges' sums of two diagonal entries.
fn spectrum_top(laplacian: &Laplacian) -> f64 {
    let rates: Vec<f64> = (0..laplacian.rows()).map(|row| laplacian.diagonal(row) / laplacian.mass[row]).collect();
    let top_at = |row: usize| {
        laplacian.row(row).iter().map(|&(other, _)| rates[other as usize]).fold(0.0, f64::max) + rates[row]
    };
    (0..laplacian.rows()).into_par_iter().map(top_at).reduce(|| 0.0, f64::max)
}

/// How fast the logarithm of a Chebyshev polynomial on `[cut, top]` grows with its degree, at `value` below the cut.
fn growth_rate(value: f64, [cut, top]: [f64; 2]) -> f64 {
    libm::acosh((top + cut - 2.0 * value) / (top - cut))
}

/// The `count` lowest eigenpairs of a Laplacian with one connected part. For a worker's thread.
///
/// It fails with the reason if the GPU cannot find them, or would need over `max_products` products with the matrix.
pub fn by_subspace_iteration(
    gpu: &Gpu,
    laplacian: &Laplacian,
    count: usize,
    max_products: usize,
    progress: Progress,
) -> Result<Modes> {
    let size = block_size(count);
    ensure!(laplacian.rows() >= MIN_ROWS_PER_VECTOR * size, "the mesh has too few vertices for so many modes");
    let top = spectrum_top(laplacian);
    let mut blocks = gpu.with_error_scopes(|| Blocks::random(gpu, laplacian, size))?;

    let mut values = vec![f64::INFINITY; size];
    let mut cut = top / 100.0;
    let mut gain = EARLY_GAIN;
    let mut sufficient_degree = f64::INFINITY;
    let mut products = 0;
    loop {
        let interval = [cut, top];
        let degree = (libm::acosh(gain) / growth_rate(0.0, interval)).min(sufficient_degree).ceil() as usize;
        let expected = products + degree * if gain == LATE_GAIN { 1 } else { EXPECTED_LATE_ROUNDS };
        ensure!(
            expected <= max_products,
            "the mesh's smallest triangles are so small that the GPU would need over {max_products} products with its matrix"
        );
        blocks.filter(degree, interval, || progress(products as f32 / expected as f32))?;
        products += degree;

        let previous = std::mem::replace(&mut values, blocks.rayleigh_ritz()?);
        // A round divides a value's error by the square of its gain, so the change tells what is left.
        let error = |mode: usize| {
            let change = (previous[mode] / values[mode] - 1.0).abs();
            let gain = libm::cosh(degree as f64 * growth_rate(values[mode], interval));
            if change < ROUNDING_FLOOR && gain > 2.0 { 0.0 } else { change / (gain * gain - 1.0) }
        };
        log::debug!("subspace iteration: {products} products, cut {cut:.4e}, last value {:.7e}", values[count - 1]);
        if gain == LATE_GAIN && (1..count).all(|mode| error(mode) < TOLERANCE) {
            break;
        }
        let next_cut = values[size - 1].min(top / 2.0);
        if gain == LATE_GAIN {
            let degree_for = |mode: usize| {
                let needed_gain = LAST_GAIN_MARGIN * (error(mode) / TOLERANCE).sqrt().max(1.0);
                libm::acosh(needed_gain) / growth_rate(values[mode], [next_cut, top])
            };
            sufficient_degree = (1..count).map(degree_for).fold(1.0, f64::max);
        }
        gain = if previous[size - 1] < SETTLED_CUT_RATIO * next_cut { LATE_GAIN } else { EARLY_GAIN };
        cut = next_cut;
    }

    values.truncate(count);
    Ok(Modes { values, vectors: blocks.fetch(count)? }.with_exact_first(laplacian))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Shape;
    use crate::gpu::testing::{assert_layout, gpus};
    use crate::numerics::eigen::by_lanczos;

    fn torus() -> Laplacian {
        Laplacian::robust(&Shape::Torus.mesh(1500), 0, &|_| true).unwrap()
    }

    #[test]
    fn the_pairs_are_those_of_lanczos_and_so_are_the_vectors_of_repeated_values() {
        let laplacian = torus();
        let expected = by_lanczos(&laplacian, 24, &|_| true).unwrap().in_standard_basis(20);
        for gpu in gpus() {
            let found = by_subspace_iteration(gpu, &laplacian, 24, 20_000, &|_| true).unwrap().in_standard_basis(20);
            for (found, expected) in found.values.iter().zip(&expected.values) {
                assert!((found - expected).abs() <= 1e-5 * expected, "{found} {expected}");
            }
            let difference = (&found.vectors - &expected.vectors).norm_max() / expected.vectors.norm_max();
            assert!(difference < 1e-3, "{difference}");
        }
    }

    #[test]
    fn a_mesh_with_one_tiny_cell_is_refused_with_the_reason() {
        let Some(gpu) = gpus().first() else { return };
        let mut laplacian = torus();
        laplacian.mass[7] *= 1e-8;
        let error = by_subspace_iteration(gpu, &laplacian, 8, 2000, &|_| true).err().unwrap();
        assert!(error.to_string().contains("smallest triangles"), "{error}");
    }

    #[test]
    fn the_shaders_share_the_layouts() {
        assert_layout!("subspace/combine.wgsl", BlockShape { rows, width });
        assert_layout!("subspace/combine.wgsl", Combination { product, own, previous, by_mass });
    }
}
