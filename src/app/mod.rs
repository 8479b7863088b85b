//! The desktop application: the window, and the same drawing done offscreen for pictures and benchmarks.
//!
//! `event_loop` receives winit's events and schedules the frames of a `window`. All that does not need a display is
//! in `app_state`, which passes the panels' requests to the controller and draws each frame on a `canvas`.

mod app_state;
mod background_jobs;
mod built_in_tour;
mod canvas;
mod cue_player;
mod display;
mod event_loop;
mod export_job;
mod file_dialog;
mod file_opener;
mod frame_timer;
mod full_screen;
mod identity;
mod keep_awake;
mod keyboard;
mod launch;
mod live_view;
mod measurements;
mod messages;
mod monitors;
mod offscreen_benchmark;
mod offscreen_renderer;
mod placement;
mod preferences;
mod recorder;
mod saving;
mod splash;
mod starting;
mod surface;
mod sweep_job;
mod tour_player;
mod tour_video;
mod unsaved_paint;
mod user_tour;
mod window;

pub use event_loop::run_window;
pub use launch::{LaunchOptions, StartMode};
pub use monitors::{Desktop, describe_desktop};
pub use offscreen_benchmark::{time_drawing, time_steps_in_window};
pub use offscreen_renderer::OffscreenRenderer;
pub use recorder::VideoOptions;
pub use tour_video::TourVideo;
pub use window::WindowError;
