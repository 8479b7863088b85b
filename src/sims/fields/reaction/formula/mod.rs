//! Formulas as users type them.
//!
//! The text is parsed into a [`Tree`], and trees are compiled into one [`Program`] of simple operations. That program
//! is all that the CPU evaluates, and all that the GPU's shader is written from, so none of the text reaches either.

mod batch;
mod operation;
mod program;
mod syntax;
#[cfg(test)]
mod tests;
mod wgsl;

pub use batch::{BatchEvaluator, LANES, Lanes};
pub use operation::is_function;
pub use program::{Meaning, Program};
pub use syntax::{Tree, is_name};
