//! Drawing a result as a height field.
//!
//! A result can have billions of entries, so the picture samples it: each vertex of a small, flat mesh shows one entry,
//! as a height and a colour.

use std::ops::Range;
use std::sync::Arc;

use glam::{Vec3, vec3};

use crate::model::{Bounds, Frame, Object, Surface, Values};

const MAX_VERTICES_PER_SIDE: usize = 160;
/// Values are clamped to this magnitude, at which they are drawn at the picture's full height.
const MAX_DRAWN_VALUE: f32 = 2.0;
const GRID_HEIGHT: f32 = 0.2;
const RIBBON_HEIGHT: f32 = 0.7;

/// A mesh in the plane y = 0, from -1 to 1 in x, whose vertices sample a result.
pub struct Picture {
    pub surface: Arc<Surface>,
    /// For each vertex, the index of the entry of the result that it shows.
    pub result_indices: Vec<u32>,
    pub bounds: Bounds,
}

/// A line of vertices along x, which samples one row of the result.
struct VertexLine {
    z: f32,
    row: usize,
    /// Whether triangles join this line to the line before it.
    joins_previous: bool,
}

impl Picture {
    /// One square sheet for a result of `side` by `side`. `result_index` maps a row and a column to an entry.
    pub fn grid(side: usize, result_index: impl Fn(usize, usize) -> usize) -> Self {
        let line_count = side.clamp(2, MAX_VERTICES_PER_SIDE);
        let lines = (0..line_count).map(|line| VertexLine {
            z: coordinate(line, line_count),
            row: line * (side - 1) / (line_count - 1),
            joins_previous: line > 0,
        });
        Self::from_lines(lines, side, GRID_HEIGHT, result_index)
    }

    /// A narrow ribbon for each row, all in one place, so that they look like the curves of a plot.
    /// `result_index` maps a row and a column to an entry.
    pub fn ribbons(rows: usize, columns: usize, result_index: impl Fn(usize, usize) -> usize) -> Self {
        const HALF_WIDTH: f32 = 0.12;
        let edges = |row| {
            [
                VertexLine { z: -HALF_WIDTH, row, joins_previous: false },
                VertexLine { z: HALF_WIDTH, row, joins_previous: true },
            ]
        };
        Self::from_lines((0..rows).flat_map(edges), columns, RIBBON_HEIGHT, result_index)
    }

    fn from_lines(
        lines: impl Iterator<Item = VertexLine>,
        columns: usize,
        height: f32,
        result_index: impl Fn(usize, usize) -> usize,
    ) -> Self {
        let line_length = columns.clamp(2, MAX_VERTICES_PER_SIDE);
        let mut surface = Surface::default();
        let mut result_indices = Vec::new();
        for VertexLine { z, row, joins_previous } in lines {
            for index in 0..line_length {
                if joins_previous && index > 0 {
                    let vertex = result_indices.len() as u32;
                    let behind = vertex - line_length as u32;
                    surface.triangles.extend([[behind - 1, vertex - 1, vertex], [behind - 1, vertex, behind]]);
                }
                let column = index * (columns - 1) / (line_length - 1);
                surface.positions.push(vec3(coordinate(index, line_length), 0.0, z));
                result_indices.push(result_index(row, column) as u32);
            }
        }

        let vertex_count = result_indices.len();
        surface.normals = vec![[0, i8::MAX, 0, 0]; 3 * surface.triangles.len()];
        surface.relief = vec![Vec3::Y * height / MAX_DRAWN_VALUE; vertex_count];
        let corner = surface.positions[vertex_count - 1].with_y(height);
        Self { bounds: Bounds::around(&[-corner, corner]), surface: Arc::new(surface), result_indices }
    }

    pub fn vertex_count(&self) -> usize {
        self.result_indices.len()
    }

    /// The entry of `result` that `vertex` shows.
    fn value(&self, result: &[f32], vertex: usize) -> f32 {
        result[self.result_indices[vertex] as usize]
    }

    /// The entries of `result` that `vertices` show.
    pub fn values(&self, result: &[f32], vertices: Range<usize>) -> impl Iterator<Item = f32> {
        vertices.map(move |vertex| self.value(result, vertex))
    }

    /// Where `vertex` is drawn, once its entry of `result` has raised it.
    pub fn raised_position(&self, result: &[f32], vertex: usize) -> Vec3 {
        let value = self.value(result, vertex).clamp(-MAX_DRAWN_VALUE, MAX_DRAWN_VALUE);
        self.surface.positions[vertex] + value * self.surface.relief[vertex]
    }

    /// The frame that draws the picture with one value for each vertex.
    pub fn frame(&self, vertex_values: Values) -> Frame {
        Frame { objects: vec![Object::surface(&self.surface)], fields: vec![vertex_values], ..Frame::default() }
    }
}

/// The coordinate of the point `index` among `count` that are evenly spaced from -1 to 1.
fn coordinate(index: usize, count: usize) -> f32 {
    2.0 * index as f32 / (count - 1) as f32 - 1.0
}
