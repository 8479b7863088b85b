//! The wired network.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::Vec3;

use super::cloud;
use super::cpu::CpuNetwork;
use super::gpu::{DeviceWiring, GpuNetwork};
use super::neuron::{
    Constants, DELAY_STEPS, FLOOR, MILLIVOLT, REFRACTORY_STEPS, STEPS_PER_SECOND, Stream, THRESHOLD, seconds,
};
use super::params::IN_DEGREE;
use super::state::{self, Cell, History};
use super::wiring::Wiring;
use crate::geometry::Ray;
use crate::gpu::{DeviceCache, Gpu};
use crate::model::{
    Bounds, Element, FieldInfo, FieldKind, Frame, Hit, Layer, Metrics, Outline, Params, Plot, PlotKind, PointLook,
    Scene, Series, SeriesInfo, Setup, Span, State, Stepper, Task, Values, binding_shortfall, usage,
};
use crate::numerics::Threads;
use crate::numerics::random::{below, threefry};
use crate::select::{Backend, Workload, grouped};

/// A spike is listed in 32 bits, four of which give its step within the window.
const MOST_NEURONS: u64 = 1 << 28;
/// About this many neurons, evenly spaced by number, appear in the raster.
const RASTER_NEURONS: usize = 100;
/// Seconds of the past that the plots show, and that the selector averages the rate over.
const RECENT: f64 = 0.1;
/// The rate that the selector assumes until the run is that old, in Hz.
const ASSUMED_RATE: f64 = 10.0;
/// A neuron's drawn radius, times the square root of their number.
const DRAWN_SIZE: f32 = 0.7;
const LARGEST_DRAWN_RADIUS: f32 = 0.03;

pub struct Network {
    pub wiring: Wiring,
    pub device_wiring: DeviceCache<DeviceWiring>,
    seed: u32,
    /// Four floats for each neuron.
    positions: Arc<Vec<f32>>,
    outline: Outline,
}

impl Network {
    pub fn new(scene: &Scene, task: &Task) -> Result<Self> {
        let in_degree = scene.params.number(&IN_DEGREE) as u64;
        if scene.size > MOST_NEURONS || scene.size * in_degree > u32::MAX.into() {
            let (neurons, synapses) = (grouped(MOST_NEURONS), grouped(u32::MAX.into()));
            return Err(usage(format!(
                "a network has at most {neurons} neurons and {synapses} synapses; lower size or in_degree"
            )));
        }
        task.begin("Wiring the network")?;
        Ok(Self::wired(Wiring::random(scene.size as usize, in_degree as usize, scene.seed, task)?, scene.seed))
    }

    pub fn wired(wiring: Wiring, seed: u32) -> Self {
        let cloud = cloud::positions(wiring.starts.len() - 1, seed);
        let positions = Arc::new(cloud.iter().flat_map(|position| position.extend(0.0).to_array()).collect());
        Self { outline: outline(&cloud, &wiring), wiring, device_wiring: DeviceCache::default(), seed, positions }
    }

    pub fn neurons(&self) -> usize {
        self.outline.size
    }

    pub fn constants(&self, params: &Params) -> Constants {
        Constants::new(self.neurons(), self.seed, params)
    }

    /// The spikes of neurons whose number is a multiple of this are reported as events.
    pub fn event_stride(&self, all_events: bool) -> u32 {
        if all_events { 1 } else { self.neurons().div_ceil(RASTER_NEURONS) as u32 }
    }

    /// The row of the series for the step that ended at `step` with so many spikes.
    pub fn row(&self, step: u64, spikes: usize) -> Vec<f64> {
        vec![seconds(step), spikes as f64 * STEPS_PER_SECOND / self.neurons() as f64]
    }

    pub fn frame(&self, fields: [Values; 3]) -> Frame {
        let (positions, count) = (Values::Host(Arc::clone(&self.positions)), self.neurons());
        let cloud = Layer::Points { positions, count, radius: self.drawn_radius(), look: PointLook::Glow };
        Frame { layers: vec![cloud], fields: fields.into(), ..Frame::default() }
    }

    fn drawn_radius(&self) -> f32 {
        (DRAWN_SIZE / (self.neurons() as f32).sqrt()).min(LARGEST_DRAWN_RADIUS)
    }

