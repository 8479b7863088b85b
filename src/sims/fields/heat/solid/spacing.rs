//! How wide the cells of a solid are: even in the bulk, and graded towards sources and held regions.

use glam::DVec3;

use crate::geometry::convex;
use crate::geometry::solid::{Grid, Solid};
use crate::sims::fields::heat::place::Footprint;

/// The number of cells for a file, at which the figures below hold. More cells narrow them all alike.
pub const DEFAULT_CELLS: usize = 30_000;
/// However thin the solid, so many cells span it along each axis.
const MIN_CELLS_ACROSS: f64 = 10.0;
/// So many cells span the side of a square with a region's area.
const CELLS_PER_REGION: f64 = 12.0;
/// The cells at a source's border are this fraction of those within it.
const SOURCE_BORDER: f64 = 0.6;
/// The cells at a held region's border, where the flow of heat is singular, are this fraction of those within it.
const HELD_BORDER: f64 = 0.15;
/// The cells under any region are at most this fraction of the bulk's, for the thin layer that heat first enters.
const LAYER: f64 = 0.4;
/// How much a cell's width grows for each unit of distance from a region.
const GROWTH: f64 = 0.25;
/// Grading may multiply the number of cells by this. Past it, all cells widen.
const MAX_GRADED_FACTOR: f64 = 8.0;
/// A region that is thinner than this along an axis, in mesh units, is flat across it.
const FLAT_EXTENT: f64 = 1e-4;

/// A stretch of one axis in which cells are at most `width` wide.
struct Constraint {
    axis: usize,
    span: [f64; 2],
    width: f64,
}

pub struct Spacing {
    pub grid: Grid,
    /// The width of a cell in the bulk.
    pub bulk: f64,
    /// About how many nodes the grid will give.
    pub expected_cells: f64,
    /// The factor by which all cells were widened to keep their number down.
    pub widening: f64,
}

/// What the number of cells depends on, besides their widths.
struct Measures {
    extent: DVec3,
    volume: f64,
    /// The surface's area as seen along each axis, counting every layer.
    shadows: DVec3,
}

impl Measures {
    /// About how many cells hold any solid, in a grid that has `counts` along the axes.
    fn cells(&self, counts: DVec3) -> f64 {
        let widths = self.extent / counts;
        (self.volume + (self.shadows * widths).element_sum() / 2.0) / widths.element_product()
    }
}

/// The grid for about `cells` cells in `solid`, which lies in the box `bounds`. Each region comes with whether it is held.
pub fn choose(solid: &Solid, bounds: [DVec3; 2], regions: &[(Footprint, bool)], cells: usize) -> Spacing {
    let shadows = solid.patches.iter().map(|patch| convex::area_vector(&patch.corners).abs()).sum();
    let measures = Measures { extent: bounds[1] - bounds[0], volume: solid.volume(), shadows };
    let coarseness = (DEFAULT_CELLS as f64 / cells as f64).cbrt();
    let widest = measures.extent / (MIN_CELLS_ACROSS / coarseness).max(2.0);

    let mut bulk = measures.extent.max_element();
    while measures.cells(measures.extent / widest.min(DVec3::splat(bulk))) < cells as f64 {
        bulk *= 0.99;
    }
    let constraints: Vec<Constraint> = regions
        .iter()
        .flat_map(|&(footprint, is_held)| constraints_of(footprint, is_held, bounds, bulk, coarseness))
        .collect();

    let mut widening = 1.0;
    loop {
        let width = |axis: usize, at: f64| {
            let limit = |Constraint { span: [from, to], width, .. }: &Constraint| {
                width + GROWTH * coarseness * (from - at).max(at - to).max(0.0)
            };
            let limits = constraints.iter().filter(|constraint| constraint.axis == axis).map(limit);
            widening * limits.fold(bulk.min(widest[axis]), f64::min)
        };
        let grid = Grid::graded(bounds, width);
        let expected_cells = measures.cells(DVec3::from_array([0, 1, 2].map(|axis| grid.cells_along(axis) as f64)));
        if expected_cells <= MAX_GRADED_FACTOR * cells as f64 {
            return Spacing { grid, bulk: widening * bulk, expected_cells, widening };
        }
        widening *= 1.05;
    }
}

fn constraints_of(
    footprint: Footprint,
    is_held: bool,
    [low, high]: [DVec3; 2],
    bulk: f64,
    coarseness: f64,
) -> Vec<Constraint> {
    let within = coarseness * footprint.area.sqrt() / CELLS_PER_REGION;
    let is_flat = |axis: usize| footprint.bounds[1][axis] - footprint.bounds[0][axis] < FLAT_EXTENT;
    // Where a region ends with the model, it has no border.
    let borders = |axis: usize| {
        let is_inner = move |at: &f64| !is_flat(axis) && at - low[axis] > FLAT_EXTENT && high[axis] - at > FLAT_EXTENT;
        footprint.bounds.map(|corner| corner[axis]).into_iter().filter(is_inner)
    };
    let has_borders = (0..3).any(|axis| borders(axis).next().is_some());
    let at_border = within.min(2.0 * bulk) * if is_held && has_borders { HELD_BORDER } else { SOURCE_BORDER };

    let mut constraints = Vec::new();
    for axis in 0..3 {
        let span = footprint.bounds.map(|corner| corner[axis]);
        constraints.push(Constraint {
            axis,
            span,
            width: if is_flat(axis) { at_border.min(LAYER * bulk) } else { within },
        });
        constraints.extend(borders(axis).map(|at| Constraint { axis, span: [at; 2], width: at_border }));
    }
    constraints
}
