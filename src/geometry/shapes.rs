//! The built-in shapes, at any resolution. They use `libm`, so every platform gets the same vertices.

use std::f64::consts::{GOLDEN_RATIO, TAU};

use glam::{DVec3, IVec3, UVec3, dvec3};
use libm::{cos, exp, sin};
use rustc_hash::FxHashMap;

use super::Mesh;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A tube along a trefoil knot.
    Knot,
    /// A sphere with rounded spikes.
    Pollen,
    /// A spiral sea shell, open at both ends.
    Shell,
    Torus,
    /// A sphere of radius 1.
    Sphere,
    /// A cube from -1 to 1 on each axis.
    Box,
    /// Five fins on a base, 26 by 24 by 40 in all.
    HeatSink,
}

impl Shape {
    /// The name of each shape, in the order of declaration.
    pub const NAMES: [&str; 7] = ["knot", "pollen", "shell", "torus", "sphere", "box", "heat-sink"];
    const ALL: [Self; 7] =
        [Self::Knot, Self::Pollen, Self::Shell, Self::Torus, Self::Sphere, Self::Box, Self::HeatSink];

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().position(|known| *known == name).map(|index| Self::ALL[index])
    }

    /// A mesh of about `vertices` vertices.
    pub fn mesh(self, vertices: usize) -> Mesh {
        match self {
            Self::Knot => tube(vertices, 8.0, Ends::Joined, trefoil),
            Self::Pollen => pollen(vertices),
            Self::Shell => tube(vertices, 7.0, Ends::Open, shell),
            Self::Torus => tube(vertices, 2.5, Ends::Joined, torus),
            Self::Sphere => sphere(vertices),
            Self::Box => cube(vertices),
            Self::HeatSink => heat_sink(vertices),
        }
    }
}

/// Whether the last ring of a tube is joined to its first.
#[derive(PartialEq)]
enum Ends {
    Joined,
    Open,
}

/// Meshes a tube as rings of vertices, with `rings_per_side` times as many rings as a ring has sides.
///
/// `surface` takes the fraction of the way along the tube and the angle round it, and gives the position there.
fn tube(vertices: usize, rings_per_side: f64, ends: Ends, surface: fn(f64, f64) -> DVec3) -> Mesh {
    let sides = ((vertices as f64 / rings_per_side).sqrt().round() as u32).max(3);
    let rings = ((vertices as f64 / f64::from(sides)).round() as u32).max(3);
    let vertex = |ring: u32, side: u32| ring % rings * sides + side % sides;
    let mut mesh = Mesh::default();
    for ring in 0..rings {
        for side in 0..sides {
            mesh.positions.push(surface(f64::from(ring) / f64::from(rings), TAU * f64::from(side) / f64::from(sides)));
            if ring + 1 < rings || ends == Ends::Joined {
                let here = vertex(ring, side);
                let opposite = vertex(ring + 1, side + 1);
                mesh.triangles
                    .extend([[here, opposite, vertex(ring + 1, side)], [here, vertex(ring, side + 1), opposite]]);
            }
        }
    }
    mesh
}

fn torus(along: f64, around: f64) -> DVec3 {
    const RING_RADIUS: f64 = 2.0;
    const TUBE_RADIUS: f64 = 0.8;
    let axis_distance = RING_RADIUS + TUBE_RADIUS * cos(around);
    dvec3(axis_distance * cos(TAU * along), TUBE_RADIUS * sin(around), axis_distance * sin(TAU * along))
}

fn trefoil(along: f64, around: f64) -> DVec3 {
    const TUBE_RADIUS: f64 = 0.56;
    const HALF_DEPTH: f64 = 1.1;
    let t = TAU * along;
    let centre = dvec3(sin(t) + 2.0 * sin(2.0 * t), 2.0 * cos(2.0 * t) - cos(t), HALF_DEPTH * sin(3.0 * t));
    let tangent = dvec3(cos(t) + 4.0 * cos(2.0 * t), sin(t) - 4.0 * sin(2.0 * t), 3.0 * HALF_DEPTH * cos(3.0 * t));
    let sideways = tangent.cross(DVec3::Z).normalize();
    centre + TUBE_RADIUS * (cos(around) * sideways + sin(around) * tangent.normalize().cross(sideways))
}

