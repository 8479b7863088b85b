//! The command line's grammar, derived by clap.
//!
//! The doc comments on these types are the text of `--help`. A field's name is also its argument's id, by which
//! `requires` and `conflicts_with` refer to it.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args, Parser};

use super::value_parsers::{
    parse_checkpoint_interval, parse_positive_count, parse_positive_seconds, parse_quality, parse_seconds,
    parse_setting, parse_thread_count, parse_time_budget,
};
use crate::model::{Quality, parse_count, parse_resolution};
use crate::select::{Backend, Policy};
use crate::sweep::{Axis, Measure};

/// Water, planets, fields on meshes, spiking networks and nuclei in one window, on serial CPU, threaded CPU and GPU.
///
/// With no command, opens the window.
#[derive(Parser)]
#[command(name = "tandem", version, args_conflicts_with_subcommands = true, allow_negative_numbers = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Subcommand>,
    #[command(flatten)]
    pub window: RunArgs,
    /// Print one JSON value (every command but the window)
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(clap::Subcommand)]
pub enum Subcommand {
    /// Run a scene with no window
    #[command(allow_negative_numbers = true)]
    Run(RunArgs),
    /// Step every backend from one state, and show their times and how far they differ
    #[command(allow_negative_numbers = true)]
    Compare(CompareArgs),
    /// Give each backend the same compute time from one state, and show how far each gets
    #[command(allow_negative_numbers = true)]
    Race(RaceArgs),
    /// Run a scene for each combination of some parameters' values, and write one table and a chart
    #[command(allow_negative_numbers = true)]
    Sweep(SweepArgs),
    /// Time backends over a range of sizes, and find where they cross
    #[command(allow_negative_numbers = true)]
    Bench(BenchArgs),
    /// Measure this machine, so that Auto starts on the right backend
    Calibrate(CalibrateArgs),
    /// Write one HTML page that says where the GPU is worth it on this machine
    Report(ReportArgs),
    /// Check the physics against published and exact results
    Validate(ValidateArgs),
    /// Show what a mesh, a point cloud or an edge list holds, and what loading repaired
    Inspect(InspectArgs),
    /// List the scenes, or one scene's parameters
    List { scene: Option<PathBuf> },
    /// Show the CPU and the GPU adapters
    Devices,
    /// Write a built-in shape as an OBJ, PLY, STL or OFF file
    Shape(ShapeArgs),
}

/// Changes to a scene.
#[derive(Args, Default)]
pub struct SceneArgs {
    /// About this many particles, vertices or neurons: 50000, 50k, 1M or 1e6
    #[arg(long, value_name = "N", value_parser = parse_count)]
    pub size: Option<u64>,
    /// A mesh or a point cloud for a field, an obstacle for water, or an edge list for connectome
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// Set a parameter (see `tandem list SCENE`), a value of the layout by its path, or a threshold as rules.KEY
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_setting)]
    pub set: Vec<(String, String)>,
    /// The seed of every random choice
    #[arg(long, value_name = "N")]
    pub seed: Option<u32>,
    /// Colour the view by this field, or show the thing itself with `natural`
    #[arg(long, value_name = "NAME")]
    pub field: Option<String>,
}

#[derive(Args, Default)]
pub struct MachineArgs {
    /// Threads of the parallel backend [default: one per logical core]
    #[arg(long, value_name = "N", value_parser = parse_thread_count)]
    pub threads: Option<usize>,
    /// Use the GPU adapter whose name contains this (see `tandem devices`)
    #[arg(long, value_name = "TEXT")]
    pub adapter: Option<String>,
}

#[derive(Args, Default)]
pub struct OverwriteArgs {
    /// Replace earlier results and files, rather than keep them under other names
    #[arg(long)]
    pub overwrite: bool,
}

/// Both count from the run's start, also after --resume.
#[derive(Args, Default)]
pub struct GoalArgs {
    /// Stop after this many steps
    #[arg(long, value_name = "N", value_parser = parse_count)]
    pub steps: Option<u64>,
    /// Stop at this many seconds of simulated time
    #[arg(long, value_name = "T", value_parser = parse_seconds)]
    pub until: Option<f64>,
}

