//! Stimulating and silencing. `spiking/touch.wgsl` is the twin.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::neuron::{Cell, Population};
use crate::model::Action;

/// A stimulated neuron is set this far above its threshold, which no leak undoes within a step.
pub const OVERSHOOT: i32 = 20_000_000;
const SILENCE_SECONDS: f64 = 0.3;
/// Among the tools.
const SILENCE: usize = 1;

/// It acts along the whole of the pointer's ray.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Touch {
    pub origin: Vec3,
    pub radius: f32,
    pub direction: Vec3,
    /// Steps of silence, or 0 to stimulate.
    pub silence: u32,
}

impl Touch {
    pub fn new(&Action { tool, ray, radius, .. }: &Action, step_seconds: f64) -> Self {
        let silence = if tool == SILENCE { (SILENCE_SECONDS / step_seconds) as u32 } else { 0 };
        Self { origin: ray.origin, radius, direction: ray.direction, silence }
    }

    pub fn applied(&self, position: Vec3, population: &Population, cell: Cell) -> Cell {
        if (position - self.origin).cross(self.direction).length() > self.radius {
            return cell;
        }
        let potential = if self.silence > 0 { population.reset } else { population.threshold + OVERSHOOT };
        Cell { potential, countdown: self.silence, ..cell }
    }
}
