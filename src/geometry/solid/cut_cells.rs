//! A solid on a grid: a node for each connected piece of each cell, and the open areas between the nodes.

use std::ops::Range;

use glam::DVec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::cell::CutCell;
use super::grid::CellIndex;
use super::outline::Outline;
use super::{Grid, Patch, Solid};
use crate::geometry::{Cancelled, Progress, convex};

/// A grid line: the axis that it runs along, and the numbers of its planes on the next two axes.
type Line = (usize, [u32; 2]);

pub struct Node {
    pub cell: CellIndex,
    pub volume: f64,
}

/// The open area between two nodes in neighbouring cells.
#[derive(Clone, Copy)]
pub struct Link {
    /// The lower node along `axis`, and the upper.
    pub nodes: [u32; 2],
    pub axis: usize,
    pub area: f64,
}

pub struct CutCells {
    pub grid: Grid,
    /// The cells that are wholly inside come first.
    pub nodes: Vec<Node>,
    pub whole_count: usize,
    pub links: Vec<Link>,
    /// The exposed surface, each patch with its node, in the order of the nodes.
    pub patches: Vec<(u32, Patch)>,
    /// The loops on the upper sides of the cut cells, each owned by a node, in the order of the nodes.
    upper_outlines: Vec<Outline>,
    nodes_of_cell: FxHashMap<CellIndex, Range<u32>>,
}

fn line_of(cell: CellIndex, axis: usize, uppers: [bool; 2]) -> Line {
    (axis, [1, 2].map(|turn| cell[(axis + turn) % 3] + u32::from(uppers[turn - 1])))
}

/// Cuts `corners` along the grid's planes from `axis` on, and adds the parts to `clipped`.
fn clip(
    grid: &Grid,
    corners: Vec<DVec3>,
    axis: usize,
    mut cell: CellIndex,
    clipped: &mut Vec<(CellIndex, Vec<DVec3>)>,
) {
    if axis == 3 {
        return clipped.push((cell, corners));
    }
    let mut rest = corners;
    cell[axis] = grid.index_along(axis, rest.iter().map(|corner| corner[axis]).fold(f64::MAX, f64::min));
    loop {
        let level = grid.planes[axis][cell[axis] as usize + 1];
        if rest.iter().all(|corner| corner[axis] <= level) {
            return clip(grid, rest, axis + 1, cell, clipped);
        }
        let [below, above] = convex::split_at_level(&rest, axis, level);
        clip(grid, below, axis + 1, cell, clipped);
        rest = above;
        cell[axis] += 1;
    }
}

/// The patches of each cell that has any, in the order of the cells.
fn patches_by_cell(solid: &Solid, grid: &Grid) -> Vec<(CellIndex, Vec<Patch>)> {
    let parts_of = |patch: &Patch| {
        let mut clipped = Vec::new();
        clip(grid, patch.corners.clone(), 0, [0; 3], &mut clipped);
        let triangle = patch.triangle;
        clipped.into_iter().map(move |(cell, corners)| (cell, Patch { corners, triangle }))
    };
    let mut parts: Vec<(CellIndex, Patch)> = solid.patches.par_iter().flat_map_iter(parts_of).collect();
    parts.par_sort_by_key(|(cell, _)| *cell);

    let mut cells: Vec<(CellIndex, Vec<Patch>)> = Vec::new();
    for (cell, patch) in parts {
        match cells.last_mut() {
            Some((last, patches)) if *last == cell => patches.push(patch),
            _ => cells.push((cell, vec![patch])),
        }
    }
    cells
}

/// The solid stretches of every grid line that is an edge of one of `cells`.
fn spans_of_lines(
    solid: &Solid,
    grid: &Grid,
    cells: impl Iterator<Item = CellIndex>,
) -> FxHashMap<Line, Vec<[f64; 2]>> {
    let mut lines = FxHashMap::<Line, Vec<[f64; 2]>>::default();
    for cell in cells {
        for edge in 0..12 {
            lines.entry(line_of(cell, edge / 4, [edge & 1 != 0, edge & 2 != 0])).or_default();
        }
    }
    lines.par_iter_mut().for_each(|(&(axis, planes), spans)| {
        let mut point = DVec3::ZERO;
        for (other, plane) in [(axis + 1) % 3, (axis + 2) % 3].into_iter().zip(planes) {
            point[other] = grid.planes[other][plane as usize];
        }
        *spans = solid.spans(point, axis);
    });
    lines
}

