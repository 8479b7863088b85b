//! The contracts between simulations and everything else: scene, parameters, stepper, state and frame.

#![allow(dead_code, unused_imports, unused_macros)]

mod analysis;
mod appearance;
mod error;
mod folders;
mod frame;
mod interaction;
mod lab;
mod memory;
mod numbers;
mod outline;
mod param;
mod param_spec;
mod params;
mod passes;
mod paths;
mod restore;
mod results;
mod rig;
mod scene;
mod scene_file;
mod series;
mod series_overview;
pub mod shared_params;
mod simulation;
mod snapshot;
mod spool;
mod state;
mod state_struct;
mod stepper;
mod table;
mod task;
mod timeline;
mod timeline_file;
mod timings;
mod tour;

pub use analysis::{Analysis, Verdict};
pub use appearance::Appearance;
pub use error::{UsageError, check_format, unknown_name, usage};
pub use folders::{cache_folder, config_folder};
pub use frame::{
    Arrows, Bars, Frame, Geometry, Layer, Links, MeshMaterial, Object, PointLook, Points, Surface, Values,
};
pub use interaction::{Hit, Interaction};
pub use lab::{Case, Check, Lab, largest_error};
pub use memory::{check_memory, check_memory_with_gpu};
pub use numbers::{axis_label, format_metric, format_number, parse_count, parse_number, parse_resolution, rough_count};
pub use outline::{
    Bounds, Curve, FieldInfo, FieldKind, Gauge, Outline, Plane, Plot, PlotKind, SeriesInfo, Span, Stages, Stroke, Trace,
};
pub(crate) use param::choice;
pub use param::{Choice, ChoiceOrFile, Param};
pub use param_spec::{Applies, ParamKind, ParamSpec, Place, Value, joined};
pub use params::Params;
pub use passes::{Passes, pass, with_passes};
pub use paths::is_same_file;
pub use restore::{Fingerprint, Restore, check_saved_state};
pub use results::{Elements, Metrics, Results};
pub use rig::{Rig, metric};
pub use scene::{CameraPose, Goal, Scene, built_in_names, set_threshold};
pub use series::Series;
pub use series_overview::{OverviewShape, SeriesOverview};
pub(crate) use state_struct::state_struct;
pub use state_struct::{Scalar, StateField};
pub use table::{Column, ColumnData, Table};
pub const AS_STORED: ParamSpec = shared_params::AS_STORED.spec;
pub const CUT: ParamSpec = shared_params::CUT.spec;
pub const PRECISION: ParamSpec = shared_params::PRECISION.spec;
pub use simulation::{
    Element, Gesture, Setup, SideTable, Simulation, SimulationInfo, Tool, binding_shortfall, difference,
};
pub use snapshot::{LogEntry, LogMark, LogMarks, ResumePoint, Snapshot};
pub use spool::Spool;
pub use state::State;
pub use stepper::{Action, Batch, BrushDab, Edit, Event, Report, Stepper};
pub use task::{Cancelled, Stage, Task};
pub use timeline::{Change, Source, TimedChange, Timeline};
pub use timings::{Cost, Switch, TimingRow, TimingSample, Timings};
pub use tour::{Stop, Tour};
