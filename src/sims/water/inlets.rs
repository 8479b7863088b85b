//! Inlets. Each is a buffer of boundary particles that slides along at the inlet's velocity (Tafuni et al. 2018).
//!
//! The buffer has a few layers. Whenever the anchors are set, a layer that has passed the inlet's face becomes water,
//! and the buffer slips back by as much. `water/release.wgsl` does that on the GPU.
//!
//! To water beside or behind it, a buffer is a solid pipe that stands still. Otherwise its rear, which keeps receding,
//! would suck that water in. `water/inlets.wgsl` has the same pipe.

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, UVec3, Vec3};

use super::bodies::{Bodies, Body, BodyKind, BodySpec, BodyState, Step};
use super::lattice::{Dimensions, Lattice, Resolution, sites_in_box};
use super::layout::Inlet;
use crate::model::format_number;

/// The layers of a buffer. The last starts behind a wall that the inlet stands on, and so leaves no gap as it slides.
pub const LAYERS: u32 = 5;
/// The pipe ends this many layers behind the face. Water on either side of that is then out of reach of the end that it
/// sees wrongly: the buffer's rear, which recedes, or the water that flows away from a buffer that stands still.
pub const PIPE_END_LAYERS: f32 = 2.0;
/// Water keeps this many layers ahead of the pipe's end, plus the buffer's progress: 0.6 ahead of the first layer.
pub const CLEAR_LAYERS: f32 = PIPE_END_LAYERS + 0.1;
/// An inlet is at least this many spacings wide, or its particles would lie too unevenly.
const MIN_WIDTH: f64 = 1.5;
/// The width in spacings that is advised for an inlet that is too narrow.
const ADVISED_WIDTH: f64 = 3.0;
/// The water leaves within 60° of the face's normal, whose cosine this is.
const MIN_COSINE: f64 = 0.5;

/// An inlet's buffer as a step sees it. `water/types.wgsl` declares the same layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct InletBuffer {
    /// From one layer to the next, downstream.
    pub layer_step: Vec3,
    pub layers_per_second: f32,
    /// The low corner of the pipe, if it ran along the face's normal.
    pub low: Vec3,
    /// The particles in a layer.
    pub sites: u32,
    /// The high corner of the pipe.
    pub high: Vec3,
    /// The particles in a layer of all the inlets before this one.
    pub first_site: u32,
    /// The face's normal, over the distance between layers.
    pub layers_per_metre: Vec3,
    /// The index among the boundary particles of this buffer's first. Its layers follow each other upstream.
    pub first_particle: u32,
}

impl InletBuffer {
    /// The buffer's state after `step`, given its `rest` position.
    pub fn advance(&self, state: BodyState, rest: Vec3, step: &Step) -> BodyState {
        let progress = state.progress + step.dt * self.layers_per_second;
        let new_layers = if step.is_anchoring { ((progress + 0.5) as u32).min(LAYERS) } else { 0 };
        let progress = progress - new_layers as f32;
        BodyState {
            centre: rest + progress * self.layer_step,
            progress,
            new_layers,
            released_layers: state.released_layers.wrapping_add(new_layers),
            ..state
        }
    }

    /// How many layers `point` lies behind the pipe's end, and where it would be if the pipe ran along the face's normal.
    #[inline(always)]
    fn locate(&self, point: Vec3) -> (f32, Vec3) {
        let end = Vec3::select(self.layers_per_metre.cmpgt(Vec3::ZERO), self.high, self.low);
        let layers_behind = (end - point).dot(self.layers_per_metre);
        let shear = Vec3::select(self.layers_per_metre.cmpeq(Vec3::ZERO), self.layer_step, Vec3::ZERO);
        (layers_behind, point + (layers_behind + PIPE_END_LAYERS) * shear)
    }

    /// Whether water at `point` is within `reach` of the pipe's sides or rear.
    #[inline(always)]
    pub fn is_beside(&self, point: Vec3, reach: f32) -> bool {
        let (layers_behind, point) = self.locate(point);
        layers_behind > 0.0 && point.cmpgt(self.low - reach).all() && point.cmplt(self.high + reach).all()
    }

