//! A solid or a sheet as a network of nodes, which is all that a conduction step needs to know of it.

use glam::DVec3;

use crate::geometry::Laplacian;
use crate::sims::fields::evolving::{Interior, LinearForm};

/// How a node exchanges heat with its surroundings: it gains `source + sink * (target - u)`.
#[derive(Clone, Copy, Default)]
pub struct Exchange {
    pub sink: f64,
    pub target: f64,
    pub source: f64,
}

impl Exchange {
    /// Adds a conductance to the temperature `target`.
    pub fn tie(&mut self, conductance: f64, target: f64) {
        self.sink += conductance;
        if self.sink > 0.0 {
            self.target += (target - self.target) * (conductance / self.sink);
        }
    }
}

/// What ties the vertices of a solid to its nodes.
pub struct Skin {
    /// The node that each vertex lies in.
    pub nodes: Vec<u32>,
    /// The temperature in each row before the first node's.
    pub forms: Vec<LinearForm>,
    /// The surface's own Laplacian, if the run has spots.
    pub surface: Option<Laplacian>,
    /// The width of a typical cell, in mesh units.
    pub cell_width: f64,
}

/// Conductances are lengths in mesh units: an area over a distance, for a conductivity of 1.
pub struct Body {
    /// The conductances between the nodes, with each node's volume as its mass. A sheet's are for a thickness of 1.
    pub network: Laplacian,
    pub exchanges: Vec<Exchange>,
    /// The watts that cross a conductance of 1 at a difference of one degree. It is 1 where watts mean nothing.
    pub watts_per_degree: f64,
    /// The area of the surface in mesh units.
    pub area: f64,
    /// The temperature at each probe. Like the other forms, its terms count the field's rows.
    pub probes: Vec<LinearForm>,
    /// The watts that enter through each held region.
    pub held_watts: Vec<LinearForm>,
    /// The watts that convection carries away.
    pub convection_watts: LinearForm,
    /// Where each of the layout's conditions lies, in mesh coordinates.
    pub anchors: Vec<DVec3>,
    /// `None` for a sheet, whose nodes are its vertices.
    pub solid: Option<(Interior, Skin)>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}
