//! What is drawn of the tank: the water, the obstacles with their forces, and markers for the rest of the layout.

use std::sync::Arc;

use glam::{Mat4, Quat, Vec3};

use super::bodies::{Bodies, BodyState};
use super::constants::Constants;
use super::description::PRESSURE_FIELD;
use super::inlets::LAYERS;
use super::layout::{Layout, ProbeKind};
use super::obstacles::Skin;
use super::params::EARTH_GRAVITY;
use super::shapes;
use super::tank::Furniture;
use crate::geometry::{Mesh, Shape};
use crate::model::{
    Bounds, Frame, Liquid, LiquidKind, Object, PointMaterial, Solid, Surface, Tint, Values, format_number,
};

/// A drawn sphere's radius in spacings. A little over a half closes the gaps of the lattice.
const DRAWN_RADIUS: f32 = 0.58;
/// The radius of a marker's rod, over the tank's diagonal.
const ROD_RADIUS: f32 = 0.0011;
/// The radius of a probe's ball, over that of a rod.
const BALL_RADIUS: f32 = 4.5;
/// A height probe's rod ends this many times as high as the water starts, or at the lid.
const ROD_HEIGHT: f32 = 1.3;
/// The length of an arrow for a force as large as the body's buoyancy could be, over the tank's diagonal.
const ARROW_LENGTH: f32 = 0.13;
/// An arrow is drawn for a force between these multiples of that buoyancy, and grows no further.
const ARROW_RANGE: [f32; 2] = [0.03, 1.5];
/// The radii and heights of the two ends of an arrow's shaft, and of its head.
const ARROW_PARTS: [[[f64; 2]; 2]; 2] = [[[0.04, 0.0], [0.04, 0.68]], [[0.12, 0.68], [0.001, 1.0]]];
const ARROW_SIDES: u32 = 20;
/// More labels than this would hide the picture, so then there are none.
const MAX_LABELS: usize = 12;

const MOVING_COLOUR: Vec3 = Vec3::new(0.88, 0.86, 0.80);
const ARROW_COLOUR: Vec3 = Vec3::new(1.0, 0.62, 0.02);
const PROBE_COLOUR: Vec3 = Vec3::new(0.95, 0.16, 0.42);
const INLET_COLOUR: Vec3 = Vec3::new(0.08, 0.55, 0.30);
const OUTLET_COLOUR: Vec3 = Vec3::new(0.45, 0.25, 0.80);
const PISTON_COLOUR: Vec3 = Vec3::new(0.30, 0.33, 0.38);

/// The radius in metres of the sphere that a particle is drawn and picked as.
pub fn drawn_radius(constants: &Constants) -> f32 {
    DRAWN_RADIUS * constants.spacing
}

/// The parts of one moment that a stepper supplies.
pub struct Moment<'a> {
    pub constants: &'a Constants,
    /// The phase of the tank's motion.
    pub phase: u32,
    pub piston_x: f32,
    pub bodies: &'a [BodyState],
    /// The simulated time in seconds.
    pub time: f64,
    pub positions: Values,
    pub velocities: Values,
    pub particle_count: usize,
    pub fields: [Values; 3],
    /// For each skin, an array that has the pressure at its vertices, and the index there of the first.
    pub skin_pressures: Vec<(Values, usize)>,
}

pub struct Scenery {
    pub skins: Vec<Skin>,
    /// The box round each skin, where the layout puts it.
    pub skin_bounds: Vec<Bounds>,
    /// The probes, inlets and outlets.
    markers: Vec<Solid>,
    /// A plate that ends at x = 0.
    piston: Option<Solid>,
    /// An arrow from the origin to y = 1.
    arrow: Solid,
    liquid: LiquidKind,
}

