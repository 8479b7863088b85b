//! What the steppers of an evolving field share: its domain and scheme, and how states and series rows are made.

use std::sync::Arc;

use super::brush::{Dab, Paint};
use super::clock::{Clock, Schedule};
use super::data::FieldData;
use super::scheme::Scheme;
use crate::model::{BrushDab, Frame, Outline, Plot, PlotKind, SeriesInfo, Span, State, Values};
use crate::numerics::sliced::{SLICE_ROWS, Slice, sliced};
use crate::sims::fields::domain::Domain;

const FREE: &str = "free";
/// The state array of rounding remainders. Checkpoints of format 1 lack it.
pub(super) const REMAINDERS: &str = "remainders";
/// A dab's radius is at least this many times its distance from the nearest vertex, which then lies in its core.
const MIN_RADIUS_OVER_DISTANCE: f32 = 1.5;

/// Statistics of the first species, each less the scheme's reference value.
pub(super) struct Statistics {
    pub mean: f64,
    pub max: f64,
    pub min: f64,
}

pub struct EvolvingField {
    pub domain: Domain,
    pub scheme: Arc<dyn Scheme>,
    /// The outline has one field for each species.
    pub outline: Outline,
    /// What each painting tool paints. Those tools come first in the list of tools.
    pub paints: Vec<Paint>,
    /// Each vertex's weight in the mean. They sum to 1.
    pub mean_weights: Vec<f32>,
    /// The factor from the mean to the total: the area in file units, or the number of points.
    pub total_weight: f64,
    pub steps_per_sample: u64,
    pub schedule: Schedule,
}

impl EvolvingField {
    /// The domain's outline, with the series of the first species and their plot.
    pub fn outline_on(domain: &Domain, title: &'static str) -> Outline {
        let series = [("total", "Total"), ("mean", "Mean"), ("max", "Highest"), ("min", "Lowest")];
        Outline {
            series: series.map(|(name, label)| SeriesInfo::new(name, label)).into(),
            plots: vec![Plot { title, kind: PlotKind::lines(vec![2, 1, 3]), span: Span::Whole }],
            ..domain.outline()
        }
    }

    pub fn mean_weights_of(mass: &[f64]) -> Vec<f32> {
        let area: f64 = mass.iter().sum();
        mass.iter().map(|mass| (mass / area) as f32).collect()
    }

    /// The number of rows from one species to the next.
    pub(super) fn stride(&self) -> usize {
        self.outline.size.next_multiple_of(SLICE_ROWS)
    }

    /// The name of the state array for each block of [`FieldData::values`].
    pub(super) fn block_names(&self) -> Vec<&'static str> {
        self.outline
            .fields
            .iter()
            .map(|field| field.name)
            .chain(self.scheme.reference_value().map(|_| REMAINDERS))
            .collect()
    }

    /// Where the first species' remainders start in [`FieldData::values`], if it has any.
    pub(super) fn remainder_offset(&self) -> Option<usize> {
        self.scheme.reference_value().map(|_| self.stride())
    }

    /// Makes a state, in file order, from the flattened arrays of a [`FieldData`].
    pub(super) fn pack(&self, clock: Clock, values: &[f32], free: &[f32], at_last_step: Option<&[f32]>) -> State {
        let mut state = clock
            .store(self.domain.state(clock.step, clock.reported_time()))
            .with(FREE, &self.domain.in_file_order(free, 1.0));
        if let Some(fingerprint) = self.scheme.initial_fingerprint() {
            state = state.with(State::START_FINGERPRINT, &[fingerprint]);
        }
        if let Some(at_last_step) = at_last_step {
            let blocks = at_last_step.chunks(self.stride());
            let by_file: Vec<f32> = blocks.flat_map(|block| self.domain.in_file_order(block, 0.0)).collect();
            state = state.with(State::AT_LAST_STEP, &by_file);
        }
        let blocks = self.block_names().into_iter().zip(values.chunks(self.stride()));
        // A vertex that is left out stays at the ambient value, where the scheme has one, and otherwise holds 0.
        let left_out = self.scheme.reference_value().into_iter().chain(std::iter::repeat(0.0));
        for ((name, values), left_out) in blocks.zip(left_out) {
            state = state.with(name, &self.domain.in_file_order(values, left_out));
        }
        state
    }

    pub(super) fn unpack(&self, state: &State) -> FieldData {
        let array = |name: &str| sliced(self.domain.in_mesh_order(state.array(name)));
        let block_names = self.block_names();
        FieldData {
            values: block_names.iter().flat_map(|name| array(name)).collect(),
            free: array(FREE).repeat(block_names.len()),
        }
    }

    /// The values that a state between two steps goes on from.
    pub(super) fn unpack_last_step(&self, state: &State) -> Option<Vec<Slice>> {
        let blocks = state.array::<f32>(State::AT_LAST_STEP).chunks(self.outline.elements);
        let at_last_step = blocks.flat_map(|block| sliced(self.domain.in_mesh_order(block))).collect();
        state.is_between_steps().then_some(at_last_step)
    }

    /// A row of the series: the time, the total, the mean, the maximum and the minimum.
    pub(super) fn series_row(&self, time: f64, statistics: Statistics) -> Vec<f64> {
        let reference = f64::from(self.scheme.reference_value().unwrap_or(0.0));
        let mean = statistics.mean + reference;
        vec![time, mean * self.total_weight, mean, statistics.max + reference, statistics.min + reference]
    }

    /// Measures `values` for a row of the series. `fields/measure.wgsl` does the same on the GPU.
    pub(super) fn sample(&self, time: f64, values: &[Slice]) -> Vec<f64> {
        let values = values.as_flattened();
        let reference = self.scheme.reference_value().unwrap_or(0.0);
        let remainders = self.remainder_offset().map_or(&[][..], |first| &values[first..]);

        let mut mean = 0.0;
        let mut max = f32::NEG_INFINITY;
        let mut min = f32::INFINITY;
        for (row, (&value, &weight)) in values.iter().zip(&self.mean_weights).enumerate() {
            let value = value - reference + remainders.get(row).unwrap_or(&0.0);
            mean += f64::from(value * weight);
            max = if value > max { value } else { max };
            min = if value < min { value } else { min };
        }
        self.series_row(time, Statistics { mean, max: max.into(), min: min.into() })
    }

    /// Converts `dab` to world coordinates, and widens it so that it covers a vertex however coarse the mesh.
    pub(super) fn place_dab(&self, dab: &BrushDab) -> Dab {
        let Paint { values, holds } = self.paints[dab.tool];
        let centre = self.domain.file_to_world(dab.centre);
        let radius = (dab.radius / self.domain.repaired.scale) as f32;
        Dab {
            centre,
            radius: radius.max(MIN_RADIUS_OVER_DISTANCE * self.domain.distance_to_vertex(centre)),
            values: values.into(),
            free: (!holds).into(),
            species: self.block_names().len() as u32,
        }
    }

    pub(super) fn frame(&self, fields: Vec<Values>) -> Frame {
        Frame { layers: vec![self.domain.layer()], fields, ..Frame::default() }
    }
}

/// The message for the user, if a row of the series has NaN or infinity.
pub(super) fn blow_up_message(rows: &[Vec<f64>]) -> Option<&'static str> {
    rows.iter()
        .flatten()
        .any(|value| !value.is_finite())
        .then_some("the field blew up; move the rates back towards their defaults")
}
