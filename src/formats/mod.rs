//! File formats: meshes, point clouds, edge lists and tables in; meshes and VTK out.

mod colours;
pub mod curves;
pub mod edges;
mod gltf;
pub mod id_list;
mod limits;
pub mod mesh_writer;
pub mod model;
pub mod nodes;
pub mod obj;
mod off;
pub mod ply;
pub mod points;
mod stl;
mod table;
pub mod text;
mod textures;
mod tokens;
mod unsupported;
pub mod vertex_values;
pub mod vtu;

pub use table::{TableFile, is_workbook};
