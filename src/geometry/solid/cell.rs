//! One cell that the surface passes through, taken apart into its connected pieces of solid.
//!
//! A piece is bounded by patches of the surface and by outlines on the cell's sides. The outlines run along patches and
//! along the solid stretches of the cell's edges, and so tell which of those belong together.

use glam::DVec3;

use super::Patch;
use super::outline::{Outline, Segment, chain};
use super::triangle_tree::Box3;
use crate::geometry::disjoint_sets::DisjointSets;
use crate::geometry::{Mesh, convex};

/// Corners are the same if they round to the same multiple of this. It is no round number, as coordinates often are.
const CORNER_QUANTUM: f64 = 1.234_567e-10;
/// A piece is closed if its area vectors cancel to within this fraction of their lengths.
const MAX_OPENNESS: f64 = 1e-3;
/// Rounding can leave a speck of solid with a volume of this fraction of its cell, of either sign.
const NEGLIGIBLE_VOLUME: f64 = 1e-12;

pub(super) struct CutCell {
    /// The volume of each piece.
    pub volumes: Vec<f64>,
    /// Each patch with the index of its piece.
    pub patches: Vec<(usize, Patch)>,
    pub outlines: Vec<Outline>,
}

/// A connected part of the boundary of the cell's solid. It is a piece's outside, or the wall of a hole in a piece.
#[derive(Clone, Copy)]
struct Shell {
    volume: f64,
    area_vector: DVec3,
    area: f64,
    bounds: Box3,
}

impl Shell {
    const EMPTY: Self = Self { volume: 0.0, area_vector: DVec3::ZERO, area: 0.0, bounds: [DVec3::MAX, DVec3::MIN] };

    /// Adds a flat face. By the divergence theorem, the faces' cones to `apex` add up to the volume.
    fn add_face(&mut self, corners: &[DVec3], apex: DVec3) {
        let area_vector = convex::area_vector(corners);
        self.volume += (corners[0] - apex).dot(area_vector) / 3.0;
        self.area_vector += area_vector;
        self.area += area_vector.length();
        let [low, high] = Mesh::bounding_box_of(corners.iter().copied());
        self.bounds = [self.bounds[0].min(low), self.bounds[1].max(high)];
    }

    fn encloses(&self, other: &Self) -> bool {
        self.bounds[0].cmple(other.bounds[0]).all() && self.bounds[1].cmpge(other.bounds[1]).all()
    }
}

impl CutCell {
    /// `spans` gives the solid stretches of the grid line along an axis, which is one of the cell's edges. Its second
    /// argument says for each of the next two axes whether the edge is on the cell's upper side.
    pub fn new<'a>(bounds: Box3, patches: Vec<Patch>, spans: impl Fn(usize, [bool; 2]) -> &'a [[f64; 2]]) -> Self {
        let (sides, element_count) = segments_on_sides(bounds, &patches, spans);
        let mut elements = DisjointSets::new(element_count);
        join_at_corners(&patches, &mut elements);

        let mut outlines = Vec::new();
        for (side, segments) in sides.iter().enumerate() {
            for members in chain(segments) {
                for member in &members {
                    elements.union(members[0].element, member.element);
                }
                let corners = members.iter().map(|member| member.ends[0]).collect();
                outlines.push(Outline { axis: side / 2, is_upper: side % 2 == 1, corners, owner: members[0].element });
            }
        }

        let measure = |elements: &mut DisjointSets| {
            let mut shells = vec![Shell::EMPTY; element_count];
            let of_patches = patches.iter().map(|patch| &patch.corners).zip(0..);
            for (corners, element) in of_patches.chain(outlines.iter().map(|outline| (&outline.corners, outline.owner)))
            {
                shells[elements.find(element)].add_face(corners, bounds[0].midpoint(bounds[1]));
            }
            shells
        };
        let mut shells = measure(&mut elements);
        if join_open_shells(&shells, &mut elements) {
            shells = measure(&mut elements);
        }

        let (volumes, piece_of_shell) =
            gather_pieces(&shells, NEGLIGIBLE_VOLUME * (bounds[1] - bounds[0]).element_product());
        for outline in &mut outlines {
            outline.owner = piece_of_shell[elements.find(outline.owner)];
        }
        let patches =
            patches.into_iter().enumerate().map(|(index, patch)| (piece_of_shell[elements.find(index)], patch));
        Self { volumes, patches: patches.collect(), outlines }
    }
}

