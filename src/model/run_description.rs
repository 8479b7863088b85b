//! What stays the same throughout a run: its size, its fields and series, and how to time, draw and plot it.
//!
//! A set-up states what it has, and takes the defaults for the rest.

use std::collections::BTreeMap;

use glam::Vec3;

use super::bounds::Bounds;
use super::param_spec::Place;
use super::peaks::PeakInfo;
use super::plot::Plot;
use super::scene::Scene;
use crate::columns::ColumnReport;

/// The facts about a run that its set-up gives to the view, the panels, the exports and the benchmarks.
#[derive(Clone, Debug, Default)]
pub struct RunDescription {
    /// How many particles, vertices or neurons are simulated.
    pub size: usize,
    /// Whether the exports that number the elements also give each one's [`super::Results::element_name`].
    pub exports_ids: bool,
    /// Whether other trials run beside the first, and report their events.
    pub has_trials: bool,
    /// The box that the camera frames.
    pub bounds: Bounds,
    /// The quantities that each element has. There must be at least one.
    pub fields: Vec<FieldInfo>,
    /// The names and units of vectors that each element has, which are exported but not drawn.
    pub vectors: Vec<(&'static str, &'static str)>,
    /// For each categorical field, by name: what its values are called.
    pub categories: BTreeMap<&'static str, Vec<String>>,
    /// The quantities that are sampled against time.
    pub series: Vec<SeriesInfo>,
    pub peaks: Vec<PeakInfo>,
    pub time: TimeInfo,
    pub cost: CostInfo,
    pub mesh: MeshInfo,
    pub view: ViewInfo,
    pub panels: PanelInfo,
    pub input: InputReport,
}

impl RunDescription {
    /// The simulated seconds per second at which a run of `scene` is worth watching.
    pub fn pace(&self, scene: &Scene) -> f64 {
        scene.pace * self.time.pace_factor.unwrap_or(1.0)
    }

    /// The name and unit of each of [`super::Elements::vectors`].
    pub fn vector_names(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let fields = self.fields.iter().filter(|field| field.kind == FieldKind::Vector);
        fields.map(|field| (field.name, field.unit)).chain(self.vectors.iter().copied())
    }

    /// The peak host memory of a run of `scene`, in bytes.
    pub fn bytes_needed(&self, scene: &Scene) -> f64 {
        self.cost.bytes_needed.unwrap_or_else(|| scene.simulation.bytes_needed(scene))
    }
}

/// Picks a field's default colour map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    /// Runs from little to much.
    Sequential,
    /// Runs from little to much, and is best seen as a glow: heat, activity.
    Radiant,
    /// Runs from little to much, and is best seen in the colours of water.
    Liquid,
    /// Lies on either side of zero.
    Signed,
    /// An angle.
    Cyclic,
    /// The length of a vector, which is drawn as arrows.
    Vector,
    /// An index into the description's categories.
    Categorical,
}

/// A quantity that each element has.
#[derive(Clone, Debug)]
pub struct FieldInfo {
    /// The heading in exported files, and the name in scene files.
    pub name: &'static str,
    /// The name in the panels.
    pub label: &'static str,
    pub unit: &'static str,
    pub kind: FieldKind,
    /// The values at the ends of the colour map. Fixed, because a range that rescales hides decay.
    pub range: [f32; 2],
}

/// A quantity that is sampled against time.
#[derive(Clone, Debug)]
pub struct SeriesInfo {
    /// The heading in `series.csv`.
    pub name: String,
    /// The name in a plot's legend.
    pub label: String,
}

impl SeriesInfo {
    pub fn new(name: &str, label: &str) -> Self {
        Self { name: name.to_owned(), label: label.to_owned() }
    }
}

/// How a run moves through simulated time, and when it ends by itself.
#[derive(Clone, Debug, Default)]
pub struct TimeInfo {
    /// Simulated seconds per step. Where steps vary, this is the first one's.
    pub step_time: f64,
    /// Whether time is in units of the scene's own rather than in seconds.
    pub is_unitless: bool,
    /// Multiplies the scene's pace, where parameters have changed its time scale.
    pub pace_factor: Option<f64>,
    /// Where steps grow: one longer than this quickens the pace in proportion, so that the picture keeps moving.
    pub max_paced_step: Option<f64>,
    /// Set for a problem that is solved after so many steps.
    pub last_step: Option<u64>,
    /// Whether the run is a solver that iterates until it has converged.
    pub converges: bool,
    /// Whether a watched run pauses at its scene's end, since its results are over that time.
    pub pauses_at_end: bool,
}

