//! The solver on the CPU. Each sweep has a shader of its name in `shaders/multigrid/`.

use anyhow::{Result, bail, ensure};

use super::MAX_ITERATIONS;
use super::hierarchy::{Hierarchy, Level};
use crate::geometry::{Cancelled, Progress};
use crate::numerics::Threads;
use crate::numerics::sliced::{Slice, by_lane, dot, flush_to_zero, sweep};

/// The vectors of one level.
struct LevelVectors {
    shift: Vec<Slice>,
    /// The factor from a residual to the smoother's correction.
    relaxation: Vec<Slice>,
    openness: Vec<Slice>,
    rhs: Vec<Slice>,
    /// The estimate before the last smoothing.
    rough: Vec<Slice>,
    /// On the way down, what is handed to the next level. On the way up, the level's result.
    result: Vec<Slice>,
}

/// One thread's or one pool's workspace for solving with a [`Hierarchy`].
pub struct CpuSolver {
    threads: Threads,
    levels: Vec<LevelVectors>,
    direction: Vec<Slice>,
    image: Vec<Slice>,
    solution: Vec<Slice>,
}

/// A slice of `(S + L) x`.
#[inline(always)]
fn apply(level: &Level, shift: &[Slice], x: &[Slice], slice: usize) -> Slice {
    let inflow = level.matrix.inflow(slice, x);
    let [shift, x] = [shift[slice], x[slice]];
    by_lane(|lane| shift[lane] * x[lane] - inflow[lane])
}

fn ratio_or_zero(numerator: f32, denominator: f32) -> f32 {
    if denominator > 0.0 { numerator / denominator } else { 0.0 }
}

impl CpuSolver {
    pub fn new(hierarchy: &Hierarchy, threads: Threads) -> Self {
        let zeros = |level: &Level| vec![Slice::default(); level.diagonal.len()];
        let vectors = |level| LevelVectors {
            shift: zeros(level),
            relaxation: zeros(level),
            openness: zeros(level),
            rhs: zeros(level),
            rough: zeros(level),
            result: zeros(level),
        };
        let finest = &hierarchy.levels[0];
        Self {
            threads,
            levels: hierarchy.levels.iter().map(vectors).collect(),
            direction: zeros(finest),
            image: zeros(finest),
            solution: zeros(finest),
        }
    }

    /// The shift and the right-hand side, to be filled before each solve.
    pub fn inputs(&mut self) -> [&mut [Slice]; 2] {
        let finest = &mut self.levels[0];
        [&mut finest.shift, &mut finest.rhs]
    }

    pub fn solution(&self) -> &[Slice] {
        &self.solution
    }

    /// Solves until the error's energy norm is about `tolerance` of the solution's, and returns the iterations taken.
    pub fn solve(&mut self, hierarchy: &Hierarchy, tolerance: f64, progress: Progress) -> Result<usize> {
        let threads = self.threads;
        self.spread_shift(hierarchy);
        self.solution.fill(Slice::default());
        self.direction.fill(Slice::default());

        let mut first_energy = None;
        let mut previous_energy = f64::INFINITY;
        for iteration in 0..MAX_ITERATIONS {
            ensure!(progress(0.0), Cancelled);
            cycle(threads, &hierarchy.levels, &mut self.levels);
            let LevelVectors { shift, rhs: residual, result: preconditioned, .. } = &mut self.levels[0];
            let energy = dot(threads, residual, preconditioned);
            ensure!(energy.is_finite(), "the solver's values overflowed");
            if energy <= tolerance * tolerance * *first_energy.get_or_insert(energy) {
                return Ok(iteration);
            }

            let turn = (energy / previous_energy) as f32;
            previous_energy = energy;
            sweep(
                threads,
                &mut self.direction,
                #[inline(always)]
                |slice, old| by_lane(|lane| flush_to_zero(preconditioned[slice][lane] + turn * old[lane])),
            );
            let direction = &self.direction;
            sweep(
                threads,
                &mut self.image,
                #[inline(always)]
                |slice, _| apply(&hierarchy.levels[0], shift, direction, slice),
            );

            let curvature = dot(threads, direction, &self.image);
            if curvature <= 0.0 {
                return Ok(iteration);
            }
            let length = (energy / curvature) as f32;
            add_multiple(threads, &mut self.solution, length, direction);
            add_multiple(threads, residual, -length, &self.image);
        }
        bail!("the solver did not converge in {MAX_ITERATIONS} iterations")
    }

