//! What water's panels and plots show.

use glam::Vec3;

use super::constants::{Constants, REST_DENSITY};
use super::layout::{Lattice, Layout, ProbeKind};
use super::measure::FIRST_PROBE;
use super::obstacles::Obstacles;
use super::params::{self, EARTH_GRAVITY};
use super::state::{self, Peaks};
use super::validate::MARTIN_MOYCE;
use crate::model::{
    Bounds, Curve, FieldInfo, FieldKind, Gauge, Outline, Place, Plot, PlotKind, Scene, SeriesInfo, Span, Value,
    format_number,
};

/// A probe's raw pressure spikes to several times what a sensor reads, so it is plotted as a mean over this long.
pub const PRESSURE_MEAN_SECONDS: f64 = 0.03;

pub fn outline(
    scene: &Scene,
    layout: &Layout,
    lattice: &Lattice,
    obstacles: &Obstacles,
    constants: &Constants,
) -> Outline {
    let head = EARTH_GRAVITY as f32 * constants.depth;
    let densest = REST_DENSITY * (1.0 + REST_DENSITY * head / constants.stiffness());
    let field = |name, label, unit, kind, range| FieldInfo { name, label, unit, kind, range };
    let series = [("front", "Tandem"), ("energy", "Total"), ("compression", "Largest")].into_iter();
    let series = series.chain(layout.probes.iter().map(|probe| (probe.name.as_str(), probe.name.as_str())));
    Outline {
        size: constants.count as usize,
        elements: constants.count as usize,

        bounds: Bounds::around(&[Vec3::ZERO, constants.tank]),
        step_time: state::seconds(constants.step_ticks(Peaks::default()).into()),
        fields: vec![
            field("speed", "Speed", "m/s", FieldKind::Liquid, [0.0, (2.5 * head).sqrt().ceil()]),
            field("pressure", "Pressure", "Pa", FieldKind::Sequential, [0.0, REST_DENSITY * head]),
            field("density", "Density", "kg/m³", FieldKind::Sequential, [REST_DENSITY, densest]),
        ],
        natural_look: Some("Water"),
        series: series.map(|(name, label)| SeriesInfo::new(name, label)).collect(),
        plots: plots(layout, lattice, obstacles.surface.is_some()),
        gauges: vec![Gauge { label: "Peak compression", series: 2, factor: 100.0, unit: "%" }],
        param_places: param_places(scene, layout, constants),
        notes: vec![format!("Particles are {} mm apart.", format_number(1e3 * lattice.spacing))],
        warnings: [obstacles.warnings.as_slice(), &layout.warnings].concat(),
        ..Outline::default()
    }
}

/// The front where there is an experiment to hold it against, then the probes, then the energy if there is room.
fn plots(layout: &Layout, lattice: &Lattice, has_obstacle: bool) -> Vec<Plot> {
    const MOST_PLOTS: usize = 2;
    let mut plots = Vec::new();
    if column_length(lattice).is_some() && !has_obstacle {
        let kind = PlotKind::Lines { series: vec![0], has_reference: true, mean_over: None };
        plots.push(Plot { title: "Surge front, m", kind, span: Span::Whole });
    }
    let kinds = [
        ("Water height, m", ProbeKind::Height, None),
        ("Pressure, Pa, 30 ms mean", ProbeKind::Pressure, Some(PRESSURE_MEAN_SECONDS)),
    ];
    for (title, kind, mean_over) in kinds {
        let series: Vec<_> = layout
            .probes
            .iter()
            .zip(FIRST_PROBE..)
            .filter(|(probe, _)| probe.kind == kind)
            .map(|(_, series)| series)
            .collect();
        if !series.is_empty() {
            plots.push(Plot {
                title,
                kind: PlotKind::Lines { series, has_reference: false, mean_over },
                span: Span::Whole,
            });
        }
    }
    if plots.len() < MOST_PLOTS {
        plots.push(Plot { title: "Energy, J", kind: PlotKind::lines(vec![1]), span: Span::Whole });
    }
    plots
}

/// The length of the water, if it is a column of Martin and Moyce's proportions.
fn column_length(lattice: &Lattice) -> Option<f64> {
    let &[[first, end]] = lattice.blocks.as_slice() else { return None };
    let is_alike =
        first.max_element() == 0.0 && end.y == 2.0 * end.x && end.z == lattice.tank.z && end.x < lattice.tank.x;
    is_alike.then_some(end.x * lattice.spacing)
}

/// Their front, scaled to this column and to its gravity.
pub fn experiment(lattice: &Lattice, constants: &Constants) -> Option<Curve> {
    let (length, gravity) = (column_length(lattice)?, f64::from(-constants.gravity.y));
    let points = MARTIN_MOYCE.iter().map(|[time, front]| [time / (2.0 * gravity / length).sqrt(), front * length]);
    (gravity > 0.0).then(|| Curve {
        label: "Martin and Moyce 1952".to_owned(),
        points: points.filter(|[_, front]| *front < f64::from(constants.tank.x)).collect(),
    })
}

/// Brings forward the parameters that this scene is about, and hides those that do nothing in it.
fn param_places(scene: &Scene, layout: &Layout, constants: &Constants) -> Vec<(&'static str, Place)> {
    let has_obstacle = scene.input.is_some() || scene.params.get(&params::OBSTACLE) != Value::Choice("none");
    let moves = constants.motion.tilt > 0.0 || constants.motion.shake > 0.0;
    let place = |key: &str| match key {
        "obstacle" if scene.input.is_some() => Some(Place::Hidden),
        "obstacle" if !has_obstacle => Some(Place::Folded),
        "obstacle_scale" | "obstacle_x" | "obstacle_turn" if has_obstacle => Some(Place::Main),
        _ if key.starts_with("obstacle_") && !has_obstacle => Some(Place::Hidden),
        "tilt" | "shake" | "frequency" if moves => Some(Place::Main),
        "water_height" | "water_length" if !layout.water.is_empty() => Some(Place::Hidden),
        _ => None,
    };
    params::ALL.iter().filter_map(|spec| Some((spec.key, place(spec.key)?))).collect()
}
