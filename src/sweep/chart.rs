//! Chooses what the chart of a sweep shows: the telling results, against the first key that has several values.

use super::axis::Axis;
use super::plan::{Plan, PlannedRun};
use super::record::Status;
use super::table::Results;
use crate::model::{SweepChart, SweepPlot, axis_label, parse_number};

/// The chart has at most this many plots of results, and then one of the wall time.
const MAX_RESULT_PLOTS: usize = 7;
/// An axis is logarithmic if its values span this factor, and their median lies under a tenth of the largest.
const MIN_LOGARITHMIC_SPAN: f64 = 100.0;

/// Where each value of `axis` lies, and the marks of an axis that is not a plain one.
fn place_values(axis: &Axis) -> (Vec<f64>, Vec<(f64, String)>) {
    let Ok(numbers) = axis.values.iter().map(|value| parse_number(value)).collect::<Result<Vec<f64>, _>>() else {
        let places: Vec<f64> = (0..axis.values.len()).map(|index| index as f64).collect();
        let marks = places.iter().copied().zip(axis.values.iter().cloned()).collect();
        return (places, marks);
    };
    let mut sorted = numbers.clone();
    sorted.sort_by(f64::total_cmp);
    let [low, median, high] = [0, (sorted.len() - 1) / 2, sorted.len() - 1].map(|index| sorted[index]);
    if low <= 0.0 || high < MIN_LOGARITHMIC_SPAN * low || 10.0 * median > high {
        return (numbers, Vec::new());
    }
    let decades = low.log10().ceil() as i32..=high.log10().floor() as i32;
    let marks = decades.map(|decade| (decade.into(), axis_label(10f64.powi(decade)))).collect();
    (numbers.into_iter().map(f64::log10).collect(), marks)
}

impl Results {
    pub(super) fn chart(&self, plan: &Plan) -> SweepChart {
        let x_axis = plan.axes.iter().position(|axis| axis.values.len() > 1).unwrap_or(0);
        let (places, x_marks) = place_values(&plan.axes[x_axis]);
        // The axes before that one have one value each, so the runs go through all the curves for each x in turn.
        let curve_count = plan.runs.len() / places.len();
        let curve_name = |run: &PlannedRun| {
            let others = plan.settings(run).into_iter().zip(&plan.axes).skip(x_axis + 1);
            let varied = others.filter(|(_, axis)| axis.values.len() > 1);
            Vec::from_iter(varied.map(|((key, value), _)| format!("{key} = {value}"))).join(", ")
        };

        let plot = |heading: &str| {
            let curve = |index: usize| {
                let rows = self.rows.iter().zip(&self.statuses).skip(index).step_by(curve_count).zip(&places);
                let done = rows.filter(|((_, status), _)| **status == Status::Done);
                let mut points =
                    Vec::from_iter(done.filter_map(|((row, _), &x)| Some([x, row.get(heading)?.as_f64()?])));
                points.sort_by(|a, b| a[0].total_cmp(&b[0]));
                points
            };
            SweepPlot { title: heading.to_owned(), curves: (0..curve_count).map(curve).collect() }
        };
        SweepChart {
            x_title: plan.axes[x_axis].key.clone(),
            x_marks,
            curve_names: plan.runs[..curve_count].iter().map(curve_name).collect(),
            plots: self.telling_headings().into_iter().take(MAX_RESULT_PLOTS).chain(["wall_s"]).map(plot).collect(),
            missing_runs: self.statuses.iter().filter(|status| **status != Status::Done).count(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_spaced_evenly_and_only_values_that_span_decades_are_logarithmic() {
        let places = |list: &str| place_values(&format!("key={list}").parse().unwrap()).0;
        assert_eq!(places("steel,copper,7"), [0.0, 1.0, 2.0]);
        assert_eq!(places("100,1,10"), [2.0, 0.0, 1.0]);
        assert_eq!(places("1,101,201"), [1.0, 101.0, 201.0]);
    }
}
