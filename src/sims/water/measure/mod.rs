//! Water's series: the surge front, the energy, the largest compression, the probes, the volume and the bodies.

mod columns;
mod depth_gauge;
mod instrument;
mod point_sensor;
mod sums;

pub use columns::{BodyReading, COMPRESSION_SERIES, Columns, ENERGY_SERIES, FIRST_PROBE_SERIES, FRONT_SERIES, VOLUME};
#[cfg(test)]
pub use depth_gauge::GAUGE_FIXED_POINT_SCALE;
#[cfg(test)]
pub use point_sensor::SENSOR_FIXED_POINT_SCALE;
pub use sums::{FRONT_BINS, Sums, Totals};
