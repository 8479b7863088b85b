//! How long work reports its progress and is cancelled.

/// A callback that long work calls with the fraction that it has done. The work stops unless the answer is `true`.
pub type Progress<'a> = &'a (dyn Fn(f32) -> bool + Sync);

/// The work was cancelled before it finished.
#[derive(Debug, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;
