//! What water's panels show.

use anyhow::Result;
use glam::Vec3;

use super::constants::Constants;
use super::lattice::has_default_block;
use super::layout::Layout;
use super::measure::COMPRESSION_SERIES;
use super::params::{
    EARTH_GRAVITY, FREQUENCY, LOOKS_LIKE, OBSTACLE, OBSTACLE_BODY, OBSTACLE_OWN_PLACE, OBSTACLE_PITCH, OBSTACLE_ROLL,
    OBSTACLE_SCALE, OBSTACLE_TURN, OBSTACLE_UNIT, OBSTACLE_X, OBSTACLE_Y, OBSTACLE_Z, ObstacleShape, SHAKE, SPACING,
    TILT, WATER_HEIGHT, WATER_LENGTH,
};
use super::plots::{force_peaks, plots};
use super::scenery::probe_labels;
use super::tank::Tank;
use super::tools::GRAB;
use crate::model::{
    Bounds, FieldInfo, FieldKind, Gauge, InputReport, LiquidKind, MeshInfo, PanelInfo, ParamSpec, Place,
    RunDescription, Scene, TimeInfo, ViewInfo, format_number,
};

/// The index of the pressure among the fields.
pub const PRESSURE_FIELD: usize = 1;

/// Describes `tank`, adding to what its building has put in `report`.
pub fn describe(tank: &Tank, scene: &Scene, layout: &Layout, mut report: InputReport) -> Result<RunDescription> {
    let constants = &tank.constants(&scene.params);
    let spacing = format_number(1e3 * tank.lattice.spacing);
    let viscosity = format_number(constants.effective_viscosity().into());
    report
        .notes
        .insert(0, format!("Particles are {spacing} mm apart, and flow as with a viscosity of {viscosity} m²/s."));

    let input_size = scene.input.as_ref().and_then(|_| input_size(tank, scene));
    report.notes.extend(input_size.clone());

    let natural_look = if scene.params.get(LOOKS_LIKE) == LiquidKind::Honey { "Honey" } else { "Water" };
    let start_count = constants.first_released_id as usize;
    Ok(RunDescription {
        size: if tank.lattice.blocks.is_empty() { tank.lattice.nominal_count() } else { start_count.max(1) },
        bounds: Bounds::around(&[Vec3::ZERO, constants.tank_size]),
        fields: fields(constants),
        vectors: vec![("velocity", "m/s")],
        mesh: MeshInfo { has_free_surface: true, ..MeshInfo::default() },
        series: tank.columns.series.clone(),
        peaks: force_peaks(tank, constants),
        time: TimeInfo { step_time: constants.longest_step().into(), ..TimeInfo::default() },
        view: ViewInfo {
            natural_look: Some(natural_look),
            opens_natural: true,
            labels: probe_labels(layout, constants),
            finding: input_size,
            ..ViewInfo::default()
        },
        panels: PanelInfo {
            items: None,
            plots: plots(tank, layout, constants)?,
            gauges: vec![Gauge { label: "Peak compression", series: COMPRESSION_SERIES, factor: 100.0, unit: "%" }],
            param_places: param_places(scene, layout, constants),
            hidden_tools: if tank.bodies().has_free_body() { Vec::new() } else { vec![GRAB] },
        },
        input: report,
        ..RunDescription::default()
    })
}

/// Says how large the obstacle from the scene's input file is, since its force depends on that. It is the first.
fn input_size(tank: &Tank, scene: &Scene) -> Option<String> {
    let bounds = tank.scenery.skin_bounds.first()?;
    let [length, height, width] = (bounds.max - bounds.min).to_array().map(|side| format_number(side.into()));
    let fitted = if scene.params.get(OBSTACLE_UNIT).length_unit().is_none() { ", scaled to fit the tank," } else { "" };
    Some(format!("The obstacle{fitted} is {length} m long, {height} m high and {width} m wide."))
}

/// The fields in the order of [`Constants::field_values`], with ranges that suit the water's depth on Earth.
fn fields(constants: &Constants) -> Vec<FieldInfo> {
    // A little above the speed of a fall from the top of the water, `sqrt(2 g H)`.
    let max_speed = (2.5 * constants.specific_energy(EARTH_GRAVITY as f32)).sqrt().ceil();
    let max_pressure = constants.rest_density * EARTH_GRAVITY as f32 * constants.water_depth;
    let max_density = constants.rest_density * (1.0 + max_pressure / constants.bulk_modulus());
    let field = |name, label, unit, kind, range| FieldInfo { name, label, unit, kind, range };
    vec![
        field("speed", "Speed", "m/s", FieldKind::Liquid, [0.0, max_speed]),
        field("pressure", "Pressure", "Pa", FieldKind::Sequential, [0.0, max_pressure]),
        field("density", "Density", "kg/m³", FieldKind::Sequential, [constants.rest_density, max_density]),
    ]
}

/// Brings forward the parameters that this scene is about, and hides those that do nothing in it.
/// The first place that a parameter is given counts.
fn param_places(scene: &Scene, layout: &Layout, constants: &Constants) -> Vec<(&'static str, Place)> {
    let has_obstacle = scene.input.is_some() || scene.params.get(OBSTACLE) != ObstacleShape::None;
    let mut places = Vec::new();
    let mut place = |specs: &[ParamSpec], place| places.extend(specs.iter().map(|spec| (spec.key, place)));

    if constants.motion.tilt > 0.0 || constants.motion.shake > 0.0 {
        place(&[TILT.spec, SHAKE.spec, FREQUENCY.spec], Place::Main);
    }

    if scene.input.is_some() {
        place(&[OBSTACLE.spec], Place::Hidden);
    } else if !has_obstacle {
        place(&[OBSTACLE.spec], Place::Folded);
    }
    if scene.input.is_some() && scene.params.get(OBSTACLE_UNIT).length_unit().is_some() {
        place(&[OBSTACLE_SCALE.spec], Place::Hidden);
        if scene.params.get(OBSTACLE_OWN_PLACE) {
            place(&[OBSTACLE_X.spec, OBSTACLE_Y.spec, OBSTACLE_Z.spec], Place::Hidden);
        }
    } else {
        place(&[OBSTACLE_OWN_PLACE.spec], Place::Hidden);
    }
    if scene.input.is_some() {
        place(&[OBSTACLE_PITCH.spec], Place::Main);
    }
    let main_placement = [OBSTACLE_SCALE.spec, OBSTACLE_X.spec, OBSTACLE_TURN.spec];
    if has_obstacle {
        place(&main_placement, Place::Main);
    } else {
        place(&main_placement, Place::Hidden);
        place(
            &[OBSTACLE_Y.spec, OBSTACLE_Z.spec, OBSTACLE_PITCH.spec, OBSTACLE_ROLL.spec, OBSTACLE_BODY.spec],
            Place::Hidden,
        );
    }

    if scene.input.is_none() {
        place(&[OBSTACLE_UNIT.spec], Place::Hidden);
    }
    if scene.params.get(SPACING).is_some() {
        place(&[SPACING.spec], Place::Main);
    }
    if !has_default_block(&scene.params, layout) {
        place(&[WATER_HEIGHT.spec, WATER_LENGTH.spec], Place::Hidden);
    }
    places
}
