//! One scene timed over a range of sizes, and what follows from that.

use serde::{Deserialize, Serialize};

use crate::model::{format_number, rough_count};
use crate::select::{Backend, Rule, Scale, Situation, Thresholds, format_count};

/// The GPU's answer agrees with serial's if no field differs by more than this share of its range.
pub const MAX_AGREEING_DIFFERENCE: f64 = 1e-3;

/// One backend at one size.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Point {
    pub size: u64,
    pub backend: Backend,
    /// The median, between the ends of the middle 80%.
    pub ms_per_step: f64,
    pub ms_low: f64,
    pub ms_high: f64,
    /// The steps that a second of watching takes, at the scene's pace.
    pub live_steps: f64,
    /// What the rules choose with their default thresholds.
    pub by_rules: Option<Backend>,
    /// What the rules saw at that size.
    #[serde(skip)]
    pub situation: Option<Situation>,
}

/// Where one backend is faster than some others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lead {
    Never,
    /// From the smallest size that was timed.
    Always(f64),
    From(f64),
    Until(f64),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sweep {
    pub scene: String,
    pub title: String,
    /// What the size counts.
    pub items: String,
    /// In rising order of size.
    pub points: Vec<Point>,
    /// The largest of any backend from serial, on a small case.
    pub max_difference: Option<f64>,
    #[serde(rename = "gpu_obstacle")]
    pub gpu_unavailable_reason: Option<String>,
    /// Whether the time ran out before the largest size.
    #[serde(default)]
    pub is_cut_short: bool,
}

/// Where a line through two points on log-log axes reaches `y`.
fn x_at(y: f64, [x0, y0]: [f64; 2], [x1, y1]: [f64; 2]) -> f64 {
    x0 * (x1 / x0).powf((y / y0).ln() / (y1 / y0).ln())
}

impl Sweep {
    /// Whether it could have been measured.
    pub fn is_valid(&self) -> bool {
        self.points.iter().all(|point| point.size > 0 && point.ms_per_step > 0.0)
    }

    pub fn of(&self, backend: Backend) -> impl DoubleEndedIterator<Item = &Point> + Clone {
        self.points.iter().filter(move |point| point.backend == backend)
    }

    /// For each size, how many times faster `backend` is than the fastest of `others`.
    fn speedups(&self, backend: Backend, others: &[Backend]) -> Vec<[f64; 2]> {
        let speedup = |own: &Point| {
            let rivals = self.points.iter().filter(|other| other.size == own.size && others.contains(&other.backend));
            Some([own.size as f64, rivals.map(|other| other.ms_per_step).reduce(f64::min)? / own.ms_per_step])
        };
        self.of(backend).filter_map(speedup).collect()
    }

    /// By the last size at which the order changes. `None` if they were never timed together.
    pub fn lead(&self, backend: Backend, others: &[Backend]) -> Option<Lead> {
        let speedups = self.speedups(backend, others);
        let crossing = speedups.array_windows().rfind(|[before, after]| (before[1] > 1.0) != (after[1] > 1.0));
        Some(match (crossing.map(|&[before, after]| x_at(1.0, before, after)), speedups.last()?[1] > 1.0) {
            (Some(size), true) => Lead::From(size),
            (Some(size), false) => Lead::Until(size),
            (None, true) => Lead::Always(speedups[0][0]),
            (None, false) => Lead::Never,
        })
    }

    pub fn gpu_lead(&self) -> Option<Lead> {
        self.lead(Backend::Gpu, &[Backend::Serial, Backend::Parallel])
    }

    /// The largest size at which `backend` keeps the scene's pace, and whether larger ones were not tried.
    pub fn live_size(&self, backend: Backend) -> Option<(f64, bool)> {
        let loads: Vec<[f64; 2]> =
            self.of(backend).map(|point| [point.size as f64, point.ms_per_step / 1e3 * point.live_steps]).collect();
        let last = loads.iter().rposition(|[_, load]| *load <= 1.0)?;
        Some(loads.get(last + 1).map_or((loads[last][0], true), |&next| (x_at(1.0, loads[last], next), false)))
    }

    pub fn agrees(&self) -> Option<bool> {
        self.max_difference.map(|difference| difference <= MAX_AGREEING_DIFFERENCE)
    }

    /// The largest size at which the GPU was timed beside the CPU.
    pub fn largest_compared(&self) -> Option<u64> {
        self.speedups(Backend::Gpu, &[Backend::Serial, Backend::Parallel]).last().map(|[size, _]| *size as u64)
    }

