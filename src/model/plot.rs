//! The plots that a simulation declares, and the curves and traces that fill them.

use super::param::Param;
use super::params::Params;

/// Published or measured points to compare a series with.
#[derive(Clone, Debug)]
pub struct Curve {
    pub label: String,
    /// Each point is a simulated time and a value.
    pub points: Vec<[f64; 2]>,
}

/// How the points of a trace are drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TraceStyle {
    Line,
    Dots,
    /// Each point is the middle of a bar's top. The points must be evenly spaced.
    Bars,
    /// A level line of this width through each point.
    Dashes(f64),
}

/// One set of points in a [`PlotKind::Chart`], drawn in one style.
#[derive(Clone, Debug)]
pub struct Trace {
    /// The name in the legend. Empty for a chart's only trace.
    pub label: &'static str,
    pub style: TraceStyle,
    pub points: Vec<[f64; 2]>,
}

/// What a plot shows.
#[derive(Clone, Debug)]
pub enum PlotKind {
    /// Series as lines against time.
    Lines {
        /// Indices into the description's series.
        series: Vec<usize>,
        /// Whether [`super::Analysis::reference_curve`] is drawn over the lines. The plot then spans that curve's time.
        has_reference: bool,
        /// If set, each point is a centred mean over this many simulated seconds.
        mean_over: Option<f64>,
    },
    /// A dot for each sampled event, at its time and element.
    Raster,
    /// A bar for each value.
    Bars {
        values: Vec<f64>,
        /// How many of the first bars have a colour of their own.
        highlighted: usize,
        /// The key of a count parameter that picks one bar. A click on a bar sets it.
        chosen_by: Option<&'static str>,
    },
    /// The traces that [`super::Analysis::chart`] gives for `index`.
    Chart {
        index: usize,
        /// The unit of the horizontal axis.
        unit: &'static str,
        /// Whether the vertical axis always includes zero.
        shows_zero: bool,
    },
    /// A heat map over two parameters.
    Plane(Box<Plane>),
    /// A curve over one parameter.
    Scan(Box<Scan>),
}

/// The curve of [`super::Analysis::scan_point`] over a parameter that can also be `auto`. Dragging along it sets the
/// parameter.
#[derive(Clone, Debug)]
pub struct Scan {
    pub param: Param<Option<f64>>,
    /// The values of the parameter that the curve is computed at, in rising order.
    pub values: Vec<f64>,
    /// The index of the [`super::Analysis::chart`] whose traces are drawn over the curve.
    pub chart: usize,
}

/// A heat map of some value over two real parameters. Dragging in it sets both.
#[derive(Clone, Debug)]
pub struct Plane {
    /// The parameter of the horizontal axis, and that of the vertical one.
    pub axes: [Param<f64>; 2],
    /// The lowest and the highest value along each of `axes`.
    pub ranges: [[f64; 2]; 2],
    /// Computes the value that is mapped, from parameters that are set to a point of the map.
    pub value: fn(&Params) -> f64,
    /// The unit of the mapped value.
    pub unit: &'static str,
    /// The mapped value at the top of the colour scale, which is logarithmic.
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

/// The stretch of simulated time that a plot shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Span {
    /// From the run's start.
    Whole,
    /// Only this many of the latest seconds.
    Last(f64),
}

/// A plot that the panels offer for a run.
#[derive(Clone, Debug)]
pub struct Plot {
    /// The plot's heading, which ends with the unit of the vertical axis.
    pub title: &'static str,
    pub kind: PlotKind,
    pub span: Span,
}
