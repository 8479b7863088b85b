//! A network as the rest of Tandem sees it: its steppers, its results, and picking.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::Vec3;

use super::analysis::{self, Chart};
use super::engine::cpu::CpuNetwork;
use super::engine::gpu::{self, GpuNetwork};
use super::engine::network::Network;
use super::engine::network_spec::NetworkSpec;
use super::engine::neuron::{MAX_CURRENT, MIN_POTENTIAL, Neuron};
use super::engine::state::NetworkState;
use super::exports;
use super::outline::outline;
use crate::geometry::Ray;
use crate::gpu::Gpu;
use crate::model::{
    Element, Fingerprint, Hit, Metrics, Outline, Params, Restore, Scene, Series, Setup, SideTable, State, Stepper,
    Trace, Verdict,
};
use crate::numerics::Threads;
use crate::select::{Backend, Spiking, Workload};

/// The workload takes the mean rate over this many of the latest seconds.
const RATE_WINDOW_SECONDS: f64 = 0.1;

pub struct NetworkSetup {
    pub network: Arc<Network>,
    outline: Outline,
}

impl NetworkSetup {
    pub fn new(spec: NetworkSpec, scene: &Scene) -> Self {
        let outline = outline(&spec, scene);
        Self { network: Arc::new(Network::new(spec, scene)), outline }
    }

    /// The neurons' mean rate of late, in Hz.
    fn recent_rate(&self, series: &Series) -> f64 {
        let now = series.rows().last().map_or(0.0, |row| row[0]);
        if now < RATE_WINDOW_SECONDS {
            return self.network.typical_rate;
        }
        let recent = series.after(now - RATE_WINDOW_SECONDS);
        recent.iter().map(|row| row[1]).sum::<f64>() / recent.len() as f64
    }
}

impl Setup for NetworkSetup {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn initial_state(&self, _: &Params) -> State {
        self.network.initial_state()
    }

    fn first_row(&self, initial: &State, params: &Params) -> Vec<f64> {
        let watched = self.network.constants(params).watched_neuron;
        self.network.series_row(0, 0, NetworkState::of(initial).neurons[watched as usize].potential)
    }

    fn restore(&self) -> &dyn Restore {
        self
    }

    fn check_params(&self, params: &Params) -> Result<()> {
        self.network.watched_neuron(params)?;
        Ok(())
    }

    fn workload(&self, series: &Series) -> Workload {
        let network = &self.network;
        let steps_per_ms = 1e-3 / network.step_seconds;
        Workload::Spiking(Spiking {
            neurons: network.neurons() as u64,
            synapses: network.wiring.synapses.len() as u64,
            firing_rate: self.recent_rate(series) / 1e3,
            steps_per_ms,
            dispatches_per_ms: 2.0 * steps_per_ms / f64::from(network.base_constants.window_steps()),
        })
    }

    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        gpu::unavailable_reason(&self.network, gpu)
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        let threads = Threads::pool_if(backend == Backend::Parallel);
        Box::new(CpuNetwork::new(Arc::clone(&self.network), threads, state, params))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuNetwork::new(Arc::clone(&self.network), gpu, state, params)?))
    }

    fn element(&self, state: &State, _: &Params, index: usize) -> Element {
        let network = &self.network;
        let NetworkState { neurons, spike_stats, .. } = NetworkState::of(state);
        let mut values =
            network.field_scales.fields(neurons[index].potential, &spike_stats[index], state.step).to_vec();
        values.push(network.population_field[index]);
        Element { position: network.position(index).as_dvec3(), drawn_at: network.position(index), values }
    }

    fn name_of(&self, index: usize) -> Option<&str> {
        self.network.labels.as_ref().map(|labels| labels.ids[index].as_str())
    }

    fn element_as_value(&self, index: usize) -> String {
        match self.name_of(index) {
            Some(id) if !self.network.watches_by_index => id.to_owned(),
            _ => index.to_string(),
        }
    }

    fn verdict(&self, state: &State) -> Verdict {
        let mut verdict = Verdict::default();
        let clamped = NetworkState::of(state).neurons.iter().filter(|neuron| neuron.clamps > 0).count();
        if clamped > 0 {
            verdict.warnings.push(format!(
                "{clamped} neurons have met the limit of -250 mV or of 268 mV a step, and lost input; lower the weights"
            ));
        }
        verdict
    }

    fn side_tables<'a>(&'a self, state: &'a State, params: &Params) -> Vec<SideTable<'a>> {
        exports::tables(&self.network, state, params)
    }

    fn pick(&self, _: &State, _: &Params, ray: Ray) -> Option<Hit> {
        let centres = (0..self.network.neurons()).map(|neuron| self.network.position(neuron));
        ray.hit_spheres(centres, 2.0 * self.network.drawn_radius()).map(|(element, point)| Hit { element, point })
    }

    fn tool_target(&self, ray: Ray) -> Option<Vec3> {
        ray.middle_in_box(self.outline.bounds.min, self.outline.bounds.max)
    }

    fn event_count(&self, state: &State) -> u64 {
        analysis::total_spikes(NetworkState::of(state).spike_stats)
    }

    fn chart(&self, index: usize, state: &State, series: &Series, params: &Params) -> Vec<Trace> {
        let chart = Chart::ALL[index];
        vec![Trace { label: "", stroke: chart.stroke(), points: chart.points(&self.network, state, series, params) }]
    }

    fn readings(&self, state: &State, real_time_ratio: Option<f64>) -> Vec<String> {
        analysis::readings(&self.network, state, real_time_ratio)
    }

    fn metrics(&self, state: &State, params: &Params) -> Metrics {
        analysis::metrics(&self.network, state, params)
    }
}

impl Restore for NetworkSetup {
    fn fingerprints(&self) -> Vec<Fingerprint> {
        vec![self.network.fingerprint()]
    }

    fn check_state(&self, state: &State) -> Result<()> {
        let is_reachable = |neuron: &Neuron| (MIN_POTENTIAL..=MAX_CURRENT).contains(&neuron.potential);
        ensure!(NetworkState::of(state).neurons.iter().all(is_reachable), "a neuron is in a state that cannot occur");
        Ok(())
    }
}
