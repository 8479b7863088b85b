//! File formats: reading text and OBJ, writing OBJ and VTK.

pub mod obj;
#[cfg(test)]
mod obj_tests;
pub mod text;
pub mod vtu;
