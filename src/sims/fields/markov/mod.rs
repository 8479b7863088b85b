//! A Markov chain on the k-nearest-neighbour graph: `u <- P u`, with `P_ij` proportional to `exp(-d_ij² / t)`.
//!
//! Each backend builds the graph for itself before its first step, and all find the same one.

mod cpu;
mod gpu;
mod validate;

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use serde_json::json;

use super::domain::Domain;
use super::evolving::{CpuLaw, Evolving, GpuLaw, Law, Paint, Schedule, Sheet, SheetBuffers};
use super::params::{POINTS, REFINE, SHAPE, SOURCE, SOURCE_TOOL, SPOT_RADIUS, param, with_loading};
use super::{load, simulation, spots};
use crate::geometry::{MOST_NEIGHBOURS, NeighbourTree};
use crate::gpu::{DeviceCache, Gpu};
use crate::model::{
    Case, FieldInfo, FieldKind, Metrics, Outline, ParamKind, ParamSpec, Params, Place, Scene, SimulationInfo, Task,
    Tool, Value, binding_shortfall, format_number,
};
use crate::numerics::Threads;
use crate::numerics::sliced::SlicedMatrix;

/// A weight is a whole number of these, of the point's own weight. Narrow weights leave less for a step to read.
const WEIGHT_STEPS: f32 = u16::MAX as f32;

const K: ParamSpec = ParamSpec {
    place: Place::Main,
    ..param(
        "k",
        "Neighbours",
        ParamKind::Count { min: 2, max: MOST_NEIGHBOURS as u64 },
        Value::Count(32),
        "How many nearest points a point averages over, itself included.",
    )
};
const T: ParamSpec = param(
    "t",
    "Kernel width, t",
    ParamKind::Automatic { min: 1e-30, max: 1e30 },
    Value::Auto,
    "In the file's units squared. With auto, a typical point's mean squared distance to its neighbours.",
);

const NOT_REFINED: ParamSpec =
    ParamSpec { place: Place::Hidden, help: "Does nothing here: the chain runs on the file's own points.", ..REFINE };

static PARAMS: [ParamSpec; 19] = with_loading(&[SHAPE, K, T, SOURCE, SPOT_RADIUS, POINTS, NOT_REFINED]);

static INFO: SimulationInfo = SimulationInfo {
    name: "markov",
    items: "points",
    item: "Point",
    params: &PARAMS,
    tools: &[
        Tool { is_default: true, ..Tool::painting("Paint", "Drag on the points to set them to 1.") },
        Tool::painting("Erase", "Drag to set them to 0."),
        SOURCE_TOOL,
    ],
    default_end: 100.0,
    default_pace: 10.0,
    cases: &[Case { name: "markov", run: validate::markov, takes_input: true }],
    ..super::INFO
};

simulation!(Markov, INFO, |scene: &Scene| 300.0 + 19.0 * scene.params.number(&K), build);

struct Chain {
    tree: NeighbourTree,
    /// Neighbours besides the point itself.
    others: usize,
    /// In units of the mesh squared.
    t: f64,
    /// File units per unit of the mesh.
    scale: f64,
    centres: Vec<usize>,
    /// `P` without its diagonal, once a CPU backend has built it.
    on_host: OnceLock<SlicedMatrix>,
    on_device: DeviceCache<Arc<gpu::Graph>>,
}

impl Chain {
    fn inverse_t(&self) -> f32 {
        (1.0 / self.t).min(f32::MAX.into()) as f32
    }
}

/// The median over a sample of the points.
fn usual_t(tree: &NeighbourTree, others: usize) -> f64 {
    const SAMPLES: usize = 256;
    const LEAST: f32 = 1e-18;
    let mean_square = |point| {
        tree.nearest(point, others).iter().map(|&other| tree.distance_squared(point, other as usize)).sum::<f32>()
            / others as f32
    };
    let mut means: Vec<f32> =
        (0..tree.points.len()).step_by(tree.points.len().div_ceil(SAMPLES)).map(mean_square).collect();
    means.sort_by(f32::total_cmp);
    means[means.len() / 2].max(LEAST).into()
}

