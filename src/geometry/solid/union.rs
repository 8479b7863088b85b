//! The solid that a closed mesh's shells enclose together, and the part of their surface that is exposed.
//!
//! A point is inside where its winding number is not zero. Each triangle is cut along the lines where others meet it,
//! and a piece is exposed if it has the inside on one side only. So fins that stand on a base, or are sunk into it, are
//! one body with it, and the faces between them carry no convection.

use glam::{DVec3, dvec3};
use rayon::prelude::*;

use super::triangle_tree::{TriangleTree, box_around, boxes_overlap};
use super::{CONTACT_TOLERANCE, ClosedMesh};
use crate::geometry::{Cancelled, Mesh, Progress, convex};

/// Rays lean by these off a normal, so that none runs along an edge or a face of a regular model.
const LEANS: [DVec3; 3] = [dvec3(0.137, 0.241, 0.079), dvec3(-0.211, 0.053, 0.173), dvec3(0.067, -0.193, -0.229)];
/// Faces whose normals have a cosine above this, in either sense, can lie on one another.
const PARALLEL_COSINE: f64 = 0.999;

/// A convex piece of the exposed surface, wound so that its normal points out of the solid.
#[derive(Clone)]
pub struct Patch {
    pub corners: Vec<DVec3>,
    /// The index of the mesh's triangle that it is a part of.
    pub triangle: u32,
}

pub struct Solid {
    /// The exposed surface.
    pub patches: Vec<Patch>,
    /// How many cavities the file winds as if they were solid.
    pub doubtful_cavities: usize,
    shells: Shells,
}

struct Shells {
    triangles: Vec<[DVec3; 3]>,
    /// A unit normal for each triangle, or zero where it has no area.
    normals: Vec<DVec3>,
    /// For each triangle, what leaving through its front adds to a winding number: 1, or -1 on a cavity.
    signs: Vec<i32>,
    tree: TriangleTree,
}

/// Where a ray meets a triangle.
struct Crossing {
    triangle: usize,
    distance: f64,
    /// What the crossing adds to the winding number of the points before it.
    winding: i32,
}

impl Solid {
    pub fn new(mesh: ClosedMesh, progress: Progress) -> Result<Self, Cancelled> {
        let ClosedMesh { triangles, shells: shell_of, is_reversed } = mesh;
        let mut shells = Shells {
            normals: triangles.iter().map(|corners| convex::area_vector(corners).normalize_or_zero()).collect(),
            signs: vec![1; triangles.len()],
            tree: TriangleTree::new(&triangles),
            triangles,
        };
        let triangle_indices = || (0..shell_of.len()).into_par_iter();
        let goes_on = |triangle: usize| !triangle.is_multiple_of(1024) || progress(0.0);
        let cutters: Option<Vec<Vec<usize>>> =
            triangle_indices().map(|triangle| goes_on(triangle).then(|| shells.cutters_of(triangle))).collect();
        let cutters = cutters.ok_or(Cancelled)?;

        let is_cavity = shells.find_cavities(&shell_of, &cutters, is_reversed.len());
        shells.signs = shell_of.iter().map(|&shell| if is_cavity[shell] { -1 } else { 1 }).collect();
        let exposed = |triangle: usize| goes_on(triangle).then(|| shells.exposed_patches(triangle, &cutters[triangle]));
        let patches: Option<Vec<Vec<Patch>>> = triangle_indices().map(exposed).collect();

        let doubtful_cavities =
            is_cavity.iter().zip(is_reversed).filter(|&(&is_cavity, is_reversed)| is_cavity && !is_reversed).count();
        Ok(Self { patches: patches.ok_or(Cancelled)?.into_iter().flatten().collect(), doubtful_cavities, shells })
    }

    pub fn volume(&self) -> f64 {
        self.patches.iter().map(|patch| patch.corners[0].dot(convex::area_vector(&patch.corners))).sum::<f64>() / 3.0
    }

    /// The lowest and the highest corner of the box round the solid. `None` if nothing is solid.
    pub fn bounding_box(&self) -> Option<[DVec3; 2]> {
        let corners = self.patches.iter().flat_map(|patch| &patch.corners).copied();
        (self.volume() > 0.0).then(|| Mesh::bounding_box_of(corners))
    }

