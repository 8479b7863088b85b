//! A thin layer over the one wgpu device that both computes and draws.
//!
//! A simulation uploads its buffers through a [`Gpu`], binds them to compute shaders as [`Kernel`]s, records dispatches
//! as one piece of [`Work`], and gets the result later through a [`Pending`]. Nothing blocks unless it is asked
//! to, because the window's thread makes these calls.

mod adapters;
mod buffers;
mod clock_check;
mod compiling;
mod device;
mod device_cache;
mod f64_speed;
#[cfg(all(test, windows, feature = "app"))]
mod fxc_tests;
mod kernel;
mod pending;
#[cfg(test)]
mod poison;
mod polled_future;
mod precision;
mod readback;
mod scan;
mod shader;
mod sort;
mod table;
#[cfg(test)]
pub mod testing;
mod timer;
mod traffic;
mod watchdog;
mod words;
mod work;

pub use adapters::{AdapterClass, NO_ADAPTER_ADVICE, adapter_title, adapters, all_adapters, can_simulate, instance};
pub use device::{Gpu, LostDevice};
pub use device_cache::DeviceCache;
pub use kernel::{Bind, Kernel, KernelSpec, Switches, switch_constants};
pub use pending::Pending;
pub use polled_future::yield_once;
pub use precision::Precision;
pub use readback::Read;
pub use scan::Scan;
pub use shader::{BoundsChecks, Generated};
pub use sort::Sort;
pub use table::Table;
pub use timer::DeviceTime;
pub use traffic::{Traffic, count_traffic};
pub use watchdog::{ReferenceTime, with_slowdown};
pub use words::{first, join, split};
pub use work::{GROUP_SIZE, Work};
