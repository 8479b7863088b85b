//! A wired network, ready to be stepped.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::Vec3;

use super::analysis::{self, Chart};
use super::blueprint::{Blueprint, Group, Roster, Tune};
use super::engine::neuron::{Cell, FLOOR, LARGEST_CURRENT, SOURCE};
use super::engine::state::{Arrays, Display, History};
use super::engine::wiring::{Incoming, Wiring};
use super::engine::{self, Constants, CpuNetwork, DeviceWiring, GpuNetwork, Stream, Tuning};
use super::exports;
use super::outline::outline;
use super::params::{SETTLE, SYNAPSES, WATCH};
use crate::geometry::Ray;
use crate::gpu::{DeviceCache, Gpu};
use crate::model::{
    AS_STORED, Element, Frame, Hit, Layer, Metrics, Outline, Params, PointLook, Scene, Series, Setup, SideTable, State,
    Stepper, Trace, Value, Values, Verdict, usage,
};
use crate::numerics::Threads;
use crate::numerics::random::{below, threefry};
use crate::select::{Backend, Spiking, Workload};

/// About this many neurons, evenly spaced by number, appear in the raster.
const RASTER_NEURONS: usize = 100;
/// Seconds of the past that the selector averages the rate over.
const RECENT: f64 = 0.1;
/// How long a spike's flash takes to fade, in seconds of watching.
const FLASH_SECONDS: f64 = 0.25;
/// A flash is shorter where more than this share of the neurons would be lit at once.
const LIT_SHARE: f64 = 0.035;
/// A neuron's drawn radius, times the square root of their number.
const DRAWN_SIZE: f32 = 0.7;
const LARGEST_DRAWN_RADIUS: f32 = 0.016;
/// So many synapses are drawn, each while its source flashes.
const DRAWN_SYNAPSES: u32 = 1500;
const FINGERPRINT: &str = "table";

pub struct Network {
    pub wiring: Wiring,
    /// Where synapses learn.
    pub incoming: Option<Incoming>,
    pub on_device: DeviceCache<Arc<DeviceWiring>>,
    pub groups: Vec<Group>,
    pub roster: Option<Roster>,
    /// All but what the live parameters set.
    pub fixed: Constants,
    pub step_seconds: f64,
    pub shortest_interval: u64,
    pub usual_rate: f64,
    pub display: Display,
    /// For each neuron: four floats of position, and its population.
    pub positions: Arc<Vec<f32>>,
    pub populations: Arc<Vec<f32>>,
    links: Arc<Vec<f32>>,
    /// Whether `watch` is a number even where there are ids, as in a scene of format 1.
    watches_by_number: bool,
    tune: Tune,
    first_cells: Vec<Cell>,
    outline: Outline,
}

/// Eight floats for each of a random sample of the synapses.
fn sample_links(wiring: &Wiring, positions: &[Vec3]) -> Vec<f32> {
    let synapses = wiring.words.len() as u32;
    let link = |draw: u32| {
        let synapse = below(threefry(Stream::Places.key(0), [draw, 0])[0], synapses);
        let (source, target) = (
            wiring.starts.partition_point(|&start| start <= synapse) - 1,
            wiring.packing.target(wiring.words[synapse as usize]),
        );
        [positions[source].extend(source as f32), positions[target as usize].extend(0.0)].map(Into::<[f32; 4]>::into)
    };
    (0..DRAWN_SYNAPSES.min(synapses).min(positions.len() as u32)).flat_map(link).flatten().collect()
}

impl Network {
    pub fn new(mut blueprint: Blueprint, scene: &Scene) -> Self {
        let (packing, learning) = (blueprint.wiring.packing, (blueprint.tune)(&scene.params).learning);
        let fixed = Constants {
            learning,
            drive_key: Stream::Drive.key(scene.seed),
            neurons: blueprint.cells.len() as u32,
            slots: packing.longest_delay,
            channels: 1 + u32::from(blueprint.has_two_currents),
            shortest_delay: packing.shortest_delay,
            target_bits: packing.target_bits,
            delay_bits: packing.delay_bits,
            has_own_weights: (!blueprint.wiring.own_weights.is_empty()).into(),
            settle_steps: 0,
            watched: 0,
            delivers: 1,
        };
        let outline = outline(&mut blueprint, scene, fixed.learns());
        let Blueprint {
            groups,
            wiring,
            tune,
            cells,
            positions,
            roster,
            step_seconds,
            shortest_interval,
            usual_rate,
            potential_unit,
            ..
        } = blueprint;
        let by_group =
            groups.iter().enumerate().flat_map(|(index, group)| std::iter::repeat_n(index as f32, group.neurons));
        let listed =
            roster.as_ref().map(|roster| roster.populations.iter().map(|&population| population as f32).collect());
        let flash_steps = ((FLASH_SECONDS * scene.pace).min(LIT_SHARE / usual_rate) / step_seconds).max(1.0) as f32;
        Self {
            incoming: fixed.learns().then(|| wiring.incoming()),
            on_device: DeviceCache::default(),
            display: Display {
                per_potential: 1.0 / potential_unit.1 as f32,
                flash_steps,
                step_seconds: step_seconds as f32,
            },
            links: Arc::new(sample_links(&wiring, &positions)),
            positions: Arc::new(positions.iter().flat_map(|position| position.extend(0.0).to_array()).collect()),

            populations: Arc::new(listed.unwrap_or_else(|| by_group.collect())),
            first_cells: cells,
            watches_by_number: scene.params.is_on(&AS_STORED),
            wiring,
            groups,
            roster,
            fixed,
            step_seconds,
            shortest_interval,
            usual_rate,
            tune,
            outline,
        }
    }

