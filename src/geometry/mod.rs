//! Meshes, point clouds and the operators on them. Imports nothing else of ours.

mod cloud;
mod distance_field;
mod intrinsic;
mod laplacian;
mod mend;
mod mesh;
mod nearest;
mod neighbours;
mod openings;
mod ordering;
mod passages;
mod polygons;
mod ray;
mod rays;
mod refine;
mod region;
mod sets;
mod shapes;
mod strays;
mod subdivide;
mod topology;
mod weld;

pub use cloud::USUAL_NEIGHBOURS;
pub use distance_field::{DistanceField, Faces, FieldGrid};
pub use intrinsic::{Cover, Facet};
pub use laplacian::Laplacian;
pub use mend::{Mended, Mending};
pub use mesh::Mesh;
pub use neighbours::{MOST_NEIGHBOURS, NeighbourTree};
pub use openings::shell_triangles;
pub use passages::{Passage, find_sealed_passage};
pub use polygons::{Polygons, position_key};
pub use ray::Ray;
pub use refine::{Resolution, covers_whole_sides};
pub use region::Region;
pub use shapes::Shape;
pub use topology::Topology;

/// Long work tells this the share that it has done, and stops unless the answer is `true`.
pub type Progress<'a> = &'a (dyn Fn(f32) -> bool + Sync);

/// The work was cancelled before it finished.
#[derive(Debug, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;