#[derive(Args, Default)]
pub struct SteppingArgs {
    /// Submit this many steps at a time, and wait for each submission's result
    #[arg(long, value_name = "N", value_parser = parse_positive_count)]
    pub batch: Option<u64>,
    /// Fetch the GPU's whole state after every step
    #[arg(long, conflicts_with = "batch")]
    pub read_back: bool,
}

#[derive(Args)]
pub struct RunArgs {
    /// A built-in scene (see `tandem list`), a .toml scene file, an input file or a checkpoint
    pub scene: Option<PathBuf>,
    /// serial (or cpu), parallel, gpu, rules or auto [default: TANDEM_BACKEND, or auto]
    #[arg(long, value_name = "NAME")]
    pub backend: Option<Policy>,
    #[command(flatten)]
    pub changes: SceneArgs,
    #[command(flatten)]
    pub goal: GoalArgs,
    #[command(flatten)]
    pub machine: MachineArgs,
    #[command(flatten)]
    pub stepping: SteppingArgs,
    /// Continue from a checkpoint, or from a folder that --out wrote
    #[arg(long, value_name = "FILE")]
    pub resume: Option<PathBuf>,
    /// Change backend every N steps, in rotation
    #[arg(long, value_name = "N", value_parser = parse_positive_count)]
    pub switch_every: Option<u64>,
    /// Write the results and checkpoints into this folder. Earlier results move to DIR/earlier
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Wall seconds between the checkpoints in --out [default: 60, or longer where that would cost over 2%]
    #[arg(long, value_name = "S", value_parser = parse_checkpoint_interval, requires = "out")]
    pub checkpoint_every: Option<Duration>,
    /// Also write the state every T simulated seconds, as frames/*.vtu in --out, listed in state.pvd
    #[arg(long, value_name = "T", value_parser = parse_positive_seconds, requires = "out")]
    pub every: Option<f64>,
    /// With --every, also write water's surface for each frame, as frames/*.ply
    #[arg(long, requires = "every")]
    pub surfaces: bool,
    #[command(flatten)]
    pub overwrite: OverwriteArgs,
    #[command(flatten)]
    pub pictures: PictureArgs,
    /// Fill the screen for a room, in large type [with no scene: the built-in tour]
    #[arg(long)]
    pub present: bool,
    /// Race the backends side by side
    #[arg(long, conflicts_with_all = ["tour", "loops", "out", "switch_every"])]
    pub race: bool,
    #[command(flatten)]
    pub lanes: LaneArgs,
    /// Present this tour, or with --record make a video of it [with no file: the built-in tour]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["scene", "resume", "size", "input", "backend", "screenshot", "frame_time"])]
    pub tour: Option<Option<PathBuf>>,
    /// Run the tour on a loop
    #[arg(long = "loop")]
    pub loops: bool,
    /// Use the light theme
    #[arg(long)]
    pub light: bool,
}

#[derive(Args)]
pub struct LaneArgs {
    /// The backends that race: two or three of serial, parallel and gpu [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub lanes: Vec<Backend>,
    /// Keep the lanes at the same step, and show where their answers differ
    #[arg(long)]
    pub same_step: bool,
}

#[derive(Args)]
pub struct RaceArgs {
    /// A built-in scene, a .toml scene file, an input file or a checkpoint
    #[arg(required_unless_present = "resume")]
    pub scene: Option<PathBuf>,
    /// The compute time of each lane [default: 2, or no limit with --steps, --until or --record]
    #[arg(long, value_name = "S", value_parser = parse_time_budget)]
    pub seconds: Option<Duration>,
    #[command(flatten)]
    pub lanes: LaneArgs,
    #[command(flatten)]
    pub changes: SceneArgs,
    #[command(flatten)]
    pub goal: GoalArgs,
    #[command(flatten)]
    pub machine: MachineArgs,
    #[command(flatten)]
    pub stepping: SteppingArgs,
    /// Start from a checkpoint
    #[arg(long, value_name = "FILE")]
    pub resume: Option<PathBuf>,
    #[command(flatten)]
    pub overwrite: OverwriteArgs,
    #[command(flatten)]
    pub pictures: PictureArgs,
    /// Draw pictures as for a room, in large type
    #[arg(long, requires = "pictures")]
    pub present: bool,
    /// Draw pictures in the light theme
    #[arg(long, requires = "pictures")]
    pub light: bool,
}

