//! Sorting points by grid cell on the CPU, with one result for any input order and thread count.
//!
//! A counting sort in two levels, so that threads never share an output: each chunk of points first groups its
//! keys by band (a range of cells), then each band collects its keys and sorts them by cell and id.

use std::ops::Range;

use glam::Vec3;

use super::Threads;
use super::grid::Grid;

const POINTS_PER_CHUNK: usize = 4096;
const MOST_BANDS: usize = 256;

#[derive(Clone, Copy, Default)]
struct Key {
    cell: u32,
    id: u32,
    /// Where the point is in the input.
    source: u32,
}

/// The sort's buffers, and after a sort the start of each cell.
pub struct CellSort {
    grid: Grid,
    /// A band has two to the power of this many cells.
    band_bits: u32,
    by_band: Vec<Key>,
    by_cell: Vec<Key>,
    /// One more than there are cells, so that the last cell has an end.
    starts: Vec<u32>,
}

impl CellSort {
    pub fn new(grid: Grid, points: usize) -> Self {
        let starts = vec![0; grid.cell_count() + 1];
        let band_bits = starts.len().div_ceil(MOST_BANDS).next_power_of_two().ilog2();
        Self { grid, band_bits, by_band: vec![Key::default(); points], by_cell: vec![Key::default(); points], starts }
    }

    #[inline(always)]
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// Where each cell begins, and then where the last one ends.
    pub fn starts(&self) -> &[u32] {
        &self.starts
    }

    /// The sorted points that lie in a run of cells.
    #[inline(always)]
    pub fn points_in(&self, cells: Range<usize>) -> Range<usize> {
        self.starts[cells.start] as usize..self.starts[cells.end] as usize
    }

    #[inline(always)]
    pub fn cell_of(&self, sorted_point: usize) -> u32 {
        self.by_cell[sorted_point].cell
    }

    #[inline(always)]
    pub fn id_of(&self, sorted_point: usize) -> u32 {
        self.by_cell[sorted_point].id
    }

    /// Fills `sorted` with the converted `points`, in order of cell and then of the id that `locate` gives.
    pub fn sort<T: Sync, U: Send>(
        &mut self,
        threads: Threads,
        points: &[T],
        locate: impl Fn(&T) -> (Vec3, u32) + Sync,
        sorted: &mut [U],
        convert: impl Fn(&T) -> U + Sync,
    ) {
        let (grid, band_bits) = (self.grid, self.band_bits);
        let chunks = self.by_cell.chunks_mut(POINTS_PER_CHUNK).zip(self.by_band.chunks_mut(POINTS_PER_CHUNK));
        let band_starts = threads.map(chunks.enumerate(), |(chunk, (keys, by_band))| {
            for (key, source) in keys.iter_mut().zip(chunk * POINTS_PER_CHUNK..) {
                let (position, id) = locate(&points[source]);
                *key = Key { cell: grid.cell(position), id, source: source as u32 };
            }
            let mut starts = [0; MOST_BANDS + 1];
            counting_sort(keys.iter(), |key| (key.cell >> band_bits) as usize, &mut starts, by_band);
            starts
        });

        let (mut keys_left, mut sorted_left, mut first_point) = (self.by_cell.as_mut_slice(), sorted, 0);
        let bands = self.starts.chunks_mut(1 << band_bits).enumerate().map(|(band, starts)| {
            let count: u32 = band_starts.iter().map(|starts| starts[band + 1] - starts[band]).sum();
            let keys = keys_left.split_off_mut(..count as usize).unwrap_or_default();
            let sorted = sorted_left.split_off_mut(..count as usize).unwrap_or_default();
            first_point += count;
            (band, starts, keys, sorted, first_point - count)
        });
        threads.each(bands, |(band, starts, keys, sorted, first_point)| {
            if keys.is_empty() {
                return starts.fill(first_point);
            }
            let chunks = self.by_band.chunks(POINTS_PER_CHUNK).zip(&band_starts);
            let members = chunks.flat_map(|(keys, starts)| &keys[starts[band] as usize..starts[band + 1] as usize]);
            counting_sort(members, |key| key.cell as usize - (band << band_bits), starts, keys);
            starts.iter_mut().for_each(|start| *start += first_point);
            order_by_id(keys);
            for (slot, key) in sorted.iter_mut().zip(keys) {
                *slot = convert(&points[key.source as usize]);
            }
        });
    }
}

/// A stable sort of `keys` into `sorted`. Leaves where each bin begins in `starts`.
fn counting_sort<'a>(
    keys: impl DoubleEndedIterator<Item = &'a Key> + Clone,
    bin: impl Fn(&Key) -> usize,
    starts: &mut [u32],
    sorted: &mut [Key],
) {
    starts.fill(0);
    keys.clone().for_each(|key| starts[bin(key)] += 1);
    let mut total = 0;
    for start in starts.iter_mut() {
        total += *start;
        *start = total;
    }
    keys.rev().for_each(|key| {
        let start = &mut starts[bin(key)];
        *start -= 1;
        sorted[*start as usize] = *key;
    });
}

/// Orders each cell's few keys by id. Insertion suits, since most are in order from the step before.
fn order_by_id(keys: &mut [Key]) {
    let rank = |key: &Key| u64::from(key.cell) << 32 | u64::from(key.id);
    for unplaced in 1..keys.len() {
        let mut place = unplaced;
        while place > 0 && rank(&keys[place - 1]) > rank(&keys[place]) {
            keys.swap(place - 1, place);
            place -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::random::in_unit_cube;

    #[test]
    fn the_runs_near_a_point_hold_every_neighbour_that_brute_force_finds() {
        const RADIUS: f32 = 0.07;
        let points: Vec<(Vec3, u32)> = (0..10_000).rev().map(|id| (in_unit_cube([1, 2], id), id)).collect();
        let grid = Grid::new(Vec3::ONE, RADIUS);
        let mut expected = points.clone();
        expected.sort_by_key(|&(position, id)| (grid.cell(position), id));

        for threads in [Threads::One, Threads::Pool] {
            let (mut sort, mut sorted) = (CellSort::new(grid, points.len()), points.clone());
            sort.sort(threads, &points, |point| *point, &mut sorted, |point| *point);
            assert_eq!(sorted, expected);

            // Some probes lie outside the grid, as mirror images do.
            for probe in (0..200).map(|index| in_unit_cube([3, 4], index) * 1.1 - 0.05) {
                let is_near = |index: &usize| sorted[*index].0.distance(probe) < RADIUS;
                let mut found = Vec::new();
                grid.runs_near(probe, probe, |cells| found.extend(sort.points_in(cells).filter(is_near)));
                assert_eq!(found, (0..sorted.len()).filter(is_near).collect::<Vec<_>>());
            }
        }
    }
}
