//! A network as a set-up: its description and its steppers.

use std::sync::Arc;

use anyhow::Result;

use super::built::BuiltNetwork;
use super::description::with_experiment;
use super::engine::cpu::CpuNetwork;
use super::engine::experiment::Experiment;
use super::engine::gpu::{self, GpuNetwork};
use super::engine::network::Network;
use super::engine::network_spec::NetworkSpec;
use super::experiment::{Designed, Plan};
use super::models::memory::later_trial_bytes;
use crate::gpu::Gpu;
use crate::memory::check_headroom;
use crate::model::{
    Analysis, ExperimentEntry, Experiments, FieldWriter, Interaction, Params, Restore, Results, Role, RunDescription,
    Scene, Series, Setup, State, Stepper, Task,
};
use crate::numerics::Threads;
use crate::select::{Backend, Spiking, Workload, format_count};

/// The workload takes the mean rate over this many of the latest seconds.
const RATE_WINDOW_SECONDS: f64 = 0.1;

pub struct NetworkSetup {
    pub experiment: Arc<Experiment>,
    pub entries: Vec<ExperimentEntry>,
    /// What the experiment does to each neuron. Empty if it does nothing.
    pub roles: Vec<Role>,
    takes_experiments: bool,
    description: RunDescription,
    /// Held so that another experiment on the same network need not build it again.
    built: Arc<BuiltNetwork>,
}

impl NetworkSetup {
    /// A network that takes no experiment.
    pub fn new(spec: NetworkSpec, scene: &Scene) -> Self {
        let built = BuiltNetwork::new(spec, scene);
        Self {
            experiment: Arc::new(Experiment::new(Arc::clone(&built.network), Default::default())),
            entries: Vec::new(),
            roles: Vec::new(),
            takes_experiments: false,
            description: built.description.clone(),
            built,
        }
    }

    /// A network with the experiment of `plan`. `automatic_eta` is what `eta` stands for while it is `auto`.
    pub fn with_plan(
        built: Arc<BuiltNetwork>,
        plan: &Plan,
        scene: &Scene,
        automatic_eta: f64,
        task: &Task,
    ) -> Result<Self> {
        let Designed { design, entries, roles, warnings } =
            Designed::new(plan, &built.network, scene, automatic_eta, task)?;
        let experiment = Experiment::new(Arc::clone(&built.network), design);
        let (_, coefficients) = experiment.constants_and_coefficients(&scene.params);
        let is_quiet = experiment.is_quiet(&coefficients);
        let mut description = with_experiment(&built.description, &experiment, is_quiet);
        description.input.warnings.extend(warnings);

        let later_trials = experiment.all_trials().len() - 1;
        if later_trials > 0 {
            let bytes = later_trials as f64 * later_trial_bytes(&built.network, is_quiet);
            let request = format!("{} trials of {} neurons", later_trials + 1, format_count(description.size as u64));
            check_headroom(
                &format!("running {request}"),
                bytes,
                "use fewer trials, and repeat the run with other seeds",
            )?;
            description.cost.bytes_needed = Some(description.bytes_needed(scene) + bytes);
        }
        Ok(Self { experiment: Arc::new(experiment), entries, roles, takes_experiments: true, description, built })
    }

    pub fn network(&self) -> &Network {
        &self.built.network
    }

    pub fn role(&self, neuron: usize) -> Role {
        self.roles.get(neuron).copied().unwrap_or_default()
    }

    /// The neurons' mean rate of late, in Hz.
    fn recent_rate(&self, series: &Series) -> f64 {
        let now = series.rows().last().map_or(0.0, |row| row[0]);
        if now < RATE_WINDOW_SECONDS {
            return self.network().typical_rate;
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
        self.experiment.initial_state()
    }

    fn check_params(&self, params: &Params) -> Result<()> {
        self.network().watched_neuron(params)?;
        Ok(())
    }

    fn workload(&self, series: &Series) -> Workload {
        let network = self.network();
        let trials = self.experiment.all_trials().len();
        let steps_per_ms = 1e-3 / network.step_seconds;
        Workload::Spiking(Spiking {
            neurons: (trials * network.neurons()) as u64,
            synapses: (trials * network.wiring.synapses.len()) as u64,
            firing_rate: self.recent_rate(series) / 1e3,
            steps_per_ms,
            dispatches_per_ms: 2.0 * trials as f64 * steps_per_ms / f64::from(network.base_constants.window_steps()),
        })
    }

    fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String> {
        gpu::unavailable_reason(&self.experiment, gpu)
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        let threads = Threads::pool_if(backend == Backend::Parallel);
        Box::new(CpuNetwork::new(Arc::clone(&self.experiment), threads, state, params))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuNetwork::new(Arc::clone(&self.experiment), gpu, state, params)?))
    }

    fn field_writer(&self) -> Option<&dyn FieldWriter> {
        Some(self)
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

    fn experiments(&self) -> Option<&dyn Experiments> {
        self.takes_experiments.then_some(self)
    }

    fn restore(&self) -> &dyn Restore {
        self
    }
}
