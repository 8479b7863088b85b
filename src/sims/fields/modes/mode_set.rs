//! Finds the lowest modes of a surface, and sums them as oscillations whose frequencies are the roots of the
//! eigenvalues.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::params::{COUNT, MODE};
use crate::geometry::{Mesh, Topology};
use crate::gpu::DeviceCache;
use crate::model::{
    Action, CostInfo, FieldInfo, FieldKind, Frame, InputReport, Metrics, PanelInfo, Plot, PlotKind, RunDescription,
    Scene, SeriesInfo, Span, State, Task, TimeInfo, Values, ViewInfo, state_struct,
};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::eigensolver::{SolveReport, find_modes};
use crate::sims::fields::load;

const STEP_SECONDS: f64 = 1.0 / 60.0;
/// The frequency of the highest mode, in Hz. The others are in their true proportion to it.
const MAX_FREQUENCY: f64 = 0.8;
/// A phase is a 32-bit integer that wraps once a cycle, so it stays exact however long the run.
const PHASES_PER_CYCLE: f64 = (1u64 << 32) as f64;
/// A displacement of 1 moves the surface by this fraction of the square root of its area.
const DISPLACEMENT_SCALE: f64 = 0.014;
/// Eigenvalue k is about 4 pi k over the area (Weyl's law). So this many edges along a side, times the square root of
/// the count of modes, keep the highest within 2%.
const EDGES_PER_ROOT_OF_COUNT: f64 = 5.0;
const MIN_EDGES_PER_SIDE: f64 = 40.0;
/// The name of the displacement, as a field and in a state.
const DISPLACEMENT: &str = "u";

/// One mode's part in the motion: `amplitude cos(phase + step * phase_per_step)`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Oscillation {
    pub amplitude: f32,
    pub phase: u32,
    pub phase_per_step: u32,
}

impl Oscillation {
    /// The mode's coefficient at `step`.
    pub fn at(self, step: u64) -> f32 {
        let phase = self.phase.wrapping_add(self.phase_per_step.wrapping_mul(step as u32));
        self.amplitude * libm::cosf(phase as i32 as f32 * (std::f64::consts::TAU / PHASES_PER_CYCLE) as f32)
    }
}

state_struct! {
    pub struct ModesState<'a> {
        /// One oscillation for each mode.
        pub oscillations: &'a [Oscillation] = "swings",
        /// The sum of the modes at each vertex, in file order.
        pub displacements: &'a [f32] = DISPLACEMENT,
    }
}

/// The lowest modes of a surface.
pub struct ModeSet {
    pub domain: Domain,
    /// In rising order, and in the inverse square of the file's unit.
    pub eigenvalues: Vec<f64>,
    /// The eigenfunctions in mesh order, one after another, each with a mean square of 1 over the area.
    pub shapes: Vec<f32>,
    /// Where the modes were found.
    pub solver_metrics: Metrics,
    /// `shapes` on each device.
    pub on_device: DeviceCache<wgpu::Buffer>,
    pub description: RunDescription,
}

/// Each vertex's normal, all on one side. Empty where the surface has no two sides.
fn outward_normals(mesh: &Mesh) -> Vec<Vec3> {
    if mesh.is_cloud() {
        return Vec::new();
    }
    let Some(triangles) = Topology::of(mesh).oriented(mesh) else { return Vec::new() };

    let mut sums = vec![Vec3::ZERO; mesh.positions.len()];
    for triangle in triangles {
        for vertex in triangle {
            sums[vertex as usize] += mesh.area_vector(triangle).as_vec3();
        }
    }
    sums.into_iter().map(Vec3::normalize_or_zero).collect()
}

fn description(domain: &Domain, eigenvalues: &[f64], solve: &SolveReport) -> RunDescription {
    let bars = PlotKind::Bars { values: eigenvalues.to_vec(), highlighted: 0, chosen_by: Some(MODE.key()) };
    let base = domain.description();
    let mut description = RunDescription {
        fields: vec![FieldInfo {
            name: DISPLACEMENT,
            label: "Displacement",
            unit: "",
            kind: FieldKind::Signed,
            range: [-1.0, 1.0],
        }],
        series: vec![SeriesInfo::new("rms", "Root mean square")],
        time: TimeInfo { step_time: STEP_SECONDS, ..base.time },
        cost: CostInfo { work: Some((domain.vertices() * eigenvalues.len()) as f64), ..base.cost },
        panels: PanelInfo {
            plots: vec![Plot { title: "Spectrum: eigenvalue of each mode", kind: bars, span: Span::Whole }],
            ..base.panels
        },
        view: ViewInfo { finding: Some(solve.headline()), ..base.view },
        input: InputReport { notes: vec![solve.note()], ..base.input },
        ..base
    };
    description.input.notes.extend(domain.note_on_added_vertices());
    if eigenvalues.len() > 1 && eigenvalues.iter().all(|value| *value == 0.0) {
        description.input.warnings.push(
            "each part has a mode of zero, and these are all that were asked for; raise count, or set largest_part"
                .to_owned(),
        );
    }
    description
}