    pub fn tuned(&self, params: &Params) -> (Constants, Tuning) {
        let mut tuning = (self.tune)(params);
        let mut end = 0;
        for (population, group) in tuning.populations.iter_mut().zip(&self.groups) {
            end += group.neurons as u32;
            population.end = end;
        }
        let sources = tuning
            .populations
            .iter()
            .take_while(|population| population.kind == SOURCE)
            .last()
            .map_or(0, |last| last.end);
        let constants = Constants {
            learning: tuning.learning,
            settle_steps: (params.number(&SETTLE) / self.step_seconds).round() as u32,
            watched: self.watched(params).ok().flatten().unwrap_or(sources).min(end - 1),
            delivers: params.is_on(&SYNAPSES).into(),
            ..self.fixed
        };
        (constants, tuning)
    }

    /// The neuron that `watch` names, unless it is `auto`.
    fn watched(&self, params: &Params) -> Result<Option<u32>> {
        let watch = params.get(&WATCH);
        if watch == Value::Auto {
            return Ok(None);
        }
        let text = watch.to_string();
        let as_number = |text: &str| text.parse::<u32>().ok().filter(|number| (*number as usize) < self.outline.size);
        let Some(Roster { names, .. }) = &self.roster else {
            let last = self.outline.size - 1;
            let problem = || usage(format!("watch {text} is not a neuron; this network has neurons 0 to {last}"));
            return as_number(&text).map(Some).ok_or_else(problem);
        };
        let by_id = names.iter().position(|name| *name == text).map(|neuron| neuron as u32);
        // Tandem's own number serves only where it cannot be taken for an id.
        let by_number = as_number(&text)
            .filter(|_| self.watches_by_number || names.iter().all(|name| name.parse::<u32>().is_err()));
        let found = if self.watches_by_number { by_number.or(by_id) } else { by_id.or(by_number) };
        let problem = || {
            usage(format!(
                "watch {text} is not a neuron's id; the ids run from {} to {}",
                names[0],
                names[names.len() - 1]
            ))
        };
        found.map(Some).ok_or_else(problem)
    }

    pub fn seconds(&self, steps: u64) -> f64 {
        steps as f64 / (1.0 / self.step_seconds).round()
    }

    /// The spikes of neurons whose number is a multiple of this are reported as events.
    pub fn event_stride(&self, all_events: bool) -> u32 {
        if all_events { 1 } else { self.outline.size.div_ceil(RASTER_NEURONS) as u32 }
    }

    /// The row of the series for the step that ended at `step`.
    pub fn row(&self, step: u64, spikes: usize, potential: i32) -> Vec<f64> {
        let voltage = potential as f32 * self.display.per_potential;
        vec![self.seconds(step), spikes as f64 / self.seconds(self.outline.size as u64), voltage.into()]
    }

    fn fingerprint(&self) -> [u32; 2] {
        bytemuck::cast(self.roster.as_ref().map_or(0, |roster| roster.fingerprint))
    }

    pub fn pack(&self, step: u64, arrays: Arrays) -> State {
        arrays.pack(State::new(step, self.seconds(step))).with(FINGERPRINT, &self.fingerprint())
    }

    pub fn frame(&self, changing: [Values; 3]) -> Frame {
        let shared = |values: &Arc<Vec<f32>>| Values::Host(Arc::clone(values));
        let neurons = Layer::Points {
            positions: shared(&self.positions),
            count: self.outline.size,
            radius: self.drawn_radius(),
            look: PointLook::Glow,
        };
        let links = Layer::Links { links: shared(&self.links), count: self.links.len() / 8 };
        Frame {
            layers: vec![neurons, links],
            fields: changing.into_iter().chain([shared(&self.populations)]).collect(),
            ..Frame::default()
        }
    }

    fn drawn_radius(&self) -> f32 {
        (DRAWN_SIZE / (self.outline.size as f32).sqrt()).min(LARGEST_DRAWN_RADIUS)
    }

