//! Builds a [`Tank`] from a scene: the lattice, then what stands in the tank, and then the water round that.

use anyhow::{Context, Result, bail, ensure};
use bytemuck::Zeroable;
use glam::{DVec3, UVec3};

use super::constants::Constants;
use super::description::describe;
use super::filling::{self, Filling, WaterShape};
use super::inlets::{InletFace, LAYERS};
use super::lattice::{Dimensions, Lattice, Resolution, sites_in_box};
use super::layout::{Layout, Water};
use super::measure::Columns;
use super::meshes::MeshLoader;
use super::params::{GRAVITY, LOOKS_LIKE};
use super::plausibility;
use super::scenery::Scenery;
use super::tank::{Furniture, Tank};
use super::waves::{Flume, WaveMaker};
use super::{obstacles, outlets, rounding};
use crate::error::ErrorKind;
use crate::memory::check_headroom;
use crate::model::{InputReport, RunDescription, Scene, Task, format_number};
use crate::select::format_count;

/// A particle's index shares 32 bits with a mirror.
const MAX_INDEX: f64 = (1 << 28) as f64;
/// Cells are numbered with 32 bits, for the water and for the boundary particles.
const MAX_CELLS: f64 = i32::MAX as f64 / 2.0;
/// Unless the layout gives a budget, inlets may add this many particles, and as many again as there were.
const DEFAULT_EXTRA_PARTICLES: f64 = 1e6;
/// Inlets may fill this fraction of the tank. The rest is for spray, which would otherwise be crushed under the lid.
const MAX_FILLED_FRACTION: f64 = 0.95;

/// The most particles that a run may have, if it starts with so many and the tank has so many open sites.
fn budget(layout: &Layout, start_count: f64, open_sites: f64) -> f64 {
    if layout.inlets.is_empty() {
        return start_count;
    }
    let wanted = layout.max_particles.map_or(2.0 * start_count + DEFAULT_EXTRA_PARTICLES, f64::from);
    wanted.min(MAX_FILLED_FRACTION * open_sites).max(start_count)
}

/// An estimate of the memory that a run takes. It leaves out water in the shape of a mesh that is not among `shapes`.
pub fn bytes_needed(scene: &Scene, layout: &Layout, shapes: &[WaterShape]) -> f64 {
    let lattice = Lattice::fitting(&Dimensions::new(scene, layout, shapes), Resolution::of(scene));
    lattice.bytes_needed(budget(layout, lattice.max_particle_count(), lattice.tank_sites.element_product()))
}

impl Tank {
    pub fn new(scene: &Scene, task: &Task) -> Result<Self> {
        let layout = Layout::read(scene)?;
        build(scene, &layout, task).with_context(|| scene.name.clone())
    }
}

fn build(scene: &Scene, layout: &Layout, task: &Task) -> Result<Tank> {
    let resolution = Resolution::of(scene);
    let mut loader = MeshLoader::new(scene, task);
    let shapes = WaterShape::load_all(layout, &mut loader)?;
    let dimensions = Dimensions::new(scene, layout, &shapes);
    let lattice = Lattice::fitting(&dimensions, resolution);
    let max_count = budget(layout, lattice.max_particle_count(), lattice.tank_sites.element_product());
    if lattice.cell_count() > MAX_CELLS || max_count > MAX_INDEX {
        let advice = resolution.advice_to_coarsen();
        let message = format!("the tank has too many particles or cells to number; {advice} or shrink the tank");
        return Err(ErrorKind::TooLarge.usage_error(message));
    }
    if !shapes.is_empty() {
        check_headroom("the water", lattice.bytes_needed(max_count), resolution.advice_to_coarsen())?;
    }

    let mut report = InputReport { warnings: rounding::check(scene, &dimensions)?, ..InputReport::default() };
    let (bodies, skins) = obstacles::build(scene, layout, (&dimensions, &lattice), &mut loader, task, &mut report)?;
    let mut furniture = Furniture { bodies, inlets: Vec::new(), piston_rest: 0.0 };
    let filling = fill(layout, &shapes, &lattice, &furniture)?;

    let waves = make_waves(scene, layout, &lattice, &filling, &mut report)?;
    furniture.piston_rest = waves.rest;
    for inlet in layout.inlets.iter().enumerate() {
        let reach = waves.rest + waves.amplitude;
        let face = InletFace::new(
            inlet,
            (&dimensions, &lattice),
            resolution,
            reach,
            &mut furniture.bodies,
            &mut report.warnings,
        )?;
        furniture.inlets.push(face);
    }

    let start_count = count_water(layout, &lattice, &filling, &furniture, &mut report)?;
    let mut geometry = Constants { waves, ..constants_of(layout, &lattice, &furniture, start_count) };
    let inflow = geometry.inlets().iter().map(|inlet| inlet.particles_per_second()).sum::<f64>();
    let around = outlets::Surroundings {
        dimensions: &dimensions,
        lattice: &lattice,
        bodies: &furniture.bodies,
        filling: &filling,
        inflow: inflow * lattice.spacing.powi(3),
    };
    let outlets = outlets::place(&layout.outlets, &around, &mut report.notes)?;
    geometry.outlets[..outlets.len()].copy_from_slice(&outlets);
    geometry.outlet_count = outlets.len() as u32;
    let overflow_message = set_budget(&mut geometry, scene, layout, &lattice, &furniture, inflow, &mut report)?;

    report.warnings.extend(plausibility::warnings(layout, &furniture.bodies, &geometry));
    report.warnings.splice(..0, loader.warnings);
    let mut tank = Tank {
        columns: Columns::new(scene, layout, &lattice, &furniture.bodies, &geometry, &mut report.warnings)?,
        scenery: Scenery::new(skins, layout, &furniture, &geometry, scene.params.get(LOOKS_LIKE)),
        measured: layout.measured.clone(),
        lattice,
        furniture,
        filling,
        geometry,
        overflow_message,
        mesh_hash: loader.fingerprint,
        seed: scene.seed,
        description: RunDescription::default(),
    };
    tank.description = describe(&tank, scene, layout, report)?;
    Ok(tank)
}

