//! File formats: meshes, point clouds and tables in; OBJ, PLY and VTK out.

mod colours;
pub mod curves;
pub mod model;
#[cfg(test)]
mod model_tests;
pub mod obj;
#[cfg(test)]
mod obj_tests;
mod off;
pub mod ply;
mod points;
mod stl;
pub mod table;
pub mod text;
pub mod vertex_values;
pub mod vtu;
