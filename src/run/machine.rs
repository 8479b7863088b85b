//! The threads and the device that simulations run on.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::{Context, Error, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::workers::spawn_pool_thread;
use crate::error::ErrorKind;
use crate::gpu::{AdapterClass, Gpu, LostDevice};
use crate::memory::check_headroom;
use crate::model::{Scene, Setup};
use crate::select::{Backend, GpuAvailability, Situation, Workload};

/// The most threads that the parallel backend may have.
pub const MAX_THREADS: usize = 1024;

/// A clone shares the device and the thread pools.
#[derive(Clone)]
pub struct Machine {
    /// The device, or why there is none. The clones share this, so that none of them keeps a lost device open.
    gpu: Arc<Mutex<Result<Gpu, String>>>,
    /// The threads of the parallel backend.
    pub threads: usize,
    /// When a window last drew with the device, which disturbs a batch that is being timed.
    last_drawing: Arc<Mutex<Option<Instant>>>,
    stepping: Arc<ThreadPool>,
    /// Loading has its own pool: in a shared one, a step that waits for its chunks could take up a long load.
    pub(super) loading: Arc<ThreadPool>,
}

/// The error for a user who insists on the GPU, although it cannot run for `reason`.
pub fn gpu_refusal(reason: &str) -> Error {
    ErrorKind::BackendUnavailable.error(format!("the gpu backend cannot run: {reason}"))
}

/// A pool whose threads are named after their `job`.
fn new_pool(job: &'static str, threads: usize) -> Result<Arc<ThreadPool>> {
    let builder = ThreadPoolBuilder::new().num_threads(threads).thread_name(move |index| format!("{job} {index}"));
    let pool = builder.spawn_handler(spawn_pool_thread).build();
    pool.map(Arc::new).with_context(|| format!("cannot start {threads} threads; lower --threads"))
}

impl Machine {
    /// With `threads` unset, one thread for each logical core.
    pub fn new(gpu: Result<Gpu>, threads: Option<usize>) -> Result<Self> {
        let threads = threads.unwrap_or_else(Self::logical_cores);
        Ok(Self {
            gpu: Arc::new(Mutex::new(gpu.map_err(|error| format!("{error:#}")))),
            threads,
            last_drawing: Arc::default(),
            stepping: new_pool("step", threads)?,
            loading: new_pool("load", threads)?,
        })
    }

    pub fn logical_cores() -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    /// This machine, with so many threads for the parallel backend.
    pub fn with_threads(&self, threads: usize) -> Result<Self> {
        if threads == self.threads {
            return Ok(self.clone());
        }
        Ok(Self { threads, stepping: new_pool("step", threads)?, ..self.clone() })
    }

    fn device(&self) -> MutexGuard<'_, Result<Gpu, String>> {
        self.gpu.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The device, or why there is none.
    pub fn gpu(&self) -> Result<Gpu, String> {
        self.device().clone()
    }

    pub fn has_gpu(&self) -> bool {
        self.device().is_ok()
    }

    /// Gives this machine and its clones a device, or the reason for having none.
    pub fn set_device(&self, gpu: Result<Gpu>) {
        *self.device() = gpu.map_err(|error| format!("{error:#}"));
    }

    /// Takes the device from this machine and its clones, which then give `reason` for having none.
    pub fn take_device(&self, reason: String) -> Option<Gpu> {
        std::mem::replace(&mut *self.device(), Err(reason)).ok()
    }

    /// Lets go of a lost device. The machine then has none, and gives the message of the loss as the reason.
    pub fn release_device(&self) -> Option<LostDevice> {
        let loss = self.gpu().ok()?.probe_health().err().map(|loss| format!("{loss:#}"));
        self.take_device(loss.unwrap_or_default()).map(Gpu::release)
    }

