//! The networks against NEST and Brian2, and across backends.

pub(super) mod harness;
pub(super) mod networks;
pub(super) mod neurons;
pub(super) mod synapses;

use crate::validation::Case;

/// The cases of `tandem validate`.
pub static CASES: &[Case] = &[
    Case::new("lif", neurons::integrate_and_fire),
    Case::new("brunel", networks::brunel),
    Case::new("cuba", networks::cuba),
    Case::new("conductances", synapses::conductances),
    Case::new("coba", networks::coba),
    Case::new("adex", neurons::adex),
    Case::new("short-term", synapses::short_term),
    Case::new("stdp-window", synapses::stdp_window),
    Case::new("microcircuit", networks::microcircuit),
    Case::new("full-microcircuit", networks::full_microcircuit),
    Case::new("izhikevich", neurons::izhikevich),
    Case::new("stdp", networks::stdp),
    Case::new("burst", neurons::burst),
    Case::new("connectome", neurons::fly),
];
