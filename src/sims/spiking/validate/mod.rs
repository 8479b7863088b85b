//! The networks against NEST and Brian2, and across backends.

pub(super) mod harness;
mod networks;
mod neurons;

use crate::model::Case;

pub const NEURONS: Case = Case::new("lif", neurons::integrate_and_fire);
pub const IZHIKEVICH: Case = Case::new("izhikevich", neurons::izhikevich);
pub const BURST: Case = Case::new("burst", neurons::burst);
pub const BRUNEL: Case = Case::new("brunel", networks::brunel);
pub const CUBA: Case = Case::new("cuba", networks::cuba);
pub const MICROCIRCUIT: Case = Case::new("microcircuit", networks::microcircuit);
pub const FULL_MICROCIRCUIT: Case = Case::new("full-microcircuit", networks::full_microcircuit);
pub const STDP: Case = Case::new("stdp", networks::stdp);
pub const CONNECTOME: Case = Case::new("connectome", neurons::fly);
