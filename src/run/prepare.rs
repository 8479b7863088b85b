//! From a scene, or a snapshot, to something that can be stepped.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::error::ErrorKind;
use crate::model::{Change, Goal, Scene, Setup, Snapshot, Task, check_memory, check_saved_state};

/// A built set-up with the state to start from.
#[derive(Clone)]
pub struct Prepared {
    pub setup: Arc<dyn Setup>,
    pub start: Snapshot,
}

impl Prepared {
    /// What the user should know about how the scene and its input were read.
    pub fn warnings(&self) -> Vec<String> {
        self.start
            .scene
            .format_warning()
            .into_iter()
            .chain(self.setup.description().input.warnings.iter().cloned())
            .collect()
    }

    /// Where a comparison that starts here ends, unless it is told otherwise.
    pub fn comparison_goal(&self) -> Goal {
        Goal::steps(self.start.state.step + self.start.scene.simulation.info().comparison_steps)
    }
}

/// Builds `scene`, to start from step 0. Blocks.
pub fn prepare(mut scene: Scene, task: &Task) -> Result<Prepared> {
    scene.start_over();
    let setup = build(&scene, task)?;
    Ok(Prepared { start: first_snapshot(&*setup, scene), setup })
}

/// Builds the scene of `start`, to go on from there. Blocks.
pub fn prepare_to_resume(mut start: Snapshot, task: &Task) -> Result<Prepared> {
    let input = start.scene.input.as_deref();
    if let Some(missing) = input.filter(|input| !input.exists()) {
        let advice = "if the checkpoint has moved away from it, give --input";
        return Err(ErrorKind::Io.error(format!("{}: file not found; {advice}", missing.display())));
    }
    let setup = build(&start.scene, task)?;
    if let Some(migrated) = setup.restore().migrate(&start.state) {
        start.state = Arc::new(migrated);
    }
    let of_input = input.map(|input| format!(" with {}", input.display())).unwrap_or_default();
    check_saved_state(setup.restore(), &start.state, &setup.initial_state(&start.scene.params))
        .with_context(|| format!("the checkpoint does not fit its scene{of_input}"))?;
    let columns = 1 + setup.description().series.len();
    ensure!(start.series.first_row().len() == columns, "the checkpoint's series do not fit its scene");
    Ok(Prepared { setup, start })
}

/// Builds the set-up, and checks that the rest of the scene suits it.
fn build(scene: &Scene, task: &Task) -> Result<Arc<dyn Setup>> {
    task.begin("Preparing")?;
    check_memory(scene)?;
    let setup = scene.simulation.build(scene, task)?;
    task.begin("Starting")?;
    setup.check_params(&scene.params)?;
    check_timeline(scene, &*setup)?;
    if let Some(field) = scene.field.as_ref().filter(|field| *field != Scene::NATURAL_LOOK) {
        let mut names: Vec<_> = setup.description().fields.iter().map(|field| field.name).collect();
        names.extend(setup.description().view.natural_look.map(|_| Scene::NATURAL_LOOK));
        ensure!(
            names.contains(&field.as_str()),
            "{} has no field \"{field}\"; it has {}",
            scene.name,
            names.join(", ")
        );
    }
    Ok(setup)
}

/// Finds a planned change that does not suit the set-up before the run, rather than at its step.
fn check_timeline(scene: &Scene, setup: &dyn Setup) -> Result<()> {
    let mut params = scene.params.clone();
    for timed in scene.timeline.planned() {
        let checked = match timed.change {
            Change::Param { key, value } => {
                params.replace(key, value);
                setup.check_params(&params)
            }
            Change::Paint(dab) => setup.interaction().check_dab(&dab),
            Change::Action(_) => Ok(()),
        };
        checked.with_context(|| format!("{}: the change at step {}", scene.name, timed.step))?;
    }
    Ok(())
}

/// Step 0 of `scene`, before any change of its timeline.
pub(super) fn first_snapshot(setup: &dyn Setup, scene: Scene) -> Snapshot {
    let state = setup.initial_state(&scene.params);
    let first_row = setup.results().series_row(&state, &scene.params);
    Snapshot::at_start(scene, Arc::new(state), first_row)
}
