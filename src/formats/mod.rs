//! File formats: reading text, tables and OBJ, writing OBJ and VTK.

pub mod obj;
#[cfg(test)]
mod obj_tests;
pub mod table;
pub mod text;
pub mod vtu;
