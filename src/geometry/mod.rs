//! Meshes and the operators on them. Imports nothing else of ours.

mod intrinsic;
mod laplacian;
mod mend;
mod mesh;
mod ordering;
mod ray;
mod shapes;

pub use laplacian::Laplacian;
pub use mend::{Mended, Polygons};
pub use mesh::Mesh;
pub use ray::Ray;
pub use shapes::Shape;
