//! Files that Tandem writes, and reads back: checkpoints, exports, pictures, tours, settings and reports.
//! Each is written whole or not at all.

mod atomic;
pub mod chart;
pub mod checkpoint;
mod export;
mod film;
mod fingerprint;
mod lock;
mod logs;
mod manifest;
mod picture;
mod profile;
mod report;
mod results_folder;
mod scenes;
mod settings;
mod state_files;
mod tables;
pub mod tour;
mod transaction;

use atomic::write_whole;
pub use atomic::{Draft, Kept, Older, names_folder, prepare_file, reserve_numbered, unused_path};
pub use export::Export;
pub use film::Film;
pub use logs::Logs;
pub use picture::{save_numbered_png, save_png};
pub use profile::ProfileFile;
pub use report::Report;
pub use results_folder::ResultsFolder;
pub use scenes::{find_scene, save_scene};
pub use settings::{Placement, Settings};
pub use tables::write_table;

/// In either case.
pub fn has_extension(path: &std::path::Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}
