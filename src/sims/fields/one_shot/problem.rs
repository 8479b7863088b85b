//! The trait by which a simulation states a problem, and the form of its solution.

use glam::Vec3;

use crate::model::{FieldInfo, FieldKind, Metrics, Params};
use crate::numerics::Threads;
use crate::sims::fields::domain::Domain;

/// The values of one field at the vertices, in mesh order.
#[derive(Clone)]
pub enum VertexField {
    /// NaN marks a vertex that has no value.
    Scalars(Vec<f32>),
    /// Vectors in mesh coordinates.
    Vectors(Vec<Vec3>),
}

#[derive(Clone)]
pub struct Solution {
    pub fields: Vec<VertexField>,
    /// A value for each of the description's series.
    pub series_values: Vec<f32>,
}

pub trait Problem: Send + Sync {
    /// Computes every field of the description. `params` have been checked.
    fn solve(&self, domain: &Domain, params: &Params, threads: Threads) -> Solution;

    /// The metrics that are known before solving.
    fn metrics(&self) -> Metrics {
        Metrics::new()
    }
}

/// Describes a field of [`VertexField::Vectors`] by its name and its label.
pub fn vector_field_info((name, label): (&'static str, &'static str)) -> FieldInfo {
    FieldInfo { name, label, unit: "", kind: FieldKind::Vector, range: [0.0, 1.0] }
}
