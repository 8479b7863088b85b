//! Empty plots in the panels' style, and the ticks on their axes: round values, as many as their labels have room for.

use std::ops::{Range, RangeInclusive};

use egui_plot::{AxisHints, GridInput, GridMark, Plot};

use super::theme;
use crate::model::{RunDescription, format_tick, round_values};

const MAX_Y_INTERVALS: f64 = 4.0;
/// The fractions of the x axis that may have labels. One at either end would be clipped, or run into the y axis.
const LABELLED_FRACTIONS: Range<f64> = 0.03..0.95;
/// A logarithmic axis that spans more decades than this has marks only at the powers of ten.
const MAX_DECADES_WITH_HALVES: f64 = 1.9;

/// A plot that the mouse can neither pan nor zoom, with seconds on its x axis.
pub fn fixed_plot<'a>(id: &str) -> Plot<'a> {
    fixed_plot_with_unit(id, " s")
}

/// A plot that the mouse can neither pan nor zoom, with the run's simulated time on its x axis.
pub fn time_plot<'a>(id: &str, description: &RunDescription) -> Plot<'a> {
    fixed_plot_with_unit(id, if description.time.is_unitless { "" } else { " s" })
}

/// A plot that the mouse can neither pan nor zoom, with a title on each axis.
pub fn titled_plot<'a>(id: &str, x_title: &str, y_title: &str) -> Plot<'a> {
    fixed_plot_with_unit(id, "").x_axis_label(theme::muted(x_title)).y_axis_label(theme::muted(y_title))
}

/// A plot that the mouse can neither pan nor zoom. `x_unit` is appended to each label on its x axis.
pub fn fixed_plot_with_unit<'a>(id: &str, x_unit: &'static str) -> Plot<'a> {
    Plot::new(id)
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .show_x(false)
        .show_y(false)
        .grid_color(theme::palette().border)
        .custom_y_axes(vec![AxisHints::new_y().min_thickness(36.0).label_spacing(10.0..=12.0)])
        .custom_x_axes(vec![AxisHints::new_x().label_spacing(40.0..=42.0)])
        .y_grid_spacer(|input| round_marks(input, MAX_Y_INTERVALS))
        .x_grid_spacer(move |input| x_marks(input, x_unit))
        .y_axis_formatter(|mark, _| format_tick(mark.value))
        .x_axis_formatter(move |mark, range| x_label(mark.value, range, x_unit))
}

/// The label of `value` on an x axis over `range`. It is empty near either end.
pub fn x_label(value: f64, range: &RangeInclusive<f64>, unit: &str) -> String {
    let fraction = (value - range.start()) / (range.end() - range.start());
    if LABELLED_FRACTIONS.contains(&fraction) { format!("{}{unit}", format_tick(value)) } else { String::new() }
}

/// As many marks along the x axis as their labels have room for.
fn x_marks(input: GridInput, unit: &str) -> Vec<GridMark> {
    /// The length on screen of egui_plot's `base_step_size`, in points.
    const BASE_STEP_POINTS: f64 = 8.0;
    /// The rough width of a digit, in points.
    const LETTER_WIDTH: f64 = 7.5;

    let (low, high) = input.bounds;
    let labels_fit = |max_intervals: &f64| {
        let values = round_values(low, high, *max_intervals);
        let max_digits = values.iter().map(|&value| format_tick(value).len()).max().unwrap_or(0);
        let label_width = LETTER_WIDTH * (max_digits + unit.len() + 1) as f64;
        let spacing = |[first, next]: &[f64; 2]| BASE_STEP_POINTS * (next - first) / input.base_step_size;
        values.array_windows().all(|pair| spacing(pair) >= label_width)
    };
    let max_intervals = [6.0, 5.0, 4.0, 3.0].into_iter().find(labels_fit).unwrap_or(2.0);
    round_marks(input, max_intervals)
}

/// Marks at round values that cut the axis into at most `max_intervals` parts.
fn round_marks(input: GridInput, max_intervals: f64) -> Vec<GridMark> {
    let (low, high) = input.bounds;
    round_values(low, high, max_intervals).into_iter().map(|value| GridMark { value, step_size: high - low }).collect()
}

/// Marks at 1, 3, 10, 30 and so on for an axis of logarithms, or only at the powers of ten where it spans many.
pub fn half_decade_marks(input: GridInput) -> Vec<GridMark> {
    let (low, high) = input.bounds;
    let multiples: &[f64] = if high - low > MAX_DECADES_WITH_HALVES { &[1.0] } else { &[1.0, 3.0] };

    let mut marks = Vec::new();
    for decade in low.floor() as i32..=high.ceil() as i32 {
        for multiple in multiples {
            let value = f64::from(decade) + multiple.log10();
            if (low..=high).contains(&value) {
                marks.push(GridMark { value, step_size: high - low });
            }
        }
    }
    marks
}

/// The least and the greatest of `values`, if there are any.
pub fn min_max(mut values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    let first = values.next()?;
    Some(values.fold([first, first], |[min, max], value| [min.min(value), max.max(value)]))
}
