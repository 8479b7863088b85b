//! Shaders that work in `real`: `f64` where the adapter has it, and `f32` elsewhere, from one source.

use bytemuck::Pod;

use super::Gpu;

/// A shader that includes this name is given the file of its precision.
const REAL: &str = "numerics/real.wgsl";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    Single,
    Double,
}

impl Gpu {
    pub fn best_precision(&self) -> Precision {
        if self.has_f64() { Precision::Double } else { Precision::Single }
    }
}

impl Precision {
    pub fn name(self) -> &'static str {
        match self {
            Self::Single => "f32",
            Self::Double => "f64",
        }
    }

    /// Of one real.
    pub fn words(self) -> usize {
        match self {
            Self::Single => 1,
            Self::Double => 2,
        }
    }

    /// The words of `records`, which are made of `f64` alone.
    pub fn encode<T: Pod>(self, records: &[T]) -> Vec<u32> {
        let reals: &[f64] = bytemuck::cast_slice(records);
        match self {
            Self::Single => reals.iter().map(|&real| (real as f32).to_bits()).collect(),
            Self::Double => bytemuck::cast_slice(reals).to_vec(),
        }
    }

    /// The way back.
    pub fn decode<T: Pod>(self, words: &[u32]) -> Vec<T> {
        match self {
            Self::Single => {
                let reals: Vec<f64> = words.iter().map(|&word| f32::from_bits(word).into()).collect();
                bytemuck::pod_collect_to_vec(&reals)
            }
            Self::Double => bytemuck::pod_collect_to_vec(words),
        }
    }

    /// The file that an `#include` of `path` means.
    pub(super) fn resolve(self, path: &str) -> &str {
        match (path, self) {
            (REAL, Self::Single) => "numerics/real_f32.wgsl",
            (REAL, Self::Double) => "numerics/real_f64.wgsl",
            _ => path,
        }
    }
}
