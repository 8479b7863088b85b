//! The entries that the window adds to a layout: a probe under the pointer, a mesh to throw in, and the
//! editor's examples.

use std::f32::consts::TAU;
use std::path::Path;

use glam::{Vec3, vec3};

use super::lattice::has_default_block;
use super::layout::{Layout, ProbeKind};
use super::params::EARTH_GRAVITY;
use super::scenery::drawn_radius;
use super::state;
use super::tank::Tank;
use crate::geometry::Ray;
use crate::model::{Bounds, LayoutExample, LayoutTable, Scene, State};

/// A velocity probe stands this many spacings under the surface that was clicked, or off the wall.
const PROBE_DEPTH: f32 = 1.5;
/// The longest side of a new body, over the tank's shortest.
const BODY_FRACTION: f32 = 0.4;
/// The fractions of the tank's length at which a new body is tried, until one is clear of the obstacles.
const BODY_PLACES: [f32; 7] = [0.3, 0.45, 0.6, 0.75, 0.15, 0.88, 0.5];

/// Writes numbers with as many decimals as the lattice can tell apart.
struct Writer {
    decimals: usize,
}

impl Writer {
    fn new(tank: &Tank) -> Self {
        Self { decimals: (1.0 - tank.lattice.spacing.log10()).ceil().max(1.0) as usize }
    }

    fn number(&self, number: f32) -> String {
        format!("{number:.*}", self.decimals)
    }

    fn vector(&self, vector: Vec3) -> String {
        format!("[{}]", vector.to_array().map(|number| self.number(number)).join(", "))
    }

    fn probe(&self, kind: ProbeKind, position: Vec3) -> String {
        format!("probes = [{{ name = '{kind}', kind = '{kind}', position = {} }}]", self.vector(position))
    }
}

/// A probe where `ray` meets the water in `state`, an obstacle or the tank. A pressure probe looks through the water.
pub fn probe_under_pointer(tank: &Tank, kind: ProbeKind, state: &State, ray: Ray) -> Option<LayoutTable> {
    let constants = &tank.geometry;
    let [_, to_far_wall] = ray.span_in_box(Vec3::ZERO, constants.tank_size)?;
    let to_solid = distance_to_obstacle(tank, ray).map_or(to_far_wall, |distance| distance.min(to_far_wall));
    let centres = state::particles(state).iter().map(|particle| particle.position);
    let on_water = ray.hit_spheres(centres, drawn_radius(constants)).map(|(_, centre)| centre);
    let to_water = on_water.map_or(f32::INFINITY, |centre| (centre - ray.origin).dot(ray.direction));

    let depth = PROBE_DEPTH * constants.spacing;
    let position = match kind {
        ProbeKind::Height => ray.at(to_water.min(to_solid)).with_y(0.0),
        ProbeKind::Pressure => ray.at(to_solid),
        ProbeKind::Velocity => constants.walls().clamp(ray.at((to_water + depth).min(to_solid - depth)), depth),
    };
    LayoutTable::parse(&Writer::new(tank).probe(kind, constants.walls().clamp(position, 0.0))).ok()
}

/// How far along `ray` the first fixed obstacle is that is drawn there. A probe would not stay on one that moves.
fn distance_to_obstacle(tank: &Tank, ray: Ray) -> Option<f32> {
    let skins = tank.scenery.skins.iter().filter(|skin| skin.body < tank.bodies().first_moving);
    let hits = skins.flat_map(|skin| {
        let corners = |triangle: &[u32; 3]| triangle.map(|vertex| skin.surface.positions[vertex as usize]);
        let is_drawn = |[a, b, c]: &[Vec3; 3]| !skin.is_container || (b - a).cross(c - a).dot(ray.direction) < 0.0;
        skin.surface.triangles.iter().map(corners).filter(is_drawn).filter_map(move |corners| ray.hit_triangle(corners))
    });
    hits.min_by(f32::total_cmp)
}

/// The longest side of a new body, and the middle of its base if that is at the height `base(side)`.
fn room_for_body(tank: &Tank, base: impl Fn(f32) -> f32) -> (f32, Vec3) {
    let tank_size = tank.geometry.tank_size;
    let side = BODY_FRACTION * tank_size.min_element();
    let at =
        |fraction: f32| vec3((fraction * tank_size.x).clamp(side, tank_size.x - side), base(side), tank_size.z / 2.0);
    let is_clear = |base: &Vec3| {
        let [low, high] = [base - vec3(side, 0.0, side) / 2.0, base + vec3(side / 2.0, tank_size.y, side / 2.0)];
        // A column or a paddle reaches far above its base.
        let overlaps = |bounds: &Bounds| low.cmplt(bounds.max).all() && high.cmpgt(bounds.min).all();
        !tank.scenery.skin_bounds.iter().any(overlaps)
    };
    (side, BODY_PLACES.into_iter().map(at).find(is_clear).unwrap_or(at(0.5)))
}

/// The mesh of `file` as a body that floats, flying in with a spin from just under the lid.
pub fn thrown_mesh(tank: &Tank, file: &Path) -> Option<LayoutTable> {
    let writer = Writer::new(tank);
    let height = tank.geometry.tank_size.y;
    let (side, position) = room_for_body(tank, |side| height - 1.3 * side);
    let speed = 0.5 * (EARTH_GRAVITY as f32 * side).sqrt();
    let spin = (speed / side).to_degrees().min(360.0);
    let text = format!(
        "obstacles = [{{ name = 'thrown', file = {}, position = {}, size = {}, density = 500, velocity = {}, spin = {} }}]",
        toml::Value::from(file.to_str()?),
        writer.vector(position),
        writer.number(side),
        writer.vector(speed * Vec3::X),
        writer.vector((spin * vec3(0.3, 0.0, -1.0)).round()),
    );
    LayoutTable::parse(&text).ok()
}

