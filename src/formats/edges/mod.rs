//! A network's wiring: a list with a row for each synapse, or an adjacency matrix.

pub mod columns;
mod delay_unit;
mod detect;
mod edge_list;
mod ends;
pub(super) mod header;
pub(super) mod ids;
mod list;
mod matrix;
mod options;
mod read;
pub(super) mod signs;
#[cfg(test)]
mod tests;

pub(super) use detect::is_wiring;
pub use detect::looks_like_edge_list;
pub use edge_list::{Edge, EdgeList};
pub use ids::find_rounded;
pub use options::Options;
#[cfg(test)]
pub(super) use read::parse;
pub use read::{SHEET_KEY, read};
pub use signs::{Animal, Effect};
