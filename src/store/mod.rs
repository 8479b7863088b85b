//! Files that Tandem writes, and reads back: checkpoints, exports, pictures, tours, settings and reports.
//!
//! A single file is written under a temporary name and then renamed (`atomic`), so it is complete or absent. The files
//! of a results folder are replaced together through a journal (`transaction`).

mod atomic;
pub mod chart;
pub mod checkpoint;
mod cue_editing;
mod export;
mod ffmpeg;
mod fingerprint;
mod frames;
mod lock;
mod logs;
mod manifest;
mod numbered;
mod paths;
mod picture;
mod profile;
mod report;
mod results_folder;
mod scenes;
mod settings;
mod state_files;
mod sweep_folder;
mod tables;
mod toml_file;
pub mod tour;
mod tour_cues;
mod tour_editing;
mod tour_header;
mod transaction;
mod video;

pub use atomic::{AtomicFile, Backup, IfExists, prepare_file};
pub use export::Export;
pub use fingerprint::file_hash;
pub use frames::{FrameOptions, Frames};
pub use numbered::{reserve_numbered, unused_path};
pub use paths::{folder_of, has_extension, is_folder_path, lowercase_extension};
pub use picture::{encode_png, save_numbered_png, save_png};
pub use profile::ProfileFile;
pub use report::Report;
pub use results_folder::ResultsFolder;
pub use scenes::{find_scene, save_scene};
pub use settings::{Placement, Settings};
pub use sweep_folder::SweepFolder;
pub use tables::write_table;
pub use video::VideoWriter;
