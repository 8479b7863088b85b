//! Overwriting a species with values that are given at the file's vertices.
//!
//! A field may have more rows than those: vertices that refinement has added, and the cells of a solid. If the given
//! values are the old ones scaled and shifted, so are those rows, and no detail is lost. Otherwise added vertices are
//! interpolated, and a solid is refused, since its surface does not decide its inside. A surface's initial values are
//! always interpolated: the few that a coarse file has may match the old ones by chance.

use anyhow::Result;

use super::clock::Clock;
use super::data::{FieldData, split_rounding};
use super::field::EvolvingField;
use crate::model::{FieldWriter, Params, State, Written, usage};

/// Two values count as equal within this fraction of the field's largest, which is a few roundings of `f32`.
const TOLERANCE: f64 = 5e-7;

/// A scale and a shift are fitted together only to values that spread over this many tolerances.
const MIN_FITTED_SPREAD: f64 = 1e3;

/// The scale and the shift that turn each old value of `pairs` into its new one, if there are any. The old values are
/// known within `tolerance`.
fn affine_map(pairs: &[[f64; 2]], tolerance: f64) -> Option<[f64; 2]> {
    let fits = |[scale, shift]: &[f64; 2]| {
        let is_near = |[old, new]: &[f64; 2]| {
            (scale * old + shift - new).abs() <= (tolerance * scale.abs()).max(TOLERANCE * new.abs())
        };
        pairs.iter().all(is_near)
    };
    let [old_low, new_low] = *pairs.iter().min_by(|a, b| a[0].total_cmp(&b[0]))?;
    let [old_high, new_high] = *pairs.iter().max_by(|a, b| a[0].total_cmp(&b[0]))?;
    let mut candidates = vec![[1.0, 0.0], [0.0, new_low], [1.0, new_low - old_low], [new_high / old_high, 0.0]];
    if old_high - old_low > MIN_FITTED_SPREAD * tolerance {
        let scale = (new_high - new_low) / (old_high - old_low);
        candidates.push([scale, new_low - scale * old_low]);
    }
    candidates.into_iter().filter(|[scale, _]| scale.is_finite()).find(fits)
}

impl EvolvingField {
    /// The value of every row that follows from scaling and shifting the `old` ones, if that gives what is `given` at
    /// the file's vertices.
    fn scale_and_shift(&self, old: &[f64], given: &[f64], tolerance: f64) -> Option<Vec<f64>> {
        let old_in_file = self.domain.in_file_order(old, f64::NAN);
        let pairs = old_in_file.iter().zip(given).filter(|(old, _)| !old.is_nan()).map(|(&old, &new)| [old, new]);
        let [scale, shift] = affine_map(&Vec::from_iter(pairs), tolerance)?;

        let mut new: Vec<f64> = old.iter().map(|old| scale * old + shift).collect();
        let exact = self.domain.repaired.interpolate_file_values(given, 0.0);
        for (vertex, &in_file) in self.domain.repaired.file_of_vertex.iter().enumerate() {
            if (in_file as usize) < given.len() {
                new[vertex] = exact[vertex];
            }
        }
        Some(new)
    }

    /// The new value of every row, and whether detail that the run had computed between the file's vertices is lost.
    fn extend_to_all_rows(&self, old: &[f64], given: &[f64], tolerance: f64, time: f64) -> Result<(Vec<f64>, bool)> {
        let is_solid = self.interior.is_some();
        if (is_solid || time > 0.0)
            && let Some(new) = self.scale_and_shift(old, given, tolerance)
        {
            return Ok((new, false));
        }
        if is_solid {
            return Err(usage(
                "this body is a solid, and values on its surface do not decide those inside; \
                 give one value everywhere, or scale and shift the field as a whole, or set body=surface",
            ));
        }
        let repaired = &self.domain.repaired;
        let is_refined = repaired.file_of_vertex.iter().any(|&in_file| in_file as usize >= given.len());
        Ok((repaired.interpolate_file_values(given, 0.0), is_refined && time > 0.0))
    }
}

impl FieldWriter for EvolvingField {
    fn writable(&self) -> Vec<&'static str> {
        self.description.fields.iter().map(|field| field.name).collect()
    }

    fn write(&self, state: &State, _: &Params, name: &str, given: &[f64]) -> Result<Written> {
        let FieldData { mut values, free } = self.unpack(state);
        let (values, free) = (values.as_flattened_mut(), free.as_flattened());
        let first = self.stride() * self.writable().iter().position(|species| *species == name).unwrap_or(0);
        let remainder = |row: usize| self.remainder_offset().map_or(0.0, |offset| f64::from(values[offset + row]));
        let old: Vec<f64> = (0..self.rows()).map(|row| f64::from(values[first + row]) + remainder(row)).collect();

        let tolerance = TOLERANCE * old.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let mut unchanged_held_rows = 0;
        let (new, loses_detail) = self.extend_to_all_rows(&old, given, tolerance, state.time)?;
        for (row, new) in new.into_iter().enumerate() {
            if free[row] == 0.0 {
                unchanged_held_rows += usize::from((new - old[row]).abs() > tolerance);
                continue;
            }
            let [rounded, remainder] = split_rounding(new);
            values[first + row] = rounded;
            if let Some(offset) = self.remainder_offset() {
                values[offset + row] = remainder;
            }
        }

        let mut clock = Clock::of(state, self.schedule);
        clock.restart();
        if state.is_between_steps() {
            clock.restart_at_reported_time();
        }
        let held = (unchanged_held_rows > 0).then(|| format!("where {name} is held, it keeps its held value"));
        let lost = loses_detail.then(|| {
            format!("the mesh was refined, and {name} is now interpolated between its own vertices; give a finer mesh")
        });
        let warning = held.into_iter().chain(lost).reduce(|first, second| format!("{first}; {second}"));
        Ok(Written { state: self.pack(clock, values, free, None), warning })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_values_that_are_scaled_and_shifted_have_an_affine_map() {
        assert_eq!(affine_map(&[[1.0, 5.0], [3.0, 9.0], [2.0, 7.0]], 1e-9), Some([2.0, 3.0]));
        assert_eq!(affine_map(&[[4.0, 4.0], [4.0, 4.0]], 1e-9), Some([1.0, 0.0]));
        assert_eq!(affine_map(&[[4.0, 6.0], [4.0, 6.0]], 1e-9), Some([0.0, 6.0]));
        assert_eq!(affine_map(&[[1.0, 5.0], [3.0, 9.0], [2.0, 7.1]], 1e-9), None);
    }

    #[test]
    fn rounding_neither_hides_a_map_nor_makes_one_up() {
        let rounded = [1e-4_f32, 0.01, 0.03].map(|old| [old, 3.0 * old + 1.0].map(f64::from));
        let [scale, shift] = affine_map(&rounded, 1.5e-8).unwrap();
        assert!((scale - 3.0).abs() < 1e-5 && (shift - 1.0).abs() < 1e-6);
        assert_eq!(affine_map(&[[25.0, 0.0], [25.000_002, 7.0], [25.000_001, 1.0]], 1.25e-5), None);
    }
}
