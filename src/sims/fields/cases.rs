//! The validation cases of all simulations on a surface.

use super::{geodesic, heat, hodge, markov, modes, reaction, turing};
use crate::validation::Case;

/// The cases of `tandem validate`.
pub static CASES: &[Case] = &[
    Case { name: "heat", run: heat::validate::heat, takes_input: true, is_long: false },
    Case::new("solids", heat::validate_solids::solids),
    Case { name: "turing", run: turing::validate::turing, takes_input: true, is_long: false },
    Case::new("reaction", reaction::validate::reaction),
    Case { name: "markov", run: markov::validate::markov, takes_input: true, is_long: false },
    Case::new("geodesic", geodesic::validate::geodesic),
    Case::new("modes", modes::validate::modes),
    Case::new("hodge", hodge::validate::hodge),
];
