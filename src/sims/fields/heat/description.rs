//! What every heat run tells the window and the exports, whichever scheme steps it.

use glam::DVec3;

use super::additions::{ADD_HELD, ADD_SOURCE, BRUSHES, MOVE_SPOT};
use super::initial::{InitialCondition, has_spots};
use super::params::{CELLS, CONVECTION, DIFFUSIVITY, HOLD, INITIAL, STEADY, THICKNESS, UNIT};
use super::problem::{Form, Problem};
use crate::model::shared_params::{AS_STORED, LengthUnit};
use crate::model::{FieldInfo, FieldKind, Place, PlotKind, Reading, RunDescription, SeriesInfo, format_number};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::evolving::{CUT, CUT_AT, EvolvingField, STATISTICS_PER_SPECIES};
use crate::sims::fields::params::SHAPE;

/// A real part that is longer than this, in metres, was probably drawn in another unit.
const MAX_LIKELY_METRES: f64 = 10.0;
/// A sheet that is thicker than this fraction of its length probably had its thickness given in another unit.
const MAX_LIKELY_THICKNESS: f64 = 0.2;

/// The description, with the probes' series after the statistics. `anchors` says where the layout's conditions lie, in
/// mesh coordinates, if they are to be labelled.
pub fn describe(problem: &Problem, domain: &Domain, initial: &InitialCondition, anchors: &[DVec3]) -> RunDescription {
    let [cold, hot] = initial.range;
    let mut description = EvolvingField::description_on(domain, "Temperature");
    description.fields = vec![FieldInfo {
        name: "u",
        label: "Temperature",
        unit: "",
        kind: FieldKind::Radiant,
        range: [cold as f32, (hot as f32).max((cold as f32).next_up())],
    }];

    for (probe, series) in problem.layout.probes.iter().zip(STATISTICS_PER_SPECIES..) {
        description.series.push(SeriesInfo::new(&probe.name, &probe.name));
        description.view.readings.push(Reading {
            point: domain.file_to_world(probe.position.into()),
            series,
            suffix: "°",
        });
        if let PlotKind::Lines { series: plotted, .. } = &mut description.panels.plots[0].kind {
            plotted.push(series);
        }
    }
    for ((index, condition), anchor) in problem.layout.conditions().enumerate().zip(anchors) {
        let unit = if index < problem.layout.held.len() { "°" } else { " W" };
        let text = format!("{}: {}{unit}", condition.name.as_ref().unwrap_or(&condition.title), condition.value);
        description.view.labels.push((domain.mesh_to_world * anchor.as_vec3(), text));
    }
    if problem.properties.are_real() {
        description.view.finding = Some(format!("{}.", body_in_words(problem, domain)));
    }

    description.panels.param_places.extend(param_places(problem));
    description.panels.hidden_tools = hidden_tools(problem);
    description.input.notes.push(match &problem.why_no_solid {
        Some(reason) => format!("{}. It is no solid, because {reason}.", body_in_words(problem, domain)),
        None => format!("{}.", body_in_words(problem, domain)),
    });
    description.input.tables.extend(initial.report.clone());
    description.input.warnings.extend_from_slice(&initial.warnings);
    description.input.warnings.extend(warnings(problem, domain));
    description
}

fn extent(domain: &Domain) -> DVec3 {
    let [low, high] = domain.repaired.mesh.bounding_box();
    (high - low) * domain.repaired.scale
}

/// Says what the mesh stands for and how large it is, with no full stop.
pub fn body_in_words(problem: &Problem, domain: &Domain) -> String {
    let sides = extent(domain).to_array().map(format_number).join(" × ");
    let size = format!("{sides} {}", problem.scene.params.get(UNIT));
    match problem.form {
        Form::Solid => format!("A solid, {size}"),
        Form::Sheet(thickness) => format!("A sheet {} mm thick, {size}", format_number(thickness * 1e3)),
        Form::Surface => format!("A surface with no thickness, {size}"),
    }
}

/// The parameters that a run of this kind needs at hand, or has no use for.
fn param_places(problem: &Problem) -> Vec<(&'static str, Place)> {
    let has_material = problem.properties.conductivity.is_some();
    let has_conditions = problem.layout.conditions().next().is_some();
    let is_solid = problem.form == Form::Solid;
    let moves = [
        (&[CUT.key(), CUT_AT.key(), CELLS.key()][..], !is_solid, Place::Hidden),
        (&[CONVECTION.key(), STEADY.key(), "ambient"], !has_material && !has_conditions, Place::Folded),
        (&[UNIT.key()], !problem.properties.are_real() && problem.scene.input.is_none(), Place::Folded),
        (&[DIFFUSIVITY.key(), INITIAL.key(), HOLD.key()], problem.is_real_part(), Place::Folded),
        (&[THICKNESS.key()], has_material && !is_solid, Place::Main),
        (&[SHAPE.key()], has_conditions, Place::Hidden),
    ];
    let applying = moves.into_iter().filter(|(_, applies, _)| *applies);
    applying.flat_map(|(keys, _, place)| keys.iter().map(move |key| (*key, place))).collect()
}

fn hidden_tools(problem: &Problem) -> Vec<usize> {
    let mut hidden = Vec::new();
    if problem.is_real_part() {
        hidden.extend(BRUSHES);
    }
    if !has_spots(problem) {
        hidden.push(MOVE_SPOT);
    }
    if !problem.has_watts() {
        hidden.push(ADD_SOURCE);
    }
    if !problem.properties.are_real() {
        hidden.push(ADD_HELD);
    }
    hidden
}

fn warnings(problem: &Problem, domain: &Domain) -> Vec<String> {
    let params = &problem.scene.params;
    let mut warnings = Vec::new();
    if domain.is_cloud() && params.get(HOLD).includes_rim() {
        warnings.push("a cloud has no rim to hold; paint one, or list held regions in a scene file".to_owned());
    }
    if params.get(AS_STORED) && problem.why_no_solid.is_some() {
        warnings
            .push("it runs as a surface, as in format 1; set body=auto to fill a closed mesh as a solid".to_owned());
    } else if let (Some(reason), Some(_)) = (&problem.why_no_solid, problem.properties.conductivity) {
        warnings.push(format!("it runs as a surface with no thickness, because {reason}"));
    }
    if !problem.has_watts()
        && problem.layout.held.iter().any(|held| held.name.is_some())
        && !problem.properties.are_real()
    {
        warnings.push("a held region has no watts until there is a material, and a solid or a thickness".to_owned());
    }
    if problem.form != Form::Solid && params.get(CELLS).is_some() {
        warnings.push("only a solid has cells; for a finer surface or sheet, set finer=true".to_owned());
    }
    let length = extent(domain).max_element();
    if let Form::Sheet(thickness) = problem.form
        && thickness > MAX_LIKELY_THICKNESS * length * params.get(UNIT).in_metres()
    {
        warnings.push(format!("the sheet is {thickness} m thick, which is much for its size; thickness is in metres"));
    }
    if problem.has_watts()
        && domain.is_from_file()
        && params.get(UNIT) == LengthUnit::Metre
        && length > MAX_LIKELY_METRES
    {
        warnings.push(format!(
            "the model is {} m long; if it was drawn in millimetres, set unit=mm",
            format_number(length)
        ));
    }
    warnings
}
