//! The results of the modes simulation: the displacements, the eigenvalues, and a table of the eigenfunctions.

use std::ops::Range;

use serde_json::json;

use super::mode_set::{ModeSet, ModesState};
use crate::model::{Column, Elements, Metrics, Params, Results, State, Table};

impl Results for ModeSet {
    fn element_count(&self, _: &State) -> usize {
        self.domain.element_count()
    }

    fn elements(&self, state: &State, _: &Params, rows: Range<usize>) -> Elements {
        self.domain.elements(&self.description.fields, state, rows)
    }

    fn series_row(&self, state: &State, _: &Params) -> Vec<f64> {
        self.row_at(ModesState::of(state).oscillations, state.step)
    }

    fn metrics(&self, _: &State, _: &Params) -> Metrics {
        let mut metrics = Metrics::from_iter([("eigenvalues".into(), json!(self.eigenvalues))]);
        metrics.extend(self.solver_metrics.clone());
        metrics
    }

    fn tables<'a>(&'a self, _: &'a State, _: &Params) -> Vec<Table<'a>> {
        vec![Table::new("modes.csv", self.domain.repaired.file_vertex_count, |rows| eigenfunction_columns(self, rows))]
    }
}

/// The number of each of the file's vertices in `rows`, and each mode's value there. A vertex that is left out has 0.
fn eigenfunction_columns(modes: &ModeSet, rows: Range<usize>) -> Vec<Column> {
    let vertices = &modes.domain.repaired.vertex_of_file[rows.clone()];
    let mut columns = vec![Column::new("id", "", rows)];
    for mode in 0..modes.eigenvalues.len() {
        let shape = modes.shape(mode);
        let values = vertices.iter().map(|vertex| vertex.map_or(0.0, |vertex| shape[vertex as usize]));
        columns.push(Column::new(format!("mode_{mode}"), "", values));
    }
    columns
}
