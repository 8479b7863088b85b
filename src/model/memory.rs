//! Refusing what the host's memory cannot hold.

use anyhow::Result;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use super::{Scene, Value, format_bytes};
use crate::select::grouped;

/// What `ulimit` allows this process.
#[cfg(unix)]
fn process_limit() -> Option<f64> {
    let limits = [rlimit::Resource::AS, rlimit::Resource::DATA].map(|resource| resource.get_soft().ok());
    limits.into_iter().flatten().filter(|limit| *limit != rlimit::INFINITY).min().map(|limit| limit as f64)
}

#[cfg(not(unix))]
fn process_limit() -> Option<f64> {
    None
}

/// Refuses a scene that the host's memory cannot hold, before anything is allocated.
pub fn check_memory(scene: &Scene) -> Result<()> {
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let total = System::new_with_specifics(wanted)
        .map_or(0, |system| system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory))
        as f64;
    let total = process_limit().map_or(total, |limit| if total > 0.0 { total.min(limit) } else { limit });
    let needed = scene.simulation.bytes_needed(scene);
    // A system that does not tell reports zero.
    if needed <= total || total == 0.0 {
        return Ok(());
    }
    let items = scene.simulation.info().items;
    let (request, advice) = match scene.input.as_ref().filter(|_| scene.is_sized_by_input()) {
        Some(path) => (path.display().to_string(), "use a smaller file".to_owned()),
        None if scene.sizing_param().is_some() => {
            let counts = scene.params.iter().filter(|(_, value)| matches!(value, Value::Count(_)));
            let keys: Vec<&str> = counts.map(|(spec, _)| spec.key).collect();
            (scene.name.clone(), format!("lower {}", keys.join(" or ")))
        }
        None => (
            format!("{} with {} {items}", scene.name, grouped(scene.size)),
            format!("a size of about {} would fit", grouped((scene.size as f64 * total / needed) as u64)),
        ),
    };
    anyhow::bail!(
        "{request} needs about {} of memory, but this machine has {}; {advice}",
        format_bytes(needed),
        format_bytes(total)
    )
}
