//! The set-up of a field that is stepped in time.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::Vec3;
use serde_json::json;

use super::brush::{Dab, Paint};
use super::clock::{Clock, Schedule};
use super::cpu::CpuField;
use super::gpu::GpuField;
use super::{Law, Sheet};
use crate::geometry::Ray;
use crate::gpu::Gpu;
use crate::model::{
    Action, Bounds, BrushDab, Element, Frame, Hit, Metrics, Outline, Params, Plot, PlotKind, Series, SeriesInfo, Setup,
    Span, State, Stepper, Values,
};
use crate::numerics::Threads;
use crate::numerics::sliced::{SLICE_ROWS, Slice, sliced};
use crate::select::{Backend, Workload};
use crate::sims::fields::domain::Domain;

const FREE: &str = "free";
/// Checkpoints of format 1 lack this array.
const REMAINDERS: &str = "remainders";
/// Where values are more than this many times their range, exports give them with their remainders.
const MAX_PLAIN_OFFSET: f64 = 4.0;
/// Those exports have this many digits of the range.
const PRECISE_DIGITS: i32 = 7;
/// A dab's radius is at least so many times its distance from the nearest vertex, which then lies in its core.
const MIN_RADIUS_OVER_GAP: f32 = 1.5;
/// A dab may lie this far outside the model's box, in the model's radii, since a coarser mesh has a smaller box.
const MAX_DAB_OVERHANG: f32 = 0.5;

pub struct Evolving {
    pub domain: Domain,
    pub law: Arc<dyn Law>,
    /// Its fields are the species.
    pub outline: Outline,
    /// For each of the tools that are dragged. They come first.
    pub paints: Vec<Paint>,
    /// Each vertex's weight in the mean.
    pub shares: Vec<f32>,
    /// The total over the mean.
    pub measure: f64,
    pub steps_per_sample: u64,
    pub schedule: Schedule,
}

impl Evolving {
    /// The domain's outline, with the series of the first species and their plot.
    pub fn outline_on(domain: &Domain, title: &'static str) -> Outline {
        let series = [("total", "Total"), ("mean", "Mean"), ("max", "Highest"), ("min", "Lowest")];
        Outline {
            series: series.map(|(name, label)| SeriesInfo::new(name, label)).into(),
            plots: vec![Plot { title, kind: PlotKind::lines(vec![2, 1, 3]), span: Span::Whole }],
            ..domain.outline()
        }
    }

    pub fn shares_of(mass: &[f64]) -> Vec<f32> {
        let area: f64 = mass.iter().sum();
        mass.iter().map(|mass| (mass / area) as f32).collect()
    }

    /// Rows from one species to the next.
    pub(super) fn stride(&self) -> usize {
        self.outline.size.next_multiple_of(SLICE_ROWS)
    }

    /// The state's array for each block of a sheet's values.
    pub(super) fn blocks(&self) -> Vec<&'static str> {
        self.outline.fields.iter().map(|field| field.name).chain(self.law.reference().map(|_| REMAINDERS)).collect()
    }

    /// Where the first species' remainders start in a sheet, if it has any.
    pub(super) fn first_remainder(&self) -> Option<usize> {
        self.law.reference().map(|_| self.stride())
    }

    /// A vertex that is left out holds 0.
    pub(super) fn pack(&self, clock: Clock, values: &[f32], free: &[f32], at_last_step: Option<&[f32]>) -> State {
        let mut state = clock
            .store(self.domain.state(clock.step, clock.reported_time()))
            .with(FREE, &self.domain.in_file_order(free, 1.0));
        if let Some(fingerprint) = self.law.start_fingerprint() {
            state = state.with(State::START_FINGERPRINT, &[fingerprint]);
        }
        if let Some(at_last_step) = at_last_step {
            let blocks = at_last_step.chunks(self.stride());
            let by_file: Vec<f32> = blocks.flat_map(|block| self.domain.in_file_order(block, 0.0)).collect();
            state = state.with(State::AT_LAST_STEP, &by_file);
        }
        let blocks = self.blocks().into_iter().zip(values.chunks(self.stride()));
        // A vertex that is left out stays at the ambient value, where the law has one.
        let left_out = self.law.reference().into_iter().chain(std::iter::repeat(0.0));
        blocks.zip(left_out).fold(state, |state, ((name, values), left_out)| {
            state.with(name, &self.domain.in_file_order(values, left_out))
        })
    }

    pub(super) fn unpack(&self, state: &State) -> Sheet {
        let array = |name: &str| sliced(self.domain.in_mesh_order(state.array(name)));
        let blocks = self.blocks();
        Sheet { values: blocks.iter().flat_map(|name| array(name)).collect(), free: array(FREE).repeat(blocks.len()) }
    }

    /// The values that a state between two steps goes on from.
    pub(super) fn unpack_last_step(&self, state: &State) -> Option<Vec<Slice>> {
        let blocks = state.array::<f32>(State::AT_LAST_STEP).chunks(self.outline.elements);
        let at_last_step = blocks.flat_map(|block| sliced(self.domain.in_mesh_order(block))).collect();
        state.is_between_steps().then_some(at_last_step)
    }

    /// From the mean, the highest and the lowest value, each less the law's reference.
    pub(super) fn row(&self, time: f64, differences: [f64; 3]) -> Vec<f64> {
        let [mean, highest, lowest] =
            differences.map(|difference| difference + f64::from(self.law.reference().unwrap_or(0.0)));
        vec![time, mean * self.measure, mean, highest, lowest]
    }

    /// `fields/measure.wgsl` is the twin.
    pub(super) fn sample(&self, time: f64, values: &[Slice]) -> Vec<f64> {
        let values = values.as_flattened();
        let reference = self.law.reference().unwrap_or(0.0);
        let remainders = self.first_remainder().map_or(&[][..], |first| &values[first..]);
        let mut mean = 0.0;
        let mut highest = f32::NEG_INFINITY;
        let mut lowest = f32::INFINITY;
        for (row, (&value, &share)) in values.iter().zip(&self.shares).enumerate() {
            let value = value - reference + remainders.get(row).unwrap_or(&0.0);
            mean += f64::from(value * share);
            highest = if value > highest { value } else { highest };
            lowest = if value < lowest { value } else { lowest };
        }
        self.row(time, [mean, highest.into(), lowest.into()])
    }

    /// A dab as the steppers paint it. It covers a vertex however coarse the mesh.
    pub(super) fn placed(&self, dab: &BrushDab) -> Dab {
        let Paint { values, holds } = self.paints[dab.tool];
        let centre = self.domain.drawn_point(dab.centre);
        let radius = (dab.radius / self.domain.mended.scale) as f32;
        Dab {
            centre,
            radius: radius.max(MIN_RADIUS_OVER_GAP * self.domain.distance_to_vertex(centre)),
            values: values.into(),
            freedom: (!holds).into(),
            species: self.blocks().len() as u32,
        }
    }

    pub(super) fn frame(&self, fields: Vec<Values>) -> Frame {
        Frame { layers: vec![self.domain.layer()], fields, ..Frame::default() }
    }
}

