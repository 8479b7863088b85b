//! Keeping uploaded data on the device while a run is on another backend.

use std::sync::Mutex;

use anyhow::Result;

use super::Gpu;
use super::device::lock;

/// Holds what an immutable set-up has uploaded, so that switching back to the GPU does not send it again.
pub struct DeviceCache<T>(Mutex<Option<(Gpu, T)>>);

impl<T> Default for DeviceCache<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T: Clone> DeviceCache<T> {
    /// The cached value if it was uploaded to `gpu`. Otherwise runs `upload` and caches its result instead.
    pub fn get_or_upload(&self, gpu: &Gpu, upload: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut cached = lock(&self.0);
        if let Some((owner, value)) = cached.as_ref()
            && owner.is(gpu)
        {
            return Ok(value.clone());
        }

        let value = gpu.with_error_scopes(upload)?;
        *cached = Some((gpu.clone(), value.clone()));
        Ok(value)
    }
}
