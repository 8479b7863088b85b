//! Timing the passes of a step on the CPU. It costs nothing unless someone is listening.

use std::cell::RefCell;
use std::time::{Duration, Instant};

/// Each pass as it ran, with its time.
pub type Passes = Vec<(&'static str, Duration)>;

thread_local! {
    static HEARD: RefCell<Option<Passes>> = const { RefCell::new(None) };
}

/// Runs `work` as the pass `name`, on the thread that steps. Passes do not nest.
pub fn pass<T>(name: &'static str, work: impl FnOnce() -> T) -> T {
    let started = HEARD.with_borrow(Option::is_some).then(Instant::now);
    let value = work();
    if let Some(started) = started {
        HEARD.with_borrow_mut(|heard| heard.get_or_insert_default().push((name, started.elapsed())));
    }
    value
}

/// Runs `work`, and gives its passes if `listens`.
pub fn with_passes<T>(listens: bool, work: impl FnOnce() -> T) -> (T, Passes) {
    HEARD.set(listens.then(Vec::new));
    (work(), HEARD.take().unwrap_or_default())
}
