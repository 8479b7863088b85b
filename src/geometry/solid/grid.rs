//! A grid of boxes whose planes may be unevenly spaced.

use glam::DVec3;

/// Inner planes are moved by these fractions of a cell, so that none lies in a face or along an edge of a regular model.
const PLANE_SHIFTS: [f64; 3] = [0.013_719, 0.021_937, 0.017_353];
/// The outer planes stand this fraction of a cell off the model.
const MARGIN: f64 = 1e-3;
/// The spacing is sampled this many times in each cell.
const SAMPLES_PER_CELL: f64 = 8.0;

/// A cell's number along each axis.
pub type CellIndex = [u32; 3];

#[derive(Clone)]
pub struct Grid {
    /// The coordinates of the planes along each axis, in rising order.
    pub planes: [Vec<f64>; 3],
}

impl Grid {
    /// A grid round the box from `low` to `high`. `spacing` gives the wanted width for an axis and a coordinate.
    pub fn graded([low, high]: [DVec3; 2], spacing: impl Fn(usize, f64) -> f64) -> Self {
        Self {
            planes: [0, 1, 2]
                .map(|axis| graded_planes([low[axis], high[axis]], PLANE_SHIFTS[axis], |at| spacing(axis, at))),
        }
    }

    pub fn cells_along(&self, axis: usize) -> usize {
        self.planes[axis].len() - 1
    }

    /// The number along `axis` of the cell that holds `coordinate`, or of the nearest.
    pub fn index_along(&self, axis: usize, coordinate: f64) -> u32 {
        self.planes[axis][1..self.cells_along(axis)].partition_point(|plane| *plane <= coordinate) as u32
    }

    pub fn cell_at(&self, point: DVec3) -> CellIndex {
        [0, 1, 2].map(|axis| self.index_along(axis, point[axis]))
    }

    /// The lowest and the highest corner of a cell.
    pub fn bounds(&self, cell: CellIndex) -> [DVec3; 2] {
        [0, 1].map(|side| DVec3::from_array([0, 1, 2].map(|axis| self.planes[axis][cell[axis] as usize + side])))
    }
}

/// Planes that enclose `low` to `high`, with an equal integral of one over `spacing` between each two.
fn graded_planes([low, high]: [f64; 2], shift: f64, spacing: impl Fn(f64) -> f64) -> Vec<f64> {
    // Each sample is a coordinate, and the number of cells that are wanted below it.
    let mut samples = vec![[low, 0.0]];
    while let Some(&[at, cells]) = samples.last().filter(|[at, _]| *at < high) {
        let next = high.min(at + spacing(at) / SAMPLES_PER_CELL);
        samples.push([next, cells + (next - at) / spacing(at.midpoint(next))]);
    }
    let [_, total] = samples[samples.len() - 1];
    let count = total.round().max(1.0);

    let inner = (1..count as usize).map(|plane| {
        let wanted = (plane as f64 + shift) * total / count;
        let after = samples.partition_point(|[_, cells]| *cells < wanted);
        let [[from, cells_before], [to, cells_after]] = [samples[after - 1], samples[after]];
        from + (to - from) * (wanted - cells_before) / (cells_after - cells_before)
    });
    [low - MARGIN * spacing(low)].into_iter().chain(inner).chain([high + MARGIN * spacing(high)]).collect()
}
