//! A nucleus's result, from its solves with several starting shapes.

use super::fields::AxialOutcome;
use crate::sims::nuclei::outcome::Status;

/// Solves that end within this many MeV have found the same shape, and the first of them stands for it.
const SAME_ENERGY: f64 = 2e-3;

/// The solve that stands for a nucleus.
pub struct Lowest {
    /// The index of its starting shape.
    pub start: usize,
    /// While any of the nucleus's solves runs, this is running too, with the largest change among them.
    pub outcome: AxialOutcome,
}

impl Lowest {
    /// The lowest of the `solves`. One that has stalled below the others makes the nucleus stalled, since their shapes
    /// are then not its lowest.
    pub fn of(solves: &[AxialOutcome]) -> Self {
        let rank = |solve: &AxialOutcome| match solve.base.status() {
            Status::Diverged => f64::INFINITY,
            Status::Stalled => solve.base.energy + 2.0 * SAME_ENERGY,
            Status::Running | Status::Converged => solve.base.energy,
        };
        let lowest = solves.iter().map(rank).fold(f64::INFINITY, f64::min);
        let start = solves.iter().position(|solve| rank(solve) <= lowest + SAME_ENERGY).unwrap_or(0);

        let mut outcome = solves[start];
        let running = solves.iter().map(|solve| &solve.base).filter(|solve| solve.status() == Status::Running);
        if let Some(change) = running.map(|solve| solve.change).reduce(f64::max) {
            outcome.base.change = change;
            outcome.base.set_status(Status::Running);
            // Until every start has begun, the lowest so far would only be the one that came first.
            if solves.iter().any(|solve| solve.base.iterations == 0.0) {
                outcome.base.iterations = 0.0;
            }
        }
        Self { start, outcome }
    }
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;

    use super::*;
    use crate::sims::nuclei::outcome::Status::{Converged, Diverged, Running, Stalled};

    fn lowest(solves: &[(Status, f64)]) -> (usize, Status) {
        let outcome = |&(status, energy): &(Status, f64)| {
            let mut outcome = AxialOutcome::zeroed();
            outcome.base.set_status(status);
            outcome.base.energy = energy;
            outcome.base.iterations = 9.0;
            outcome
        };
        let Lowest { start, outcome } = Lowest::of(&Vec::from_iter(solves.iter().map(outcome)));
        (start, outcome.base.status())
    }

    #[test]
    fn a_nucleus_has_converged_only_when_no_solve_runs_and_none_has_stalled_lower() {
        assert_eq!(lowest(&[(Converged, -9.0), (Converged, -10.0), (Converged, -10.001)]), (1, Converged));
        assert_eq!(lowest(&[(Stalled, -10.0), (Converged, -10.0), (Diverged, -1e9)]), (1, Converged));
        assert_eq!(lowest(&[(Converged, -10.0), (Stalled, -10.1)]), (1, Stalled));
        assert_eq!(lowest(&[(Converged, -10.0), (Running, -9.0)]), (0, Running));
        assert_eq!(lowest(&[(Diverged, f64::NAN), (Diverged, 3.0)]), (0, Diverged));
    }
}
