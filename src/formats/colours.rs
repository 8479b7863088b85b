//! Vertex colours.
//!
//! No format states their scale reliably, so the brightest one decides whether white is 1, 255 or 65535.

use glam::Vec3;

/// Collects the colours of the vertices that have one.
#[derive(Default)]
pub(super) struct VertexColours(Vec<Vec3>);

impl VertexColours {
    /// Gives `vertex` a colour in the file's own scale. Vertices must be given in rising order.
    pub fn set(&mut self, vertex: usize, colour: [f64; 3]) {
        self.0.resize(vertex, Vec3::ZERO);
        self.0.push(Vec3::from_array(colour.map(|channel| if channel.is_finite() { channel as f32 } else { 0.0 })));
    }

    /// A colour from 0 to 1 for each vertex, with black where a vertex has none. Empty if none has one.
    pub fn finish(mut self, vertices: usize) -> Vec<Vec3> {
        let brightest = self.0.iter().map(|colour| colour.max_element()).fold(0.0, f32::max);
        // Colours from 0 to 1 sometimes overshoot a little.
        let white = match brightest {
            ..2.0 => 1.0,
            2.0..256.0 => 255.0,
            _ => 65_535.0,
        };
        for colour in &mut self.0 {
            *colour = (*colour / white).clamp(Vec3::ZERO, Vec3::ONE);
        }

        if !self.0.is_empty() {
            self.0.resize(vertices, Vec3::ZERO);
        }
        self.0
    }
}
