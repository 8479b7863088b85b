//! Times the passes of a step on the CPU.
//!
//! A stepper wraps each stage of its step in [`pass`]. The times go to a thread-local list that only exists inside
//! [`with_passes`], so the clock is not read unless someone has asked for them.

use std::cell::RefCell;
use std::time::{Duration, Instant};

/// The name and the duration of each pass, in the order in which they ran.
pub type Passes = Vec<(&'static str, Duration)>;

thread_local! {
    /// The passes that this thread has run so far. `None` while they are not being recorded.
    static RECORDED: RefCell<Option<Passes>> = const { RefCell::new(None) };
}

/// Runs `work` as the pass `name`. Call it on the thread that steps. Passes do not nest.
pub fn pass<T>(name: &'static str, work: impl FnOnce() -> T) -> T {
    let started = RECORDED.with_borrow(Option::is_some).then(Instant::now);
    let value = work();
    if let Some(started) = started {
        RECORDED.with_borrow_mut(|passes| passes.get_or_insert_default().push((name, started.elapsed())));
    }
    value
}

/// Runs `work`, and returns its result with the passes that it ran. The list is empty unless `is_recorded`.
pub fn with_passes<T>(is_recorded: bool, work: impl FnOnce() -> T) -> (T, Passes) {
    RECORDED.set(is_recorded.then(Vec::new));
    let value = work();
    let passes = RECORDED.take().unwrap_or_default();
    (value, passes)
}
