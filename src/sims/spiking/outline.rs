//! What a network shows: its fields, series and plots.

use super::analysis::Chart;
use super::blueprint::Blueprint;
use super::params::SYNAPSES;
use crate::model::{Bounds, FieldInfo, FieldKind, Outline, Plot, PlotKind, Scene, SeriesInfo, Span, Stages};
use crate::select::grouped;

/// How long the plots look back, in seconds of watching and at most in steps.
const PLOTTED_SECONDS: f64 = 5.0;
const MOST_PLOTTED_STEPS: f64 = 5000.0;
/// The plotted rate is a mean over so many seconds.
const RATE_MEAN: f64 = 1.05e-3;
/// The view leaves room for the flashes, and for the title.
const VIEW_MARGIN: f32 = 0.07;

pub fn outline(blueprint: &mut Blueprint, scene: &Scene, learns: bool) -> Outline {
    let field = |name, label, unit, kind, range| FieldInfo { name, label, unit, kind, range };
    let names: Vec<&str> = match &blueprint.roster {
        Some(roster) => roster.population_names.iter().map(String::as_str).collect(),
        None => blueprint.groups.iter().map(|group| group.name.as_str()).collect(),
    };

    let span = Span::Last((PLOTTED_SECONDS * scene.pace).min(MOST_PLOTTED_STEPS * blueprint.step_seconds));
    let mut plots = vec![
        Plot { title: "Spike raster, neuron", kind: PlotKind::Raster, span },
        Plot {
            title: "Population rate, Hz",
            kind: PlotKind::Lines { series: vec![0], has_reference: false, mean_over: Some(RATE_MEAN) },
            span,
        },
        Plot { title: "Watched potential", kind: PlotKind::lines(vec![1]), span },
    ];
    plots.splice(2..2, std::mem::take(&mut blueprint.plots));
    plots.extend(Chart::ALL.map(Chart::plot));
    if learns {
        plots.rotate_right(1);
    }
    let bounds = Bounds::around(&blueprint.positions);

    let events_per_step = blueprint.wiring.words.len() as f64 * blueprint.usual_rate * blueprint.step_seconds;
    let mut notes = vec![format!("{} synapses.", grouped(blueprint.wiring.words.len() as u64))];
    notes.append(&mut blueprint.notes);
    Outline {
        size: blueprint.cells.len(),
        work: Some(blueprint.cells.len() as f64 + events_per_step),
        bytes_needed: blueprint.bytes_needed,
        elements: blueprint.cells.len(),
        bounds: Bounds {
            radius: bounds.radius + 2.0 * VIEW_MARGIN,
            min: bounds.min - VIEW_MARGIN,
            max: bounds.max + VIEW_MARGIN,
        },
        step_time: blueprint.step_seconds,
        fields: vec![
            field("activity", "Flash", "", FieldKind::Radiant, [0.0, 1.0]),
            field("voltage", "Potential", blueprint.potential_unit.0, FieldKind::Sequential, blueprint.potential_range),
            field("rate", "Rate", "Hz", FieldKind::Sequential, [0.0, 2.5 * blueprint.usual_rate as f32]),
            field("population", "Group", "", FieldKind::Categorical, [-0.5, names.len() as f32 - 0.5]),
        ],
        categories: [("population", names.into_iter().map(str::to_owned).collect())].into(),
        series: vec![SeriesInfo::new("rate_hz", "Rate"), SeriesInfo::new("voltage", "Potential")],
        plots,
        stages: Some(Stages { switch: SYNAPSES.key, without: "update", rest: "delivery" }),
        notes,
        tables: std::mem::take(&mut blueprint.tables),
        warnings: std::mem::take(&mut blueprint.warnings),
        ..Outline::default()
    }
}
