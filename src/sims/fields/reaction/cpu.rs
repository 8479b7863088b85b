//! A reaction step on the CPU, with the formulas evaluated for a batch of vertices at a time.

use std::sync::Arc;

use anyhow::Result;

use super::equations::{POSITION, TIME};
use super::formula::{BatchEvaluator, LANES, Lanes, Program};
use super::integrator::{Integrator, Interval};
use super::layout::MAX_SPECIES;
use super::scheme::{Rates, ReactionScheme};
use crate::model::{Params, Task, pass};
use crate::numerics::Threads;
use crate::numerics::simd::with_widest_simd;
use crate::sims::fields::diffusion::CpuDiffusion;
use crate::sims::fields::evolving::{CpuScheme, FieldData, Steps};

const VERTICES_PER_CHUNK: usize = 32 * LANES;

pub struct CpuStep {
    scheme: Arc<ReactionScheme>,
    solver: CpuDiffusion,
    threads: Threads,
    rates: Option<Rates>,
}

impl CpuStep {
    pub fn new(scheme: Arc<ReactionScheme>, threads: Threads) -> Self {
        Self { solver: CpuDiffusion::new(&scheme.diffusion, threads), scheme, threads, rates: None }
    }
}

/// What every chunk of one part of a step shares.
struct Part<'a> {
    scheme: &'a ReactionScheme,
    rates: &'a Program,
    interval: Interval,
    /// The diffusion's solution, a block for each species.
    increments: &'a [f32],
    gains: [f32; MAX_SPECIES],
}

/// Fills the lanes past `count` with the first, so that they compute nothing that a real vertex does not.
#[inline(always)]
fn pad(lanes: &mut Lanes, count: usize) {
    let first = lanes[0];
    lanes[count..].fill(first);
}

impl Part<'_> {
    /// Adds the increments to the vertices from `first` on, whose values `species` has, and lets them react.
    #[inline(always)]
    fn advance(&self, first: usize, species: &mut [&mut [f32]]) {
        let stride = self.increments.len() / species.len();
        let uses_positions = (POSITION..TIME).any(|input| self.rates.uses_input(input));
        let mut integrator = Integrator::new(BatchEvaluator::new(self.rates));
        for start in (0..species[0].len()).step_by(LANES) {
            let count = LANES.min(species[0].len() - start);
            for (index, (values, lanes)) in species.iter().zip(&mut integrator.values).enumerate() {
                let increments = &self.increments[index * stride + first + start..][..count];
                for ((lane, value), increment) in lanes.iter_mut().zip(&values[start..]).zip(increments) {
                    *lane = value + self.gains[index] * increment;
                }
                pad(lanes, count);
            }
            for (axis, lanes) in integrator.positions().iter_mut().enumerate().filter(|_| uses_positions) {
                for (lane, position) in lanes.iter_mut().zip(&self.scheme.positions[first + start..]) {
                    *lane = position[axis] as f32;
                }
                pad(lanes, count);
            }

            integrator.advance(&self.interval);
            for (values, lanes) in species.iter_mut().zip(&integrator.values) {
                values[start..][..count].copy_from_slice(&lanes[..count]);
            }
        }
    }

    fn react(&self, field: &mut FieldData, threads: Threads) {
        let vertices = self.scheme.positions.len();
        let mut chunks: Vec<Vec<&mut [f32]>> = (0..vertices.div_ceil(VERTICES_PER_CHUNK)).map(|_| Vec::new()).collect();
        for block in field.values.as_flattened_mut().chunks_mut(self.increments.len() / self.interval.species_count) {
            for (species, values) in chunks.iter_mut().zip(block[..vertices].chunks_mut(VERTICES_PER_CHUNK)) {
                species.push(values);
            }
        }
        threads.each(chunks.into_iter().enumerate(), |(chunk, mut species)| {
            with_widest_simd(
                #[inline(always)]
                || self.advance(chunk * VERTICES_PER_CHUNK, &mut species),
            );
        });
    }
}

impl CpuScheme for CpuStep {
    fn step(&mut self, field: &mut FieldData, step: Steps, params: &Params, task: &Task) -> Result<()> {
        let scheme = &*self.scheme;
        let rates = match self.rates.take().filter(|rates| rates.are_of(params)) {
            Some(rates) => self.rates.insert(rates),
            None => self.rates.insert(scheme.rates(params)?),
        };
        let parts = scheme.parts(step, rates);
        for index in 0..parts.count {
            // Once a part has changed the field, the step can no longer be cancelled.
            let task = if index == 0 { task } else { &Task::default() };
            let increments = self.solver.increment(&scheme.diffusion, parts.level, field, task)?.as_flattened();
            let interval = scheme.interval(step.start_time + index as f64 * parts.length, parts.length);
            let part = Part { scheme, rates: &rates.program, interval, increments, gains: parts.gains };
            pass("react", || part.react(field, self.threads));
        }
        Ok(())
    }
}
