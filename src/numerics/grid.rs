//! A uniform grid for fixed-radius neighbour search. `numerics/grid.wgsl` is its GPU version.
//!
//! Cells are numbered with x fastest, so once points are sorted by cell, each row of cells is one run of points.
//! Cells are one radius wide in y and z but shorter in x, so that a run can be trimmed to the chord that the
//! search sphere cuts from its row. That nearly halves the candidates of a search over 27 cubes.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{UVec3, Vec3, Vec3Swizzles, vec2, vec3};

const CELLS_PER_RADIUS: Vec3 = vec3(4.0, 1.0, 1.0);
/// The search radius is widened by this factor, so that rounding loses no neighbour.
const RADIUS_MARGIN: f32 = 1.001;

/// A grid over the box from the origin to some size.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Grid {
    /// The number of cells along each axis.
    cells: UVec3,
    cell_count: u32,
    cells_per_length: Vec3,
    radius: f32,
}

impl Grid {
    /// How many cells [`Self::new`] would make. Unlike the grid, this cannot overflow.
    pub fn cells_needed(size: Vec3, radius: f32) -> f64 {
        (size * CELLS_PER_RADIUS / radius).ceil().as_dvec3().element_product()
    }

    pub fn new(size: Vec3, radius: f32) -> Self {
        let radius = radius * RADIUS_MARGIN;
        let cells_per_length = CELLS_PER_RADIUS / radius;
        let cells = (size * cells_per_length).ceil().as_uvec3();
        Self { cells, cell_count: cells.element_product(), cells_per_length, radius }
    }

    pub fn cell_count(&self) -> usize {
        self.cell_count as usize
    }

    /// The search radius, which is slightly wider than the one asked for.
    #[inline(always)]
    pub fn radius(&self) -> f32 {
        self.radius
    }

    /// The coordinates of the cell that holds `position`. Anything outside the grid,
    /// NaN included, lands in a cell at its edge.
    #[inline(always)]
    fn coordinates(&self, position: Vec3) -> UVec3 {
        (position * self.cells_per_length).as_uvec3().min(self.cells - 1)
    }

    /// The index of the first cell in the row (y, z).
    #[inline(always)]
    fn row_start(&self, y: u32, z: u32) -> u32 {
        (y * self.cells.z + z) * self.cells.x
    }

    /// The index of the cell that holds `position`, or of the nearest cell at the edge.
    #[inline(always)]
    pub fn cell(&self, position: Vec3) -> u32 {
        let UVec3 { x, y, z } = self.coordinates(position);
        self.row_start(y, z) + x
    }

    /// The cells from `cell` onwards that are in its row and at most `radii` search radii along.
    #[inline(always)]
    pub fn cells_along_row(&self, cell: u32, radii: u32) -> Range<u32> {
        let row_end = (cell / self.cells.x + 1) * self.cells.x;
        cell..row_end.min(cell + radii * CELLS_PER_RADIUS.x as u32)
    }

    /// Calls `visit` with ranges of cells, in rising order, that cover everything within the search radius of the box
    /// from `low` to `high`.
    #[inline(always)]
    pub fn runs_near(&self, low: Vec3, high: Vec3, mut visit: impl FnMut(Range<usize>)) {
        let first = self.coordinates(low - self.radius);
        let last = self.coordinates(high + self.radius);
        let column = |x: f32| ((x * self.cells_per_length.x) as u32).min(self.cells.x - 1);
        for y in first.y..last.y + 1 {
            for z in first.z..last.z + 1 {
                let row_low = vec2(y as f32, z as f32) * self.radius;
                let gap = (row_low - high.yz()).max(low.yz() - row_low - self.radius).max(glam::Vec2::ZERO);
                let half_chord_squared = self.radius * self.radius - gap.length_squared();
                if half_chord_squared > 0.0 {
                    let row = self.row_start(y, z);
                    let half_chord = half_chord_squared.sqrt();
                    visit(
                        (row + column(low.x - half_chord)) as usize..(row + column(high.x + half_chord) + 1) as usize,
                    );
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::assert_layout;

    #[test]
    fn the_shader_has_the_same_layout() {
        assert_layout!("numerics/grid.wgsl", Grid { cells, cell_count, cells_per_length, radius });
    }

    #[test]
    fn nan_and_far_points_land_in_edge_cells() {
        let grid = Grid::new(Vec3::ONE, 0.1);
        assert_eq!(grid.cell(Vec3::NAN), 0);
        assert_eq!(grid.cell(Vec3::NEG_INFINITY), 0);
        assert_eq!(grid.cell(Vec3::splat(1e30)) as usize, grid.cell_count() - 1);
    }
}