/// Pictures need an adapter but no display.
#[derive(Args)]
#[command(group = ArgGroup::new("pictures").args(["screenshot", "record"]).multiple(true))]
pub struct PictureArgs {
    /// Save a picture of the last state as FILE.png, or under the next free number in a folder
    #[arg(long, value_name = "PATH")]
    pub screenshot: Option<PathBuf>,
    /// Record the run as a .gif, an animated .png, an .mp4 (with ffmpeg), or numbered PNGs in a folder
    #[arg(long, value_name = "PATH")]
    pub record: Option<PathBuf>,
    /// Simulated seconds between recorded frames [default: what plays at the scene's pace]
    #[arg(long, value_name = "T", value_parser = parse_positive_seconds, requires = "record")]
    pub frame_time: Option<f64>,
    /// The recording's frames per second, up to 50
    #[arg(long, value_name = "N", default_value = "30", value_parser = clap::value_parser!(u16).range(1..=50), requires = "record")]
    pub fps: u16,
    /// The size in pixels
    #[arg(long, value_name = "WxH", value_parser = parse_resolution, default_value = "1600x900", requires = "pictures")]
    pub resolution: [u32; 2],
    /// Include the panels
    #[arg(long, requires = "pictures")]
    pub panels: bool,
    /// The quality of the 3D view: low, medium or high [default: to suit the adapter]
    #[arg(long, value_parser = parse_quality)]
    pub quality: Option<Quality>,
}

#[derive(Args)]
pub struct CompareArgs {
    /// A built-in scene, a .toml scene file, a mesh, a point cloud or an edge list
    pub scene: PathBuf,
    #[command(flatten)]
    pub changes: SceneArgs,
    #[command(flatten)]
    pub goal: GoalArgs,
    #[command(flatten)]
    pub machine: MachineArgs,
    #[command(flatten)]
    pub stepping: SteppingArgs,
    /// Start from a checkpoint
    #[arg(long, value_name = "FILE")]
    pub resume: Option<PathBuf>,
    /// Also write compare.json into this folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub overwrite: OverwriteArgs,
}

#[derive(Args)]
pub struct SweepArgs {
    /// A built-in scene, a .toml scene file, a mesh, a point cloud or an edge list
    pub scene: PathBuf,
    /// A key and its values: KEY=a,b,c, or KEY=a:b:n for n even steps. Any key of --set, or size, seed, until, steps,
    /// input or backend
    #[arg(long, value_name = "KEY=VALUES", required = true)]
    pub vary: Vec<Axis>,
    /// Write sweep.csv, sweep.svg and each run's results into this folder. Runs that are done there are not repeated
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Add a column with the max, min, mean or last value of a series, as in max:pier_fx
    #[arg(long, value_name = "STATISTIC:SERIES", value_delimiter = ',')]
    pub measure: Vec<Measure>,
    /// Do only the run with this number, from 1. Several such commands may share --out
    #[arg(long, value_name = "N", value_parser = parse_count)]
    pub run: Option<u64>,
    /// List the runs and how they stand, and do none
    #[arg(long)]
    pub list: bool,
    /// serial (or cpu), parallel, gpu, rules or auto [default: TANDEM_BACKEND, or auto]
    #[arg(long, value_name = "NAME")]
    pub backend: Option<Policy>,
    #[command(flatten)]
    pub changes: SceneArgs,
    #[command(flatten)]
    pub goal: GoalArgs,
    #[command(flatten)]
    pub machine: MachineArgs,
    /// Wall seconds between the saves of a long run [default: 60, or longer where that would cost over 2%]
    #[arg(long, value_name = "S", value_parser = parse_checkpoint_interval)]
    pub checkpoint_every: Option<Duration>,
    #[command(flatten)]
    pub overwrite: OverwriteArgs,
}

