//! What changes from one iteration to the next. It is stored in `f64`, whichever precision computed it.

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};

use super::functional::{Densities, ENERGY_TERMS, initial_densities};
use super::mixing::History;
use super::nuclide::{Nuclide, SPECIES_COUNT};
use crate::gpu::Precision;
use crate::model::{Report, State};

pub const MAX_ITERATIONS: usize = 200;
/// A nucleus has diverged if a density changes by more than this, which is six times that of nuclear matter.
pub const MAX_DENSITY_CHANGE: f64 = 1.0;

const DENSITIES: &str = "densities";
const OUTCOMES: &str = "outcomes";
const ENERGIES: &str = "energies";
const HISTORIES: &str = "histories";
const WORDS_PER_REAL: &str = "words_per_real";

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

    /// Whether the next iteration works on this nucleus. See [`crate::model::Batch::goes_on`].
    pub fn is_active(&self, goes_on: bool) -> bool {
        self.status() == Status::Running || goes_on && self.status() != Status::Diverged
    }

    /// Sets the status from the energy, the change in density and the number of iterations.
    pub fn with_status(self, tolerance: f64) -> Self {
        let status = if !(self.energy.is_finite() && self.change <= MAX_DENSITY_CHANGE) {
            Status::Diverged
        } else if self.change < tolerance {
            Status::Converged
        } else if self.iterations as usize == MAX_ITERATIONS {
            Status::Stalled
        } else {
            Status::Running
        };
        Self { status: (status as u8).into(), ..self }
    }

    /// The binding energy so far, or NaN before the first iteration and after a failure.
    pub fn binding(&self) -> f64 {
        let has_energy = self.iterations > 0.0 && matches!(self.status(), Status::Running | Status::Converged);
        if has_energy { -self.energy } else { f64::NAN }
    }
}

/// The state, unpacked. Each list has an entry for each nucleus.
pub struct Solutions {
    pub step: u64,
    /// The precision that the last iteration was computed in.
    pub precision: Precision,
    /// The densities that the next iteration starts from.
    pub densities: Vec<Densities>,
    pub outcomes: Vec<Outcome>,
    /// The energy after each iteration so far.
    pub energies: Vec<[f64; MAX_ITERATIONS]>,
    pub histories: Vec<History>,
}

impl Solutions {
    pub fn initial(nuclides: &[Nuclide]) -> Self {
        Self {
            step: 0,
            precision: Precision::Double,
            densities: nuclides.iter().map(initial_densities).collect(),
            outcomes: bytemuck::zeroed_vec(nuclides.len()),
            energies: bytemuck::zeroed_vec(nuclides.len()),
            histories: bytemuck::zeroed_vec(nuclides.len()),
        }
    }

    pub fn of(state: &State) -> Self {
        Self {
            step: state.step,
            precision: precision(state),
            densities: all(state, DENSITIES),
            outcomes: outcomes(state),
            energies: all(state, ENERGIES),
            histories: all(state, HISTORIES),
        }
    }

    pub fn pack(&self) -> State {
        State::new(self.step, self.step as f64)
            .with(DENSITIES, &self.densities)
            .with(OUTCOMES, &self.outcomes)
            .with(ENERGIES, &self.energies)
            .with(HISTORIES, &self.histories)
            .with(WORDS_PER_REAL, &[self.precision.words() as u32])
    }
}

/// A state's words are not aligned as `f64`, so these copy.
fn all<T: Pod>(state: &State, name: &str) -> Vec<T> {
    bytemuck::pod_collect_to_vec(state.array::<u32>(name))
}

fn one<T: Pod>(state: &State, name: &str, nucleus: usize) -> T {
    bytemuck::pod_read_unaligned(&state.array::<u8>(name)[nucleus * size_of::<T>()..][..size_of::<T>()])
}

pub fn outcomes(state: &State) -> Vec<Outcome> {
    all(state, OUTCOMES)
}

pub fn outcome(state: &State, nucleus: usize) -> Outcome {
    one(state, OUTCOMES, nucleus)
}

pub fn densities(state: &State, nucleus: usize) -> Densities {
    one(state, DENSITIES, nucleus)
}

/// A nucleus's energy after each iteration so far.
pub fn energies(state: &State, nucleus: usize) -> Vec<f64> {
    one::<[f64; MAX_ITERATIONS]>(state, ENERGIES, nucleus)[..outcome(state, nucleus).iterations as usize].to_vec()
}

pub fn precision(state: &State) -> Precision {
    if state.array::<u32>(WORDS_PER_REAL) == [1] { Precision::Single } else { Precision::Double }
}

pub fn count_running(outcomes: &[Outcome]) -> u32 {
    outcomes.iter().filter(|outcome| outcome.status() == Status::Running).count() as u32
}

/// Fails if a stored count of iterations would index beyond its array, or overflow the GPU's counter.
pub fn check(state: &State) -> Result<()> {
    for outcome in outcomes(state) {
        let max_iterations = MAX_ITERATIONS - usize::from(outcome.status() == Status::Running);
        ensure!(
            (0.0..=max_iterations as f64).contains(&outcome.iterations),
            "a nucleus has had {} iterations",
            outcome.iterations
        );
    }
    ensure!(state.step < u32::MAX.into(), "it has had {} iterations", state.step);
    Ok(())
}

/// The report of a batch that ended at `step` with this many nuclei `running`. `counts` has that number after each step.
pub fn report(step: u64, running: u32, counts: &[u32]) -> Report {
    let steps = step + 1 - counts.len() as u64..;
    let rows = steps.zip(counts).map(|(step, &count)| vec![step as f64, count.into()]).collect();
    Report { step, time: step as f64, rows, is_solved: running == 0, ..Report::default() }
}
