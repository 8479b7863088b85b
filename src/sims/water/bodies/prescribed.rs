//! A motion that the layout prescribes: a turn about a pivot and a shift, which follow a sine or a table.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Quat, Vec3, Vec4};
use libm::{cosf, sinf};

use super::{Body, BodyState};
use crate::sims::water::clock::{PHASES_PER_CYCLE, phase_per_tick, phase_to_radians};
use crate::sims::water::layout::Motion;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct PrescribedMotion {
    /// A sine's largest shift in metres, and its largest turn in radians.
    pub amplitude: Vec4,
    /// A unit vector.
    pub axis: Vec3,
    /// The seconds after which the motion repeats, or zero if it does not.
    pub period: f32,
    pub pivot: Vec3,
    pub phase_per_tick: f32,
}

/// One row of a motion's table.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Keyframe {
    /// The shift in metres, and the turn in radians.
    pub value: Vec4,
    pub time: f32,
    pub padding: [u32; 3],
}

impl PrescribedMotion {
    /// The layout's `motion` of a body whose centre is `centre`, and its table, which is empty for a sine.
    pub fn new(motion: &Motion, centre: Vec3) -> (Self, Vec<Keyframe>) {
        let vector = |numbers: [f64; 3]| DVec3::from_array(numbers).as_vec3();
        let value =
            |shift: [f64; 3], degrees: Option<f64>| vector(shift).extend(degrees.unwrap_or(0.0).to_radians() as f32);
        let keyframe = |row: &Vec<f64>| Keyframe {
            value: value([row[1], row[2], row[3]], row.get(4).copied()),
            time: row[0] as f32,
            padding: [0; 3],
        };
        let keyframes: Vec<Keyframe> = motion.table.iter().flatten().map(keyframe).collect();

        let table_period = keyframes.last().filter(|_| motion.repeat).map(|last| last.time);
        let period = motion.period.map(|period| period as f32).or(table_period);
        let prescribed = Self {
            amplitude: value(motion.amplitude.unwrap_or_default(), motion.angle),
            axis: motion.axis.map_or(Vec3::Z, |axis| DVec3::from_array(axis).normalize().as_vec3()),
            period: period.unwrap_or(0.0),
            pivot: motion.pivot.map_or(centre, vector),
            phase_per_tick: period.map_or(0.0, |period| phase_per_tick(period.recip())),
        };
        (prescribed, keyframes)
    }
}

impl Body {
    /// The shift and the turn, and their rates of change, at a `phase` of the motion and so many `seconds` into the run.
    fn prescribed_value(&self, phase: u32, seconds: f32) -> [Vec4; 2] {
        let motion = &self.spec.motion;
        if self.keyframes.is_empty() {
            let angle = phase_to_radians(phase);
            return [sinf(angle), TAU / motion.period * cosf(angle)].map(|factor| factor * motion.amplitude);
        }

        let time = if motion.period > 0.0 { phase as f32 / PHASES_PER_CYCLE * motion.period } else { seconds };
        let next = self.keyframes.partition_point(|keyframe| keyframe.time <= time).clamp(1, self.keyframes.len() - 1);
        let [before, after] = [self.keyframes[next - 1], self.keyframes[next]];
        let slope = (after.value - before.value) / (after.time - before.time);
        let held_time = time.clamp(before.time, after.time);
        [before.value + (held_time - before.time) * slope, if held_time == time { slope } else { Vec4::ZERO }]
    }

    /// `state` with the place and the velocity that are prescribed for its phase, so many `seconds` into the run.
    pub(super) fn follow_motion(&self, state: BodyState, seconds: f32) -> BodyState {
        let PrescribedMotion { axis, pivot, .. } = self.spec.motion;
        let [value, rate] = self.prescribed_value(state.phase, seconds);
        let orientation = Quat::from_vec4((sinf(value.w / 2.0) * axis).extend(cosf(value.w / 2.0)));
        let arm = orientation * (self.spec.start_centre - pivot);
        let angular_velocity = rate.w * axis;
        BodyState {
            orientation,
            centre: pivot + arm + value.truncate(),
            velocity: rate.truncate() + angular_velocity.cross(arm),
            angular_velocity,
            ..state
        }
    }

    /// An upper bound on the speed of any point of the body, as far as the layout gives it.
    pub fn max_given_speed(&self) -> f32 {
        let PrescribedMotion { amplitude, period, pivot, .. } = self.spec.motion;
        let reach = self.spec.radius + self.spec.start_centre.distance(pivot);
        let speed = |rate: Vec4| rate.truncate().length() + rate.w.abs() * reach;

        let at_start = self.start.max_speed(&self.spec);
        let of_sine = if period > 0.0 { speed(TAU / period * amplitude) } else { 0.0 };
        let slopes = self.keyframes.array_windows().map(|[from, to]| (to.value - from.value) / (to.time - from.time));
        slopes.map(speed).fold(at_start.max(of_sine), f32::max)
    }
}
