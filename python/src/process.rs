//! What belongs to one process: its machine, and values that a forked child must not touch.
//!
//! A forked child has none of its parent's threads, and a graphics driver that was loaded before the fork hangs in it.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use tandem::Machine;

use crate::call::{Failure, IS_EXITING, call, watch};

const FORKED_REASON: &str = "this process was forked from one that had opened the GPU; \
    start it with multiprocessing.get_context(\"spawn\")";

/// A value that only the process which made it drops.
pub struct ProcessLocal<T> {
    value: ManuallyDrop<T>,
    process: u32,
}

impl<T> ProcessLocal<T> {
    pub fn new(value: T) -> Self {
        Self { value: ManuallyDrop::new(value), process: std::process::id() }
    }

    pub fn is_inherited(&self) -> bool {
        self.process != std::process::id()
    }
}

impl<T> Deref for ProcessLocal<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Drop for ProcessLocal<T> {
    fn drop(&mut self) {
        if !self.is_inherited() {
            // SAFETY: the value is dropped only here, and is not used again.
            unsafe { ManuallyDrop::drop(&mut self.value) }
        }
    }
}

/// The machine that new simulations and all operations use. It is locked only with the GIL held, as a fork has it.
static MACHINE: Mutex<Option<ProcessLocal<Machine>>> = Mutex::new(None);
/// The id of the process that loaded a graphics driver for an earlier machine, or 0.
static DRIVER_PROCESS: AtomicU32 = AtomicU32::new(0);
/// The id of the first process that made a call, or 0.
static FIRST_PROCESS: AtomicU32 = AtomicU32::new(0);

/// In a forked child, makes this thread a pool of its own. Parallel work on it would otherwise go to rayon's global
/// pool, and wait for ever for the parent's threads.
pub fn avoid_inherited_pool() {
    let first = FIRST_PROCESS.compare_exchange(0, std::process::id(), Ordering::Relaxed, Ordering::Relaxed);
    if first.is_err_and(|first| first != std::process::id()) && rayon::current_thread_index().is_none() {
        std::mem::forget(rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build());
    }
}

fn current(_: Python) -> MutexGuard<'static, Option<ProcessLocal<Machine>>> {
    MACHINE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes the machine that takes the place of `previous`.
fn replacement(
    previous: Option<&ProcessLocal<Machine>>,
    threads: Option<usize>,
    adapter: Option<&str>,
) -> Result<ProcessLocal<Machine>, Failure> {
    if let Some(previous) = previous.filter(|previous| previous.has_looked_for_gpu()) {
        let _ = DRIVER_PROCESS.compare_exchange(0, previous.process, Ordering::Relaxed, Ordering::Relaxed);
    }
    let may_use_gpu = [0, std::process::id()].contains(&DRIVER_PROCESS.load(Ordering::Relaxed));
    let machine =
        if may_use_gpu { Machine::new(threads, adapter) } else { Machine::without_gpu(threads, FORKED_REASON) };
    Ok(ProcessLocal::new(machine?.watched(watch)))
}

/// This process's machine. A forked child gets one with as many threads as its parent's.
pub fn machine(py: Python) -> Result<Machine, Failure> {
    let mut current = current(py);
    if let Some(machine) = current.as_ref().filter(|machine| !machine.is_inherited()) {
        return Ok(Machine::clone(machine));
    }
    let machine = replacement(current.as_ref(), current.as_ref().map(|inherited| inherited.threads()), None)?;
    Ok(Machine::clone(current.insert(machine)))
}

#[pyfunction]
pub fn configure(py: Python, threads: Option<usize>, adapter: Option<&str>) -> Result<(), Failure> {
    let mut current = current(py);
    *current = Some(replacement(current.as_ref(), threads, adapter)?);
    Ok(())
}

#[pyfunction]
pub fn threads(py: Python) -> Result<usize, Failure> {
    Ok(machine(py)?.threads())
}

#[pyfunction]
pub fn adapter(py: Python) -> PyResult<Option<String>> {
    let machine = machine(py)?;
    call(py, || Ok(machine.adapter()))
}

/// Makes the calls that other threads are in stop soon.
#[pyfunction]
pub fn stop_calls() {
    IS_EXITING.store(true, Ordering::Relaxed);
}

/// Closes the device and ends the threads, once every simulation has been closed.
#[pyfunction]
pub fn shut_down(py: Python) {
    let machine = current(py).take_if(|machine| !machine.is_inherited());
    py.detach(|| {
        drop(machine);
        Machine::wait_for_threads();
    });
    IS_EXITING.store(false, Ordering::Relaxed);
}
