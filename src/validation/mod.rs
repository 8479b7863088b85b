//! Holding a simulation against published and exact results. Each simulation's own cases are in its folder, and
//! `tandem validate` runs them.

mod case;
mod check;
mod test_harness;

pub use case::{Case, Validation};
pub use check::{Check, largest_error};
pub use test_harness::{TestHarness, metric};
