//! The Markov chain as a scheme: its initial spots, and the transition matrix that each backend keeps.

use std::sync::Arc;

use anyhow::Result;
use glam::Vec3;
use serde_json::json;

use super::chain::MarkovChain;
use super::cpu::{CpuStep, SharedMatrix};
use super::gpu::{GpuStep, Graph, padded_entries};
use crate::gpu::{DeviceCache, Gpu};
use crate::model::{Metrics, Params, binding_shortfall};
use crate::numerics::Threads;
use crate::sims::fields::domain::Domain;
use crate::sims::fields::evolving::{CpuScheme, FieldBuffers, FieldData, GpuScheme, Scheme};
use crate::sims::fields::params::SPOT_RADIUS;
use crate::sims::fields::{load, spots};

const POINTS_PER_SPOT: usize = 500;
const MAX_CLOUD_SPOTS: usize = 5;

pub struct MarkovScheme {
    chain: Arc<MarkovChain>,
    /// File units per mesh unit.
    scale: f64,
    /// The centres of the spots where `source` is `auto`.
    default_centres: Vec<usize>,
    on_host: SharedMatrix,
    on_device: DeviceCache<Arc<Graph>>,
}

impl MarkovScheme {
    pub fn new(chain: MarkovChain, domain: &Domain) -> Self {
        Self {
            chain: Arc::new(chain),
            scale: domain.repaired.scale,
            default_centres: default_centres(domain),
            on_host: SharedMatrix::default(),
            on_device: DeviceCache::default(),
        }
    }
}

fn default_centres(domain: &Domain) -> Vec<usize> {
    let mesh = &domain.repaired.mesh;
    if !mesh.is_cloud() {
        return spots::farthest_point_centres(domain, &load::largest_component_mask(mesh, &mesh.component_labels()));
    }
    // A cloud's components are not known without its graph. Spots at evenly spaced indices land where most points are.
    let count = domain.vertices().div_ceil(POINTS_PER_SPOT).min(MAX_CLOUD_SPOTS);
    (0..count).map(|spot| (2 * spot + 1) * domain.vertices() / (2 * count)).collect()
}

impl Scheme for MarkovScheme {
    fn initial_data(&self, domain: &Domain, params: &Params) -> FieldData {
        let centres = match domain.checked_source(params) {
            Some(source) => vec![source],
            None => self.default_centres.clone(),
        };
        let radius = (params.get(SPOT_RADIUS) * domain.spacing * (domain.vertices() as f64).sqrt()) as f32;
        let positions = &domain.surface.positions;
        let value_at = |position: &Vec3| {
            let distances = centres.iter().map(|&centre| positions[centre].distance(*position));
            spots::falloff(distances.fold(f32::INFINITY, f32::min) / radius.max(f32::MIN_POSITIVE))
        };
        let values: Vec<f32> = positions.iter().map(value_at).collect();
        FieldData::from_species(&[&values])
    }

    fn on_cpu(self: Arc<Self>, threads: Threads) -> Box<dyn CpuScheme> {
        Box::new(CpuStep::new(Arc::clone(&self.chain), Arc::clone(&self.on_host), threads))
    }

    fn on_gpu(self: Arc<Self>, gpu: &Gpu, field: &FieldBuffers) -> Result<Box<dyn GpuScheme>> {
        let graph = self.on_device.get_or_upload(gpu, || Graph::new(&self.chain, gpu).map(Arc::new))?;
        Ok(Box::new(GpuStep::new(graph, self.chain.points(), gpu, &field.values)?))
    }

    fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String> {
        binding_shortfall(gpu, "the neighbours", padded_entries(&self.chain) * size_of::<u32>(), self.chain.points())
    }

    fn metrics(&self) -> Metrics {
        Metrics::from_iter([
            ("k".into(), json!(self.chain.neighbours + 1)),
            ("t".into(), json!(self.chain.t * self.scale * self.scale)),
        ])
    }
}
