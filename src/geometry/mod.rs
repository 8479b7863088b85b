//! Meshes, point clouds and the operators on them. Of the rest of the crate, it imports only `columns`.
//!
//! A file's [`Polygons`] are repaired into a [`RepairedMesh`], a mesh or a cloud, which may then be refined to a
//! [`Resolution`].
//! From a [`Mesh`] come its [`Topology`], its [`Laplacian`] and, for an obstacle, its [`DistanceField`].
//! The module [`solid`] cuts the inside of a closed one into cells.

mod closest_point;
mod cloud_triangulation;
pub mod convex;
mod disjoint_sets;
mod distance_field;
mod drawn_mesh;
mod field_grid;
mod halfedge;
mod intrinsic_triangle;
mod laplacian;
mod mesh;
mod neighbours;
mod normals;
mod openings;
mod ordering;
mod outliers;
mod paint;
mod passages;
mod polygons;
mod progress;
mod ray;
mod ray_parity;
mod refine;
mod region;
mod repair;
mod shapes;
mod smooth_faces;
pub mod solid;
mod subdivide;
mod topology;
mod tufted_cover;
mod weld;

pub use cloud_triangulation::DEFAULT_NEIGHBOURS;
pub use distance_field::{DistanceField, Faces};
pub use drawn_mesh::DrawnMesh;
pub use field_grid::FieldGrid;
pub use intrinsic_triangle::Facet;
pub use laplacian::Laplacian;
pub use mesh::Mesh;
pub use neighbours::{MAX_NEIGHBOURS, NeighbourTree};
pub use openings::shell_triangles;
pub use paint::{Material, Paint, Paintwork, Texture, linear_from_srgb, srgb_from_linear};
pub use passages::{Passage, find_sealed_passage};
pub use polygons::{Polygons, position_key};
pub use progress::{Cancelled, Progress};
pub use ray::Ray;
pub use refine::{Resolution, covers_whole_sides};
pub use region::Region;
pub use repair::{RepairOptions, RepairedMesh};
pub use shapes::Shape;
pub use smooth_faces::{closest_triangle, is_on_sharp_edge, smooth_face};
pub use topology::Topology;
pub use tufted_cover::TuftedCover;