/// The segments on each side of the cell, numbered `2 axis + is_upper`, and the number of elements that they run along.
/// The patches are the first elements.
fn segments_on_sides<'a>(
    bounds: Box3,
    patches: &[Patch],
    spans: impl Fn(usize, [bool; 2]) -> &'a [[f64; 2]],
) -> ([Vec<Segment>; 6], usize) {
    let mut sides: [Vec<Segment>; 6] = Default::default();
    for (element, patch) in patches.iter().enumerate() {
        for [from, to] in convex::sides(&patch.corners) {
            let holds_both = |side: &usize| [from, to].iter().all(|end| end[side / 2] == bounds[side % 2][side / 2]);
            if let Some(side) = (0..6).find(holds_both) {
                sides[side].push(Segment { ends: [to, from], element });
            }
        }
    }

    let mut element = patches.len();
    for axis in 0..3 {
        let [second, third] = [(axis + 1) % 3, (axis + 2) % 3];
        for uppers in [[false, false], [false, true], [true, false], [true, true]] {
            let [second_side, third_side] = uppers.map(usize::from);
            let on_edge = |coordinate: f64| {
                let mut point = DVec3::splat(coordinate.clamp(bounds[0][axis], bounds[1][axis]));
                point[second] = bounds[second_side][second];
                point[third] = bounds[third_side][third];
                point
            };
            for span in spans(axis, uppers).iter().filter(|[from, to]| *from < bounds[1][axis] && *to > bounds[0][axis])
            {
                // The two sides that share an edge run along it in opposite directions.
                let [from, to] = span.map(on_edge);
                let [first, last] = if second_side == third_side { [from, to] } else { [to, from] };
                sides[2 * second + second_side].push(Segment { ends: [first, last], element });
                sides[2 * third + third_side].push(Segment { ends: [last, first], element });
                element += 1;
            }
        }
    }
    (sides, element)
}

fn join_at_corners(patches: &[Patch], elements: &mut DisjointSets) {
    let mut corners = Vec::new();
    for (element, patch) in patches.iter().enumerate() {
        corners.extend(
            patch.corners.iter().map(|corner| ((corner / CORNER_QUANTUM).round().as_i64vec3().to_array(), element)),
        );
    }
    corners.sort_unstable();
    for [(_, a), (_, b)] in corners.array_windows().filter(|[a, b]| a.0 == b.0) {
        elements.union(*a, *b);
    }
}

/// Joins the shells that a seam has left open, and returns whether there were several.
fn join_open_shells(shells: &[Shell], elements: &mut DisjointSets) -> bool {
    let is_open = |index: &usize| shells[*index].area_vector.length() > MAX_OPENNESS * shells[*index].area;
    let open: Vec<usize> = (0..shells.len()).filter(is_open).collect();
    for &index in &open {
        elements.union(open[0], index);
    }
    open.len() > 1
}

/// The volume of each piece, and each shell's piece. A hole belongs to the smallest piece that encloses it.
fn gather_pieces(shells: &[Shell], negligible_volume: f64) -> (Vec<f64>, Vec<usize>) {
    let (mut outsides, holes): (Vec<usize>, Vec<usize>) = (0..shells.len())
        .filter(|&index| shells[index].area > 0.0)
        .partition(|&index| shells[index].volume > -negligible_volume);
    outsides.sort_by(|&a, &b| shells[a].volume.total_cmp(&shells[b].volume));

    let mut volumes = vec![0.0; outsides.len().max(1)];
    let mut piece_of_shell = vec![0; shells.len()];
    for (piece, &index) in outsides.iter().enumerate() {
        volumes[piece] = shells[index].volume;
        piece_of_shell[index] = piece;
    }
    for index in holes {
        let enclosing = outsides.iter().position(|&outside| shells[outside].encloses(&shells[index]));
        piece_of_shell[index] = enclosing.unwrap_or(volumes.len() - 1);
        volumes[piece_of_shell[index]] += shells[index].volume;
    }
    (volumes.into_iter().map(|volume| volume.max(negligible_volume)).collect(), piece_of_shell)
}
