//! The contracts between simulations and everything else.
//!
//! ```text
//! Scene -> Simulation::build -> Setup -> Stepper (serial | parallel | gpu) -> Frame -> the view
//!                                                                          -> State -> Results -> tables, files
//! ```
//!
//! - A [`Scene`] is data: which simulation to run, with what [`Params`], input file and [`Timeline`] of changes.
//! - A [`Simulation`] is the physics. It builds a scene into a set-up.
//! - A [`Setup`] is the part of a run that never changes, such as a mesh or a network's wiring. It has a
//!   [`RunDescription`], makes steppers, and hands out its roles: [`Results`], [`Analysis`], [`Interaction`],
//!   [`Experiments`], [`FieldWriter`] and [`Restore`].
//! - A [`Stepper`] holds the part that does change, on one backend. It advances by a [`Batch`] of steps at a time.
//! - A [`State`] is that changing part in a form that every backend and a checkpoint file can hold.
//! - A [`Frame`] is one moment as a list of objects to draw.
//!
//! An *element* is one of the things that a simulation has many of: a particle, a vertex or a neuron. A *field* has a
//! value for each element, and a *series* has one value for each sampled time.

mod analysis;
mod appearance;
mod bounds;
mod camera_pose;
mod continuum;
mod edit;
mod error;
mod experiments;
mod field_writer;
mod folders;
mod frame;
mod goal;
mod interaction;
mod layout;
mod layout_params;
mod layout_paths;
mod memory;
mod numbers;
mod param;
mod param_spec;
mod params;
mod passes;
mod paths;
mod peaks;
mod plot;
mod race_settings;
mod restore;
mod results;
mod run_description;
mod scene;
mod scene_file;
mod series;
mod series_overview;
mod setup;
pub mod shared_params;
mod simulation;
mod snapshot;
mod spool;
mod state;
mod state_struct;
mod state_table;
mod stepper;
mod surface;
mod sweep_chart;
mod table;
mod task;
mod ticks;
mod timeline;
mod timeline_file;
mod timings;
mod tool;
mod tour;

pub use analysis::{Analysis, Verdict};
pub use appearance::{Appearance, Quality};
pub use bounds::Bounds;
pub use camera_pose::CameraPose;
pub use continuum::{Liquid, LiquidKind, Matter, MatterKind, is_cut_away};
pub use edit::{Action, BrushDab, Edit};
pub use error::{UsageError, check_format, unknown_name, usage};
pub use experiments::{
    Addition, ExperimentEntry, Experiments, Identity, Partner, Partners, Rate, RateChange, Response, Role, Subject,
};
pub use field_writer::{FieldWriter, Written};
pub use folders::{cache_folder, config_folder};
pub use frame::{Arrows, Bars, Frame, Geometry, Links, Object, PointMaterial, Points, Solid, Tint, Values};
pub use goal::Goal;
pub use interaction::{Guide, Hit, Interaction};
pub use layout::{LayoutExample, LayoutTable};
pub use memory::{check_memory, check_memory_with_gpu};
pub use numbers::{
    axis_label, format_metric, format_number, format_rough_count, format_size, format_within, parse_count,
    parse_number, parse_resolution, rough_count,
};
pub(crate) use param::choice;
pub use param::{Choice, ChoiceOrFile, Param};
pub use param_spec::{Applies, ParamKind, ParamSpec, Place, Value, concat_specs, intern, toml_as_number, toml_as_text};
pub use params::Params;
pub use passes::{Passes, pass, with_passes};
pub use paths::is_same_file;
pub use peaks::PeakInfo;
pub use plot::{Curve, Plane, Plot, PlotKind, Scan, Span, Trace, TraceStyle};
pub use race_settings::RaceSettings;
pub use restore::{Fingerprint, Restore, check_saved_state};
pub use results::{Elements, Metrics, Results, Volume};
pub use run_description::{
    CostInfo, FieldInfo, FieldKind, Gauge, InputReport, MeshInfo, PanelInfo, Reading, RunDescription, SeriesInfo,
    Stages, TimeInfo, ViewInfo,
};
pub use scene::{Scene, built_in_names, set_threshold};
pub use series::Series;
pub use series_overview::{OverviewShape, SeriesOverview};
pub use setup::{Setup, binding_shortfall};
pub use simulation::{Simulation, SimulationInfo};
pub use snapshot::{LogEntry, LogMark, LogMarks, ResumePoint, Snapshot};
pub use spool::Spool;
pub use state::State;
pub(crate) use state_struct::state_struct;
pub use state_struct::{Scalar, StateField};
pub use state_table::{STATE_TABLE_FILE, largest_differences, max_relative_difference, state_table};
pub use stepper::{Batch, Event, Report, Stepper};
pub use surface::Surface;
pub use sweep_chart::{SweepChart, SweepPlot, SweepStatus};
pub use table::{Column, ColumnData, Table};
pub use task::{Cancelled, Stage, Task};
pub use ticks::{format_tick, round_values};
pub use timeline::{Change, ChangeSource, Timeline};
pub use timings::{Cost, Switch, TimingRow, TimingSample, Timings, step_quantile};
pub use tool::{Gesture, Tool};
pub use tour::{Cue, CueAction, EditedStop, Tour, TourStop};
