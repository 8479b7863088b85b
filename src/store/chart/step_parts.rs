//! The chart of where a step's time goes: a bar for each backend, divided among the parts of its step.

use super::{PLOT_RIGHT, TEXT_COLOUR, backend_colour, document, label};
use crate::benchmark::{PartKind, StepBreakdown};
use crate::model::format_number;

const LEFT: f64 = 8.0;
const ROW_HEIGHT: f64 = 90.0;
const BAR_HEIGHT: f64 = 22.0;
const FIXED_COST_COLOUR: &str = "#7a68d6";
const TRANSFERS_COLOUR: &str = "#d55e00";

/// One backend's bar, with its name above and its parts' shares below. The row begins at `top`.
fn row(step: &StepBreakdown, top: f64) -> String {
    let total_ms = step.total_ms().max(f64::MIN_POSITIVE);
    let heading = format!("{}: {} ms a step", step.label(), format_number(total_ms));
    let mut svg = label([LEFT, top + 16.0], "start", TEXT_COLOUR, &heading);

    let bar_top = top + 22.0;
    let mut left = LEFT;
    for part in &step.parts {
        let width = (PLOT_RIGHT - LEFT) * part.ms / total_ms;
        let fill = match part.kind {
            PartKind::Computing => backend_colour(step.backend),
            PartKind::FixedCost => FIXED_COST_COLOUR,
            PartKind::Transfers => TRANSFERS_COLOUR,
        };
        svg += &format!(
            "<rect x=\"{left:.1}\" y=\"{bar_top}\" width=\"{width:.1}\" height=\"{BAR_HEIGHT}\" \
             fill=\"{fill}\" stroke=\"#fff\"/>\n"
        );
        left += width;
    }

    let first_line = bar_top + BAR_HEIGHT + 15.0;
    svg += &label([LEFT, first_line], "start", backend_colour(step.backend), &step.shares(PartKind::Computing));
    svg += &label([LEFT, first_line + 16.0], "start", FIXED_COST_COLOUR, &step.shares(PartKind::FixedCost));
    svg + &label([LEFT + 130.0, first_line + 16.0], "start", TRANSFERS_COLOUR, &step.shares(PartKind::Transfers))
}

pub fn step_parts_svg(steps: &[StepBreakdown]) -> String {
    let rows: String = steps.iter().enumerate().map(|(index, step)| row(step, ROW_HEIGHT * index as f64)).collect();
    document("Where the time of a step goes", ROW_HEIGHT * steps.len() as f64, &rows)
}
