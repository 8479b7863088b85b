//! How far the lanes' answers lie apart at one step, where they do, and what that means.

use std::sync::Arc;

use glam::Vec3;
use serde::Serialize;

use crate::benchmark::MAX_AGREEING_DIFFERENCE;
use crate::model::{Params, Setup, State, format_number, largest_differences, max_relative_difference};
use crate::run::{Job, Run};
use crate::select::{Backend, format_count};

/// The most places that are marked in one lane.
const MAX_MARKS: usize = 400;
/// A place is marked if it differs by at least this fraction of what the worst one does.
const MIN_MARKED_FRACTION: f64 = 0.1;

/// What a difference between the lanes amounts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Likeness {
    Identical,
    Rounding,
    /// The difference began as rounding, and chaotic physics has amplified it.
    Chaos,
    /// The difference is more than rounding explains.
    Different,
}

/// One lane's answer beside that of the first lane.
#[derive(Clone)]
pub struct LaneDifference {
    pub backend: Backend,
    /// The largest difference in any field, as a fraction of that field's range.
    pub max_difference: f64,
    /// Where the elements that differ most are drawn.
    pub marks: Vec<Vec3>,
}

/// The lanes' answers at one step.
#[derive(Clone)]
pub struct Agreement {
    pub step: u64,
    /// The lane that the others are held against.
    pub reference: Backend,
    pub lanes: Vec<LaneDifference>,
    /// The largest difference when the lanes were first compared, a step or two after the start.
    first_difference: f64,
    is_chaotic: bool,
}

impl Agreement {
    /// Starts to compare the checkpoints of `others` with that of `reference`. `earlier` is the race's last agreement.
    pub(super) fn measure(reference: &Run, others: &[&Run], earlier: Option<&Self>, marks_places: bool) -> Job<Self> {
        let setup = Arc::clone(reference.setup());
        let params = reference.scene().params.clone();
        let expected = Arc::clone(reference.checkpoint());
        let states: Vec<_> = others.iter().map(|run| (run.backend(), Arc::clone(run.checkpoint()))).collect();
        let first_difference = earlier.map(|earlier| earlier.first_difference);
        let mut agreement = Self {
            step: expected.step,
            reference: reference.backend(),
            lanes: Vec::new(),
            first_difference: 0.0,
            is_chaotic: reference.scene().simulation.info().is_chaotic,
        };

        Job::spawn(reference.machine(), move |_| {
            for (backend, found) in states {
                let is_same = found.arrays == expected.arrays;
                let max_difference =
                    if is_same { 0.0 } else { max_relative_difference(&*setup, &params, &expected, &found) };
                let has_marks = marks_places && max_difference > 0.0;
                let marks = if has_marks { find_marks(&*setup, &params, &expected, &found) } else { Vec::new() };
                agreement.lanes.push(LaneDifference { backend, max_difference, marks });
            }
            agreement.first_difference = first_difference.unwrap_or(agreement.max_difference());
            Ok(agreement)
        })
    }

    /// The largest difference of any lane, as a fraction of a field's range.
    pub fn max_difference(&self) -> f64 {
        self.lanes.iter().map(|lane| lane.max_difference).fold(0.0, f64::max)
    }

    pub fn of_lane(&self, backend: Backend) -> Option<&LaneDifference> {
        self.lanes.iter().find(|lane| lane.backend == backend)
    }

    pub fn likeness(&self) -> Likeness {
        let difference = self.max_difference();
        if difference == 0.0 {
            Likeness::Identical
        } else if difference <= MAX_AGREEING_DIFFERENCE {
            Likeness::Rounding
        } else if self.is_chaotic && difference.is_finite() && self.first_difference <= MAX_AGREEING_DIFFERENCE {
            Likeness::Chaos
        } else {
            Likeness::Different
        }
    }

    /// Whether the answers agree, in a sentence.
    pub fn sentence(&self) -> String {
        let step = format_count(self.step);
        let difference = format_number(self.max_difference());
        match self.likeness() {
            Likeness::Identical => format!("At step {step} the answers are identical."),
            Likeness::Rounding => {
                format!(
                    "At step {step} the answers differ only by rounding: by {difference} of a field's range at most."
                )
            }
            Likeness::Chaos => format!(
                "At step {step} the answers differ by up to {difference} of a field's range: \
                 chaos has grown that from rounding of {}.",
                format_number(self.first_difference)
            ),
            Likeness::Different => format!(
                "At step {step} the answers differ by up to {difference} of a field's range, \
                 which is more than rounding explains."
            ),
        }
    }
}

/// Where the elements of `found` that differ most from `expected` are drawn.
fn find_marks(setup: &dyn Setup, params: &Params, expected: &State, found: &State) -> Vec<Vec3> {
    let candidates = largest_differences(setup, params, expected, found, MAX_MARKS);
    let worst = candidates.iter().map(|&(_, difference)| difference).fold(0.0, f64::max);
    candidates
        .into_iter()
        .filter(|&(_, difference)| difference >= MIN_MARKED_FRACTION * worst)
        .filter_map(|(element, _)| setup.interaction().drawn_position(found, params, element))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_difference_is_chaos_only_if_it_began_as_rounding_in_chaotic_physics() {
        for (first_difference, max_difference, is_chaotic, expected) in [
            (0.0, 0.0, true, Likeness::Identical),
            (1e-7, 1e-4, false, Likeness::Rounding),
            (1e-7, 0.4, true, Likeness::Chaos),
            (1e-7, 0.4, false, Likeness::Different),
            (0.2, 0.4, true, Likeness::Different),
            (1e-7, f64::INFINITY, true, Likeness::Different),
        ] {
            let lanes = vec![LaneDifference { backend: Backend::Gpu, max_difference, marks: Vec::new() }];
            let agreement = Agreement { step: 9, reference: Backend::Serial, lanes, first_difference, is_chaotic };
            assert_eq!(agreement.likeness(), expected, "{first_difference} to {max_difference}");
        }
    }
}