/// A ribbed logarithmic spiral, open at its mouth and its tip.
fn shell(along: f64, around: f64) -> DVec3 {
    const TURNS: f64 = 3.25;
    const GROWTH_PER_TURN: f64 = 0.85;
    const TUBE_RADIUS: f64 = 0.62;
    const RIBS: f64 = 60.0;
    const RIB_HEIGHT: f64 = 0.035;
    const SPIRE_HEIGHT: f64 = 1.2;
    // The square root spends more rings on the large outer turns.
    let turns_left = TURNS * (1.0 - along.sqrt());
    let size = exp(-GROWTH_PER_TURN * turns_left);
    let angle = TAU * turns_left;
    let radius = TUBE_RADIUS * (1.0 + RIB_HEIGHT * cos(TAU * RIBS * along));
    let axis_distance = 1.0 + radius * cos(around);
    size * dvec3(axis_distance * cos(angle), axis_distance * sin(angle), -radius * sin(around) - SPIRE_HEIGHT)
}

/// A sphere with rounded spikes, spread by the golden angle.
fn pollen(vertices: usize) -> Mesh {
    const SPIKES: u32 = 56;
    const SPIKE_HEIGHT: f64 = 0.26;
    const SPIKE_SHARPNESS: f64 = 45.0;
    let spikes: Vec<DVec3> = (0..SPIKES)
        .map(|spike| {
            let height = 1.0 - f64::from(2 * spike + 1) / f64::from(SPIKES);
            let axis_distance = (1.0 - height * height).sqrt();
            let angle = TAU * f64::from(spike) / GOLDEN_RATIO;
            dvec3(axis_distance * cos(angle), height, axis_distance * sin(angle))
        })
        .collect();

    let mut mesh = sphere(vertices);
    for position in &mut mesh.positions {
        let lift: f64 = spikes.iter().map(|spike| exp(-SPIKE_SHARPNESS * spike.distance_squared(*position))).sum();
        *position *= 1.0 + SPIKE_HEIGHT * lift;
    }
    mesh
}

/// An icosahedron with each edge cut into equal parts, pushed out to the unit sphere.
fn sphere(vertices: usize) -> Mesh {
    // With n divisions there are 10 n² + 2 vertices.
    let divisions = ((vertices as f64 / 10.0).sqrt().round() as u32).max(1);
    let (corners, faces) = icosahedron();
    let mut mesh = Mesh::default();
    // A vertex is known by its weight on each corner, so that faces share the vertices of their edges.
    let mut vertex_indices = FxHashMap::default();
    for face in faces {
        let mut vertex = |towards_b: u32, towards_c: u32| {
            let weights = [divisions - towards_b - towards_c, towards_b, towards_c];
            let mut key: [(u32, usize); 3] =
                std::array::from_fn(|i| (weights[i], if weights[i] == 0 { 0 } else { face[i] }));
            key.sort_unstable();
            *vertex_indices.entry(key).or_insert_with(|| {
                let blend: DVec3 = key.iter().map(|&(weight, corner)| f64::from(weight) * corners[corner]).sum();
                mesh.positions.push(blend.normalize());
                mesh.positions.len() as u32 - 1
            })
        };
        for b in 0..divisions {
            for c in 0..divisions - b {
                mesh.triangles.push([vertex(b, c), vertex(b + 1, c), vertex(b, c + 1)]);
                if b + c + 1 < divisions {
                    mesh.triangles.push([vertex(b + 1, c), vertex(b + 1, c + 1), vertex(b, c + 1)]);
                }
            }
        }
    }
    mesh
}

/// A cube with a square grid on each face.
fn cube(vertices: usize) -> Mesh {
    let divisions = ((vertices as f64 / 6.0).sqrt().round() as u32).max(1);
    let mut lattice = Lattice::default();
    for (axis, side) in (0..3).flat_map(|axis| [(axis, 0), (axis, divisions)]) {
        lattice.add_square(UVec3::ZERO, divisions, axis, side);
    }
    lattice.mesh.map_positions(|position| 2.0 * position / f64::from(divisions) - 1.0);
    lattice.mesh
}

