//! Meshes and the operators on them. Imports nothing else of ours.

mod distance_field;
mod intrinsic;
mod laplacian;
mod mend;
mod mesh;
mod nearest;
mod ordering;
mod ray;
mod shapes;

pub use distance_field::{DistanceField, FieldGrid};
pub use laplacian::Laplacian;
pub use mend::{Mended, Polygons};
pub use mesh::Mesh;
pub use ray::Ray;
pub use shapes::Shape;
