//! Tests that span several field simulations.

mod invariance;
mod reference;
