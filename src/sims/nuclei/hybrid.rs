//! The hybrid solver: at every iteration the matrices are read back, the CPU diagonalises them, and the eigenpairs are
//! uploaded. It exists to show what that round trip costs, beside the solver that stays on the device.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::task::Poll;

use anyhow::Result;
use faer::MatRef;
use rayon::prelude::*;

use super::basis::{BASIS_SIZE, MATRICES_PER_NUCLEUS};
use super::kernels::{GpuSolver, LEVEL_REALS, MATRIX_REALS, OUTCOME_REALS, Subset};
use super::orbitals::Orbitals;
use super::params::{Eigensolver, SOLVER};
use super::state::Outcome;
use crate::gpu::{Pending, Precision, Read};
use crate::model::{Batch, Params, Report};

pub struct Hybrid {
    solver: Arc<GpuSolver>,
    /// The subsets that take turns. With two, the device works on one while the CPU works on the other.
    subsets: &'static [Subset],
    pool: rayon::ThreadPool,
    /// Whether the drawn buffers are to be filled again at the end of the next batch.
    needs_redraw: AtomicBool,
}

/// The Hamiltonians of one subset, as they come from the device.
struct FetchedMatrices {
    matrices: Vec<u32>,
    /// For each nucleus, whether this iteration works on it.
    is_active: Vec<bool>,
}

impl Hybrid {
    /// The hybrid that `params` choose, or `None` for the resident solver. It gets as many threads as the calling pool.
    pub fn if_chosen(solver: &Arc<GpuSolver>, params: &Params) -> Result<Option<Self>> {
        let subsets: &[Subset] = match params.get(SOLVER) {
            Eigensolver::Resident => return Ok(None),
            Eigensolver::Overlapped if solver.count > 1 => &[Subset::FirstHalf, Subset::SecondHalf],
            Eigensolver::Overlapped | Eigensolver::Hybrid => &[Subset::All],
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build()?;
        Ok(Some(Self { solver: Arc::clone(solver), subsets, pool, needs_redraw: AtomicBool::new(false) }))
    }

    /// Has the drawn buffers filled again after the next batch, since a frame may have been drawn before that ended.
    pub fn request_redraw(&self) {
        self.needs_redraw.store(true, Ordering::Relaxed);
    }

    /// Takes a batch's iterations. Each subset in turn is fetched, diagonalised and sent back.
    pub async fn advance(
        self: Arc<Self>,
        Batch { first_step, steps, repeats_when_solved, .. }: Batch,
    ) -> Result<Report> {
        let solver = &*self.solver;
        let mut in_flight = VecDeque::new();
        if steps > 0 {
            in_flight
                .extend(self.subsets.iter().map(|&subset| (subset, steps, self.fetch(subset, repeats_when_solved))));
        }

        // How many subsets in a row have had no active nucleus.
        let mut idle_subsets = 0;
        while let Some((subset, steps_left, fetched)) = in_flight.pop_front() {
            let fetched = fetched.wait_async().await?;
            if fetched.is_active.contains(&true) {
                idle_subsets = 0;
                let [levels, vectors] = self.solve(fetched).await;
                let first_word = |reals| solver.word_range(&subset.of(solver.count), reals).start;
                solver.gpu.write_at(&solver.buffers.levels, first_word(LEVEL_REALS), &levels);
                solver.gpu.write_at(&solver.buffers.vectors, first_word(MATRIX_REALS), &vectors);
            } else {
                idle_subsets += 1;
            }

            let mut work = solver.gpu.work("nuclei densities");
            solver.encode_density_update(&mut work, subset, repeats_when_solved);
            work.submit();
            if steps_left > 1 && (repeats_when_solved || idle_subsets < self.subsets.len()) {
                in_flight.push_back((subset, steps_left - 1, self.fetch(subset, repeats_when_solved)));
            }
        }

        if self.needs_redraw.swap(false, Ordering::Relaxed) {
            solver.draw();
        }
        let report = solver.report(solver.gpu.work("nuclei progress"), first_step);
        report.wait_async().await
    }

    /// Builds a subset's Hamiltonians on the device, and starts to read them back.
    fn fetch(&self, subset: Subset, repeats_when_solved: bool) -> Pending<FetchedMatrices> {
        let solver = &*self.solver;
        let mut work = solver.gpu.work("nuclei matrices");
        solver.encode_hamiltonians(&mut work, subset, repeats_when_solved);
        let read = |buffer, reals| Read::part::<u32>(buffer, solver.word_range(&subset.of(solver.count), reals));
        let reads = [read(&solver.buffers.matrices, MATRIX_REALS), read(&solver.buffers.outcomes, OUTCOME_REALS)];
        let precision = solver.precision;
        work.submit_and_read(reads, move |[matrices, outcomes]| {
            let outcomes: Vec<Outcome> = precision.decode(&outcomes);
            FetchedMatrices {
                matrices,
                is_active: outcomes.iter().map(|outcome| outcome.is_active(repeats_when_solved)).collect(),
            }
        })
    }

    /// Finds the eigenpairs in the pool, so that the thread which polls the device does not wait.
    fn solve(&self, fetched: FetchedMatrices) -> impl Future<Output = [Vec<u32>; 2]> + use<> {
        let (sender, receiver) = mpsc::channel();
        let precision = self.solver.precision;
        self.pool.spawn(move || drop(sender.send(eigenpairs(fetched, precision))));
        std::future::poll_fn(move |_| match receiver.try_recv() {
            Ok(eigenpairs) => Poll::Ready(eigenpairs),
            Err(_) => Poll::Pending,
        })
    }
}

/// Diagonalises the active nuclei's matrices. Returns the eigenvalues and the eigenvectors, encoded for the device.
fn eigenpairs(FetchedMatrices { mut matrices, is_active }: FetchedMatrices, precision: Precision) -> [Vec<u32>; 2] {
    let row_words = BASIS_SIZE * precision.words();
    let mut levels = vec![0; matrices.len() / BASIS_SIZE];
    let each = matrices.par_chunks_mut(BASIS_SIZE * row_words).zip(levels.par_chunks_mut(row_words)).enumerate();
    each.filter(|(index, _)| is_active[index / MATRICES_PER_NUCLEUS]).for_each(|(_, (matrix, levels))| {
        let entries: Vec<f64> = precision.decode(matrix);
        let orbitals = Orbitals::of(MatRef::from_column_major_slice(&entries, BASIS_SIZE, BASIS_SIZE));
        levels.copy_from_slice(&precision.encode(&orbitals.levels));
        for (level, vector) in matrix.chunks_mut(row_words).enumerate() {
            vector.copy_from_slice(&precision.encode(orbitals.vectors.col_as_slice(level)));
        }
    });
    [levels, matrices]
}
