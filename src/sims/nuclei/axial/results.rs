//! What is read from a state: the picture, the fields of the vertices or columns, the metrics and the exported tables.

use std::ops::Range;

use serde_json::json;

use super::deformed_set::{DeformedSet, SphereFigures};
use super::fields::AxialOutcome;
use super::grid::Lengths;
use super::iteration::Solver;
use super::levels::{Level, levels};
use super::lowest::Lowest;
use super::problem::{Densities, Problem};
use super::schedule::starting_shapes;
use super::shape::{self, Shape};
use super::state::DeformedState;
use crate::model::shared_params::CUT;
use crate::model::{Column, Elements, Frame, Metrics, Params, Results, State, Table};
use crate::numerics::Threads;
use crate::sims::nuclei::columns;
use crate::sims::nuclei::diagnosis::ReportedStatus;
use crate::sims::nuclei::nuclide::{NEUTRONS, PROTONS, SPECIES_LETTERS};
use crate::sims::nuclei::outcome::Status;
use crate::sims::nuclei::summary::{self, Solved};

const SQUARE_FM_PER_BARN: f64 = 100.0;

/// A nucleus, and one of its solves.
#[derive(Clone, Copy)]
pub struct Deformed<'a> {
    pub solved: Solved<'a>,
    pub outcome: AxialOutcome,
}

impl Deformed<'_> {
    /// The nucleus as it is reported, which has no figures until it has converged.
    fn reported(mut self) -> Self {
        if self.solved.outcome.status() != Status::Converged {
            self.solved.outcome.energy = f64::NAN;
        }
        self
    }

    /// The name, the unit and the value of each figure that a sphere does not have.
    fn figures(&self) -> [(&'static str, &'static str, Option<f64>); 5] {
        let Self { solved, outcome } = self;
        [
            ("beta2", "", outcome.deformation),
            ("q20_barn", "barn", outcome.quadrupole_moment / SQUARE_FM_PER_BARN),
            ("basis_correction_mev", "MeV", solved.basis_correction),
            ("proton_gap_mev", "MeV", outcome.gaps[PROTONS]),
            ("neutron_gap_mev", "MeV", outcome.gaps[NEUTRONS]),
        ]
        .map(|(name, unit, value)| (name, unit, solved.if_known(value)))
    }

    /// The fields of the nucleus's column in the chart.
    fn field_values(&self) -> [f32; 3] {
        let Solved { nuclide, outcome, .. } = &self.solved;
        let deformation = self.solved.if_known(self.outcome.deformation).unwrap_or(f64::NAN);
        let per_nucleon = outcome.binding() / f64::from(nuclide.mass_number());
        [deformation, per_nucleon, self.solved.difference()].map(|value| value as f32)
    }
}

/// The solve that is shown of the first nucleus, with its densities.
pub struct Shown {
    pub problem: Problem,
    pub densities: Densities,
    pub lengths: Lengths,
}

