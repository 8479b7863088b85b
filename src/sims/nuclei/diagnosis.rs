//! Whether a nucleus's result can be trusted: it may have failed to converge, or have converged but be unbound.

use super::outcome::{MAX_ITERATIONS, Outcome, Status};

/// The highest Fermi level, in MeV, at which protons count as bound. The Coulomb barrier holds them for a while above
/// zero, and the last protons of some measured nuclei are there.
const MAX_PROTON_FERMI_LEVEL: f64 = 2.0;

/// A [`Status`] as it is reported, which also tells an unbound nucleus from the others that have converged.
#[derive(Clone, Copy, PartialEq)]
pub enum ReportedStatus {
    Running,
    Converged,
    Unbound,
    Stalled,
    Diverged,
}

impl ReportedStatus {
    pub fn of(outcome: &Outcome) -> Self {
        match outcome.status() {
            Status::Running => Self::Running,
            Status::Converged if unbound_reason(outcome).is_some() => Self::Unbound,
            Status::Converged => Self::Converged,
            Status::Stalled => Self::Stalled,
            Status::Diverged => Self::Diverged,
        }
    }

    /// The word in `nuclei.csv` and in the metrics.
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Converged => "converged",
            Self::Unbound => "unbound",
            Self::Stalled => "stalled",
            Self::Diverged => "diverged",
        }
    }
}

/// Why a nucleus that has converged would not hold together.
fn unbound_reason(outcome: &Outcome) -> Option<String> {
    let [neutron, proton] = outcome.fermi_levels;
    let escape = |kind: &str, level: f64| format!("its last {kind} lies {level:.2} MeV above zero, and would escape");
    match outcome.status() {
        Status::Converged if neutron > 0.0 => Some(escape("neutron", neutron)),
        Status::Converged if proton > MAX_PROTON_FERMI_LEVEL => Some(escape("proton", proton)),
        Status::Converged if outcome.energy >= 0.0 => Some("its energy is above zero".to_owned()),
        _ => None,
    }
}

/// The likely causes of a run's failures, as they end a sentence.
#[derive(Clone, Copy)]
pub struct Causes {
    pub of_stalling: &'static str,
    pub of_diverging: &'static str,
}

impl Causes {
    /// The causes for a nucleus that is free to take its own shape, and has pairing.
    pub const USUAL: Self =
        Self { of_stalling: "and may be unbound", of_diverging: "with these Skyrme parameters its density collapses" };
}

/// What is wrong with a nucleus that has failed or is unbound, as words that follow its name.
pub fn problem(outcome: &Outcome, causes: Causes) -> Option<String> {
    match outcome.status() {
        Status::Stalled => Some(format!("did not converge in {MAX_ITERATIONS} iterations, {}", causes.of_stalling)),
        Status::Diverged => Some(format!("diverged: {}", causes.of_diverging)),
        Status::Running | Status::Converged => Some(format!("is unbound: {}", unbound_reason(outcome)?)),
    }
}