#[derive(Args)]
pub struct BenchArgs {
    /// A built-in scene, a .toml scene file, a mesh, a point cloud or an edge list
    #[arg(required_unless_present = "regret")]
    pub scene: Option<PathBuf>,
    /// The sizes to time [default: --size, or three round the scene's own]
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', value_parser = parse_count, conflicts_with = "size")]
    pub sizes: Vec<u64>,
    /// The backends to time [default: all that can run]
    #[arg(long, visible_alias = "backend", value_name = "A,B", value_delimiter = ',')]
    pub backends: Vec<Backend>,
    /// Start timing at this many simulated seconds [default: after a short lead-in]
    #[arg(long, value_name = "T", value_parser = parse_seconds)]
    pub from: Option<f64>,
    /// Time this many steps [default: as many as fit in a second]
    #[arg(long, value_name = "N", value_parser = parse_positive_count)]
    pub steps: Option<u64>,
    #[command(flatten)]
    pub stepping: SteppingArgs,
    /// Score Rules and Auto against each fixed backend [with no scene: water, heat and spiking]
    #[arg(long, conflicts_with_all = ["backends", "from", "steps", "until", "batch", "read_back", "draw", "window"])]
    pub regret: bool,
    /// How long Auto runs at each size [default: 10]
    #[arg(long, value_name = "S", value_parser = parse_time_budget, requires = "regret")]
    pub seconds: Option<Duration>,
    /// Also give the figure that the window shows, running flat out
    #[arg(long)]
    pub window: bool,
    /// Also time drawing the view at this resolution
    #[arg(long, value_name = "WxH", value_parser = parse_resolution)]
    pub draw: Option<[u32; 2]>,
    /// The quality to draw with: low, medium or high [default: to suit the adapter]
    #[arg(long, value_parser = parse_quality, requires = "draw")]
    pub quality: Option<Quality>,
    /// Time the steps up to this many simulated seconds
    #[arg(long, value_name = "T", value_parser = parse_seconds)]
    pub until: Option<f64>,
    #[command(flatten)]
    pub changes: SceneArgs,
    /// The numbers of threads to time the parallel backend with [default: one per logical core]
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', value_parser = parse_thread_count)]
    pub threads: Vec<usize>,
    /// Use the GPU adapter whose name contains this (see `tandem devices`)
    #[arg(long, value_name = "TEXT")]
    pub adapter: Option<String>,
    /// Also write bench.csv, bench.svg and threads.svg, or regret.csv, into this folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub overwrite: OverwriteArgs,
}

#[derive(Args)]
pub struct CalibrateArgs {
    /// Delete what has been measured on this machine instead
    #[arg(long, conflicts_with = "seconds")]
    pub forget: bool,
    /// Measure for about this long. Each kind of work is timed at least once [default: 40]
    #[arg(long, value_name = "S", value_parser = parse_time_budget)]
    pub seconds: Option<Duration>,
    #[command(flatten)]
    pub machine: MachineArgs,
}

#[derive(Args)]
pub struct ReportArgs {
    /// The .html file to write, or a folder for report.html [default: a new tandem-report file here]
    #[arg(long, value_name = "PATH")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub overwrite: OverwriteArgs,
    /// Overlay the report of another machine
    #[arg(long, value_name = "FILE")]
    pub against: Option<PathBuf>,
    /// Measure for about this long. Each kind of work is timed at least once [default: 90]
    #[arg(long, value_name = "S", value_parser = parse_time_budget)]
    pub seconds: Option<Duration>,
    #[command(flatten)]
    pub machine: MachineArgs,
}

#[derive(Args)]
pub struct ValidateArgs {
    /// One case. An unknown name lists them [default: all]
    pub name: Option<String>,
    /// Check the physics on this backend [default: parallel, and the GPU unless it is software]
    #[arg(long, value_name = "NAME")]
    pub backend: Option<Policy>,
    /// A mesh for the cases that take one
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    #[command(flatten)]
    pub machine: MachineArgs,
}

#[derive(Args)]
pub struct InspectArgs {
    /// A mesh, a point cloud, an edge list, or a scene that has one
    pub file: PathBuf,
    #[command(flatten)]
    pub changes: SceneArgs,
}

#[derive(Args)]
pub struct ShapeArgs {
    /// knot, pollen, shell, torus, sphere, box or heat-sink
    pub name: String,
    /// The .obj, .ply, .stl or .off file to write
    pub file: PathBuf,
    /// About this many vertices
    #[arg(long, value_name = "N", value_parser = parse_positive_count, default_value = "6000")]
    pub size: u64,
    #[command(flatten)]
    pub overwrite: OverwriteArgs,
}
