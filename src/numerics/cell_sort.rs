//! Sorting points by grid cell on the CPU, with the same result for any input order and thread count.
//!
//! A counting sort in two levels, so that threads never share an output: each chunk of points first groups its
//! keys by band (a range of cells), then each band collects its keys and sorts them by cell and id.

use std::ops::Range;

use glam::Vec3;

use super::Threads;
use super::grid::Grid;

const POINTS_PER_CHUNK: usize = 4096;
const MAX_BANDS: usize = 256;

/// Where each band begins within one chunk, and then where the last band ends.
type BandStarts = [u32; MAX_BANDS + 1];

#[derive(Clone, Copy, Default)]
struct Key {
    cell: u32,
    id: u32,
    input_index: u32,
}

/// The parts of the sort's outputs that belong to one band.
struct BandOutput<'a, U> {
    band: usize,
    /// The sorted index of the band's first point.
    first_point: u32,
    starts: &'a mut [u32],
    keys: &'a mut [Key],
    sorted: &'a mut [U],
}

/// The sort's buffers, and after a sort the start of each cell.
pub struct CellSort {
    grid: Grid,
    /// The base-2 logarithm of the number of cells in a band.
    band_bits: u32,
    /// The keys in input order by chunk, and by band within each chunk.
    by_band: Vec<Key>,
    /// The keys in their final order.
    by_cell: Vec<Key>,
    /// The sorted index of each cell's first point, and then the end of the last cell.
    starts: Vec<u32>,
}

impl CellSort {
    pub fn new(grid: Grid) -> Self {
        let starts = vec![0; grid.cell_count() + 1];
        let band_bits = starts.len().div_ceil(MAX_BANDS).next_power_of_two().ilog2();
        Self { grid, band_bits, by_band: Vec::new(), by_cell: Vec::new(), starts }
    }

    #[inline(always)]
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The sorted index of each cell's first point, and then the end of the last cell.
    pub fn starts(&self) -> &[u32] {
        &self.starts
    }

    /// The sorted indices of the points that lie in a range of cells.
    #[inline(always)]
    pub fn points_in(&self, cells: Range<usize>) -> Range<usize> {
        self.starts[cells.start] as usize..self.starts[cells.end] as usize
    }

    #[inline(always)]
    pub fn cell_of(&self, sorted_point: usize) -> u32 {
        self.by_cell[sorted_point].cell
    }

    /// The index that a sorted point had in the input.
    #[inline(always)]
    pub fn input_index_of(&self, sorted_point: usize) -> usize {
        self.by_cell[sorted_point].input_index as usize
    }

    /// Fills `sorted` with `convert` of each of `points`, in order of cell and then of id. `locate` gives a point's
    /// position and its id.
    pub fn sort<T: Sync, U: Send>(
        &mut self,
        threads: Threads,
        points: &[T],
        locate: impl Fn(&T) -> (Vec3, u32) + Sync,
        sorted: &mut [U],
        convert: impl Fn(&T) -> U + Sync,
    ) {
        self.by_band.resize(points.len(), Key::default());
        self.by_cell.resize(points.len(), Key::default());
        let band_starts = self.group_chunks_by_band(threads, points, locate);
        self.sort_bands_by_cell(threads, &band_starts, points, sorted, convert);
    }

    /// The first level: fills `by_band`, and returns where each band begins within each chunk.
    fn group_chunks_by_band<T: Sync>(
        &mut self,
        threads: Threads,
        points: &[T],
        locate: impl Fn(&T) -> (Vec3, u32) + Sync,
    ) -> Vec<BandStarts> {
        let grid = self.grid;
        let band_bits = self.band_bits;
        // Until the second level fills it, `by_cell` is scratch space for the unsorted keys.
        let chunks = self.by_cell.chunks_mut(POINTS_PER_CHUNK).zip(self.by_band.chunks_mut(POINTS_PER_CHUNK));
        threads.map(chunks.enumerate(), |(chunk, (keys, by_band))| {
            for (key, input_index) in keys.iter_mut().zip(chunk * POINTS_PER_CHUNK..) {
                let (position, id) = locate(&points[input_index]);
                *key = Key { cell: grid.cell(position), id, input_index: input_index as u32 };
            }
            let mut starts = [0; MAX_BANDS + 1];
            counting_sort(keys.iter(), |key| (key.cell >> band_bits) as usize, &mut starts, by_band);
            starts
        })
    }

    /// The second level: each band collects its keys from every chunk, and fills its own parts of `by_cell`, `starts`
    /// and `sorted`.
    fn sort_bands_by_cell<T: Sync, U: Send>(
        &mut self,
        threads: Threads,
        band_starts: &[BandStarts],
        points: &[T],
        sorted: &mut [U],
        convert: impl Fn(&T) -> U + Sync,
    ) {
        let band_bits = self.band_bits;
        let mut remaining_keys = self.by_cell.as_mut_slice();
        let mut remaining_sorted = sorted;
        let mut next_point = 0;
        let bands = self.starts.chunks_mut(1 << band_bits).enumerate().map(|(band, starts)| {
            let count: u32 = band_starts.iter().map(|starts| starts[band + 1] - starts[band]).sum();
            let keys = remaining_keys.split_off_mut(..count as usize).unwrap_or_default();
            let sorted = remaining_sorted.split_off_mut(..count as usize).unwrap_or_default();
            let first_point = next_point;
            next_point += count;
            BandOutput { band, first_point, starts, keys, sorted }
        });

        threads.each(bands, |BandOutput { band, first_point, starts, keys, sorted }| {
            if keys.is_empty() {
                starts.fill(first_point);
                return;
            }
            let chunks = self.by_band.chunks(POINTS_PER_CHUNK).zip(band_starts);
            let members = chunks.flat_map(|(keys, starts)| &keys[starts[band] as usize..starts[band + 1] as usize]);
            counting_sort(members, |key| key.cell as usize - (band << band_bits), starts, keys);
            for start in starts {
                *start += first_point;
            }
            order_by_id(keys);
            for (slot, key) in sorted.iter_mut().zip(keys) {
                *slot = convert(&points[key.input_index as usize]);
            }
        });
    }
}

/// Sorts `keys` by `bin` into `sorted`, stably, and stores the index at which each bin begins in `starts`.
fn counting_sort<'a>(
    keys: impl DoubleEndedIterator<Item = &'a Key> + Clone,
    bin: impl Fn(&Key) -> usize,
    starts: &mut [u32],
    sorted: &mut [Key],
) {
    starts.fill(0);
    // `for_each` runs a `flat_map` as nested loops, which a `for` loop cannot.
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

/// Orders each cell's few keys by id. An insertion sort suits, since most are in order from the step before.
fn order_by_id(keys: &mut [Key]) {
    let sort_key = |key: &Key| u64::from(key.cell) << 32 | u64::from(key.id);
    for next in 1..keys.len() {
        let mut index = next;
        while index > 0 && sort_key(&keys[index - 1]) > sort_key(&keys[index]) {
            keys.swap(index - 1, index);
            index -= 1;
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
            let mut sort = CellSort::new(grid);
            let mut sorted = points.clone();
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
