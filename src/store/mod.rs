//! Files that Tandem writes, and reads back: checkpoints, exports, pictures, the profile and reports.
//! Each is written whole or not at all.

mod atomic;
pub mod chart;
pub mod checkpoint;
mod events;
mod export;
mod picture;
mod profile;
mod report;
mod scenes;

pub use atomic::{unused_path, write_whole};
pub use events::EventLog;
pub use export::{create_folder, export, write_table};
pub use picture::save_png;
pub use profile::ProfileFile;
pub use report::Report;
pub use scenes::find_scene;
