//! What stays the same throughout a run: its extent, and the names of its fields, series and plots.

use std::collections::BTreeMap;

use glam::Vec3;

use super::{Param, Params, Place, Scene};
use crate::columns::ColumnReport;

/// An axis-aligned box in the coordinates of the frame, in which y is up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
    /// Everything also lies within this distance of the box's centre.
    pub radius: f32,
}

impl Bounds {
    pub fn around(points: &[Vec3]) -> Self {
        let min = points.iter().copied().fold(Vec3::INFINITY, Vec3::min);
        let max = points.iter().copied().fold(Vec3::NEG_INFINITY, Vec3::max);
        let radius = points.iter().map(|point| point.distance(min.midpoint(max))).fold(0.0, f32::max);
        Self { min, max, radius }
    }

    pub fn centre(self) -> Vec3 {
        self.min.midpoint(self.max)
    }

    /// Bit 0 of a corner's index picks its x, bit 1 its y and bit 2 its z.
    pub fn corners(self) -> [Vec3; 8] {
        std::array::from_fn(|index| {
            Vec3::select(glam::BVec3::new(index & 1 != 0, index & 2 != 0, index & 4 != 0), self.max, self.min)
        })
    }
}

/// Picks a field's default colour map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    /// Runs from little to much.
    Sequential,
    /// Sequential, and best seen as a glow: heat, activity.
    Radiant,
    /// Sequential, and best seen in the colours of water.
    Liquid,
    /// Lies on either side of zero.
    Signed,
    /// An angle.
    Cyclic,
    /// The length of a vector, which is drawn as arrows.
    Vector,
    /// An index into the outline's categories.
    Categorical,
}

#[derive(Clone, Debug)]
pub struct FieldInfo {
    pub name: &'static str,
    pub label: &'static str,
    pub unit: &'static str,
    pub kind: FieldKind,
    /// The values at the ends of the colour map. Fixed, because a range that rescales hides decay.
    pub range: [f32; 2],
}

#[derive(Clone, Debug)]
pub struct SeriesInfo {
    pub name: String,
    pub label: String,
}

impl SeriesInfo {
    pub fn new(name: &str, label: &str) -> Self {
        Self { name: name.to_owned(), label: label.to_owned() }
    }
}

/// Published or measured points to hold a series against.
#[derive(Clone, Debug)]
pub struct Curve {
    pub label: String,
    pub points: Vec<[f64; 2]>,
}

/// How the points of a trace are drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stroke {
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
    pub stroke: Stroke,
    pub points: Vec<[f64; 2]>,
}

#[derive(Clone, Debug)]
pub enum PlotKind {
    /// Series, by index, as lines against time; perhaps as a centred mean over so many seconds.
    Lines {
        series: Vec<usize>,
        /// Whether [`super::Setup::reference`] lies over them. The plot then spans its time.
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
    /// What [`super::Setup::chart`] gives for `index`. The unit is that of the horizontal axis.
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

/// How to time two stages of a step apart: with the switch parameter off, only the first is left.
#[derive(Clone, Copy, Debug)]
pub struct Stages {
    pub switch: &'static str,
    pub without: &'static str,
    pub rest: &'static str,
}

impl PlotKind {
    pub fn is_against_time(&self) -> bool {
        matches!(self, Self::Lines { .. } | Self::Raster)
    }

    pub fn lines(series: Vec<usize>) -> Self {
        Self::Lines { series, has_reference: false, mean_over: None }
    }
}

/// The simulated seconds that a plot shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Span {
    Whole,
    Last(f64),
}

#[derive(Clone, Debug)]
pub struct Plot {
    /// With the unit of the vertical axis.
    pub title: &'static str,
    pub kind: PlotKind,
    pub span: Span,
}

/// A series that the panel shows as a figure, with its highest so far.
#[derive(Clone, Debug)]
pub struct Gauge {
    pub label: &'static str,
    pub series: usize,
    /// From the series' unit to `unit`.
    pub factor: f64,
    pub unit: &'static str,
}

#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// Particles, vertices or neurons that are simulated.
    pub size: usize,
    /// What a step's cost grows with, where that is not the size.
    pub work: Option<f64>,
    /// The host memory of a run whose input file sets its size, where its scene cannot tell.
    pub bytes_needed: Option<f64>,
    /// Tells apart runs of one simulation whose costs have nothing to do with each other.
    pub variant: String,
    /// Whether a GPU is sent the data, and returns the result, at every step.
    pub streams: bool,
    /// What a step gets through, and the name of that amount per second.
    pub throughput: Option<(f64, &'static str)>,
    /// Set where the elements come from a mesh or a cloud: how many of them its file lists.
    pub file_elements: Option<usize>,
    /// Triangles over the elements, if they form a surface.
    pub triangles: Vec<[u32; 3]>,
    pub bounds: Bounds,
    /// Simulated seconds per step; the first step's, where they vary.
    pub step_time: f64,
    /// Whether time is in units of the scene's own rather than in seconds.
    pub has_unitless_time: bool,
    /// Multiplies the scene's pace, where parameters have changed its time scale.
    pub pace_factor: Option<f64>,
    /// Where steps grow: one longer than this quickens the pace in proportion, so that the picture keeps moving.
    pub max_paced_step: Option<f64>,
    /// Set for a problem that is solved after so many steps.
    pub last_step: Option<u64>,
    /// Set for a solver that iterates until it has converged.
    pub converges: bool,
    pub shows_isolines: bool,
    pub shows_facets: bool,
    pub fields: Vec<FieldInfo>,
    /// For each categorical field, by name: what its values are called.
    pub categories: BTreeMap<&'static str, Vec<String>>,
    /// The name of a look that shows the thing itself rather than a field, if there is one.
    pub natural_look: Option<&'static str>,
    pub series: Vec<SeriesInfo>,
    pub plots: Vec<Plot>,
    pub gauges: Vec<Gauge>,
    pub stages: Option<Stages>,
    /// Parameters, by key, that belong elsewhere in the panel than they were declared.
    pub param_places: Vec<(&'static str, Place)>,
    /// A result in a sentence, shown over the view.
    pub finding: Option<String>,
    /// Words that stand at places in the frame.
    pub labels: Vec<(Vec3, String)>,
    /// Facts for the user about how this input is simulated.
    pub notes: Vec<String>,
    /// What the columns of each table that was read were taken for.
    pub tables: Vec<ColumnReport>,
    /// What loading had to mend.
    pub warnings: Vec<String>,
}

impl Outline {
    /// The simulated seconds per second at which a run of `scene` is worth watching.
    pub fn pace(&self, scene: &Scene) -> f64 {
        scene.pace * self.pace_factor.unwrap_or(1.0)
    }
}
