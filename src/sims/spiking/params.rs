//! The parameters and tools that every network has.

use crate::model::{Applies, Gesture, ParamKind, ParamSpec, Params, Tool, Value};

/// A live real parameter in the main part of the panel.
pub const fn real(
    key: &'static str,
    label: &'static str,
    unit: &'static str,
    range: [f64; 3],
    help: &'static str,
) -> ParamSpec {
    ParamSpec { help, ..ParamSpec::real(key, label, unit, range).live().main() }
}

/// A live whole-number parameter.
pub const fn count(
    key: &'static str,
    label: &'static str,
    [min, default, max]: [u64; 3],
    help: &'static str,
) -> ParamSpec {
    ParamSpec::rebuilding(key, label, ParamKind::Count { min, max }, Value::Count(default), help).live()
}

/// Folds a parameter away, and makes a change to it wire the network anew.
pub const fn structural(spec: ParamSpec) -> ParamSpec {
    ParamSpec { applies: Applies::Rebuild, ..spec.folded() }
}

pub const fn g(range: [f64; 3], help: &'static str) -> ParamSpec {
    real("g", "Inhibition, g", "", range, help)
}

pub const fn eta(range: [f64; 3], help: &'static str) -> ParamSpec {
    real("eta", "External drive, eta", "", range, help)
}

pub const fn in_degree(range: [u64; 3], help: &'static str) -> ParamSpec {
    structural(count("in_degree", "Inputs per neuron", range, help))
}

/// The highest value that a scene's own declaration of a real parameter allows.
pub fn max_value(params: &Params, wanted: &ParamSpec) -> f64 {
    match params.iter().find(|(spec, _)| spec.key == wanted.key).map(|(spec, _)| spec.kind) {
        Some(ParamKind::Real { max, .. }) => max,
        _ => params.number(wanted),
    }
}

/// Reading by this also finds a model's own declaration of `g`, which has the same key.
pub const G: ParamSpec = g([0.0, 1.0, 2.0], "Multiplies the negative weights.");
/// Reading by this also finds a model's own declaration of `eta`, which has the same key.
pub const ETA: ParamSpec = eta([0.0, 1.0, 2.0], "Multiplies the external input.");
pub const SETTLE: ParamSpec = ParamSpec {
    applies: Applies::Reset,
    ..real(
        "settle",
        "Settling time",
        "s",
        [0.0, 0.2, 10.0],
        "The rates and cv_isi leave out the spikes of this first stretch.",
    )
    .folded()
};
pub const WATCH: ParamSpec = ParamSpec::rebuilding(
    "watch",
    "Watched neuron",
    ParamKind::Element,
    Value::Auto,
    "The neuron whose potential is plotted. With auto, the first that has one.",
)
.live()
.folded();
pub const SYNAPSES: ParamSpec =
    ParamSpec::switch("synapses", "Synapses", true, "Without them, spikes reach no one.").folded();
pub const EXPORT_WIRING: ParamSpec = ParamSpec::switch(
    "export_wiring",
    "Export the wiring",
    false,
    "Adds wiring.csv to the exports, with a row for each synapse.",
)
.folded();

pub const STIMULATE: Tool = Tool {
    label: "Stimulate",
    help: "Click or drag to make the neurons under the pointer fire.",
    gesture: Gesture::Touch,
    is_default: false,
    paints: false,
};
pub const SILENCE: Tool =
    Tool { label: "Silence", help: "Click or drag to silence them for 0.3 simulated seconds.", ..STIMULATE };
pub const WATCH_TOOL: Tool = Tool {
    label: "Watch",
    help: "Click a neuron to plot its potential.",
    gesture: Gesture::Sets(WATCH.key),
    is_default: false,
    paints: false,
};