    /// Takes `reopened` in place of the device that has been released, and gives the message of that loss.
    pub fn replace_device(&self, reopened: Result<Gpu>) -> String {
        let loss = self.gpu().err().unwrap_or_default();
        *self.device() = reopened.map_err(|error| format!("{loss}, and could not be rebuilt: {error:#}"));
        loss
    }

    /// Notes that a window has just drawn with the device.
    pub fn note_drawing(&self) {
        *self.last_drawing.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
    }

    pub(super) fn has_drawn_since(&self, moment: Instant) -> bool {
        self.last_drawing.lock().unwrap_or_else(PoisonError::into_inner).is_some_and(|drawn| drawn > moment)
    }

    pub fn has_lost_device(&self) -> bool {
        self.device().as_ref().is_ok_and(|gpu| gpu.check_health().is_err())
    }

    /// Whether the device is lost, even if wgpu has not reported that yet. It tries an upload, so it suits the moment
    /// after an error.
    pub fn probe_finds_device_lost(&self) -> bool {
        self.gpu().is_ok_and(|gpu| gpu.probe_health().is_err())
    }

    pub fn has_software_adapter(&self) -> bool {
        self.device().as_ref().is_ok_and(|gpu| gpu.class() == AdapterClass::Software)
    }

    /// What the selector sees of some work that has not started here yet.
    pub fn situation(&self, workload: Workload, batch_steps: u64, gpu_can_run: bool) -> Situation {
        let gpu = match gpu_can_run && self.has_gpu() {
            true if self.has_software_adapter() => GpuAvailability::Software,
            true => GpuAvailability::Hardware,
            false => GpuAvailability::Unavailable,
        };
        Situation { workload, batch_steps, threads: self.threads, gpu, running: None }
    }

    /// Fails if the user insists on the GPU, and there is none.
    pub fn check_forced(&self, forced: Option<Backend>) -> Result<()> {
        match (forced, &self.gpu()) {
            (Some(Backend::Gpu), Err(reason)) => Err(gpu_refusal(reason)),
            _ => Ok(()),
        }
    }

    /// Whether the GPU's buffers lie in the host's memory.
    pub fn has_shared_memory(&self) -> bool {
        self.device().as_ref().is_ok_and(|gpu| gpu.class() != AdapterClass::Discrete)
    }

    /// Why the GPU cannot take on a scene that has been built, if it cannot. That may be for want of memory.
    pub fn gpu_unavailable_reason(&self, scene: &Scene, setup: &dyn Setup) -> Option<String> {
        let reason = self.unavailable_reason(Backend::Gpu, setup);
        if reason.is_some() || !self.has_shared_memory() {
            return reason;
        }
        let bytes = setup.description().bytes_needed(scene) * scene.simulation.info().gpu_memory_factor;
        let room = check_headroom("this adapter shares the host's memory, and the scene", bytes, "lower the size");
        room.err().map(|shortage| shortage.to_string())
    }

    /// Why `backend` cannot step `setup` here, if it cannot. It does not look at the free memory.
    pub fn unavailable_reason(&self, backend: Backend, setup: &dyn Setup) -> Option<String> {
        match (backend, &self.gpu()) {
            (Backend::Gpu, Ok(gpu)) => setup.gpu_unavailable_reason(gpu),
            (Backend::Gpu, Err(reason)) => Some(reason.clone()),
            (Backend::Serial | Backend::Parallel, _) => None,
        }
    }

    /// Runs `work` in the pool for loading and exporting, where it never holds up a step. Blocks.
    pub fn install_in_background_pool<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.loading.install(work)
    }

    /// A pool for work beside the runs, with as many threads as `backend` has on the host.
    pub fn pool_for(&self, backend: Backend) -> Result<Arc<ThreadPool>> {
        if backend == Backend::Serial { new_pool("serial", 1) } else { Ok(Arc::clone(&self.loading)) }
    }

    /// Runs `work` where the parallel backend finds this machine's threads. Blocks.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.stepping.install(work)
    }
}
