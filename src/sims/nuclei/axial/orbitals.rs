//! From a mean field to its orbitals, and from the occupied orbitals back to densities.
//! `nuclei/axial/hamiltonian.wgsl`, `contract.wgsl` and `densities.wgsl` do the same on the GPU.
//!
//! Both directions use the same products of two states, so the Hamiltonian is the derivative of the energy. For an
//! orbital with the components f (spin up) and g (spin down), which have the angular momenta L and L + 1:
//!
//! ```text
//! rho   = f² + g²
//! tau   = (df/dz)² + (df/dr)² + (L f / r)²  +  the same of g
//! div J = 2 [L f df/dr - (L + 1) g dg/dr] / r  +  2 [dg/dz (df/dr - L f / r) - df/dz (dg/dr + (L + 1) g / r)]
//! ```

use std::array::from_fn;
use std::f64::consts::TAU;

use super::basis::{AxialPair, Basis, Block, Chunk, Entry, RadialChunk};
use super::grid::{Lengths, RADII_PER_CHUNK, Ring};
use crate::numerics::simd::with_widest_simd;
use crate::numerics::small_eigen::diagonalise;
use crate::sims::nuclei::functional::{LocalDensities, MeanField};

/// The products of two radial functions of the same spin that belong to rho, tau, div J and the Laplacian of rho.
/// Of opposite spins there are only two, and both belong to div J.
type RadialProducts = [Chunk; 4];

#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "each lane of several arrays")]
fn same_spin_products(a: &RadialChunk, b: &RadialChunk) -> RadialProducts {
    let mut products = [[0.0; RADII_PER_CHUNK]; 4];
    for lane in 0..RADII_PER_CHUNK {
        products[0][lane] = a.value[lane] * b.value[lane];
        products[1][lane] = a.derivative[lane] * b.derivative[lane] + a.angular[lane] * b.angular[lane];
        products[2][lane] = a.angular[lane] * b.derivative[lane] + a.derivative[lane] * b.angular[lane];
        products[3][lane] = a.laplacian[lane] * b.value[lane] + a.value[lane] * b.laplacian[lane];
    }
    products
}

/// `spin` is that of `a`. The first product goes with the derivative along z of `b`, and the second with that of `a`.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "each lane of several arrays")]
fn opposite_spin_products(a: &RadialChunk, b: &RadialChunk, spin: f64) -> RadialProducts {
    let mut products = [[0.0; RADII_PER_CHUNK]; 4];
    for lane in 0..RADII_PER_CHUNK {
        products[0][lane] = spin * (a.derivative[lane] - a.angular[lane]) * b.value[lane];
        products[1][lane] = spin * (b.angular[lane] - b.derivative[lane]) * a.value[lane];
    }
    products
}

/// The products of an entry's two radial functions, at the radii of one `chunk`.
#[inline(always)]
fn radial_products(basis: &Basis, entry: Entry, chunk: usize) -> RadialProducts {
    let [row, column] = basis.states_of(entry);
    let a = &basis.radial_functions[row.radial_function][chunk];
    let b = &basis.radial_functions[column.radial_function][chunk];
    if row.is_spin_up == column.is_spin_up {
        same_spin_products(a, b)
    } else {
        opposite_spin_products(a, b, row.spin())
    }
}

/// What multiplies each of the four [`RadialProducts`] of a `pair` at one `height`, in each of the four densities.
/// The Laplacian of rho lacks its part 2 tau.
#[inline(always)]
fn axial_factors(basis: &Basis, pair: &AxialPair, height: usize, lengths: Lengths) -> [LocalDensities; 4] {
    let [a, b] = pair.nodes.map(|nodes| basis.axial_functions[height][nodes]);
    let none = LocalDensities::default();
    if !pair.keeps_spin() {
        let of_div_j = |product: f64| LocalDensities { spin_orbit: product / (lengths.along * lengths.across), ..none };
        return [of_div_j(a.value * b.derivative), of_div_j(a.derivative * b.value), none, none];
    }

    let product = a.value * b.value;
    let squares = lengths.squares();
    // The oscillator's equation gives the second derivatives.
    let z = basis.grid.heights[height].position;
    let curvature = 2.0 * (z * z - (pair.nodes[0] + pair.nodes[1] + 1) as f64) * product;
    [
        LocalDensities {
            density: product,
            derivative: curvature / squares.x,
            kinetic: a.derivative * b.derivative / squares.x,
            spin_orbit: 0.0,
        },
        LocalDensities { kinetic: product / squares.y, ..none },
        LocalDensities { spin_orbit: product / squares.y, ..none },
        LocalDensities { derivative: product / squares.y, ..none },
    ]
}

