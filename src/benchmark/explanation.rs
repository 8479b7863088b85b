//! Why a scene is as fast as it is: its speed-up against the number of threads, and where the time of a step goes.

use serde::{Deserialize, Serialize};

use super::measurement::PassCost;
use super::overheads::Overheads;
use crate::select::Backend;

/// A pass that takes a smaller fraction of a step is counted among the other computing.
const MIN_PASS_FRACTION: f64 = 0.04;

/// The parallel backend on so many threads.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ThreadPoint {
    pub threads: usize,
    /// Serial's time per step over this one's.
    pub speedup: f64,
}

impl ThreadPoint {
    /// The speed-up as a fraction of the ideal, which is the number of threads.
    pub fn efficiency(self) -> f64 {
        self.speedup / self.threads as f64
    }
}

/// What a part of a step is spent on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PartKind {
    Computing,
    FixedCost,
    Transfers,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StepPart {
    pub name: String,
    pub kind: PartKind,
    pub ms: f64,
}

/// One backend's step, in parts that add up to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StepBreakdown {
    pub backend: Backend,
    /// Whether the GPU's whole state was fetched after every step.
    pub reads_back: bool,
    pub parts: Vec<StepPart>,
}

impl StepBreakdown {
    /// Divides a step of `step_ms`. What the GPU's `overheads` leave is computing, up to `max_computing_ms`, and is
    /// shared among `passes` in their proportions. Any excess is the host's part of the transfers.
    pub(super) fn new(
        (backend, reads_back): (Backend, bool),
        step_ms: f64,
        passes: &[PassCost],
        overheads: Option<Overheads>,
        max_computing_ms: f64,
    ) -> Self {
        let Some(Overheads { fixed, transfers }) = overheads else {
            return Self { backend, reads_back, parts: computing_parts(step_ms, passes) };
        };

        // The overheads are timed apart from the step, so they can come out a little above it.
        let fixed_ms = (1e3 * fixed).min(step_ms);
        let computing_ms = (step_ms - fixed_ms - 1e3 * transfers).clamp(0.0, max_computing_ms);
        let own_passes: Vec<_> = passes.iter().filter(|pass| pass.name != PassCost::REST).cloned().collect();
        let mut parts = computing_parts(computing_ms, &own_passes);
        parts.push(StepPart { name: "fixed cost".to_owned(), kind: PartKind::FixedCost, ms: fixed_ms });
        let transfer_ms = (step_ms - fixed_ms - computing_ms).max(0.0);
        parts.push(StepPart { name: "transfers".to_owned(), kind: PartKind::Transfers, ms: transfer_ms });
        Self { backend, reads_back, parts }
    }

    pub fn label(&self) -> String {
        if self.reads_back { "GPU, read back every step".to_owned() } else { self.backend.label().to_owned() }
    }

    pub fn total_ms(&self) -> f64 {
        self.parts.iter().map(|part| part.ms).sum()
    }

    pub fn ms_of(&self, kind: PartKind) -> f64 {
        self.parts.iter().filter(|part| part.kind == kind).map(|part| part.ms).sum()
    }

    /// Lists the parts of this `kind` with their shares of the step, such as "density 40%, force 55%".
    pub fn shares(&self, kind: PartKind) -> String {
        let is_visible = |part: &StepPart| part.ms >= 0.005 * self.total_ms();
        let is_listed = |part: &&StepPart| part.kind == kind && (kind != PartKind::Computing || is_visible(part));
        let share = |part: &StepPart| format!("{} {:.0}%", part.name, 100.0 * part.ms / self.total_ms());
        self.parts.iter().filter(is_listed).map(share).collect::<Vec<_>>().join(", ")
    }
}

/// Shares `computing_ms` among the larger of `passes`, and gives the rest one part.
fn computing_parts(computing_ms: f64, passes: &[PassCost]) -> Vec<StepPart> {
    let part = |name: &str, ms| StepPart { name: name.to_owned(), kind: PartKind::Computing, ms };
    let total: f64 = passes.iter().map(|pass| pass.ms_per_step).sum();
    let is_large = |pass: &&PassCost| pass.name != PassCost::REST && pass.ms_per_step > MIN_PASS_FRACTION * total;

    let mut parts: Vec<_> =
        passes.iter().filter(is_large).map(|pass| part(pass.name, computing_ms * pass.ms_per_step / total)).collect();
    let rest = computing_ms - parts.iter().map(|part| part.ms).sum::<f64>();
    parts.push(part(if parts.is_empty() { "computing" } else { "other computing" }, rest.max(0.0)));
    parts
}

/// The measurements of one scene at one size.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Explanation {
    pub size: u64,
    /// In rising order of threads.
    pub threads: Vec<ThreadPoint>,
    pub steps: Vec<StepBreakdown>,
}

impl Explanation {
    /// Whether every figure is one that a measurement could give. A file may hold anything.
    pub fn is_valid(&self) -> bool {
        let mut parts = self.steps.iter().flat_map(|step| &step.parts);
        self.threads.iter().all(|point| point.threads > 0 && point.speedup > 0.0) && parts.all(|part| part.ms >= 0.0)
    }

    /// What the most threads achieve, in a sentence.
    pub fn threads_sentence(&self) -> Option<String> {
        let most = self.threads.last().filter(|point| point.threads > 1)?;
        let is_above_ideal = most.efficiency() > 1.05;
        let remark = if is_above_ideal { " More cores bring more cache, or else Serial was disturbed." } else { "" };
        Some(format!(
            "{} threads are {:.1} times as fast as Serial, which is {:.0}% of the ideal.{remark}",
            most.threads,
            most.speedup,
            100.0 * most.efficiency()
        ))
    }

    /// How much of the GPU's step is not computing, in a sentence.
    pub fn gpu_sentence(&self) -> Option<String> {
        let step = self.steps.iter().find(|step| step.backend == Backend::Gpu)?;
        let percent = |kind| 100.0 * step.ms_of(kind) / step.total_ms();
        Some(format!(
            "Of a step on the GPU, {:.0}% is the fixed cost of giving it commands, and {:.0}% is transfers.",
            percent(PartKind::FixedCost),
            percent(PartKind::Transfers)
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(step_ms: f64, overheads: Option<Overheads>, max_computing_ms: f64) -> Vec<(String, f64)> {
        let passes = [("density", 12.0), ("force", 19.0), ("sort", 1.0), (PassCost::REST, 32.0)];
        let passes = passes.map(|(name, ms_per_step)| PassCost { name, ms_per_step });
        let breakdown = StepBreakdown::new((Backend::Gpu, false), step_ms, &passes, overheads, max_computing_ms);
        breakdown.parts.into_iter().map(|part| (part.name, part.ms)).collect()
    }

    #[test]
    fn the_parts_of_a_step_add_up_to_it() {
        let overheads = Some(Overheads { fixed: 1e-3, transfers: 2e-3 });
        let named = |times: &[f64]| {
            let names = ["density", "force", "other computing", "fixed cost", "transfers"].map(str::to_owned);
            names.into_iter().zip(times.iter().copied()).collect::<Vec<_>>()
        };
        assert_eq!(parts(64.0, None, f64::INFINITY), named(&[12.0, 19.0, 33.0]));
        assert_eq!(parts(35.0, overheads, f64::INFINITY), named(&[12.0, 19.0, 1.0, 1.0, 2.0]));
        assert_eq!(parts(40.0, overheads, 32.0), named(&[12.0, 19.0, 1.0, 1.0, 7.0]));
        assert_eq!(parts(0.5, overheads, f64::INFINITY), named(&[0.0, 0.0, 0.0, 0.5, 0.0]));
    }
}
