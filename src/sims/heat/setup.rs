//! The surface that heat spreads over.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use glam::{Mat4, Vec3};
use serde_json::json;

use super::brush::{Dab, TEMPERATURES};
use super::cpu::CpuHeat;
use super::gpu::{GpuHeat, Operator};
use super::params::{SHAPE, SOURCE, SPOT_RADIUS, TIME_STEP, WELD};
use super::solver::{MOST_ITERATIONS, Solver, sliced};
use super::sources::initial_temperatures;
use crate::formats::obj;
use crate::geometry::{Laplacian, Mended, Polygons, Ray, Shape};
use crate::gpu::{DeviceCache, Gpu};
use crate::model::{
    Action, Bounds, Cancelled, Element, FieldInfo, FieldKind, Frame, Hit, Layer, Metrics, Outline, Params, Place, Plot,
    PlotKind, Scene, Series, SeriesInfo, Setup, Span, State, Stepper, Surface, Task, Value, Values, binding_shortfall,
    format_number,
};
use crate::numerics::Threads;
use crate::numerics::sliced::Slice;
use crate::select::{Backend, Workload};

/// The diffusivity is this share of the surface's area per second, so that any mesh is watchable in any units.
const AREA_PER_SECOND: f64 = 5e-4;
/// The temperature at each of the file's vertices.
const U: &str = "u";
/// A hash of the input file's vertices and faces, so that a checkpoint is not continued on another mesh.
const FINGERPRINT: &str = "mesh";

pub struct HeatedSurface {
    pub mended: Mended,
    pub surface: Arc<Surface>,
    pub solver: Solver,
    /// Each vertex's share of the area.
    pub area_shares: Vec<Slice>,
    /// In file units squared.
    pub area: f64,
    pub operator: DeviceCache<Operator>,
    initial: Vec<f32>,
    fingerprint: [u32; 2],
    outline: Outline,
}

impl HeatedSurface {
    pub fn new(scene: &Scene, task: &Task) -> Result<Self> {
        let params = &scene.params;
        let mended = load(scene, task)?;
        task.begin("Building the Laplacian")?;
        let laplacian = Laplacian::robust(&mended.mesh, &|| task.is_cancelled()).ok_or(Cancelled)?;
        let unit_area: f64 = laplacian.mass.iter().sum();
        let spot_radius = params.number(&SPOT_RADIUS) * unit_area.sqrt();
        let initial = initial_temperatures(&mended, &laplacian, params.get(&SOURCE), spot_radius)?;
        let area_shares = sliced(laplacian.mass.iter().map(|mass| (mass / unit_area) as f32));
        let time_step = params.number(&TIME_STEP);
        let solver = Solver::new(laplacian, AREA_PER_SECOND * unit_area * time_step, task)?;

        let surface = Arc::new(Surface::of(&mended.mesh));
        let area = mended.mesh.area() * mended.scale.powi(2);
        let hash = scene.input.as_ref().map_or(0, |_| mended.fingerprint);
        let mut outline = outline(&mended, &surface, time_step, &solver, area);
        outline.param_places.extend(scene.input.is_some().then_some((SHAPE.key, Place::Hidden)));
        let operator = DeviceCache::default();
        Ok(Self {
            mended,
            surface,
            solver,
            area_shares,
            area,
            operator,
            initial,
            fingerprint: bytemuck::cast(hash),
            outline,
        })
    }

    /// In file units squared per second.
    pub fn diffusivity(&self) -> f64 {
        AREA_PER_SECOND * self.area
    }

    pub fn time_at(&self, step: u64) -> f64 {
        step as f64 * self.outline.step_time
    }

    /// The state for a temperature at each of the mesh's vertices. A vertex that no face uses holds 0.
    pub fn pack(&self, step: u64, u: &[f32]) -> State {
        let by_file: Vec<f32> =
            self.mended.vertex_of_file.iter().map(|vertex| vertex.map_or(0.0, |vertex| u[vertex as usize])).collect();
        State::new(step, self.time_at(step)).with(U, &by_file).with(FINGERPRINT, &self.fingerprint)
    }

    /// The temperature at each of the mesh's vertices.
    pub fn unpack(&self, state: &State) -> Vec<Slice> {
        let by_file: &[f32] = state.array(U);
        sliced(self.mended.file_of_vertex.iter().map(|&file_vertex| by_file[file_vertex as usize]))
    }

    /// The row of the series for the mean of `u` over the area, and its extremes.
    pub fn row(&self, step: u64, mean: f64, highest: f32, lowest: f32) -> Vec<f64> {
        vec![self.time_at(step), mean * self.area, mean, highest.into(), lowest.into()]
    }

    pub fn sample(&self, step: u64, u: &[Slice]) -> Vec<f64> {
        let (mut mean, mut highest, mut lowest) = (0.0, f32::NEG_INFINITY, f32::INFINITY);
        for (&u, &share) in u.as_flattened()[..self.outline.size].iter().zip(self.area_shares.as_flattened()) {
            mean += f64::from(u * share);
            highest = if u > highest { u } else { highest };
            lowest = if u < lowest { u } else { lowest };
        }
        self.row(step, mean, highest, lowest)
    }

    /// The dab that an action makes, if it meets the surface.
    pub fn dab(&self, action: &Action) -> Option<Dab> {
        let (_, centre) = self.hit(action.ray)?;
        Some(Dab { centre, radius: action.radius, temperature: *TEMPERATURES.get(action.tool)?, padding: [0; 3] })
    }

    pub fn frame(&self, u: Values) -> Frame {
        Frame {
            layers: vec![Layer::Surface(Arc::clone(&self.surface))],
            fields: vec![u],
            world_from_frame: Mat4::IDENTITY,
        }
    }

