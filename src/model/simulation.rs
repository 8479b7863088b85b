//! The contract of a simulation.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use glam::{DVec3, Vec3};

use super::{
    Action, Analysis, BrushDab, Case, ColumnData, Curve, Hit, Interaction, Metrics, Outline, ParamSpec, Params,
    Restore, Results, Scene, Series, State, Stepper, Task, Trace, Verdict,
};
use crate::geometry::Ray;
use crate::gpu::Gpu;
use crate::memory::format_bytes;
use crate::select::{Backend, Workload};

/// How a tool is used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gesture {
    /// Dragging sends actions.
    Drag,
    /// A click sends one action.
    Click,
    /// Either of those.
    Touch,
    /// A click sets this parameter to the element under the pointer.
    Sets(&'static str),
    /// A click opens the scene of the element under the pointer.
    Opens,
}

impl Gesture {
    pub fn has_brush(self) -> bool {
        matches!(self, Self::Drag | Self::Touch)
    }

    /// Whether it sends actions.
    pub fn acts(self) -> bool {
        matches!(self, Self::Drag | Self::Click | Self::Touch)
    }
}

/// Something that the user can do in the view.
pub struct Tool {
    pub label: &'static str,
    pub help: &'static str,
    pub gesture: Gesture,
    /// Whether it is in hand when the scene opens. Otherwise dragging orbits.
    pub is_default: bool,
    /// Whether its strokes are paint, which stays with the scene when the run starts over.
    pub paints: bool,
}

impl Tool {
    pub const fn dragged(label: &'static str, help: &'static str) -> Self {
        Self { label, help, gesture: Gesture::Drag, is_default: false, paints: false }
    }

    pub const fn painting(label: &'static str, help: &'static str) -> Self {
        Self { paints: true, ..Self::dragged(label, help) }
    }

    /// The tool's name in scene files. Stored scenes depend on it, so a new label needs a migration.
    pub fn key(&self) -> String {
        self.label.to_lowercase().replace(' ', "-")
    }
}

type Rows<'a> = dyn FnOnce(&mut csv::Writer<&mut dyn Write>) -> csv::Result<()> + 'a;

/// A CSV file that a set-up adds to its exports.
pub struct SideTable<'a> {
    pub file: &'static str,
    /// Writes the header and the rows.
    pub write: Box<Rows<'a>>,
}

impl<'a> SideTable<'a> {
    pub fn new(
        file: &'static str,
        write: impl FnOnce(&mut csv::Writer<&mut dyn Write>) -> csv::Result<()> + 'a,
    ) -> Self {
        Self { file, write: Box::new(write) }
    }
}

/// What is known about a simulation before anything is built.
pub struct SimulationInfo {
    /// The name in scene files.
    pub name: &'static str,
    /// The heading that its scenes are listed under.
    pub family: &'static str,
    /// What `--size` counts, in the plural.
    pub items: &'static str,
    /// One of them.
    pub item: &'static str,
    pub params: &'static [ParamSpec],
    /// Parameters that scenes of format 1 lack, with the values that make such a scene what it was.
    pub format_1_params: &'static [(&'static str, &'static str)],
    pub tools: &'static [Tool],
    /// Lower-case extensions of the files that it takes as input.
    pub input_extensions: &'static [&'static str],
    /// What such a file becomes, to follow "Use it".
    pub input_role: &'static str,
    /// Whether an input file overrides the size.
    pub input_sets_size: bool,
    /// The keys of the parameters that say how an input file is read.
    pub input_params: &'static [&'static str],
    /// The key of the parameter that picks another built-in shape, on which the paint has no place.
    pub shape_param: Option<&'static str>,
    /// The file that its events are exported to, and that file's column of element numbers.
    pub event_file: Option<(&'static str, &'static str)>,
    /// Whether its scene files may have a `[layout]`.
    pub takes_layout: bool,
    /// What a GPU that shares the host's memory takes of it, as a share of [`Simulation::bytes_needed`].
    pub gpu_memory_share: f64,
    pub smallest_size: u64,
    /// For scene files that give no `size`, no end or no `pace`.
    pub default_size: u64,
    pub default_end: f64,
    pub default_pace: f64,
    /// Steps that a comparison takes unless told otherwise.
    pub comparison_steps: u64,
    pub cases: &'static [Case],
}

