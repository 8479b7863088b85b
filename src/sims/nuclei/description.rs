//! What the panels and plots of the two scenes show.

use glam::Vec3;

use super::columns;
use super::nuclide::{Nuclide, SPECIES_COUNT};
use super::params::{Eigensolver, SOLVER};
use crate::model::shared_params::PRECISION;
use crate::model::{
    Bounds, CostInfo, FieldInfo, FieldKind, InputReport, PanelInfo, Params, Plot, PlotKind, RunDescription, SeriesInfo,
    Span, TimeInfo, ViewInfo,
};

pub const SPECIES_NAMES: [&str; SPECIES_COUNT] = ["Neutrons", "Protons"];

// The index of each `PlotKind::Chart`.
pub const PROFILES_CHART: usize = 0;
pub const LEVELS_CHART: usize = 1;
pub const ENERGY_CHART: usize = 2;
pub const BINDING_CHART: usize = 3;
const DIFFERENCE_CHART: usize = 4;

fn chart(title: &'static str, index: usize, unit: &'static str, shows_zero: bool) -> Plot {
    Plot { title, kind: PlotKind::Chart { index, unit, shows_zero }, span: Span::Whole }
}

/// What the descriptions of both scenes have.
fn common(nuclides: &[Nuclide], params: &Params) -> RunDescription {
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

/// The radius in fm beyond which the density is negligible.
pub fn outer_radius(nuclide: &Nuclide) -> f64 {
    nuclide.rough_radius() + 3.0
}

pub fn of_nucleus(nuclides: &[Nuclide], params: &Params) -> RunDescription {
    let radius = outer_radius(&nuclides[0]) as f32;
    let density =
        |name, label, max| FieldInfo { name, label, unit: "per fm³", kind: FieldKind::Radiant, range: [0.0, max] };
    let is_odd = nuclides[0].counts.iter().any(|count| count % 2 == 1);
    let odd_note = "An odd nucleon is paired like the rest, so this nucleus is bound too well by a gap or so.";
    let base = common(nuclides, params);
    RunDescription {
        bounds: Bounds { min: Vec3::splat(-radius), max: Vec3::splat(radius), radius },
        fields: vec![
            density("density", "Density", 0.2),
            density("neutron_density", "Neutron density", 0.11),
            density("proton_density", "Proton density", 0.11),
            FieldInfo { name: "species", label: "Species", unit: "", kind: FieldKind::Categorical, range: [1.5, -0.5] },
        ],
        categories: [("species", SPECIES_NAMES.map(str::to_owned).into())].into(),
        panels: PanelInfo {
            plots: vec![
                chart("Density by radius, per fm³", PROFILES_CHART, " fm", true),
                chart("Levels by l, MeV", LEVELS_CHART, "", true),
                chart("Energy by iteration, MeV", ENERGY_CHART, "", false),
            ],
            ..base.panels
        },
        input: InputReport { notes: if is_odd { vec![odd_note.to_owned()] } else { Vec::new() }, ..base.input },
        ..base
    }
}

pub fn of_chart(nuclides: &[Nuclide], params: &Params) -> RunDescription {
    let field = |name, label, kind, range| FieldInfo { name, label, unit: "MeV", kind, range };
    let base = common(nuclides, params);
    RunDescription {
        bounds: columns::bounds(),
        fields: vec![
            field("binding_per_nucleon", "Binding per nucleon", FieldKind::Sequential, [7.0, 8.8]),
            field("difference", "Error in binding", FieldKind::Signed, [-40.0, 40.0]),
        ],
        view: ViewInfo { labels: columns::labels(), ..base.view },
        panels: PanelInfo {
            plots: vec![
                chart("Binding per nucleon by mass, MeV", BINDING_CHART, "", false),
                chart("Error by neutrons, MeV", DIFFERENCE_CHART, "", true),
                Plot { title: "Nuclei still being solved", kind: PlotKind::lines(vec![0]), span: Span::Whole },
            ],
            ..base.panels
        },
        input: InputReport {
            notes: vec![
                "The model is spherical, so it binds the deformed nuclei between magic numbers too weakly.".to_owned(),
            ],
            ..base.input
        },
        ..base
    }
}
