//! The contract of a simulation: what it declares, and how a scene becomes a [`Setup`].

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::error::usage;
use super::layout::LayoutTable;
use super::param_spec::ParamSpec;
use super::params::Params;
use super::results::Metrics;
use super::scene::Scene;
use super::setup::Setup;
use super::task::Task;
use super::tool::Tool;

/// What is known about a simulation before anything is built.
pub struct SimulationInfo {
    /// The value of `simulation` in scene files.
    pub name: &'static str,
    /// The heading that the simulation's scenes are listed under.
    pub family: &'static str,
    /// What `--size` counts, in the plural.
    pub items: &'static str,
    /// What one element is called, capitalised: "Particle".
    pub item: &'static str,
    /// Every parameter, as the `spec` of its [`super::Param`].
    pub params: &'static [ParamSpec],
    /// Parameters that scenes of format 1 lack, with the values that make such a scene what it was.
    pub format_1_params: &'static [(&'static str, &'static str)],
    /// The tools of the view. An [`super::Action`] names one by its index here.
    pub tools: &'static [Tool],
    /// The lower-case extensions of the files that the simulation takes as input. Empty if it takes none.
    pub input_extensions: &'static [&'static str],
    /// What an input file becomes, as words that follow "Use it" in a dialog.
    pub input_role: &'static str,
    /// Whether an input file overrides the scene's size.
    pub input_sets_size: bool,
    /// The keys of the parameters that say how an input file is read.
    pub input_params: &'static [&'static str],
    /// The key of the parameter that picks a built-in shape. Paint does not carry over to another shape.
    pub shape_param: Option<&'static str>,
    /// The name of the file that events are exported to, and the heading of that file's column of element numbers.
    pub event_file: Option<(&'static str, &'static str)>,
    /// Whether the simulation's scene files may have a `[layout]`.
    pub takes_layout: bool,
    /// Whether a layout holds for any input file, and so stays when that changes.
    pub layout_suits_any_input: bool,
    /// The key of the parameter that replaces the layout by [`Simulation::preset_layout`].
    pub preset_param: Option<&'static str>,
    /// The memory that a GPU takes if it shares the host's, as a multiple of [`Simulation::bytes_needed`].
    pub gpu_memory_factor: f64,
    /// The smallest size that a scene may have.
    pub min_size: u64,
    /// The size of a scene file that gives none.
    pub default_size: u64,
    /// The simulated time at which a scene file that gives no end stops.
    pub default_end: f64,
    /// The simulated seconds per second at which a scene file that gives no `pace` plays.
    pub default_pace: f64,
    /// How many steps a comparison of the backends takes unless told otherwise.
    pub comparison_steps: u64,
    /// Whether the physics amplifies small differences, so that runs which differ only in rounding drift apart.
    pub is_chaotic: bool,
}

impl SimulationInfo {
    /// A simulation with no parameters, tools, input or events. A real one states what it adds, and ends with
    /// `..SimulationInfo::BLANK`.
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
        layout_suits_any_input: false,
        preset_param: None,
        gpu_memory_factor: 0.5,
        min_size: 1,
        default_size: 0,
        default_end: 0.0,
        default_pace: 0.0,
        comparison_steps: 0,
        is_chaotic: false,
    };
}

/// One kind of physics. It turns a [`Scene`] into a [`Setup`], which can be stepped.
pub trait Simulation: Sync {
    fn info(&self) -> &SimulationInfo;

    /// Whether a file is plainly meant for this simulation, though others take its extension too. Reads only the file's
    /// start.
    fn recognises(&self, _input: &Path) -> bool {
        false
    }

    /// The size of a scene file that gives none, where its layout decides that.
    fn size_of_layout(&self, _scene: &Scene) -> Option<u64> {
        None
    }

    /// The values of `layout` that are parameters too. `layout` has not been checked.
    fn layout_params(&self, _layout: &LayoutTable) -> Vec<ParamSpec> {
        Vec::new()
    }

    /// The layout that the value of [`SimulationInfo::preset_param`] stands for, if it stands for one.
    fn preset_layout(&self, _params: &Params) -> Option<LayoutTable> {
        None
    }

    /// Makes `scene` small enough to check the backends against each other in a moment, while still running the same
    /// code.
    fn shrink(&self, scene: &mut Scene) -> Result<()> {
        scene.make_small()
    }

    /// The peak host memory of a run of `scene`, in bytes, including its exports and Auto's probes. It is 0 where the
    /// input file sets the size. `tests/product/memory.rs` checks this against the measured peak.
    fn bytes_needed(&self, scene: &Scene) -> f64;

    /// Builds the set-up, reading any input files. Runs on a worker, inside a rayon pool, and reports to `task`.
    fn build(&self, scene: &Scene, task: &Task) -> Result<Arc<dyn Setup>>;

    /// Describes the scene's input file without simulating it. The metrics include a list called `warnings`. Runs on a
    /// worker.
    fn inspect(&self, scene: &Scene, _task: &Task) -> Result<Metrics> {
        Err(usage(format!("{} has no input to inspect; name a mesh, a point cloud or an edge list", scene.name)))
    }
}