pub fn examples(tank: &Tank, scene: &Scene) -> Vec<LayoutExample> {
    let writer = Writer::new(tank);
    let constants = &tank.geometry;
    let tank_size = constants.tank_size;
    let depth = constants.water_depth.min(0.5 * tank_size.y);
    let gravity = EARTH_GRAVITY as f32;
    let number = |number: f32| writer.number(number);
    let vector = |x: f32, y: f32, z: f32| writer.vector(vec3(x, y, z) * tank_size);

    // Water or an inlet in the layout would take the place of the block that the parameters give.
    let mut own_water = String::new();
    if Layout::read(scene).is_ok_and(|layout| has_default_block(&scene.params, &layout)) {
        own_water = format!("{{ min = [0, 0, 0], max = {} }},", writer.vector(tank.lattice.water_extent()));
    }

    let (side, on_floor) = room_for_body(tank, |_| 0.0);
    let (_, in_air) = room_for_body(tank, |side| tank_size.y - 1.3 * side);
    let [on_floor, in_air] = [on_floor, in_air].map(|position| writer.vector(position));
    let column = writer.vector(vec3(side / 2.0, tank_size.y, side / 2.0));
    let plate = writer.vector(vec3(3.0 * constants.spacing, 0.8 * tank_size.y, 0.6 * tank_size.z));
    // These waves are about four depths long, or a third of the tank.
    let period = number((TAU * (4.0 * depth).min(tank_size.x / 3.0) / gravity).sqrt());
    let wave_height = number((0.2 * depth).min(tank_size.x / 60.0));
    let [side, stroke, level, speed] = [side, side / 2.0, depth / 2.0, 0.5 * (gravity * depth).sqrt()].map(number);
    let [inlet_min, inlet_max] = [vector(0.0, 0.7, 0.3), vector(0.0, 0.9, 0.7)];
    let [outlet_min, outlet_max] = [vector(0.95, 0.0, 0.0), vector(1.0, 1.0, 1.0)];

    let texts = [
        (
            "Pier",
            format!("obstacles = [{{ name = 'pier', shape = 'cylinder', position = {on_floor}, size = {column} }}]"),
        ),
        (
            "Float",
            format!(
                "obstacles = [{{ name = 'float', shape = 'box', position = {in_air}, size = {side}, density = 500 }}]"
            ),
        ),
        (
            "Paddle",
            format!(
                "obstacles = [{{ name = 'paddle', shape = 'box', position = {on_floor}, size = {plate}, \
             motion = {{ period = {period}, amplitude = [{stroke}, 0, 0] }} }}]"
            ),
        ),
        ("Water to a level", format!("water = [{own_water} {{ level = {level} }}]")),
        ("Ball of water", format!("water = [{own_water} {{ shape = 'sphere', position = {in_air}, size = {side} }}]")),
        (
            "Inlet",
            format!(
                "water = [{own_water}]\ninlets = [{{ min = {inlet_min}, max = {inlet_max}, velocity = [{speed}, 0, 0] }}]"
            ),
        ),
        ("Outlet", format!("outlets = [{{ min = {outlet_min}, max = {outlet_max} }}]")),
        ("Waves", format!("waves = {{ height = {wave_height}, period = {period} }}")),
        ("Probe", writer.probe(ProbeKind::Height, (tank_size / 2.0).with_y(0.0))),
    ];
    let parsed = |(label, text): (&'static str, String)| {
        Some(LayoutExample { label, addition: LayoutTable::parse(&text).ok()? })
    };
    texts.into_iter().filter_map(parsed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Task;
    use crate::sims::water::Water;

    fn with_addition(scene: &Scene, addition: LayoutTable) -> Scene {
        let mut layout = scene.layout_table();
        layout.add(addition);
        let mut scene = scene.clone();
        scene.set_layout(layout);
        scene
    }

    #[test]
    fn every_example_builds_in_the_tanks_that_have_room_for_it() {
        for name in ["dam-break", "still-tank", "slosh", "obstacle", "pier", "boat"] {
            let scene = Scene::built_in(name, &[&Water]).unwrap().with(Some(8000), &[]).unwrap();
            let tank = Tank::new(&scene, &Task::default()).unwrap();
            let examples = examples(&tank, &scene);
            assert_eq!(examples.len(), 9);
            let failures: Vec<_> = examples
                .into_iter()
                .filter_map(|LayoutExample { label, addition }| {
                    let error = Tank::new(&with_addition(&scene, addition), &Task::default()).err()?;
                    Some(format!("{label}: {error:#}"))
                })
                .collect();
            assert!(failures.is_empty(), "{name}: {failures:#?}");
        }
    }

    #[test]
    fn a_click_puts_a_pressure_probe_on_the_face_of_an_obstacle() {
        let scene = Scene::built_in("pier", &[&Water]).unwrap().with(Some(3000), &[]).unwrap();
        let tank = Tank::new(&scene, &Task::default()).unwrap();
        let start = crate::model::Setup::initial_state(&tank, &scene.params);
        let ray = Ray { origin: vec3(-5.0, 1.0, 2.8), direction: Vec3::X };
        let addition = probe_under_pointer(&tank, ProbeKind::Pressure, &start, ray).unwrap();
        let layout = Layout::read(&with_addition(&scene, addition)).unwrap();
        assert!(layout.probes.last().unwrap().point().distance(vec3(8.1, 1.0, 2.8)) < 0.01);
    }
}