impl ModeSet {
    pub fn new(scene: &Scene, task: &Task) -> Result<Self> {
        let count = scene.params.get(COUNT);
        let edges_per_side = (EDGES_PER_ROOT_OF_COUNT * (count as f64).sqrt()).max(MIN_EDGES_PER_SIDE);
        let repaired = load::load_refined(scene, edges_per_side, task)?;
        let laplacian = load::laplacian(&repaired.mesh, &scene.params, task)?;
        task.begin("Finding the modes")?;
        let (modes, solve) = find_modes(&laplacian, count, &scene.params, task)?;

        task.begin("Shading")?;
        let side = laplacian.area().sqrt();
        let shapes = modes.vectors.col_iter().flat_map(|mode| mode.iter().map(|value| (value * side) as f32)).collect();
        let eigenvalues: Vec<f64> = modes.values.iter().map(|value| value / repaired.scale.powi(2)).collect();

        let mut domain = Domain::new(repaired, scene);
        let relief = outward_normals(&domain.repaired.mesh)
            .into_iter()
            .map(|normal| (DISPLACEMENT_SCALE * side) as f32 * (domain.mesh_to_world * normal));
        if let Some(surface) = Arc::get_mut(&mut domain.surface) {
            surface.relief = relief.collect();
        }
        let description = description(&domain, &eigenvalues, &solve);
        Ok(Self {
            domain,
            eigenvalues,
            shapes,
            solver_metrics: solve.metrics(),
            on_device: DeviceCache::default(),
            description,
        })
    }

    /// The eigenfunction `mode`, in mesh order.
    pub fn shape(&self, mode: usize) -> &[f32] {
        &self.shapes[mode * self.description.size..][..self.description.size]
    }

    /// The highest eigenvalue, kept above 0.
    fn max_eigenvalue(&self) -> f64 {
        self.eigenvalues.iter().copied().fold(f64::MIN_POSITIVE, f64::max)
    }

    /// Oscillations with these `amplitudes`, which are all at their peak at `step`.
    fn oscillations(&self, amplitudes: impl Iterator<Item = f32>, step: u64) -> Vec<Oscillation> {
        let highest = self.max_eigenvalue();
        let oscillation = |(amplitude, value): (f32, &f64)| {
            let phase_per_step = ((value / highest).sqrt() * MAX_FREQUENCY * STEP_SECONDS * PHASES_PER_CYCLE) as u32;
            Oscillation { amplitude, phase: phase_per_step.wrapping_mul(step as u32).wrapping_neg(), phase_per_step }
        };
        amplitudes.zip(&self.eigenvalues).map(oscillation).collect()
    }

    /// Oscillations in which only `mode` moves, starting from a largest displacement of 1.
    pub fn single_mode(&self, mode: usize) -> Vec<Oscillation> {
        let peak = self.shape(mode).iter().fold(0.0, |peak, value| value.abs().max(peak));
        self.oscillations((0..).map(|other| if other == mode { 1.0 / peak } else { 0.0 }), 0)
    }

    /// Oscillations that sum to a bump at `vertex` at `step`, as narrow as the modes can make it without ringing.
    pub fn strike_at(&self, vertex: usize, step: u64) -> Vec<Oscillation> {
        /// The root mean square of the bump, which is large enough to stay visible once it has spread.
        const RMS: f32 = 0.4;
        let highest = self.max_eigenvalue();
        let amplitude = |(mode, &value): (usize, &f64)| {
            if value > 0.0 { self.shape(mode)[vertex] * libm::exp(-2.0 * value / highest) as f32 } else { 0.0 }
        };
        let amplitudes: Vec<f32> = self.eigenvalues.iter().enumerate().map(amplitude).collect();
        let rms = amplitudes.iter().map(|amplitude| amplitude * amplitude).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        self.oscillations(amplitudes.into_iter().map(|amplitude| RMS * amplitude / rms), step)
    }

    /// The oscillations after `action` strikes the surface at `step`. `None` if its ray misses.
    pub fn strike(&self, action: &Action, step: u64) -> Option<Vec<Oscillation>> {
        self.domain.hit(action.ray).map(|(vertex, _)| self.strike_at(vertex as usize, step))
    }

    /// Sums the modes at `step` into `u`, which holds the vertices from `first` on.
    /// `modes/sum.wgsl` does so on the GPU.
    #[inline(always)]
    pub fn sum(&self, oscillations: &[Oscillation], step: u64, first: usize, u: &mut [f32]) {
        u.fill(0.0);
        for (mode, oscillation) in
            oscillations.iter().enumerate().filter(|(_, oscillation)| oscillation.amplitude != 0.0)
        {
            let factor = oscillation.at(step);
            u.iter_mut().zip(&self.shape(mode)[first..]).for_each(|(u, shape)| *u += factor * shape);
        }
    }

    /// The time and the root mean square at `step`. The modes are orthonormal, so that needs no sum over the vertices.
    pub fn row_at(&self, oscillations: &[Oscillation], step: u64) -> Vec<f64> {
        vec![
            step as f64 * STEP_SECONDS,
            oscillations.iter().map(|oscillation| f64::from(oscillation.at(step)).powi(2)).sum::<f64>().sqrt(),
        ]
    }

    /// Makes a state from the displacements `u`, which are in mesh order.
    pub fn pack(&self, step: u64, oscillations: &[Oscillation], u: &[f32]) -> State {
        let displacements = &self.domain.in_file_order(u, 0.0);
        ModesState { oscillations, displacements }.add_to(self.domain.state(step, step as f64 * STEP_SECONDS))
    }

    /// The oscillations of `state`, and its displacements in mesh order.
    pub fn unpack(&self, state: &State) -> (Vec<Oscillation>, Vec<f32>) {
        let ModesState { oscillations, displacements } = ModesState::of(state);
        (oscillations.to_vec(), self.domain.in_mesh_order(displacements).collect())
    }

    pub fn frame(&self, u: Values) -> Frame {
        Frame { objects: vec![self.domain.object()], fields: vec![u], ..Frame::default() }
    }
}
