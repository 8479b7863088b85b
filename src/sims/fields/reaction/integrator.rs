//! Lets the species react for one step at each vertex. `reaction/react.wgsl` does the same on the GPU.
//!
//! The method is Shu and Osher's Runge-Kutta of third order. Heun's method of second order, which uses the same stages,
//! estimates its error. Each vertex halves and doubles its own substep by that, so a stiff spot costs only there.

use super::equations::{POSITION, TIME};
use super::formula::{BatchEvaluator, LANES, Lanes};
use super::layout::MAX_SPECIES;

/// A step has this many of the shortest substep.
pub const TICKS: u32 = 1024;
/// The error that a substep may make, as a fraction of the species' value plus its floor.
pub const TOLERANCE: f32 = 1e-3;
/// A substep is doubled after an error under this fraction of the tolerance.
pub const EASY_ERROR: f32 = 0.1;
/// The shortest substep is taken up to this many times the tolerance, as at a jump in a formula. Past that, the
/// vertex has blown up.
pub const MAX_FORCED_ERROR: f32 = 100.0;
/// A value under this fraction of its species' floor becomes 0, so that its square is never denormal.
pub const NEGLIGIBLE: f32 = 1e-16;

type Species = [Lanes; MAX_SPECIES];

/// One step of reaction, the same for every vertex.
#[derive(Clone, Copy)]
pub struct Interval {
    pub start: f32,
    pub length: f32,
    /// For each species, the magnitude under which its error no longer counts relative to its value.
    pub floors: [f32; MAX_SPECIES],
    pub species_count: usize,
}

/// The working space of one batch of vertices.
pub struct Integrator<'a> {
    evaluator: BatchEvaluator<'a>,
    /// The inputs of the rates. The caller fills in the positions.
    inputs: [Lanes; TIME + 1],
    pub values: Species,
    stages: [Species; 3],
    proposed: Species,
}

impl<'a> Integrator<'a> {
    pub fn new(evaluator: BatchEvaluator<'a>) -> Self {
        let zeros = [[0.0; LANES]; MAX_SPECIES];
        Self { evaluator, inputs: [[0.0; LANES]; TIME + 1], values: zeros, stages: [zeros; 3], proposed: zeros }
    }

    pub fn positions(&mut self) -> &mut [Lanes] {
        &mut self.inputs[POSITION..TIME]
    }

    /// Advances `values` over `interval`.
    #[inline(always)]
    pub fn advance(&mut self, interval: &Interval) {
        let errors = self.propose(interval, &[interval.start; LANES], &[interval.length; LANES]);
        if errors.iter().fold(true, |all_good, error| all_good & (*error <= 1.0)) {
            self.values[..interval.species_count].copy_from_slice(&self.proposed[..interval.species_count]);
        } else {
            self.advance_in_substeps(interval, errors);
        }
    }

    /// Goes on from a proposal of the whole step, which made `errors`. Lanes that have finished take substeps of no
    /// length.
    #[inline(always)]
    fn advance_in_substeps(&mut self, interval: &Interval, mut errors: Lanes) {
        let tick = interval.length / TICKS as f32;
        let mut done = [0u32; LANES];
        let mut ticks = [TICKS; LANES];
        loop {
            let mut is_taken = [false; LANES];
            let mut has_failed = [false; LANES];
            for lane in 0..LANES {
                let is_running = done[lane] < TICKS;
                let is_shortest = ticks[lane] == 1;
                let is_good = errors[lane] <= if is_shortest { MAX_FORCED_ERROR } else { 1.0 };
                is_taken[lane] = is_running & is_good;
                has_failed[lane] = is_running & is_shortest & !is_good;
                done[lane] =
                    if has_failed[lane] { TICKS } else { done[lane] + u32::from(is_taken[lane]) * ticks[lane] };

                let can_double = (errors[lane] < EASY_ERROR) & (done[lane] & ticks[lane] == 0) & (done[lane] < TICKS);
                let if_taken = if can_double { 2 * ticks[lane] } else { ticks[lane] };
                ticks[lane] = if is_good { if_taken } else { (ticks[lane] / 2).max(1) };
            }
            for (values, proposed) in self.values.iter_mut().zip(&self.proposed).take(interval.species_count) {
                for lane in 0..LANES {
                    let kept = if is_taken[lane] { proposed[lane] } else { values[lane] };
                    values[lane] = if has_failed[lane] { f32::NAN } else { kept };
                }
            }
            if done.iter().fold(TICKS, |least, done| least.min(*done)) == TICKS {
                return;
            }

            let mut starts = [0.0; LANES];
            let mut lengths = [0.0; LANES];
            for lane in 0..LANES {
                starts[lane] = interval.start + tick * done[lane] as i32 as f32;
                lengths[lane] = if done[lane] < TICKS { tick * ticks[lane] as i32 as f32 } else { 0.0 };
            }
            errors = self.propose(interval, &starts, &lengths);
        }
    }

    /// Fills `proposed` with the end of a substep, and returns each lane's error over the tolerance.
    #[inline(always)]
    fn propose(&mut self, interval: &Interval, starts: &Lanes, lengths: &Lanes) -> Lanes {
        let species = 0..interval.species_count;
        // Each stage's time is this fraction of the substep.
        for (stage, time) in [0.0, 1.0, 0.5].into_iter().enumerate() {
            for index in species.clone() {
                let [first, second, _] = self.stages.each_ref().map(|stage| &stage[index]);
                for lane in 0..LANES {
                    let slope = match stage {
                        0 => 0.0,
                        1 => first[lane],
                        _ => 0.25 * (first[lane] + second[lane]),
                    };
                    self.inputs[index][lane] = self.values[index][lane] + lengths[lane] * slope;
                }
            }
            for lane in 0..LANES {
                self.inputs[TIME][lane] = starts[lane] + time * lengths[lane];
            }
            self.evaluator.evaluate(&self.inputs, &mut self.stages[stage]);
        }

        let mut errors = [0.0; LANES];
        for index in species {
            let [first, second, third] = self.stages.each_ref().map(|stage| &stage[index]);
            let floor = interval.floors[index];
            for lane in 0..LANES {
                let before = self.values[index][lane];
                let ends = first[lane] + second[lane];
                let after = before + lengths[lane] * (1.0 / 6.0) * (ends + 4.0 * third[lane]);
                let error = lengths[lane] * (1.0 / 3.0) * (2.0 * third[lane] - ends);
                errors[lane] += error.abs() / (TOLERANCE * (before.abs() + floor));
                self.proposed[index][lane] = if after.abs() < NEGLIGIBLE * floor { 0.0 } else { after };
            }
        }
        errors
    }
}
