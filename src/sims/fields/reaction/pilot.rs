//! Finds how fast the reactions are, which decides the time step and the mesh.
//!
//! The reactions are followed without diffusion from a few of the starting states, and from mixtures of those, since
//! diffusion will mix them. Along the way the rates' Jacobian is taken by differences.

use glam::{DMat4, DVec3, DVec4};

use super::equations::{POSITION, TIME};
use super::formula::Program;

/// Besides each species' extremes, so many starting states are followed.
const REGULAR_STARTS: usize = 6;
const MIXTURES: [f64; 2] = [0.15, 0.5];
const STEPS: usize = 48;
/// A step is this fraction of the fastest reaction's time.
const STEP_FRACTION: f64 = 0.3;
/// A path is followed until a value is this many times its species' scale, or than 1. One that blows up ends there.
const MAX_GROWTH: f64 = 10.0;
/// The differences of the Jacobian, as a fraction of a species' scale.
const PERTURBATION: f64 = 1e-4;
/// A path's speed is this percentile of those along it, which leaves out a jump in a formula and a brief transient.
const PERCENTILE: usize = 85;
/// A forcing counts as at most this many times as fast as it is one unit of time later. That bounds the speed near a
/// singular moment, such as the start of `sqrt(t)`.
const MAX_PASSING_FREQUENCY: f64 = 1000.0;

/// The species at one place.
#[derive(Clone, Copy)]
pub struct Sample {
    /// In the file's units.
    pub position: DVec3,
    pub values: DVec4,
}

/// Speeds are inverse times.
#[derive(Clone, Copy, Default)]
pub struct Speeds {
    /// The largest magnitude of an eigenvalue of the Jacobian, or the frequency of a forcing if that is higher.
    pub fastest: f64,
    /// For each species, the magnitude of its rate's derivative by itself.
    pub own: DVec4,
}

pub struct Pilot {
    starts: Vec<Sample>,
    /// The largest starting magnitude of each species. One that starts at 0 throughout takes the others'.
    pub scales: DVec4,
}

impl Pilot {
    /// `samples` are the starting states at points all over the model.
    pub fn new(samples: &[Sample], species_count: usize) -> Self {
        let mut extremes: Vec<Sample> = Vec::new();
        for species in 0..species_count {
            let order = |a: &&Sample, b: &&Sample| a.values[species].total_cmp(&b.values[species]);
            extremes.extend(samples.iter().min_by(order).into_iter().chain(samples.iter().max_by(order)));
        }
        let mix = |&[low, high]: &[Sample; 2]| {
            MIXTURES.map(|share| Sample { values: low.values.lerp(high.values, share), ..high })
        };
        let mut starts: Vec<Sample> = extremes.as_chunks().0.iter().flat_map(mix).collect();
        starts.extend(extremes);
        starts.extend(samples.iter().step_by(samples.len().div_ceil(REGULAR_STARTS)));

        let largest = samples.iter().fold(DVec4::ZERO, |largest, sample| largest.max(sample.values.abs()));
        let fallback = if largest == DVec4::ZERO { 1.0 } else { largest.max_element() };
        Self { starts, scales: largest.map(|scale| if scale > 0.0 { scale } else { fallback }) }
    }

    pub fn speeds(&self, rates: &Program) -> Speeds {
        let fastest_of = |a: Speeds, b: Speeds| Speeds { fastest: a.fastest.max(b.fastest), own: a.own.max(b.own) };
        self.starts.iter().map(|&start| self.follow(rates, start)).fold(Speeds::default(), fastest_of)
    }

    fn follow(&self, rates: &Program, Sample { position, mut values }: Sample) -> Speeds {
        let mut scratch = Vec::new();
        let mut rate_at = |values: DVec4, time: f64| {
            let mut inputs = [0.0; TIME + 1];
            values.write_to_slice(&mut inputs);
            position.write_to_slice(&mut inputs[POSITION..]);
            inputs[TIME] = time;
            let mut outputs = rates.evaluate(&inputs, &mut scratch);
            DVec4::from_array(std::array::from_fn(|_| outputs.next().unwrap_or(0.0)))
        };

        let mut along = Vec::new();
        let mut time = 0.0;
        let mut step = 1e-3;
        for _ in 0..STEPS {
            let rate = rate_at(values, time);
            let column = |species: usize| {
                let nudge = PERTURBATION * self.scales[species];
                (rate_at(values + nudge * DVec4::AXES[species], time) - rate) / nudge
            };
            let [first, second, third, fourth] = [0, 1, 2, 3].map(column);
            let jacobian = DMat4::from_cols(first, second, third, fourth);
            let mut fastest = spectral_radius(jacobian);
            if rates.uses_input(TIME) {
                let [now, later] =
                    [time, time + 1.0].map(|from| forcing_frequency(|at| rate_at(values, from + at), step));
                fastest = fastest.max(now.min(MAX_PASSING_FREQUENCY * later.max(1.0)));
            }
            if !rate.is_finite()
                || !fastest.is_finite()
                || values.abs().cmpgt(MAX_GROWTH * self.scales.max(DVec4::ONE)).any()
            {
                break;
            }
            along.push(Speeds { fastest, own: DVec4::new(first.x, second.y, third.z, fourth.w).abs() });

            // Where nothing reacts yet, no species may move by more than a fraction of its scale in a step.
            let drift = (rate / self.scales.max(values.abs())).abs().max_element();
            step = STEP_FRACTION / fastest.max(drift);
            if !step.is_finite() {
                break;
            }
            values += step * rate_at(values + step / 2.0 * rate, time + step / 2.0);
            time += step;
        }

        let percentile = |speed: &dyn Fn(&Speeds) -> f64| {
            let mut sorted: Vec<f64> = along.iter().map(speed).collect();
            sorted.sort_by(f64::total_cmp);
            sorted.get(sorted.len() * PERCENTILE / 100).copied().unwrap_or(0.0)
        };
        let own = [0, 1, 2, 3].map(|species| percentile(&|speeds| speeds.own[species]));
        Speeds { fastest: percentile(&|speeds| speeds.fastest), own: DVec4::from_array(own) }
    }
}

/// The 256th root of the size of the matrix's 256th power, which tends to its spectral radius (Gelfand's formula).
fn spectral_radius(mut matrix: DMat4) -> f64 {
    const SQUARINGS: i32 = 8;
    let mut logarithm = 0.0;
    for squaring in 0..=SQUARINGS {
        let size: f64 = matrix.to_cols_array().iter().map(|entry| entry.abs()).sum();
        if size == 0.0 {
            return 0.0;
        }
        logarithm += libm::log(size) / 2f64.powi(squaring);
        matrix = (matrix / size) * (matrix / size);
    }
    libm::exp(logarithm)
}

/// How fast `rate` changes with the time from now, as an angular frequency. It is exact for a sine on any offset.
///
/// A rate that is flat for now, as one is before a pulse, is given the frequency 1 for want of anything to go by.
fn forcing_frequency(mut rate: impl FnMut(f64) -> DVec4, step: f64) -> f64 {
    let interval = 0.01 * step;
    let [first, second, third, fourth] = [0.0, 1.0, 2.0, 3.0].map(|index| rate(index * interval));
    let slope = (third - second).abs().max_element();
    let third_difference = (fourth - 3.0 * third + 3.0 * second - first).abs().max_element();
    let is_measurable = third_difference > 1e-13 * second.abs().max_element() && slope > 0.0;
    if is_measurable {
        (third_difference / slope).sqrt() / interval
    } else if slope > 0.0 {
        0.0
    } else {
        1.0
    }
}
