//! One shader source for both `f32` and `f64`.
//!
//! Such a shader includes `numerics/real.wgsl` and computes in the type `real`. No file has that name: the include
//! resolves to one of two files, each of which defines `real` and its functions.

use bytemuck::Pod;

/// The include that [`Precision::resolve`] replaces by the file for one precision.
const REAL_INCLUDE: &str = "numerics/real.wgsl";

/// The floating-point type that `real` stands for in a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    Single,
    Double,
}

impl Precision {
    pub fn name(self) -> &'static str {
        match self {
            Self::Single => "f32",
            Self::Double => "f64",
        }
    }

    /// The number of 32-bit words in one `real`.
    pub fn words(self) -> usize {
        match self {
            Self::Single => 1,
            Self::Double => 2,
        }
    }

    /// The precision whose `real` has so many `words`.
    pub fn of_words(words: u32) -> Self {
        if words == 1 { Self::Single } else { Self::Double }
    }

    /// Converts `records`, which must consist of `f64` alone, to the words of a buffer of `real`.
    pub fn encode<T: Pod>(self, records: &[T]) -> Vec<u32> {
        let reals: &[f64] = bytemuck::cast_slice(records);
        match self {
            Self::Single => reals.iter().map(|&real| (real as f32).to_bits()).collect(),
            Self::Double => bytemuck::cast_slice(reals).to_vec(),
        }
    }

    /// Converts the words of a buffer of `real` to records that consist of `f64` alone.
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
            (REAL_INCLUDE, Self::Single) => "numerics/real_f32.wgsl",
            (REAL_INCLUDE, Self::Double) => "numerics/real_f64.wgsl",
            _ => path,
        }
    }
}
