//! The role of a set-up that explains a run in the panels: charts, reference curves and sentences.

use super::params::Params;
use super::plot::{Curve, Trace};
use super::series::Series;
use super::state::State;
use super::task::Task;

/// Sentences about a state, which are shown over the view.
#[derive(Default)]
pub struct Verdict {
    /// The result so far.
    pub finding: Option<String>,
    /// Reasons to doubt the result. A command also says these on stderr.
    pub warnings: Vec<String>,
}

/// What the panels show of a run beyond its fields and series. Each method's default shows nothing.
pub trait Analysis {
    /// The traces of the [`super::PlotKind::Chart`] that has this `index`. An earlier trace covers a later one.
    fn chart(&self, _index: usize, _state: &State, _series: &Series, _params: &Params) -> Vec<Trace> {
        Vec::new()
    }

    /// The height of a [`super::PlotKind::Scan`] where its parameter has this `value`, or `None` if it has none there.
    /// It may take long, and should stop once `task` is cancelled.
    fn scan_point(&self, _value: f64, _params: &Params, _task: &Task) -> Option<f64> {
        None
    }

    /// Published measurements that a run with `params` should follow.
    fn reference_curve(&self, _params: &Params) -> Option<Curve> {
        None
    }

    /// Lines of text for the panel. `real_time_ratio` is the simulated seconds that pass in a second.
    fn readings(&self, _state: &State, _params: &Params, _real_time_ratio: Option<f64>) -> Vec<String> {
        Vec::new()
    }

    /// What a solver has found so far, and any reason to doubt it.
    fn verdict(&self, _state: &State, _params: &Params) -> Verdict {
        Verdict::default()
    }

    /// The number that the parameter `key` stands for while it is `auto`, if that is worth a slider.
    fn automatic_value(&self, _key: &str, _params: &Params) -> Option<f64> {
        None
    }
}