    /// The position and velocity of a particle once it is out of the pipe and clear of the buffer's first layer, which has
    /// made this `progress`. `None` if it is clear already.
    #[inline(always)]
    pub fn push_out(&self, position: Vec3, velocity: Vec3, progress: f32) -> Option<[Vec3; 2]> {
        let normal_step = Vec3::select(self.layers_per_metre.cmpeq(Vec3::ZERO), Vec3::ZERO, self.layer_step);
        let extension = (CLEAR_LAYERS + progress) * normal_step;
        let low = self.low + extension.min(Vec3::ZERO);
        let high = self.high + extension.max(Vec3::ZERO);
        let (_, place) = self.locate(position);
        if !(place.cmpgt(low).all() && place.cmplt(high).all()) {
            return None;
        }

        let moves = Vec3::select((place - low).cmplt(high - place), low - place, high - place);
        let way_out = moves * Vec3::AXES[moves.abs().min_position()];
        let of_surface = if way_out.dot(normal_step) > 0.0 { self.layers_per_second * normal_step } else { Vec3::ZERO };
        let is_inward = ((velocity - of_surface) * way_out).cmplt(Vec3::ZERO);
        Some([position + way_out, Vec3::select(is_inward, of_surface, velocity)])
    }

    /// The particles that the inlet releases in a second.
    pub fn particles_per_second(&self) -> f64 {
        f64::from(self.sites) * f64::from(self.layers_per_second)
    }
}

/// An inlet's place in the tank.
pub struct InletFace {
    /// The corners of the rectangle that the water leaves through.
    pub corners: [Vec3; 2],
    /// The axis that is normal to it.
    pub axis: usize,
    pub buffer: InletBuffer,
}

