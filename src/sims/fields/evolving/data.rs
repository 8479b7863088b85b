//! The values that a stepper changes, in the layout that the CPU and the GPU share.

use crate::numerics::sliced::{SLICE_ROWS, Slice, sliced};

/// A field's values on the host, in mesh order.
pub struct FieldData {
    /// One block for each species, padded to whole slices. A scheme that has a reference value has one species, and a
    /// second block with the rounding remainder of each value.
    pub values: Vec<Slice>,
    /// 0 where a value is held (a Dirichlet condition), and 1 elsewhere. It has the layout of `values`.
    pub free: Vec<Slice>,
}

impl FieldData {
    /// A field with nothing held.
    pub fn from_species(species: &[&[f32]]) -> Self {
        let values: Vec<Slice> = species.iter().flat_map(|values| sliced(values.iter().copied())).collect();
        Self { free: vec![[1.0; SLICE_ROWS]; values.len()], values }
    }

    /// One species and its rounding remainders, with the vertices in `held` held.
    pub fn with_remainders(values: &[f64], held: &[usize]) -> Self {
        let (rounded, remainders): (Vec<f32>, Vec<f32>) =
            values.iter().map(|&value| split_rounding(value).into()).unzip();
        let mut field = Self::from_species(&[&rounded, &remainders]);
        for &vertex in held {
            field.free.as_flattened_mut()[vertex] = 0.0;
        }
        field
    }
}

/// Splits `value` into the nearest `f32` and the remainder of that rounding.
pub fn split_rounding(value: f64) -> [f32; 2] {
    let rounded = value as f32;
    [rounded, (value - f64::from(rounded)) as f32]
}

/// A [`FieldData`] on the device.
#[derive(Clone)]
pub struct FieldBuffers {
    pub values: wgpu::Buffer,
    pub free: wgpu::Buffer,
}