impl Scenery {
    pub fn new(
        skins: Vec<Skin>,
        layout: &Layout,
        furniture: &Furniture,
        constants: &Constants,
        liquid: LiquidKind,
    ) -> Self {
        let tank_size = constants.tank_size;
        let rod = ROD_RADIUS * tank_size.length();

        let mut probes = Mesh::default();
        for probe in &layout.probes {
            let point = marked_point(probe.kind, probe.point(), constants);
            let mut ball = Shape::Sphere.mesh(100);
            ball.map_positions(|position| point.as_dvec3() + f64::from(BALL_RADIUS * rod) * position);
            probes.append(ball);
            if probe.kind == ProbeKind::Height {
                probes.append(cuboid(point.with_y(rod) - rod, point + rod));
            }
        }

        let mut inlets = Mesh::default();
        for inlet in &furniture.inlets {
            let [low, high] = inlet.corners;
            let back = -((LAYERS - 1) as f32) * inlet.buffer.layer_step;
            let mut nozzle = cuboid(Vec3::ZERO, Vec3::ONE);
            nozzle.map_positions(|unit| {
                (low + unit.as_vec3() * (high - low) + unit[inlet.axis] as f32 * back).as_dvec3()
            });
            inlets.append(nozzle);
        }

        let mut outlets = Mesh::default();
        for outlet in constants.outlets() {
            outlets.append(outline(outlet.low.max(Vec3::ZERO), outlet.high.min(tank_size), 1.5 * rod));
        }

        let markers = [(probes, PROBE_COLOUR), (inlets, INLET_COLOUR), (outlets, OUTLET_COLOUR)];
        let plate = || cuboid(Vec3::NEG_X * 4.0 * rod, tank_size.with_x(0.0));
        Self {
            skin_bounds: skins.iter().map(|skin| Bounds::around(&skin.surface.positions)).collect(),
            skins,
            markers: markers
                .iter()
                .filter(|(mesh, _)| !mesh.is_cloud())
                .map(|(mesh, colour)| painted(mesh, *colour))
                .collect(),
            piston: layout.waves.map(|_| painted(&plate(), PISTON_COLOUR)),
            arrow: painted(&arrow(), ARROW_COLOUR),
            liquid,
        }
    }

    pub fn frame(&self, bodies: &Bodies, moment: Moment) -> Frame {
        let constants = moment.constants;
        let mut frame = Frame {
            fields: moment.fields.into(),
            world_from_frame: constants.motion.pose(moment.phase, constants.tank_size),
            ..Frame::default()
        };

        let has_labels = bodies.named().count() <= MAX_LABELS;
        for ((skin, bounds), (values, first_value)) in
            self.skins.iter().zip(&self.skin_bounds).zip(moment.skin_pressures)
        {
            let body = &bodies.list[skin.body];
            let state = &moment.bodies[skin.body];
            let transform = state.transform(&body.spec);
            // A body that has blown up is not drawn.
            if !transform.is_finite() {
                continue;
            }
            let mut solid = Solid { is_cut_away: skin.is_container, ..Solid::clay(&skin.surface) };
            solid.tint = (!skin.vertices.is_empty()).then_some(Tint { field: PRESSURE_FIELD, values });
            if skin.body >= bodies.first_moving {
                solid.colour = MOVING_COLOUR;
            }
            frame.objects.push(Object::solid(solid).with_transform(transform).with_first_value(first_value));

            if let Some(name) = &body.name
                && let Some((arrow, tip, newtons)) = self.force_arrow(state, *bounds, constants)
            {
                frame.objects.push(arrow);
                frame.labels.extend(has_labels.then(|| (tip, format!("{name} {}", format_force(newtons)))));
            }
        }

        frame.objects.extend(self.markers.iter().cloned().map(Object::solid));
        if let Some(piston) = &self.piston {
            frame
                .objects
                .push(Object::solid(piston.clone()).with_transform(Mat4::from_translation(moment.piston_x * Vec3::X)));
        }
        let look = PointMaterial::Liquid(Liquid {
            kind: self.liquid,
            spacing: constants.spacing,
            velocities: moment.velocities,
            gravity: -constants.gravity.y,
            time: moment.time,
        });
        frame.objects.push(Object::points(moment.positions, moment.particle_count, drawn_radius(constants), look));
        frame.objects.push(Object::tank());
        frame
    }

