//! Keeping data on the device between uses, in a way that lets go of a device which has been lost.

use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::Gpu;
use crate::error::lock;

/// A value with the device that it is on.
type Slot<T> = Mutex<Option<(Gpu, T)>>;

/// A cache, as its device sees it.
pub(super) trait Evict: Send + Sync {
    /// Drops the value if it is on `gpu`.
    fn evict(&self, gpu: &Gpu);
}

impl<T: Send> Evict for Slot<T> {
    fn evict(&self, gpu: &Gpu) {
        lock(self).take_if(|(owner, _)| owner.is(gpu));
    }
}

/// Holds what can be made again on another device. An immutable set-up keeps its uploads in one, so that switching back
/// to the GPU does not send them again.
pub struct DeviceCache<T>(Arc<Slot<T>>);

impl<T> Default for DeviceCache<T> {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(None)))
    }
}

impl<T: Send + 'static> DeviceCache<T> {
    /// Calls `work` with the cached value. If there is none on `gpu`, `create` makes it first.
    pub fn with<R>(&self, gpu: &Gpu, create: impl FnOnce() -> Result<T>, work: impl FnOnce(&mut T) -> R) -> Result<R> {
        let mut slot = lock(&self.0);
        let value = match slot.take().filter(|(owner, _)| owner.is(gpu)) {
            Some((_, value)) => value,
            None => {
                let mut caches = lock(&gpu.caches);
                caches.retain(|cache| cache.strong_count() > 0);
                caches.push(Arc::<Slot<T>>::downgrade(&self.0));
                drop(caches);

                let value = gpu.with_error_scopes(create)?;
                // The caches of a device that was lost meanwhile may have been emptied already.
                gpu.check_health()?;
                value
            }
        };
        let (_, value) = slot.insert((gpu.clone(), value));
        Ok(work(value))
    }

    /// The cached value if it was uploaded to `gpu`. Otherwise runs `upload` and caches its result instead.
    pub fn get_or_upload(&self, gpu: &Gpu, upload: impl FnOnce() -> Result<T>) -> Result<T>
    where
        T: Clone,
    {
        self.with(gpu, upload, |value| value.clone())
    }
}
