//! One iteration on the CPU. It runs the stages in the order of the GPU's kernels.

use super::basis::Basis;
use super::fields::{AxialOutcome, MeanFields, found_multiplier, mean_fields, measure};
use super::orbitals::{self, Orbitals};
use super::pairing::Occupations;
use super::problem::{Densities, Problem};
use super::schedule::Schedule;
use super::state::Solutions;
use crate::gpu::Precision;
use crate::model::{Cancelled, Task, pass};
use crate::numerics::Threads;
use crate::sims::nuclei::functional::largest_change;
use crate::sims::nuclei::mixing::{HISTORY_SLOTS, Mixer};
use crate::sims::nuclei::model::Model;
use crate::sims::nuclei::nuclide::SPECIES_COUNT;
use crate::sims::nuclei::outcome::{Outcome, Status};

/// Linear mixing adds this fraction of the residual. The chart takes a few more iterations with 0.45.
pub const MIXING_FRACTION: f64 = 0.55;
/// This many solves go through the stages together. They give many threads work, and can soon be cancelled.
const SOLVES_PER_CHUNK: usize = 32;

/// What every iteration needs.
#[derive(Clone, Copy)]
pub struct Solver<'a> {
    pub basis: &'a Basis,
    pub model: &'a Model,
    pub threads: Threads,
}

/// The orbitals that some densities give, and how they are filled.
pub struct Spectrum {
    pub fields: MeanFields,
    /// The orbitals of each block, for the neutrons and then for the protons.
    pub orbitals: Vec<Orbitals>,
    pub occupations: Vec<Occupations>,
}

/// A slot that an iteration works on.
struct ActiveSlot {
    slot: usize,
    solve: usize,
    /// The densities that the iteration starts from.
    given: Densities,
}

