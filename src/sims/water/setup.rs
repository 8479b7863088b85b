//! The tank, with its obstacles and the water that it starts with.

use std::f32::consts::PI;
use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::{UVec3, Vec3, Vec3Swizzles, vec3};
use libm::{cosf, coshf, sinf, sinhf, tanhf};
use serde_json::json;

use super::constants::Constants;
use super::cpu::CpuWater;
use super::gauge::DepthGauge;
use super::gpu::GpuWater;
use super::layout::{Lattice, Layout, Probe, ProbeKind};
use super::measure::{Instrument, Sums};
use super::motion::Forcing;
use super::obstacles::Obstacles;
use super::outline::{experiment, outline};
use super::params::{JITTER, WAVE};
use super::rounding;
use super::sensor::PressureSensor;
use super::state::{self, Clockwork, Particle};
use crate::geometry::Ray;
use crate::gpu::Gpu;
use crate::model::{
    Curve, Element, Frame, Hit, Layer, Metrics, Outline, Params, PointLook, Scene, Series, Setup, State, Stepper, Task,
    Values, binding_shortfall, usage,
};
use crate::numerics::Threads;
use crate::numerics::random::in_unit_cube;
use crate::select::{Backend, Workload};

/// Particles and cells are numbered with 32 bits.
const MOST_INDICES: f64 = i32::MAX as f64 / 2.0;
/// A drawn sphere's radius in spacings. A little over a half closes the gaps of the lattice.
const DRAWN_RADIUS: f32 = 0.58;
const JITTER_STREAM: u32 = 0;
/// A hash of the obstacles' files, so that a checkpoint is not continued round another mesh.
const FINGERPRINT: &str = "obstacles";

pub struct Tank {
    pub lattice: Lattice,
    pub obstacles: Obstacles,
    /// The instrument of each probe.
    pub instruments: Vec<Instrument>,
    fixed_constants: Constants,
    seed: u32,
    outline: Outline,
}

impl Tank {
    pub fn new(scene: &Scene, task: &Task) -> Result<Self> {
        let mut layout = Layout::of(scene)?;
        let lattice = Lattice::new(scene, &layout);
        if lattice.cells().max(lattice.most_particles()) > MOST_INDICES {
            return Err(usage("the tank has too many particles or cells to number; lower the size or shrink the tank"));
        }
        layout.warnings.extend(rounding::check(scene, &layout)?);
        let obstacles = Obstacles::new(scene, &layout, &lattice, task)?;
        let count = wet_sites(&lattice, &obstacles).count();
        ensure!(count > 0, "{}: the obstacles leave no room for water; move or shrink them", scene.name);
        let fixed_constants = Constants::fixed(&lattice, count, &obstacles, &layout.probes);
        let outline = outline(scene, &layout, &lattice, &obstacles, &fixed_constants.with(&scene.params));
        let instrument = |probe: &Probe| {
            let position = Vec3::from(probe.position.map(|coordinate| coordinate as f32));
            match probe.kind {
                ProbeKind::Height => Instrument::Height(DepthGauge::new(position.xz(), &lattice, &obstacles)),
                ProbeKind::Pressure => {
                    Instrument::Pressure(PressureSensor::new(position, &lattice, &obstacles, &fixed_constants))
                }
            }
        };
        let instruments = layout.probes.iter().map(instrument).collect();
        Ok(Self { lattice, obstacles, instruments, fixed_constants, seed: scene.seed, outline })
    }

    pub fn constants(&self, params: &Params) -> Constants {
        self.fixed_constants.with(params)
    }

    pub fn pack(&self, clockwork: Clockwork, particles: impl ExactSizeIterator<Item = Particle>) -> State {
        state::pack(clockwork, particles).with(FINGERPRINT, &[self.fingerprint()])
    }

    fn fingerprint(&self) -> [u32; 2] {
        bytemuck::cast(self.obstacles.fingerprint)
    }

    /// What to draw, given the phase of the tank's motion, the positions and the outline's fields.
    pub fn frame(&self, constants: &Constants, phase: u32, positions: Values, fields: [Values; 3]) -> Frame {
        let look = PointLook::Liquid { spacing: constants.spacing };
        let water =
            Layer::Points { positions, count: self.outline.size, radius: DRAWN_RADIUS * constants.spacing, look };
        let layers = self.obstacles.surface.clone().map(Layer::Solid).into_iter().chain([water, Layer::Tank]).collect();
        Frame {
            layers,
            fields: fields.into(),
            world_from_frame: constants.motion.pose(phase, constants.tank),
            ..Frame::default()
        }
    }

    fn row(&self, state: &State, params: &Params) -> Vec<f64> {
        let constants = self.constants(params);
        Sums::of(state::particles(state), &constants, &Forcing::at(Clockwork::of(state).phase, &constants)).row(
            state.time,
            &constants,
            &self.instruments,
        )
    }
}

/// The water's sites that no obstacle takes, each with the height of the surface above it.
fn wet_sites(lattice: &Lattice, obstacles: &Obstacles) -> impl Iterator<Item = (UVec3, f32)> {
    lattice.water_sites().filter(|(site, _)| obstacles.leaves_wet(lattice, *site))
}

