//! A row of a field's series: the time, the statistics of each measured species, and then the meters.

use super::clock::Clock;
use super::field::EvolvingField;
use crate::model::SeriesInfo;
use crate::numerics::sliced::Slice;

/// A species has the series `total`, `mean`, `max` and `min`.
pub const STATISTICS_PER_SPECIES: usize = 4;
/// The place of `max` among a species' series.
pub const MAX: usize = 2;
/// The place of `min` among a species' series.
pub const MIN: usize = 3;

/// Statistics of one species, each less the scheme's reference value.
pub(super) struct Statistics {
    pub mean: f64,
    pub max: f64,
    pub min: f64,
}

/// The series of one species. With a `name`, that stands before theirs.
pub fn statistics_series(name: Option<&str>) -> [SeriesInfo; STATISTICS_PER_SPECIES] {
    [("total", "Total"), ("mean", "Mean"), ("max", "Highest"), ("min", "Lowest")].map(|(key, label)| match name {
        Some(name) => SeriesInfo::new(&format!("{name}_{key}"), &format!("{label} {name}")),
        None => SeriesInfo::new(key, label),
    })
}

impl EvolvingField {
    /// The number of species that have statistics, which are the first.
    pub(super) fn measured_species(&self) -> usize {
        (self.description.series.len() - self.meters.len()) / STATISTICS_PER_SPECIES
    }

    /// The number of leading rows that count for the maximum and the minimum. A cut cell's value does not, since it
    /// stands for the cell's middle, which may lie outside the solid.
    pub(super) fn bounded_rows(&self) -> usize {
        self.interior.as_ref().map_or(self.rows(), |interior| interior.first_row + interior.cells.whole_count)
    }

    pub(super) fn row_from(
        &self,
        time: f64,
        species: impl Iterator<Item = Statistics>,
        meters: impl Iterator<Item = f64>,
    ) -> Vec<f64> {
        let reference = f64::from(self.reference());
        let mut row = vec![time];
        for Statistics { mean, max, min } in species {
            row.extend([(mean + reference) * self.total_weight, mean + reference, max + reference, min + reference]);
        }
        row.extend(meters);
        row
    }

    /// Measures `values` for a row of the series. `gpu_measure.rs` does the same on the GPU.
    pub(super) fn sample(&self, time: f64, values: &[Slice]) -> Vec<f64> {
        let values = values.as_flattened();
        let reference = self.reference();
        let remainders = self.remainder_offset().map_or(&[][..], |first| &values[first..]);
        let bounded_rows = self.bounded_rows();

        let statistics = |species: &[f32]| {
            let mut mean = 0.0;
            let mut max = f32::NEG_INFINITY;
            let mut min = f32::INFINITY;
            for (row, (&value, &weight)) in species.iter().zip(&self.mean_weights).enumerate() {
                let value = value - reference + remainders.get(row).unwrap_or(&0.0);
                mean += f64::from(value * weight);
                max = if value > max && row < bounded_rows { value } else { max };
                min = if value < min && row < bounded_rows { value } else { min };
            }
            Statistics { mean, max: max.into(), min: min.into() }
        };
        let precise = |row: usize| f64::from(values[row]) + f64::from(*remainders.get(row).unwrap_or(&0.0));
        let species = values.chunks(self.stride()).take(self.measured_species()).map(statistics);
        self.row_from(time, species, self.meters.iter().map(|meter| meter.evaluate(precise)))
    }

    /// Whether a batch that ends at `clock` has to measure once more, since its field may have blown up unseen.
    pub(super) fn needs_final_check(&self, clock: Clock) -> bool {
        let is_sampled = clock.step.is_multiple_of(self.steps_per_sample) && clock.reported_time() == clock.time();
        self.scheme.stops_between_steps() && !is_sampled
    }

    /// The message for the user, if one of `rows` has NaN or infinity.
    pub(super) fn fault_in(&self, rows: &[Vec<f64>]) -> Option<&'static str> {
        rows.iter().flatten().any(|value| !value.is_finite()).then(|| self.scheme.fault_message())
    }
}
