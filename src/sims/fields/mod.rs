//! Fields on meshes and point clouds.
//!
//! All simulations read their surface with `load`, and draw and pick it through a `Domain`. Heat, Turing, Reaction and
//! Markov are stepped in time: each gives a `Scheme` to the steppers in `evolving`. Geodesic and Hodge are solved at once:
//! each gives a `Problem` to `one_shot`. Modes has steppers of its own.
//!
//! `docs/fields.md` has the methods.

pub(super) mod cases;
mod declaration;
mod diffusion;
mod domain;
mod eigensolver;
mod evolving;
mod field_arrays;
mod geodesic;
mod heat;
mod hodge;
mod load;
mod markov;
mod modes;
mod one_shot;
mod params;
mod reaction;
mod spots;
#[cfg(test)]
mod tests;
mod turing;
mod validation;

pub use eigensolver::find_modes;
pub use geodesic::Geodesic;
pub use heat::Heat;
pub use hodge::Hodge;
pub use markov::Markov;
pub use modes::Modes;
pub use reaction::Reaction;
pub use turing::Turing;
