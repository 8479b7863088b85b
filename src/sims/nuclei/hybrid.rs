//! The hybrid solver: at every iteration the matrices are read back, the CPU diagonalises them, and the eigenpairs are
//! uploaded. It exists to show what that round trip costs, beside the solver that stays on the device.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::mpsc;
use std::task::Poll;

use anyhow::Result;
use rayon::prelude::*;

use super::params::{Eigensolver, SOLVER};
use crate::gpu::{Gpu, Pending, Precision, Read, Work};
use crate::model::{Batch, Params};
use crate::numerics::small_eigen::diagonalise;

/// The stages of an iteration on the device, for a row of nuclei that each have matrices of the same sides.
pub trait DeviceStages: Sync {
    fn eigenproblems(&self) -> &Eigenproblems;

    /// Encodes the first stages of an iteration: the mean fields, and the Hamiltonian matrices.
    fn encode_hamiltonians(&self, work: &mut Work, nuclei: Range<usize>, repeats_when_solved: bool);

    /// Encodes the stages from the orbitals to the next densities.
    fn encode_density_update(&self, work: &mut Work, nuclei: Range<usize>, repeats_when_solved: bool);

    /// What to read after the Hamiltonians, for [`Self::decode_activity`].
    fn read_activity(&self, nuclei: Range<usize>) -> Read<'_>;

    /// For each nucleus that was read, whether this iteration works on it.
    fn decode_activity(&self, words: &[u32], repeats_when_solved: bool) -> Vec<bool>;
}

/// The buffers that an eigensolver reads and writes. Each has the data of one nucleus after another.
pub struct Eigenproblems {
    pub gpu: Gpu,
    pub precision: Precision,
    /// The number of nuclei.
    pub count: usize,
    /// The side of each matrix of one nucleus.
    pub sides: Vec<usize>,
    pub matrices: wgpu::Buffer,
    pub levels: wgpu::Buffer,
    /// The eigenvectors of each matrix, as its rows.
    pub vectors: wgpu::Buffer,
}

impl Eigenproblems {
    pub fn new(gpu: &Gpu, precision: Precision, count: usize, sides: Vec<usize>) -> Self {
        let zeroed = |label, reals: usize| gpu.zeroed::<u32>(label, count * reals * precision.words());
        Self {
            matrices: zeroed("matrices", entry_count(&sides)),
            levels: zeroed("levels", sides.iter().sum()),
            vectors: zeroed("vectors", entry_count(&sides)),
            gpu: gpu.clone(),
            precision,
            count,
            sides,
        }
    }

    /// The words that some `nuclei` take up in a buffer where each has this many `reals`.
    pub fn word_range(&self, nuclei: &Range<usize>, reals: usize) -> Range<usize> {
        let each = reals * self.precision.words();
        nuclei.start * each..nuclei.end * each
    }
}

/// The number of entries in matrices of these `sides`.
pub fn entry_count(sides: &[usize]) -> usize {
    sides.iter().map(|side| side * side).sum()
}

pub struct Hybrid {
    /// The nuclei that take turns. With two subsets, the device works on one while the CPU works on the other.
    subsets: Vec<Range<usize>>,
    pool: rayon::ThreadPool,
}

