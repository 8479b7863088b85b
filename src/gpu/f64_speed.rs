//! Measuring how much slower `f64` is than `f32`.
//!
//! Data-centre GPUs and CPUs take twice as long over `f64`. Laptop and gaming GPUs that have it take 16 to 64 times as
//! long, and no API tells which kind a device is.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{AdapterClass, Bind, BoundsChecks, Gpu, Kernel, Precision, with_slowdown};

/// `f64` counts as fast up to this slowdown, which lies midway between the 2 to 4 and the 16 to 64 of real devices.
const MAX_FAST_SLOWDOWN: f64 = 8.0;
/// The dispatch doubles until it takes this long in `f64`, which is well above the time to submit it and wait.
const MIN_TIME: Duration = Duration::from_millis(8);
const FIRST_GROUPS: usize = 64;
/// The best of this many timings counts, since other programs may use the device.
const REPEATS: usize = 3;

impl Gpu {
    /// How many times as long arithmetic takes in `f64` as in `f32`. `None` without `f64`, or if the measurement fails.
    ///
    /// The first call blocks for a fraction of a second. It works on a device of its own, so any thread may make it.
    pub fn f64_slowdown(&self) -> Option<f64> {
        *self.f64_slowdown.get_or_init(|| {
            let slowdown = self.has_f64().then(|| measure(&self.adapter))?;
            slowdown.inspect_err(|error| log::warn!("f64 could not be timed, so it counts as slow: {error:#}")).ok()
        })
    }

    /// Whether the device has `f64` at nearly the speed of `f32`. Every CPU has, so a software adapter is not measured.
    pub fn has_fast_f64(&self) -> bool {
        let is_fast = |slowdown| slowdown <= MAX_FAST_SLOWDOWN;
        let is_unmeasured_cpu = self.class() == AdapterClass::Software && self.f64_slowdown.get().is_none();
        self.has_f64() && (is_unmeasured_cpu || self.f64_slowdown().is_some_and(is_fast))
    }
}

fn measure(adapter: &wgpu::Adapter) -> Result<f64> {
    let gpu = Gpu::open(adapter)?;
    // Making a kernel in `f64` asks for its slowdown, which must not start another measurement.
    gpu.f64_slowdown.get_or_init(|| None);
    let coefficients = gpu.upload("coefficients", &[0.999f32, 0.5])?;
    let sink = gpu.zeroed::<f32>("sink", 1);
    let binds = [Bind::Uniform(&coefficients), Bind::Output(&sink)];
    // Unchecked, so that guards do not dilute the arithmetic: the loop has a fixed length, and there is no array.
    let kernel = |precision| gpu.kernel_with(BoundsChecks::Off, precision, "numerics/multiply_add.wgsl", &binds);
    let single = kernel(Precision::Single)?;
    let double = kernel(Precision::Double)?;

    let mut groups = FIRST_GROUPS;
    loop {
        let double_time = best_time(&gpu, &double, groups)?;
        if double_time >= MIN_TIME {
            return Ok(double_time.div_duration_f64(best_time(&gpu, &single, groups)?));
        }
        groups *= 2;
    }
}

/// The shortest of several times of one undivided dispatch.
fn best_time(gpu: &Gpu, kernel: &Kernel, groups: usize) -> Result<Duration> {
    let mut best = Duration::MAX;
    for _ in 0..REPEATS {
        let started = Instant::now();
        let mut work = with_slowdown(Some(0.0), || gpu.work("f64 speed"));
        work.groups(kernel, groups);
        let ((), device_time) = work.submit_and_read([], |[]| ()).wait_timed()?;
        best = best.min(device_time.unwrap_or_else(|| started.elapsed()));
    }
    Ok(best)
}