/// The Hamiltonian of one species: a matrix for each block, row after row.
pub fn hamiltonian(basis: &Basis, fields: &[MeanField], lengths: Lengths) -> Vec<Vec<f64>> {
    // At each height and chunk of radii: what multiplies rho, tau and div J, times the ring's volume over 2 pi.
    let weigh = |(fields, rings): (&[MeanField; RADII_PER_CHUNK], &[Ring; RADII_PER_CHUNK])| {
        let weighted = |term: fn(&MeanField) -> f64| from_fn(|lane| term(&fields[lane]) * rings[lane].volume / TAU);
        [
            weighted(|field| field.central - field.gradient),
            weighted(|field| field.inertia),
            weighted(|field| field.spin_orbit),
        ]
    };
    let weighted: Vec<[Chunk; 3]> =
        fields.as_chunks().0.iter().zip(basis.grid.rings.as_chunks().0).map(weigh).collect();
    let chunks = basis.grid.radii.len() / RADII_PER_CHUNK;

    let mut matrices: Vec<Vec<f64>> = basis.blocks.iter().map(|block| vec![0.0; block.states.len().pow(2)]).collect();
    with_widest_simd(
        #[inline(always)]
        || {
            for pair in &basis.pairs {
                let mut integrals = vec![[[0.0; RADII_PER_CHUNK]; 3]; chunks];
                for (height, weighted) in weighted.chunks_exact(chunks).enumerate() {
                    let factors = axial_factors(basis, pair, height, lengths);
                    for (integrals, [central, inertia, spin_orbit]) in integrals.iter_mut().zip(weighted) {
                        for (integral, factor) in integrals.iter_mut().zip(factors) {
                            add_scaled(integral, factor.density, central);
                            add_scaled(integral, factor.kinetic, inertia);
                            add_scaled(integral, factor.spin_orbit, spin_orbit);
                        }
                    }
                }

                for &entry in &pair.entries {
                    let mut sums = [0.0; RADII_PER_CHUNK];
                    for (chunk, integrals) in integrals.iter().enumerate() {
                        for (product, integral) in radial_products(basis, entry, chunk).iter().zip(integrals) {
                            for lane in 0..RADII_PER_CHUNK {
                                sums[lane] += product[lane] * integral[lane];
                            }
                        }
                    }
                    let side = basis.blocks[entry.block].states.len();
                    let value = sums.iter().sum();
                    matrices[entry.block][entry.row * side + entry.column] = value;
                    matrices[entry.block][entry.column * side + entry.row] = value;
                }
            }
        },
    );
    matrices
}

/// Adds `weight * chunk` to `sum`.
#[inline(always)]
fn add_scaled(sum: &mut Chunk, weight: f64, chunk: &Chunk) {
    // With copies, the compiler need not fear that the two overlap.
    let mut total = *sum;
    let chunk = *chunk;
    for lane in 0..RADII_PER_CHUNK {
        total[lane] += weight * chunk[lane];
    }
    *sum = total;
}

/// The levels of one block in rising order, and a matrix by rows whose columns are their vectors.
pub struct Orbitals {
    pub levels: Vec<f64>,
    pub vectors: Vec<f64>,
}

impl Orbitals {
    /// Diagonalises a block's Hamiltonian. If that fails the orbitals are NaN, which the nucleus's energy then shows.
    pub fn of(block: &Block, mut hamiltonian: Vec<f64>) -> Self {
        let mut levels = vec![0.0; block.states.len()];
        if diagonalise(&mut hamiltonian, &mut levels).is_err() {
            levels.fill(f64::NAN);
            hamiltonian.fill(f64::NAN);
        }
        Self { levels, vectors: hamiltonian }
    }

    /// The density matrix, by rows, with these `occupations` of the levels. Each level holds two particles when full.
    #[inline(always)]
    fn density_matrix(&self, occupations: &[f64]) -> Vec<f64> {
        let side = self.levels.len();
        let mut matrix = vec![0.0; side * side];
        for (level, occupation) in occupations.iter().enumerate().filter(|(_, occupation)| **occupation != 0.0) {
            let vector: Vec<f64> = self.vectors[level..].iter().step_by(side).copied().collect();
            for (row, first) in matrix.chunks_exact_mut(side).zip(&vector) {
                for (entry, second) in row.iter_mut().zip(&vector) {
                    *entry += 2.0 * occupation * first * second;
                }
            }
        }
        matrix
    }
}

/// The densities of one species at each ring, from each block's orbitals and each level's occupation.
pub fn densities(basis: &Basis, orbitals: &[Orbitals], occupations: &[f64], lengths: Lengths) -> Vec<LocalDensities> {
    let chunks = basis.grid.radii.len() / RADII_PER_CHUNK;
    // At each height and chunk of radii, the members of `LocalDensities`.
    let mut sums = vec![[[0.0; RADII_PER_CHUNK]; 4]; basis.grid.heights.len() * chunks];
    with_widest_simd(
        #[inline(always)]
        || {
            let mut matrices = Vec::new();
            for (block, orbitals) in basis.blocks.iter().zip(orbitals) {
                matrices.push(orbitals.density_matrix(&occupations[block.levels.clone()]));
            }

            for pair in &basis.pairs {
                let mut profiles = vec![[[0.0; RADII_PER_CHUNK]; 4]; chunks];
                for &entry in &pair.entries {
                    let side = basis.blocks[entry.block].states.len();
                    let copies = if entry.row == entry.column { 1.0 } else { 2.0 };
                    let weight = copies * matrices[entry.block][entry.row * side + entry.column];
                    for (chunk, profiles) in profiles.iter_mut().enumerate() {
                        for (profile, product) in profiles.iter_mut().zip(&radial_products(basis, entry, chunk)) {
                            add_scaled(profile, weight, product);
                        }
                    }
                }

                for (height, sums) in sums.chunks_exact_mut(chunks).enumerate() {
                    let factors = axial_factors(basis, pair, height, lengths);
                    for (sums, profiles) in sums.iter_mut().zip(&profiles) {
                        for (profile, factor) in profiles.iter().zip(factors) {
                            for (sum, weight) in sums.iter_mut().zip(bytemuck::cast::<_, [f64; 4]>(factor)) {
                                add_scaled(sum, weight, profile);
                            }
                        }
                    }
                }
            }
        },
    );

    let norm = 1.0 / (TAU * lengths.volume());
    let site = |sums: [Chunk; 4], lane: usize| {
        let site: LocalDensities = bytemuck::cast(sums.map(|sum| norm * sum[lane]));
        LocalDensities { derivative: site.derivative + 2.0 * site.kinetic, ..site }
    };
    sums.into_iter().flat_map(|sums| (0..RADII_PER_CHUNK).map(move |lane| site(sums, lane))).collect()
}