impl TimeInfo {
    /// The timing of a problem that one step solves.
    pub const SOLVED_AT_ONCE: Self = Self {
        step_time: 1.0,
        is_unitless: true,
        pace_factor: Some(1e3),
        max_paced_step: None,
        last_step: Some(1),
        converges: false,
        pauses_at_end: false,
    };
}

/// What a step costs, for the machine's profile and for benchmarks.
#[derive(Clone, Debug, Default)]
pub struct CostInfo {
    /// What a step's cost grows with, where that is not the size.
    pub work: Option<f64>,
    /// The host memory of a run whose input file sets its size, where its scene cannot tell.
    pub bytes_needed: Option<f64>,
    /// Tells apart runs of one simulation whose costs have nothing to do with each other. Profiles store it.
    pub variant: String,
    /// Whether a GPU is sent the data, and returns the result, at every step.
    pub streams: bool,
    /// How much work a step does, and the name of the rate that this gives per second.
    pub throughput: Option<(f64, &'static str)>,
    pub stages: Option<Stages>,
}

/// How a benchmark times two stages of a step apart.
#[derive(Clone, Copy, Debug)]
pub struct Stages {
    /// The key of a switch parameter. With that off, a step has only its first stage.
    pub switch: &'static str,
    /// The name of the first stage.
    pub without: &'static str,
    /// The name of the rest of the step.
    pub rest: &'static str,
}

/// How the elements form a surface, and how they match an input file.
#[derive(Clone, Debug, Default)]
pub struct MeshInfo {
    /// Set where the elements come from a mesh or a cloud: how many of them its file lists. Those come first.
    pub file_elements: Option<usize>,
    /// Triangles over the elements, if they form a surface.
    pub triangles: Vec<[u32; 3]>,
    /// Whether the elements are a liquid, whose surface [`super::Results::free_surface`] gives.
    pub has_free_surface: bool,
    /// Whether the surface encloses a solid, whose inside [`super::Results::volume`] gives.
    pub has_volume: bool,
}

/// What the 3D view opens with, and the words in it.
#[derive(Clone, Debug, Default)]
pub struct ViewInfo {
    pub shows_isolines: bool,
    /// Whether each triangle is lit as flat.
    pub shows_facets: bool,
    /// The name of a look that shows the thing itself rather than a field, if there is one.
    pub natural_look: Option<&'static str>,
    /// Whether a scene that names no field opens in the natural look.
    pub opens_natural: bool,
    /// The index of the field that stands for a scene that names none.
    pub default_field: usize,
    /// Words that stand at points of the frame.
    pub labels: Vec<(Vec3, String)>,
    /// Series whose latest values stand at points of the frame.
    pub readings: Vec<Reading>,
    /// For each field whose values cannot be foreseen: the series of its lowest and its highest. Its colours follow those.
    pub range_series: BTreeMap<usize, [usize; 2]>,
    /// A result in a sentence, shown over the view.
    pub finding: Option<String>,
}

/// A series whose name and latest value stand at a point of the frame.
#[derive(Clone, Debug)]
pub struct Reading {
    pub point: Vec3,
    /// An index into the description's series.
    pub series: usize,
    /// What follows the number.
    pub suffix: &'static str,
}

/// What the panels show of a run.
#[derive(Clone, Debug, Default)]
pub struct PanelInfo {
    pub plots: Vec<Plot>,
    pub gauges: Vec<Gauge>,
    /// Parameters, by key, that belong elsewhere in the panel than they were declared.
    pub param_places: Vec<(&'static str, Place)>,
    /// The indices of the simulation's tools that have nothing to act on in this run.
    pub hidden_tools: Vec<usize>,
    /// What the run's size counts, where that is not the simulation's own `items`.
    pub items: Option<&'static str>,
}

/// A series that the panel shows as a figure, with its highest so far.
#[derive(Clone, Debug)]
pub struct Gauge {
    pub label: &'static str,
    /// An index into the description's series.
    pub series: usize,
    /// The factor from the series' unit to `unit`.
    pub factor: f64,
    pub unit: &'static str,
}

/// What the user should know about how the scene's input was read and is simulated.
#[derive(Clone, Debug, Default)]
pub struct InputReport {
    /// Plain facts, such as the spacing of the particles.
    pub notes: Vec<String>,
    /// What the columns of each table that was read were taken for.
    pub tables: Vec<ColumnReport>,
    /// What loading had to repair, or has doubts about.
    pub warnings: Vec<String>,
}