impl Solver<'_> {
    /// The spectrum of each problem in the mean field of its densities.
    pub fn spectra(self, given: &[(&Problem, &Densities)]) -> Vec<Spectrum> {
        let Self { basis, model, threads } = self;
        let fields = pass("fields", || {
            threads.map(given.iter(), |(problem, densities)| mean_fields(basis, problem, densities, model))
        });
        let matrices = pass("hamiltonian", || {
            let by_species = fields.iter().flat_map(|fields| fields.species.iter().map(|own| (own, fields.lengths)));
            threads.map(by_species, |(own, lengths)| orbitals::hamiltonian(basis, own, lengths))
        });
        let orbitals = pass("eigensolve", || {
            let by_block = matrices.into_iter().flatten().zip(basis.blocks.iter().cycle());
            threads.map(by_block, |(matrix, block)| Orbitals::of(block, matrix))
        });
        let occupations = pass("occupy", || {
            threads.map(orbitals.chunks(basis.blocks.len()).enumerate(), |(index, blocks)| {
                let (problem, _) = given[index / SPECIES_COUNT];
                let species = index % SPECIES_COUNT;
                let energies: Vec<f64> = blocks.iter().flat_map(|block| &block.levels).copied().collect();
                Occupations::new(&energies, problem.counts[species], problem.pairing_forces[species])
            })
        });

        let mut orbitals = orbitals.into_iter();
        let mut occupations = occupations.into_iter();
        let spectrum = |fields| Spectrum {
            fields,
            orbitals: orbitals.by_ref().take(SPECIES_COUNT * basis.blocks.len()).collect(),
            occupations: occupations.by_ref().take(SPECIES_COUNT).collect(),
        };
        fields.into_iter().map(spectrum).collect()
    }

    /// Takes each problem from its `given` densities up to the mixing. Returns the new densities, and their outcomes.
    fn iterate(self, given: &[(&Problem, &Densities)]) -> Vec<(Densities, AxialOutcome)> {
        let Self { basis, model, threads } = self;
        let spectra = self.spectra(given);
        let sites = pass("densities", || {
            let by_species = spectra.iter().flat_map(|spectrum| {
                let blocks = spectrum.orbitals.chunks(basis.blocks.len());
                blocks.zip(&spectrum.occupations).map(|own| (own, spectrum.fields.lengths))
            });
            threads.map(by_species, |((blocks, occupations), lengths)| {
                orbitals::densities(basis, blocks, &occupations.levels, lengths)
            })
        });
        pass("energy", || {
            let by_problem = given.iter().zip(&spectra).zip(sites.chunks(SPECIES_COUNT));
            threads.map(by_problem, |((&(problem, given), spectrum), sites)| {
                let lengths = spectrum.fields.lengths;
                let mut found = Densities::new(sites.concat());
                found.set_multiplier(found_multiplier(basis, problem, given, &found, lengths));
                let mut outcome = measure(basis, problem, &found, &spectrum.occupations, lengths, model);
                outcome.base.change = largest_change(given.with_multiplier(), found.with_multiplier());
                (found, outcome)
            })
        })
    }

    /// Takes one iteration in every slot. If it is cancelled, nothing has changed.
    pub fn step(
        self,
        problems: &[Problem],
        schedule: Schedule,
        solutions: &mut Solutions,
        repeats_when_solved: bool,
        task: &Task,
    ) -> Result<(), Cancelled> {
        let solves = (0..schedule.slots).map(|slot| (slot, schedule.solve_in(slot, &solutions.outcomes)));
        let active = solves.filter(|&(_, solve)| solutions.outcomes[solve].base.is_active(repeats_when_solved));
        let active = self.threads.map(active, |(slot, solve)| {
            let is_new = solutions.outcomes[solve].base.iterations == 0.0;
            let given = if is_new {
                problems[solve].initial_densities(&self.basis.grid)
            } else {
                solutions.densities[slot].clone()
            };
            ActiveSlot { slot, solve, given }
        });

        let mut results = Vec::with_capacity(active.len());
        for chunk in active.chunks(SOLVES_PER_CHUNK) {
            task.check()?;
            results
                .extend(self.iterate(&Vec::from_iter(chunk.iter().map(|slot| (&problems[slot.solve], &slot.given)))));
        }

        pass("mix", || self.record_and_mix(problems, solutions, active.into_iter().zip(results)));
        solutions.step += 1;
        solutions.precision = Precision::Double;
        Ok(())
    }

    /// Stores the outcomes of the solves that were running, and mixes the densities of those that still are.
    fn record_and_mix(
        self,
        problems: &[Problem],
        solutions: &mut Solutions,
        results: impl Iterator<Item = (ActiveSlot, (Densities, AxialOutcome))>,
    ) {
        let Solutions { outcomes, densities, histories, .. } = solutions;
        let mut mixes: Vec<Option<(Mixer, Densities, usize)>> = densities.iter().map(|_| None).collect();
        for (ActiveSlot { slot, solve, given }, (found, outcome)) in results {
            let before = outcomes[solve].base;
            if before.status() != Status::Running {
                continue;
            }
            let base = Outcome { iterations: before.iterations + 1.0, ..outcome.base };
            outcomes[solve] = AxialOutcome { base: base.with_status(self.model.tolerance), ..outcome };
            densities[slot] = given;
            if outcomes[solve].base.status() == Status::Running {
                let descends = problems[solve].descends(before.iterations as usize);
                let mixer = Mixer { fraction: MIXING_FRACTION, history_length: HISTORY_SLOTS, descends };
                mixes[slot] = Some((mixer, found, before.iterations as usize));
            }
        }

        let histories = histories.chunks_mut(HISTORY_SLOTS * Densities::site_count(&self.basis.grid));
        let slots = mixes.into_iter().zip(densities.iter_mut().zip(histories));
        self.threads.each(slots.filter_map(|(mix, slot)| Some((mix?, slot))), |(mix, (densities, history))| {
            let (mixer, found, iteration) = mix;
            mixer.mix(&mut densities.0, &found.0, history, iteration);
        });
    }

    /// Iterates one `problem` until it has finished.
    pub fn solve(self, problem: Problem, task: &Task) -> Result<AxialOutcome, Cancelled> {
        let schedule = Schedule { solves: 1, slots: 1, starts: 1 };
        let mut solutions = Solutions::initial(&[problem], schedule.slots, &self.basis.grid);
        while schedule.count_running(&solutions.outcomes) > 0 {
            self.step(&[problem], schedule, &mut solutions, false, task)?;
        }
        Ok(solutions.outcomes[0])
    }
}