    /// The arrow of the water's force on a body, a point just beyond its tip, and that force in newtons.
    /// The arrow starts where its line from the centre leaves the body's `bounds`.
    fn force_arrow(&self, state: &BodyState, bounds: Bounds, constants: &Constants) -> Option<(Object, Vec3, f32)> {
        let size = bounds.max - bounds.min;
        let wettable =
            size.with_y(size.y.min(constants.water_depth)).max(Vec3::splat(constants.spacing)).min(constants.tank_size);
        let particle_mass = constants.rest_density * constants.spacing.powi(3);
        let (direction, newtons) = (particle_mass * state.mean_force.truncate()).normalize_and_length();
        let fraction = newtons / (constants.rest_density * EARTH_GRAVITY as f32 * wettable.element_product());
        let [min_fraction, max_fraction] = ARROW_RANGE;
        if !(min_fraction..f32::INFINITY).contains(&fraction) {
            return None;
        }

        let full_length = ARROW_LENGTH * constants.tank_size.length();
        let length = full_length * fraction.min(max_fraction);
        let to_bounds = (size / 2.0 / (state.orientation.conjugate() * direction).abs()).min_element();
        let tail = state.centre + to_bounds * direction;
        let turn = Quat::from_rotation_arc(Vec3::Y, direction).normalize();
        let transform = Mat4::from_scale_rotation_translation(Vec3::splat(length), turn, tail);
        let beyond_tip = tail + length * direction + 0.18 * full_length * Vec3::Y;
        Some((Object::solid(self.arrow.clone()).with_transform(transform), beyond_tip, newtons))
    }
}

/// Each probe's name, just over its marker.
pub fn probe_labels(layout: &Layout, constants: &Constants) -> Vec<(Vec3, String)> {
    let lift = 3.0 * BALL_RADIUS * ROD_RADIUS * constants.tank_size.length() * Vec3::Y;
    let probes = layout.probes.iter().filter(|_| layout.probes.len() <= MAX_LABELS);
    probes.map(|probe| (marked_point(probe.kind, probe.point(), constants) + lift, probe.name.clone())).collect()
}

/// Where the ball of a probe at `point` is. A height probe's is on top of its rod.
fn marked_point(kind: ProbeKind, point: Vec3, constants: &Constants) -> Vec3 {
    if kind == ProbeKind::Height {
        point.with_y(constants.tank_size.y.min(ROD_HEIGHT * constants.water_depth))
    } else {
        point
    }
}

fn format_force(newtons: f32) -> String {
    let (scale, unit) =
        [(1e6, "MN"), (1e3, "kN")].into_iter().find(|(scale, _)| newtons >= *scale).unwrap_or((1.0, "N"));
    format!("{} {unit}", format_number((newtons / scale).into()))
}

fn painted(mesh: &Mesh, colour: Vec3) -> Solid {
    Solid { colour, ..Solid::clay(&Arc::new(Surface::from_mesh(mesh))) }
}

fn cuboid(low: Vec3, high: Vec3) -> Mesh {
    shapes::cuboid(low.as_dvec3(), high.as_dvec3())
}

/// The twelve edges of a box, as rods of this `radius`.
fn outline(low: Vec3, high: Vec3, radius: f32) -> Mesh {
    let corners = Bounds { min: low, max: high, radius: 0.0 }.corners();
    let mut mesh = Mesh::default();
    for (index, &corner) in corners.iter().enumerate() {
        for axis_bit in [1, 2, 4].into_iter().filter(|bit| index & bit == 0) {
            mesh.append(cuboid(corner - radius, corners[index | axis_bit] + radius));
        }
    }
    mesh
}

fn arrow() -> Mesh {
    let mut mesh = Mesh::default();
    for part in ARROW_PARTS {
        mesh.append(shapes::loft(&part.map(|[radius, height]| shapes::circle(radius, height, ARROW_SIDES))));
    }
    mesh
}
