//! What the panels and plots of the two scenes show.

use glam::Vec3;

use super::basis::radius_of;
use super::nuclide::{NEUTRONS, Nuclide, PROTONS};
use super::nuclide_set::NuclideSet;
use super::params::{Eigensolver, SOLVER};
use super::results::{Level, levels};
use super::state::{NucleiState, Outcome, Status};
use super::{cloud, columns};
use crate::model::shared_params::PRECISION;
use crate::model::{
    Bounds, FieldInfo, FieldKind, Outline, Params, Plot, PlotKind, SeriesInfo, Span, State, Stroke, Trace,
};

const SPECIES_NAMES: [&str; 2] = ["Neutrons", "Protons"];

/// The numbers of the charts.
const PROFILES: usize = 0;
const LEVELS: usize = 1;
const ENERGY: usize = 2;
const BINDING: usize = 3;
const DIFFERENCE: usize = 4;

fn chart(title: &'static str, index: usize, unit: &'static str, shows_zero: bool) -> Plot {
    Plot { title, kind: PlotKind::Chart { index, unit, shows_zero }, span: Span::Whole }
}

fn common(nuclides: &[Nuclide], params: &Params) -> Outline {
    Outline {
        size: nuclides.len(),
        variant: format!("{}, {}", params.get(SOLVER), params.get(PRECISION)),
        streams: params.get(SOLVER) != Eigensolver::Resident,
        step_time: 1.0,
        has_unitless_time: true,
        converges: true,
        series: vec![SeriesInfo::new("running", "Running")],
        ..Outline::default()
    }
}

/// Next to nothing lies further out than this.
fn outer_radius(nuclide: &Nuclide) -> f64 {
    nuclide.rough_radius() + 3.0
}

pub fn of_nucleus(nuclides: &[Nuclide], params: &Params) -> Outline {
    let radius = outer_radius(&nuclides[0]) as f32;
    let density =
        |name, label, top| FieldInfo { name, label, unit: "per fm³", kind: FieldKind::Radiant, range: [0.0, top] };
    let is_odd = nuclides[0].counts.iter().any(|count| count % 2 == 1);
    let odd_note = "An odd nucleon is paired like the rest, so this nucleus is bound too well by a gap or so.";
    Outline {
        elements: cloud::SAMPLE_COUNT,
        bounds: Bounds { min: Vec3::splat(-radius), max: Vec3::splat(radius), radius },
        fields: vec![
            density("density", "Density", 0.2),
            density("neutron_density", "Neutron density", 0.11),
            density("proton_density", "Proton density", 0.11),
            FieldInfo { name: "species", label: "Species", unit: "", kind: FieldKind::Categorical, range: [1.5, -0.5] },
        ],
        categories: [("species", SPECIES_NAMES.map(str::to_owned).into())].into(),
        plots: vec![
            chart("Density by radius, per fm³", PROFILES, " fm", true),
            chart("Levels by l, MeV", LEVELS, "", true),
            chart("Energy by iteration, MeV", ENERGY, "", false),
        ],
        notes: is_odd.then(|| odd_note.to_owned()).into_iter().collect(),
        ..common(nuclides, params)
    }
}

pub fn of_chart(nuclides: &[Nuclide], params: &Params) -> Outline {
    let field = |name, label, kind, range| FieldInfo { name, label, unit: "MeV", kind, range };
    Outline {
        elements: nuclides.len(),
        bounds: columns::bounds(),
        fields: vec![
            field("binding_per_nucleon", "Binding per nucleon", FieldKind::Sequential, [7.0, 8.8]),
            field("difference", "Error in binding", FieldKind::Signed, [-40.0, 40.0]),
        ],
        plots: vec![
            chart("Binding per nucleon by mass, MeV", BINDING, "", false),
            chart("Error by neutrons, MeV", DIFFERENCE, "", true),
            Plot { title: "Running, by iteration", kind: PlotKind::lines(vec![0]), span: Span::Whole },
        ],
        labels: columns::labels(),
        notes: vec![
            "The model is spherical, so it binds the deformed nuclei between magic numbers too weakly.".to_owned(),
        ],
        ..common(nuclides, params)
    }
}

/// Chart number `index`.
pub fn traces(set: &NuclideSet, index: usize, state: &State, params: &Params) -> Vec<Trace> {
    let outcomes = NucleiState::of(state).outcomes();
    let dots = |label, point: fn(&Nuclide, &Outcome) -> [f64; 2]| {
        let converged = set.nuclides.iter().zip(&outcomes).filter(|(_, outcome)| outcome.status() == Status::Converged);
        Trace {
            label,
            stroke: Stroke::Dots,
            points: converged.map(|(nuclide, outcome)| point(nuclide, outcome)).collect(),
        }
    };
    match index {
        PROFILES => profiles(&set.nuclides[0], state),
        LEVELS => level_scheme(&levels(set, state, params)),
        ENERGY => {
            let points =
                (1..).zip(NucleiState::of(state).energies(0)).map(|(iteration, energy)| [f64::from(iteration), energy]);
            vec![Trace {
                label: "",
                stroke: Stroke::Line,
                points: points.filter(|point| point[1].is_finite()).collect(),
            }]
        }
        BINDING => {
            let measured = set.nuclides.iter().map(|nuclide| per_nucleon(nuclide, nuclide.measured_binding)).collect();
            vec![
                dots("Tandem", |nuclide, outcome| per_nucleon(nuclide, outcome.binding())),
                Trace { label: "Measured", stroke: Stroke::Dots, points: measured },
            ]
        }
        _ => vec![dots("", |nuclide, outcome| {
            [nuclide.counts[NEUTRONS].into(), outcome.binding() - nuclide.measured_binding]
        })],
    }
}

fn per_nucleon(nuclide: &Nuclide, binding: f64) -> [f64; 2] {
    [nuclide.mass_number().into(), binding / f64::from(nuclide.mass_number())]
}

fn profiles(nuclide: &Nuclide, state: &State) -> Vec<Trace> {
    let (densities, outermost) = (NucleiState::of(state).densities(0), outer_radius(nuclide));
    let profile = |species: usize| {
        let points = densities[species].iter().enumerate().map(|(point, site)| [radius_of(point), site.density]);
        let points = points.filter(|&[radius, density]| radius < outermost && density.is_finite()).collect();
        Trace { label: SPECIES_NAMES[species], stroke: Stroke::Line, points }
    };
    vec![profile(NEUTRONS), profile(PROTONS)]
}

/// For each l the neutrons' levels stand to the left, and the protons' to the right.
fn level_scheme(levels: &[Level]) -> Vec<Trace> {
    const WIDTH: f64 = 0.36;
    const OFFSETS: [f64; 2] = [-0.21, 0.21];
    let dashes = |label, occupant: Option<usize>| {
        let own = levels.iter().filter(|level| (level.occupation > 0.5).then_some(level.species) == occupant);
        let points = own.map(|level| [level.channel.l() as f64 + OFFSETS[level.species], level.energy]);
        Trace { label, stroke: Stroke::Dashes(WIDTH), points: points.collect() }
    };
    vec![
        dashes(SPECIES_NAMES[NEUTRONS], Some(NEUTRONS)),
        dashes(SPECIES_NAMES[PROTONS], Some(PROTONS)),
        dashes("Empty", None),
    ]
}
