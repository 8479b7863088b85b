//! What water's panels and plots show.

use glam::Vec3;

use super::clock::{StepMaxima, ticks_to_seconds};
use super::constants::{Constants, REST_DENSITY};
use super::lattice::Lattice;
use super::layout::{Layout, ProbeKind};
use super::martin_moyce;
use super::measure::{COMPRESSION_SERIES, ENERGY_SERIES, FIRST_PROBE_SERIES, FRONT_SERIES};
use super::obstacles::Obstacles;
use super::params::{
    EARTH_GRAVITY, FREQUENCY, OBSTACLE, OBSTACLE_BODY, OBSTACLE_PITCH, OBSTACLE_ROLL, OBSTACLE_SCALE, OBSTACLE_TURN,
    OBSTACLE_X, OBSTACLE_Y, OBSTACLE_Z, ObstacleShape, SHAKE, TILT, WATER_HEIGHT, WATER_LENGTH,
};
use crate::model::{
    Bounds, FieldInfo, FieldKind, Gauge, InputReport, PanelInfo, ParamSpec, Place, Plot, PlotKind, RunDescription,
    Scene, SeriesInfo, Span, TimeInfo, ViewInfo, format_number,
};

/// A probe's raw pressure spikes to several times what a sensor reads, so it is plotted as a mean over this long.
pub const PRESSURE_MEAN_SECONDS: f64 = 0.03;
/// The energy is plotted only if there are fewer other plots than this.
const MAX_PLOTS: usize = 2;

pub fn description(
    scene: &Scene,
    layout: &Layout,
    lattice: &Lattice,
    obstacles: &Obstacles,
    constants: &Constants,
) -> RunDescription {
    RunDescription {
        size: constants.particle_count as usize,
        bounds: Bounds::around(&[Vec3::ZERO, constants.tank_size]),
        fields: fields(constants),
        series: series(layout),
        time: TimeInfo {
            step_time: ticks_to_seconds(constants.time_step_ticks(StepMaxima::default()).into()),
            ..TimeInfo::default()
        },
        view: ViewInfo { natural_look: Some("Water"), ..ViewInfo::default() },
        panels: PanelInfo {
            plots: plots(layout, lattice, obstacles.surface.is_some()),
            gauges: vec![Gauge { label: "Peak compression", series: COMPRESSION_SERIES, factor: 100.0, unit: "%" }],
            param_places: param_places(scene, layout, constants),
        },
        input: InputReport {
            notes: vec![format!("Particles are {} mm apart.", format_number(1e3 * lattice.spacing))],
            warnings: obstacles.warnings.clone(),
            ..InputReport::default()
        },
        ..RunDescription::default()
    }
}

/// The fields in the order of [`Constants::field_values`], with ranges that suit the water's depth on Earth.
fn fields(constants: &Constants) -> Vec<FieldInfo> {
    let energy_of_fall = EARTH_GRAVITY as f32 * constants.water_depth;
    // A little above the speed of a fall from the top of the water, `sqrt(2 g H)`.
    let max_speed = (2.5 * energy_of_fall).sqrt().ceil();
    let max_pressure = REST_DENSITY * energy_of_fall;
    let max_density = REST_DENSITY * (1.0 + max_pressure / constants.bulk_modulus());
    let field = |name, label, unit, kind, range| FieldInfo { name, label, unit, kind, range };
    vec![
        field("speed", "Speed", "m/s", FieldKind::Liquid, [0.0, max_speed]),
        field("pressure", "Pressure", "Pa", FieldKind::Sequential, [0.0, max_pressure]),
        field("density", "Density", "kg/m³", FieldKind::Sequential, [REST_DENSITY, max_density]),
    ]
}

fn series(layout: &Layout) -> Vec<SeriesInfo> {
    let mut series = vec![
        SeriesInfo::new("front", "Tandem"),
        SeriesInfo::new("energy", "Total"),
        SeriesInfo::new("compression", "Largest"),
    ];
    series.extend(layout.probes.iter().map(|probe| SeriesInfo::new(&probe.name, &probe.name)));
    series
}

/// The front where there is an experiment to hold it against, then the probes, then the energy if there is room.
fn plots(layout: &Layout, lattice: &Lattice, has_obstacle: bool) -> Vec<Plot> {
    let mut plots = Vec::new();
    if martin_moyce::column_length(lattice).is_some() && !has_obstacle {
        let kind = PlotKind::Lines { series: vec![FRONT_SERIES], has_reference: true, mean_over: None };
        plots.push(Plot { title: "Surge front, m", kind, span: Span::Whole });
    }

    let probe_plots = [
        ("Water height, m", ProbeKind::Height, None),
        ("Pressure, Pa, 30 ms mean", ProbeKind::Pressure, Some(PRESSURE_MEAN_SECONDS)),
    ];
    for (title, probe_kind, mean_over) in probe_plots {
        let probes = layout.probes.iter().zip(FIRST_PROBE_SERIES..);
        let series: Vec<_> = probes.filter(|(probe, _)| probe.kind == probe_kind).map(|(_, index)| index).collect();
        if !series.is_empty() {
            let kind = PlotKind::Lines { series, has_reference: false, mean_over };
            plots.push(Plot { title, kind, span: Span::Whole });
        }
    }

    if plots.len() < MAX_PLOTS {
        plots.push(Plot { title: "Energy, J", kind: PlotKind::lines(vec![ENERGY_SERIES]), span: Span::Whole });
    }
    plots
}

/// Brings forward the parameters that this scene is about, and hides those that do nothing in it.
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

    if !layout.water.is_empty() {
        place(&[WATER_HEIGHT.spec, WATER_LENGTH.spec], Place::Hidden);
    }
    places
}
