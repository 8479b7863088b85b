//! The plots of water's series. The panel shows the first few, and has a menu of the rest.

use anyhow::{Context, Result};

use super::constants::Constants;
use super::layout::{Layout, Measured, ProbeKind};
use super::martin_moyce;
use super::measure::{ENERGY_SERIES, FRONT_SERIES, VOLUME};
use super::tank::Tank;
use crate::model::{PeakInfo, Plot, PlotKind, Span, unknown_name};

/// A probe's raw pressure spikes to several times what a sensor reads, so it is plotted as a mean over this long.
pub const PRESSURE_MEAN_SECONDS: f64 = 0.03;
/// The means that loads are plotted as, in seconds, each with the titles of the force and of the torque.
const LOAD_MEANS: [(f64, &str, &str); 3] = [
    (0.03, "Force, N, 30 ms mean", "Torque, N m, 30 ms mean"),
    (0.1, "Force, N, 0.1 s mean", "Torque, N m, 0.1 s mean"),
    (0.3, "Force, N, 0.3 s mean", "Torque, N m, 0.3 s mean"),
];
/// The energy is plotted only if there are fewer other plots than this.
const MAX_PLOTS_BESIDE_ENERGY: usize = 2;
/// A plot has at most this many lines, which are the first. More could not be told apart.
const MAX_LINES: usize = 12;

/// The entry of [`LOAD_MEANS`] that suits this water.
fn load_mean(constants: &Constants) -> (f64, &'static str, &'static str) {
    // The water rings with the period of sound in its depth, and a mean over about half of that hides the ringing.
    let half_ringing = f64::from(2.0 * constants.water_depth / constants.sound_speed);
    LOAD_MEANS.into_iter().find(|(seconds, ..)| 2.0 * seconds > half_ringing).unwrap_or(LOAD_MEANS[2])
}

/// The peak of each component of the force on each named obstacle, smoothed as in its plot.
pub fn force_peaks(tank: &Tank, constants: &Constants) -> Vec<PeakInfo> {
    let (mean_over, ..) = load_mean(constants);
    let mut peaks = Vec::new();
    for (_, _, name) in tank.bodies().named() {
        for axis in ["x", "y", "z"] {
            let Some(series) = tank.columns.index_of(&format!("{name}_f{axis}")) else { continue };
            let metric = format!("{name}_peak_f{axis}");
            peaks.push(PeakInfo {
                metric,
                label: format!("force on {name} along {axis}"),
                unit: "N",
                series,
                mean_over,
            });
        }
    }
    peaks
}

/// The front where there is an experiment to hold it against, then the bodies and the probes, and then the totals.
pub fn plots(tank: &Tank, layout: &Layout, constants: &Constants) -> Result<Vec<Plot>> {
    let mut plots = Vec::new();
    let is_plain = tank.bodies().list.is_empty() && !tank.has_openings() && layout.waves.is_none();
    if martin_moyce::column_length(&tank.lattice).is_some() && is_plain && layout.measured.is_none() {
        let kind = PlotKind::Lines { series: vec![FRONT_SERIES], has_reference: true, mean_over: None };
        plots.push(Plot { title: "Surge front, m", kind, span: Span::Whole });
    }

    let of_bodies = |suffixes: &[&str]| -> Vec<String> {
        let names = tank.bodies().named().map(|(_, _, name)| name);
        names.flat_map(|name| suffixes.iter().map(move |suffix| format!("{name}_{suffix}"))).collect()
    };
    let of_probes = |kind: ProbeKind| -> Vec<String> {
        layout.probes.iter().filter(|probe| probe.kind == kind).flat_map(|probe| probe.series_names()).collect()
    };
    let (load_mean, force_title, torque_title) = load_mean(constants);

    let candidates = [
        (force_title, of_bodies(&["fx", "fy", "fz"]), Some(load_mean)),
        ("Water height, m", of_probes(ProbeKind::Height), None),
        ("Pressure, Pa, 30 ms mean", of_probes(ProbeKind::Pressure), Some(PRESSURE_MEAN_SECONDS)),
        ("Velocity, m/s", of_probes(ProbeKind::Velocity), None),
        ("Height of the centre, m", of_bodies(&["y"]), None),
        ("Volume of fluid, m³", Vec::from_iter(tank.has_openings().then(|| VOLUME.to_owned())), None),
        (torque_title, of_bodies(&["tx", "ty", "tz"]), Some(load_mean)),
        ("Place of the centre, m", of_bodies(&["x", "z"]), None),
    ];
    for (title, names, mean_over) in candidates {
        let series: Vec<_> = names.iter().filter_map(|name| tank.columns.index_of(name)).collect();
        if !series.is_empty() {
            plots.push(Plot {
                title,
                kind: PlotKind::Lines { series, has_reference: false, mean_over },
                span: Span::Whole,
            });
        }
    }
    if plots.len() < MAX_PLOTS_BESIDE_ENERGY {
        plots.push(Plot { title: "Energy, J", kind: PlotKind::lines(vec![ENERGY_SERIES]), span: Span::Whole });
    }

    if let Some(measured) = &layout.measured {
        put_measured_first(&mut plots, measured, tank).context("in measured")?;
    }
    for plot in &mut plots {
        if let PlotKind::Lines { series, .. } = &mut plot.kind {
            series.truncate(MAX_LINES);
        }
    }
    Ok(plots)
}

/// Makes the first plot that of the `measured` series alone, under its points.
fn put_measured_first(plots: &mut Vec<Plot>, measured: &Measured, tank: &Tank) -> Result<()> {
    let names: Vec<&str> = tank.columns.series.iter().map(|series| series.name.as_str()).collect();
    let index =
        tank.columns.index_of(&measured.series).ok_or_else(|| unknown_name("series", &measured.series, &names))?;

    let mut title = "Against the measurements";
    let mut mean = None;
    plots.retain(|plot| match &plot.kind {
        PlotKind::Lines { series, mean_over, .. } if series.contains(&index) => {
            title = plot.title;
            mean = *mean_over;
            false
        }
        _ => true,
    });
    let kind = PlotKind::Lines { series: vec![index], has_reference: true, mean_over: mean };
    plots.insert(0, Plot { title, kind, span: Span::Whole });
    Ok(())
}
