//! Refusing a scene that the host's memory cannot hold, with a size that it can.

use anyhow::Result;

use super::{Scene, Value};
use crate::memory::Headroom;
use crate::select::format_count;

/// A suggested size takes this share of the room, since the process is not quite as large in every run.
const SUGGESTED_SHARE: f64 = 0.9;

/// Refuses a scene that the host's memory cannot hold, before anything is allocated.
///
/// What a file holds is only known once it has been read, so a simulation then calls [`crate::memory::check_headroom`] itself.
pub fn check_memory(scene: &Scene) -> Result<()> {
    check_scene(scene, 1.0)
}

/// Refuses a scene that the host's memory cannot hold together with the buffers of a GPU that shares it.
pub fn check_memory_with_gpu(scene: &Scene) -> Result<()> {
    check_scene(scene, 1.0 + scene.simulation.info().gpu_memory_share)
}

fn check_scene(scene: &Scene, factor: f64) -> Result<()> {
    let needed = factor * scene.simulation.bytes_needed(scene);
    log::debug!("memory: {} needs {needed:.0} bytes", scene.name);
    let Some(room) = Headroom::now().filter(|room| needed > room.free) else { return Ok(()) };
    if scene.sizing_param().is_some() {
        let counts = scene.params.iter().filter(|(_, value)| matches!(value, Value::Count(_)));
        let keys: Vec<&str> = counts.map(|(spec, _)| spec.key).collect();
        return Err(room.refusal(&scene.name, needed, &format!("lower {}", keys.join(" or "))));
    }
    let advice = match largest_size_within(scene, SUGGESTED_SHARE * room.free / factor) {
        Some(size) => format!("a size of about {size} would fit"),
        None if room.is_ulimit => {
            "no size is small enough; raise the limit, or name a CPU backend, which loads no GPU driver".to_owned()
        }
        None => "no size is small enough with these parameters".to_owned(),
    };
    let request = format!("{} with {} {}", scene.name, format_count(scene.size), scene.simulation.info().items);
    Err(room.refusal(&request, needed, &advice))
}

/// Found by bisection, since the memory need not be proportional to the size.
fn largest_size_within(scene: &Scene, bytes: f64) -> Option<u64> {
    let mut trial = scene.clone();
    let mut fits = |size: u64| {
        trial.size = size;
        scene.simulation.bytes_needed(&trial) <= bytes
    };
    let mut fitting = Some(scene.simulation.info().min_size).filter(|smallest| fits(*smallest))?;
    let mut too_large = scene.size;
    while too_large > fitting + 1 {
        let middle = fitting.midpoint(too_large);
        if fits(middle) { fitting = middle } else { too_large = middle }
    }
    Some(fitting)
}