    fn position(&self, vertex: u32) -> Vec3 {
        self.surface.positions[vertex as usize]
    }

    /// The first triangle that `ray` meets, and where.
    fn hit(&self, ray: Ray) -> Option<([u32; 3], Vec3)> {
        let distance_to =
            |&triangle: &[u32; 3]| Some((triangle, ray.hit_triangle(triangle.map(|vertex| self.position(vertex)))?));
        let nearest = self.surface.triangles.iter().filter_map(distance_to).min_by(|a, b| a.1.total_cmp(&b.1));
        nearest.map(|(triangle, distance)| (triangle, ray.at(distance)))
    }
}

fn load(scene: &Scene, task: &Task) -> Result<Mended> {
    let weld = scene.params.get(&WELD) == Value::Switch(true);
    let Some(path) = &scene.input else {
        task.begin("Making the shape")?;
        let shape = Shape::named(&scene.params.get(&SHAPE).to_string()).context("there is no such shape")?;
        return Mended::new(Polygons::from(shape.mesh(scene.size as usize)), weld);
    };
    task.begin("Reading the file")?;
    let polygons = obj::read(path, &|| task.is_cancelled())?;
    task.begin("Mending the mesh")?;
    Mended::new(polygons, weld).with_context(|| path.display().to_string())
}

fn outline(mended: &Mended, surface: &Surface, step_time: f64, solver: &Solver, area: f64) -> Outline {
    let series = [("total", "Total"), ("mean", "Mean"), ("max", "Hottest"), ("min", "Coldest")];
    let in_file = |triangle: &[u32; 3]| triangle.map(|vertex| mended.file_of_vertex[vertex as usize]);
    Outline {
        size: surface.positions.len(),
        elements: mended.file_positions.len(),
        triangles: surface.triangles.iter().map(in_file).collect(),
        bounds: Bounds::around(&surface.positions),
        step_time,
        fields: vec![FieldInfo {
            name: U,
            label: "Temperature",
            unit: "",
            kind: FieldKind::Radiant,
            range: [0.0, 1.0],
        }],
        series: series.map(|(name, label)| SeriesInfo::new(name, label)).into(),
        plots: vec![Plot { title: "Temperature", kind: PlotKind::lines(vec![2, 1, 3]), span: Span::Whole }],
        notes: vec![
            solver.describe(),
            format!("The diffusivity is {} units²/s.", format_number(AREA_PER_SECOND * area)),
        ],
        warnings: mended.warnings.clone(),
        ..Outline::default()
    }
}

impl Setup for HeatedSurface {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn initial_state(&self, _: &Params) -> State {
        self.pack(0, &self.initial)
    }

    fn first_row(&self, initial: &State, _: &Params) -> Vec<f64> {
        self.sample(initial.step, &self.unpack(initial))
    }

    fn check_state(&self, state: &State) -> Result<()> {
        ensure!(state.array::<u32>(FINGERPRINT) == self.fingerprint, "the mesh file has changed since it was saved");
        Ok(())
    }

    fn workload(&self, _: &Series) -> Workload {
        Workload::Diffusion { rows: self.outline.size as u64 }
    }

    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        match &self.solver {
            Solver::Chebyshev(chebyshev) => binding_shortfall(
                gpu,
                "the mesh's weights",
                size_of_val(chebyshev.matrix.entries.as_slice()),
                self.outline.size,
            ),
            Solver::Direct { .. } => Some(format!(
                "this mesh would need over {MOST_ITERATIONS} iterations a step, so it is solved by Cholesky on the CPU"
            )),
        }
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, _: &Params) -> Box<dyn Stepper> {
        Box::new(CpuHeat::new(self, Threads::pool_if(backend == Backend::Parallel), state))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, _: &Params) -> Result<Box<dyn Stepper>> {
        let Solver::Chebyshev(chebyshev) = &self.solver else { bail!("this mesh is solved on the CPU") };
        Ok(Box::new(GpuHeat::new(Arc::clone(&self), chebyshev, gpu, state)?))
    }

    fn element(&self, state: &State, _: &Params, index: usize) -> Element {
        Element {
            position: self.mended.file_positions[index],
            drawn_at: self.mended.vertex_of_file[index].map_or(Vec3::ZERO, |vertex| self.position(vertex)),
            values: vec![state.array::<f32>(U)[index]],
        }
    }

    fn pick(&self, _: &State, ray: Ray) -> Option<Hit> {
        let (triangle, point) = self.hit(ray)?;
        let distance = |vertex: &u32| self.position(*vertex).distance(point);
        let nearest = triangle.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        Some(Hit { element: self.mended.file_of_vertex[nearest as usize] as usize, point })
    }

    fn tool_target(&self, ray: Ray) -> Option<Vec3> {
        self.hit(ray).map(|(_, point)| point)
    }

    fn metrics(&self, state: &State, _: &Params) -> Metrics {
        let row = self.sample(state.step, &self.unpack(state));
        let mut metrics: Metrics = self
            .outline
            .series
            .iter()
            .zip(&row[1..])
            .map(|(series, value)| (series.name.clone(), json!(value)))
            .collect();
        let iterations = match &self.solver {
            Solver::Chebyshev(chebyshev) => Some(chebyshev.factors.len() + 1),
            Solver::Direct { .. } => None,
        };
        metrics.extend([
            ("area".into(), json!(self.area)),
            ("triangles".into(), json!(self.outline.triangles.len())),
            ("diffusivity".into(), json!(self.diffusivity())),
            ("iterations".into(), json!(iterations)),
        ]);
        metrics
    }
}
