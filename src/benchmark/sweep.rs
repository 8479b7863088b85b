//! The results of a size sweep: one scene timed on each backend over a range of sizes.
//!
//! Crossovers and thresholds lie between the sizes that were timed. They are interpolated on log-log axes, where a cost
//! that grows as a power of the size is a straight line.

use serde::{Deserialize, Serialize};

use super::explanation::Explanation;
use crate::model::{format_number, format_size, rough_count};
use crate::select::{Backend, Rule, Scale, Situation, Thresholds, format_count};

/// The GPU's answer agrees with serial's if no field differs by more than this fraction of its range.
pub const MAX_AGREEING_DIFFERENCE: f64 = 1e-3;
/// With no crossover among the sizes that were timed, a threshold is put this factor beyond them.
const EXTRAPOLATION_FACTOR: f64 = 2.0;
const MS_PER_SECOND: f64 = 1e3;
const CPU_BACKENDS: [Backend; 2] = [Backend::Serial, Backend::Parallel];

/// The timing of one backend at one size.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Point {
    pub size: u64,
    pub backend: Backend,
    /// The median time of a step.
    pub ms_per_step: f64,
    /// The 10th percentile of the time of a step.
    pub ms_low: f64,
    /// The 90th percentile of the time of a step.
    pub ms_high: f64,
    /// The steps per second that keep the scene's pace.
    pub live_steps: f64,
    /// The backend that the rules choose with their default thresholds.
    pub by_rules: Option<Backend>,
    /// What the rules were given to decide on. It is not saved, so a sweep that was read from a file has none.
    #[serde(skip)]
    pub situation: Option<Situation>,
}

/// The sizes at which one backend is faster than some others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lead {
    Never,
    /// Faster at every size that was timed, of which this is the smallest.
    Always(f64),
    /// Faster above this size.
    From(f64),
    /// Faster below this size.
    Until(f64),
}

/// The largest size at which a backend keeps the scene's pace.
#[derive(Clone, Copy, Debug)]
pub struct LiveSize {
    pub size: f64,
    /// Whether `size` is the largest that was timed, so that larger ones may keep the pace too.
    pub is_lower_bound: bool,
}

/// How many times faster one backend is than the fastest of some others, at one size.
#[derive(Clone, Copy)]
struct Speedup {
    size: f64,
    ratio: f64,
}

impl Speedup {
    fn is_faster(self) -> bool {
        self.ratio > 1.0
    }
}

/// The value that a rule compares with its threshold, at one size.
#[derive(Clone, Copy)]
struct RuleValue {
    size: f64,
    value: f64,
}

/// The timings of one scene over a range of sizes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sweep {
    pub scene: String,
    pub title: String,
    /// What the size counts, such as "vertices".
    pub items: String,
    /// The timings, in rising order of size.
    pub points: Vec<Point>,
    /// The largest difference of any backend's answer from serial's on a small case, as a fraction of a field's range.
    pub max_difference: Option<f64>,
    #[serde(rename = "gpu_obstacle")]
    pub gpu_unavailable_reason: Option<String>,
    /// Whether the time ran out before the largest size.
    #[serde(default)]
    pub is_cut_short: bool,
    /// The speed-up against threads and the parts of a step, at one of the sizes. Only a report has them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Explanation>,
}

/// The x at which the line through two points on log-log axes reaches `y`.
fn log_log_x_at(y: f64, [x0, y0]: [f64; 2], [x1, y1]: [f64; 2]) -> f64 {
    x0 * (x1 / x0).powf((y / y0).ln() / (y1 / y0).ln())
}

impl Sweep {
    /// Whether every size and time is positive, as a measured one is. A file may hold anything.
    pub fn is_valid(&self) -> bool {
        self.points.iter().all(|point| point.size > 0 && point.ms_per_step > 0.0)
            && self.explanation.as_ref().is_none_or(Explanation::is_valid)
    }

    /// The points of `backend`, in rising order of size.
    pub fn points_of(&self, backend: Backend) -> impl DoubleEndedIterator<Item = &Point> + Clone {
        self.points.iter().filter(move |point| point.backend == backend)
    }

    /// The speedup of `backend` over the fastest of `others`, at each size at which both were timed.
    fn speedups(&self, backend: Backend, others: &[Backend]) -> Vec<Speedup> {
        let speedup = |point: &Point| {
            let rivals = self.points.iter().filter(|other| other.size == point.size && others.contains(&other.backend));
            let fastest_ms = rivals.map(|other| other.ms_per_step).reduce(f64::min)?;
            Some(Speedup { size: point.size as f64, ratio: fastest_ms / point.ms_per_step })
        };
        self.points_of(backend).filter_map(speedup).collect()
    }

    /// Where `backend` is faster than all `others`, judged by the last crossover if there are several.
    /// `None` if they were never timed at the same size.
    pub fn lead(&self, backend: Backend, others: &[Backend]) -> Option<Lead> {
        let speedups = self.speedups(backend, others);
        let ends_faster = speedups.last()?.is_faster();

        let last_crossing = speedups.array_windows().rfind(|[before, after]| before.is_faster() != after.is_faster());
        let Some([before, after]) = last_crossing else {
            return Some(if ends_faster { Lead::Always(speedups[0].size) } else { Lead::Never });
        };
        let size = log_log_x_at(1.0, [before.size, before.ratio], [after.size, after.ratio]);
        Some(if ends_faster { Lead::From(size) } else { Lead::Until(size) })
    }

