//! Figures that are taken from a run's series, such as the peak of a force: `max:pier_fx`.

use std::collections::BTreeMap;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result};

const STATISTICS: [&str; 4] = ["max", "min", "mean", "last"];

/// The value of each of [`STATISTICS`] for one series. It is `None` where that is not finite.
pub type Statistics = [Option<f64>; STATISTICS.len()];

#[derive(Clone, Debug)]
pub struct Measure {
    /// An index into [`STATISTICS`].
    pub(super) statistic: usize,
    pub(super) series: String,
}

impl Measure {
    /// The heading of this measure's column.
    pub(super) fn heading(&self) -> String {
        format!("{}_{}", STATISTICS[self.statistic], self.series)
    }
}

impl FromStr for Measure {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |(name, series): (&str, &str)| {
            let statistic = STATISTICS.iter().position(|known| *known == name.trim())?;
            Some(Self { statistic, series: series.trim().to_owned() })
        };
        let advice =
            || format!("write it as STATISTIC:SERIES, such as max:pier_fx, with one of {}", STATISTICS.join(", "));
        text.split_once(':').and_then(parse).ok_or_else(advice)
    }
}

/// The statistics of each series in the `series.csv` at `path`. The mean is over time, by the trapezoidal rule.
pub(super) fn read_statistics(path: &Path) -> Result<BTreeMap<String, Statistics>> {
    let read = || {
        let mut table = csv::Reader::from_path(path)?;
        let names: Vec<String> = table.headers()?.iter().map(str::to_owned).collect();
        let mut rows = table.deserialize::<Vec<f64>>();
        let first = rows.next().context("it has no rows")??;

        let (mut max, mut min, mut last) = (first.clone(), first.clone(), first.clone());
        let mut integral = vec![0.0; first.len()];
        for row in rows {
            let row = row?;
            for (column, &value) in row.iter().enumerate() {
                max[column] = max[column].max(value);
                min[column] = min[column].min(value);
                integral[column] += value.midpoint(last[column]) * (row[0] - last[0]);
            }
            last = row;
        }

        let duration = last[0] - first[0];
        let of_column = |(column, name): (usize, String)| {
            let mean = if duration > 0.0 { integral[column] / duration } else { last[column] };
            (name, [max[column], min[column], mean, last[column]].map(|value| value.is_finite().then_some(value)))
        };
        anyhow::Ok(names.into_iter().enumerate().skip(1).map(of_column).collect())
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_weighs_each_sample_by_its_time() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "time,force\n0,0\n1,4\n4,2\n").unwrap();
        assert_eq!(read_statistics(file.path()).unwrap()["force"], [4.0, 0.0, 2.75, 2.0].map(Some));
    }
}