    /// Whether `point` is inside. One on the surface may count either way.
    pub fn contains(&self, point: DVec3) -> bool {
        self.shells.crossings(point, LEANS[0].normalize()).iter().map(|crossing| crossing.winding).sum::<i32>() != 0
    }

    /// The stretches of the line through `point` along `axis` that are inside, as rising coordinates along that axis.
    pub(super) fn spans(&self, point: DVec3, axis: usize) -> Vec<[f64; 2]> {
        const START: f64 = -2.0;
        // A line that slips through a seam never leaves the solid, and is then moved aside a little.
        let crossings_beside = |lean: DVec3| {
            let mut origin = point + 10.0 * CONTACT_TOLERANCE * lean;
            origin[axis] = START;
            self.shells.crossings(origin, DVec3::AXES[axis])
        };
        let is_balanced =
            |crossings: &Vec<Crossing>| crossings.iter().map(|crossing| crossing.winding).sum::<i32>() == 0;
        let mut crossings =
            [DVec3::ZERO].into_iter().chain(LEANS).map(crossings_beside).find(is_balanced).unwrap_or_default();
        crossings.sort_by(|a, b| a.distance.total_cmp(&b.distance));

        let mut spans: Vec<[f64; 2]> = Vec::new();
        let mut winding = 0;
        for [entry, exit] in crossings.array_windows() {
            winding -= entry.winding;
            let [from, to] = [entry, exit].map(|crossing| START + crossing.distance);
            let lean = self.shells.normals[entry.triangle][axis].abs();
            match spans.last_mut() {
                _ if winding == 0 => {}
                Some([_, end]) if (from - *end) * lean <= CONTACT_TOLERANCE => *end = to,
                _ => spans.push([from, to]),
            }
        }
        spans
    }
}

impl Shells {
    /// Every triangle that the ray meets, in no order. `direction` is a unit vector.
    fn crossings(&self, origin: DVec3, direction: DVec3) -> Vec<Crossing> {
        let mut crossings = Vec::new();
        self.tree.along_ray(origin, direction, |triangle| {
            let [a, b, c] = self.triangles[triangle].map(|corner| corner - origin);
            let weights = DVec3::from_array([[b, c], [c, a], [a, b]].map(|[from, to]| from.cross(to).dot(direction)));
            if weights.min_element() > 0.0 || weights.max_element() < 0.0 {
                let distance = (weights.x * a + weights.y * b + weights.z * c).dot(direction) / weights.element_sum();
                let winding = self.signs[triangle] * weights.x.signum() as i32;
                crossings.extend((distance > 0.0).then_some(Crossing { triangle, distance, winding }));
            }
        });
        crossings
    }

    /// Whether `cutter` meets a convex piece of `triangle` along a line that divides the piece.
    fn divides(&self, cutter: usize, piece: &[DVec3], triangle: usize) -> bool {
        let height_over =
            |plane: usize| move |point: DVec3| (point - self.triangles[plane][0]).dot(self.normals[plane]);
        let reaches = |sign: f64| piece.iter().any(|&corner| sign * height_over(cutter)(corner) > CONTACT_TOLERANCE);
        let is_coplanar =
            || self.triangles[cutter].iter().all(|&corner| height_over(triangle)(corner).abs() <= CONTACT_TOLERANCE);
        if !reaches(1.0) || !reaches(-1.0) || is_coplanar() {
            return false;
        }
        let line = self.normals[triangle].cross(self.normals[cutter]).normalize_or_zero();
        let [from, to] = span_in_plane(piece, height_over(cutter), line);
        let [cutter_from, cutter_to] = span_in_plane(&self.triangles[cutter], height_over(triangle), line);
        to.min(cutter_to) - from.max(cutter_from) > CONTACT_TOLERANCE
    }

    fn cutters_of(&self, triangle: usize) -> Vec<usize> {
        let corners = &self.triangles[triangle];
        let bounds = box_around(corners);
        let mut cutters = Vec::new();
        self.tree.near_box(bounds, |other| {
            if boxes_overlap(bounds, box_around(&self.triangles[other])) && self.divides(other, corners, triangle) {
                cutters.push(other);
            }
        });
        cutters
    }

