//! The shortest path from a point to the nearest source: the line of steepest descent of the distance.

use std::collections::VecDeque;

use glam::DVec3;
use rustc_hash::FxHashSet;

use crate::geometry::Laplacian;

/// A point this close to an end of its edge, as a fraction of the edge, is taken to be at that vertex.
const VERTEX_SNAP: f64 = 1e-6;

/// A point on an edge, or at a vertex if both ends are the same.
#[derive(Clone, Copy)]
struct Place {
    ends: [u32; 2],
    fraction: f64,
}

impl Place {
    fn at(vertex: u32) -> Self {
        Self { ends: [vertex; 2], fraction: 0.0 }
    }

    fn weight_of(self, vertex: u32) -> f64 {
        f64::from(self.ends[0] == vertex) * (1.0 - self.fraction) + f64::from(self.ends[1] == vertex) * self.fraction
    }
}

/// The triangles that a path crosses.
pub struct PathFinder {
    triangles: Vec<[u32; 3]>,
    /// Each corner's vertex and triangle, sorted.
    corners: Vec<[u32; 2]>,
}

impl PathFinder {
    pub fn new(triangles: Vec<[u32; 3]>) -> Self {
        let mut corners: Vec<[u32; 2]> =
            triangles.as_flattened().iter().zip(0..).map(|(&vertex, corner)| [vertex, corner / 3]).collect();
        corners.sort_unstable();
        Self { triangles, corners }
    }

    fn triangles_at(&self, place: Place) -> impl Iterator<Item = [u32; 3]> {
        let [from, to] = place.ends;
        let first = self.corners.partition_point(|corner| corner[0] < from);
        let corners = self.corners[first..].iter().take_while(move |corner| corner[0] == from);
        corners.map(|corner| self.triangles[corner[1] as usize]).filter(move |triangle| triangle.contains(&to))
    }

    /// The points of the path from the vertex `start` down to where `distance` is 0. It is empty where that is NaN.
    pub fn descend(
        &self,
        start: u32,
        positions: &[DVec3],
        graph: &Laplacian,
        distance: impl Fn(u32) -> f64,
    ) -> Vec<DVec3> {
        if distance(start).is_nan() {
            return Vec::new();
        }
        let position_of =
            |Place { ends: [from, to], fraction }| positions[from as usize].lerp(positions[to as usize], fraction);
        let height_of =
            |Place { ends: [from, to], fraction }| distance(from) + fraction * (distance(to) - distance(from));

        let mut place = Place::at(start);
        let mut path = vec![position_of(place)];
        // Every move goes down, and a path crosses a triangle at most once.
        for _ in 0..=self.triangles.len() + positions.len() {
            let height = height_of(place);
            if height <= 0.0 {
                break;
            }
            let across = self.triangles_at(place).filter_map(|triangle| cross(place, triangle, positions, &distance));
            let along_edges = self.triangles_at(place).flatten().map(Place::at);
            let slope = |next: &Place| (height - height_of(*next)) / position_of(place).distance(position_of(*next));
            let steepest = across
                .chain(along_edges)
                .filter(|next| height_of(*next) < height)
                .max_by(|a, b| slope(a).total_cmp(&slope(b)));
            let Some(next) = steepest.or_else(|| nearest_lower(place.ends[0], height, graph, &distance)) else { break };
            place = next;
            path.push(position_of(place));
        }
        path
    }
}

/// Where the steepest descent from `place` leaves `triangle`, if it runs into that triangle.
fn cross(place: Place, triangle: [u32; 3], positions: &[DVec3], distance: impl Fn(u32) -> f64) -> Option<Place> {
    let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
    let normal = (b - a).cross(c - a);
    let hat_gradients = [c - b, a - c, b - a].map(|side| normal.cross(side) / normal.length_squared());
    let gradient: DVec3 = triangle.iter().zip(hat_gradients).map(|(&vertex, hat)| distance(vertex) * hat).sum();

    // The barycentric weights change at constant rates, until the first of them reaches 0.
    let weights = triangle.map(|vertex| place.weight_of(vertex));
    let rates = hat_gradients.map(|hat| -hat.dot(gradient));
    let exits = (0..3).filter(|&corner| rates[corner] < 0.0).map(|corner| (corner, -weights[corner] / rates[corner]));
    let (emptied, time) = exits.min_by(|a, b| a.1.total_cmp(&b.1)).filter(|(_, time)| *time > 0.0)?;

    let [from, to] = [(emptied + 1) % 3, (emptied + 2) % 3];
    Some(match weights[to] + time * rates[to] {
        fraction if fraction < VERTEX_SNAP => Place::at(triangle[from]),
        fraction if fraction > 1.0 - VERTEX_SNAP => Place::at(triangle[to]),
        fraction => Place { ends: [triangle[from], triangle[to]], fraction },
    })
}

/// The vertex below `height` that the fewest edges lead to from `start`. It leads out of a dip that the method's
/// error has left, and along a cloud's bare edges.
fn nearest_lower(start: u32, height: f64, graph: &Laplacian, distance: impl Fn(u32) -> f64) -> Option<Place> {
    let mut seen = FxHashSet::from_iter([start]);
    let mut queue = VecDeque::from([start]);
    while let Some(vertex) = queue.pop_front() {
        if distance(vertex) < height {
            return Some(Place::at(vertex));
        }
        queue.extend(graph.row(vertex as usize).iter().map(|link| link.0).filter(|&next| seen.insert(next)));
    }
    None
}
