//! The plots that a simulation declares, and the curves and traces that fill them.

use super::param::Param;
use super::params::Params;

/// Published or measured points to hold a series against.
#[derive(Clone, Debug)]
pub struct Curve {
    pub label: String,
    pub points: Vec<[f64; 2]>,
}

/// How the points of a trace are drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TraceStyle {
    Line,
    Dots,
    /// Each point is the middle of a bar's top. They are evenly spaced.
    Bars,
    /// A level line of this width through each point.
    Dashes(f64),
}

/// A part of a chart.
#[derive(Clone, Debug)]
pub struct Trace {
    /// Empty for a chart's only trace.
    pub label: &'static str,
    pub style: TraceStyle,
    pub points: Vec<[f64; 2]>,
}

/// What a plot shows.
#[derive(Clone, Debug)]
pub enum PlotKind {
    /// Series, by index, as lines against time; perhaps as a centred mean over so many seconds.
    Lines {
        series: Vec<usize>,
        /// Whether [`super::Analysis::reference_curve`] lies over them. The plot then spans its time.
        has_reference: bool,
        mean_over: Option<f64>,
    },
    /// A dot for each sampled event, at its time and element.
    Raster,
    /// A bar for each value, the first `highlighted` in a colour of their own.
    /// The count parameter `chosen_by` picks one, and a click sets it.
    Bars {
        values: Vec<f64>,
        highlighted: usize,
        chosen_by: Option<&'static str>,
    },
    /// What [`super::Analysis::chart`] gives for `index`. The unit is that of the horizontal axis.
    Chart {
        index: usize,
        unit: &'static str,
        shows_zero: bool,
    },
    Plane(Box<Plane>),
}

/// A map of some value over two real parameters. Dragging in it sets both.
#[derive(Clone, Debug)]
pub struct Plane {
    /// The parameter across, and the one up.
    pub axes: [Param<f64>; 2],
    pub ranges: [[f64; 2]; 2],
    pub value: fn(&Params) -> f64,
    pub unit: &'static str,
    /// The colours are logarithmic up to this value.
    pub highest: f64,
}

impl PlotKind {
    pub fn is_against_time(&self) -> bool {
        matches!(self, Self::Lines { .. } | Self::Raster)
    }

    /// Plain lines of the series with these indices.
    pub fn lines(series: Vec<usize>) -> Self {
        Self::Lines { series, has_reference: false, mean_over: None }
    }
}

/// The simulated seconds that a plot shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Span {
    Whole,
    /// The latest so many seconds.
    Last(f64),
}

#[derive(Clone, Debug)]
pub struct Plot {
    /// The plot's heading, which ends with the unit of the vertical axis.
    pub title: &'static str,
    pub kind: PlotKind,
    pub span: Span,
}
