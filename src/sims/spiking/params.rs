//! The network's parameters.
//!
//! The ranges of `g` and `in_degree` bound one step's input to a volt either way, which an `i32` of nanovolts holds.

use crate::model::{Applies, ParamKind, ParamSpec, Place, Value};

pub const G: ParamSpec = ParamSpec {
    key: "g",
    label: "Inhibition, g",
    unit: "",
    help: "Strength of an inhibitory synapse over an excitatory one. At 4 they balance.",
    kind: ParamKind::Real { min: 0.0, max: 10.0 },
    default: Value::Real(5.0),
    applies: Applies::Live,
    place: Place::Main,
};

pub const ETA: ParamSpec = ParamSpec {
    key: "eta",
    label: "External drive, eta",
    unit: "",
    help: "Poisson input, over the rate that alone would bring a neuron to threshold.",
    kind: ParamKind::Real { min: 0.0, max: 8.0 },
    default: Value::Real(2.0),
    applies: Applies::Live,
    place: Place::Main,
};

pub const IN_DEGREE: ParamSpec = ParamSpec {
    key: "in_degree",
    label: "Inputs per neuron",
    unit: "",
    help: "Synapses onto each neuron, at any size of network. Four in five are excitatory.",
    kind: ParamKind::Count { min: 0, max: 5000 },
    default: Value::Count(1250),
    applies: Applies::Rebuild,
    place: Place::Folded,
};

pub const SETTLE: ParamSpec = ParamSpec {
    key: "settle",
    label: "Settling time",
    unit: "s",
    help: "The metrics rate_hz and cv_isi leave out the spikes of this first stretch.",
    kind: ParamKind::Real { min: 0.0, max: 10.0 },
    default: Value::Real(0.2),
    applies: Applies::Rebuild,
    place: Place::Folded,
};

pub static ALL: [ParamSpec; 4] = [G, ETA, IN_DEGREE, SETTLE];
