//! From a scene, or a snapshot, to something that can be stepped.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::model::{Goal, Scene, Series, Setup, Snapshot, State, Task, check_memory};

/// A built set-up with the state to start from.
#[derive(Clone)]
pub struct Prepared {
    pub setup: Arc<dyn Setup>,
    pub start: Snapshot,
}

impl Prepared {
    /// Where a comparison that starts here ends, unless it is told otherwise.
    pub fn comparison_goal(&self) -> Goal {
        Goal::steps(self.start.state.step + self.start.scene.simulation.info().comparison_steps)
    }
}

/// Builds `scene`, and starts it afresh unless a state and series are given to `resume`. Blocks.
pub fn prepare(scene: Scene, resume: Option<(Arc<State>, Series)>, task: &Task) -> Result<Prepared> {
    task.begin("Preparing")?;
    check_memory(&scene)?;
    let setup = scene.simulation.build(&scene, task)?;
    task.begin("Starting")?;
    setup.check_params(&scene.params)?;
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
