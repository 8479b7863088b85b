//! The shared device and its queue.

use std::collections::HashMap;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::{Context, Result, anyhow, bail};

use super::adapters::{AdapterClass, adapter_title, adapters, instance};
use super::work::Timer;
use super::{BoundsChecks, Precision};

const LOSS: &str = "the GPU device was lost";

/// A cheap handle to the one device.
///
/// Any thread may create buffers and kernels. Only the thread that owns the runner submits and polls.
#[derive(Clone)]
pub struct Gpu(Arc<Shared>);

/// What every clone of a [`Gpu`] points to.
pub struct Shared {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub info: wgpu::AdapterInfo,
    pub limits: wgpu::Limits,
    pub(super) timer: Option<Timer>,
    pub(super) pipelines: Mutex<HashMap<(&'static str, Precision, BoundsChecks), wgpu::ComputePipeline>>,
    pub(super) spare_staging: Mutex<Vec<wgpu::Buffer>>,
    /// The first error that no scope caught.
    failure: Arc<OnceLock<String>>,
    /// A loss causes errors of its own, so it is told in their place.
    loss: Arc<OnceLock<String>>,
}

impl Deref for Gpu {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Gpu {
    /// Opens the best adapter whose title contains `wanted`, with no window.
    pub fn headless(wanted: Option<&str>) -> Result<Self> {
        let mut failure = anyhow!("no adapter could be opened");
        for adapter in adapters(&instance(), wanted)? {
            match Self::open(&adapter) {
                Ok(gpu) => return Ok(gpu),
                Err(error) => failure = error,
            }
        }
        Err(failure)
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
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .with_context(|| format!("cannot open {}", adapter_title(&info)))?;

        let failure = Arc::new(OnceLock::new());
        let on_error = Arc::clone(&failure);
        device.on_uncaptured_error(Arc::new(move |error| {
            on_error.get_or_init(|| format!("the GPU reported an error: {error}"));
        }));
        let loss = Arc::new(OnceLock::new());
        let on_loss = Arc::clone(&loss);
        device.set_device_lost_callback(move |_, message| {
            on_loss.get_or_init(|| if message.is_empty() { LOSS.to_owned() } else { format!("{LOSS}: {message}") });
        });

        let timer = features.contains(wgpu::Features::TIMESTAMP_QUERY).then(|| Timer::new(&device, 1));
        Ok(Self(Arc::new(Shared {
            device,
            queue,
            info,
            limits,
            timer,
            pipelines: Mutex::default(),
            spare_staging: Mutex::default(),
            failure,
            loss,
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

    /// Whether this is the last handle.
    pub fn is_unshared(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    /// The most bytes that one storage binding can hold.
    pub fn largest_binding(&self) -> u64 {
        // Shaders index with 32 bits, and some drivers compute byte offsets with as few.
        let addressable = u64::from(u32::MAX);
        self.limits.max_storage_buffer_binding_size.min(self.limits.max_buffer_size).min(addressable)
    }

    /// Fails once the device has been lost or has reported an error.
    pub fn health(&self) -> Result<()> {
        match self.loss.get().or(self.failure.get()) {
            Some(failure) => bail!("{failure}"),
            None => Ok(()),
        }
    }

    /// Like [`Self::health`], but also notices a loss that wgpu has not reported yet.
    pub fn examine(&self) -> Result<()> {
        if self.loss.get().is_none() && self.guarded(|| self.upload("examination", &[0u32])).is_err() {
            self.record_loss();
        }
        self.health()
    }

    /// Runs `work`, in which a library may panic on finding the device lost. That becomes an error.
    pub fn surviving<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.examine()?;
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| self.examine().map(|()| resume_unwind(panic)))
    }

    fn record_loss(&self) {
        self.loss.get_or_init(|| LOSS.to_owned());
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Runs the callbacks of finished submissions. Never waits.
    pub fn poll(&self) {
        self.poll_as(wgpu::PollType::Poll);
    }

    /// A poll that times out has simply ended. One that finds the device lost panics within wgpu.
    pub(super) fn poll_as(&self, kind: wgpu::PollType) {
        if self.health().is_ok() && catch_unwind(AssertUnwindSafe(|| self.device.poll(kind).ok())).is_err() {
            self.record_loss();
        }
    }

    /// Runs `build` so that a failed pipeline or allocation is its error and leaves the device usable.
    pub fn guarded<T>(&self, build: impl FnOnce() -> Result<T>) -> Result<T> {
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

/// Holds what an immutable set-up has uploaded, so that switching back to the GPU does not send it again.
pub struct DeviceCache<T>(Mutex<Option<(Gpu, T)>>);

impl<T> Default for DeviceCache<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T: Clone> DeviceCache<T> {
    pub fn get_or_upload(&self, gpu: &Gpu, upload: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut cached = lock(&self.0);
        if let Some((_, value)) = cached.as_ref().filter(|(owner, _)| owner.is(gpu)) {
            return Ok(value.clone());
        }
        let value = gpu.guarded(upload)?;
        *cached = Some((gpu.clone(), value.clone()));
        Ok(value)
    }
}

/// Locks a cache. Caches stay valid whatever happened to an earlier holder.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
