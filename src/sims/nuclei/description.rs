//! What the descriptions of all the scenes of nuclei have in common.

use super::nuclide::Nuclide;
use super::params::{Eigensolver, SOLVER};
use crate::model::shared_params::PRECISION;
use crate::model::{
    CostInfo, FieldInfo, FieldKind, Params, Plot, PlotKind, RunDescription, SeriesInfo, Span, TimeInfo,
};

pub fn chart(title: &'static str, index: usize, unit: &'static str, shows_zero: bool) -> Plot {
    Plot { title, kind: PlotKind::Chart { index, unit, shows_zero }, span: Span::Whole }
}

pub fn common(nuclides: &[Nuclide], params: &Params) -> RunDescription {
    RunDescription {
        size: nuclides.len(),
        series: vec![SeriesInfo::new("running", "At each iteration")],
        time: TimeInfo { step_time: 1.0, is_unitless: true, converges: true, ..TimeInfo::default() },
        cost: CostInfo {
            variant: format!("{}, {}", params.get(SOLVER), params.get(PRECISION)),
            streams: params.get(SOLVER) != Eigensolver::Resident,
            ..CostInfo::default()
        },
        ..RunDescription::default()
    }
}

/// The plot of the only series.
pub fn running_plot() -> Plot {
    Plot { title: "Nuclei still being solved", kind: PlotKind::lines(vec![0]), span: Span::Whole }
}

/// The fields of the density of both species, of the neutrons and of the protons. Their colours start at this fraction
/// of their highest.
pub fn density_fields(lowest_fraction: f32) -> Vec<FieldInfo> {
    let density = |name, label, max: f32| FieldInfo {
        name,
        label,
        unit: "per fm³",
        kind: FieldKind::Radiant,
        range: [lowest_fraction * max, max],
    };
    vec![
        density("density", "Density", 0.2),
        density("neutron_density", "Neutron density", 0.11),
        density("proton_density", "Proton density", 0.11),
    ]
}

/// The fields of a chart's columns: the binding per nucleon, and its error up to this many MeV either way.
pub fn binding_fields(max_error: f32) -> Vec<FieldInfo> {
    let field = |name, label, kind, range| FieldInfo { name, label, unit: "MeV", kind, range };
    vec![
        field("binding_per_nucleon", "Binding per nucleon", FieldKind::Sequential, [7.0, 8.8]),
        field("difference", "Error in binding", FieldKind::Signed, [-max_error, max_error]),
    ]
}

/// A note for a nucleus with an odd number of either species, and otherwise none.
pub fn odd_notes(nuclide: &Nuclide) -> Vec<String> {
    let is_odd = nuclide.counts.iter().any(|count| count % 2 == 1);
    let note =
        "An odd nucleon is spread over its level. With pairing, that binds this nucleus too well by a gap or so.";
    is_odd.then(|| note.to_owned()).into_iter().collect()
}