/// The velocity of the tank's lowest linear standing wave as it passes through flat, for a unit of amplitude.
fn standing_wave(position: Vec3, constants: &Constants) -> Vec3 {
    /// Deeper water than this, in radians of the wave, moves as if it had no floor.
    const DEEPEST: f32 = 20.0;
    let wavenumber = PI / constants.tank.x;
    let depth = (wavenumber * constants.depth).min(DEEPEST);
    let (along, up) = (wavenumber * position.x, (depth - wavenumber * (constants.depth - position.y)).max(0.0));
    let frequency = (-constants.gravity.y * wavenumber * tanhf(depth)).sqrt();
    frequency / sinhf(depth) * vec3(-sinf(along) * coshf(up), cosf(along) * sinhf(up), 0.0)
}

impl Setup for Tank {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn reference(&self, params: &Params) -> Option<Curve> {
        experiment(&self.lattice, &self.constants(params))
    }

    /// A lattice, compressed by its own weight.
    fn initial_state(&self, params: &Params) -> State {
        let constants = self.constants(params);
        let (jitter, amplitude) =
            (params.number(&JITTER) as f32 * constants.spacing, params.number(&WAVE) as f32 * constants.depth);
        let lapse = Forcing::at(0, &constants).lapse.y;
        let particle = |((site, surface), id): ((UVec3, f32), u32)| {
            let centre = self.lattice.centre_of(site);
            let moved = centre + jitter * (2.0 * in_unit_cube([self.seed, JITTER_STREAM], id) - 1.0);
            let position = if self.obstacles.field.distance(moved) > constants.wall_margin { moved } else { centre };
            let velocity = if amplitude > 0.0 { amplitude * standing_wave(position, &constants) } else { Vec3::ZERO };
            Particle { position, compression: lapse * (position.y - surface), velocity, id }
        };
        let particles: Vec<_> = wet_sites(&self.lattice, &self.obstacles).zip(0..).map(particle).collect();
        self.pack(Clockwork::default(), particles.into_iter())
    }

    fn first_row(&self, initial: &State, params: &Params) -> Vec<f64> {
        self.row(initial, params)
    }

    fn check_state(&self, state: &State) -> Result<()> {
        let is_numbered = state::particles(state).iter().zip(0..).all(|(particle, id)| particle.id == id);
        ensure!(is_numbered, "its particles are not numbered in order");
        ensure!(
            state.array::<u32>(FINGERPRINT) == self.fingerprint(),
            "an obstacle's file has changed since it was saved"
        );
        Ok(())
    }

    fn workload(&self, _: &Series) -> Workload {
        Workload::Particles { count: self.outline.size as u64 }
    }

    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        let (count, fixed) = (self.outline.size, self.obstacles.fixed_particles().len());
        let cells = super::kernels::cell_starts_needed(&self.fixed_constants);
        let arrays = [
            ("the particles", (count + fixed) * size_of::<glam::Vec4>()),
            ("the tank's cells", cells * size_of::<u32>()),
            ("the obstacles' distances", size_of_val(self.obstacles.field.distances.as_slice())),
        ];
        arrays.into_iter().find_map(|(what, bytes)| binding_shortfall(gpu, what, bytes, count))
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        Box::new(CpuWater::new(self, Threads::pool_if(backend == Backend::Parallel), state, params))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuWater::new(self, gpu, state, params)?))
    }

    fn element(&self, state: &State, params: &Params, index: usize) -> Element {
        let particle = state::particles(state)[index];
        Element {
            position: particle.position.as_dvec3(),
            drawn_at: particle.position,
            values: particle.fields(&self.constants(params)).into(),
        }
    }

    fn pick(&self, state: &State, _: &Params, ray: Ray) -> Option<Hit> {
        let centres = state::particles(state).iter().map(|particle| particle.position);
        ray.hit_spheres(centres, DRAWN_RADIUS * self.fixed_constants.spacing)
            .map(|(element, point)| Hit { element, point })
    }

    fn tool_target(&self, ray: Ray) -> Option<Vec3> {
        ray.middle_in_box(Vec3::ZERO, self.fixed_constants.tank)
    }

    fn metrics(&self, state: &State, params: &Params) -> Metrics {
        let is_in_tank =
            |position: Vec3| position.cmpge(Vec3::ZERO).all() && position.cmple(self.fixed_constants.tank).all();
        let has_escaped = |particle: &&Particle| {
            !is_in_tank(particle.position) || self.obstacles.field.distance(particle.position) < 0.0
        };
        let row = self.row(state, params);
        Metrics::from_iter([
            ("escaped".into(), json!(state::particles(state).iter().filter(has_escaped).count())),
            ("front".into(), json!(row[1])),
            ("energy".into(), json!(row[2])),
            ("compression".into(), json!(row[3])),
            ("max_speed".into(), json!(Clockwork::of(state).peaks.speed)),
            ("spacing".into(), json!(self.lattice.spacing)),
        ])
    }
}
