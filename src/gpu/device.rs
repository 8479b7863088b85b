//! The shared device and its queue, and the detection of its failures.
//!
//! wgpu reports errors through callbacks, and sometimes panics on a lost device. Both are caught here and turned into
//! ordinary errors, so that a run can carry on with a CPU backend.

use std::collections::HashMap;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use anyhow::{Context, Result, anyhow, bail};

use super::adapters::{AdapterClass, adapter_title, adapters, instance};
use super::clock_check::ClockCheck;
use super::device_cache::Evict;
use super::kernel::create_first_groups;
use super::precision::Precision;
use super::shader::{self, BoundsChecks};
use super::timer::Timer;
use crate::error::lock;

const DEVICE_LOST: &str = "the GPU device was lost";

/// What a compiled pipeline is cached under: its shader's path, and the options that it was compiled with.
type PipelineKey = (&'static str, Precision, BoundsChecks, super::Switches);

/// A cheap handle to the one device.
///
/// Any thread may create buffers and kernels. The thread that drives the runs submits and polls. A worker may do so
/// only through [`Gpu::work_on_worker`].
#[derive(Clone)]
pub struct Gpu(Arc<Shared>);

/// What every clone of a [`Gpu`] points to.
pub struct Shared {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub info: wgpu::AdapterInfo,
    pub limits: wgpu::Limits,
    pub(super) adapter: wgpu::Adapter,
    /// `None` if the adapter has no timestamp queries.
    pub(super) timer: Option<Timer>,
    pub(super) clock_check: Mutex<ClockCheck>,
    pub(super) f64_slowdown: OnceLock<Option<f64>>,
    /// What every kernel binds as `first_group`.
    pub(super) first_groups: wgpu::Buffer,
    /// Held while work is submitted, and while a surface is configured.
    queue_turn: Mutex<()>,
    /// The shaders that are being compiled, oldest first.
    pub(super) compiling: Mutex<Vec<&'static str>>,
    /// The caches that have held something on this device.
    pub(super) caches: Mutex<Vec<Weak<dyn Evict>>>,
    pub(super) pipelines: Mutex<HashMap<PipelineKey, wgpu::ComputePipeline>>,
    /// Unmapped staging buffers that wait to be used again, oldest first.
    pub(super) spare_staging: Mutex<Vec<wgpu::Buffer>>,
    /// The first error that no error scope caught.
    uncaptured_error: Arc<OnceLock<String>>,
    /// Set once the device is lost. A loss causes further errors, so it is reported in preference to them.
    loss_message: Arc<OnceLock<String>>,
}

/// What is remembered of a device that has been lost.
pub struct LostDevice {
    pub title: String,
    /// The error handler holds this, and the device and each of its buffers, textures and pipelines hold the handler.
    error_slot: Weak<OnceLock<String>>,
}

impl LostDevice {
    /// Whether anything still holds the device. Until nothing does, DirectX 12 cannot open its adapter again.
    pub fn is_held(&self) -> bool {
        self.error_slot.strong_count() > 0
    }
}

/// Buffers are cut from large blocks, and one small buffer keeps its whole block. A software adapter's blocks are main
/// memory, so it gets smaller ones. On a real GPU those make transfers up to three times as slow.
fn memory_hints(class: AdapterClass) -> wgpu::MemoryHints {
    match class {
        AdapterClass::Software => wgpu::MemoryHints::MemoryUsage,
        AdapterClass::Discrete | AdapterClass::Integrated => wgpu::MemoryHints::Performance,
    }
}

impl Deref for Gpu {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Gpu {
    /// Opens the best adapter whose title contains `name_filter`, with no window. If one fails, tries the next.
    pub fn headless(name_filter: Option<&str>) -> Result<Self> {
        let mut last_error = anyhow!("no adapter could be opened");
        for adapter in adapters(&instance(), name_filter)? {
            match Self::open(&adapter) {
                Ok(gpu) => return Ok(gpu),
                Err(error) => last_error = error,
            }
        }
        Err(last_error)
    }

    /// Opens `adapter` with all of its limits, and with timestamps and `f64` where it has them.
    pub fn open(adapter: &wgpu::Adapter) -> Result<Self> {
        let features = adapter.features() & (wgpu::Features::TIMESTAMP_QUERY | wgpu::Features::SHADER_F64);
        Self::open_with(adapter, features, adapter.limits())
    }

    pub(super) fn open_with(adapter: &wgpu::Adapter, features: wgpu::Features, limits: wgpu::Limits) -> Result<Self> {
        let info = adapter.get_info();
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("tandem"),
            required_features: features,
            required_limits: limits.clone(),
            memory_hints: memory_hints(AdapterClass::of(&info)),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .with_context(|| format!("cannot open {}", adapter_title(&info)))?;

        let uncaptured_error = Arc::new(OnceLock::new());
        let error_slot = Arc::clone(&uncaptured_error);
        device.on_uncaptured_error(Arc::new(move |error| {
            error_slot.get_or_init(|| format!("the GPU reported an error: {error}"));
        }));

        let loss_message = Arc::new(OnceLock::new());
        let loss_slot = Arc::clone(&loss_message);
        device.set_device_lost_callback(move |_, message| {
            loss_slot.get_or_init(|| {
                if message.is_empty() { DEVICE_LOST.to_owned() } else { format!("{DEVICE_LOST}: {message}") }
            });
        });

        let timer = features.contains(wgpu::Features::TIMESTAMP_QUERY).then(|| Timer::new(&device, 1));
        Ok(Self(Arc::new(Shared {
            first_groups: create_first_groups(&device),
            device,
            queue,
            info,
            limits,
            adapter: adapter.clone(),
            timer,
            clock_check: Mutex::default(),
            f64_slowdown: OnceLock::new(),
            queue_turn: Mutex::default(),
            compiling: Mutex::default(),
            caches: Mutex::default(),
            pipelines: Mutex::default(),
            spare_staging: Mutex::default(),
            uncaptured_error,
            loss_message,
        })))
    }

    pub fn title(&self) -> String {
        adapter_title(&self.info)
    }

    pub fn class(&self) -> AdapterClass {
        AdapterClass::of(&self.info)
    }

    pub fn has_f64(&self) -> bool {
        self.device.features().contains(wgpu::Features::SHADER_F64)
    }

    /// `f64` if the adapter has it, and otherwise `f32`.
    pub fn best_precision(&self) -> Precision {
        if self.has_f64() { Precision::Double } else { Precision::Single }
    }

    /// Compiles the shader at `path`, relative to `shaders/`, with bounds checks.
    pub fn module(&self, path: &str, precision: Precision) -> Result<wgpu::ShaderModule> {
        shader::compile(&self.device, BoundsChecks::On, precision, path, None)
    }

    /// Whether this is the last handle to the device.
    pub fn is_last_handle(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    /// Lets go of a lost device, and has every [`DeviceCache`](super::DeviceCache) do so.
    pub fn release(self) -> LostDevice {
        let caches = std::mem::take(&mut *lock(&self.caches));
        for cache in caches.iter().filter_map(Weak::upgrade) {
            cache.evict(&self);
        }
        LostDevice { title: self.title(), error_slot: Arc::downgrade(&self.uncaptured_error) }
    }

    /// The most bytes that one storage binding can hold.
    pub fn max_binding_bytes(&self) -> u64 {
        // Shaders index with 32 bits, and some drivers compute byte offsets with as few.
        let addressable = u64::from(u32::MAX);
        self.limits.max_storage_buffer_binding_size.min(self.limits.max_buffer_size).min(addressable)
    }

    /// Fails once the device has been lost or has reported an error.
    pub fn check_health(&self) -> Result<()> {
        match self.loss_message.get().or(self.uncaptured_error.get()) {
            Some(failure) => bail!("{failure}"),
            None => Ok(()),
        }
    }

    /// Fails if the device is lost or has reported an error. Unlike [`Self::check_health`], it tries a small upload,
    /// and so notices a loss that wgpu has not reported yet.
    pub fn probe_health(&self) -> Result<()> {
        if self.loss_message.get().is_none() && self.with_error_scopes(|| self.upload("examination", &[0u32])).is_err()
        {
            self.record_loss();
        }
        self.check_health()
    }

    /// Runs `work`, in which a library may panic on finding the device lost. Such a panic becomes an error; any other
    /// panic carries on.
    pub fn catch_device_loss<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.probe_health()?;
        match catch_unwind(AssertUnwindSafe(work)) {
            Ok(result) => result,
            Err(panic) => {
                self.probe_health()?;
                resume_unwind(panic)
            }
        }
    }

    fn record_loss(&self) {
        self.loss_message.get_or_init(|| DEVICE_LOST.to_owned());
    }

    /// Whether both handles point to the same device.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Runs `action` while no other thread can submit work. Submitting while a surface is configured is an error.
    pub fn with_queue_to_itself<T>(&self, action: impl FnOnce() -> T) -> T {
        let _turn = lock(&self.queue_turn);
        action()
    }

    /// Runs the callbacks of finished submissions. Never waits.
    pub fn poll(&self) {
        self.poll_with(wgpu::PollType::Poll);
    }

    /// Polls a healthy device. A timeout is no error. wgpu panics if it finds the device lost, which is recorded.
    pub(super) fn poll_with(&self, kind: wgpu::PollType) {
        if self.check_health().is_err() {
            return;
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| self.device.poll(kind).ok()));
        if outcome.is_err() {
            self.record_loss();
        }
    }

    /// Runs `build` within error scopes, so that a failed pipeline or allocation is returned as an error and leaves the
    /// device usable.
    pub fn with_error_scopes<T>(&self, build: impl FnOnce() -> Result<T>) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Validation, Internal, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        let built = build();

        // Scopes pop innermost first, so a lack of memory is named before the errors that it causes.
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        match errors.first() {
            Some(wgpu::Error::OutOfMemory { .. }) => bail!("{} has too little memory for this size", self.title()),
            Some(error) => bail!("{} refused the work: {error}", self.title()),
            None => built,
        }
    }
}
