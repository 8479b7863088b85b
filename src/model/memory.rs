//! Refuses a scene that the host's memory cannot hold, and suggests a size that it can.

use anyhow::Result;

use super::numbers::format_size;
use super::param_spec::Value;
use super::scene::Scene;
use crate::memory::Headroom;

/// A suggested size takes this fraction of the free memory, since the process is not quite as large in every run.
const SUGGESTED_FRACTION: f64 = 0.9;

/// Refuses a scene that the host's memory cannot hold, before anything is allocated.
///
/// What an input file holds is only known once it has been read, so a simulation then calls
/// [`crate::memory::check_headroom`] itself.
pub fn check_memory(scene: &Scene) -> Result<()> {
    check_scene(scene, 1.0)
}

/// Refuses a scene that the host's memory cannot hold together with the buffers of a GPU that shares it.
pub fn check_memory_with_gpu(scene: &Scene) -> Result<()> {
    check_scene(scene, 1.0 + scene.simulation.info().gpu_memory_factor)
}

/// Fails if `factor` times the memory that `scene` needs is more than is free. The error says what to change.
fn check_scene(scene: &Scene, factor: f64) -> Result<()> {
    let needed = factor * scene.simulation.bytes_needed(scene);
    log::debug!("memory: {} needs {needed:.0} bytes", scene.name);
    let headroom = match Headroom::now() {
        Some(headroom) if needed > headroom.free => headroom,
        _ => return Ok(()),
    };

    if let Some(sizing_key) = scene.sizing_param() {
        let counts = scene.params.iter().filter(|(_, value)| matches!(value, Value::Count(_)));
        let keys: Vec<&str> = counts.map(|(spec, _)| spec.key).collect();
        // A sizing parameter that is no count is a length, such as the particles' spacing.
        let advice = if keys.contains(&sizing_key) {
            format!("lower {}", keys.join(" or "))
        } else {
            format!("raise {sizing_key}")
        };
        return Err(headroom.refusal(&scene.name, needed, &advice));
    }

    let advice = match max_size_within(scene, SUGGESTED_FRACTION * headroom.free / factor) {
        Some(size) => format!("a size of about {} would fit", round_down(size)),
        None if headroom.is_ulimit => {
            "no size is small enough; raise the limit, or name a CPU backend, which loads no GPU driver".to_owned()
        }
        None => "no size is small enough with these parameters".to_owned(),
    };
    let request = format!("{} with {}", scene.name, format_size(scene.size, scene.simulation.info().items));
    Err(headroom.refusal(&request, needed, &advice))
}

/// `size` with all but its first three digits made zero.
fn round_down(size: u64) -> u64 {
    size - size % 10u64.pow(size.max(1).ilog10().saturating_sub(2))
}

/// The largest size, below the scene's own, that needs at most `bytes`. `None` if even the smallest needs more.
///
/// It is found by bisection, since the memory need not be proportional to the size.
fn max_size_within(scene: &Scene, bytes: f64) -> Option<u64> {
    let mut trial = scene.clone();
    let mut fits = |size: u64| {
        trial.size = size;
        scene.simulation.bytes_needed(&trial) <= bytes
    };

    let mut fitting = scene.simulation.info().min_size;
    if !fits(fitting) {
        return None;
    }
    let mut too_large = scene.size;
    while too_large > fitting + 1 {
        let middle = fitting.midpoint(too_large);
        if fits(middle) { fitting = middle } else { too_large = middle }
    }
    Some(fitting)
}
