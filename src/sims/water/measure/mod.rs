//! Water's series: the surge front, the energy, the largest compression, and one reading for each probe.

mod depth_gauge;
mod instrument;
mod pressure_sensor;
mod sums;

#[cfg(test)]
pub use depth_gauge::GAUGE_FIXED_POINT_SCALE;
pub use instrument::{Instrument, warnings_for_probes_outside};
#[cfg(test)]
pub use pressure_sensor::SENSOR_FIXED_POINT_SCALE;
pub use sums::{FRONT_BINS, Sums};

/// The index of the surge front among the series. A row has the time first, so its columns are one further on.
pub const FRONT_SERIES: usize = 0;
/// The index of the total energy among the series.
pub const ENERGY_SERIES: usize = 1;
/// The index of the largest compression among the series.
pub const COMPRESSION_SERIES: usize = 2;
/// The index of the first probe among the series. The other probes follow in the layout's order.
pub const FIRST_PROBE_SERIES: usize = 3;
