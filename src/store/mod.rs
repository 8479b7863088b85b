//! Files that Tandem writes, and reads back: checkpoints, exports and pictures. Each is written whole or not at all.

mod atomic;
pub mod checkpoint;
mod events;
mod export;
mod picture;
mod scenes;

pub use atomic::{unused_path, write_whole};
pub use events::EventLog;
pub use export::{create_folder, export, write_table};
pub use picture::save_png;
pub use scenes::find_scene;
