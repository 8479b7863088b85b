//! A result as a landscape: some of its entries, as heights and colours.

use std::sync::Arc;

use glam::{Vec3, vec3};

use crate::model::{Bounds, Surface};

const MOST_ACROSS: usize = 160;
/// Results lie within this of zero, and are then drawn so high.
const LARGEST_VALUE: f32 = 2.0;
const GRID_HEIGHT: f32 = 0.2;
const RIBBON_HEIGHT: f32 = 0.7;

pub struct Picture {
    pub surface: Arc<Surface>,
    /// For each vertex, its index in the result.
    pub entries: Vec<u32>,
    pub bounds: Bounds,
}

impl Picture {
    /// `entry` is given a row and a column.
    pub fn grid(side: usize, entry: impl Fn(usize, usize) -> usize) -> Self {
        let shown = side.clamp(2, MOST_ACROSS);
        let lines = (0..shown)
            .map(|line| (2.0 * line as f32 / (shown - 1) as f32 - 1.0, line * (side - 1) / (shown - 1), line > 0));
        Self::new(lines.collect(), side, GRID_HEIGHT, entry)
    }

    /// A ribbon for each row.
    pub fn ribbons(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> usize) -> Self {
        const HALF_WIDTH: f32 = 0.12;
        let lines = (0..rows).flat_map(|row| [(-HALF_WIDTH, row, false), (HALF_WIDTH, row, true)]);
        Self::new(lines.collect(), columns, RIBBON_HEIGHT, entry)
    }

    /// Each line of vertices has its z, its row, and whether it is joined to the line before.
    fn new(lines: Vec<(f32, usize, bool)>, columns: usize, height: f32, entry: impl Fn(usize, usize) -> usize) -> Self {
        let (across, mut surface, mut entries) = (columns.clamp(2, MOST_ACROSS), Surface::default(), Vec::new());
        for (z, row, is_joined) in lines {
            for place in 0..across {
                let (own, before) = (entries.len() as u32, entries.len().saturating_sub(across) as u32);
                if is_joined && place > 0 {
                    surface.triangles.extend([[before - 1, own - 1, own], [before - 1, own, before]]);
                }
                surface.positions.push(vec3(2.0 * place as f32 / (across - 1) as f32 - 1.0, 0.0, z));
                entries.push(entry(row, place * (columns - 1) / (across - 1)) as u32);
            }
        }
        surface.normals = vec![[0, i8::MAX, 0, 0]; 3 * surface.triangles.len()];
        surface.relief = vec![Vec3::Y * height / LARGEST_VALUE; entries.len()];
        let corner = surface.positions[entries.len() - 1].with_y(height);
        Self { bounds: Bounds::around(&[-corner, corner]), surface: Arc::new(surface), entries }
    }

    pub fn drawn_at(&self, vertex: usize, value: f32) -> Vec3 {
        self.surface.positions[vertex] + value.clamp(-LARGEST_VALUE, LARGEST_VALUE) * self.surface.relief[vertex]
    }
}
