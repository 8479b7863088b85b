//! The serial and parallel backends. They run the stages of an iteration in the order of the GPU's kernels.

use std::sync::Arc;

use super::basis::{CHANNEL_COUNT, Channel, MATRICES_PER_NUCLEUS};
use super::fields::{Densities, energy_terms, mean_fields, mix, radii};
use super::nuclide_set::NuclideSet;
use super::occupations::Occupations;
use super::orbitals::{self, Orbitals};
use super::state::Solutions;
use crate::gpu::{Pending, Precision};
use crate::model::{Batch, Cancelled, Edit, Frame, Params, Report, State, Stepper, Task, pass};
use crate::numerics::Threads;
use crate::sims::nuclei::columns;
use crate::sims::nuclei::functional::largest_change;
use crate::sims::nuclei::model::Model;
use crate::sims::nuclei::nuclide::{NEUTRONS, PROTONS, SPECIES_COUNT};
use crate::sims::nuclei::outcome::{self, Outcome, Status, count_running};

/// This many nuclei go through the stages together. Their matrices stay in the cache, and give many threads work.
const NUCLEI_PER_CHUNK: usize = 32;

pub struct CpuStepper {
    set: Arc<NuclideSet>,
    threads: Threads,
    params: Params,
    model: Model,
    solutions: Solutions,
}

impl CpuStepper {
    pub fn new(set: Arc<NuclideSet>, threads: Threads, state: &State, params: &Params) -> Self {
        let model = Model::new(params, Precision::Double);
        Self { set, threads, params: params.clone(), model, solutions: Solutions::of(state) }
    }

    /// Takes the `active` nuclei through one iteration, up to the mixing. Returns their new densities and outcomes.
    fn iterate(&self, active: &[usize]) -> Vec<(Densities, Outcome)> {
        let Self { set, threads, model, solutions, .. } = self;
        let fields = pass("fields", || {
            threads.map(active.iter(), |&nucleus| {
                mean_fields(&solutions.densities[nucleus], &set.nuclides[nucleus], model)
            })
        });
        let matrices = pass("hamiltonian", || {
            threads.map(0..active.len() * MATRICES_PER_NUCLEUS, |matrix| {
                let index = matrix / MATRICES_PER_NUCLEUS;
                let species = matrix / CHANNEL_COUNT % SPECIES_COUNT;
                let channel = Channel(matrix % CHANNEL_COUNT);
                orbitals::hamiltonian(&fields[index][species], set.basis(active[index]), channel)
            })
        });
        let orbitals = pass("eigensolve", || threads.map(matrices.into_iter(), |matrix| Orbitals::of(matrix.as_ref())));

        let occupations = pass("occupy", || {
            threads.map(orbitals.chunks(CHANNEL_COUNT).enumerate(), |(index, channels)| {
                let nuclide = &set.nuclides[active[index / SPECIES_COUNT]];
                let species = index % SPECIES_COUNT;
                Occupations::new(channels, nuclide.counts[species], nuclide.pairing_gap(species))
            })
        });
        let found = pass("densities", || {
            threads.map(
                orbitals.chunks(CHANNEL_COUNT).zip(&occupations).enumerate(),
                |(index, (channels, occupations))| {
                    orbitals::densities(channels, &occupations.particles, set.basis(active[index / SPECIES_COUNT]))
                },
            )
        });

        let by_nucleus = active.iter().zip(found.as_chunks().0).zip(occupations.as_chunks().0);
        pass("energy", || {
            threads.map(by_nucleus, |((&nucleus, found), occupations)| {
                (*found, self.outcome_of(nucleus, found, occupations))
            })
        })
    }

    /// The energy, the radii and the status of a nucleus whose iteration has `found` these densities.
    fn outcome_of(&self, nucleus: usize, found: &Densities, occupations: &[Occupations; SPECIES_COUNT]) -> Outcome {
        let nuclide = &self.set.nuclides[nucleus];
        let terms = energy_terms(found, nuclide, &self.model);
        let pairing = occupations.each_ref().map(|species| species.pairing_energy);
        Outcome {
            terms,
            fermi_levels: occupations.each_ref().map(|species| species.fermi_level),
            pairing,
            radii: radii(found, nuclide),
            energy: terms.iter().sum::<f64>() + pairing[NEUTRONS] + pairing[PROTONS],
            change: largest_change(self.solutions.densities[nucleus].as_flattened(), found.as_flattened()),
            iterations: self.solutions.outcomes[nucleus].iterations + 1.0,
            status: 0.0,
        }
        .with_status(self.model.tolerance)
    }

    /// Takes one iteration. If it is cancelled, nothing has changed.
    fn step(&mut self, repeats_when_solved: bool, task: &Task) -> Result<(), Cancelled> {
        let count = self.set.nuclides.len();
        let active: Vec<usize> =
            (0..count).filter(|&nucleus| self.solutions.outcomes[nucleus].is_active(repeats_when_solved)).collect();
        let mut results = Vec::with_capacity(active.len());
        for chunk in active.chunks(NUCLEI_PER_CHUNK) {
            task.check()?;
            results.extend(self.iterate(chunk));
        }

        pass("mix", || self.record_and_mix(&results, repeats_when_solved));
        self.solutions.step += 1;
        self.solutions.precision = Precision::Double;
        Ok(())
    }

    /// Stores the outcomes of the running nuclei, and mixes their densities.
    /// `results` has an entry for each active one.
    fn record_and_mix(&mut self, results: &[(Densities, Outcome)], repeats_when_solved: bool) {
        let Solutions { densities, outcomes, energies, histories, .. } = &mut self.solutions;
        let nuclei = outcomes.iter_mut().zip(energies).zip(densities.iter_mut().zip(histories));
        let active = nuclei.filter(|((outcome, _), _)| outcome.is_active(repeats_when_solved)).zip(results);
        let running = active.filter(|(((outcome, _), _), _)| outcome.status() == Status::Running);

        self.threads.each(running, |(((outcome, energies), (densities, history)), (found, new_outcome))| {
            let iteration = outcome.iterations as usize;
            *outcome = *new_outcome;
            energies[iteration] = new_outcome.energy;
            if outcome.status() == Status::Running {
                mix(densities, found, history, iteration, &self.model);
            }
        });
    }
}

impl Stepper for CpuStepper {
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let mut running = count_running(&self.solutions.outcomes);
        let mut counts = Vec::new();
        for _ in 0..batch.fixed_steps(self.solutions.step, 1.0) {
            if (running == 0 && !batch.repeats_when_solved) || self.step(batch.repeats_when_solved, task).is_err() {
                break;
            }
            running = count_running(&self.solutions.outcomes);
            counts.push(running);
        }
        Pending::ready(outcome::report(self.solutions.step, running, &counts))
    }

    fn apply(&mut self, edit: &Edit) {
        if let Edit::Params(params) = edit {
            self.params = params.clone();
        }
    }

    fn state(&mut self) -> Pending<State> {
        Pending::ready(self.solutions.pack())
    }

    fn frame(&mut self) -> Frame {
        let Solutions { densities, outcomes, .. } = &self.solutions;
        let (points, fields) = match self.set.cloud() {
            Some(cloud) => cloud.points_and_fields(&densities[0]),
            None => columns::tops_and_fields(&self.set.nuclides, outcomes),
        };
        self.set.frame(points.into(), fields.into_iter().map(Into::into).collect(), self.params.cut_corner())
    }
}
