//! What an iteration finds for one nucleus, and whether that nucleus has finished.

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};

use super::functional::ENERGY_TERMS;
use super::nuclide::{PROTONS, SPECIES_COUNT};
use crate::model::Report;

/// The mean square radius of a proton's own charge, in fm².
const PROTON_MEAN_SQUARE_RADIUS: f64 = 0.64;
pub const MAX_ITERATIONS: usize = 200;
/// A nucleus has diverged if a density changes by more than this, which is six times that of nuclear matter.
pub const MAX_DENSITY_CHANGE: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Running,
    Converged,
    /// It has had [`MAX_ITERATIONS`] without converging.
    Stalled,
    Diverged,
}

/// What the last iteration of one nucleus found. All fields are reals, so that the GPU can hold it in either precision.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Outcome {
    /// The terms of the energy, in the order of [`ENERGY_TERMS`].
    pub terms: [f64; ENERGY_TERMS.len()],
    pub fermi_levels: [f64; SPECIES_COUNT],
    /// Each species' pairing energy.
    pub pairing: [f64; SPECIES_COUNT],
    /// Each species' root mean square radius.
    pub radii: [f64; SPECIES_COUNT],
    pub energy: f64,
    /// The largest change of either species' density at any grid point.
    pub change: f64,
    pub iterations: f64,
    /// The discriminant of a [`Status`].
    pub status: f64,
}

impl Outcome {
    pub fn status(&self) -> Status {
        let known = [Status::Running, Status::Converged, Status::Stalled];
        known.into_iter().find(|&status| f64::from(status as u8) == self.status).unwrap_or(Status::Diverged)
    }

    pub fn set_status(&mut self, status: Status) {
        self.status = (status as u8).into();
    }

    /// Whether the next iteration works on this nucleus. See [`crate::model::Batch::repeats_when_solved`].
    pub fn is_active(&self, repeats_when_solved: bool) -> bool {
        self.status() == Status::Running || repeats_when_solved && self.status() != Status::Diverged
    }

    /// Sets the status from the energy, the change in density and the number of iterations.
    pub fn with_status(mut self, tolerance: f64) -> Self {
        let status = if !(self.energy.is_finite() && self.change <= MAX_DENSITY_CHANGE) {
            Status::Diverged
        } else if self.change < tolerance {
            Status::Converged
        } else if self.iterations as usize == MAX_ITERATIONS {
            Status::Stalled
        } else {
            Status::Running
        };
        self.set_status(status);
        self
    }

    /// Fails if the count of iterations, as a checkpoint gives it, is one that the nucleus cannot have had.
    pub fn check_iterations(&self) -> Result<()> {
        let iterations = self.iterations;
        let max_iterations = MAX_ITERATIONS - usize::from(self.status() == Status::Running);
        ensure!((0.0..=max_iterations as f64).contains(&iterations), "a nucleus has had {iterations} iterations");
        Ok(())
    }

    /// The binding energy so far, or NaN before the first iteration and after a failure.
    pub fn binding(&self) -> f64 {
        let has_energy = self.iterations > 0.0 && matches!(self.status(), Status::Running | Status::Converged);
        if has_energy { -self.energy } else { f64::NAN }
    }

    /// The root mean square radius of the nucleus's charge, in fm.
    pub fn charge_radius(&self) -> f64 {
        (self.radii[PROTONS].powi(2) + PROTON_MEAN_SQUARE_RADIUS).sqrt()
    }
}

/// Copies record number `index` out of `words`, which need not be aligned for it.
pub fn read_record<T: Pod>(words: &[u32], index: usize) -> T {
    let bytes: &[u8] = bytemuck::cast_slice(words);
    bytemuck::pod_read_unaligned(&bytes[index * size_of::<T>()..][..size_of::<T>()])
}

pub fn count_running(outcomes: &[Outcome]) -> u32 {
    outcomes.iter().filter(|outcome| outcome.status() == Status::Running).count() as u32
}

/// The report of a batch that ended at `step` with this many nuclei `running`.
/// `counts` has that number after each step.
pub fn report(step: u64, running: u32, counts: &[u32]) -> Report {
    let steps = step + 1 - counts.len() as u64..;
    let rows = steps.zip(counts).map(|(step, &count)| vec![step as f64, count.into()]).collect();
    Report { step, time: step as f64, rows, is_solved: running == 0, ..Report::default() }
}
