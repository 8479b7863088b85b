//! The modes, and the swinging that is made of them.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use serde_json::json;

use super::steppers::{CpuModes, GpuModes};
use super::{COUNT, MODE};
use crate::geometry::{Mesh, Ray, Topology};
use crate::gpu::{DeviceCache, Gpu};
use crate::model::{
    Action, Element, FieldInfo, FieldKind, Frame, Hit, Metrics, Outline, Params, Plot, PlotKind, Scene, Series,
    SeriesInfo, Setup, SideTable, Span, State, Stepper, Task, Values, binding_shortfall,
};
use crate::numerics::Threads;
use crate::numerics::eigen::lowest_modes;
use crate::select::{Backend, Workload};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::load;

const STEP_SECONDS: f64 = 1.0 / 60.0;
/// The highest mode swings this often a second, and the others in their true proportion.
const HIGHEST_HERTZ: f64 = 0.8;
/// A phase is a 32-bit integer that wraps once a cycle, so it stays exact however long the run.
const PHASES: f64 = (1u64 << 32) as f64;
/// The surface moves by this share of the square root of its area.
const RELIEF: f64 = 0.014;
/// Eigenvalue k is about 4 pi k over the area (Weyl), so these edges along a side keep the highest within 2%.
const EDGES_PER_ROOT_OF_COUNT: f64 = 5.0;
const MIN_EDGES_PER_SIDE: f64 = 40.0;
const U: &str = "u";
const SWINGS: &str = "swings";

/// One mode's part in the motion: `amplitude cos(phase + step rate)`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Swing {
    pub amplitude: f32,
    pub phase: u32,
    pub rate: u32,
}

impl Swing {
    pub fn at(self, step: u64) -> f32 {
        let phase = self.phase.wrapping_add(self.rate.wrapping_mul(step as u32));
        self.amplitude * libm::cosf(phase as i32 as f32 * (std::f64::consts::TAU / PHASES) as f32)
    }
}

pub struct Spectrum {
    pub domain: Domain,
    /// In the file's units.
    values: Vec<f64>,
    /// One mode after another, each with a mean square of 1 over the area.
    pub shapes: Vec<f32>,
    pub on_device: DeviceCache<wgpu::Buffer>,
    outline: Outline,
}

/// Each vertex's normal, all on one side. Empty where the surface has no two sides.
fn outward_normals(mesh: &Mesh) -> Vec<Vec3> {
    let Some(triangles) = Topology::of(mesh).oriented(mesh).filter(|_| !mesh.is_cloud()) else { return Vec::new() };
    let mut sums = vec![Vec3::ZERO; mesh.positions.len()];
    for triangle in triangles {
        triangle.into_iter().for_each(|vertex| sums[vertex as usize] += mesh.area_vector(triangle).as_vec3());
    }
    sums.into_iter().map(Vec3::normalize_or_zero).collect()
}

impl Spectrum {
    pub fn new(scene: &Scene, task: &Task) -> Result<Self> {
        let edges_per_side = (EDGES_PER_ROOT_OF_COUNT * scene.params.number(&COUNT).sqrt()).max(MIN_EDGES_PER_SIDE);
        let mended = load::load_refined(scene, edges_per_side, task)?;
        let laplacian = load::laplacian(&mended.mesh, &scene.params, task)?;
        task.begin("Finding the modes")?;
        let modes = lowest_modes(&laplacian, scene.params.number(&COUNT) as usize, &task.progress())?;
        task.begin("Shading")?;
        let side = laplacian.area().sqrt();
        let shapes = modes.vectors.col_iter().flat_map(|mode| mode.iter().map(|value| (value * side) as f32)).collect();
        let values: Vec<f64> = modes.values.iter().map(|value| value / mended.scale.powi(2)).collect();

        let mut domain = Domain::new(mended, scene);
        let relief = outward_normals(&domain.mended.mesh)
            .into_iter()
            .map(|normal| (RELIEF * side) as f32 * (domain.drawn_from_mesh * normal));
        if let Some(surface) = Arc::get_mut(&mut domain.surface) {
            surface.relief = relief.collect();
        }
        let bars = PlotKind::Bars { values: values.clone(), highlighted: 0, chosen_by: Some(MODE.key) };
        let mut outline = Outline {
            work: Some((domain.vertices() * values.len()) as f64),
            step_time: STEP_SECONDS,
            fields: vec![FieldInfo {
                name: U,
                label: "Displacement",
                unit: "",
                kind: FieldKind::Signed,
                range: [-1.0, 1.0],
            }],
            series: vec![SeriesInfo::new("rms", "Root mean square")],
            plots: vec![Plot { title: "Spectrum: eigenvalue of each mode", kind: bars, span: Span::Whole }],
            notes: vec![
                "The modes are found on the CPU whatever the backend, \
             by a direct solver in 64 bits. The backend sums them."
                    .to_owned(),
            ],
            ..domain.outline()
        };
        outline.notes.extend(domain.note_on_added_vertices());
        if values.len() > 1 && values.iter().all(|value| *value == 0.0) {
            outline.warnings.push(
                "each part has a mode of zero, and these are all that were asked for; raise count, or set largest_part"
                    .to_owned(),
            );
        }
        Ok(Self { domain, values, shapes, on_device: DeviceCache::default(), outline })
    }

    pub fn shape(&self, mode: usize) -> &[f32] {
        &self.shapes[mode * self.outline.size..][..self.outline.size]
    }

