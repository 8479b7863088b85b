//! What a network shows: its fields, series and plots.

use super::charts::Chart;
use super::engine::network_spec::NetworkSpec;
use super::params::SYNAPSES;
use crate::model::{
    Bounds, CostInfo, FieldInfo, FieldKind, InputReport, PanelInfo, Plot, PlotKind, RunDescription, Scene, SeriesInfo,
    Span, Stages, TimeInfo,
};
use crate::select::format_count;

/// How far the plots look back, in seconds of watching.
const PLOTTED_SECONDS: f64 = 5.0;
const MAX_PLOTTED_STEPS: f64 = 5000.0;
/// The plotted rate is a running mean over this long.
const RATE_SMOOTHING_SECONDS: f64 = 1.05e-3;
/// The colour map of the rate ends at this multiple of the typical rate.
const RATE_HEADROOM: f32 = 2.5;
/// The view leaves room for the flashes, and for the title.
const VIEW_MARGIN: f32 = 0.07;

fn plots(spec: &NetworkSpec, scene: &Scene) -> Vec<Plot> {
    let span = Span::Last((PLOTTED_SECONDS * scene.pace).min(MAX_PLOTTED_STEPS * spec.step_seconds));
    let smoothed_rate =
        PlotKind::Lines { series: vec![0], has_reference: false, mean_over: Some(RATE_SMOOTHING_SECONDS) };
    let mut plots = vec![
        Plot { title: "Spikes: a row for each neuron", kind: PlotKind::Raster, span },
        Plot { title: "Population rate, Hz", kind: smoothed_rate, span },
    ];
    plots.extend_from_slice(&spec.plots);
    plots.push(Plot { title: "Watched potential", kind: PlotKind::lines(vec![1]), span });
    plots.extend(Chart::ALL.map(Chart::plot));

    // A plastic network leads with the histogram of its weights.
    if (spec.coefficients)(&scene.params).stdp.max_weight > 0 {
        plots.rotate_right(1);
    }
    plots
}

fn fields(spec: &NetworkSpec, populations: usize) -> Vec<FieldInfo> {
    let field = |name, label, unit, kind, range| FieldInfo { name, label, unit, kind, range };
    vec![
        field("activity", "Flash", "", FieldKind::Radiant, [0.0, 1.0]),
        field("voltage", "Potential", spec.potential_unit.symbol, FieldKind::Sequential, spec.potential_range),
        field("rate", "Rate", "Hz", FieldKind::Sequential, [0.0, RATE_HEADROOM * spec.typical_rate as f32]),
        field("population", "Group", "", FieldKind::Categorical, [-0.5, populations as f32 - 0.5]),
    ]
}

pub fn description(spec: &NetworkSpec, scene: &Scene) -> RunDescription {
    let neurons = spec.initial_neurons.len();
    let synapses = spec.wiring.synapses.len();
    let events_per_step = synapses as f64 * spec.typical_rate * spec.step_seconds;
    let population_names = spec.population_names();
    let bounds = Bounds::around(&spec.positions);
    let mut notes = vec![format!("{} synapses.", format_count(synapses as u64))];
    notes.extend_from_slice(&spec.notes);

    RunDescription {
        size: neurons,
        bounds: Bounds {
            radius: bounds.radius + 2.0 * VIEW_MARGIN,
            min: bounds.min - VIEW_MARGIN,
            max: bounds.max + VIEW_MARGIN,
        },
        fields: fields(spec, population_names.len()),
        categories: [("population", population_names)].into(),
        series: vec![SeriesInfo::new("rate_hz", "Rate"), SeriesInfo::new("voltage", "Potential")],
        time: TimeInfo { step_time: spec.step_seconds, ..TimeInfo::default() },
        cost: CostInfo {
            work: Some(neurons as f64 + events_per_step),
            bytes_needed: spec.bytes_needed,
            stages: Some(Stages { switch: SYNAPSES.key(), without: "update", rest: "delivery" }),
            ..CostInfo::default()
        },
        panels: PanelInfo { plots: plots(spec, scene), ..PanelInfo::default() },
        input: InputReport { notes, tables: spec.tables.clone(), warnings: spec.warnings.clone() },
        ..RunDescription::default()
    }
}
