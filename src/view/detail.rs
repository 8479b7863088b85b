//! Choosing the quality and the number of pixels to draw with, from the adapter and from how long drawing takes.

use std::time::Duration;

use super::DrawTime;
use crate::gpu::AdapterClass;
use crate::model::Quality::{self, High, Low, Medium};

/// Scene pixels for each pixel of the view, along one axis. Each step about doubles the work.
const SCALES: [f32; 5] = [0.5, 0.7, 1.0, 1.4, 2.0];
/// The steps that an automatic quality takes on a GPU, from the cheapest up.
const AUTOMATIC_STEPS: [(Quality, f32); 7] =
    [(Low, 0.5), (Low, 0.7), (Medium, 0.7), (Medium, 1.0), (High, 1.0), (High, 1.4), (High, 2.0)];
/// A picture with more pixels is not supersampled.
const MAX_SUPERSAMPLED_PIXELS: u64 = 3840 * 2160;
/// Drawing may take this long: half of a frame at 30 a second.
const BUDGET: Duration = Duration::from_millis(16);
/// Drawing may take this long on a software adapter.
const SOFTWARE_BUDGET: Duration = Duration::from_millis(70);
/// A step up needs a drawing to fit into the budget this many times, so that the step is not undone at once.
const HEADROOM: u32 = 3;
/// This many drawings in a row must be too slow, or fast enough, before the detail changes.
const STREAK_TO_CHANGE: i32 = 8;

/// How finely a picture is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detail {
    pub quality: Quality,
    /// The scene is drawn at this many times the viewport's size, and then resampled to that size.
    pub scale: f32,
}

impl Detail {
    /// The viewport's own size, at the `chosen` quality or else at that which suits the adapter.
    pub fn native(chosen: Option<Quality>, class: AdapterClass) -> Self {
        let suited = match class {
            AdapterClass::Discrete => High,
            AdapterClass::Integrated => Medium,
            AdapterClass::Software => Low,
        };
        Self { quality: chosen.unwrap_or(suited), scale: 1.0 }
    }

    /// The detail for a picture of this `size` in pixels. It has no deadline, so any GPU gives it the best.
    pub fn for_picture(chosen: Option<Quality>, class: AdapterClass, size: [u32; 2]) -> Self {
        let suited = if class == AdapterClass::Software { Low } else { High };
        let is_huge = u64::from(size[0]) * u64::from(size[1]) > MAX_SUPERSAMPLED_PIXELS;
        Self { quality: chosen.unwrap_or(suited), scale: if is_huge { 1.0 } else { 2.0 } }
    }
}

/// Adapts a viewport's detail so that drawing it stays within a time budget.
pub struct AdaptiveDetail {
    class: AdapterClass,
    chosen: Option<Quality>,
    /// The details that may be used, from the cheapest up.
    steps: Vec<Detail>,
    /// The index of the step in use.
    level: usize,
    /// The index of the step that it starts from, which is [`Detail::native`].
    native_level: usize,
    /// Positive for fast drawings in a row, negative for slow ones.
    streak: i32,
}

impl AdaptiveDetail {
    pub fn new(class: AdapterClass) -> Self {
        Self::with_choice(class, None)
    }

    fn with_choice(class: AdapterClass, chosen: Option<Quality>) -> Self {
        let native = Detail::native(chosen, class);
        let is_software = class == AdapterClass::Software;
        let mut steps = if chosen.is_some() || is_software {
            SCALES.map(|scale| Detail { scale, ..native }).to_vec()
        } else {
            AUTOMATIC_STEPS.map(|(quality, scale)| Detail { quality, scale }).to_vec()
        };
        // A software adapter draws with the cores that the simulation needs, so it never supersamples.
        steps.retain(|step| !is_software || step.scale <= 1.0);

        let native_level = steps.iter().position(|step| *step == native).unwrap_or(0);
        Self { class, chosen, steps, level: native_level, native_level, streak: 0 }
    }

    /// Keeps to the `chosen` quality from now on, so that only the scale adapts. With `None`, both do.
    pub fn choose(&mut self, chosen: Option<Quality>) {
        if self.chosen != chosen {
            *self = Self::with_choice(self.class, chosen);
        }
    }

    pub fn current(&self) -> Detail {
        self.steps[self.level]
    }

    /// Takes account of one drawing's time, which may change the detail by one step. Where the time is
    /// uncertain, the detail moves towards the one that it started from.
    pub fn record(&mut self, DrawTime { at_least, at_most }: DrawTime) {
        let budget = if self.class == AdapterClass::Software { SOFTWARE_BUDGET } else { BUDGET };
        let time_to_beat = if self.level < self.native_level { at_least } else { at_most };
        self.streak = if at_least > budget {
            self.streak.min(0) - 1
        } else if time_to_beat * HEADROOM < budget {
            self.streak.max(0) + 1
        } else {
            0
        };

        if self.streak.abs() == STREAK_TO_CHANGE {
            self.level = self.level.saturating_add_signed(self.streak.signum() as isize).min(self.steps.len() - 1);
            self.streak = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Where the detail settles if a drawing at the view's size and the medium quality takes `ms`, and each step in
    /// quality doubles that.
    fn settled(class: AdapterClass, chosen: Option<Quality>, ms: f32) -> (Quality, f32) {
        let mut detail = AdaptiveDetail::new(class);
        detail.choose(chosen);
        for _ in 0..100 {
            let Detail { quality, scale } = detail.current();
            let seconds = ms * 1e-3 * scale.powi(2) * 2f32.powi(quality as i32 - 1);
            detail.record(DrawTime::exact(Duration::from_secs_f32(seconds)));
        }
        (detail.current().quality, detail.current().scale)
    }

    #[test]
    fn an_automatic_quality_settles_on_a_step_that_fits_the_budget() {
        let cases =
            [(0.5, (High, 2.0)), (4.0, (High, 1.0)), (10.0, (Medium, 1.0)), (25.0, (Medium, 0.7)), (500.0, (Low, 0.5))];
        for (ms, expected) in cases {
            assert_eq!(settled(AdapterClass::Integrated, None, ms), expected, "{ms} ms");
        }
    }

    #[test]
    fn a_chosen_quality_is_kept_however_long_drawing_takes() {
        assert_eq!(settled(AdapterClass::Integrated, Some(High), 500.0), (High, 0.5));
        assert_eq!(settled(AdapterClass::Discrete, Some(Low), 0.5), (Low, 2.0));
    }

    #[test]
    fn a_software_adapter_never_goes_beyond_the_low_quality_at_the_size_of_the_view() {
        assert_eq!(settled(AdapterClass::Software, None, 0.5), (Low, 1.0));
    }

    #[test]
    fn a_quick_drawing_whose_end_is_seen_late_brings_the_scale_back_to_native() {
        let mut detail = AdaptiveDetail::new(AdapterClass::Integrated);
        let mut scale_after = |bounds_in_ms: [u64; 2]| {
            let [at_least, at_most] = bounds_in_ms.map(Duration::from_millis);
            for _ in 0..100 {
                detail.record(DrawTime { at_least, at_most });
            }
            detail.current().scale
        };
        assert_eq!([scale_after([1, 40]), scale_after([30, 40]), scale_after([1, 40])], [1.0, 0.5, 1.0]);
    }
}
