//! The kernels of the bodies and their boundary particles. A tank with no bodies has none of them.

use anyhow::Result;

use super::body_buffers::{BodyBuffers, pair_count};
use super::buffers::Buffers;
use super::kernel_builder::{KernelBuilder, TEAM_SIZE};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Kernel, Work};
use crate::sims::water::tank::Tank;

pub struct BodyKernels {
    boundary_count: usize,
    body_count: usize,
    pair_count: usize,
    skin_vertex_count: usize,
    extrapolate_boundary: Kernel,
    advance_bodies: Kernel,
    carry_boundary: Kernel,
    /// `None` unless a body is free.
    find_contacts: Option<Kernel>,
    /// `None` unless a body is free.
    pub grab: Option<Kernel>,
    /// `None` if every body is fixed.
    move_and_release: Option<Kernel>,
    compute_skin_pressures: Kernel,
}

impl BodyKernels {
    pub fn new(builder: &KernelBuilder, tank: &Tank) -> Result<Self> {
        let Buffers { positions, velocities, spare_positions, spare_velocities, lists, maxima, touch, bodies, .. } =
            builder.buffers;
        let BodyBuffers { specs, states, stopped, boundary, keyframes, group_loads, pair_loads, .. } = bodies;
        let has_free_body = tank.bodies().has_free_body();
        let has_moving_body = tank.bodies().first_moving < tank.bodies().list.len();
        let skin_vertex_count = tank.scenery.skins.iter().map(|skin| skin.vertices.len()).sum();
        let vertex_count = &builder.gpu.upload("skin vertex count", &[skin_vertex_count as u32])?;

        let find_contacts =
            || builder.field_pass("water/contacts.wgsl", &[Input(&bodies.contact_points), Output(pair_loads)]);
        let grab = || builder.pass("water/grip.wgsl", &[Uniform(touch), Input(specs), Output(states)]);
        let move_and_release = || {
            builder.pass("water/release.wgsl", &[Input(boundary), Input(states), Output(positions), Output(velocities)])
        };
        Ok(Self {
            boundary_count: tank.bodies().boundary.len(),
            body_count: tank.bodies().list.len(),
            pair_count: pair_count(tank.bodies()),
            skin_vertex_count,
            extrapolate_boundary: builder.search_pass(
                "water/boundary.wgsl",
                &[
                    Input(lists),
                    Output(positions),
                    Output(velocities),
                    Input(boundary),
                    Input(states),
                    Output(group_loads),
                ],
            )?,
            advance_bodies: builder.pass(
                "water/bodies.wgsl",
                &[
                    Input(specs),
                    Output(states),
                    Input(group_loads),
                    Input(pair_loads),
                    Output(stopped),
                    Input(keyframes),
                    Output(maxima),
                ],
            )?,
            carry_boundary: builder.pass(
                "water/carry.wgsl",
                &[
                    Input(boundary),
                    Input(states),
                    Input(positions),
                    Input(velocities),
                    Output(spare_positions),
                    Output(spare_velocities),
                ],
            )?,
            find_contacts: has_free_body.then(find_contacts).transpose()?,
            grab: has_free_body.then(grab).transpose()?,
            move_and_release: has_moving_body.then(move_and_release).transpose()?,
            compute_skin_pressures: builder.pass(
                "water/skin.wgsl",
                &[
                    Uniform(vertex_count),
                    Input(&bodies.skin_vertices),
                    Input(positions),
                    Output(&bodies.skin_pressures),
                ],
            )?,
        })
    }

    pub fn extrapolate_boundary(&self, work: &mut Work) {
        work.each(&self.extrapolate_boundary, TEAM_SIZE * self.boundary_count);
    }

    /// Records the bodies' part of a step, which comes before the water's.
    pub fn step(&self, work: &mut Work) {
        self.extrapolate_boundary(work);
        if let Some(find_contacts) = &self.find_contacts {
            work.groups(find_contacts, self.pair_count);
        }
        work.groups(&self.advance_bodies, self.body_count);
        work.each(&self.carry_boundary, self.boundary_count);
    }

    /// Records what comes before new anchors are set.
    pub fn move_and_release(&self, work: &mut Work) {
        if let Some(move_and_release) = &self.move_and_release {
            work.each(move_and_release, self.boundary_count);
        }
    }

    pub fn compute_skin_pressures(&self, work: &mut Work) {
        work.each(&self.compute_skin_pressures, self.skin_vertex_count);
    }
}
