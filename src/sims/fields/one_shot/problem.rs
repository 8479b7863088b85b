//! The trait by which a simulation states a problem, and the form of its solution.

use std::sync::Arc;

use anyhow::{Result, bail};
use glam::Vec3;

use crate::geometry::Ray;
use crate::gpu::{Gpu, Pending};
use crate::model::{FieldInfo, FieldKind, Guide, Metrics, Params, State, Table};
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
    /// Fails if `params` name something that `domain` lacks.
    fn check_params(&self, _domain: &Domain, _params: &Params) -> Result<()> {
        Ok(())
    }

    /// Computes every field of the description. `params` have been checked.
    fn solve(&self, domain: &Domain, params: &Params, threads: Threads) -> Solution;

    /// Why `gpu` cannot solve the problem, if it cannot.
    fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String>;

    /// Builds the buffers and kernels of one GPU stepper. Runs on a worker.
    fn on_gpu(self: Arc<Self>, _gpu: &Gpu, _domain: &Domain) -> Result<Arc<dyn GpuProblem>> {
        bail!("this problem is solved on the CPU")
    }

    /// The metrics besides the series.
    fn metrics(&self, domain: &Domain, state: &State, params: &Params) -> Metrics;

    /// A table that an export writes beside `state.csv`.
    fn table(&self, _domain: &Domain, _state: &State, _params: &Params) -> Option<Table<'static>> {
        None
    }

    /// What [`crate::model::Interaction::guide`] gives.
    fn guide(&self, _domain: &Domain, _state: &State, _params: &Params, _pointer: Option<Ray>) -> Option<Guide> {
        None
    }
}

/// A [`Problem`] with one GPU stepper's kernels.
pub trait GpuProblem: Send + Sync {
    /// Starts to compute what [`Problem::solve`] does. No other solve starts until this one has ended.
    fn solve(self: Arc<Self>, domain: &Domain, params: &Params) -> Pending<Solution>;
}

/// Describes a field of [`VertexField::Vectors`] by its name and its label.
pub fn vector_field_info((name, label): (&'static str, &'static str)) -> FieldInfo {
    FieldInfo { name, label, unit: "", kind: FieldKind::Vector, range: [0.0, 1.0] }
}