    /// Where the GPU is faster than both CPU backends. `None` if it was not timed beside either.
    pub fn gpu_lead(&self) -> Option<Lead> {
        self.lead(Backend::Gpu, &CPU_BACKENDS)
    }

    /// The largest size at which `backend` keeps the scene's pace. `None` if it does at no size that was timed.
    pub fn max_live_size(&self, backend: Backend) -> Option<LiveSize> {
        // The load is the seconds of computing that one second of watching needs.
        let load = |point: &Point| point.ms_per_step / MS_PER_SECOND * point.live_steps;
        let points: Vec<&Point> = self.points_of(backend).collect();
        let last_live_index = points.iter().rposition(|point| load(point) <= 1.0)?;
        let last_live = points[last_live_index];

        let Some(&next) = points.get(last_live_index + 1) else {
            return Some(LiveSize { size: last_live.size as f64, is_lower_bound: true });
        };
        let size = log_log_x_at(1.0, [last_live.size as f64, load(last_live)], [next.size as f64, load(next)]);
        Some(LiveSize { size, is_lower_bound: false })
    }

    /// Whether the backends' answers agree. `None` if they were not compared.
    pub fn agrees(&self) -> Option<bool> {
        self.max_difference.map(|difference| difference <= MAX_AGREEING_DIFFERENCE)
    }

    /// The largest size at which the GPU was timed beside the CPU.
    pub fn max_compared_size(&self) -> Option<u64> {
        self.speedups(Backend::Gpu, &CPU_BACKENDS).last().map(|speedup| speedup.size as u64)
    }

    /// Whether the GPU is worth it, in a sentence or two.
    pub fn verdict(&self) -> String {
        let speedups = self.speedups(Backend::Gpu, &CPU_BACKENDS);
        let (Some(lead), Some(&Speedup { size, ratio })) = (self.gpu_lead(), speedups.last()) else {
            let reason = self.gpu_unavailable_reason.as_deref().unwrap_or("there was no time left");
            return format!("The GPU was not timed: {}.", reason.trim_end_matches('.'));
        };

        let finding = self.describe_gpu_lead(lead, size);
        let (factor, relation) = if ratio > 1.0 { (ratio, "faster") } else { (1.0 / ratio, "slower") };
        let rival = self.fastest_cpu_backend(size).map_or("", |backend| backend.name());
        let caveat = if self.is_cut_short && ratio <= 1.0 {
            " The time ran out before larger sizes, where it may win."
        } else {
            ""
        };
        format!(
            "{finding}. At {} it is {} times {relation} than {rival}, the fastest CPU backend.{caveat}",
            format_count(size as u64),
            format_number(factor)
        )
    }

    /// The first sentence of the verdict, without its full stop. `max_size` is the largest size that was compared.
    fn describe_gpu_lead(&self, lead: Lead, max_size: f64) -> String {
        if self.agrees() == Some(false) {
            return "Do not use the GPU: its answer differs from the CPU's".to_owned();
        }
        let items = &self.items;
        match lead {
            Lead::Never => {
                format!("The GPU does not win at the sizes tried, up to {}", format_size(max_size as u64, items))
            }
            Lead::Always(min_size) => {
                format!("The GPU wins at every size tried, from {}", format_size(min_size as u64, items))
            }
            Lead::From(size) => format!("The GPU wins from about {}", format_size(rough_count(size), items)),
            Lead::Until(size) => format!("The GPU wins only below about {}", format_size(rough_count(size), items)),
        }
    }

    fn fastest_cpu_backend(&self, size: f64) -> Option<Backend> {
        let cpu_points = self.points.iter().filter(|point| point.size as f64 == size && point.backend != Backend::Gpu);
        cpu_points.min_by(|a, b| a.ms_per_step.total_cmp(&b.ms_per_step)).map(|point| point.backend)
    }

    /// The value that `rule` compares, at the smallest and the largest size. `None` unless it is a count that grows.
    fn rule_range(&self, rule: Rule) -> Option<[RuleValue; 2]> {
        let value_at = |point: &Point| {
            let value = point.situation?.check(rule, &Thresholds::default())?.value;
            Some(RuleValue { size: point.size as f64, value })
        };
        let first = value_at(self.points.first()?)?;
        let last = value_at(self.points.last()?)?;

        let is_count = matches!(rule.spec().scale, Scale::Count(_));
        let grows = first.value > 0.0 && last.value > first.value;
        if is_count && grows { Some([first, last]) } else { None }
    }

    /// The size at which the value of `rule` reaches `threshold`. `None` if that value does not grow with the size.
    pub fn size_at(&self, rule: Rule, threshold: f64) -> Option<f64> {
        let [first, last] = self.rule_range(rule)?;
        Some(log_log_x_at(threshold.max(1.0), [first.size, first.value], [last.size, last.value]))
    }

