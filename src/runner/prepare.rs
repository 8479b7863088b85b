//! From a scene, or a snapshot, to something that can be stepped.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::model::{Scene, Series, Setup, Snapshot, State, Task, format_bytes};
use crate::select::grouped;

/// A built set-up with the state to start from.
#[derive(Clone)]
pub struct Prepared {
    pub setup: Arc<dyn Setup>,
    pub start: Snapshot,
}

/// Builds `scene`, and starts it afresh unless a state and series are given to `resume`. Blocks.
pub fn prepare(scene: Scene, resume: Option<(Arc<State>, Series)>, task: &Task) -> Result<Prepared> {
    task.begin("Preparing")?;
    check_memory(&scene)?;
    let setup = scene.simulation.build(&scene, task)?;
    if let Some(field) = &scene.field {
        let names: Vec<_> = setup.outline().fields.iter().map(|field| field.name).collect();
        ensure!(
            names.contains(&field.as_str()),
            "{} has no field \"{field}\"; it has {}",
            scene.name,
            names.join(", ")
        );
    }
    let mut start = beginning(&*setup, scene);
    if let Some((state, series)) = resume {
        let columns = 1 + setup.outline().series.len();
        state
            .check_shape(&start.state)
            .and_then(|()| setup.check_state(&state))
            .context("the checkpoint does not fit its scene")?;
        ensure!(series.rows().iter().all(|row| row.len() == columns), "the checkpoint's series do not fit its scene");
        (start.state, start.series) = (state, series);
    }
    Ok(Prepared { setup, start })
}

/// Step 0 of `scene`.
pub(super) fn beginning(setup: &dyn Setup, scene: Scene) -> Snapshot {
    let state = setup.initial_state(&scene.params);
    let mut series = Series::default();
    series.extend([setup.first_row(&state, &scene.params)]);
    Snapshot { scene, state: Arc::new(state), series }
}

/// Refuses a scene that the host's memory cannot hold, before anything is allocated.
fn check_memory(scene: &Scene) -> Result<()> {
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let total = System::new_with_specifics(wanted)
        .map_or(0, |system| system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory))
        as f64;
    let needed = scene.simulation.bytes_needed(scene);
    // A system that does not tell reports zero.
    if needed <= total || total == 0.0 {
        return Ok(());
    }
    let items = scene.simulation.info().items;
    let (request, advice) = match scene.input.as_ref().filter(|_| scene.is_sized_by_input()) {
        Some(path) => (path.display().to_string(), "simplify it first".to_owned()),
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
