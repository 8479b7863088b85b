//! Builds the coarser graphs, and the matrices that carry values between them.

use rayon::prelude::*;

use crate::geometry::Laplacian;
use crate::gpu::DeviceCache;
use crate::numerics::sliced::{Slice, SlicedMatrix, sliced};

/// A link is strong if its weight is at least this fraction of the heaviest beside it.
const STRENGTH: f64 = 0.3;
/// How far one Jacobi sweep smooths the piecewise constant interpolation: 4/3 over the top of the spectrum.
const SMOOTHING: f64 = 2.0 / 3.0;
/// The smoother divides by this fraction of Gershgorin's bound, which is Jacobi's method damped by 0.8.
const DAMPING_FRACTION: f64 = 0.625;
const ROWS_PER_CHUNK: usize = 256;

/// The columns and weights of one row of a sparse matrix.
type Row = Vec<(u32, f64)>;

pub(super) struct Level {
    pub matrix: SlicedMatrix,
    /// `L_ii`, or 0 where that is negative.
    pub diagonal: Vec<Slice>,
    /// What the smoother divides by, apart from the shift.
    pub damping: Vec<Slice>,
    /// From the next level to this one. It has no entries on the last.
    pub prolongation: SlicedMatrix,
    /// The transpose of `prolongation`.
    pub restriction: SlicedMatrix,
}

/// The levels from the finest to one with no links, which the smoother solves exactly.
pub struct Hierarchy {
    pub(super) levels: Vec<Level>,
    pub(super) on_device: DeviceCache<Vec<super::gpu::LevelMatrices>>,
}

impl Hierarchy {
    /// The weights of `laplacian` should be about 1. Its masses are not used.
    pub fn new(laplacian: &Laplacian) -> Self {
        let mut levels = Vec::new();
        let mut coarse;
        let mut fine = laplacian;
        loop {
            let (aggregates, count) = aggregate(fine);
            let prolongation: Vec<Row> =
                (0..fine.rows()).into_par_iter().map(|row| prolongation_row(fine, &aggregates, row)).collect();
            let restriction = transpose(&prolongation, count);
            levels.push(Level::new(fine, &prolongation, &restriction));
            if count == 0 {
                return Self { levels, on_device: DeviceCache::default() };
            }
            coarse = galerkin_product(fine, &prolongation, &restriction);
            fine = &coarse;
        }
    }

    /// The weights of the finest level.
    pub fn matrix(&self) -> &SlicedMatrix {
        &self.levels[0].matrix
    }

    /// The size of the largest array that a GPU has to bind.
    pub fn largest_buffer_bytes(&self) -> usize {
        let matrices = self.levels.iter().flat_map(|level| [&level.matrix, &level.prolongation, &level.restriction]);
        matrices.map(|matrix| size_of_val(matrix.entries.as_slice())).max().unwrap_or(0)
    }
}

impl Level {
    fn new(laplacian: &Laplacian, prolongation: &[Row], restriction: &[Row]) -> Self {
        let narrowed = |&(column, weight): &(u32, f64)| (column, weight as f32);
        let rows = 0..laplacian.rows();
        let bound = |row: usize| laplacian.row(row).iter().map(|(_, weight)| weight + weight.abs()).sum::<f64>();
        Self {
            matrix: SlicedMatrix::new(rows.len(), |row| laplacian.row(row).iter().map(narrowed)),
            diagonal: sliced(rows.clone().map(|row| laplacian.diagonal(row).max(0.0) as f32)),
            damping: sliced(rows.map(|row| (DAMPING_FRACTION * bound(row)) as f32)),
            prolongation: SlicedMatrix::new(prolongation.len(), |row| prolongation[row].iter().map(narrowed)),
            restriction: SlicedMatrix::new(restriction.len(), |row| restriction[row].iter().map(narrowed)),
        }
    }
}

fn heaviest_link(laplacian: &Laplacian, row: usize) -> Option<(u32, f64)> {
    laplacian.row(row).iter().copied().filter(|(_, weight)| *weight > 0.0).max_by(|a, b| a.1.total_cmp(&b.1))
}