impl CutCells {
    pub fn new(solid: &Solid, grid: Grid, progress: Progress) -> Result<Self, Cancelled> {
        let by_cell = patches_by_cell(solid, &grid);
        let lines = spans_of_lines(solid, &grid, by_cell.iter().map(|(cell, _)| *cell));
        if !progress(0.4) {
            return Err(Cancelled);
        }
        let take_apart = |(cell, patches): (CellIndex, Vec<Patch>)| {
            (cell, CutCell::new(grid.bounds(cell), patches, |axis, uppers| &lines[&line_of(cell, axis, uppers)]))
        };
        let cut: Vec<(CellIndex, CutCell)> = by_cell.into_par_iter().map(take_apart).collect();
        if !progress(0.8) {
            return Err(Cancelled);
        }

        // Between two cut cells of a row along z, the cells are all inside or all outside.
        let mut nodes = Vec::new();
        for [(before, _), (after, _)] in cut.array_windows().filter(|[a, b]| a.0[..2] == b.0[..2]) {
            let spans = &lines[&line_of(*before, 2, [false; 2])];
            for cell in (before[2] + 1..after[2]).map(|z| [before[0], before[1], z]) {
                let [low, high] = grid.bounds(cell);
                if spans.iter().any(|[from, to]| (*from..*to).contains(&low.z.midpoint(high.z))) {
                    nodes.push(Node { cell, volume: (high - low).element_product() });
                }
            }
        }

        let mut cells = Self {
            whole_count: nodes.len(),
            nodes_of_cell: nodes.iter().zip(0..).map(|(node, index)| (node.cell, index..index + 1)).collect(),
            grid,
            nodes,
            links: Vec::new(),
            patches: Vec::new(),
            upper_outlines: Vec::new(),
        };
        let lower_outlines = cells.add_pieces(cut);
        cells.links = cells.find_links(&lower_outlines);
        Ok(cells)
    }

    /// Adds a node for each piece of each cut cell. Returns the loops on those cells' lower sides, as `upper_outlines`
    /// has the others.
    fn add_pieces(&mut self, cut: Vec<(CellIndex, CutCell)>) -> Vec<Outline> {
        let mut lower_outlines = Vec::new();
        for (cell, CutCell { volumes, mut patches, mut outlines }) in cut {
            let first = self.nodes.len();
            self.nodes.extend(volumes.into_iter().map(|volume| Node { cell, volume }));
            self.nodes_of_cell.insert(cell, first as u32..self.nodes.len() as u32);

            patches.sort_by_key(|(piece, _)| *piece);
            self.patches.extend(patches.into_iter().map(|(piece, patch)| ((first + piece) as u32, patch)));
            outlines.sort_by_key(|outline| outline.owner);
            for outline in outlines {
                let list = if outline.is_upper { &mut self.upper_outlines } else { &mut lower_outlines };
                list.push(Outline { owner: first + outline.owner, ..outline });
            }
        }
        lower_outlines
    }

    fn find_links(&self, lower_outlines: &[Outline]) -> Vec<Link> {
        let links_up_from = |(node, axis): (u32, usize)| {
            let mut cell = self.nodes[node as usize].cell;
            let [low, high] = self.grid.bounds(cell);
            cell[axis] += 1;
            let above = self.nodes_of_cell.get(&cell).cloned().unwrap_or_default();
            let facing = || outlines_of(lower_outlines, above.clone(), axis);
            let is_whole = |node: u32| (node as usize) < self.whole_count;

            let mut areas: Vec<(u32, f64)> = match (is_whole(node), is_whole(above.start)) {
                _ if above.is_empty() => Vec::new(),
                (true, true) => vec![(above.start, (high - low).element_product() / (high - low)[axis])],
                (true, false) => facing().map(|outline| (outline.owner as u32, outline.area())).collect(),
                (false, _) => {
                    let partner = |outline: &Outline| {
                        let gap = |other: &&Outline| other.marker().distance_squared(outline.marker());
                        facing()
                            .min_by(|a, b| gap(a).total_cmp(&gap(b)))
                            .map_or(above.start, |other| other.owner as u32)
                    };
                    let own = outlines_of(&self.upper_outlines, node..node + 1, axis);
                    own.map(|outline| (if above.len() == 1 { above.start } else { partner(outline) }, outline.area()))
                        .collect()
                }
            };
            areas.sort_by_key(|(other, _)| *other);
            let link = |same: &[(u32, f64)]| Link {
                nodes: [node, same[0].0],
                axis,
                area: same.iter().map(|(_, area)| area).sum(),
            };
            areas.chunk_by(|a, b| a.0 == b.0).map(link).filter(|link| link.area > 0.0).collect::<Vec<_>>()
        };
        let nodes = (0..self.nodes.len() as u32).into_par_iter();
        nodes.flat_map_iter(|node| (0..3).flat_map(move |axis| links_up_from((node, axis)))).collect()
    }

