//! A problem together with its domain, and how its solution is stored in a state.

use std::sync::Arc;

use glam::Vec3;

use super::problem::{Problem, Solution, VertexField};
use crate::model::{RunDescription, State, TimeInfo, state_struct};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::field_arrays::{with_field_values, with_field_vectors};

state_struct! {
    /// What a state holds besides its fields and the mesh's fingerprint.
    pub struct OneShotState<'a> {
        pub series_values: &'a [f32] = "figures",
    }
}

pub struct OneShot {
    pub(super) domain: Domain,
    pub(super) problem: Arc<dyn Problem>,
    pub(super) description: RunDescription,
}

impl OneShot {
    pub fn new(domain: Domain, problem: Arc<dyn Problem>, mut description: RunDescription) -> Self {
        description.input.notes.extend(domain.note_on_added_vertices());
        description.time = TimeInfo::SOLVED_AT_ONCE;
        Self { domain, problem, description }
    }

    pub(super) fn pack(&self, step: u64, Solution { fields, series_values }: &Solution) -> State {
        let domain = &self.domain;
        let mut state = OneShotState { series_values }.add_to(domain.state(step, step as f64));
        for (info, field) in self.description.fields.iter().zip(fields) {
            state = match field {
                VertexField::Scalars(values) => {
                    with_field_values(state, info.name, &domain.in_file_order(values, f32::NAN))
                }
                VertexField::Vectors(vectors) => {
                    with_field_vectors(state, info.name, &domain.in_file_order(vectors, Vec3::ZERO))
                }
            };
        }
        state
    }
}
