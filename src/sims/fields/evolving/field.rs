//! What the steppers of an evolving field share: its domain and scheme, and how states and frames are made.

use std::borrow::Cow;
use std::sync::Arc;

use glam::Vec3;

use super::brush::{Dab, Paint};
use super::clock::{Clock, Schedule};
use super::data::FieldData;
use super::interior::Interior;
use super::linear_form::LinearForm;
use super::measure::{MAX, MIN, statistics_series};
use super::scheme::Scheme;
use super::section::Section;
use super::state::EvolvingState;
use crate::model::{
    BrushDab, Fingerprint, Frame, Object, PanelInfo, Params, Plot, PlotKind, RunDescription, Scalar, Span, State,
    Values,
};
use crate::numerics::sliced::{SLICE_ROWS, Slice, sliced};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::field_arrays::{field_values, with_field_values};

/// A dab's radius is at least this many times its distance from the nearest vertex, which then lies in its core.
const MIN_RADIUS_OVER_DISTANCE: f32 = 1.5;

pub struct EvolvingField {
    pub domain: Domain,
    pub scheme: Arc<dyn Scheme>,
    /// The description has one field for each species.
    pub description: RunDescription,
    /// What each painting tool paints. Those tools come first in the list of tools.
    pub paints: Vec<Paint>,
    /// Each row's weight in the mean. They sum to 1.
    pub mean_weights: Vec<f32>,
    /// The factor from the mean to the total: the area or the volume in file units, or the number of points.
    pub total_weight: f64,
    pub steps_per_sample: u64,
    pub schedule: Schedule,
    /// The description's last series, as forms of the first species.
    pub meters: Vec<LinearForm>,
    pub interior: Option<Interior>,
}

impl EvolvingField {
    /// A field of `scheme` on the vertices of `domain`, with no meters and no paints, that is sampled at every step.
    /// `mass` has each row's share of the area or the volume, and `unit` the file's units that 1 of it stands for.
    pub fn new(
        domain: Domain,
        scheme: Arc<dyn Scheme>,
        description: RunDescription,
        schedule: Schedule,
        mass: &[f64],
        unit: f64,
    ) -> Self {
        let total: f64 = mass.iter().sum();
        Self {
            domain,
            scheme,
            description,
            schedule,
            mean_weights: mass.iter().map(|mass| (mass / total) as f32).collect(),
            total_weight: total * unit,
            steps_per_sample: 1,
            paints: Vec::new(),
            meters: Vec::new(),
            interior: None,
        }
    }

    /// The domain's description, with the series of the first species and their plot.
    pub fn description_on(domain: &Domain, title: &'static str) -> RunDescription {
        let base = domain.description();
        RunDescription {
            series: statistics_series(None).into(),
            panels: PanelInfo {
                plots: vec![Plot { title, kind: PlotKind::lines(vec![MAX, 1, MIN]), span: Span::Whole }],
                ..base.panels
            },
            ..base
        }
    }

    /// The number of values of each species.
    pub(super) fn rows(&self) -> usize {
        self.mean_weights.len()
    }

    /// The number of rows from one species to the next.
    pub(super) fn stride(&self) -> usize {
        self.rows().next_multiple_of(SLICE_ROWS)
    }

    /// The number of values that a state holds of each block: the vertices in file order, and then any other rows.
    pub(super) fn stored_rows(&self) -> usize {
        self.domain.element_count() + self.rows() - self.domain.vertices()
    }

    /// Where each row lies, in world coordinates.
    pub(super) fn row_positions(&self) -> &[Vec3] {
        self.interior.as_ref().map_or(&self.domain.surface.positions, |interior| &interior.positions)
    }

    /// The scheme's reference value, or 0 if it has none.
    pub(super) fn reference(&self) -> f32 {
        self.scheme.reference_value().unwrap_or(0.0)
    }

    /// The cut through a solid that `params` ask for, if any.
    pub(super) fn section(&self, params: &Params) -> Option<Arc<Section>> {
        self.interior.as_ref()?.section(&self.domain, params, self.reference())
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
        let mut state = self.domain.state(clock.step, clock.reported_time());
        if let Some(hash) = self.scheme.initial_fingerprint() {
            state = initial_values_fingerprint(hash).add_to(state);
        }

        // A vertex that is left out stays at the ambient value, where the scheme has one, and otherwise holds 0.
        for (field, species) in self.description.fields.iter().zip(values.chunks(self.stride())) {
            state = with_field_values(state, field.name, &self.pack_block(species, self.reference()));
        }

        let blocks_in_file_order = |blocks: &[f32]| -> Cow<'static, [f32]> {
            blocks.chunks(self.stride()).flat_map(|block| self.pack_block(block, 0.0)).collect()
        };
        let arrays = EvolvingState {
            free: self.pack_block(free, 1.0).into(),
            remainders: self.remainder_offset().map(|offset| self.pack_block(&values[offset..], 0.0).into()),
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
        Some(at_last_step.chunks(self.stored_rows()).flat_map(|block| self.unpack_block(block)).collect())
    }

    /// Reorders a block as a state holds it. A vertex that is left out gets `missing`.
    fn pack_block(&self, block: &[f32], missing: f32) -> Vec<f32> {
        let mut stored = self.domain.in_file_order(block, missing);
        stored.extend(&block[self.domain.vertices()..self.rows()]);
        stored
    }

    /// Reorders a block from a state to mesh order, and pads it to whole slices.
    fn unpack_block(&self, stored: &[f32]) -> Vec<Slice> {
        let others = stored[self.domain.element_count()..].iter().copied();
        sliced(Vec::from_iter(self.domain.in_mesh_order(stored).chain(others)).into_iter())
    }

    /// Converts `dab` to world coordinates, and widens it so that it covers a vertex however coarse the mesh.
    pub(super) fn place_dab(&self, dab: &BrushDab) -> Dab {
        let Paint { values, holds } = self.paints[dab.tool];
        let centre = self.domain.file_to_world(dab.centre);
        let radius = (dab.radius / self.domain.repaired.scale) as f32;
        Dab {
            centre,
            radius: radius.max(MIN_RADIUS_OVER_DISTANCE * self.domain.distance_to_vertex(centre)),
            values: values.map(Option::unwrap_or_default),
            free: (!holds).into(),
            blocks: (0..self.block_count()).filter(|&block| values[block].is_some()).map(|block| 1 << block).sum(),
            padding: [0; 2],
        }
    }

    /// `fields` has the values at the vertices of the `section`, or with none at those of the domain.
    pub(super) fn frame(&self, section: Option<&Section>, fields: Vec<Values>) -> Frame {
        let object = section.map_or_else(|| self.domain.object(), |section| Object::surface(&section.surface));
        Frame { objects: vec![object], fields, ..Frame::default() }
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
