//! Files that Tandem writes, and reads back: checkpoints, exports, pictures, tours, settings and reports.
//! Each is written whole or not at all.

mod atomic;
pub mod chart;
pub mod checkpoint;
mod events;
mod export;
mod film;
mod lock;
mod picture;
mod profile;
mod report;
mod scenes;
mod settings;
pub mod tour;

pub use atomic::{names_folder, unused_path, write_whole};
pub use events::EventLog;
pub use export::{create_folder, export, exported_scene, holds_results, prepare_export, write_table};
pub use film::Film;
pub use picture::{save_numbered_png, save_png};
pub use profile::ProfileFile;
pub use report::Report;
pub use scenes::find_scene;
pub use settings::{Placement, Settings};

/// In either case.
pub fn has_extension(path: &std::path::Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}
