//! The water's surface as a triangle mesh, for other programs to render. splashsurf makes it by marching cubes.

use anyhow::{Context, Result};
use glam::Vec3;
use splashsurf_lib::nalgebra::Vector3;
use splashsurf_lib::{Parameters, reconstruct_surface};

use super::constants::Constants;
use super::particle::Particle;
use crate::geometry::Mesh;

/// The reach of the kernel that smooths the particles, in spacings. A wider one would lose the spray.
const REACH: f32 = 2.0;
/// The surface is where the smoothed particles fill this fraction of the space. It gives a block of water its volume.
const FILLED_FRACTION: f32 = 0.55;
/// A cube's side is half a spacing, or a whole one for more particles than this.
const MAX_PARTICLES_FOR_FINE_CUBES: usize = 200_000;

pub fn free_surface(particles: &[Particle], constants: &Constants) -> Result<Mesh> {
    if particles.is_empty() {
        return Ok(Mesh::default());
    }
    let spacing = constants.spacing;
    let cube_side = if particles.len() > MAX_PARTICLES_FOR_FINE_CUBES { spacing } else { spacing / 2.0 };
    let parameters = Parameters {
        iso_surface_threshold: FILLED_FRACTION,
        ..Parameters::new(spacing / 2.0, REACH * spacing, cube_side)
    };

    let centres: Vec<_> = particles.iter().map(|particle| Vector3::from(particle.position.to_array())).collect();
    let surface =
        reconstruct_surface::<i64, f32>(&centres, &parameters).context("cannot find the water's surface")?.mesh;

    let in_tank = |vertex: &Vector3<f32>| Vec3::from_slice(vertex.as_slice()).clamp(Vec3::ZERO, constants.tank_size);
    Ok(Mesh {
        positions: surface.vertices.iter().map(|vertex| in_tank(vertex).as_dvec3()).collect(),
        triangles: surface.triangles.iter().map(|triangle| triangle.map(|vertex| vertex as u32)).collect(),
    })
}

#[cfg(test)]
mod tests {
    use crate::geometry::Topology;
    use crate::model::Results;
    use crate::sims::water::validate::support::harness_from_toml;

    #[test]
    fn a_block_of_water_has_one_closed_surface_that_faces_outwards_and_holds_its_volume() {
        let text = "params.spacing = 0.025\nlayout.water = [{ min = [1, 0.2, 0], max = [1.5, 0.6, 0.5] }]";
        let harness = harness_from_toml(text).unwrap();
        let mesh = harness.setup.free_surface(&harness.start).unwrap();

        let topology = Topology::of(&mesh);
        assert_eq!((topology.components, topology.genus(), topology.boundary_loops), (1, Some(0), 0));
        let cones =
            mesh.triangles.iter().map(|&triangle| mesh.area_vector(triangle).dot(mesh.corners(triangle)[0]) / 3.0);
        let volume: f64 = cones.sum();
        assert!((volume / 0.1 - 1.0).abs() < 0.03, "{volume}");
    }
}
