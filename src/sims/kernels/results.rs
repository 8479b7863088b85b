//! A kernel's results. Its elements are the vertices of its picture, which only sample the result; the table
//! `result.csv` has every entry.

use std::ops::Range;

use super::problem::{Axis, Problem};
use super::state::KernelState;
use crate::model::{Column, Elements, Metrics, Params, Results, State, Table};

impl Results for Problem {
    fn element_count(&self, _: &State) -> usize {
        self.picture.vertex_count()
    }

    fn elements(&self, state: &State, _: &Params, rows: Range<usize>) -> Elements {
        let positions = self.picture.surface.positions[rows.clone()].iter().map(|position| position.as_dvec3());
        let values = self.picture.values(KernelState::of(state).result, rows);
        Elements { positions: positions.collect(), fields: vec![values.collect()], vectors: Vec::new() }
    }

    fn metrics(&self, state: &State, _: &Params) -> Metrics {
        let result = KernelState::of(state).result;
        // Before the first step there is no result to check. JSON has no infinity, so the error is kept finite.
        let max_error = (state.step > 0).then(|| self.operation.max_error(&self.inputs, result).min(f32::MAX.into()));

        let mut metrics = Metrics::new();
        metrics.insert("max_error".to_owned(), serde_json::json!(max_error));
        if let Some((name, value)) = self.operation.scalar_result(result) {
            metrics.insert(name.to_owned(), value.into());
        }
        metrics
    }

    fn tables<'a>(&'a self, state: &'a State, _: &Params) -> Vec<Table<'a>> {
        let result = KernelState::of(state).result;
        let row_count = self.axes.iter().map(|axis| axis.length).product();
        vec![Table::new("result.csv", row_count, move |rows| result_columns(&self.axes, result, rows))]
    }
}

/// Some `rows` of the table of `result`: a column of indices for each of `axes`, and then the values. The last axis
/// varies fastest, and padding is left out.
fn result_columns(axes: &[Axis], result: &[f32], rows: Range<usize>) -> Vec<Column> {
    let mut columns = Vec::new();
    let mut result_indices = vec![0; rows.len()];
    for (axis_number, axis) in axes.iter().enumerate() {
        let rows_per_index: usize = axes[axis_number + 1..].iter().map(|faster| faster.length).product();
        let indices: Vec<usize> = rows.clone().map(|row| row / rows_per_index % axis.length).collect();
        for (result_index, index) in result_indices.iter_mut().zip(&indices) {
            *result_index += index * axis.stride;
        }
        columns.push(Column::new(axis.name, "", indices));
    }
    columns.push(Column::new("value", "", result_indices.into_iter().map(|index| result[index])));
    columns
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_of_the_table_has_its_own_indices_and_skips_the_padding() {
        let axes = [Axis { name: "row", length: 2, stride: 4 }, Axis { name: "column", length: 3, stride: 1 }];
        let result = [0.0, 0.1, 0.2, f32::NAN, 1.0, 1.1, 1.2, f32::NAN];
        let expected = [
            Column::new("row", "", [0usize, 1, 1]),
            Column::new("column", "", [2usize, 0, 1]),
            Column::new("value", "", [0.2f32, 1.0, 1.1]),
        ];
        assert_eq!(result_columns(&axes, &result, 2..5), expected);
    }
}
