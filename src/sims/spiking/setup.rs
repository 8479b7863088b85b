//! A network as a set-up: its description, its steppers, and the check of a saved state.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::description::description;
use super::engine::cpu::CpuNetwork;
use super::engine::gpu::{self, GpuNetwork};
use super::engine::network::Network;
use super::engine::network_spec::NetworkSpec;
use super::engine::neuron::{MAX_CURRENT, MIN_POTENTIAL, Neuron};
use super::engine::state::NetworkState;
use crate::gpu::Gpu;
use crate::model::{
    Analysis, Fingerprint, Interaction, Params, Restore, Results, RunDescription, Scene, Series, Setup, State, Stepper,
};
use crate::numerics::Threads;
use crate::select::{Backend, Spiking, Workload};

/// The workload takes the mean rate over this many of the latest seconds.
const RATE_WINDOW_SECONDS: f64 = 0.1;

pub struct NetworkSetup {
    pub network: Arc<Network>,
    description: RunDescription,
}

impl NetworkSetup {
    pub fn new(spec: NetworkSpec, scene: &Scene) -> Self {
        let description = description(&spec, scene);
        Self { network: Arc::new(Network::new(spec, scene)), description }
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
    fn description(&self) -> &RunDescription {
        &self.description
    }

    fn initial_state(&self, _: &Params) -> State {
        self.network.initial_state()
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

    fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String> {
        gpu::unavailable_reason(&self.network, gpu)
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        let threads = Threads::pool_if(backend == Backend::Parallel);
        Box::new(CpuNetwork::new(Arc::clone(&self.network), threads, state, params))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuNetwork::new(Arc::clone(&self.network), gpu, state, params)?))
    }

    fn results(&self) -> &dyn Results {
        self
    }

    fn analysis(&self) -> &dyn Analysis {
        self
    }

    fn interaction(&self) -> &dyn Interaction {
        self
    }

    fn restore(&self) -> &dyn Restore {
        self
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
