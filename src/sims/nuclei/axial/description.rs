//! What the panels and plots of the two deformed scenes show.

use glam::Vec3;

use super::basis::level_count;
use super::schedule::{max_slots, starting_shapes};
use super::shape;
use crate::model::{
    Bounds, FieldInfo, FieldKind, InputReport, MeshInfo, PanelInfo, Params, Plot, PlotKind, RunDescription, Scan, Span,
    ViewInfo,
};
use crate::sims::nuclei::columns;
use crate::sims::nuclei::description::{self, binding_fields, chart, density_fields, odd_notes, running_plot};
use crate::sims::nuclei::nuclide::Nuclide;
use crate::sims::nuclei::params::{CONSTRAINT, SHELLS};

// The index of each `PlotKind::Chart`.
pub const SHAPES_CHART: usize = 0;
pub const LEVELS_CHART: usize = 1;
pub const PROFILES_CHART: usize = 2;
pub const DEFORMATION_CHART: usize = 3;
const DIFFERENCE_CHART: usize = 4;

/// A nucleus is framed out to this multiple of its radius as a sphere, along its axis and across it.
const FRAMED_RADII: Vec3 = Vec3::new(1.6, 1.25, 1.25);

fn common(nuclides: &[Nuclide], params: &Params) -> RunDescription {
    let shells = params.get(SHELLS);
    let slots = max_slots(shells).min(nuclides.len() * starting_shapes(params).len());
    let mut description = description::common(nuclides, params);
    description.cost.work = Some((slots * level_count(shells).pow(2)) as f64);
    description
}

pub fn of_nucleus(nuclides: &[Nuclide], params: &Params) -> RunDescription {
    let corner = nuclides[0].rough_radius() as f32 * FRAMED_RADII;
    let values = (-12..=18).map(|step| f64::from(step) * 0.04).collect();
    let scan = PlotKind::Scan(Box::new(Scan { param: CONSTRAINT, values, chart: SHAPES_CHART }));
    let base = common(nuclides, params);
    RunDescription {
        bounds: Bounds { min: -corner, max: corner, radius: corner.x },
        fields: density_fields(0.25),
        mesh: MeshInfo { triangles: shape::triangles(), ..base.mesh },
        panels: PanelInfo {
            plots: vec![
                Plot { title: "Energy by beta2, MeV", kind: scan, span: Span::Whole },
                chart("Levels by Omega, MeV", LEVELS_CHART, "", false),
                chart("Density by radius, per fm³", PROFILES_CHART, " fm", true),
            ],
            ..base.panels
        },
        input: InputReport { notes: odd_notes(&nuclides[0]), ..base.input },
        ..base
    }
}

pub fn of_chart(nuclides: &[Nuclide], params: &Params) -> RunDescription {
    let deformation =
        FieldInfo { name: "beta2", label: "Deformation beta2", unit: "", kind: FieldKind::Signed, range: [-0.4, 0.4] };
    let base = common(nuclides, params);
    RunDescription {
        bounds: columns::bounds(),
        fields: [vec![deformation], binding_fields(12.0)].concat(),
        view: ViewInfo { labels: columns::labels(), ..base.view },
        panels: PanelInfo {
            plots: vec![
                chart("Beta2 by neutrons", DEFORMATION_CHART, "", true),
                chart("Error by neutrons, MeV", DIFFERENCE_CHART, "", true),
                running_plot(),
            ],
            ..base.panels
        },
        ..base
    }
}
