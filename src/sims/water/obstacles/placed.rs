//! An obstacle's mesh in the tank, and which of its faces stand for what.

use anyhow::{Result, ensure};
use glam::DVec3;

use super::Context;
use super::baking::FIELD_PADDING;
use crate::geometry::{DrawnMesh, Mesh, Paintwork, Topology, shell_triangles};
use crate::model::shared_params::AS_STORED;
use crate::sims::water::lattice::Lattice;
use crate::sims::water::layout::{Body, Layout, Obstacle};
use crate::sims::water::meshes::{LoadedMesh, MeshLoader, describe_extent, describe_point};
use crate::sims::water::params::{OBSTACLE_BODY, OBSTACLE_UNIT};

/// The name of the obstacle that the scene's input or parameters give.
const DEFAULT_NAME: &str = "obstacle";

pub struct PlacedObstacle {
    /// What messages call the obstacle.
    pub label: String,
    pub keys: Obstacle,
    /// In the tank's coordinates.
    pub mesh: Mesh,
    paintwork: Option<Paintwork>,
}

/// Triangles that bound solids or are shells.
#[derive(Default)]
pub struct SolidMesh {
    pub mesh: Mesh,
    pub is_shell: Vec<bool>,
}

impl SolidMesh {
    pub fn append(&mut self, other: Self) {
        self.mesh.append(other.mesh);
        self.is_shell.extend(other.is_shell);
    }
}

impl PlacedObstacle {
    /// Loads the obstacle of the scene's input or parameters, and then those of the layout.
    pub fn load_all(context: &Context, layout: &Layout, loader: &mut MeshLoader) -> Result<Vec<Self>> {
        let scene = context.scene;
        let tank_size = context.lattice.tank_size().as_dvec3();
        let mut placed = Vec::new();
        if let Some(LoadedMesh { mesh, paintwork }) = loader.load_by_params(scene, tank_size)? {
            // A run of format 1 has no columns for forces, and a layout's own obstacle has the first claim to the name.
            let is_taken = layout.obstacles.iter().any(|obstacle| obstacle.name.as_deref() == Some(DEFAULT_NAME));
            let name = (!is_taken && !scene.params.get(AS_STORED)).then(|| DEFAULT_NAME.to_owned());
            let keys = Obstacle::fixed(name, scene.params.get(OBSTACLE_BODY));
            let obstacle = Self { label: "the obstacle".to_owned(), keys, mesh, paintwork };
            if scene.params.get(OBSTACLE_UNIT).length_unit().is_some() {
                obstacle.check_meets_tank(tank_size)?;
            }
            placed.push(obstacle);
        }

        for (index, keys) in layout.obstacles.iter().enumerate() {
            let label = keys.label(index);
            let LoadedMesh { mesh, paintwork } = loader.load(keys.mesh_keys(), &label)?;
            let obstacle = Self { label, keys: keys.clone(), mesh, paintwork };
            let has_own_size = keys.mesh_keys().unit.is_some();
            if (has_own_size || keys.name.is_some()) && keys.motion.is_none() {
                obstacle.check_meets_tank(tank_size)?;
            }
            placed.push(obstacle);
        }
        Ok(placed)
    }

    fn check_meets_tank(&self, tank_size: DVec3) -> Result<()> {
        let [low, high] = self.mesh.bounding_box();
        ensure!(
            low.cmple(tank_size).all() && high.cmpge(DVec3::ZERO).all(),
            "{} lies {}, outside the tank, which runs from 0 to {} m with y up; check its place, unit and rotation",
            self.label,
            describe_extent(&self.mesh),
            describe_point(tank_size)
        );
        Ok(())
    }

    /// What is drawn of the obstacle. Terrain gets sides that reach down to the floor.
    pub fn drawn_mesh(&self) -> DrawnMesh {
        let mut drawn = DrawnMesh::new(&self.mesh, self.paintwork.as_ref());
        if self.keys.body == Body::Terrain {
            let mut sides = Mesh::default();
            for ends in rim_edges(&self.mesh) {
                let feet = ends.map(|end| end.with_y(end.y.min(0.0)));
                sides.append(Mesh { positions: [ends, feet].concat(), triangles: vec![[0, 1, 3], [0, 3, 2]] });
            }
            drawn.append(DrawnMesh::new(&sides, None));
        }
        drawn
    }

    /// The triangles that are baked. For a container, they bound the space that is not solid.
    pub fn solid_mesh(&self, context: &Context) -> SolidMesh {
        let lattice = context.lattice;
        let mesh = if self.keys.body == Body::Terrain { with_skirt(&self.mesh, lattice) } else { self.mesh.clone() };
        let is_shell = match self.keys.body {
            // Format 1 took every mesh for a solid.
            Body::Auto if !context.scene.params.get(AS_STORED) => {
                shell_triangles(&mesh, |rim| !self.keys.moves() && is_closed_by_a_wall(rim, lattice))
            }
            body => vec![body == Body::Shell; mesh.triangles.len()],
        };
        SolidMesh { mesh, is_shell }
    }
}

/// Whether one wall of the tank, or its floor, closes off an opening with this `rim`. The lid does not count.
fn is_closed_by_a_wall(rim: &[DVec3], lattice: &Lattice) -> bool {
    const VERTICAL_AXIS: usize = 1;
    (0..3).any(|axis| {
        let in_sites = || rim.iter().map(|point| point[axis] / lattice.spacing);
        let is_on_low_wall = in_sites().all(|site| site < 1.0);
        let is_on_high_wall = in_sites().all(|site| site > lattice.tank_sites[axis] - 1.0);
        is_on_low_wall || (is_on_high_wall && axis != VERTICAL_AXIS)
    })
}

/// The ends of each edge on the rim of `terrain`.
fn rim_edges(terrain: &Mesh) -> Vec<[DVec3; 2]> {
    let rim: Vec<u32> = Topology::of(terrain).boundary_vertices(terrain).collect();
    rim.as_chunks::<2>().0.iter().map(|edge| edge.map(|vertex| terrain.positions[vertex as usize])).collect()
}

/// `terrain` with a skirt from its rim to well under the floor, so that it encloses all that lies below it.
/// Where the rim meets a wall, the terrain is first continued through that wall.
fn with_skirt(terrain: &Mesh, lattice: &Lattice) -> Mesh {
    let overhang = 2.0 * f64::from(FIELD_PADDING) * lattice.spacing;
    let bottom = terrain.bounding_box()[0].y.min(0.0) - overhang;
    let through_walls = |point: DVec3| {
        let site = point / lattice.spacing;
        let outwards = DVec3::from(site.cmpgt(lattice.tank_sites - 1.0)) - DVec3::from(site.cmplt(DVec3::ONE));
        point + overhang * outwards.with_y(0.0)
    };

    let mut mesh = terrain.clone();
    for ends in rim_edges(terrain) {
        let outer = ends.map(through_walls);
        let under = outer.map(|point| point.with_y(bottom));
        let triangles = vec![[0, 1, 3], [0, 3, 2], [2, 3, 5], [2, 5, 4]];
        mesh.append(Mesh { positions: [ends, outer, under].concat(), triangles });
    }
    mesh.triangles.retain(|&[a, b, c]| {
        let [a, b, c] = [a, b, c].map(|vertex| mesh.positions[vertex as usize]);
        (b - a).cross(c - a) != DVec3::ZERO
    });
    mesh
}
