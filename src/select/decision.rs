//! Combining the policies into one choice of backend, and the sentence that explains that choice.

use std::fmt;

use super::rules::{Reason, apply_rules};
use super::{Auto, Backend, Estimate, GpuAvailability, PerBackend, Policy, Situation, Source, Thresholds};

/// Two backends whose speeds are within this factor are described as a tie.
pub const TIE_FACTOR: f64 = 1.1;

/// A choice of backend. Its `Display` is the reason, as a sentence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decision {
    pub backend: Backend,
    pub policy: Policy,
    /// What the rules choose, whether or not they are in charge.
    pub by_rules: Backend,
    /// What Auto chooses, or would if it took over and switching were free.
    pub by_auto: Backend,
    pub estimates: PerBackend<Option<Estimate>>,
    /// Whether a policy may choose each backend.
    pub allowed: PerBackend<bool>,
    rules_reason: Reason,
}

/// Chooses a backend. The caller has made sure that a forced one can run.
pub fn decide(policy: Policy, situation: &Situation, thresholds: &Thresholds, auto: &Auto) -> Decision {
    let (by_rules, rules_reason) = apply_rules(situation, thresholds);
    let allowed = situation.allowed(thresholds);
    let by_auto = match situation.running {
        Some(running) if policy == Policy::Auto && allowed[running as usize] => auto.next_backend(running, allowed),
        _ => auto.preferred(by_rules, allowed),
    };
    let backend = match policy {
        Policy::Fixed(backend) | Policy::Turn(backend) => backend,
        Policy::Rules => by_rules,
        Policy::Auto => by_auto,
    };
    Decision { backend, policy, by_rules, by_auto, estimates: auto.estimates, allowed, rules_reason }
}

/// The timings of the chosen backend and of its rival, which is the fastest of the other allowed backends.
struct Comparison {
    chosen_estimate: Estimate,
    rival: Backend,
    rival_estimate: Estimate,
}

impl Decision {
    /// A backend's estimate, unless it is only a guess.
    fn measured(&self, backend: Backend) -> Option<Estimate> {
        self.estimates[backend as usize].filter(|estimate| !estimate.is_guess())
    }

    /// Compares the chosen backend with its rival. Returns `None` unless both are allowed and have been measured.
    fn comparison(&self) -> Option<Comparison> {
        if !self.allowed[self.backend as usize] {
            return None;
        }
        let (rival, rival_estimate) = Backend::ALL
            .into_iter()
            .filter(|&backend| backend != self.backend && self.allowed[backend as usize])
            .filter_map(|backend| Some((backend, self.measured(backend)?)))
            .min_by(|(_, a), (_, b)| a.seconds.total_cmp(&b.seconds))?;
        Some(Comparison { chosen_estimate: self.measured(self.backend)?, rival, rival_estimate })
    }

    fn explain_by_timings(&self, comparison: Comparison, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Comparison { chosen_estimate, rival, rival_estimate } = comparison;
        let backend = self.backend.label();
        let rival = rival.label();

        // The plot also shows a backend that Auto may not choose, so a faster one needs explaining.
        let is_faster_but_barred = |&other: &Backend| {
            !self.allowed[other as usize]
                && self.measured(other).is_some_and(|estimate| estimate.seconds < chosen_estimate.seconds)
        };
        if let Some(barred) = Backend::ALL.into_iter().find(is_faster_but_barred) {
            return write!(
                formatter,
                "{backend} runs because {}, which seems faster, may not be chosen",
                barred.label()
            );
        }

        let speedup = rival_estimate.seconds / chosen_estimate.seconds;
        let is_lower_bound = rival_estimate.source == Source::LowerBound;
        if speedup >= TIE_FACTOR {
            let over = if is_lower_bound { "over " } else { "" };
            write!(
                formatter,
                "{backend} runs because it is the fastest here, {over}{speedup:.1} times as fast as {rival}"
            )
        } else if is_lower_bound {
            write!(formatter, "{backend} runs because {rival} is not known to be faster")
        } else if speedup > 1.0 / TIE_FACTOR {
            write!(formatter, "{backend} runs because {rival} is about as fast, so a switch would gain nothing")
        } else {
            write!(
                formatter,
                "{backend} runs for now; {rival} seems {:.1} times as fast, and takes over once a switch repays its cost",
                1.0 / speedup
            )
        }
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.policy == Policy::Auto
            && let Some(comparison) = self.comparison()
        {
            return self.explain_by_timings(comparison, formatter);
        }

        let backend = self.backend.label();
        match (self.policy, self.rules_reason) {
            (Policy::Fixed(_), _) => write!(formatter, "{backend} runs because you chose it"),
            (Policy::Turn(_), _) => write!(formatter, "{backend} runs because it is next in the rotation"),
            _ if self.backend != self.by_rules => write!(formatter, "{backend} runs until the others have been timed"),
            (_, Reason::Threshold(check)) => write!(formatter, "{backend} runs because {check}"),
            (_, Reason::GpuRuledOut(check, GpuAvailability::Software)) => {
                write!(formatter, "{backend} runs because the only adapter is software, although {check}")
            }
            (_, Reason::GpuRuledOut(check, _)) => {
                write!(formatter, "{backend} runs because the GPU is unavailable, although {check}")
            }
            (_, Reason::HostBound) => {
                write!(formatter, "{backend} runs because no rule sends this kind of work to the GPU")
            }
        }
    }
}
