//! Counting the commands and bytes that one thread sends to the device, for profiles and tests.
//!
//! The counters are thread-local, so uploads by other threads do not show.

use std::cell::Cell;

/// Counts of the commands sent to the device, and of the bytes moved each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub submits: u64,
    pub dispatches: u64,
    pub bytes_sent: u64,
    pub bytes_fetched: u64,
    /// What the commands would typically take on the reference GPU of `watchdog.rs`.
    pub reference_nanos: u64,
}

impl std::ops::AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        self.submits += other.submits;
        self.dispatches += other.dispatches;
        self.bytes_sent += other.bytes_sent;
        self.bytes_fetched += other.bytes_fetched;
        self.reference_nanos += other.reference_nanos;
    }
}

thread_local! {
    static TRAFFIC: Cell<Traffic> = Cell::default();
    static TIMES_EACH_DISPATCH: Cell<bool> = const { Cell::new(false) };
}

/// Applies `change` to this thread's counters.
pub(super) fn record(change: impl FnOnce(&mut Traffic)) {
    let mut traffic = TRAFFIC.get();
    change(&mut traffic);
    TRAFFIC.set(traffic);
}

/// Whether this thread is within a call of [`count_traffic`] that asked for the time of each dispatch.
pub(super) fn times_each_dispatch() -> bool {
    TIMES_EACH_DISPATCH.get()
}

/// Runs `work`, and returns its result and its traffic. With `time_each_dispatch`, every dispatch gets a pass and
/// timestamps of its own, which slows the work.
///
/// Calls do not nest: an inner call resets the counters and the flag of the outer one.
pub fn count_traffic<T>(time_each_dispatch: bool, work: impl FnOnce() -> T) -> (T, Traffic) {
    TRAFFIC.set(Traffic::default());
    TIMES_EACH_DISPATCH.set(time_each_dispatch);
    let value = work();
    TIMES_EACH_DISPATCH.set(false);
    (value, TRAFFIC.take())
}