    /// With every mode at its crest at `step`.
    fn swings(&self, amplitudes: impl Iterator<Item = f32>, step: u64) -> Vec<Swing> {
        let highest = self.values.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let swing = |(amplitude, value): (f32, &f64)| {
            let rate = ((value / highest).sqrt() * HIGHEST_HERTZ * STEP_SECONDS * PHASES) as u32;
            Swing { amplitude, phase: rate.wrapping_mul(step as u32).wrapping_neg(), rate }
        };
        amplitudes.zip(&self.values).map(swing).collect()
    }

    /// A bump at `vertex`, as narrow as the modes can make it without ringing.
    fn struck(&self, vertex: usize, step: u64) -> Vec<Swing> {
        /// Of the displacement at the start. It stays visible once it has spread.
        const RMS: f32 = 0.4;
        let highest = self.values.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let amplitude = |(mode, &value): (usize, &f64)| {
            if value > 0.0 { self.shape(mode)[vertex] * libm::exp(-2.0 * value / highest) as f32 } else { 0.0 }
        };
        let amplitudes: Vec<f32> = self.values.iter().enumerate().map(amplitude).collect();
        let rms = amplitudes.iter().map(|amplitude| amplitude * amplitude).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        self.swings(amplitudes.into_iter().map(|amplitude| RMS * amplitude / rms), step)
    }

    pub fn strike(&self, action: &Action, step: u64) -> Option<Vec<Swing>> {
        self.domain.hit(action.ray).map(|(vertex, _)| self.struck(vertex as usize, step))
    }

    /// Fills `u`, which holds the vertices from `first` on. `modes/sum.wgsl` is the twin.
    #[inline(always)]
    pub fn sum(&self, swings: &[Swing], step: u64, first: usize, u: &mut [f32]) {
        u.fill(0.0);
        for (mode, swing) in swings.iter().enumerate().filter(|(_, swing)| swing.amplitude != 0.0) {
            let factor = swing.at(step);
            u.iter_mut().zip(&self.shape(mode)[first..]).for_each(|(u, shape)| *u += factor * shape);
        }
    }

    /// The modes are orthonormal, so the mean square needs no sum over the vertices.
    pub fn row(&self, swings: &[Swing], step: u64) -> Vec<f64> {
        vec![
            step as f64 * STEP_SECONDS,
            swings.iter().map(|swing| f64::from(swing.at(step)).powi(2)).sum::<f64>().sqrt(),
        ]
    }

    pub fn pack(&self, step: u64, swings: &[Swing], u: &[f32]) -> State {
        self.domain
            .state(step, step as f64 * STEP_SECONDS)
            .with(SWINGS, swings)
            .with(U, &self.domain.in_file_order(u, 0.0))
    }

    pub fn unpack(&self, state: &State) -> (Vec<Swing>, Vec<f32>) {
        (state.array(SWINGS).to_vec(), self.domain.in_mesh_order(state.array(U)).collect())
    }

    pub fn frame(&self, u: Values) -> Frame {
        Frame { layers: vec![self.domain.layer()], fields: vec![u], ..Frame::default() }
    }
}

impl Setup for Spectrum {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn initial_state(&self, params: &Params) -> State {
        let shown = (params.number(&MODE) as usize).min(self.values.len() - 1);
        let crest = self.shape(shown).iter().fold(0.0, |crest, value| value.abs().max(crest));
        let alone = || self.swings((0..).map(|mode| if mode == shown { 1.0 / crest } else { 0.0 }), 0);
        let swings = self.domain.source(params).ok().flatten().map_or_else(alone, |vertex| self.struck(vertex, 0));
        let mut u = vec![0.0; self.outline.size];
        self.sum(&swings, 0, 0, &mut u);
        self.pack(0, &swings, &u)
    }

    fn first_row(&self, initial: &State, _: &Params) -> Vec<f64> {
        self.row(initial.array(SWINGS), initial.step)
    }

    fn check_params(&self, params: &Params) -> Result<()> {
        self.domain.source(params).map(drop)
    }

    fn workload(&self, _: &Series) -> Workload {
        Workload::Diffusion { rows: self.outline.size as u64 }
    }

    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        binding_shortfall(gpu, "the modes", size_of_val(self.shapes.as_slice()), self.outline.size)
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, _: &Params) -> Box<dyn Stepper> {
        Box::new(CpuModes::new(self, Threads::pool_if(backend == Backend::Parallel), state))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, _: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuModes::new(self, gpu, state)?))
    }

    fn element(&self, state: &State, _: &Params, index: usize) -> Element {
        self.domain.element(&self.outline, state, index)
    }

    fn side_tables<'a>(&'a self, _: &'a State, _: &Params) -> Vec<SideTable<'a>> {
        let (modes, mended) = (0..self.values.len(), &self.domain.mended);
        vec![SideTable::new("modes.csv", move |table| {
            table
                .write_record(["id".to_owned()].into_iter().chain(modes.clone().map(|mode| format!("mode_{mode}"))))?;
            let row = |vertex: &Option<u32>| -> Vec<f32> {
                modes.clone().map(|mode| vertex.map_or(0.0, |vertex| self.shape(mode)[vertex as usize])).collect()
            };
            mended.vertex_of_file[..mended.file_vertices]
                .iter()
                .map(row)
                .enumerate()
                .try_for_each(|row| table.serialize(row))
        })]
    }

    fn pick(&self, _: &State, _: &Params, ray: Ray) -> Option<Hit> {
        self.domain.pick(ray)
    }

    fn metrics(&self, _: &State, _: &Params) -> Metrics {
        Metrics::from_iter([("eigenvalues".into(), json!(self.values))])
    }
}