    fn position(&self, neuron: usize) -> Vec3 {
        Vec3::from_slice(&self.positions[4 * neuron..])
    }
}

fn outline(cloud: &[Vec3], wiring: &Wiring) -> Outline {
    let field = |name, label, unit, kind, highest| FieldInfo { name, label, unit, kind, range: [0.0, highest] };
    let rate = PlotKind::lines(vec![0]);
    Outline {
        size: cloud.len(),
        elements: cloud.len(),

        bounds: Bounds::around(cloud),
        step_time: seconds(1),
        fields: vec![
            field("activity", "Spike flash", "", FieldKind::Radiant, 1.0),
            field("voltage", "Potential", "mV", FieldKind::Sequential, (THRESHOLD / MILLIVOLT) as f32),
            field("rate", "Mean rate", "Hz", FieldKind::Sequential, 100.0),
        ],
        series: vec![SeriesInfo::new("rate_hz", "Rate")],
        plots: vec![
            Plot { title: "Spike raster, neuron", kind: PlotKind::Raster, span: Span::Last(RECENT) },
            Plot { title: "Population rate, Hz", kind: rate, span: Span::Last(RECENT) },
        ],
        notes: vec![format!(
            "{} synapses. The neurons' positions are only for show.",
            grouped(wiring.targets.len() as u64)
        )],
        ..Outline::default()
    }
}

impl Setup for Network {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    /// Potentials are uniform between rest and threshold.
    fn initial_state(&self, _: &Params) -> State {
        let cell = |neuron: usize| {
            let [word, _] = threefry(Stream::Potentials.key(self.seed), [neuron as u32, 0]);
            Cell { potential: below(word, THRESHOLD as u32) as i32, ..Cell::default() }
        };
        let cells: Vec<Cell> = (0..self.neurons()).map(cell).collect();
        state::pack(0, &cells, &vec![History::default(); cells.len()], &vec![0; DELAY_STEPS * cells.len()])
    }

    fn first_row(&self, _: &State, _: &Params) -> Vec<f64> {
        self.row(0, 0)
    }

    fn check_state(&self, state: &State) -> Result<()> {
        let is_possible =
            |cell: &Cell| (FLOOR..THRESHOLD).contains(&cell.potential) && cell.countdown <= REFRACTORY_STEPS;
        ensure!(state::cells(state).iter().all(is_possible), "a neuron is in a state that cannot occur");
        Ok(())
    }

    fn workload(&self, series: &Series) -> Workload {
        let now = series.rows().last().map_or(0.0, |row| row[0]);
        let recent = series.after(now - RECENT);
        let rate = if now < RECENT {
            ASSUMED_RATE
        } else {
            recent.iter().map(|row| row[1]).sum::<f64>() / recent.len() as f64
        };
        Workload::Spiking {
            neurons: self.neurons() as u64,
            synapses: self.wiring.targets.len() as u64,
            firing_rate: rate / 1e3,
        }
    }

    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        let neurons = self.neurons();
        binding_shortfall(gpu, "the synapses", size_of_val(self.wiring.targets.as_slice()), neurons).or_else(|| {
            binding_shortfall(gpu, "the spikes in flight", neurons * DELAY_STEPS * size_of::<i32>(), neurons)
        })
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        Box::new(CpuNetwork::new(self, Threads::pool_if(backend == Backend::Parallel), state, params))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuNetwork::new(self, gpu, state, params)?))
    }

    fn element(&self, state: &State, _: &Params, index: usize) -> Element {
        let values = state::fields(state::cells(state)[index].potential, &state::histories(state)[index], state.step);
        Element { position: self.position(index).as_dvec3(), drawn_at: self.position(index), values: values.into() }
    }

    fn pick(&self, _: &State, ray: Ray) -> Option<Hit> {
        let centres = (0..self.neurons()).map(|neuron| self.position(neuron));
        ray.hit_spheres(centres, 2.0 * self.drawn_radius()).map(|(element, point)| Hit { element, point })
    }

    fn event_count(&self, state: &State) -> u64 {
        state::histories(state).iter().map(|history| u64::from(history.spikes)).sum()
    }

    fn metrics(&self, state: &State, params: &Params) -> Metrics {
        let mut metrics = state::metrics(state, &self.constants(params));
        metrics.insert("synapses".into(), self.wiring.targets.len().into());
        metrics
    }
}
