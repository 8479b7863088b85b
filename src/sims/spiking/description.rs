//! What a network shows: its fields, series and plots.

use super::charts::Chart;
use super::engine::experiment::Experiment;
use super::engine::network_spec::NetworkSpec;
use super::params::SYNAPSES;
use crate::model::shared_params::AS_STORED;
use crate::model::{
    Bounds, CostInfo, FieldInfo, FieldKind, InputReport, PanelInfo, Plot, PlotKind, RunDescription, Scene, SeriesInfo,
    Span, Stages, TimeInfo, format_size,
};

/// How far the plots look back, in seconds of watching.
const PLOTTED_SECONDS: f64 = 5.0;
const MAX_PLOTTED_STEPS: f64 = 5000.0;
/// The plotted rate is a running mean over this long.
const RATE_SMOOTHING_SECONDS: f64 = 1.05e-3;
/// The colour map of the rate ends at this multiple of the typical rate.
const RATE_HEADROOM: f32 = 2.5;
/// The view leaves room for the flashes, and for the title.
const VIEW_MARGIN: f32 = 0.07;

/// The plot of the recorded potentials has the lines of at most this many neurons.
const MAX_PLOTTED_RECORDINGS: usize = 6;

fn plots(spec: &NetworkSpec, scene: &Scene) -> Vec<Plot> {
    let span = Span::Last((PLOTTED_SECONDS * scene.pace).min(MAX_PLOTTED_STEPS * spec.step_seconds));
    let smoothed_rate =
        PlotKind::Lines { series: vec![0], has_reference: false, mean_over: Some(RATE_SMOOTHING_SECONDS) };
    let mut plots = vec![
        Plot { title: "Spikes by neuron", kind: PlotKind::Raster, span },
        Plot { title: "Population rate, Hz", kind: smoothed_rate, span },
    ];
    plots.extend_from_slice(&spec.plots);
    let title = if spec.potential_unit.symbol == "mV" { "Watched neuron, mV" } else { "Watched neuron" };
    plots.push(Plot { title, kind: PlotKind::lines(vec![1]), span });
    plots.extend(Chart::ALL.map(Chart::plot));

    // A network with STDP leads with the histogram of its weights.
    if (spec.coefficients)(&scene.params).rules.iter().any(|rule| rule.stdp.is_on()) {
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
    let neurons = spec.wiring.neurons();
    let synapses = spec.wiring.synapses.len();
    let events_per_step = synapses as f64 * spec.typical_rate * spec.step_seconds;
    let population_names = spec.population_names();
    let bounds = Bounds::around(&spec.positions);
    let mut notes = vec![format!("{}.", format_size(synapses as u64, "synapses"))];
    notes.extend_from_slice(&spec.notes);

    RunDescription {
        size: neurons,
        // The files of a scene of format 1 keep their columns, so that a resumed run can continue them.
        exports_ids: spec.labels.is_some() && scene.input.is_some() && !scene.params.get(AS_STORED),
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

/// The description of an experiment on the network that `plain` describes. If it `is_quiet`, most neurons rest.
pub fn with_experiment(plain: &RunDescription, experiment: &Experiment, is_quiet: bool) -> RunDescription {
    let network = &experiment.network;
    let mut description = plain.clone();
    description.has_trials = experiment.design.repeats > 0;
    description.time.pauses_at_end = is_quiet || experiment.all_trials().len() > 1;
    description.cost.work = plain.cost.work.map(|work| work * experiment.all_trials().len() as f64);
    if is_quiet {
        description.cost.variant = "quiet".to_owned();
    }

    for recording in &experiment.design.recordings {
        let neuron = recording.neuron as usize;
        let label = match network.labels {
            Some(_) => network.name_or_id(neuron),
            None => format!("{} {neuron}", network.population_name(neuron)),
        };
        description.series.push(SeriesInfo::new(&format!("voltage_{}", network.id(neuron)), &label));
    }
    let recorded: Vec<usize> = (plain.series.len()..description.series.len()).take(MAX_PLOTTED_RECORDINGS).collect();
    let plots = &mut description.panels.plots;
    if let Some(raster) = plots.iter().position(|plot| matches!(plot.kind, PlotKind::Raster))
        && !recorded.is_empty()
    {
        let span = plots[raster].span;
        plots.insert(raster + 1, Plot { title: "Recorded potentials, mV", kind: PlotKind::lines(recorded), span });
    }
    description
}
