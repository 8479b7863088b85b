//! The results of a one-shot problem, all of which its state holds.

use std::ops::Range;

use serde_json::json;

use super::field::{OneShot, OneShotState};
use crate::model::{Elements, Metrics, Params, Results, State, Table};

impl Results for OneShot {
    fn element_count(&self, _: &State) -> usize {
        self.domain.element_count()
    }

    fn elements(&self, state: &State, _: &Params, rows: Range<usize>) -> Elements {
        self.domain.elements(&self.description.fields, state, rows)
    }

    fn series_row(&self, state: &State, _: &Params) -> Vec<f64> {
        let values = OneShotState::of(state).series_values.iter().map(|&value| f64::from(value));
        [state.time].into_iter().chain(values).collect()
    }

    fn metrics(&self, state: &State, params: &Params) -> Metrics {
        let mut metrics = self.problem.metrics(&self.domain, state, params);
        for (series, value) in self.description.series.iter().zip(OneShotState::of(state).series_values) {
            metrics.insert(series.name.clone(), json!(value));
        }
        metrics
    }

    fn tables<'a>(&'a self, state: &'a State, params: &Params) -> Vec<Table<'a>> {
        Vec::from_iter(self.problem.table(&self.domain, state, params))
    }
}
