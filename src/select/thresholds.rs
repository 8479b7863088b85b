//! The thresholds of the Rules policy, each declared once.

use std::ops::{Index, IndexMut};

use super::Backend;

/// Names one threshold of the Rules policy. [`Rule::spec`] gives its key, label and default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    ParallelMinItems,
    GpuMinParticles,
    GpuMinRows,
    GpuMinRowSteps,
    GpuMinNeurons,
    GpuMinSynapses,
    GpuMinFiringRate,
    GpuMinSpeedup,
    GpuMinElements,
    GpuMinMemoryBound,
    GpuMinMatrix,
    GpuMinBatch,
    SoftwareGpu,
}

/// What kind of value a threshold holds, and the span that a slider covers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    /// A whole number, on a slider from 1 to the given maximum.
    Count(f64),
    /// A real number, on a slider from the given minimum to the given maximum.
    Ratio(f64, f64),
    /// Off (0) or on (1).
    Switch,
}

/// How a threshold is named, shown and initialised.
pub struct RuleSpec {
    /// What follows `rules.` in `--set`, and `TANDEM_` in the environment.
    pub key: &'static str,
    /// The start of a sentence that the threshold and its unit complete.
    pub label: &'static str,
    /// What the threshold counts, unless that is the scene's own elements.
    unit: Option<&'static str>,
    /// Names the compared quantity in a sentence.
    pub quantity: &'static str,
    pub default: f64,
    pub scale: Scale,
}

impl Rule {
    /// Every rule, in the order of declaration, which [`Thresholds`] relies on.
    pub const ALL: [Self; 13] = [
        Self::ParallelMinItems,
        Self::GpuMinParticles,
        Self::GpuMinRows,
        Self::GpuMinRowSteps,
        Self::GpuMinNeurons,
        Self::GpuMinSynapses,
        Self::GpuMinFiringRate,
        Self::GpuMinSpeedup,
        Self::GpuMinElements,
        Self::GpuMinMemoryBound,
        Self::GpuMinMatrix,
        Self::GpuMinBatch,
        Self::SoftwareGpu,
    ];

    /// The backend that work qualifies for by passing this rule.
    pub fn backend(self) -> Backend {
        if self == Self::ParallelMinItems { Backend::Parallel } else { Backend::Gpu }
    }

    pub fn spec(self) -> RuleSpec {
        use Scale::{Count, Ratio, Switch};
        let spec =
            |key, (label, unit), quantity, default, scale| RuleSpec { key, label, unit, quantity, default, scale };
        let from = ("Use the GPU from", None);
        let above = ("Use the GPU above", None);
        match self {
            Self::ParallelMinItems => {
                spec("parallel_min_items", ("Use all threads from", None), "size", 1e3, Count(1e7))
            }
            Self::GpuMinParticles => spec("gpu_min_particles", above, "number of particles", 5e4, Count(1e7)),
            Self::GpuMinRows => spec("gpu_min_rows", from, "size of the mesh", 8192.0, Count(1e7)),
            Self::GpuMinRowSteps => {
                let wording = ("Use the GPU where a batch of steps makes", Some("updates"));
                spec("gpu_min_row_steps", wording, "number of updates in a batch", 2e5, Count(1e9))
            }
            Self::GpuMinNeurons => spec("gpu_min_neurons", above, "number of neurons", 5e5, Count(1e7)),
            Self::GpuMinSynapses => {
                spec("gpu_min_synapses", (above.0, Some("synapses")), "number of synapses", 5e7, Count(1e9))
            }
            Self::GpuMinFiringRate => {
                let wording = ("Stay on the CPU if the share of neurons that fire in a millisecond is below", Some(""));
                spec(
                    "gpu_min_firing_rate",
                    wording,
                    "share of neurons that fire in a millisecond",
                    0.005,
                    Ratio(1e-4, 0.5),
                )
            }
            Self::GpuMinSpeedup => {
                let wording = ("Stay on the CPU if the expected speed-up is below", Some(""));
                spec("gpu_min_speedup", wording, "expected speed-up", 1.5, Ratio(0.1, 100.0))
            }
            Self::GpuMinElements => {
                let wording = ("Use the GPU for sines and exponentials from", Some("elements"));
                spec("gpu_min_elements", wording, "length of the vector", 1e5, Count(1e9))
            }
            Self::GpuMinMemoryBound => {
                let wording = ("Use the GPU for sums from", Some("elements"));
                spec("gpu_min_memory_bound", wording, "length of the vector", 16e6, Count(1e9))
            }
            Self::GpuMinMatrix => spec(
                "gpu_min_matrix",
                ("Use the GPU for a matrix from", Some("rows")),
                "side of the matrix",
                512.0,
                Count(1e5),
            ),
            Self::GpuMinBatch => {
                spec("gpu_min_batch", (from.0, Some("matrices")), "number of matrices", 32.0, Count(1e5))
            }
            Self::SoftwareGpu => {
                spec("software_gpu", ("Allow a GPU that is only software", Some("")), "software switch", 0.0, Switch)
            }
        }
    }

    /// What the threshold counts. `items` is what the size of the running scene counts, if the rule applies to that.
    pub fn unit(self, items: Option<&str>) -> &str {
        let own_items = match self {
            Self::GpuMinParticles => "particles",
            Self::GpuMinRows => "vertices",
            Self::GpuMinNeurons => "neurons",
            _ => "items",
        };
        self.spec().unit.or(items).unwrap_or(own_items)
    }

    /// The rule with this `threshold`, as a sentence without its full stop, for a scene whose size counts `items`.
    pub fn sentence(self, threshold: f64, items: &str) -> String {
        format!("{} {} {}", self.spec().label, self.format(threshold), self.unit(Some(items)))
    }

    /// Formats a value on this rule's scale: a count with commas, a ratio to four decimals, or `true` or `false`.
    pub fn format(self, value: f64) -> String {
        match self.spec().scale {
            Scale::Count(_) => format_count(value.round() as u64),
            Scale::Ratio(..) => ((value * 1e4).round() / 1e4).to_string(),
            Scale::Switch => (value != 0.0).to_string(),
        }
    }
}

/// Formats a count with commas between thousands.
pub fn format_count(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", format_count(count / 1000), count % 1000),
    }
}

/// The value of every threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Thresholds([f64; Rule::ALL.len()]);

impl Default for Thresholds {
    fn default() -> Self {
        Self(Rule::ALL.map(|rule| rule.spec().default))
    }
}

impl Thresholds {
    /// Whether a threshold that only the Rules policy reads differs in `other`. Such an edit hands over from Auto to
    /// Rules.
    pub fn differ_for_rules(&self, other: &Self) -> bool {
        Rule::ALL.into_iter().any(|rule| rule != Rule::SoftwareGpu && self[rule] != other[rule])
    }
}

impl Index<Rule> for Thresholds {
    type Output = f64;

    fn index(&self, rule: Rule) -> &f64 {
        &self.0[rule as usize]
    }
}

impl IndexMut<Rule> for Thresholds {
    fn index_mut(&mut self, rule: Rule) -> &mut f64 {
        &mut self.0[rule as usize]
    }
}
