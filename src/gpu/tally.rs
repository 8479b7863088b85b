//! Counting what this thread asks of the device. Uploads by other threads do not show.

use std::cell::Cell;

/// Commands and bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub submits: u64,
    pub dispatches: u64,
    pub bytes_sent: u64,
    pub bytes_fetched: u64,
}

impl std::ops::AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        self.submits += other.submits;
        self.dispatches += other.dispatches;
        self.bytes_sent += other.bytes_sent;
        self.bytes_fetched += other.bytes_fetched;
    }
}

thread_local! {
    static TRAFFIC: Cell<Traffic> = Cell::default();
    static ITEMISES: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn count(change: impl FnOnce(&mut Traffic)) {
    let mut traffic = TRAFFIC.get();
    change(&mut traffic);
    TRAFFIC.set(traffic);
}

pub(super) fn itemises() -> bool {
    ITEMISES.get()
}

/// Runs `work`, and gives its traffic. With `itemises`, each of its dispatches is timed apart, which slows them.
pub fn tallied<T>(itemises: bool, work: impl FnOnce() -> T) -> (T, Traffic) {
    TRAFFIC.take();
    ITEMISES.set(itemises);
    let value = work();
    ITEMISES.set(false);
    (value, TRAFFIC.take())
}
