//! The results of an evolving field: its values at the vertices, its series and its metrics.

use std::ops::Range;

use glam::DVec3;
use rustc_hash::FxHashMap;
use serde_json::json;

use super::field::EvolvingField;
use super::interior::Interior;
use super::scheme::Findings;
use super::state::EvolvingState;
use crate::model::{ColumnData, Elements, Metrics, Params, Results, State, Volume};
use crate::sims::fields::field_arrays::field_values;

/// Where values are more than this many times their range, exports add their rounding remainders.
const MAX_PLAIN_OFFSET: f64 = 4.0;
/// A value that is exported with its remainder is rounded to this many digits of the range.
const PRECISE_DIGITS: i32 = 7;

impl Results for EvolvingField {
    fn element_count(&self, _: &State) -> usize {
        self.domain.element_count()
    }

    fn elements(&self, state: &State, _: &Params, rows: Range<usize>) -> Elements {
        let mut elements = self.domain.elements(&self.description.fields, state, rows.clone());
        // A field with remainders has one species.
        if let Some(remainders) = EvolvingState::of(state).remainders {
            let field = &self.description.fields[0];
            let [low, high] = field.range.map(f64::from);
            if low.abs() > MAX_PLAIN_OFFSET * (high - low) {
                let values = &field_values(state, field.name)[rows.clone()];
                elements.fields[0] = ColumnData::F64(precise_values(values, &remainders[rows], high - low));
            }
        }
        elements
    }

    fn series_row(&self, state: &State, _: &Params) -> Vec<f64> {
        self.sample(state.time, &self.unpack(state).values)
    }

    fn metrics(&self, state: &State, params: &Params) -> Metrics {
        let row = self.series_row(state, params);
        let series = self.description.series.iter().zip(&row[1..]);
        let mut metrics: Metrics = series.map(|(series, value)| (series.name.clone(), json!(value))).collect();
        metrics.insert("triangles".into(), json!(self.description.mesh.triangles.len()));
        metrics.extend(self.scheme.metrics());
        metrics.extend(self.findings(state, params).metrics);
        if self.interior.is_some() {
            let position = self.highest_vertex_position(state).to_array();
            metrics.extend(
                ["hottest_x", "hottest_y", "hottest_z"].map(str::to_owned).into_iter().zip(position.map(Into::into)),
            );
        }
        metrics
    }

    fn volume(&self, state: &State) -> Option<Volume> {
        let Interior { cells, first_row, .. } = self.interior.as_ref()?;
        let repaired = &self.domain.repaired;
        let mut volume = Volume::default();
        let mut corner_indices = FxHashMap::default();
        let mut shares = Vec::new();
        for (node, index) in cells.nodes.iter().zip(0..) {
            let bounds = cells.grid.bounds(node.cell);
            volume.boxes.push(std::array::from_fn(|corner| {
                let sides = [0, 1, 2].map(|axis| corner >> axis & 1);
                *corner_indices.entry([0, 1, 2].map(|axis| node.cell[axis] as usize + sides[axis])).or_insert_with(
                    || {
                        let position = DVec3::from_array([0, 1, 2].map(|axis| bounds[sides[axis]][axis]));
                        volume.corners.push(repaired.centre + repaired.scale * position);
                        volume.corners.len() as u32 - 1
                    },
                )
            }));
            shares.push((node.volume / cells.widths(index).element_product()).min(1.0) as f32);
        }

        let name = self.description.fields[0].name;
        let first = self.domain.element_count() + first_row - self.domain.vertices();
        volume.fields = vec![(name, field_values(state, name)[first..].to_vec()), ("solid_fraction", shares)];
        Some(volume)
    }
}

impl EvolvingField {
    /// Where on the surface the first field is highest, in the file's coordinates. Added vertices count too.
    fn highest_vertex_position(&self, state: &State) -> DVec3 {
        let values = &field_values(state, self.description.fields[0].name)[..self.domain.element_count()];
        let vertices = values.iter().zip(&self.domain.repaired.file_positions).filter(|(value, _)| value.is_finite());
        vertices.max_by(|a, b| a.0.total_cmp(b.0)).map_or(DVec3::NAN, |(_, position)| *position)
    }

    pub(super) fn findings(&self, state: &State, params: &Params) -> Findings {
        let data = self.unpack(state);
        self.scheme.findings(&data, &self.sample(state.time, &data.values), params)
    }
}

/// Each value plus its remainder, rounded to [`PRECISE_DIGITS`] of `range`, which is the width of the field's range.
/// A value with no remainder keeps the decimal digits that it has as an `f32`.
fn precise_values(values: &[f32], remainders: &[f32], range: f64) -> Vec<f64> {
    let parts_per_unit = 10f64.powi(PRECISE_DIGITS - range.log10().floor() as i32);
    // Going through decimal digits is slow, and values with no remainder mostly repeat: they are ambient or held.
    let mut widened: FxHashMap<u32, f64> = FxHashMap::default();
    let precise = |(&value, &remainder): (&f32, &f32)| {
        if remainder == 0.0 {
            return *widened.entry(value.to_bits()).or_insert_with(|| widen_by_digits(value));
        }
        ((f64::from(value) + f64::from(remainder)) * parts_per_unit).round() / parts_per_unit
    };
    values.iter().zip(remainders).map(precise).collect()
}

/// The `f64` that is printed with the same digits as `value`: 293.15, where a cast gives 293.1499938964844.
fn widen_by_digits(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(value.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_gains_the_digits_of_its_remainder_and_otherwise_keeps_its_own() {
        assert_eq!(
            precise_values(&[293.15, 293.0, 293.15], &[0.0, 1.234e-6, 0.0], 2.0),
            [293.15, 293.000_001_2, 293.15]
        );
    }
}
