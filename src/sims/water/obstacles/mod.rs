//! Turns a scene's obstacles into [`Bodies`]: meshes that are placed in the tank, baked into signed distance fields and
//! filled with boundary particles.
//!
//! The boundary particles carry the pressure, and the fields only stop the water that they let through.
//! Mirroring the water across a field's tangent plane instead would make still water churn.

mod baking;
mod fixed;
mod moving;
mod placed;
mod sampling;
mod skin;

use anyhow::{Result, ensure};
pub use skin::{Skin, SkinVertex};

use self::placed::PlacedObstacle;
use super::bodies::{Bodies, MAX_BODIES, MAX_MOVING_BODIES};
use super::lattice::{Dimensions, Lattice};
use super::layout::Layout;
use super::meshes::MeshLoader;
use crate::model::{InputReport, Scene, Task};

/// What every step of building the obstacles needs.
struct Context<'a> {
    scene: &'a Scene,
    lattice: &'a Lattice,
    dimensions: &'a Dimensions,
    task: &'a Task,
}

/// Builds the obstacles. Returns them with what is drawn of each, and adds to `report` what the user should know.
pub fn build(
    scene: &Scene,
    layout: &Layout,
    (dimensions, lattice): (&Dimensions, &Lattice),
    loader: &mut MeshLoader,
    task: &Task,
    report: &mut InputReport,
) -> Result<(Bodies, Vec<Skin>)> {
    let moving_count = layout.obstacles.iter().filter(|obstacle| obstacle.moves()).count();
    ensure!(moving_count <= MAX_MOVING_BODIES, "a scene has at most {MAX_MOVING_BODIES} obstacles that move");
    let named_count = layout.obstacles.iter().filter(|obstacle| obstacle.name.is_some()).count();
    ensure!(named_count <= MAX_BODIES, "a scene has at most {MAX_BODIES} obstacles with names");

    let context = Context { scene, lattice, dimensions, task };
    let placed = PlacedObstacle::load_all(&context, layout, loader)?;
    let (moving, fixed): (Vec<_>, Vec<_>) = placed.into_iter().partition(|obstacle| obstacle.keys.moves());

    let is_users = scene.input.is_some() || !layout.obstacles.is_empty();
    let mut bodies = Bodies::default();
    let mut skins = fixed::add(&context, fixed, is_users, &mut bodies, report)?;
    for obstacle in moving {
        skins.push(moving::add(&context, obstacle, &mut bodies, report)?);
    }
    moving::check_room(&context, &bodies)?;
    Ok((bodies, skins))
}
