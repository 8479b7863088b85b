//! How the surface of each cut cell meets the world: held, heated, cooled by convection, or insulated.
//!
//! A node's temperature stands for the middle of its cell, even where that lies outside the solid. That makes the
//! scheme exact for every linear field, however the surface cuts the cell (Ng, Min and Gibou 2009). A held patch ties
//! the node to its temperature across the node's depth below it. Convection is the same tie to a plane that lies
//! `k / h` further out. A node that is on the wrong side of such a plane is moved just behind it.

use glam::DVec3;
use rayon::prelude::*;

use crate::geometry::convex;
use crate::geometry::solid::{CutCells, Patch};
use crate::sims::fields::heat::place::Selection;

/// A node lies at least this fraction of its cell's thickness behind a plane that it is tied to.
const MIN_DEPTH: f64 = 0.01;
/// A node is moved if the planes that it lies beyond have this share of its surface.
const MIN_MOVING_SHARE: f64 = 0.1;
/// A node is moved only if the normals of the planes that it lies beyond agree this well. The two sides of a thin wall
/// do not.
const MIN_AGREEMENT: f64 = 0.3;

/// A flat part of a node's surface that has one condition throughout.
pub struct Contact {
    pub node: u32,
    pub area: f64,
    pub centroid: DVec3,
    /// The outward unit normal.
    pub normal: DVec3,
    /// The index of the held region that it belongs to, if any.
    pub holder: Option<usize>,
    /// The indices of the sources that cover it.
    pub sources: Vec<usize>,
}

impl Contact {
    /// How far outside the contact the plane lies that it is tied to. `None` if it is tied to nothing.
    fn standoff(&self, film: f64) -> Option<f64> {
        match self.holder {
            Some(_) => Some(0.0),
            None => Some(film).filter(|film| film.is_finite() && self.sources.is_empty()),
        }
    }
}

/// The contacts of all nodes, and where the nodes lie.
pub struct Contacts {
    /// In the order of the nodes.
    pub all: Vec<Contact>,
    pub positions: Vec<DVec3>,
    /// The conductivity over the coefficient of convection, in mesh units. It is infinite with no convection.
    film: f64,
}

/// Cuts `patch` where regions end. `selections` has the `held_count` held regions, and then the sources.
fn contacts_of(node: u32, patch: &Patch, selections: &[Selection], held_count: usize) -> Vec<Contact> {
    let mut parts = vec![(patch.corners.clone(), Vec::new())];
    for (index, selection) in selections.iter().enumerate() {
        for (corners, covers) in std::mem::take(&mut parts) {
            let (within, outside) = selection.partition(&corners, patch.triangle as usize);
            parts.extend(outside.into_iter().map(|corners| (corners, covers.clone())));
            if !within.is_empty() {
                parts.push((within, [covers, vec![index]].concat()));
            }
        }
    }

    let contact = |(corners, covers): (Vec<DVec3>, Vec<usize>)| {
        let area_vector = convex::area_vector(&corners);
        Some(Contact {
            node,
            area: area_vector.length(),
            centroid: convex::centroid(&corners),
            normal: area_vector.try_normalize()?,
            holder: covers.iter().copied().rfind(|&index| index < held_count),
            sources: covers.iter().filter_map(|index| index.checked_sub(held_count)).collect(),
        })
    };
    parts.into_iter().filter_map(contact).collect()
}

impl Contacts {
    pub fn new(cells: &CutCells, selections: &[Selection], held_count: usize, film: f64) -> Self {
        let of_patch = |(node, patch): &(u32, Patch)| contacts_of(*node, patch, selections, held_count);
        let all: Vec<Contact> = cells.patches.par_iter().flat_map_iter(of_patch).collect();

        let mut positions: Vec<DVec3> = (0..cells.nodes.len() as u32).map(|node| cells.centre(node)).collect();
        for of_node in all.chunk_by(|a, b| a.node == b.node) {
            let node = of_node[0].node;
            positions[node as usize] += retreat(of_node, cells.centre(node), cells.widths(node), film);
        }
        Self { all, positions, film }
    }

    pub fn of(&self, node: u32) -> &[Contact] {
        let first = self.all.partition_point(|contact| contact.node < node);
        let count = self.all[first..].iter().take_while(|contact| contact.node == node).count();
        &self.all[first..first + count]
    }

    /// The conductance for each unit of area from the node of `contact` to what that is tied to, or 0.
    pub fn tie(&self, contact: &Contact, cells: &CutCells) -> f64 {
        let depth = (contact.centroid - self.positions[contact.node as usize]).dot(contact.normal);
        let min_depth = MIN_DEPTH * contact.normal.abs().dot(cells.widths(contact.node));
        contact.standoff(self.film).map_or(0.0, |standoff| 1.0 / (depth + standoff).max(min_depth))
    }

    /// The factor by which moving nodes has shortened the link between `nodes`, as a field that rises along the
    /// moved node's normal sees it.
    pub fn shortening(&self, nodes: [u32; 2], cells: &CutCells) -> f64 {
        const MIN_FACTOR: f64 = 0.05;
        let centres = nodes.map(|node| cells.centre(node));
        let positions = nodes.map(|node| self.positions[node as usize]);
        let retreats = [0, 1].map(|end| positions[end] - centres[end]);
        let farther =
            if retreats[0].length_squared() >= retreats[1].length_squared() { retreats[0] } else { retreats[1] };

        let factor = (positions[1] - positions[0]).dot(farther) / (centres[1] - centres[0]).dot(farther);
        let are_both_moved = !retreats.contains(&DVec3::ZERO);
        if factor < 1.0 && (factor > 0.0 || (are_both_moved && factor > -1.0)) { factor.max(MIN_FACTOR) } else { 1.0 }
    }
}

/// How far a node has to move from `centre` to lie behind the planes that its `contacts` tie it to.
fn retreat(contacts: &[Contact], centre: DVec3, widths: DVec3, film: f64) -> DVec3 {
    let mut area = 0.0;
    let mut area_vector = DVec3::ZERO;
    let mut volume = 0.0;
    for contact in contacts {
        let Some(standoff) = contact.standoff(film) else { continue };
        let shortfall =
            MIN_DEPTH * contact.normal.abs().dot(widths) - (contact.centroid - centre).dot(contact.normal) - standoff;
        if shortfall > 0.0 {
            area += contact.area;
            area_vector += contact.area * contact.normal;
            volume += contact.area * shortfall;
        }
    }
    let total_area: f64 = contacts.iter().map(|contact| contact.area).sum();
    let moves = area > MIN_MOVING_SHARE * total_area && area_vector.length() > MIN_AGREEMENT * area;
    if moves { -area_vector.normalize() * volume / area } else { DVec3::ZERO }
}