impl InletFace {
    /// Places the inlet that has this `index` in the layout, and adds its buffer to `bodies`.
    /// The water cannot be behind `min_x`, which is how far a piston reaches.
    pub fn new(
        (index, inlet): (usize, &Inlet),
        (dimensions, lattice): (&Dimensions, &Lattice),
        resolution: Resolution,
        min_x: f32,
        bodies: &mut Bodies,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let label = Inlet::label(index);
        let spacing = lattice.spacing;
        let [min, max, velocity] = [inlet.min, inlet.max, inlet.velocity].map(DVec3::from_array);
        let is_in_tank =
            min.min_element() > -spacing / 2.0 && (max - dimensions.tank_size).max_element() < spacing / 2.0;
        ensure!(is_in_tank, "{label} reaches outside the tank");

        let size = max - min;
        let axis = if size.min_element() == 0.0 { size.min_position() } else { velocity.abs().max_position() };
        let normal_speed = velocity[axis].abs();
        ensure!(
            normal_speed >= MIN_COSINE * velocity.length(),
            "{label} needs a velocity within 60° of its face's normal"
        );
        let narrowest = with_axis(size, axis, f64::INFINITY).min_element();
        ensure!(
            narrowest >= MIN_WIDTH * spacing,
            "{label} is {} m wide, too narrow for particles {} m apart; {} would resolve it",
            format_number(narrowest),
            format_number(spacing),
            resolution.refined(ADVISED_WIDTH * spacing / narrowest)
        );

        // The layers are as far apart as gives the exact flux, whatever the sites across the face round to.
        let counts = with_axis((size / spacing).round(), axis, 1.0);
        let layer_gap = counts.element_product() * spacing.powi(3) / with_axis(size, axis, 1.0).element_product();
        let layer_step = (velocity * layer_gap / normal_speed).as_vec3();

        let room = [DVec3::ZERO.with_x(min_x.into()), lattice.tank_size().as_dvec3()];
        if min.x < room[0].x {
            warnings.push(format!("{label} was moved clear of the wave maker, to x = {} m", format_number(room[0].x)));
        }
        let shift = (room[0] - min).max(DVec3::ZERO);
        let [low, high] = [min, max].map(|corner| (corner + shift).min(room[1]));
        let depth = f64::from(LAYERS - 1) * layer_gap;
        let face =
            if velocity[axis] > 0.0 { high[axis].max(low[axis] + depth) } else { low[axis].min(high[axis] - depth) };
        let corners = [low, high].map(|corner| with_axis(corner, axis, face).as_vec3());

        let on_face = |site: UVec3| corners[0] + (site.as_vec3() + 0.5) / counts.as_vec3() * (corners[1] - corners[0]);
        let has_room = |point: &Vec3| {
            let is_clear = |point| bodies.is_clear_at_start(point, spacing as f32);
            is_clear(point + layer_step) && is_clear(*point)
        };
        let points: Vec<Vec3> = sites_in_box(UVec3::ZERO, counts.as_uvec3()).map(on_face).filter(has_room).collect();
        let points_out = !(room[0][axis]..room[1][axis]).contains(&(face + f64::from(layer_step[axis])));
        ensure!(!points_out, "{label} has no room: its velocity points out through a wall of the tank");
        ensure!(!points.is_empty(), "{label} has no room: it faces an obstacle, or lies inside one");
        let open_fraction = points.len() as f64 / counts.element_product();
        if open_fraction < 1.0 {
            let flux = open_fraction * counts.element_product() * spacing.powi(3) * normal_speed / layer_gap;
            let blocked = 100.0 * (1.0 - open_fraction);
            warnings
                .push(format!("obstacles block {blocked:.0}% of {label}, so it gives {} m³/s", format_number(flux)));
        }

        let [low, high] = pipe(corners, axis, layer_step, lattice);
        let buffer = InletBuffer {
            low,
            high,
            layers_per_metre: Vec3::AXES[axis] / layer_step[axis],
            layer_step,
            layers_per_second: (normal_speed / layer_gap) as f32,
            sites: points.len() as u32,
            first_site: 0,
            first_particle: bodies.boundary.len() as u32,
        };
        let centre = corners[0].midpoint(corners[1]);
        let mut body =
            Body::new(None, label, BodySpec { kind: BodyKind::Inlet as u32, ..BodySpec::fixed(centre, 0.0) });
        body.start.velocity = velocity.as_vec3();
        let layer = |layer: u32| points.iter().map(move |point| (point - (layer as f32 + 0.5) * layer_step, 1.0));
        bodies.push(body, (0..LAYERS).flat_map(layer));
        Ok(Self { corners, axis, buffer })
    }

    /// Whether the buffer takes up `point` at the start.
    pub fn holds(&self, point: Vec3) -> bool {
        let [low, high] = self.corners;
        let layers_behind = (low[self.axis] - point[self.axis]) / self.buffer.layer_step[self.axis];
        let mut on_face = point + layers_behind * self.buffer.layer_step;
        on_face[self.axis] = low[self.axis];
        (0.0..LAYERS as f32).contains(&layers_behind) && on_face.clamp(low, high) == on_face
    }
}

/// The corners of the pipe behind a face with these `corners`. It is continued through any wall that it meets.
fn pipe(corners: [Vec3; 2], axis: usize, layer_step: Vec3, lattice: &Lattice) -> [Vec3; 2] {
    let behind = |layers: f32| corners.map(|corner| corner - layers * layer_step * Vec3::AXES[axis]);
    let [end, rear] = [behind(PIPE_END_LAYERS), behind(LAYERS as f32 + 0.5)];
    let [low, high] = [end[0].min(rear[0]), end[1].max(rear[1])];

    let tank_size = lattice.tank_size();
    let tolerance = Vec3::splat(lattice.spacing as f32 / 2.0);
    let beyond = tank_size.max_element();
    [
        Vec3::select(low.cmplt(tolerance), low - beyond, low),
        Vec3::select(high.cmpgt(tank_size - tolerance), high + beyond, high),
    ]
}

fn with_axis(mut vector: DVec3, axis: usize, value: f64) -> DVec3 {
    vector[axis] = value;
    vector
}
