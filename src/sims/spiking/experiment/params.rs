//! The parameters of an experiment.

use super::plan::STIMULI;
use crate::model::{LayoutTable, Param, ParamSpec, Place, choice, toml_as_number};

/// The strengths of this many stimuli are among the panel's main parameters.
const MAX_MAIN_STIMULI: usize = 3;

choice! {
    /// What the control leaves out of the experiment.
    pub enum Control { None = "none", Unsilenced = "unsilenced", Unstimulated = "unstimulated" }
}

pub const TRIALS: Param<usize> = Param::count("trials", "Trials", [1, 1, 1000])
    .help("How often the experiment is run, side by side, each time with a seed of its own.")
    .placed(Place::Experiment);
pub const CONTROL: Param<Control> = Param::choice("control", "Control")
    .help("Runs the same trials again with nothing silenced, or with no stimuli, to compare the rates with.")
    .placed(Place::Experiment);

/// The rate or the current of each stimulus. `layout` has not been checked.
pub fn layout_params(layout: &LayoutTable) -> Vec<ParamSpec> {
    let mut specs = Vec::new();
    for (name, entry) in layout.entries(STIMULI) {
        for (key, unit, help) in [
            ("rate", "Hz", "The rate at which this stimulus makes its neurons fire."),
            ("current", "", "The current that this stimulus gives its neurons."),
        ] {
            let Some(value) = entry.get(key).and_then(toml_as_number) else { continue };
            let spec = ParamSpec::layout_number(format!("{STIMULI}.{name}.{key}"), format!("Stimulus {name}"), value);
            let place = if specs.len() < MAX_MAIN_STIMULI { Place::Main } else { Place::Folded };
            specs.push(ParamSpec { unit, help, place, ..spec });
        }
    }
    specs
}