    /// For each shell, whether it is a cavity: it touches no other shell, and lies within the solid of the larger ones.
    fn find_cavities(&self, shell_of: &[usize], cutters: &[Vec<usize>], shell_count: usize) -> Vec<bool> {
        let mut touches_larger = vec![false; shell_count];
        let mut a_corner = vec![DVec3::ZERO; shell_count];
        for (triangle, &shell) in shell_of.iter().enumerate() {
            a_corner[shell] = self.triangles[triangle][0];
            for other in cutters[triangle].iter().map(|&cutter| shell_of[cutter]).filter(|other| *other != shell) {
                touches_larger[shell.max(other)] = true;
            }
        }

        let mut is_cavity = vec![false; shell_count];
        for shell in (1..shell_count).filter(|&shell| !touches_larger[shell]) {
            let crossings = self.crossings(a_corner[shell], LEANS[0].normalize());
            let of_larger = crossings.iter().filter(|crossing| shell_of[crossing.triangle] < shell);
            let signed = |crossing: &Crossing| {
                if is_cavity[shell_of[crossing.triangle]] { -crossing.winding } else { crossing.winding }
            };
            is_cavity[shell] = of_larger.map(signed).sum::<i32>() > 0;
        }
        is_cavity
    }

    fn exposed_patches(&self, triangle: usize, cutters: &[usize]) -> Vec<Patch> {
        if self.normals[triangle] == DVec3::ZERO {
            return Vec::new();
        }
        let mut pieces = vec![self.triangles[triangle].to_vec()];
        for &cutter in cutters {
            for index in 0..pieces.len() {
                if self.divides(cutter, &pieces[index], triangle) {
                    let [behind, in_front] = convex::split(
                        &pieces[index],
                        self.triangles[cutter][0],
                        self.normals[cutter],
                        CONTACT_TOLERANCE,
                    );
                    pieces[index] = behind;
                    pieces.push(in_front);
                }
            }
        }

        let exposed = |mut corners: Vec<DVec3>| {
            let centre = convex::centroid(&corners);
            // A ray can slip through a seam. That mostly makes an exposed piece look buried, so two more then vote.
            let [first, second, third] = LEANS.map(|lean| move || self.faces_outwards(triangle, centre, lean));
            let faces_outwards = first().or_else(|| second().and(third()))?;
            if !faces_outwards {
                corners.reverse();
            }
            Some(Patch { corners, triangle: triangle as u32 })
        };
        pieces.into_iter().filter_map(exposed).collect()
    }

    /// Whether the solid lies behind `triangle` at `point`, or in front of it. `None` where it lies on both sides or on
    /// neither, and where an earlier triangle covers the same surface.
    fn faces_outwards(&self, triangle: usize, point: DVec3, lean: DVec3) -> Option<bool> {
        const RUN_UP: f64 = 2.0 * CONTACT_TOLERANCE;
        let normal = self.normals[triangle];
        let direction = (normal + lean).normalize();

        let mut in_front = 0;
        let mut across = self.signs[triangle];
        for crossing in self.crossings(point - RUN_UP * direction, direction) {
            let height = (crossing.distance - RUN_UP) * direction.dot(normal);
            let is_parallel = self.normals[crossing.triangle].dot(normal).abs() > PARALLEL_COSINE;
            match crossing.triangle.cmp(&triangle) {
                std::cmp::Ordering::Equal => {}
                std::cmp::Ordering::Less if is_parallel && height.abs() <= CONTACT_TOLERANCE => return None,
                _ if is_parallel && height.abs() <= CONTACT_TOLERANCE => across += crossing.winding,
                _ if height > 0.0 => in_front += crossing.winding,
                _ => {}
            }
        }
        let is_solid_behind = in_front + across != 0;
        (is_solid_behind != (in_front != 0)).then_some(is_solid_behind)
    }
}

/// The stretch along `line` in which a convex polygon meets the plane where `height` is 0. It is empty if it does not.
fn span_in_plane(corners: &[DVec3], height: impl Fn(DVec3) -> f64, line: DVec3) -> [f64; 2] {
    let in_plane = |[from, to]: [DVec3; 2]| match [height(from), height(to)] {
        [start, _] if start.abs() <= CONTACT_TOLERANCE => Some(from),
        [start, end] if start * end < 0.0 => Some(from.lerp(to, start / (start - end))),
        _ => None,
    };
    let coordinates = convex::sides(corners).filter_map(in_plane).map(|point| point.dot(line));
    coordinates.fold([f64::MAX, f64::MIN], |[low, high], coordinate| [low.min(coordinate), high.max(coordinate)])
}
