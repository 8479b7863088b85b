//! The parameters that every network has.

use crate::model::{Param, ParamKind, Params};

/// A model's declaration of `g`, which scales its inhibition.
pub const fn g(range: [f64; 3]) -> Param<f64> {
    Param::real("g", "Inhibition, g", range)
}

/// A model's declaration of `eta`, which scales its external input.
pub const fn eta(range: [f64; 3]) -> Param<f64> {
    Param::real(ETA_KEY, ETA_LABEL, range)
}

/// A model's declaration of an `eta` that may be left to the model.
pub const fn eta_or_auto(range: [f64; 2]) -> Param<Option<f64>> {
    Param::real_or_auto(ETA_KEY, ETA_LABEL, range)
}

/// A model's declaration of the synapses onto each neuron.
pub const fn in_degree(range: [u64; 3]) -> Param<usize> {
    Param::count(IN_DEGREE_KEY, IN_DEGREE_LABEL, range).folded()
}

/// A model's declaration of a mean in-degree that may be left to the model.
pub const fn in_degree_or_auto(range: [f64; 2]) -> Param<Option<f64>> {
    Param::real_or_auto(IN_DEGREE_KEY, IN_DEGREE_LABEL, range).folded()
}

const ETA_KEY: &str = "eta";
const ETA_LABEL: &str = "External drive, eta";
const IN_DEGREE_KEY: &str = "in_degree";
const IN_DEGREE_LABEL: &str = "Inputs per neuron";

/// The highest value that a scene's own declaration of a real parameter allows.
pub fn max_value(params: &Params, wanted: Param<f64>) -> f64 {
    match params.iter().find(|(spec, _)| spec.key == wanted.key()).map(|(spec, _)| spec.kind) {
        Some(ParamKind::Real { max, .. }) => max,
        _ => params.get(wanted),
    }
}

/// This handle also reads a model's own declaration of `g`, which has the same key.
pub const G: Param<f64> = g([0.0, 1.0, 2.0]).help("Multiplies the negative weights.").live();
/// This handle also reads a model's own declaration of `eta`, which has the same key.
pub const ETA: Param<f64> = eta([0.0, 1.0, 2.0]).help("Multiplies the external input.").live();
/// Reads `eta` in a model whose own declaration may allow `auto`.
pub const ETA_OR_AUTO: Param<Option<f64>> = eta_or_auto([0.0, 2.0]);
pub const SETTLE: Param<f64> = Param::real("settle", "Settling time", [0.0, 0.2, 10.0])
    .unit("s")
    .help("The rates and cv_isi leave out the spikes of this first stretch.")
    .restarts()
    .folded();
pub const WATCH: Param<Option<usize>> = Param::element("watch", "Watched neuron")
    .help("The neuron whose potential is plotted. With auto, the first that has one.")
    .live()
    .folded();
/// Takes the place of [`WATCH`] where the neurons have ids from a table.
pub const WATCH_BY_ID: Param<Option<&str>> = Param::name(WATCH.key(), WATCH.spec.label)
    .help("The id of the neuron whose potential is plotted. With auto, the first.")
    .live()
    .folded();
pub const SYNAPSES: Param<bool> =
    Param::switch("synapses", "Synapses", true).help("Without them, spikes reach no one.").live().folded();
pub const EXPORT_WIRING: Param<bool> = Param::switch("export_wiring", "Export the wiring", false)
    .help("Adds wiring.csv to the exports, with a row for each synapse.")
    .live()
    .folded();
