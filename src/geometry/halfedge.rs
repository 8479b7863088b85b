//! Index arithmetic for halfedges, also called the sides of triangles.
//!
//! Triangle `t` owns halfedges `3t`, `3t + 1` and `3t + 2`. Halfedge `3t + k` runs from the triangle's corner `k` to
//! the next corner, so in a flattened list of triangles a halfedge's index is also that of its starting vertex.

/// The following halfedge of the same triangle.
#[inline]
pub(super) fn next(halfedge: usize) -> usize {
    if halfedge % 3 == 2 { halfedge - 2 } else { halfedge + 1 }
}

/// The preceding halfedge of the same triangle.
#[inline]
pub(super) fn previous(halfedge: usize) -> usize {
    next(next(halfedge))
}
