//! Timing submissions on the device's own clock, with timestamp queries.

use std::time::Duration;

/// The device's clock, in ticks, at the start and at the end of some work.
pub(super) type TimestampPair = [u64; 2];

/// A set of timestamp queries in pairs, and the buffer that they are resolved into.
///
/// The queue is ordered, so all submissions that are timed as a whole can share one timer with one pair.
#[derive(Clone)]
pub(super) struct Timer {
    pub queries: wgpu::QuerySet,
    pub resolved: wgpu::Buffer,
}

impl Timer {
    pub fn new(device: &wgpu::Device, pair_count: u32) -> Self {
        let label = Some("timestamps");
        let queries = device.create_query_set(&wgpu::QuerySetDescriptor {
            label,
            ty: wgpu::QueryType::Timestamp,
            count: 2 * pair_count,
        });
        let resolved = device.create_buffer(&wgpu::BufferDescriptor {
            label,
            size: u64::from(pair_count) * size_of::<TimestampPair>() as u64,
            usage: wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC,
            mapped_at_creation: false,
        });
        Self { queries, resolved }
    }
}

/// How long the device worked on a submission.
pub struct DeviceTime {
    pub total: Duration,
    /// The shader path and the time of each dispatch. Empty unless the dispatches were timed separately.
    pub items: Vec<(&'static str, Duration)>,
}

impl DeviceTime {
    /// `pairs` has one pair for each of `shader_paths`, or with no paths a single pair for the whole submission.
    /// Returns `None` if the first and last timestamps are not credible.
    pub(super) fn from_timestamps(
        pairs: &[TimestampPair],
        shader_paths: Vec<&'static str>,
        nanoseconds_per_tick: f32,
    ) -> Option<Self> {
        let [first_start, _] = pairs[0];
        let [_, last_end] = pairs[pairs.len() - 1];
        let total = elapsed(first_start, last_end, nanoseconds_per_tick)?;

        let dispatches = shader_paths.into_iter().zip(pairs);
        let items =
            dispatches.filter_map(|(path, &[start, end])| Some((path, elapsed(start, end, nanoseconds_per_tick)?)));
        Some(Self { total, items: items.collect() })
    }
}

/// The time between two timestamps. `None` if they are zero or reversed, which some drivers write.
fn elapsed(start: u64, end: u64, nanoseconds_per_tick: f32) -> Option<Duration> {
    if start == 0 || end <= start {
        return None;
    }
    let nanoseconds = (end - start) as f64 * f64::from(nanoseconds_per_tick);
    Some(Duration::from_nanos(nanoseconds as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zero_and_reversed_timestamps_are_rejected() {
        assert_eq!(elapsed(100, 350, 4.0), Some(Duration::from_micros(1)));
        assert_eq!([elapsed(0, 350, 4.0), elapsed(0, 0, 4.0), elapsed(350, 100, 4.0)], [None; 3]);
    }
}
