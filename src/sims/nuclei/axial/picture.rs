//! What is shown of a run: the chart's columns, or the first nucleus in its lowest shape so far.

use super::deformed::Deformed;
use super::deformed_set::DeformedSet;
use super::fields::AxialOutcome;
use super::grid::Lengths;
use super::levels::{Level, levels};
use super::lowest::Lowest;
use super::problem::{Densities, Problem};
use super::schedule::starting_shapes;
use super::shape::Shape;
use super::state::DeformedState;
use crate::model::shared_params::CUT;
use crate::model::{Frame, Params, State};
use crate::sims::nuclei::columns;

/// The solve that is shown of the first nucleus, with its densities.
pub struct Shown {
    pub problem: Problem,
    pub densities: Densities,
    pub lengths: Lengths,
}

impl DeformedSet {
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
}
