//! Nuclei on the CPU.

use std::sync::Arc;

use super::basis::{CHANNELS, Channel, MATRICES, NEUTRONS, PROTONS, SPECIES};
use super::functional::{Densities, energy_terms, mean_fields, radii};
use super::mixing::mix;
use super::model::Model;
use super::orbitals::{self, Orbitals};
use super::pairing::Filling;
use super::setup::Roster;
use super::state::{self, Outcome, Solutions, Status, count_running};
use crate::gpu::{Pending, Precision};
use crate::model::{Batch, Cancelled, Edit, Frame, Params, Report, State, Stepper, Task, pass};
use crate::numerics::Threads;

/// So many nuclei go through the stages together. Their matrices stay in the cache, and give many threads work.
const NUCLEI_PER_CHUNK: usize = 32;

pub struct CpuNuclei {
    roster: Arc<Roster>,
    threads: Threads,
    params: Params,
    model: Model,
    solutions: Solutions,
}

impl CpuNuclei {
    pub fn new(roster: Arc<Roster>, threads: Threads, state: &State, params: &Params) -> Self {
        let model = Model::new(params, Precision::Double);
        Self { roster, threads, params: params.clone(), model, solutions: Solutions::of(state) }
    }

    /// What an iteration finds for each of the `chosen` nuclei.
    fn iterate(&self, chosen: &[usize]) -> Vec<(Densities, Outcome)> {
        let Self { roster, threads, model, solutions, .. } = self;
        let fields = pass("fields", || {
            threads.map(chosen.iter(), |&nucleus| {
                mean_fields(&solutions.densities[nucleus], &roster.nuclides[nucleus], model)
            })
        });
        let matrices = pass("hamiltonian", || {
            threads.map(0..chosen.len() * MATRICES, |matrix| {
                let (place, species) = (matrix / MATRICES, matrix / CHANNELS % SPECIES);
                orbitals::hamiltonian(&fields[place][species], roster.basis(chosen[place]), Channel(matrix % CHANNELS))
            })
        });
        let solved = pass("eigensolve", || threads.map(matrices.into_iter(), |matrix| Orbitals::of(matrix.as_ref())));
        let fillings = pass("occupy", || {
            threads.map(solved.chunks(CHANNELS).enumerate(), |(index, channels)| {
                let (nuclide, species) = (&roster.nuclides[chosen[index / SPECIES]], index % SPECIES);
                Filling::new(channels, nuclide.counts[species], nuclide.gap(species))
            })
        });
        let found = pass("densities", || {
            threads.map(solved.chunks(CHANNELS).zip(&fillings).enumerate(), |(index, (channels, filling))| {
                orbitals::densities(channels, &filling.particles, roster.basis(chosen[index / SPECIES]))
            })
        });
        let by_nucleus = chosen.iter().zip(found.as_chunks().0).zip(fillings.as_chunks().0);
        pass("energy", || {
            threads.map(by_nucleus, |((&nucleus, found), fillings)| (*found, self.assess(nucleus, found, fillings)))
        })
    }

    fn assess(&self, nucleus: usize, found: &Densities, fillings: &[Filling; SPECIES]) -> Outcome {
        let nuclide = &self.roster.nuclides[nucleus];
        let terms = energy_terms(found, nuclide, &self.model);
        let pairing = fillings.each_ref().map(|filling| filling.pairing_energy);
        let sites = found.as_flattened().iter().zip(self.solutions.densities[nucleus].as_flattened());
        let changes = sites.map(|(found, given)| (found.density - given.density).abs());
        Outcome {
            terms,
            fermi_levels: fillings.each_ref().map(|filling| filling.fermi_level),
            pairing,
            radii: radii(found, nuclide),
            energy: terms.iter().sum::<f64>() + pairing[NEUTRONS] + pairing[PROTONS],
            change: changes.max_by(f64::total_cmp).unwrap_or_default(),
            iterations: self.solutions.outcomes[nucleus].iterations + 1.0,
            status: 0.0,
        }
        .judged(self.model.tolerance)
    }

    fn step(&mut self, goes_on: bool, task: &Task) -> Result<(), Cancelled> {
        let count = self.roster.nuclides.len();
        let chosen: Vec<usize> =
            (0..count).filter(|&nucleus| self.solutions.outcomes[nucleus].takes_part(goes_on)).collect();
        let mut results = Vec::with_capacity(chosen.len());
        for chunk in chosen.chunks(NUCLEI_PER_CHUNK) {
            task.check()?;
            results.extend(self.iterate(chunk));
        }

        let Solutions { step, precision, densities, outcomes, energies, histories } = &mut self.solutions;
        let each = outcomes.iter_mut().zip(energies).zip(densities.iter_mut().zip(histories));
        let taking_part = each.filter(|((outcome, _), _)| outcome.takes_part(goes_on)).zip(&results);
        let running = taking_part.filter(|(((outcome, _), _), _)| outcome.status() == Status::Running);
        let memory = self.model.memory as usize;
        pass("mix", || {
            self.threads.each(running, |(((outcome, energies), (densities, history)), (found, assessed))| {
                let earlier = outcome.iterations as usize;
                (*outcome, energies[earlier]) = (*assessed, assessed.energy);
                if outcome.status() == Status::Running {
                    mix(densities, found, history, earlier, memory);
                }
            })
        });
        (*step, *precision) = (*step + 1, Precision::Double);
        Ok(())
    }
}

impl Stepper for CpuNuclei {
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let (mut running, mut counts) = (count_running(&self.solutions.outcomes), Vec::new());
        for _ in 0..batch.fixed_steps(self.solutions.step, 1.0) {
            if (running == 0 && !batch.goes_on) || self.step(batch.goes_on, task).is_err() {
                break;
            }
            running = count_running(&self.solutions.outcomes);
            counts.push(running);
        }
        Pending::ready(state::report(self.solutions.step, running, &counts))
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
        let (places, fields) = match self.roster.cloud() {
            Some(cloud) => cloud.picture(&densities[0], self.params.cut_corner()),
            None => super::columns::picture(&self.roster.nuclides, outcomes),
        };
        self.roster.frame(places.into(), fields.into_iter().map(Into::into).collect())
    }
}
