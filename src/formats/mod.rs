//! File formats: meshes, point clouds, edge lists and tables in; meshes and VTK out.

mod colours;
pub mod curves;
pub mod edges;
pub mod mesh_writer;
pub mod model;
#[cfg(test)]
mod model_tests;
pub mod nodes;
pub mod obj;
mod off;
pub mod ply;
pub mod points;
mod stl;
mod table;
pub mod text;
pub mod vertex_values;
pub mod vtu;