    /// Works out each level's coefficients, and from them the next level's shift.
    fn spread_shift(&mut self, hierarchy: &Hierarchy) {
        let threads = self.threads;
        for (index, level) in hierarchy.levels.iter().enumerate() {
            let (LevelVectors { shift, relaxation, openness, result, .. }, coarser) =
                self.levels[index..].split_first_mut().expect("the index is that of a level");
            sweep(
                threads,
                relaxation,
                #[inline(always)]
                |slice, _| by_lane(|lane| ratio_or_zero(1.0, shift[slice][lane] + level.damping[slice][lane])),
            );
            sweep(
                threads,
                openness,
                #[inline(always)]
                |slice, _| {
                    by_lane(|lane| {
                        ratio_or_zero(level.diagonal[slice][lane], shift[slice][lane] + level.diagonal[slice][lane])
                    })
                },
            );
            if let Some(next) = coarser.first_mut() {
                multiply(threads, result, [openness, shift]);
                sweep(
                    threads,
                    &mut next.shift,
                    #[inline(always)]
                    |slice, _| level.restriction.product(slice, result),
                );
            }
        }
    }
}

fn add_multiple(threads: Threads, sums: &mut [Slice], factor: f32, terms: &[Slice]) {
    sweep(
        threads,
        sums,
        #[inline(always)]
        |slice, old| by_lane(|lane| flush_to_zero(old[lane] + factor * terms[slice][lane])),
    );
}

fn multiply(threads: Threads, products: &mut [Slice], [a, b]: [&[Slice]; 2]) {
    sweep(
        threads,
        products,
        #[inline(always)]
        |slice, _| by_lane(|lane| flush_to_zero(a[slice][lane] * b[slice][lane])),
    );
}

/// One V-cycle from the first of `levels`: smooths, corrects from the coarser levels, and smooths again.
fn cycle(threads: Threads, levels: &[Level], vectors: &mut [LevelVectors]) {
    let ([level, coarser_levels @ ..], [own, coarser @ ..]) = (levels, vectors) else { return };
    let LevelVectors { shift, relaxation, openness, rhs, rough, result } = own;
    multiply(threads, rough, [relaxation, rhs]);

    if let Some(next) = coarser.first_mut() {
        sweep(
            threads,
            result,
            #[inline(always)]
            |slice, _| {
                let image = apply(level, shift, rough, slice);
                by_lane(|lane| flush_to_zero(openness[slice][lane] * (rhs[slice][lane] - image[lane])))
            },
        );
        sweep(
            threads,
            &mut next.rhs,
            #[inline(always)]
            |slice, _| level.restriction.product(slice, result),
        );
        cycle(threads, coarser_levels, coarser);
        sweep(
            threads,
            rough,
            #[inline(always)]
            |slice, old| {
                let correction = level.prolongation.product(slice, &coarser[0].result);
                by_lane(|lane| flush_to_zero(old[lane] + openness[slice][lane] * correction[lane]))
            },
        );
    }

    sweep(
        threads,
        result,
        #[inline(always)]
        |slice, _| {
            let image = apply(level, shift, rough, slice);
            by_lane(|lane| {
                flush_to_zero(rough[slice][lane] + relaxation[slice][lane] * (rhs[slice][lane] - image[lane]))
            })
        },
    );
}
