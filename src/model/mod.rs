//! The contracts between simulations and everything else: scene, parameters, stepper, state and frame.

mod appearance;
mod error;
mod folders;
mod frame;
mod hardware;
mod lab;
mod memory;
mod numbers;
mod outline;
mod params;
mod passes;
mod paths;
mod rig;
mod scene;
mod scene_file;
mod series;
mod series_overview;
mod shared_params;
mod simulation;
mod snapshot;
mod spool;
mod state;
mod stepper;
mod sweep;
mod task;
mod timeline;
mod timeline_file;
mod timings;
mod tour;

pub use appearance::Appearance;
pub use error::{UsageError, check_format, unknown_name, usage};
pub use folders::{cache_folder, config_folder};
pub use frame::{Frame, Layer, PointLook, Surface, Values};
pub use hardware::{Hardware, cpu_name};
pub use lab::{Case, Check, Lab, largest_error};
pub use memory::{check_memory, check_memory_with_gpu};
pub use numbers::{format_metric, format_number, parse_count, parse_number, parse_resolution};
pub use outline::{
    Bounds, Curve, FieldInfo, FieldKind, Gauge, Outline, Plane, Plot, PlotKind, SeriesInfo, Span, Stages, Stroke, Trace,
};
pub use params::{Applies, ParamKind, ParamSpec, Params, Place, Value, joined};
pub use passes::{Passes, pass, with_passes};
pub use paths::is_same_file;
pub use rig::{Rig, metric};
pub use scene::{CameraPose, Goal, Scene, built_in_names, set_threshold};
pub use series::Series;
pub use series_overview::{OverviewShape, SeriesOverview};
pub use shared_params::{AS_STORED, CUT, PRECISION};
pub use simulation::{
    Element, Gesture, Hit, Metrics, Setup, SideTable, Simulation, SimulationInfo, Tool, Verdict, binding_shortfall,
    difference,
};
pub use snapshot::{LogEntry, LogMark, LogMarks, ResumePoint, Snapshot};
pub use spool::Spool;
pub use state::State;
pub use stepper::{Action, Batch, BrushDab, Edit, Event, Report, Stepper};
pub use sweep::{AGREEMENT, Lead, Point, Sweep, axis_label, rough_count};
pub use task::{Cancelled, Stage, Task};
pub use timeline::{Change, Source, TimedChange, Timeline};
pub use timings::{Cost, Switch, TimingRow, TimingSample, Timings};
pub use tour::{Stop, Tour};