impl DeformedSet {
    /// One `nucleus` with the `outcome` of one of its solves.
    pub fn deformed(&self, nucleus: usize, mut outcome: AxialOutcome) -> Deformed<'_> {
        let SphereFigures { basis_correction, collapses, .. } = self.spheres[nucleus];
        if collapses && outcome.base.status() != Status::Running {
            outcome.base.status = (Status::Diverged as u8).into();
        }
        Deformed {
            solved: Solved { nuclide: &self.nuclides[nucleus], outcome: outcome.base, basis_correction },
            outcome,
        }
    }

    /// The outcomes of one `nucleus` from each of its starting shapes.
    pub fn solves_of(&self, nucleus: usize, state: &State) -> Vec<AxialOutcome> {
        DeformedState::of(state).outcomes_of(nucleus, self.nuclides.len())
    }

    /// One `nucleus` in its lowest shape.
    pub fn lowest(&self, nucleus: usize, state: &State) -> Deformed<'_> {
        self.deformed(nucleus, Lowest::of(&self.solves_of(nucleus, state)).outcome)
    }

    /// Every nucleus in its lowest shape.
    pub fn all_solved(&self, state: &State) -> Vec<Solved<'_>> {
        (0..self.nuclides.len()).map(|nucleus| self.lowest(nucleus, state).solved).collect()
    }

    /// `densities_in` gives the densities in a slot. The first nucleus's starting shapes have the first slots.
    fn shown_of(&self, solves: &[AxialOutcome], densities_in: impl Fn(usize) -> Densities, params: &Params) -> Shown {
        let start = Lowest::of(solves).start;
        let problem = self.problem(0, starting_shapes(params)[start], params);
        let densities = densities_in(start);
        Shown { lengths: problem.lengths(&self.basis.grid, &densities), problem, densities }
    }

    pub fn shown(&self, state: &State, params: &Params) -> Shown {
        let densities_in = |slot| DeformedState::of(state).densities(slot, &self.basis.grid);
        self.shown_of(&self.solves_of(0, state), densities_in, params)
    }

    pub fn shape<'a>(&'a self, shown: &'a Shown) -> Shape<'a> {
        Shape::new(&self.basis.grid, &shown.densities, shown.lengths)
    }

    /// A solver that keeps to the calling thread.
    pub fn solver(&self) -> Solver<'_> {
        Solver { basis: &self.basis, model: &self.model, threads: Threads::One }
    }

    pub fn levels(&self, shown: &Shown) -> Vec<Level> {
        levels(self.solver(), &shown.problem, &shown.densities)
    }

    /// The picture of all solves' `outcomes`. That of one nucleus also needs the `densities` in its slots.
    pub fn frame(&self, outcomes: &[AxialOutcome], densities: &[Densities], params: &Params) -> Frame {
        let starts = outcomes.len() / self.nuclides.len();
        let Some(floor) = &self.chart_floor else {
            let shown = self.shown_of(&outcomes[..starts], |slot| densities[slot].clone(), params);
            return self.shape(&shown).frame(params.get(CUT));
        };

        let by_nucleus = outcomes.chunks(starts).enumerate();
        let nuclei: Vec<Deformed> =
            by_nucleus.map(|(index, solves)| self.deformed(index, Lowest::of(solves).outcome)).collect();
        let top =
            |Deformed { solved, .. }: &Deformed| columns::top(solved.nuclide, &solved.outcome).extend(0.0).to_array();
        let field = |field: usize| Vec::from_iter(nuclei.iter().map(|nucleus| nucleus.field_values()[field])).into();
        let tops: Vec<f32> = nuclei.iter().flat_map(top).collect();
        columns::frame(floor, nuclei.len(), tops.into(), (0..self.description.fields.len()).map(field).collect())
    }

    fn nuclei_table<'a>(&'a self, state: &'a State) -> Table<'a> {
        Table::new("nuclei.csv", self.nuclides.len(), move |rows| {
            let nuclei: Vec<Deformed> = rows.map(|nucleus| self.lowest(nucleus, state).reported()).collect();
            let mut columns = summary::columns(&Vec::from_iter(nuclei.iter().map(|nucleus| nucleus.solved)));
            for (index, (name, unit, _)) in self.lowest(0, state).figures().into_iter().enumerate() {
                columns.push(Column::new(name, unit, nuclei.iter().map(|nucleus| nucleus.figures()[index].2)));
            }
            columns
        })
    }

    /// A row for each starting shape of each nucleus.
    fn shapes_table<'a>(&'a self, state: &State, params: &Params) -> Table<'a> {
        let starts = starting_shapes(params);
        let outcomes = DeformedState::of(state).outcomes();
        Table::new("shapes.csv", outcomes.len(), move |rows| {
            let of_solve = |solve: usize| self.deformed(solve / starts.len(), outcomes[solve]).reported();
            let solves: Vec<Deformed> = rows.clone().map(of_solve).collect();
            let solved = || solves.iter().map(|solve| solve.solved);
            vec![
                Column::new("nucleus", "", solved().map(|solved| solved.nuclide.name.clone())),
                Column::new("start_beta", "", rows.map(|solve| starts[solve % starts.len()])),
                Column::new("status", "", solved().map(|solved| ReportedStatus::of(&solved.outcome).name().to_owned())),
                Column::new("iterations", "", solved().map(|solved| solved.outcome.iterations as usize)),
                Column::new("binding_mev", "MeV", solved().map(|solved| solved.if_known(solved.outcome.binding()))),
                Column::new("beta2", "", solves.iter().map(|solve| solve.solved.if_known(solve.outcome.deformation))),
            ]
        })
    }

    /// The densities on the solver's own grid, whose volumes integrate them exactly.
    fn densities_table(&self, shown: Shown) -> Table<'_> {
        let Shown { densities, lengths, .. } = shown;
        Table::new("densities.csv", self.basis.grid.rings.len(), move |rows| {
            let rings = || self.basis.grid.rings[rows.clone()].iter();
            let of = |species| densities.of(species)[rows.clone()].iter().map(|site| site.density);
            vec![
                Column::new("z_fm", "fm", rings().map(|ring| lengths.along * ring.squares.x.sqrt())),
                Column::new("r_fm", "fm", rings().map(|ring| lengths.across * ring.squares.y.sqrt())),
                Column::new("volume_fm3", "fm³", rings().map(|ring| lengths.volume() * ring.volume)),
                Column::new("neutron_density", "per fm³", of(NEUTRONS)),
                Column::new("proton_density", "per fm³", of(PROTONS)),
            ]
        })
    }
}

