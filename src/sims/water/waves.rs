//! The wave maker: the wall at x = 0 moves as a piston, and a beach at the far end damps what reaches it.
//! `water/tick.wgsl` moves the piston on the GPU, and `water/force.wgsl` has the beach.

use std::f64::consts::TAU;

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use libm::{cosf, cosh, sinf, sinh, tanh};

use super::clock::{phase_per_tick, phase_to_radians};
use super::lattice::{Lattice, Resolution};
use super::layout::Waves;
use crate::model::{InputReport, format_number};
use crate::numerics::roots::bisect;

/// The piston comes up to its full stroke over this many periods.
const RAMP_PERIODS: f64 = 1.5;
/// The damping at the far wall, over the waves' angular frequency. It grows as the square of the way along the beach.
const BEACH_DAMPING: f64 = 2.5;
/// The beach takes at most this fraction of the tank, unless the layout gives its length.
const MAX_BEACH_FRACTION: f64 = 0.5;
/// A wave breaks at this height over its length, times `tanh(k d)` (Miche 1944).
const BREAKING_STEEPNESS: f64 = 0.142;
/// A wave is resolved by this many spacings from trough to crest.
const ADVISED_SPACINGS: f64 = 4.0;
/// The piston may sweep at most this fraction of the tank.
const MAX_STROKE_FRACTION: f64 = 0.25;

/// `water/types.wgsl` declares the same layout. With no waves, all is zero.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct WaveMaker {
    /// The x about which the piston swings, which leaves room for its backward stroke.
    pub rest: f32,
    /// Half the stroke.
    pub amplitude: f32,
    pub angular_frequency: f32,
    pub phase_per_tick: f32,
    pub ramp_seconds: f32,
    /// The x at which the beach begins.
    pub beach_start: f32,
    /// The rate of damping per second, over the square of the distance along the beach.
    pub beach_damping: f32,
    pub padding: u32,
}

/// What a wave maker is built for.
pub struct Flume<'a> {
    pub lattice: &'a Lattice,
    pub resolution: Resolution,
    /// The depth of the water at the piston, in metres.
    pub depth: f64,
    pub gravity: f64,
}

/// The wavenumber of linear waves, from `omega² = g k tanh(k d)`.
pub fn wavenumber(period: f64, depth: f64, gravity: f64) -> f64 {
    let deep = (TAU / period).powi(2) / gravity;
    let [k, _] = bisect([deep, deep / tanh(deep * depth)], 60, f64::midpoint, |k| k * tanh(k * depth) > deep);
    k
}

impl WaveMaker {
    pub fn new(waves: &Waves, flume: &Flume, report: &mut InputReport) -> Result<Self> {
        let &Flume { lattice, resolution, depth, gravity } = flume;
        ensure!(depth > 0.0, "the waves need water on the floor at x = 0, where the piston is");
        ensure!(gravity > 0.0, "the waves need gravity");
        let k = wavenumber(waves.period, depth, gravity);
        let wavelength = TAU / k;
        let max_height = BREAKING_STEEPNESS * wavelength * tanh(k * depth);
        ensure!(
            waves.height <= max_height,
            "waves of this period break at a height of {} m in water {} m deep; lower their height or lengthen their period",
            format_number(max_height),
            format_number(depth)
        );
        let tank_size = lattice.tank_size().as_dvec3();
        ensure!(depth + waves.height / 2.0 < tank_size.y, "the waves' crests would hit the lid; raise tank_height");

        // Biesel's ratio of height to stroke. It is 2 in deep water, where the formula would overflow.
        let twice_kd = (2.0 * k * depth).min(40.0);
        let stroke = waves.height * (sinh(twice_kd) + twice_kd) / (2.0 * (cosh(twice_kd) - 1.0));
        let [stroke_text, wavelength_text] = [stroke, wavelength].map(format_number);
        ensure!(
            stroke < MAX_STROKE_FRACTION * tank_size.x,
            "the waves need a stroke of {stroke_text} m; raise tank_length"
        );
        let rest = (stroke / 2.0 / lattice.spacing).ceil() * lattice.spacing;

        let beach = waves.beach.unwrap_or(wavelength.min(MAX_BEACH_FRACTION * tank_size.x));
        ensure!(beach < tank_size.x - 2.0 * rest, "the waves' beach is too long for the tank");
        report.notes.push(format!(
            "the waves are {wavelength_text} m long; the piston swings {stroke_text} m about x = {} m, \
             and the beach begins at x = {} m",
            format_number(rest),
            format_number(tank_size.x - beach)
        ));
        if waves.beach.is_none() && beach < wavelength {
            report.warnings.push(format!(
                "the tank has no room for a beach as long as the waves, {wavelength_text} m, so they will reflect; \
                 a tank_length of {} m would do",
                format_number((wavelength / MAX_BEACH_FRACTION * 10.0).ceil() / 10.0)
            ));
        }
        if waves.height < ADVISED_SPACINGS / 2.0 * lattice.spacing {
            let finer = resolution.refined(ADVISED_SPACINGS * lattice.spacing / waves.height);
            report
                .warnings
                .push(format!("the waves are under two spacings high, and will fade; {finer} would resolve them"));
        }

        let angular_frequency = TAU / waves.period;
        Ok(Self {
            rest: rest as f32,
            amplitude: (stroke / 2.0) as f32,
            angular_frequency: angular_frequency as f32,
            phase_per_tick: phase_per_tick(waves.period.recip() as f32),
            ramp_seconds: (RAMP_PERIODS * waves.period) as f32,
            beach_start: (tank_size.x - beach) as f32,
            beach_damping: if beach > 0.0 { (BEACH_DAMPING * angular_frequency / (beach * beach)) as f32 } else { 0.0 },
            padding: 0,
        })
    }

    /// The piston's x and its velocity, at a `phase` of the waves and so many `seconds` into the run.
    pub fn piston(&self, phase: u32, seconds: f32) -> [f32; 2] {
        if self.amplitude == 0.0 {
            return [0.0; 2];
        }
        let fraction = (seconds / self.ramp_seconds).min(1.0);
        let ramp = fraction * fraction * (3.0 - 2.0 * fraction);
        let ramp_rate = 6.0 * fraction * (1.0 - fraction) / self.ramp_seconds;
        let sine = sinf(phase_to_radians(phase));
        let cosine = cosf(phase_to_radians(phase));
        let velocity = self.amplitude * (ramp * self.angular_frequency * cosine + ramp_rate * sine);
        [self.rest + self.amplitude * ramp * sine, velocity]
    }

    /// The rate per second at which the beach takes away the velocity of water at `x`.
    #[inline(always)]
    pub fn damping_at(&self, x: f32) -> f32 {
        self.beach_damping * (x - self.beach_start).max(0.0).powi(2)
    }
}
