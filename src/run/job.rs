//! Long work on another thread, which reports its progress and can be cancelled.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use anyhow::Result;

use super::machine::Machine;
use super::workers::{sleep_until_woken, spawn_worker, try_receive};
use crate::model::{Stage, Task};

/// Work that gives one result. Dropping it cancels it.
pub struct Job<T> {
    task: Task,
    result: Receiver<Result<T>>,
}

impl<T: Send + 'static> Job<T> {
    /// Starts `work` in the machine's pool for loading.
    pub fn spawn(machine: &Machine, work: impl FnOnce(&Task) -> Result<T> + Send + 'static) -> Self {
        let pool = Arc::clone(&machine.loading);
        let machine = machine.clone();
        Self::start(Task::with_device(move || machine.gpu()), move |task| pool.install(|| work(task)))
    }

    /// Starts work that waits for other work, and so must not hold a thread which that may need.
    pub fn spawn_outside_pools(work: impl FnOnce(&Task) -> Result<T> + Send + 'static) -> Self {
        Self::start(Task::default(), work)
    }

    fn start(task: Task, work: impl FnOnce(&Task) -> Result<T> + Send + 'static) -> Self {
        let worker_task = task.clone();
        let (sender, result) = channel();
        let owner = std::thread::current();
        spawn_worker(move || {
            // Nobody listens once the job has been dropped.
            let _ = sender.send(work(&worker_task));
            owner.unpark();
        });
        Self { task, result }
    }

    /// What the work is doing now.
    pub fn stage(&self) -> Stage {
        self.task.stage()
    }

    /// The result, if the work has ended. Only one call gets it.
    pub fn poll(&self) -> Option<Result<T>> {
        try_receive(&self.result).unwrap_or_else(|error| Some(Err(error)))
    }

    /// Blocks until the work has ended.
    pub fn wait(self) -> Result<T> {
        loop {
            match self.poll() {
                Some(result) => return result,
                None => sleep_until_woken(),
            }
        }
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.task.cancel();
    }
}