    /// Whether the GPU is worth it, in a sentence or two.
    pub fn verdict(&self) -> String {
        let (items, speedups) = (&self.items, self.speedups(Backend::Gpu, &[Backend::Serial, Backend::Parallel]));
        let (Some(lead), Some(&[size, speedup])) = (self.gpu_lead(), speedups.last()) else {
            return format!(
                "The GPU was not timed: {}.",
                self.gpu_unavailable_reason.as_deref().unwrap_or("there was no time left").trim_end_matches('.')
            );
        };
        let finding = match lead {
            _ if self.agrees() == Some(false) => "Do not use the GPU: its answer differs from the CPU's".to_owned(),
            Lead::Never => {
                format!("The GPU does not win at the sizes tried, up to {} {items}", format_count(size as u64))
            }
            Lead::Always(smallest) => {
                format!("The GPU wins at every size tried, from {} {items}", format_count(smallest as u64))
            }
            Lead::From(size) => format!("The GPU wins from about {} {items}", rough_count(size)),
            Lead::Until(size) => format!("The GPU wins only below about {} {items}", rough_count(size)),
        };
        let (ratio, relation) = if speedup > 1.0 { (speedup, "faster") } else { (1.0 / speedup, "slower") };
        let rivals = self.points.iter().filter(|point| point.size as f64 == size && point.backend != Backend::Gpu);
        let rival =
            rivals.min_by(|a, b| a.ms_per_step.total_cmp(&b.ms_per_step)).map_or("", |point| point.backend.name());
        let doubt = if self.is_cut_short && speedup <= 1.0 {
            " The time ran out before larger sizes, where it may win."
        } else {
            ""
        };
        format!(
            "{finding}. At {} it is {} times {relation} than {rival}, the fastest CPU backend.{doubt}",
            format_count(size as u64),
            format_number(ratio)
        )
    }

    /// The size and the quantity that `rule` compares, at the two ends of the sweep, if that quantity grows.
    fn scale_of(&self, rule: Rule) -> Option<[[f64; 2]; 2]> {
        let at = |point: &Point| Some([point.size as f64, point.situation?.check(rule, &Thresholds::default())?.value]);
        let ends = [at(self.points.first()?)?, at(self.points.last()?)?];
        (matches!(rule.spec().scale, Scale::Count(_)) && ends[0][1] > 0.0 && ends[1][1] > ends[0][1]).then_some(ends)
    }

    /// The size at which `rule` reaches `threshold`, if it is one that size decides.
    pub fn size_at(&self, rule: Rule, threshold: f64) -> Option<f64> {
        self.scale_of(rule).map(|[small, large]| x_at(threshold.max(1.0), small, large))
    }

    /// The inverse.
    pub fn threshold_at(&self, rule: Rule, size: f64) -> Option<f64> {
        self.scale_of(rule).map(|[[x0, y0], [x1, y1]]| x_at(size, [y0, x0], [y1, x1]).round())
    }

    /// `current`, with this scene's thresholds moved to the measured crossovers.
    pub fn adopted(&self, current: Thresholds) -> Thresholds {
        let mut adopted = current;
        for rule in Rule::ALL {
            let lead = if rule == Rule::ParallelMinItems {
                self.lead(Backend::Parallel, &[Backend::Serial])
            } else {
                self.gpu_lead()
            };
            adopted[rule] = match (lead, rule.spec().scale) {
                (Some(Lead::From(size)), Scale::Count(_)) => self.threshold_at(rule, size),
                (Some(Lead::Always(size)), Scale::Count(_)) => self.threshold_at(rule, size / 2.0),
                (Some(Lead::Never | Lead::Until(_)), Scale::Count(highest)) => {
                    // Sizes that were not reached stay as they were judged before.
                    let highest = if self.is_cut_short { current[rule] } else { highest };
                    self.scale_of(rule).map(|[_, [_, largest]]| {
                        if rule == Rule::ParallelMinItems { 2.0 * largest } else { highest.max(2.0 * largest) }
                    })
                }
                // An estimate must not overrule a measurement.
                (Some(Lead::From(_) | Lead::Always(_)), Scale::Ratio(lowest, _)) => {
                    self.points[0].situation.and_then(|seen| seen.check(rule, &current)).map(|_| lowest)
                }
                _ => None,
            }
            .unwrap_or(current[rule]);
        }
        adopted
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::select::{GpuAvailability, Workload};

    /// Serial takes 1 ms for each thousand rows, parallel a quarter of that, and the GPU always 5 ms.
    fn sweep() -> Sweep {
        let at = |size: u64| {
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
            points: [1000, 10_000, 100_000].into_iter().flat_map(at).collect(),
            ..Sweep::default()
        }
    }

    #[test]
    fn a_linear_cost_crosses_a_flat_one_where_they_are_equal() {
        assert_eq!(
            sweep().verdict(),
            "The GPU wins from about 20,000 vertices. At 100,000 it is 5.00 times faster than parallel, the fastest CPU backend."
        );
        let live =
            Backend::ALL.map(|backend| sweep().live_size(backend).map(|(size, is_open)| (size.round(), is_open)));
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
        assert_eq!(short.adopted(before)[Rule::GpuMinRows], before[Rule::GpuMinRows].max(20_000.0));
    }

    #[test]
    fn adopting_moves_only_this_scenes_thresholds() {
        let mut expected = Thresholds::default();
        (expected[Rule::ParallelMinItems], expected[Rule::GpuMinRows], expected[Rule::GpuMinRowSteps]) =
            (500.0, 20_000.0, 200_000.0);
        assert_eq!(sweep().adopted(Thresholds::default()), expected);
        assert_eq!(sweep().size_at(Rule::GpuMinRowSteps, 30_000.0).map(f64::round), Some(3000.0));
    }
}