/// NaN or infinity in a row of the series.
pub(super) fn fault(rows: &[Vec<f64>]) -> Option<&'static str> {
    rows.iter()
        .flatten()
        .any(|value| !value.is_finite())
        .then_some("the field blew up; move the rates back towards their defaults")
}

impl Setup for Evolving {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn initial_state(&self, params: &Params) -> State {
        let Sheet { values, free } = self.law.start(&self.domain, params);
        self.pack(Clock::new(self.schedule), values.as_flattened(), free.as_flattened(), None)
    }

    fn migrate(&self, state: &State) -> Option<State> {
        let lacks_remainders = self.law.reference().is_some() && !state.arrays.contains_key(REMAINDERS);
        lacks_remainders.then(|| state.clone().with(REMAINDERS, &vec![0f32; self.outline.elements]))
    }

    fn automatic(&self, key: &str, params: &Params) -> Option<f64> {
        self.law.automatic(key, params)
    }

    fn first_row(&self, initial: &State, _: &Params) -> Vec<f64> {
        self.sample(initial.time, &self.unpack(initial).values)
    }

    fn check_state(&self, state: &State) -> Result<()> {
        Clock::of(state, self.schedule).check()?;
        let values = self.blocks().len() * self.outline.elements;
        ensure!(
            !state.is_between_steps() || state.array::<f32>(State::AT_LAST_STEP).len() == values,
            "its values at the last step are not whole"
        );
        if let Some(saved) = state.arrays.get(State::START_FINGERPRINT) {
            let present = self.law.start_fingerprint().map(bytemuck::cast::<u64, [u32; 2]>);
            ensure!(
                present.is_some_and(|present| *saved == present),
                "the file of initial values has changed since it was saved"
            );
        }
        Ok(())
    }

    fn check_params(&self, params: &Params) -> Result<()> {
        self.domain.source(params).map(drop)
    }

    fn workload(&self, _: &Series) -> Workload {
        Workload::Diffusion { rows: self.outline.size as u64 }
    }

    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        self.law.gpu_obstacle(gpu)
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        Box::new(CpuField::new(self, Threads::pool_if(backend == Backend::Parallel), state, params))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuField::new(self, gpu, state, params)?))
    }

    fn element(&self, state: &State, _: &Params, index: usize) -> Element {
        self.domain.element(&self.outline, state, index)
    }

    fn precise_value(&self, state: &State, index: usize, field: usize) -> Option<f64> {
        let remainder = *state.array::<f32>(REMAINDERS).get(index).filter(|remainder| **remainder != 0.0)?;
        let field = &self.outline.fields[field];
        let [low, high] = field.range.map(f64::from);
        let value = f64::from(state.array::<f32>(field.name)[index]) + f64::from(remainder);
        let parts_per_unit = 10f64.powi(PRECISE_DIGITS - (high - low).log10().floor() as i32);
        (low.abs() > MAX_PLAIN_OFFSET * (high - low)).then(|| (value * parts_per_unit).round() / parts_per_unit)
    }

    fn pick(&self, _: &State, _: &Params, ray: Ray) -> Option<Hit> {
        self.domain.pick(ray)
    }

    fn tool_target(&self, ray: Ray) -> Option<Vec3> {
        self.domain.hit(ray).map(|(_, point)| point)
    }

    fn dab_of(&self, action: &Action) -> Option<BrushDab> {
        let (_, point) = self.domain.hit(action.ray)?;
        let radius = self.domain.to_seven_digits(f64::from(action.radius) * self.domain.mended.scale);
        Some(BrushDab { tool: action.tool, centre: self.domain.file_point(point), radius })
    }

    fn check_dab(&self, dab: &BrushDab) -> Result<()> {
        let Bounds { min, max, radius } = self.outline.bounds;
        let centre = self.domain.drawn_point(dab.centre);
        ensure!(
            centre.distance(centre.clamp(min, max)) <= MAX_DAB_OVERHANG * radius,
            "the paint at {} lies off the model; it was made for another mesh, or in other units",
            dab.centre
        );
        Ok(())
    }

    fn metrics(&self, state: &State, params: &Params) -> Metrics {
        let row = self.first_row(state, params);
        let series =
            self.outline.series.iter().zip(&row[1..]).map(|(series, value)| (series.name.clone(), json!(value)));
        series.chain([("triangles".into(), json!(self.outline.triangles.len()))]).chain(self.law.metrics()).collect()
    }
}
