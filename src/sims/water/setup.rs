//! The tank and the block of water that it starts with.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::{DVec3, UVec3, Vec3, dvec3};
use serde_json::json;

use super::constants::{Constants, REST_DENSITY, SMOOTHING};
use super::cpu::CpuWater;
use super::gpu::GpuWater;
use super::params::{EARTH_GRAVITY, GRAVITY, JITTER, TANK_HEIGHT, TANK_LENGTH, TANK_WIDTH, WATER_HEIGHT, WATER_LENGTH};
use super::state::{self, Particle, Peaks};
use super::{measure, validate};
use crate::geometry::Ray;
use crate::gpu::Gpu;
use crate::model::{
    Bounds, Curve, Element, FieldInfo, FieldKind, Frame, Hit, Layer, Metrics, Outline, Params, Plot, PlotKind,
    PointLook, Scene, Series, SeriesInfo, Setup, State, Stepper, Values, binding_shortfall, format_number, usage,
};
use crate::numerics::Threads;
use crate::numerics::grid::Grid;
use crate::numerics::random::in_unit_cube;
use crate::select::{Backend, Workload};

/// The tank spans at least this many spacings, so that no particle is within reach of two opposite walls.
const FEWEST_ACROSS: f64 = 6.0;
/// Four working copies, neighbour lists, a frame and two snapshots.
const BYTES_PER_PARTICLE: f64 = 450.0;
/// Particles and cells are numbered with 32 bits.
const MOST_INDICES: f64 = i32::MAX as f64;
/// A drawn sphere's radius in spacings. A little over a half closes the gaps of the lattice.
const DRAWN_RADIUS: f32 = 0.58;
const JITTER_STREAM: u32 = 0;

/// The tank and the water, measured in whole particle spacings.
#[derive(Clone, Copy, Debug)]
pub struct Lattice {
    /// Metres.
    pub spacing: f64,
    pub water: DVec3,
    tank: DVec3,
}

impl Lattice {
    pub fn of(scene: &Scene) -> Self {
        let length = |spec| scene.params.number(spec);
        let water = dvec3(length(&WATER_LENGTH), length(&WATER_HEIGHT), length(&TANK_WIDTH));
        let tank = dvec3(length(&TANK_LENGTH), length(&TANK_HEIGHT), water.z).max(water);
        let wanted_spacing = libm::cbrt(water.element_product() / scene.size as f64);
        let spacing = water.z / (water.z / wanted_spacing).round().max(FEWEST_ACROSS);
        let whole = |size: DVec3, fewest: f64| (size / spacing).round().max(DVec3::splat(fewest));
        Self { spacing, water: whole(water, 1.0), tank: whole(tank, FEWEST_ACROSS) }
    }

    pub fn count(&self) -> usize {
        self.water.element_product() as usize
    }

    pub fn water_size(&self) -> Vec3 {
        (self.water * self.spacing).as_vec3()
    }

    pub fn tank_size(&self) -> Vec3 {
        (self.tank * self.spacing).as_vec3()
    }

    fn cells(&self) -> f64 {
        Grid::cells_needed(self.tank.as_vec3(), 2.0 * SMOOTHING)
    }

    pub fn bytes_needed(&self) -> f64 {
        self.water.element_product() * BYTES_PER_PARTICLE + self.cells() * size_of::<u32>() as f64
    }
}

pub struct Tank {
    pub lattice: Lattice,
    seed: u32,
    outline: Outline,
}

impl Tank {
    pub fn new(scene: &Scene) -> Result<Self> {
        let lattice = Lattice::of(scene);
        if lattice.cells().max(lattice.water.element_product()) > MOST_INDICES {
            return Err(usage("the tank has too many particles or cells to number; lower the size or shrink the tank"));
        }
        Ok(Self { lattice, seed: scene.seed, outline: outline(&lattice, &scene.params) })
    }

    /// What to draw, given positions and the outline's fields.
    pub fn frame(&self, positions: Values, fields: [Values; 3]) -> Frame {
        let water = Layer::Points {
            positions,
            count: self.outline.size,
            radius: self.drawn_radius(),
            look: PointLook::Spheres,
        };
        Frame { layers: vec![water, Layer::Tank], fields: fields.into() }
    }

    fn drawn_radius(&self) -> f32 {
        DRAWN_RADIUS * self.lattice.spacing as f32
    }
}

