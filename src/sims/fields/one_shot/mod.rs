//! Problems that are solved at once.
//!
//! [`OneShot`] presents a [`Problem`] as a run of one step: step 0 holds zeros, and step 1 the solution.

mod field;
mod frame;
mod problem;
mod results;
mod setup;
mod stepper;

pub use field::OneShot;
pub use problem::{GpuProblem, Problem, Solution, VertexField, vector_field_info};
