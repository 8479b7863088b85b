//! What is read from a state: the fields of the vertices or columns, the metrics, and which tables are exported.

use std::ops::Range;

use serde_json::json;

use super::deformed_set::DeformedSet;
use super::exports::levels_table;
use super::fields::AxialOutcome;
use super::schedule::starting_shapes;
use super::shape;
use super::state::DeformedState;
use crate::model::shared_params::CUT;
use crate::model::{Elements, Metrics, Params, Results, State, Table};
use crate::sims::nuclei::outcome::Status;
use crate::sims::nuclei::summary;

/// For so many iterations, solves in `f32` and `f64` differ only by rounding. Broyden's method then magnifies that.
pub const SHARED_ITERATIONS: u64 = 4;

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

    /// A solve in `f32` takes another path to the same end. It gets there sooner, and the next in its slot begins sooner.
    fn is_comparable(&self, states: [&State; 2], element: usize) -> bool {
        if !self.is_chart() {
            return true;
        }
        let [first, second] = states.map(|state| self.solves_of(element, state));
        let precisions = states.map(|state| DeformedState::of(state).precision());
        let are_level = |(first, second): (&AxialOutcome, &AxialOutcome)| {
            let have_finished = [first, second].iter().all(|solve| solve.base.status() != Status::Running);
            let share_a_path = precisions[0] == precisions[1] || first.base.iterations <= SHARED_ITERATIONS as f64;
            have_finished || share_a_path && first.base.iterations == second.base.iterations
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
