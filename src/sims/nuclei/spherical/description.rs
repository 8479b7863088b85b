//! What the panels and plots of the two spherical scenes show.

use glam::Vec3;

use crate::model::{Bounds, FieldInfo, FieldKind, InputReport, PanelInfo, Params, RunDescription, ViewInfo};
use crate::sims::nuclei::columns;
use crate::sims::nuclei::description::{binding_fields, chart, common, density_fields, odd_notes, running_plot};
use crate::sims::nuclei::nuclide::{Nuclide, SPECIES_NAMES};

// The index of each `PlotKind::Chart`.
pub const PROFILES_CHART: usize = 0;
pub const LEVELS_CHART: usize = 1;
pub const ENERGY_CHART: usize = 2;
pub const BINDING_CHART: usize = 3;
const DIFFERENCE_CHART: usize = 4;

pub fn of_nucleus(nuclides: &[Nuclide], params: &Params) -> RunDescription {
    let radius = nuclides[0].outer_radius() as f32;
    let species =
        FieldInfo { name: "species", label: "Species", unit: "", kind: FieldKind::Categorical, range: [1.5, -0.5] };
    let base = common(nuclides, params);
    RunDescription {
        bounds: Bounds { min: Vec3::splat(-radius), max: Vec3::splat(radius), radius },
        fields: [density_fields(0.0), vec![species]].concat(),
        categories: [("species", SPECIES_NAMES.map(str::to_owned).into())].into(),
        panels: PanelInfo {
            plots: vec![
                chart("Density by radius, per fm³", PROFILES_CHART, " fm", true),
                chart("Levels by l, MeV", LEVELS_CHART, "", true),
                chart("Energy by iteration, MeV", ENERGY_CHART, "", false),
            ],
            ..base.panels
        },
        input: InputReport { notes: odd_notes(&nuclides[0]), ..base.input },
        ..base
    }
}

pub fn of_chart(nuclides: &[Nuclide], params: &Params) -> RunDescription {
    let base = common(nuclides, params);
    RunDescription {
        bounds: columns::bounds(),
        fields: binding_fields(40.0),
        view: ViewInfo { labels: columns::labels(), ..base.view },
        panels: PanelInfo {
            plots: vec![
                chart("Binding per nucleon by mass, MeV", BINDING_CHART, "", false),
                chart("Error by neutrons, MeV", DIFFERENCE_CHART, "", true),
                running_plot(),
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
