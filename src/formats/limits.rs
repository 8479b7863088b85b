//! Limits that several readers share.

pub const MAX_FILE_BYTES: u64 = 4 << 30;
/// The most corners that one face may have.
pub const MAX_CORNERS: usize = 10_000;
