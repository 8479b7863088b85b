//! The part of a run that never changes: which nuclei are solved, their basis, and what is known of each beforehand.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::Zeroable;
use rayon::prelude::*;

use super::basis::{Basis, level_count};
use super::description;
use super::iteration::Solver;
use super::pairing::PairingForce;
use super::problem::{Problem, oscillator_length};
use super::schedule::{Schedule, max_slots, starting_shapes};
use super::strength::pairing_forces;
use crate::gpu::Precision;
use crate::model::{Cancelled, Params, RunDescription, Surface, Task, usage};
use crate::numerics::Threads;
use crate::sims::nuclei::columns;
use crate::sims::nuclei::model::Model;
use crate::sims::nuclei::nuclide::{MEASURED_COUNT, Nuclide, SPECIES_COUNT};
use crate::sims::nuclei::outcome::Status;
use crate::sims::nuclei::params::{BASIS, BasisShape, CONSTRAINT, PAIRING, SHELLS};
use crate::sims::nuclei::spherical::truncation::truncation_loss;

/// Every batch reports on all solves. With more nuclei than this, that would cost more than a GPU's step.
const MAX_NUCLEI: usize = 20_000;

/// What a nucleus's sphere tells of it.
#[derive(Clone, Copy)]
pub struct SphereFigures {
    pairing_forces: [PairingForce; SPECIES_COUNT],
    /// The binding in MeV that the sphere loses in this basis, or NaN if it could not be solved.
    pub basis_correction: f64,
    /// Whether the force lets the sphere collapse. A truncated basis can stop that, at a density which means nothing.
    pub collapses: bool,
}

/// Deformed nuclei that are solved together.
pub struct DeformedSet {
    pub nuclides: Vec<Nuclide>,
    /// An entry for each nuclide.
    pub spheres: Vec<SphereFigures>,
    pub shells: usize,
    pub basis: Basis,
    /// The functional that `spheres` hold for, with the tolerance of `f64`.
    pub model: Model,
    pub description: RunDescription,
    /// For the chart, the magic numbers' lines on its floor. Otherwise the first nucleus is shown.
    pub chart_floor: Option<Arc<Surface>>,
}

impl DeformedSet {
    /// The `nuclides` of a chart repeat after [`MEASURED_COUNT`]. Otherwise they are copies of one.
    pub fn new(nuclides: Vec<Nuclide>, is_chart: bool, params: &Params, task: &Task) -> Result<Self> {
        let shells = params.get(SHELLS);
        if nuclides.len() > MAX_NUCLEI {
            return Err(usage(format!(
                "size {} is too large: a run takes at most {MAX_NUCLEI} deformed nuclei",
                nuclides.len()
            )));
        }
        check_shells(&nuclides, shells)?;
        let model = Model::for_deformed(params, Precision::Double);

        task.begin("solving the nuclei as spheres")?;
        let distinct = &nuclides[..if is_chart { nuclides.len().min(MEASURED_COUNT) } else { 1 }];
        let counter = task.counter(distinct.len());
        let figures_of = |nuclide| {
            counter.count_one()?;
            let loss = truncation_loss(nuclide, oscillator_length(nuclide), shells, &model);
            let pairing_forces = pairing_forces(nuclide, &model);
            Ok(SphereFigures {
                pairing_forces,
                basis_correction: loss.unwrap_or(f64::NAN),
                collapses: loss == Err(Status::Diverged),
            })
        };
        let spheres: Vec<SphereFigures> = distinct.par_iter().map(figures_of).collect::<Result<_, Cancelled>>()?;

        let describe = if is_chart { description::of_chart } else { description::of_nucleus };
        Ok(Self {
            spheres: spheres.into_iter().cycle().take(nuclides.len()).collect(),
            basis: Basis::new(shells)?,
            description: describe(&nuclides, params),
            chart_floor: is_chart.then(|| Arc::new(columns::floor_lines())),
            nuclides,
            shells,
            model,
        })
    }

    pub fn is_chart(&self) -> bool {
        self.chart_floor.is_some()
    }

    /// A solver that keeps to the calling thread.
    pub fn solver(&self) -> Solver<'_> {
        Solver { basis: &self.basis, model: &self.model, threads: Threads::One }
    }

    /// The schedule of a run in which each nucleus has so many `starts`.
    pub fn schedule(&self, starts: usize) -> Schedule {
        let solves = self.nuclides.len() * starts;
        Schedule { solves, slots: solves.min(max_slots(self.shells)), starts }
    }

    /// The solve of one `nucleus` that starts from the deformation `start`.
    pub fn problem(&self, nucleus: usize, start: f64, params: &Params) -> Problem {
        let nuclide = &self.nuclides[nucleus];
        let has_pairing = params.get(PAIRING);
        // A paired sphere feels no force towards either shape, and only the grid's rounding would pick one, slowly.
        let stays_spherical = start == 0.0 && has_pairing;
        Problem {
            counts: nuclide.counts.map(f64::from),
            pairing_forces: if has_pairing { self.spheres[nucleus].pairing_forces } else { Zeroable::zeroed() },
            kinetic_coefficient: nuclide.kinetic_coefficient(),
            oscillator_length: oscillator_length(nuclide),
            start_radius: nuclide.rough_radius(),
            start_deformation: start,
            is_constrained: (params.get(CONSTRAINT).is_some() || stays_spherical).into(),
            stretches_basis: (params.get(BASIS) == BasisShape::Auto).into(),
        }
    }

    /// Every solve of a run with `params`, and their schedule.
    pub fn problems(&self, params: &Params) -> (Vec<Problem>, Schedule) {
        let starts = starting_shapes(params);
        let of_nucleus = |nucleus| starts.iter().map(move |&start| self.problem(nucleus, start, params));
        ((0..self.nuclides.len()).flat_map(of_nucleus).collect(), self.schedule(starts.len()))
    }
}

/// Fails unless the basis has two whole shells above those that the `nuclides` fill.
fn check_shells(nuclides: &[Nuclide], shells: usize) -> Result<()> {
    let shells_needed = |nuclide: &Nuclide| {
        let holds_all =
            |&shells: &usize| nuclide.counts.iter().all(|&count| 2 * level_count(shells - 2) >= count as usize);
        (2..).find(holds_all).unwrap_or(usize::MAX)
    };
    match nuclides.iter().max_by_key(|nuclide| shells_needed(nuclide)) {
        Some(largest) if shells_needed(largest) > shells => Err(usage(format!(
            "{shells} shells are too few for {}: set shells to at least {}",
            largest.name,
            shells_needed(largest)
        ))),
        _ => Ok(()),
    }
}
