//! Ends a step of heat by adding its increment. `heat/apply.wgsl` does so on the GPU.
//!
//! Beside 293 K, an increment under 3e-5 would vanish in `f32`. So each value has a remainder, which takes what
//! rounding leaves over (Kahan 1965) and counts in the next step's differences.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use crate::gpu::{Bind, Gpu, Kernel, Table, Work};
use crate::numerics::sliced::flush_to_zero;
use crate::sims::fields::evolving::{FieldBuffers, FieldData};

/// Adds a `fraction` of `increments` to the free rows of `field` from `first_row` on.
pub fn add_increments(field: &mut FieldData, first_row: usize, increments: &[f32], fraction: f32) {
    let stride = first_row + increments.len();
    let (values, remainders) = field.values.as_flattened_mut()[first_row..].split_at_mut(stride);
    let steps = increments.iter().zip(&field.free.as_flattened()[first_row..]);
    for ((u, remainder), (increment, free)) in values.iter_mut().zip(remainders).zip(steps) {
        let addend = fraction * increment * free + *remainder;
        let after = *u + addend;
        *remainder = flush_to_zero(addend - (after - *u));
        *u = flush_to_zero(after);
    }
}

/// The uniforms of `heat/apply.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct ApplyUniforms {
    rows: u32,
    first_row: u32,
    /// The fraction of the increment that is added.
    fraction: f32,
    /// A zero that the shader's compiler cannot see.
    zero: u32,
}

pub struct GpuAddition {
    gpu: Gpu,
    whole_step: ApplyUniforms,
    /// Row 0 is for a whole step, and row 1 for a fraction. That suffices, as a submission has at most one partial step.
    uniforms: Table<ApplyUniforms>,
    kernel: Kernel,
}

impl GpuAddition {
    /// `increments` has a value for each of the field's `rows`, which are its last.
    pub fn new(
        gpu: &Gpu,
        field: &FieldBuffers,
        rows: std::ops::Range<usize>,
        increments: &wgpu::Buffer,
    ) -> Result<Self> {
        let whole_step =
            ApplyUniforms { rows: rows.len() as u32, first_row: rows.start as u32, fraction: 1.0, zero: 0 };
        let uniforms = Table::new(gpu, "additions", &[whole_step; 2])?;
        let binds = [uniforms.bind(), Bind::Input(increments), Bind::Input(&field.free), Bind::Output(&field.values)];
        Ok(Self { kernel: gpu.kernel("heat/apply.wgsl", &binds)?, gpu: gpu.clone(), whole_step, uniforms })
    }

    pub fn encode(&self, work: &mut Work, fraction: f32) {
        let is_partial = fraction < 1.0;
        if is_partial {
            self.uniforms.write_row(&self.gpu, 1, ApplyUniforms { fraction, ..self.whole_step });
        }
        work.each_with_row(&self.kernel, self.whole_step.rows as usize, is_partial.into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::assert_layout;

    #[test]
    fn the_shader_shares_the_layout() {
        assert_layout!("heat/apply.wgsl", ApplyUniforms { rows, first_row, fraction, zero });
    }
}
