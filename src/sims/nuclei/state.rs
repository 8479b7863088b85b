//! What changes from one iteration to the next. It is stored in `f64`, whichever precision computed it.

use bytemuck::{Pod, Zeroable};

use super::functional::{Densities, ENERGY_TERMS, initial_densities};
use super::mixing::History;
use super::nuclide::{Nuclide, SPECIES_COUNT};
use crate::gpu::Precision;
use crate::model::{Report, Scalar, State, state_struct};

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

    /// Whether the next iteration works on this nucleus. See [`crate::model::Batch::repeats_when_solved`].
    pub fn is_active(&self, repeats_when_solved: bool) -> bool {
        self.status() == Status::Running || repeats_when_solved && self.status() != Status::Diverged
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
        let stored = NucleiState::of(state);
        Self {
            step: state.step,
            precision: stored.precision(),
            densities: bytemuck::pod_collect_to_vec(stored.densities),
            outcomes: stored.outcomes(),
            energies: bytemuck::pod_collect_to_vec(stored.energies),
            histories: bytemuck::pod_collect_to_vec(stored.histories),
        }
    }

    pub fn pack(&self) -> State {
        let stored = NucleiState {
            densities: bytemuck::cast_slice(&self.densities),
            outcomes: bytemuck::cast_slice(&self.outcomes),
            energies: bytemuck::cast_slice(&self.energies),
            histories: bytemuck::cast_slice(&self.histories),
            words_per_real: Scalar(self.precision.words() as u32),
        };
        stored.add_to(State::new(self.step, self.step as f64))
    }
}

state_struct! {
    /// [`Solutions`] as they are stored. A state's words are not aligned for `f64`, so the methods copy what they read.
    pub struct NucleiState<'a> {
        densities: &'a [u32] = "densities",
        outcomes: &'a [u32] = "outcomes",
        energies: &'a [u32] = "energies",
        histories: &'a [u32] = "histories",
        /// 1 if the last iteration was computed in `f32`, or 2 for `f64`.
        words_per_real: Scalar<u32> = "words_per_real",
    }
}

impl NucleiState<'_> {
    /// The outcomes of all the nuclei.
    pub fn outcomes(&self) -> Vec<Outcome> {
        bytemuck::pod_collect_to_vec(self.outcomes)
    }

    pub fn outcome(&self, nucleus: usize) -> Outcome {
        read_record(self.outcomes, nucleus)
    }

    /// The densities that a nucleus's next iteration starts from.
    pub fn densities(&self, nucleus: usize) -> Densities {
        read_record(self.densities, nucleus)
    }

    /// A nucleus's energy after each iteration so far.
    pub fn energies(&self, nucleus: usize) -> Vec<f64> {
        let slots: [f64; MAX_ITERATIONS] = read_record(self.energies, nucleus);
        slots[..self.outcome(nucleus).iterations as usize].to_vec()
    }

    /// The precision that the last iteration was computed in.
    pub fn precision(&self) -> Precision {
        if self.words_per_real.0 == 1 { Precision::Single } else { Precision::Double }
    }
}

/// Copies record number `index` out of `words`, which need not be aligned for it.
fn read_record<T: Pod>(words: &[u32], index: usize) -> T {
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
