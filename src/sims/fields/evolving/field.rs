//! What the steppers of an evolving field share: its domain and scheme, and how states and series rows are made.

use std::borrow::Cow;
use std::sync::Arc;

use super::brush::{Dab, Paint};
use super::clock::{Clock, Schedule};
use super::data::FieldData;
use super::scheme::Scheme;
use super::state::EvolvingState;
use crate::model::{
    BrushDab, Fingerprint, Frame, PanelInfo, Plot, PlotKind, RunDescription, Scalar, SeriesInfo, Span, State, Values,
};
use crate::numerics::sliced::{SLICE_ROWS, Slice, sliced};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::field_arrays::{field_values, with_field_values};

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
    /// The description has one field for each species.
    pub description: RunDescription,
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
    /// The domain's description, with the series of the first species and their plot.
    pub fn description_on(domain: &Domain, title: &'static str) -> RunDescription {
        let series = [("total", "Total"), ("mean", "Mean"), ("max", "Highest"), ("min", "Lowest")];
        let base = domain.description();
        RunDescription {
            series: series.map(|(name, label)| SeriesInfo::new(name, label)).into(),
            panels: PanelInfo {
                plots: vec![Plot { title, kind: PlotKind::lines(vec![2, 1, 3]), span: Span::Whole }],
                ..base.panels
            },
            ..base
        }
    }

    pub fn mean_weights_of(mass: &[f64]) -> Vec<f32> {
        let area: f64 = mass.iter().sum();
        mass.iter().map(|mass| (mass / area) as f32).collect()
    }

    /// The number of rows from one species to the next.
    pub(super) fn stride(&self) -> usize {
        self.description.size.next_multiple_of(SLICE_ROWS)
    }

    /// The number of blocks in [`FieldData::values`]: one for each species, and one for any remainders.
    pub(super) fn block_count(&self) -> usize {
        self.description.fields.len() + usize::from(self.scheme.reference_value().is_some())
    }

    /// Where the first species' remainders start in [`FieldData::values`], if it has any.
    pub(super) fn remainder_offset(&self) -> Option<usize> {
        self.scheme.reference_value().map(|_| self.stride())
    }

    /// Makes a state, in file order, from the flattened arrays of a [`FieldData`].
    pub(super) fn pack(&self, clock: Clock, values: &[f32], free: &[f32], at_last_step: Option<&[f32]>) -> State {
        let domain = &self.domain;
        let mut state = domain.state(clock.step, clock.reported_time());
        if let Some(hash) = self.scheme.initial_fingerprint() {
            state = initial_values_fingerprint(hash).add_to(state);
        }

        // A vertex that is left out stays at the ambient value, where the scheme has one, and otherwise holds 0.
        let left_out = self.scheme.reference_value().unwrap_or(0.0);
        for (field, species) in self.description.fields.iter().zip(values.chunks(self.stride())) {
            state = with_field_values(state, field.name, &domain.in_file_order(species, left_out));
        }

        let blocks_in_file_order = |blocks: &[f32]| -> Cow<'static, [f32]> {
            blocks.chunks(self.stride()).flat_map(|block| domain.in_file_order(block, 0.0)).collect()
        };
        let arrays = EvolvingState {
            free: domain.in_file_order(free, 1.0).into(),
            remainders: self.remainder_offset().map(|offset| domain.in_file_order(&values[offset..], 0.0).into()),
            at_last_step: at_last_step.map(blocks_in_file_order),
            origin: clock.stored_origin().map(Scalar),
        };
        arrays.add_to(state)
    }

    pub(super) fn unpack(&self, state: &State) -> FieldData {
        let EvolvingState { free, remainders, .. } = EvolvingState::of(state);
        let species = self.description.fields.iter().map(|field| field_values(state, field.name));
        let blocks = species.chain(remainders.as_deref()).take(self.block_count());
        FieldData {
            values: blocks.flat_map(|block| self.unpack_block(block)).collect(),
            free: self.unpack_block(&free).repeat(self.block_count()),
        }
    }

    /// The values that a state between two steps goes on from. `None` for a state at the end of a step.
    pub(super) fn unpack_last_step(&self, state: &State) -> Option<Vec<Slice>> {
        let at_last_step = EvolvingState::of(state).at_last_step?;
        Some(at_last_step.chunks(self.domain.element_count()).flat_map(|block| self.unpack_block(block)).collect())
    }

    /// Reorders values from file order to mesh order, and pads them to whole slices.
    fn unpack_block(&self, by_file: &[f32]) -> Vec<Slice> {
        sliced(self.domain.in_mesh_order(by_file))
    }

    /// A row of the series: the time, the total, the mean, the maximum and the minimum.
    pub(super) fn row_from(&self, time: f64, statistics: Statistics) -> Vec<f64> {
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
        self.row_from(time, Statistics { mean, max: max.into(), min: min.into() })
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
            species: self.block_count() as u32,
        }
    }

    pub(super) fn frame(&self, fields: Vec<Values>) -> Frame {
        Frame { objects: vec![self.domain.object()], fields, ..Frame::default() }
    }
}

/// The fingerprint of a file of initial values with this `hash`. Checkpoints of format 1 lack it.
pub(super) fn initial_values_fingerprint(hash: u64) -> Fingerprint {
    Fingerprint {
        array_name: "start_fingerprint",
        hash,
        mismatch_message: "the file of initial values has changed since it was saved",
    }
}

/// The message for the user, if a row of the series has NaN or infinity.
pub(super) fn blow_up_message(rows: &[Vec<f64>]) -> Option<&'static str> {
    rows.iter()
        .flatten()
        .any(|value| !value.is_finite())
        .then_some("the field blew up; move the rates back towards their defaults")
}