fn outline(lattice: &Lattice, params: &Params) -> Outline {
    let constants = Constants::new(lattice, params);
    let head = EARTH_GRAVITY as f32 * lattice.water_size().y;
    let bottom_compression = REST_DENSITY * head / constants.stiffness();
    let field = |name, label, unit, kind, range| FieldInfo { name, label, unit, kind, range };
    let lines = |title, series, reference| Plot {
        title,
        kind: PlotKind::Lines { series: vec![series], reference },
        span: None,
    };

    let mut plots = vec![lines("Energy, J", 1, None)];
    if lattice.water.x < lattice.tank.x {
        plots.insert(0, lines("Surge front, m", 0, experiment(lattice, params)));
    }
    Outline {
        size: lattice.count(),
        elements: lattice.count(),
        triangles: Vec::new(),
        bounds: Bounds::around(&[Vec3::ZERO, lattice.tank_size()]),
        step_time: state::seconds(constants.step_ticks(Peaks::default()).into()),
        fields: vec![
            field("speed", "Speed", "m/s", FieldKind::Liquid, [0.0, (2.5 * head).sqrt().ceil()]),
            field("pressure", "Pressure", "Pa", FieldKind::Sequential, [0.0, REST_DENSITY * head]),
            field(
                "density",
                "Density",
                "kg/m³",
                FieldKind::Sequential,
                [REST_DENSITY, REST_DENSITY * (1.0 + bottom_compression)],
            ),
        ],
        series: vec![SeriesInfo { name: "front", label: "Tandem" }, SeriesInfo { name: "energy", label: "Total" }],
        plots,
        notes: vec![format!("Particles are {} mm apart.", format_number(1e3 * lattice.spacing))],
        warnings: Vec::new(),
    }
}

/// Martin and Moyce's front, scaled to this tank, if the column has their proportions.
fn experiment(lattice: &Lattice, params: &Params) -> Option<Curve> {
    let (length, gravity) = (f64::from(lattice.water_size().x), params.number(&GRAVITY));
    let points =
        validate::MARTIN_MOYCE.iter().map(|[time, front]| [time / (2.0 * gravity / length).sqrt(), front * length]);
    (lattice.water.y == 2.0 * lattice.water.x && gravity > 0.0).then(|| Curve {
        label: "Martin and Moyce 1952",
        points: points.filter(|[_, front]| *front < f64::from(lattice.tank_size().x)).collect(),
    })
}

impl Setup for Tank {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    /// A lattice at rest, compressed by its own weight.
    fn initial_state(&self, params: &Params) -> State {
        let constants = Constants::new(&self.lattice, params);
        let UVec3 { x: long, z: wide, .. } = self.lattice.water.as_uvec3();
        let jitter = params.number(&JITTER) as f32;
        let particles = (0..constants.count).map(|id| {
            let site = UVec3::new(id % long, id / long / wide, id / long % wide).as_vec3() + 0.5;
            let offset = jitter * (2.0 * in_unit_cube([self.seed, JITTER_STREAM], id) - 1.0);
            let position = (site + offset) * self.lattice.spacing as f32;
            let compression = constants.lapse.dot(position - self.lattice.water_size());
            Particle { position, compression, velocity: Vec3::ZERO, id }
        });
        state::pack(0, 0, particles, Peaks::default())
    }

    fn first_row(&self, initial: &State, params: &Params) -> Vec<f64> {
        measure::sample(&self.lattice, &Constants::new(&self.lattice, params), initial.time, state::particles(initial))
    }

    fn check_state(&self, state: &State) -> Result<()> {
        let is_numbered = state::particles(state).iter().zip(0..).all(|(particle, id)| particle.id == id);
        ensure!(is_numbered, "its particles are not numbered in order");
        Ok(())
    }

    fn workload(&self, _: &Series) -> Workload {
        Workload::Particles { count: self.outline.size as u64 }
    }

    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        let count = self.outline.size;
        binding_shortfall(gpu, "the particles", count * size_of::<glam::Vec4>(), count).or_else(|| {
            binding_shortfall(gpu, "the tank's cells", self.lattice.cells() as usize * size_of::<u32>(), count)
        })
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        Box::new(CpuWater::new(self, Threads::pool_if(backend == Backend::Parallel), state, params))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuWater::new(self, gpu, state, params)?))
    }

    fn element(&self, state: &State, params: &Params, index: usize) -> Element {
        let particle = state::particles(state)[index];
        let values = particle.fields(&Constants::new(&self.lattice, params)).into();
        Element { position: particle.position.as_dvec3(), drawn_at: particle.position, values }
    }

    fn pick(&self, state: &State, ray: Ray) -> Option<Hit> {
        let centres = state::particles(state).iter().map(|particle| particle.position);
        ray.hit_spheres(centres, self.drawn_radius()).map(|(element, point)| Hit { element, point })
    }

    fn metrics(&self, state: &State, params: &Params) -> Metrics {
        let (constants, particles) = (Constants::new(&self.lattice, params), state::particles(state));
        let is_inside = |position: Vec3| position.cmpge(Vec3::ZERO).all() && position.cmple(constants.tank).all();
        let row = measure::sample(&self.lattice, &constants, state.time, particles);
        Metrics::from_iter([
            ("escaped".into(), json!(particles.iter().filter(|particle| !is_inside(particle.position)).count())),
            ("front".into(), json!(row[1])),
            ("energy".into(), json!(row[2])),
            ("max_speed".into(), json!(state::peaks(state).speed)),
            ("spacing".into(), json!(self.lattice.spacing)),
        ])
    }
}