fn fill(layout: &Layout, shapes: &[WaterShape], lattice: &Lattice, furniture: &Furniture) -> Result<Filling> {
    let bodies = &furniture.bodies;
    let hulls = bodies.list.iter().filter(|body| body.is_free() && body.field.has_hollows);
    let around = filling::Surroundings {
        is_open: &|site| furniture.is_open(lattice, site),
        is_clear: &|site| bodies.is_clear_at_start(lattice.centre_of(site), lattice.spacing as f32),
        hulls: hulls.map(|hull| hull.extent()).collect(),
    };
    Filling::new(layout, shapes, lattice, &around)
}

fn make_waves(
    scene: &Scene,
    layout: &Layout,
    lattice: &Lattice,
    filling: &Filling,
    report: &mut InputReport,
) -> Result<WaveMaker> {
    let Some(waves) = &layout.waves else { return Ok(WaveMaker::zeroed()) };
    let foot_of_piston = sites_in_box(UVec3::ZERO, UVec3::ONE.with_z(lattice.tank_sites.z as u32));
    let depth = foot_of_piston.map(|site| filling.surface_above(site)).fold(0.0, f32::max);
    let gravity = scene.params.get(GRAVITY).into();
    WaveMaker::new(waves, &Flume { lattice, resolution: Resolution::of(scene), depth: depth.into(), gravity }, report)
}

/// The number of water particles at the start. It fails if there is no water and no inlet.
fn count_water(
    layout: &Layout,
    lattice: &Lattice,
    filling: &Filling,
    furniture: &Furniture,
    report: &mut InputReport,
) -> Result<usize> {
    let is_open = |site| furniture.is_open(lattice, site);
    let count = filling.sites().filter(|water| is_open(water.site)).count();
    if count == 0 && furniture.inlets.is_empty() {
        bail!(
            "the obstacles leave no room for water; check their units, move or shrink them, \
             or if one is to hold the water inside it, set its body or obstacle_body to \"container\""
        );
    }
    for index in filling.empty_entries(is_open).filter(|index| *index < layout.water.len()) {
        report.warnings.push(format!("the obstacles leave no room for {}", Water::label(index)));
    }
    Ok(count)
}

/// The constants of the lattice, the bodies, the inlets and the probes.
fn constants_of(layout: &Layout, lattice: &Lattice, furniture: &Furniture, start_count: usize) -> Constants {
    // A jet that starts on the floor still makes a pool.
    let inlet_tops =
        furniture.inlets.iter().map(|inlet| inlet.corners[1].y.max(LAYERS as f32 * lattice.spacing as f32));
    let water_depth = inlet_tops.fold(lattice.water_extent().y, f32::max);
    let speeds = layout.water.iter().map(|water| DVec3::from_array(water.velocity).length() as f32);

    let mut constants = Constants {
        given_speed: speeds.fold(0.0, f32::max),
        first_released_id: start_count as u32,
        ..Constants::of_lattice(lattice, water_depth)
    };
    for (buffer, inlet) in constants.inlets.iter_mut().zip(&furniture.inlets) {
        *buffer = inlet.buffer;
        buffer.first_site = constants.inlet_sites;
        constants.inlet_sites += buffer.sites;
    }
    constants.with_bodies(&furniture.bodies).with_probes(&layout.probes)
}

/// Sets the budget and the capacity, and returns the message for a run that exceeds them.
/// `inflow` is in particles a second.
fn set_budget(
    geometry: &mut Constants,
    scene: &Scene,
    layout: &Layout,
    lattice: &Lattice,
    furniture: &Furniture,
    inflow: f64,
    report: &mut InputReport,
) -> Result<&'static str> {
    let start_count = f64::from(geometry.first_released_id);
    if let Some(max_particles) = layout.max_particles {
        let start = format_count(start_count as u64);
        ensure!(
            f64::from(max_particles) >= start_count,
            "max_particles is {max_particles}, but the water starts with {start}"
        );
    }

    // The tank's open sites are only counted as far as they can matter.
    let wanted = budget(layout, start_count, f64::INFINITY);
    let enough_sites = if layout.inlets.is_empty() { 0 } else { (wanted / MAX_FILLED_FRACTION) as usize + 2 };
    let sites = sites_in_box(UVec3::ZERO, lattice.tank_sites.as_uvec3());
    let open_sites = sites.filter(|&site| furniture.is_open(lattice, site)).take(enough_sites).count();
    let allowed = budget(layout, start_count, open_sites as f64);
    geometry.budget = allowed as u32;
    geometry.capacity = geometry.budget + LAYERS * geometry.inlet_sites;

    let (limit, message) = if allowed < wanted {
        (
            "fill the tank",
            "the inlets have filled the tank, which is all of its particle budget; add an outlet, or enlarge the tank",
        )
    } else {
        (
            "use up the particle budget, max_particles,",
            "the inlets have overflowed the tank's particle budget; add an outlet, or raise max_particles in the layout",
        )
    };
    let seconds_to_fill = (allowed - start_count) / inflow;
    if layout.outlets.is_empty() && scene.end.time.is_some_and(|end| seconds_to_fill < end) {
        report
            .warnings
            .push(format!("the inlets will {limit} at t = {} s, where the run stops", format_number(seconds_to_fill)));
    }
    Ok(message)
}