/// Groups the rows into aggregates of strongly linked neighbours, and counts those. A row with no link is in none.
///
/// Every aggregate has two rows or more, so the levels shrink.
fn aggregate(laplacian: &Laplacian) -> (Vec<Option<u32>>, usize) {
    let heaviest: Vec<_> = (0..laplacian.rows()).map(|row| heaviest_link(laplacian, row)).collect();
    let heaviest_weight = |row: usize| heaviest[row].map_or(f64::INFINITY, |(_, weight)| weight);
    let strong_neighbours = |row: usize| {
        let is_strong = move |(column, weight): &&(u32, f64)| {
            *weight >= STRENGTH * (heaviest_weight(row) * heaviest_weight(*column as usize)).sqrt()
        };
        laplacian.row(row).iter().filter(is_strong).map(|(column, _)| *column as usize)
    };

    // A row whose strong neighbours are all still free founds an aggregate with them.
    let mut aggregates = vec![None; laplacian.rows()];
    let mut count = 0;
    for row in 0..laplacian.rows() {
        let is_free = |member: usize| aggregates[member].is_none();
        if is_free(row) && strong_neighbours(row).next().is_some() && strong_neighbours(row).all(is_free) {
            for member in strong_neighbours(row).chain([row]) {
                aggregates[member] = Some(count);
            }
            count += 1;
        }
    }

    // Each other row joins the founded aggregate that it is most strongly linked to, or else pairs up.
    let founded = aggregates.clone();
    for row in 0..laplacian.rows() {
        let (None, Some((partner, heaviest_weight))) = (aggregates[row], heaviest[row]) else { continue };
        let candidates = laplacian
            .row(row)
            .iter()
            .filter(|&&(column, weight)| founded[column as usize].is_some() && weight >= STRENGTH * heaviest_weight);
        let partner = candidates.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(partner, |link| link.0) as usize;
        if aggregates[partner].is_none() {
            aggregates[partner] = Some(count);
            count += 1;
        }
        aggregates[row] = aggregates[partner];
    }
    (aggregates, count as usize)
}

/// The weights with which `row` takes its value from the aggregates. They sum to 1, so constants are kept.
fn prolongation_row(laplacian: &Laplacian, aggregates: &[Option<u32>], row: usize) -> Row {
    let (Some(own), Some((_, heaviest))) = (aggregates[row], heaviest_link(laplacian, row)) else { return Row::new() };
    let strong_links = || laplacian.row(row).iter().filter(|(_, weight)| *weight >= STRENGTH * heaviest);
    let total: f64 = strong_links().map(|(_, weight)| weight).sum();

    let mut weights = vec![(own, 1.0 - SMOOTHING)];
    for &(column, weight) in strong_links() {
        let aggregate = aggregates[column as usize].unwrap_or(own);
        match weights.iter_mut().find(|(known, _)| *known == aggregate) {
            Some((_, sum)) => *sum += SMOOTHING * weight / total,
            None => weights.push((aggregate, SMOOTHING * weight / total)),
        }
    }
    weights
}

fn transpose(rows: &[Row], columns: usize) -> Vec<Row> {
    let mut transposed = vec![Row::new(); columns];
    for (row, index) in rows.iter().zip(0..) {
        for &(column, weight) in row {
            transposed[column as usize].push((index, weight));
        }
    }
    transposed
}

/// The coarse Laplacian `R L P`. Some of its weights may be negative.
fn galerkin_product(fine: &Laplacian, prolongation: &[Row], restriction: &[Row]) -> Laplacian {
    // Each thread adds up one row at a time in a dense array, and lists the columns that it has touched.
    let edges_of = |(sums, touched): &mut (Vec<f64>, Vec<u32>), (coarse_row, members): (usize, &Row)| {
        for &(row, share) in members {
            let links = fine.row(row as usize).iter().copied();
            for (column, weight) in links.chain([(row, -fine.diagonal(row as usize))]) {
                let later = prolongation[column as usize].iter().filter(|entry| entry.0 as usize > coarse_row);
                for &(coarse_column, column_share) in later {
                    if sums[coarse_column as usize] == 0.0 {
                        touched.push(coarse_column);
                    }
                    sums[coarse_column as usize] += share * weight * column_share;
                }
            }
        }
        let edge = |column: u32| ([coarse_row as u32, column], std::mem::take(&mut sums[column as usize]));
        touched.drain(..).map(edge).collect::<Vec<_>>()
    };
    let workspace = || (vec![0.0; restriction.len()], Vec::new());
    let rows = restriction.par_iter().enumerate().with_min_len(ROWS_PER_CHUNK);
    let edges: Vec<_> = rows.map_init(workspace, edges_of).flatten_iter().collect();
    Laplacian::new(vec![0.0; restriction.len()], &edges)
}
