//! The validation cases of the kernels.

use super::{eigh, matmul, vector};
use crate::validation::Case;

/// The cases of `tandem validate`.
pub static CASES: &[Case] =
    &[Case::new("vector", vector::validate), Case::new("matmul", matmul::validate), Case::new("eigh", eigh::validate)];