impl SimulationInfo {
    /// Has no parameters, tools, input or events. A simulation states only what it adds to this.
    pub const BLANK: Self = Self {
        name: "",
        family: "",
        items: "",
        item: "",
        params: &[],
        format_1_params: &[],
        tools: &[],
        input_extensions: &[],
        input_role: "",
        input_sets_size: false,
        input_params: &[],
        shape_param: None,
        event_file: None,
        takes_layout: false,
        gpu_memory_share: 0.5,
        smallest_size: 1,
        default_size: 0,
        default_end: 0.0,
        default_pace: 0.0,
        comparison_steps: 0,
        cases: &[],
    };
}

/// Physics: turns a scene into something that can be stepped.
pub trait Simulation: Sync {
    fn info(&self) -> &SimulationInfo;

    /// Whether a file is plainly its input, though other simulations take that extension too. Reads only its start.
    fn recognises(&self, _input: &Path) -> bool {
        false
    }

    /// The size of a scene file that gives none, where its layout decides that.
    fn size_of_layout(&self, _scene: &Scene) -> Option<u64> {
        None
    }

    /// Makes `scene` small enough to check the backends against each other in a moment, by the same code.
    fn shrink(&self, scene: &mut Scene) -> Result<()> {
        const SMALL_SIZE: u64 = 2000;
        scene.forget_input()?;
        scene.resize(scene.size.min(SMALL_SIZE).max(self.info().smallest_size))
    }

    /// The most host memory that a run of `scene` needs, with its exports and Auto's probes, and 0 where its input
    /// file sets the size. `tests/product/memory.rs` holds this against the measured peak.
    fn bytes_needed(&self, scene: &Scene) -> f64;

    /// Builds the set-up. Runs on a worker, inside a rayon pool.
    fn build(&self, scene: &Scene, task: &Task) -> Result<Arc<dyn Setup>>;

    /// What the scene's input holds, with a list of `warnings`. Runs on a worker.
    fn inspect(&self, scene: &Scene, _task: &Task) -> Result<Metrics> {
        Err(super::usage(format!("{} has no input to inspect; name a mesh, a point cloud or an edge list", scene.name)))
    }
}

/// One particle, vertex or neuron at one moment.
pub struct Element {
    /// In the units of the scene or of the input file.
    pub position: DVec3,
    /// In the coordinates of the frame.
    pub drawn_at: Vec3,
    /// A value for each of the outline's fields.
    pub values: Vec<f32>,
}

/// The immutable part of a run: wiring, operators, geometry. The scene, its input and its seed rebuild it.
pub trait Setup: Send + Sync {
    fn outline(&self) -> &Outline;

    fn initial_state(&self, params: &Params) -> State;

    fn results(&self) -> &dyn Results {
        &NoRole
    }

    fn analysis(&self) -> &dyn Analysis {
        &NoRole
    }

    fn interaction(&self) -> &dyn Interaction {
        &NoRole
    }

    fn restore(&self) -> &dyn Restore {
        &NoRole
    }

    fn first_row(&self, initial: &State, params: &Params) -> Vec<f64> {
        self.results().series_row(initial, params)
    }

    fn migrate(&self, state: &State) -> Option<State> {
        self.restore().migrate(state)
    }

    fn check_state(&self, state: &State) -> Result<()> {
        super::check_saved_state(self.restore(), state, &State::default())
    }

    /// Fails if new values of the parameters that need no rebuilding do not suit this set-up.
    fn check_params(&self, _params: &Params) -> Result<()> {
        Ok(())
    }

    /// The work as the selector sees it, given the run so far.
    fn workload(&self, series: &Series) -> Workload;

    /// Why `gpu` cannot step this set-up, if it cannot.
    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String>;

    /// A stepper for `Serial` or `Parallel`. The parallel one uses the rayon pool that it is called in.
    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper>;

    /// A stepper on `gpu`. Runs on a worker, so it must not use the queue.
    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>>;

    fn element_count(&self, state: &State) -> usize {
        self.outline().elements.max(self.results().element_count(state))
    }

    fn element(&self, state: &State, params: &Params, index: usize) -> Element {
        let index = index.min(self.element_count(state) - 1);
        let elements = self.results().elements(state, params, index..index + 1);
        Element {
            position: elements.positions[0],
            drawn_at: self.interaction().drawn_position(state, params, index).unwrap_or_default(),
            values: elements.fields.iter().map(|field| field.number(0) as f32).collect(),
        }
    }

    fn precise_value(&self, state: &State, index: usize, field: usize) -> Option<f64> {
        let elements = self.results().elements(state, &Params::defaults(&[]), index..index + 1);
        if let ColumnData::F64(values) = elements.fields.get(field)? { Some(values[0]) } else { None }
    }