    /// The middle of the whole cell of `node`, which may lie outside the solid.
    pub fn centre(&self, node: u32) -> DVec3 {
        let [low, high] = self.grid.bounds(self.nodes[node as usize].cell);
        low.midpoint(high)
    }

    /// The widths of the cell of `node`.
    pub fn widths(&self, node: u32) -> DVec3 {
        let [low, high] = self.grid.bounds(self.nodes[node as usize].cell);
        high - low
    }

    pub fn patches_of(&self, node: u32) -> impl Iterator<Item = &Patch> {
        let first = self.patches.partition_point(|(owner, _)| *owner < node);
        self.patches[first..].iter().take_while(move |(owner, _)| *owner == node).map(|(_, patch)| patch)
    }

    /// The node that holds `point`, or in a cell with several the one whose surface is nearest.
    pub fn node_at(&self, point: DVec3) -> Option<u32> {
        let nodes = self.nodes_of_cell.get(&self.grid.cell_at(point))?.clone();
        if nodes.len() == 1 {
            return Some(nodes.start);
        }
        let distance = |node: &u32| {
            let closest = self.patches_of(*node).map(|patch| convex::closest_point(&patch.corners, point));
            closest.map(|closest| closest.distance_squared(point)).fold(f64::MAX, f64::min)
        };
        nodes.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// The triangles that fill the solid's section by the grid's plane number `plane` along `axis`, each with its node.
    pub fn section(&self, axis: usize, plane: u32) -> Vec<(u32, [DVec3; 3])> {
        let [across, up] = [(axis + 1) % 3, (axis + 2) % 3];
        let mut triangles = Vec::new();
        let mut earcut = earcut::Earcut::new();
        let mut indices: Vec<u32> = Vec::new();
        for (Node { cell, .. }, node) in self.nodes.iter().zip(0..).filter(|(node, _)| node.cell[axis] + 1 == plane) {
            if (node as usize) < self.whole_count {
                let [low, high] = self.grid.bounds(*cell);
                let corner = |lowered: &[usize]| {
                    DVec3::from_array(
                        [0, 1, 2].map(|axis| if lowered.contains(&axis) { low[axis] } else { high[axis] }),
                    )
                };
                let square = [corner(&[across, up]), corner(&[up]), high, corner(&[across])];
                triangles.extend(convex::fan(&square).map(|corners| (node, corners)));
            }

            let (outers, holes): (Vec<_>, Vec<_>) =
                outlines_of(&self.upper_outlines, node..node + 1, axis).partition(|outline| outline.area() > 0.0);
            for outer in outers {
                let [low, high] = super::triangle_tree::box_around(&outer.corners);
                let mut corners = outer.corners.clone();
                let mut hole_starts = Vec::new();
                for hole in holes.iter().filter(|hole| hole.marker().clamp(low, high) == hole.marker()) {
                    hole_starts.push(corners.len() as u32);
                    corners.extend(&hole.corners);
                }
                earcut.earcut(corners.iter().map(|corner| [corner[across], corner[up]]), &hole_starts, &mut indices);
                triangles.extend(
                    indices.as_chunks().0.iter().map(|ear: &[u32; 3]| (node, ear.map(|index| corners[index as usize]))),
                );
            }
        }
        triangles
    }
}

/// Those of `outlines`, which are in the order of their nodes, that belong to `nodes` and face along `axis`.
fn outlines_of(outlines: &[Outline], nodes: Range<u32>, axis: usize) -> impl Iterator<Item = &Outline> {
    let first = outlines.partition_point(|outline| outline.owner < nodes.start as usize);
    let owned = outlines[first..].iter().take_while(move |outline| outline.owner < nodes.end as usize);
    owned.filter(move |outline| outline.axis == axis)
}
