//! The arrays of a state that hold its fields. Their names are the fields' own, so they are known only at run time.
//!
//! Every array is in file order. A vector field has its lengths under its own name, and its vectors in a second array.

use glam::Vec3;

use crate::model::State;

/// The values of the field `name`. For a vector field, they are its lengths.
pub fn field_values<'a>(state: &'a State, name: &str) -> &'a [f32] {
    state.array(name)
}

/// Gives `state` with `values` as the field `name`.
pub fn with_field_values(state: State, name: &str, values: &[f32]) -> State {
    state.with(name, values)
}

/// The vectors of the vector field `name`.
pub fn field_vectors<'a>(state: &'a State, name: &str) -> &'a [Vec3] {
    state.array(&vector_array_name(name))
}

/// Gives `state` with `vectors`, and their lengths, as the field `name`.
pub fn with_field_vectors(state: State, name: &str, vectors: &[Vec3]) -> State {
    let lengths: Vec<f32> = vectors.iter().map(|vector| vector.length()).collect();
    with_field_values(state, name, &lengths).with(&vector_array_name(name), vectors)
}

fn vector_array_name(field: &str) -> String {
    format!("{field}_vector")
}