    /// The threshold that `rule` reaches at `size`, rounded to a whole number. The inverse of [`Self::size_at`].
    pub fn threshold_at(&self, rule: Rule, size: f64) -> Option<f64> {
        let [first, last] = self.rule_range(rule)?;
        Some(log_log_x_at(size, [first.value, first.size], [last.value, last.size]).round())
    }

    /// Returns `current`, with the thresholds that apply to this scene moved to the measured crossovers.
    pub fn calibrated_thresholds(&self, current: Thresholds) -> Thresholds {
        let mut thresholds = current;
        for rule in Rule::ALL {
            if let Some(threshold) = self.measured_threshold(rule, &current) {
                thresholds[rule] = threshold;
            }
        }
        thresholds
    }

    /// The threshold at which `rule` would choose as these timings do. `None` if they say nothing about it.
    fn measured_threshold(&self, rule: Rule, current: &Thresholds) -> Option<f64> {
        let is_for_parallel = rule == Rule::ParallelMinItems;
        let lead = if is_for_parallel { self.lead(Backend::Parallel, &[Backend::Serial])? } else { self.gpu_lead()? };

        match (lead, rule.spec().scale) {
            (Lead::From(size), Scale::Count(_)) => self.threshold_at(rule, size),
            (Lead::Always(min_size), Scale::Count(_)) => self.threshold_at(rule, min_size / EXTRAPOLATION_FACTOR),
            (Lead::Never | Lead::Until(_), Scale::Count(scale_max)) => {
                let [_, last] = self.rule_range(rule)?;
                let beyond_sweep = EXTRAPOLATION_FACTOR * last.value;
                if is_for_parallel {
                    Some(beyond_sweep)
                } else if self.is_cut_short {
                    // Sizes that were not reached stay as they were judged before.
                    Some(current[rule].max(beyond_sweep))
                } else {
                    Some(scale_max.max(beyond_sweep))
                }
            }
            // An estimate must not overrule a measurement, so its threshold drops to the minimum.
            (Lead::From(_) | Lead::Always(_), Scale::Ratio(scale_min, _)) => {
                let applies = self.points[0].situation?.check(rule, current).is_some();
                applies.then_some(scale_min)
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::select::{GpuAvailability, Workload};

    /// Serial takes 1 ms for each thousand rows, parallel a quarter of that, and the GPU always 5 ms.
    fn sweep() -> Sweep {
        let points_at = |size: u64| {
            let workload = Workload::Diffusion { rows: size };
            let situation = Some(Situation {
                workload,
                batch_steps: 10,
                threads: 4,
                gpu: GpuAvailability::Hardware,
                running: None,
            });
            let point = |(backend, ms_per_step)| Point {
                size,
                backend,
                ms_per_step,
                ms_low: 0.0,
                ms_high: 0.0,
                live_steps: 50.0,
                by_rules: None,
                situation,
            };
            Backend::ALL.into_iter().zip([size as f64 / 1e3, size as f64 / 4e3, 5.0]).map(point).collect::<Vec<_>>()
        };
        Sweep {
            items: "vertices".to_owned(),
            points: [1000, 10_000, 100_000].into_iter().flat_map(points_at).collect(),
            ..Sweep::default()
        }
    }

    #[test]
    fn a_linear_cost_crosses_a_flat_one_where_they_are_equal() {
        assert_eq!(
            sweep().verdict(),
            "The GPU wins from about 20,000 vertices. At 100,000 it is 5.00 times faster than parallel, the fastest CPU backend."
        );
        let live = Backend::ALL
            .map(|backend| sweep().max_live_size(backend).map(|live| (live.size.round(), live.is_lower_bound)));
        assert_eq!(live, [Some((20_000.0, false)), Some((80_000.0, false)), Some((100_000.0, true))]);
        assert!(Sweep { max_difference: Some(0.1), ..sweep() }.verdict().starts_with("Do not use the GPU"));
    }

    #[test]
    fn a_sweep_that_ran_out_of_time_does_not_rule_out_the_gpu() {
        let short = Sweep { points: sweep().points[..6].to_vec(), is_cut_short: true, ..sweep() };
        assert_eq!(
            short.verdict(),
            "The GPU does not win at the sizes tried, up to 10,000 vertices. At 10,000 it is 2.00 times slower than \
             parallel, the fastest CPU backend. The time ran out before larger sizes, where it may win."
        );
        let before = Thresholds::default();
        assert_eq!(short.calibrated_thresholds(before)[Rule::GpuMinRows], before[Rule::GpuMinRows].max(20_000.0));
    }

    #[test]
    fn adopting_moves_only_this_scenes_thresholds() {
        let mut expected = Thresholds::default();
        expected[Rule::ParallelMinItems] = 500.0;
        expected[Rule::GpuMinRows] = 20_000.0;
        expected[Rule::GpuMinRowSteps] = 200_000.0;
        assert_eq!(sweep().calibrated_thresholds(Thresholds::default()), expected);
        assert_eq!(sweep().size_at(Rule::GpuMinRowSteps, 30_000.0).map(f64::round), Some(3000.0));
    }
}
