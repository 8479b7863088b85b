//! The bodies' buffers on the device. What each body has of its own is joined into one array for them all.

use anyhow::Result;
use glam::Vec4;

use crate::gpu::Gpu;
use crate::sims::water::bodies::{Bodies, BodySpec, PARTICLES_PER_GROUP};
use crate::sims::water::state::BodyStates;
use crate::sims::water::tank::Tank;

/// `Load` in `water/loads.wgsl`.
type Load = [Vec4; 2];
/// `PairLoad` in `water/loads.wgsl`.
type PairLoad = [Vec4; 3];
/// The pairs that a moving body has besides those with moving bodies: the walls, and the fixed obstacles.
pub const FIRST_MOVING_PAIR: usize = 2;
/// The largest element that a shader binds an array as, which even an empty one must hold.
type LargestElement = BodySpec;

pub struct BodyBuffers {
    pub specs: wgpu::Buffer,
    pub states: wgpu::Buffer,
    pub stopped: wgpu::Buffer,
    pub boundary: wgpu::Buffer,
    /// `water/distance_field.wgsl` says what this holds.
    pub distances: wgpu::Buffer,
    pub contact_points: wgpu::Buffer,
    pub keyframes: wgpu::Buffer,
    /// The water's load on each group of boundary particles.
    pub group_loads: wgpu::Buffer,
    pub pair_loads: wgpu::Buffer,
    pub skin_vertices: wgpu::Buffer,
    /// The pressure at the vertices of each skin in turn.
    pub skin_pressures: wgpu::Buffer,
}

/// The length of the buffer of distances.
pub fn distances_len(bodies: &Bodies) -> usize {
    let of_moving: usize = bodies.list.iter().map(|body| body.field.distances.len()).sum();
    bodies.fixed_field.distances.len() + bodies.owners.len() + of_moving
}

/// The number of pairs whose contacts are looked for.
pub fn pair_count(bodies: &Bodies) -> usize {
    let moving_count = bodies.first_inlet - bodies.first_moving;
    if bodies.has_free_body() { moving_count * (FIRST_MOVING_PAIR + moving_count) } else { 0 }
}

impl BodyBuffers {
    pub fn new(gpu: &Gpu, tank: &Tank, states: &BodyStates) -> Result<Self> {
        let bodies = tank.bodies();
        let mut distances = bodies.fixed_field.distances.clone();
        distances.extend(bodies.owners.iter().map(|&owner| f32::from(owner)));

        let mut specs = Vec::new();
        let mut contact_points = Vec::new();
        let mut keyframes = Vec::new();
        for body in &bodies.list {
            specs.push(BodySpec {
                first_distance: distances.len() as u32,
                first_contact_point: contact_points.len() as u32,
                contact_point_count: body.contact_points.len() as u32,
                first_keyframe: keyframes.len() as u32,
                keyframe_count: body.keyframes.len() as u32,
                ..body.spec
            });
            distances.extend(&body.field.distances);
            contact_points.extend(body.contact_points.iter().map(|point| point.extend(0.0)));
            keyframes.extend_from_slice(&body.keyframes);
        }

        let skin_vertices: Vec<_> = tank.scenery.skins.iter().flat_map(|skin| skin.vertices.iter().copied()).collect();
        let placeholder = || gpu.zeroed::<LargestElement>("no bodies", 1);
        Ok(Self {
            specs: if specs.is_empty() { placeholder() } else { gpu.upload("body specs", &specs)? },
            states: if specs.is_empty() { placeholder() } else { gpu.upload("body states", &states.states)? },
            stopped: gpu.upload("stopped momentum", &states.stopped)?,
            boundary: gpu.upload("boundary particles", &bodies.boundary)?,
            distances: gpu.upload("obstacle distances", &distances)?,
            contact_points: gpu.upload("contact points", &contact_points)?,
            keyframes: gpu.upload("keyframes", &keyframes)?,
            group_loads: gpu.zeroed::<Load>("group loads", bodies.boundary.len() / PARTICLES_PER_GROUP),
            pair_loads: gpu.zeroed::<PairLoad>("pair loads", pair_count(bodies)),
            skin_pressures: gpu.zeroed::<f32>("skin pressures", skin_vertices.len()),
            skin_vertices: gpu.upload("skin vertices", &skin_vertices)?,
        })
    }
}