    pub fn position(&self, neuron: usize) -> Vec3 {
        Vec3::from_slice(&self.positions[4 * neuron..])
    }
}

impl Setup for Network {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn initial_state(&self, _: &Params) -> State {
        let (histories, ring) =
            (vec![History::default(); self.outline.size], vec![0; self.fixed.ring_depth() * self.outline.size]);
        let weights = if self.fixed.learns() { self.wiring.own_weights.as_slice() } else { &[] };
        self.pack(0, Arrays { cells: &self.first_cells, histories: &histories, ring: &ring, weights })
    }

    fn first_row(&self, initial: &State, params: &Params) -> Vec<f64> {
        let watched = self.tuned(params).0.watched;
        self.row(0, 0, Arrays::of(initial).cells[watched as usize].potential)
    }

    fn check_state(&self, state: &State) -> Result<()> {
        ensure!(state.array::<u32>(FINGERPRINT) == self.fingerprint(), "its wiring has changed since it was saved");
        let is_possible = |cell: &Cell| (FLOOR..=LARGEST_CURRENT).contains(&cell.potential);
        ensure!(Arrays::of(state).cells.iter().all(is_possible), "a neuron is in a state that cannot occur");
        Ok(())
    }

    fn check_params(&self, params: &Params) -> Result<()> {
        self.watched(params).map(drop)
    }

    fn workload(&self, series: &Series) -> Workload {
        let now = series.rows().last().map_or(0.0, |row| row[0]);
        let recent = series.after(now - RECENT);
        let rate = if now < RECENT {
            self.usual_rate
        } else {
            recent.iter().map(|row| row[1]).sum::<f64>() / recent.len() as f64
        };
        let steps_per_ms = 1e-3 / self.step_seconds;
        Workload::Spiking(Spiking {
            neurons: self.outline.size as u64,
            synapses: self.wiring.words.len() as u64,
            firing_rate: rate / 1e3,
            steps_per_ms,
            dispatches_per_ms: 2.0 * steps_per_ms / f64::from(self.fixed.window()),
        })
    }

    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        engine::gpu_obstacle(self, gpu)
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        Box::new(CpuNetwork::new(self, Threads::pool_if(backend == Backend::Parallel), state, params))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuNetwork::new(self, gpu, state, params)?))
    }

    fn element(&self, state: &State, _: &Params, index: usize) -> Element {
        let Arrays { cells, histories, .. } = Arrays::of(state);
        let mut values = self.display.fields(cells[index].potential, &histories[index], state.step).to_vec();
        values.push(self.populations[index]);
        Element { position: self.position(index).as_dvec3(), drawn_at: self.position(index), values }
    }

    fn name_of(&self, index: usize) -> Option<&str> {
        self.roster.as_ref().map(|roster| roster.names[index].as_str())
    }

    fn element_as_value(&self, index: usize) -> String {
        self.name_of(index).filter(|_| !self.watches_by_number).map_or_else(|| index.to_string(), str::to_owned)
    }

    fn verdict(&self, state: &State) -> Verdict {
        let clamped = Arrays::of(state).cells.iter().filter(|cell| cell.clamps > 0).count();
        let warning = (clamped > 0).then(|| {
            format!(
                "{clamped} neurons have met the limit of -250 mV or of 268 mV a step, and lost input; lower the weights"
            )
        });
        Verdict { warnings: Vec::from_iter(warning), ..Verdict::default() }
    }

    fn side_tables<'a>(&'a self, state: &'a State, params: &Params) -> Vec<SideTable<'a>> {
        exports::tables(self, state, params)
    }

    fn pick(&self, _: &State, _: &Params, ray: Ray) -> Option<Hit> {
        let centres = (0..self.outline.size).map(|neuron| self.position(neuron));
        ray.hit_spheres(centres, 2.0 * self.drawn_radius()).map(|(element, point)| Hit { element, point })
    }

    fn tool_target(&self, ray: Ray) -> Option<Vec3> {
        ray.middle_in_box(self.outline.bounds.min, self.outline.bounds.max)
    }

    fn event_count(&self, state: &State) -> u64 {
        Arrays::of(state).histories.iter().map(|history| u64::from(history.spikes)).sum()
    }

    fn chart(&self, index: usize, state: &State, series: &Series, params: &Params) -> Vec<Trace> {
        let chart = Chart::ALL[index];
        vec![Trace { label: "", stroke: chart.stroke(), points: chart.points(self, state, series, params) }]
    }

    fn readings(&self, state: &State, real_time_ratio: Option<f64>) -> Vec<String> {
        analysis::readings(self, state, real_time_ratio)
    }

    fn metrics(&self, state: &State, params: &Params) -> Metrics {
        analysis::metrics(self, state, params)
    }
}
