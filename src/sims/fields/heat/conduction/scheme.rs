//! Conduction as a scheme of an evolving field: how it starts, and what it hands to each backend.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use glam::Vec3;

use super::balance::Balance;
use super::cpu::CpuStep;
use super::gpu::{GpuStep, plan_iterations};
use super::system::System;
use crate::gpu::Gpu;
use crate::model::{LayoutExample, LayoutTable, Metrics, Params, binding_shortfall};
use crate::numerics::Threads;
use crate::numerics::multigrid::{CpuSolver, HELD_SHIFT};
use crate::numerics::sliced::{SLICE_ROWS, sliced};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::evolving::{CpuScheme, FieldBuffers, FieldData, Findings, GpuScheme, Sampling, Scheme};
use crate::sims::fields::heat::additions;
use crate::sims::fields::heat::body::Skin;
use crate::sims::fields::heat::initial::{InitialCondition, Start};

/// The error that filling a solid with its surface's starting temperatures may leave.
const FILLING_TOLERANCE: f64 = 1e-6;

pub struct ConductionScheme {
    pub system: System,
    /// For a solid, the temperature less the reference in each row before the first node's.
    pub vertices: Option<Sampling>,
    initial: InitialCondition,
    skin: Option<Skin>,
    balance: Balance,
    metrics: Metrics,
    /// The nodes that keep their starting temperature: those that are held, and those that nothing decides.
    fixed_nodes: Vec<usize>,
    /// The iterations that a GPU records. Only a GPU needs them, so they are counted when the first one does.
    gpu_iterations: OnceLock<Vec<usize>>,
}

impl ConductionScheme {
    pub fn new(
        system: System,
        initial: InitialCondition,
        mut skin: Option<Skin>,
        balance: Balance,
        metrics: Metrics,
        fixed_nodes: Vec<usize>,
    ) -> Self {
        let reference = initial.range[0] as f32;
        let vertices = skin.as_mut().map(|skin| Sampling::new(&std::mem::take(&mut skin.forms), reference, reference));
        Self { system, vertices, initial, skin, balance, metrics, fixed_nodes, gpu_iterations: OnceLock::new() }
    }

    pub fn reference(&self) -> f32 {
        self.initial.range[0] as f32
    }

    /// The temperature of each node: the smoothest field that has the `temperatures` of the vertices at their nodes.
    fn fill(&self, skin: &Skin, temperatures: &[f64]) -> Vec<f64> {
        let node_count = self.balance.body.network.rows();
        let base = temperatures[0];
        if temperatures.iter().all(|temperature| *temperature == base) {
            return vec![base; node_count];
        }

        let mut sums = vec![[0.0; 2]; node_count];
        for (&node, temperature) in skin.nodes.iter().zip(temperatures) {
            sums[node as usize][0] += temperature - base;
            sums[node as usize][1] += 1.0;
        }
        let known = sliced(sums.iter().map(|[sum, count]| (sum / count.max(1.0)) as f32));
        let is_known = |node: usize| sums.get(node).is_none_or(|[_, count]| *count > 0.0);

        let hierarchy = &self.system.hierarchy;
        let mut solver = CpuSolver::new(hierarchy, Threads::One);
        let [shift, rhs] = solver.inputs();
        for slice in 0..known.len() {
            for (lane, inflow) in hierarchy.matrix().inflow(slice, &known).into_iter().enumerate() {
                let is_known = is_known(slice * SLICE_ROWS + lane);
                shift[slice][lane] = if is_known { HELD_SHIFT } else { 0.0 };
                rhs[slice][lane] = if is_known { 0.0 } else { inflow };
            }
        }
        let failure = if solver.solve(hierarchy, FILLING_TOLERANCE, &|_| true).is_ok() { 0.0 } else { f64::NAN };
        let rises = known.as_flattened().iter().zip(solver.solution().as_flattened()).take(node_count);
        rises.map(|(known, filled)| base + f64::from(known + filled) + failure).collect()
    }

    /// An even field with the run's fixed nodes, on which the GPU's iterations are counted.
    fn trial_field(&self) -> FieldData {
        let first_row = self.system.first_row;
        let temperatures = vec![self.initial.range[0]; first_row + self.balance.body.network.rows()];
        FieldData::with_remainders(&temperatures, &Vec::from_iter(self.fixed_nodes.iter().map(|node| first_row + node)))
    }

    fn solid_data(&self, skin: &Skin, domain: &Domain, params: &Params) -> FieldData {
        let first_row = self.system.first_row;
        let Start { mut temperatures, kept } = self.initial.start(domain, skin.surface.as_ref(), params);
        let inside = self.fill(skin, &temperatures);
        for (vertex, temperature) in self.initial.held() {
            temperatures[vertex] = temperature;
        }
        temperatures.resize(first_row, temperatures[0]);
        temperatures.extend(inside);
        FieldData::with_remainders(
            &temperatures,
            &Vec::from_iter(kept.iter().map(|&vertex| first_row + skin.nodes[vertex] as usize)),
        )
    }
}

impl Scheme for ConductionScheme {
    fn initial_data(&self, domain: &Domain, params: &Params) -> FieldData {
        let mut data = match &self.skin {
            Some(skin) => self.solid_data(skin, domain, params),
            None => self.initial.surface_data(domain, &self.balance.body.network, params),
        };
        for node in self.fixed_nodes.iter().filter(|_| self.system.is_steady) {
            data.free.as_flattened_mut()[self.system.first_row + node] = 0.0;
        }
        data
    }

    fn on_cpu(self: Arc<Self>, threads: Threads) -> Box<dyn CpuScheme> {
        Box::new(CpuStep::new(self, threads))
    }

    fn on_gpu(self: Arc<Self>, gpu: &Gpu, field: &FieldBuffers) -> Result<Box<dyn GpuScheme>> {
        let iterations = match self.gpu_iterations.get() {
            Some(counted) => counted.clone(),
            None => plan_iterations(&self.system, &self.trial_field(), self.initial.range)?,
        };
        self.gpu_iterations.get_or_init(|| iterations.clone());
        Ok(Box::new(GpuStep::new(self, iterations, gpu, field)?))
    }

    fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String> {
        binding_shortfall(gpu, "the conductances", self.system.hierarchy.largest_buffer_bytes(), self.system.rows())
    }

    fn metrics(&self) -> Metrics {
        self.metrics.clone()
    }

    fn findings(&self, data: &FieldData, row: &[f64], _: &Params) -> Findings {
        let cell_width = self.skin.as_ref().map(|skin| skin.cell_width);
        let is_held_by_layout = |node: usize| self.skin.is_none() && self.initial.holders[node].is_some();
        self.balance.findings(data, self.system.first_row, row, cell_width, is_held_by_layout)
    }

    fn fault_message(&self) -> &'static str {
        "the solver did not converge on the GPU, or a temperature overflowed; use a CPU backend"
    }

    fn addition_at(&self, domain: &Domain, tool: usize, point: Vec3, is_on_cut: bool) -> Option<LayoutTable> {
        additions::addition_at(domain, tool, point, is_on_cut, self.balance.ambient)
    }

    fn layout_examples(&self, domain: &Domain) -> Vec<LayoutExample> {
        additions::examples(domain, self.balance.ambient)
    }

    fn reference_value(&self) -> Option<f32> {
        Some(self.reference())
    }

    fn stops_between_steps(&self) -> bool {
        !self.system.is_steady
    }

    fn initial_fingerprint(&self) -> Option<u64> {
        self.initial.fingerprint
    }
}