impl Hybrid {
    /// The hybrid that `params` choose for `count` nuclei, or `None` for the resident solver. It gets as many threads
    /// as the calling pool.
    pub fn if_chosen(count: usize, params: &Params) -> Result<Option<Self>> {
        let subsets = match params.get(SOLVER) {
            Eigensolver::Resident => return Ok(None),
            Eigensolver::Overlapped if count > 1 => vec![0..count / 2, count / 2..count],
            Eigensolver::Overlapped | Eigensolver::Hybrid => Vec::from_iter(std::iter::once(0..count)),
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build()?;
        Ok(Some(Self { subsets, pool }))
    }

    /// Submits a batch's iterations. Each subset in turn is fetched, diagonalised and sent back.
    pub async fn iterate(&self, stages: &impl DeviceStages, batch: Batch) -> Result<()> {
        let Batch { steps, repeats_when_solved, .. } = batch;
        let problems = stages.eigenproblems();
        let start = |subset: &Range<usize>, steps_left| {
            (subset.clone(), steps_left, fetch(stages, subset, repeats_when_solved))
        };
        let mut in_flight: VecDeque<_> =
            self.subsets.iter().filter(|_| steps > 0).map(|subset| start(subset, steps)).collect();

        // How many subsets in a row have had no active nucleus.
        let mut idle_subsets = 0;
        while let Some((subset, steps_left, fetched)) = in_flight.pop_front() {
            let [matrices, activity] = fetched.wait_async().await?;
            let is_active = stages.decode_activity(&activity, repeats_when_solved);
            if is_active.contains(&true) {
                idle_subsets = 0;
                let [levels, vectors] = self.solve(problems, matrices, is_active).await;
                let first_word = |reals| problems.word_range(&subset, reals).start;
                problems.gpu.write_at(&problems.levels, first_word(problems.sides.iter().sum()), &levels);
                problems.gpu.write_at(&problems.vectors, first_word(entry_count(&problems.sides)), &vectors);
            } else {
                idle_subsets += 1;
            }

            let mut work = problems.gpu.work("nuclei densities");
            stages.encode_density_update(&mut work, subset.clone(), repeats_when_solved);
            work.submit();
            if steps_left > 1 && (repeats_when_solved || idle_subsets < self.subsets.len()) {
                in_flight.push_back(start(&subset, steps_left - 1));
            }
        }
        Ok(())
    }

    /// Finds the eigenpairs in the pool, so that the thread which polls the device does not wait.
    fn solve(
        &self,
        problems: &Eigenproblems,
        matrices: Vec<u32>,
        is_active: Vec<bool>,
    ) -> impl Future<Output = [Vec<u32>; 2]> + use<> {
        let (sender, receiver) = mpsc::channel();
        let precision = problems.precision;
        let sides = problems.sides.clone();
        self.pool.spawn(move || drop(sender.send(eigenpairs(matrices, &sides, &is_active, precision))));
        std::future::poll_fn(move |_| match receiver.try_recv() {
            Ok(eigenpairs) => Poll::Ready(eigenpairs),
            Err(_) => Poll::Pending,
        })
    }
}

/// Builds the Hamiltonians of some `nuclei` on the device, and starts to read them back with their activity.
fn fetch(stages: &impl DeviceStages, nuclei: &Range<usize>, repeats_when_solved: bool) -> Pending<[Vec<u32>; 2]> {
    let problems = stages.eigenproblems();
    let mut work = problems.gpu.work("nuclei matrices");
    stages.encode_hamiltonians(&mut work, nuclei.clone(), repeats_when_solved);
    let matrices = Read::part::<u32>(&problems.matrices, problems.word_range(nuclei, entry_count(&problems.sides)));
    work.submit_and_read([matrices, stages.read_activity(nuclei.clone())], |words| words)
}

/// Diagonalises the active nuclei's matrices. Returns the eigenvalues and the eigenvectors, encoded for the device.
/// A matrix that cannot be solved gives NaN, which its nucleus's energy then shows.
fn eigenpairs(mut matrices: Vec<u32>, sides: &[usize], is_active: &[bool], precision: Precision) -> [Vec<u32>; 2] {
    let mut levels = vec![0; is_active.len() * sides.iter().sum::<usize>() * precision.words()];
    let mut later_matrices = matrices.as_mut_slice();
    let mut later_levels = levels.as_mut_slice();
    let mut problems = Vec::new();
    for (&is_active, &side) in is_active.iter().flat_map(|is_active| sides.iter().map(move |side| (is_active, side))) {
        let matrix = later_matrices.split_off_mut(..side * side * precision.words());
        let levels = later_levels.split_off_mut(..side * precision.words());
        problems.extend(matrix.zip(levels).filter(|_| is_active));
    }

    problems.into_par_iter().for_each(|(matrix, levels)| {
        let side = levels.len() / precision.words();
        let mut columns: Vec<f64> = precision.decode(matrix);
        let mut values = vec![0.0; side];
        if diagonalise(&mut columns, &mut values).is_err() {
            columns.fill(f64::NAN);
        }
        let rows: Vec<f64> = (0..side).flat_map(|level| columns[level..].iter().step_by(side)).copied().collect();
        levels.copy_from_slice(&precision.encode(&values));
        matrix.copy_from_slice(&precision.encode(&rows));
    });
    [levels, matrices]
}
