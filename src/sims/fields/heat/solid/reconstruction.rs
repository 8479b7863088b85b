//! The temperature at any point of a solid, from its node and a gradient there.
//!
//! The gradient is fitted by least squares to three kinds of evidence, each far more trusted than the next: the
//! neighbours on the point's side of the node, the flow of heat through the node's own surface, and the other
//! neighbours. So a value is interpolated wherever it can be, and is exact for a linear field.

use std::sync::Arc;

use glam::{DMat3, DVec3};

use super::contacts::Contacts;
use crate::geometry::Laplacian;
use crate::geometry::solid::CutCells;
use crate::sims::fields::evolving::LinearForm;

const SURFACE_WEIGHT: f64 = 1e-2;
const FAR_SIDE_WEIGHT: f64 = 1e-5;
/// With no evidence along an axis, the gradient there is 0.
const FLATNESS_WEIGHT: f64 = 1e-8;
/// A contact counts half as much if its plane lies this fraction of the cell's width from the point.
const NEARNESS: f64 = 0.1;
/// A neighbour with a smaller weight is left out.
const MIN_TERM: f64 = 1e-3;

/// The outward slope of the temperature at a contact: `heating + tie * (target - u)`.
#[derive(Clone, Copy)]
pub struct Slope {
    pub heating: f64,
    pub tie: f64,
    pub target: f64,
}

pub struct Reconstruction {
    pub cells: Arc<CutCells>,
    pub contacts: Contacts,
    /// The slope at each of the contacts.
    pub slopes: Vec<Slope>,
    /// The open areas between the nodes.
    pub openings: Laplacian,
    /// The field's row of the first node.
    pub first_row: u32,
}

impl Reconstruction {
    pub fn at(&self, node: u32, point: DVec3) -> LinearForm {
        let origin = self.contacts.positions[node as usize];
        let offset = point - origin;
        let width = self.cells.widths(node).length();

        let links = self.openings.row(node as usize);
        let widest = links.iter().map(|(_, area)| *area).fold(0.0, f64::max);
        let neighbour = |&(other, area): &(u32, f64)| {
            let (direction, distance) = (self.contacts.positions[other as usize] - origin).normalize_and_length();
            let trust = if direction.dot(offset) > 0.0 { 1.0 } else { FAR_SIDE_WEIGHT };
            (other, direction, distance.max(1e-3 * width), trust * (area / widest).sqrt())
        };
        let neighbours: Vec<_> = links.iter().map(neighbour).collect();

        let contacts = self.contacts.of(node);
        let slopes = &self.slopes[self.contacts.all.partition_point(|contact| contact.node < node)..];
        let area: f64 = contacts.iter().map(|contact| contact.area).sum();
        let contact_weights = contacts.iter().map(|contact| {
            let gap = (point - contact.centroid).dot(contact.normal) / (NEARNESS * width);
            (contact.normal, SURFACE_WEIGHT * contact.area / area / (1.0 + gap * gap))
        });

        let evidence =
            neighbours.iter().map(|&(_, direction, _, weight)| (direction, weight)).chain(contact_weights.clone());
        let outer = |(along, weight): (DVec3, f64)| {
            DMat3::from_cols(along.x * along, along.y * along, along.z * along) * weight
        };
        let normal_matrix = evidence.map(outer).sum::<DMat3>() + DMat3::IDENTITY * FLATNESS_WEIGHT;
        // What a unit of evidence along some direction adds to the value at the point.
        let influence = normal_matrix.inverse() * offset;

        let mut form = LinearForm::default();
        for (other, direction, distance, weight) in neighbours {
            let term = weight * direction.dot(influence) / distance;
            form.terms.extend((term.abs() >= MIN_TERM).then_some((self.first_row + other, term)));
        }
        let mut tied = 0.0;
        let mut of_targets = 0.0;
        for ((normal, weight), slope) in contact_weights.zip(slopes) {
            let length = weight * normal.dot(influence);
            form.offset += length * slope.heating;
            tied += length * slope.tie;
            of_targets += length * slope.tie * slope.target;
        }
        // At a corner, the ties of several faces together must not carry the value past their own temperature.
        form.offset += of_targets / tied.max(1.0);
        let own = 1.0 - tied.min(1.0) - form.terms.iter().map(|(_, term)| term).sum::<f64>();
        form.terms.push((self.first_row + node, own));
        form
    }
}