impl Results for DeformedSet {
    fn element_count(&self, _: &State) -> usize {
        if self.is_chart() { self.nuclides.len() } else { shape::VERTEX_COUNT }
    }

    /// The elements are the vertices of the drawn shape, or the nuclei of the chart.
    fn elements(&self, state: &State, params: &Params, rows: Range<usize>) -> Elements {
        if self.is_chart() {
            let row =
                |nucleus: usize| (self.nuclides[nucleus].place_in_chart(), self.lowest(nucleus, state).field_values());
            return Elements::from_rows(rows.map(row));
        }
        let vertices = self.shape(&self.shown(state, params)).vertices(params.get(CUT), rows);
        Elements::from_rows(vertices.into_iter().map(|(position, _, fields)| (position, fields)))
    }

    /// A solve converges sooner in `f32`, and the next in its slot then begins sooner.
    fn is_comparable(&self, states: [&State; 2], element: usize) -> bool {
        if !self.is_chart() {
            return true;
        }
        let [first, second] = states.map(|state| self.solves_of(element, state));
        let are_level = |(first, second): (&AxialOutcome, &AxialOutcome)| {
            let have_finished = [first, second].iter().all(|solve| solve.base.status() != Status::Running);
            have_finished || first.base.iterations == second.base.iterations
        };
        first.iter().zip(&second).all(are_level)
    }

    fn series_row(&self, state: &State, params: &Params) -> Vec<f64> {
        let schedule = self.schedule(starting_shapes(params).len());
        vec![state.time, schedule.count_running(&DeformedState::of(state).outcomes()) as f64]
    }

    fn metrics(&self, state: &State, _: &Params) -> Metrics {
        let mut metrics;
        if self.is_chart() {
            let mut nuclei = self.all_solved(state);
            metrics = summary::chart_metrics(&nuclei);
            for solved in &mut nuclei {
                solved.basis_correction = 0.0;
            }
            metrics.insert("uncorrected_rms_difference_mev".into(), json!(summary::rms_difference(&nuclei)));
        } else {
            let nucleus = self.lowest(0, state).reported();
            // A sweep prints the first few figures, so these two lead.
            metrics = Metrics::from_iter(["binding_mev", "beta2"].map(|name| (name.to_owned(), json!(null))));
            metrics.extend(nucleus.solved.metrics());
            metrics.extend(nucleus.figures().map(|(name, _, value)| (name.to_owned(), json!(value))));
        }
        metrics.insert("precision".into(), json!(DeformedState::of(state).precision().name()));
        metrics
    }

    fn element_name(&self, index: usize) -> Option<&str> {
        self.is_chart().then(|| self.nuclides[index].name.as_str())
    }

    fn tables<'a>(&'a self, state: &'a State, params: &Params) -> Vec<Table<'a>> {
        let mut tables = vec![self.nuclei_table(state), self.shapes_table(state, params)];
        if !self.is_chart() && self.lowest(0, state).solved.outcome.status() == Status::Converged {
            let shown = self.shown(state, params);
            tables.push(levels_table(self.levels(&shown)));
            tables.push(self.densities_table(shown));
        }
        tables
    }
}

fn levels_table(levels: Vec<Level>) -> Table<'static> {
    Table::new("levels.csv", levels.len(), move |range| {
        let levels = &levels[range];
        vec![
            Column::new("species", "", levels.iter().map(|level| SPECIES_LETTERS[level.species].to_owned())),
            Column::new("orbital", "", levels.iter().map(|level| level.name.clone())),
            Column::new("omega", "", levels.iter().map(|level| level.twice_omega as f64 / 2.0)),
            Column::new("parity", "", levels.iter().map(|level| if level.is_even { 1.0 } else { -1f64 })),
            Column::new("energy_mev", "MeV", levels.iter().map(|level| level.energy)),
            Column::new("occupation", "", levels.iter().map(|level| level.occupation)),
        ]
    })
}