/// A heat sink that is built of cubes, with a square grid on each side of a cube that is exposed.
fn heat_sink(vertices: usize) -> Mesh {
    const CUBE_SIDE: f64 = 2.0;
    const CUBES: IVec3 = IVec3::new(13, 12, 20);
    const BASE_CUBES: i32 = 2;
    const FIN_PITCH: i32 = 3;
    const EXPOSED_SIDES: f64 = 2752.0;
    let is_filled = |cube: IVec3| {
        cube.cmpge(IVec3::ZERO).all() && cube.cmplt(CUBES).all() && (cube.y < BASE_CUBES || cube.x % FIN_PITCH == 0)
    };
    let divisions = ((vertices as f64 / EXPOSED_SIDES).sqrt().round() as u32).max(1);

    let mut lattice = Lattice::default();
    let cubes = (0..CUBES.element_product())
        .map(|index| IVec3::new(index, index / CUBES.x, index / (CUBES.x * CUBES.y)) % CUBES);
    for cube in cubes.filter(|cube| is_filled(*cube)) {
        for (axis, direction) in IVec3::AXES.into_iter().enumerate() {
            for (side, neighbour) in [(0, cube - direction), (divisions, cube + direction)] {
                if !is_filled(neighbour) {
                    lattice.add_square(cube.as_uvec3() * divisions, divisions, axis, side);
                }
            }
        }
    }
    lattice.mesh.map_positions(|position| CUBE_SIDE * position / f64::from(divisions));
    lattice.mesh
}

/// A mesh whose vertices have integer coordinates, by which its squares share the vertices of their edges.
#[derive(Default)]
struct Lattice {
    mesh: Mesh,
    vertex_indices: FxHashMap<UVec3, u32>,
}

impl Lattice {
    /// Adds one side of the cube that starts at `corner` and is `divisions` wide. `side` is 0 or `divisions`.
    fn add_square(&mut self, corner: UVec3, divisions: u32, axis: usize, side: u32) {
        let mut vertex = |across: u32, up: u32| {
            let mut offset = UVec3::splat(side);
            // Swapping the two on the low side turns its triangles outwards too.
            (offset[(axis + 1) % 3], offset[(axis + 2) % 3]) = if side == 0 { (up, across) } else { (across, up) };
            *self.vertex_indices.entry(corner + offset).or_insert_with(|| {
                self.mesh.positions.push((corner + offset).as_dvec3());
                self.mesh.positions.len() as u32 - 1
            })
        };
        for (across, up) in (0..divisions).flat_map(|across| (0..divisions).map(move |up| (across, up))) {
            let here = vertex(across, up);
            let opposite = vertex(across + 1, up + 1);
            self.mesh
                .triangles
                .extend([[here, vertex(across + 1, up), opposite], [here, opposite, vertex(across, up + 1)]]);
        }
    }
}

/// An icosahedron's vertices, which are the corners of three golden rectangles, and its faces, wound outwards.
fn icosahedron() -> (Vec<DVec3>, Vec<[usize; 3]>) {
    const EDGE: f64 = 2.0;
    let mut corners = Vec::new();
    for short in [-1.0, 1.0] {
        for long in [-GOLDEN_RATIO, GOLDEN_RATIO] {
            corners.extend([dvec3(0.0, short, long), dvec3(short, long, 0.0), dvec3(long, 0.0, short)]);
        }
    }

    let adjacent = |a: usize, b: usize| (corners[a].distance(corners[b]) - EDGE).abs() < 1e-9;
    let mut faces = Vec::new();
    for a in 0..corners.len() {
        for b in a + 1..corners.len() {
            let closes = |&c: &usize| adjacent(a, b) && adjacent(b, c) && adjacent(c, a);
            let faces_out = |&c: &usize| corners[a].cross(corners[b]).dot(corners[c]) > 0.0;
            faces.extend((a + 1..corners.len()).filter(closes).filter(faces_out).map(|c| [a, b, c]));
        }
    }
    (corners, faces)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    #[test]
    fn sphere_and_torus_have_their_exact_areas_and_euler_numbers() {
        for (shape, area, euler) in [(Shape::Sphere, 4.0 * PI, 2), (Shape::Torus, 4.0 * PI * PI * 2.0 * 0.8, 0)] {
            let mesh = shape.mesh(10_000);
            assert!((mesh.area() / area - 1.0).abs() < 1e-3, "{shape:?}");
            assert_eq!(mesh.positions.len() - mesh.triangles.len() / 2, euler);
        }
    }

    #[test]
    fn every_shape_is_one_part_of_about_the_size_asked_for() {
        for shape in Shape::ALL {
            let mesh = shape.mesh(5000);
            // The heat sink's cubes are divided a whole number of times, so its sizes lie far apart.
            let slack = if shape == Shape::HeatSink { 2500 } else { 250 };
            assert!(mesh.positions.len().abs_diff(5000) < slack, "{shape:?}");
            assert!(mesh.component_labels().iter().all(|&part| part == 0), "{shape:?}");
        }
    }
}
