//! What changes from one iteration to the next. It is in `f64`, whatever worked it out.

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};

use super::basis::SPECIES;
use super::functional::{Densities, TERMS, first_guess};
use super::mixing::History;
use super::nuclide::Nuclide;
use crate::gpu::Precision;
use crate::model::{Report, State};

pub const MOST_ITERATIONS: usize = 200;
/// A density that changes by more than this, which is six times that of nuclear matter, has diverged.
pub const LARGEST_CHANGE: f64 = 1.0;

const DENSITIES: &str = "densities";
const OUTCOMES: &str = "outcomes";
const ENERGIES: &str = "energies";
const HISTORIES: &str = "histories";
const WORDS_PER_REAL: &str = "words_per_real";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Running,
    Converged,
    Stalled,
    Diverged,
}

/// The last iteration of one nucleus.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Outcome {
    pub terms: [f64; TERMS.len()],
    pub fermi_levels: [f64; SPECIES],
    pub pairing: [f64; SPECIES],
    pub radii: [f64; SPECIES],
    pub energy: f64,
    /// The largest in either density.
    pub change: f64,
    pub iterations: f64,
    /// The number of a [`Status`].
    pub status: f64,
}

impl Outcome {
    pub fn status(&self) -> Status {
        let known = [Status::Running, Status::Converged, Status::Stalled];
        known.into_iter().find(|&status| f64::from(status as u8) == self.status).unwrap_or(Status::Diverged)
    }

    /// Whether the next iteration works on it. See [`crate::model::Batch::goes_on`].
    pub fn takes_part(&self, goes_on: bool) -> bool {
        self.status() == Status::Running || goes_on && self.status() != Status::Diverged
    }

    /// The same with the status that its figures call for.
    pub fn judged(self, tolerance: f64) -> Self {
        let status = if !(self.energy.is_finite() && self.change <= LARGEST_CHANGE) {
            Status::Diverged
        } else if self.change < tolerance {
            Status::Converged
        } else if self.iterations as usize == MOST_ITERATIONS {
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
    /// Of the last iteration.
    pub precision: Precision,
    /// Those that the next iteration starts from.
    pub densities: Vec<Densities>,
    pub outcomes: Vec<Outcome>,
    pub energies: Vec<[f64; MOST_ITERATIONS]>,
    pub histories: Vec<History>,
}

impl Solutions {
    pub fn first(nuclides: &[Nuclide]) -> Self {
        Self {
            step: 0,
            precision: Precision::Double,
            densities: nuclides.iter().map(first_guess).collect(),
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

/// One for each iteration so far.
pub fn energies(state: &State, nucleus: usize) -> Vec<f64> {
    one::<[f64; MOST_ITERATIONS]>(state, ENERGIES, nucleus)[..outcome(state, nucleus).iterations as usize].to_vec()
}

pub fn precision(state: &State) -> Precision {
    if state.array::<u32>(WORDS_PER_REAL) == [1] { Precision::Single } else { Precision::Double }
}

pub fn count_running(outcomes: &[Outcome]) -> u32 {
    outcomes.iter().filter(|outcome| outcome.status() == Status::Running).count() as u32
}

pub fn check(state: &State) -> Result<()> {
    for outcome in outcomes(state) {
        let most = MOST_ITERATIONS - usize::from(outcome.status() == Status::Running);
        ensure!(
            (0.0..=most as f64).contains(&outcome.iterations),
            "a nucleus has had {} iterations",
            outcome.iterations
        );
    }
    ensure!(state.step < u32::MAX.into(), "it has had {} iterations", state.step);
    Ok(())
}

/// Of a batch that ended at `step` with so many nuclei `running`. `counts` has that number after each of its steps.
pub fn report(step: u64, running: u32, counts: &[u32]) -> Report {
    let steps = step + 1 - counts.len() as u64..;
    let rows = steps.zip(counts).map(|(step, &count)| vec![step as f64, count.into()]).collect();
    Report { step, time: step as f64, rows, is_solved: running == 0, ..Report::default() }
}
