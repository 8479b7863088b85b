//! The way not to do it, for comparison: at every iteration the matrices come to the CPU, and their eigenpairs go back.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::task::Poll;

use anyhow::Result;
use faer::MatRef;
use rayon::prelude::*;

use super::basis::{MATRICES, SIDE};
use super::kernels::{Device, LEVEL_REALS, MATRIX_REALS, OUTCOME_REALS, Part};
use super::orbitals::Orbitals;
use super::params::SOLVER;
use super::state::Outcome;
use crate::gpu::{Pending, Precision, Read};
use crate::model::{Batch, Params, Report, Value};

pub struct Hybrid {
    device: Arc<Device>,
    /// With two, the device works on one while the CPU works on the other.
    parts: &'static [Part],
    pool: rayon::ThreadPool,
    is_watched: AtomicBool,
}

/// One part, as it comes from the device.
struct Fetched {
    matrices: Vec<u32>,
    takes_part: Vec<bool>,
}

impl Hybrid {
    /// `None` for the resident solver. It takes as many threads as the pool that this is called in has.
    pub fn chosen(device: &Arc<Device>, params: &Params) -> Result<Option<Self>> {
        let parts: &[Part] = match params.get(&SOLVER) {
            Value::Choice("resident") => return Ok(None),
            Value::Choice("overlapped") if device.count > 1 => &[Part::FirstHalf, Part::SecondHalf],
            _ => &[Part::All],
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build()?;
        Ok(Some(Self { device: Arc::clone(device), parts, pool, is_watched: AtomicBool::new(false) }))
    }

    /// Has the picture remade after the next batch, which a frame may have overtaken.
    pub fn draw_again(&self) {
        self.is_watched.store(true, Ordering::Relaxed);
    }

    pub async fn advance(self: Arc<Self>, Batch { first_step, steps, goes_on, .. }: Batch) -> Result<Report> {
        let device = &*self.device;
        let first_parts = self.parts.iter().filter(|_| steps > 0);
        let mut coming: VecDeque<_> = first_parts.map(|&part| (part, steps, self.fetch(part, goes_on))).collect();
        let mut idle_parts = 0;
        while let Some((part, steps_left, fetched)) = coming.pop_front() {
            let fetched = fetched.arrival().await?;
            if fetched.takes_part.contains(&true) {
                idle_parts = 0;
                let [levels, vectors] = self.solve(fetched).await;
                let first_word = |reals| device.words(&part.of(device.count), reals).start;
                device.gpu.write_at(&device.buffers.levels, first_word(LEVEL_REALS), &levels);
                device.gpu.write_at(&device.buffers.vectors, first_word(MATRIX_REALS), &vectors);
            } else {
                idle_parts += 1;
            }
            let mut work = device.gpu.work("nuclei densities");
            device.use_orbitals(&mut work, part, goes_on);
            work.submit();
            if steps_left > 1 && (goes_on || idle_parts < self.parts.len()) {
                coming.push_back((part, steps_left - 1, self.fetch(part, goes_on)));
            }
        }
        if self.is_watched.swap(false, Ordering::Relaxed) {
            device.draw();
        }
        let report = device.report(device.gpu.work("nuclei progress"), first_step);
        report.arrival().await
    }

    fn fetch(&self, part: Part, goes_on: bool) -> Pending<Fetched> {
        let (device, mut work) = (&*self.device, self.device.gpu.work("nuclei matrices"));
        device.build_matrices(&mut work, part, goes_on);
        let read = |buffer, reals| Read::part::<u32>(buffer, device.words(&part.of(device.count), reals));
        let reads = [read(&device.buffers.matrices, MATRIX_REALS), read(&device.buffers.outcomes, OUTCOME_REALS)];
        let precision = device.precision;
        work.submit_and_read(reads, move |[matrices, outcomes]| {
            let outcomes: Vec<Outcome> = precision.decode(&outcomes);
            Fetched { matrices, takes_part: outcomes.iter().map(|outcome| outcome.takes_part(goes_on)).collect() }
        })
    }

    fn solve(&self, fetched: Fetched) -> impl Future<Output = [Vec<u32>; 2]> + use<> {
        let ((sender, receiver), precision) = (mpsc::channel(), self.device.precision);
        self.pool.spawn(move || drop(sender.send(eigenpairs(fetched, precision))));
        std::future::poll_fn(move |_| receiver.try_recv().map_or(Poll::Pending, Poll::Ready))
    }
}

/// The words of the levels, and of the vectors, which take the place of their matrices.
fn eigenpairs(Fetched { mut matrices, takes_part }: Fetched, precision: Precision) -> [Vec<u32>; 2] {
    let row_words = SIDE * precision.words();
    let mut levels = vec![0; matrices.len() / SIDE];
    let each = matrices.par_chunks_mut(SIDE * row_words).zip(levels.par_chunks_mut(row_words)).enumerate();
    each.filter(|(index, _)| takes_part[index / MATRICES]).for_each(|(_, (matrix, levels))| {
        let entries: Vec<f64> = precision.decode(matrix);
        let orbitals = Orbitals::of(MatRef::from_column_major_slice(&entries, SIDE, SIDE));
        levels.copy_from_slice(&precision.encode(&orbitals.levels));
        for (level, vector) in matrix.chunks_mut(row_words).enumerate() {
            vector.copy_from_slice(&precision.encode(orbitals.vectors.col_as_slice(level)));
        }
    });
    [levels, matrices]
}