/// A cloud's parts are not known without its graph, so its spots are spread by count, and land where the points are.
fn centres(domain: &Domain) -> Vec<usize> {
    const POINTS_PER_SPOT: usize = 500;
    const MOST_SPOTS: usize = 5;
    let (mesh, count) = (&domain.mended.mesh, domain.vertices().div_ceil(POINTS_PER_SPOT).min(MOST_SPOTS));
    if mesh.is_cloud() {
        return (0..count).map(|spot| (2 * spot + 1) * domain.vertices() / (2 * count)).collect();
    }
    spots::spread_centres(domain, &load::on_largest_part(mesh, &mesh.parts()))
}

fn build(scene: &Scene, task: &Task) -> Result<Evolving> {
    let mut scene = scene.clone();
    if scene.input.is_none() {
        scene.set(POINTS.key, "true")?;
    }
    let mended = load::load(&scene, task)?;
    task.begin("Boxing the points")?;
    let (tree, scale, points) = (NeighbourTree::new(&mended.mesh.positions), mended.scale, mended.mesh.positions.len());
    let others = (scene.params.number(&K) as usize).min(points) - 1;
    let t = scene.params.chosen(&T).map_or_else(|| usual_t(&tree, others), |t| t / (scale * scale));
    task.begin("Placing the spots")?;
    let domain = Domain::new(mended, &scene);
    let mut outline = Outline {
        work: Some((points * (others + 1)) as f64),
        step_time: 1.0,
        has_unitless_time: true,
        // A finer cloud takes more steps to spread as far.
        pace_factor: Some((points as f64 / super::INFO.default_size as f64).max(0.2)),
        fields: vec![FieldInfo { name: "u", label: "Value", unit: "", kind: FieldKind::Radiant, range: [0.0, 1.0] }],
        notes: vec![
            format!("t is {} units². Time counts steps.", format_number(t * scale * scale)),
            "The points are sorted on the CPU as they load. The backend itself finds their neighbours.".to_owned(),
        ],
        ..Evolving::outline_on(&domain, "Value")
    };
    outline.param_places.extend(scene.input.is_none().then_some((POINTS.key, Place::Hidden)));
    let chain = Chain {
        tree,
        others,
        t,
        scale,
        centres: centres(&domain),
        on_host: OnceLock::new(),
        on_device: DeviceCache::default(),
    };
    Ok(Evolving {
        domain,
        law: Arc::new(chain),
        outline,
        paints: vec![Paint::loose(1.0), Paint::loose(0.0)],
        shares: vec![1.0 / points as f32; points],
        measure: points as f64,
        steps_per_sample: 10,
        schedule: Schedule::even(1.0),
    })
}

impl Law for Chain {
    fn start(&self, domain: &Domain, params: &Params) -> Sheet {
        let centres = domain.source(params).ok().flatten().map_or_else(|| self.centres.clone(), |source| vec![source]);
        let radius = (params.number(&SPOT_RADIUS) * domain.spacing * (domain.vertices() as f64).sqrt()) as f32;
        let positions = &domain.surface.positions;
        let gap = |position: &glam::Vec3| {
            centres.iter().map(|&centre| positions[centre].distance(*position)).fold(f32::INFINITY, f32::min)
        };
        Sheet::free(&[&positions
            .iter()
            .map(|position| spots::falloff(gap(position) / radius.max(f32::MIN_POSITIVE)))
            .collect::<Vec<_>>()])
    }

    fn on_cpu(self: Arc<Self>, threads: Threads) -> Box<dyn CpuLaw> {
        Box::new(cpu::OnCpu::new(self, threads))
    }

    fn on_gpu(self: Arc<Self>, gpu: &Gpu, sheet: &SheetBuffers) -> Result<Box<dyn GpuLaw>> {
        Ok(Box::new(gpu::OnGpu::new(&self, gpu, &sheet.values)?))
    }

    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        binding_shortfall(gpu, "the neighbours", gpu::entries(self) * size_of::<u32>(), self.tree.points.len())
    }

    fn metrics(&self) -> Metrics {
        Metrics::from_iter([
            ("k".into(), json!(self.others + 1)),
            ("t".into(), json!(self.t * self.scale * self.scale)),
        ])
    }
}