    fn vector(&self, _state: &State, _index: usize, _field: usize) -> Vec3 {
        Vec3::ZERO
    }

    fn name_of(&self, index: usize) -> Option<&str> {
        self.results().element_name(index)
    }

    fn element_as_value(&self, index: usize) -> String {
        self.interaction().element_as_value(index)
    }

    fn side_tables<'a>(&'a self, _state: &'a State, _params: &Params) -> Vec<SideTable<'a>> {
        Vec::new()
    }

    fn chart(&self, index: usize, state: &State, series: &Series, params: &Params) -> Vec<Trace> {
        self.analysis().chart(index, state, series, params)
    }

    fn reference(&self, params: &Params) -> Option<Curve> {
        self.analysis().reference_curve(params)
    }

    fn readings(&self, state: &State, real_time_ratio: Option<f64>) -> Vec<String> {
        self.analysis().readings(state, real_time_ratio)
    }

    fn verdict(&self, state: &State) -> Verdict {
        self.analysis().verdict(state)
    }

    fn automatic(&self, key: &str, params: &Params) -> Option<f64> {
        self.analysis().automatic_value(key, params)
    }

    fn scene_of(&self, index: usize, params: &Params) -> Option<Scene> {
        self.interaction().scene_of(index, params)
    }

    fn pick(&self, state: &State, params: &Params, ray: Ray) -> Option<Hit> {
        self.interaction().pick(state, params, ray)
    }

    fn tool_target(&self, ray: Ray) -> Option<Vec3> {
        self.interaction().tool_target(ray)
    }

    fn dab_of(&self, action: &Action) -> Option<BrushDab> {
        self.interaction().dab_of(action)
    }

    fn check_dab(&self, dab: &BrushDab) -> Result<()> {
        self.interaction().check_dab(dab)
    }

    fn event_count(&self, state: &State) -> u64 {
        self.results().event_count(state)
    }

    fn metrics(&self, state: &State, params: &Params) -> Metrics {
        self.results().metrics(state, params)
    }
}

/// Stands for a role that a set-up does not have.
struct NoRole;

impl Analysis for NoRole {}
impl Interaction for NoRole {}
impl Restore for NoRole {}

impl Results for NoRole {
    fn element_count(&self, _: &State) -> usize {
        0
    }

    fn elements(&self, _: &State, _: &Params, _: std::ops::Range<usize>) -> super::Elements {
        super::Elements::default()
    }

    fn series_row(&self, state: &State, _: &Params) -> Vec<f64> {
        vec![state.time]
    }

    fn metrics(&self, _: &State, _: &Params) -> Metrics {
        Metrics::new()
    }
}

/// The obstacle of an array that is larger than `gpu` can bind. Its size is taken to grow with the `items`.
pub fn binding_shortfall(gpu: &Gpu, what: &str, bytes: usize, items: usize) -> Option<String> {
    let (needed, limit) = (bytes as f64, gpu.largest_binding() as f64);
    (needed > limit).then(|| {
        let fitting = (items as f64 * limit / needed) as u64;
        let (needed, limit) = (format_bytes(needed), format_bytes(limit));
        format!(
            "{what} need {needed} in one buffer, but the adapter binds at most {limit}; \
             a size of about {fitting} would fit"
        )
    })
}

/// The largest difference between two states in any field, as a share of that field's range.
pub fn difference(setup: &dyn Setup, params: &Params, reference: &State, other: &State) -> f64 {
    let outline = setup.outline();
    let rising = |[first, last]: [f32; 2]| [first.min(last), first.max(last)].map(f64::from);
    let mut ranges: Vec<[f64; 2]> = outline.fields.iter().map(|field| rising(field.range)).collect();
    let mut gaps = vec![0.0f64; ranges.len()];
    for index in 0..setup.element_count(reference) {
        let [expected, found] = [reference, other].map(|state| setup.element(state, params, index).values);
        for (field, (expected, found)) in expected.into_iter().zip(found).enumerate() {
            let expected = setup.precise_value(reference, index, field).unwrap_or(expected.into());
            let found = setup.precise_value(other, index, field).unwrap_or(found.into());
            if expected.to_bits() == found.to_bits() {
                continue;
            }
            let gap = if expected.is_finite() && found.is_finite() { (expected - found).abs() } else { f64::INFINITY };
            gaps[field] = gaps[field].max(gap);
            ranges[field] = [ranges[field][0].min(expected), ranges[field][1].max(expected)];
        }
    }
    gaps.iter().zip(ranges).map(|(gap, [low, high])| gap / (high - low)).fold(0.0, f64::max)
}
