//! Stanford's PLY: as text, or binary in either byte order.

mod body;
mod header;
mod write;

pub(super) use body::parse;
pub(super) use header::is_ply;
pub use write::write;
