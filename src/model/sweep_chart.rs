//! What a parameter sweep has found, in the form that both the window and `sweep.svg` draw.

/// Some results against one varied key. Each combination of the other keys has a curve in every plot.
#[derive(Clone, Debug, Default)]
pub struct SweepChart {
    pub x_title: String,
    /// The marks of the x axis with their labels, where it is not a plain one: its values are words, or span decades.
    pub x_marks: Vec<(f64, String)>,
    /// The name of each curve. With one varied key there is one, which is empty.
    pub curve_names: Vec<String>,
    pub plots: Vec<SweepPlot>,
    /// How many runs have no points, since they have failed or are not done.
    pub missing_runs: usize,
}

/// One result of a sweep.
#[derive(Clone, Debug)]
pub struct SweepPlot {
    pub title: String,
    /// The points of each curve, in order of x. A run that has no such result has no point.
    pub curves: Vec<Vec<[f64; 2]>>,
}

/// How a sweep that the window has started stands. Its worker writes this, and its dialog reads it.
#[derive(Default)]
pub struct SweepStatus {
    /// The fraction of the runs that is done.
    pub fraction: f64,
    /// What is being done, or how the sweep has ended.
    pub message: String,
    pub warnings: Vec<String>,
    pub chart: SweepChart,
    /// Set by the dialog, to have the sweep save its work and end.
    pub is_stopping: bool,
    /// Set when the sweep has ended: whether every run is done.
    pub has_succeeded: Option<bool>,
}
