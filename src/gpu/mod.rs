//! The one wgpu device that computes and draws, and the small vocabulary used to talk to it:
//! buffers, kernels, a submission ([`Work`]) and its result ([`Pending`]).

mod adapters;
mod buffers;
mod device;
mod kernel;
mod pending;
mod precision;
mod scan;
mod shader;
mod sort;
mod stages;
mod tally;
#[cfg(test)]
pub mod testing;
mod words;
mod work;

pub use adapters::{AdapterClass, NO_ADAPTER_ADVICE, adapter_title, adapters, instance};
pub use buffers::Table;
pub use device::{DeviceCache, Gpu};
pub use kernel::{Bind, Kernel};
pub use pending::{DeviceTime, Pending};
pub use precision::Precision;
pub use scan::Scan;
pub use shader::BoundsChecks;
pub use sort::Sort;
pub use tally::{Traffic, tallied};
pub use words::{first, join, split};
pub use work::{GROUP_SIZE, Read, Work};
