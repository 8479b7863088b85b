//! The temperature at any point of a solid, from its node and a gradient there.
//!
//! The gradient is fitted by least squares to three kinds of evidence, each far more trusted than the next: the
//! neighbours on the point's side of the node, the flow of heat through the node's own surface, and the other
//! neighbours. A neighbour that would get a negative weight is left out. So a value is exact for a linear field wherever
//! it can be interpolated, and only a source takes it beyond the temperatures round it.

use std::sync::Arc;

use glam::{DMat3, DVec3};

use super::contacts::Contacts;
use crate::geometry::Laplacian;
use crate::geometry::solid::CutCells;
use crate::sims::fields::evolving::LinearForm;

const SURFACE_WEIGHT: f64 = 1e-2;
/// In a sliver of a cell, the neighbours lie too far to one side for interpolating. There the surface is trusted most.
const SLIVER_SURFACE_WEIGHT: f64 = 1e3;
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
    pub conductances: Laplacian,
    /// The field's row of the first node.
    pub first_row: u32,
}

impl Reconstruction {
    pub fn at(&self, node: u32, point: DVec3) -> LinearForm {
        let (form, is_interpolated) = self.fit(node, point, SURFACE_WEIGHT);
        if is_interpolated { form } else { self.fit(node, point, SLIVER_SURFACE_WEIGHT).0 }
    }

    /// The value at `point`, and whether its weights could be kept positive without scaling them down.
    fn fit(&self, node: u32, point: DVec3, surface_weight: f64) -> (LinearForm, bool) {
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
        let mut neighbours: Vec<_> = links.iter().map(neighbour).collect();

        let contacts = self.contacts.of(node);
        let slopes = &self.slopes[self.contacts.all.partition_point(|contact| contact.node < node)..];
        let area: f64 = contacts.iter().map(|contact| contact.area).sum();
        let contact_weights = contacts.iter().map(|contact| {
            let gap = (point - contact.centroid).dot(contact.normal) / (NEARNESS * width);
            (contact.normal, surface_weight * contact.area / area / (1.0 + gap * gap))
        });

        let outer = |(along, weight): (DVec3, f64)| {
            DMat3::from_cols(along.x * along, along.y * along, along.z * along) * weight
        };
        let of_surface = contact_weights.clone().map(outer).sum::<DMat3>() + DMat3::IDENTITY * FLATNESS_WEIGHT;
        // `influence` is what a unit of evidence along some direction adds to the value at the point.
        let (influence, terms) = loop {
            let of_neighbours: DMat3 =
                neighbours.iter().map(|&(_, direction, _, weight)| outer((direction, weight))).sum();
            let influence = (of_surface + of_neighbours).inverse() * offset;
            let term = |&(other, direction, distance, weight): &(u32, DVec3, f64, f64)| {
                (other, weight * direction.dot(influence) / distance)
            };
            let terms: Vec<(u32, f64)> = neighbours.iter().map(term).collect();
            let lowest = (0..terms.len()).min_by(|&a, &b| terms[a].1.total_cmp(&terms[b].1));
            let Some(index) = lowest.filter(|&index| terms[index].1 <= -MIN_TERM) else { break (influence, terms) };
            neighbours.remove(index);
        };

        let mut heating = 0.0;
        // Each temperature that the surface is tied to, with its weight.
        let mut targets: Vec<(f64, f64)> = Vec::new();
        for ((normal, weight), slope) in contact_weights.zip(slopes) {
            let length = weight * normal.dot(influence);
            heating += length * slope.heating;
            match targets.iter_mut().find(|(target, _)| *target == slope.target) {
                Some((_, tied)) => *tied += length * slope.tie,
                None => targets.push((slope.target, length * slope.tie)),
            }
        }
        let mut terms: Vec<(u32, f64)> = terms.into_iter().filter(|(_, term)| *term >= MIN_TERM).collect();

        // A negative weight of a target stands for the heat that leaves the node. That is the heat that enters it from
        // its neighbours and its sources, whose weights are positive.
        let deficit: f64 = targets.iter().map(|(_, tied)| -tied.min(0.0)).sum();
        targets.retain(|(_, tied)| *tied > 0.0);
        if deficit > 0.0 {
            let over_surface = |density: fn(&Slope) -> f64| -> f64 {
                contacts.iter().zip(slopes).map(|(contact, slope)| contact.area * density(slope)).sum()
            };
            let resistance = deficit / over_surface(|slope| slope.tie);
            let links = self.conductances.row(node as usize).iter();
            terms.extend(links.map(|&(other, conductance)| (other, resistance * conductance)));
            heating += resistance * over_surface(|slope| slope.heating);
        }

        let tied: f64 = targets.iter().map(|(_, tied)| tied).sum();
        self.lean_on_diagonal(node, &mut terms, 1.0 - tied);
        // Weights that still add up to more than 1 would leave a negative one for the node.
        let total = sum_of(&terms) + tied;
        let divisor = total.max(1.0);
        terms.push((node, divisor - total));
        let terms = terms.into_iter().map(|(node, term)| (self.first_row + node, term / divisor)).collect();
        let of_targets: f64 = targets.iter().map(|(target, tied)| target * tied / divisor).sum();
        (LinearForm { terms, origin: 0.0, offset: heating + of_targets }.merged(), total < 1.0 + MIN_TERM)
    }

    /// Brings the sum of the neighbours' `terms` down towards `limit`, as is needed near a corner of the cell.
    ///
    /// In a linear field, two neighbours less `node` equal the node that lies diagonally between them.
    fn lean_on_diagonal(&self, node: u32, terms: &mut Vec<(u32, f64)>, limit: f64) {
        let linked = |node: u32| self.openings.row(node as usize).iter().map(|(other, _)| *other);
        let count = terms.len();
        for (first, second) in (0..count).flat_map(|first| (0..first).map(move |second| (first, second))) {
            let moved = (sum_of(terms) - limit).min(terms[first].1).min(terms[second].1);
            if moved < MIN_TERM || terms[first].0 == terms[second].0 {
                continue;
            }
            let is_diagonal = |&other: &u32| other != node && linked(terms[second].0).any(|far| far == other);
            if let Some(diagonal) = linked(terms[first].0).find(is_diagonal) {
                terms[first].1 -= moved;
                terms[second].1 -= moved;
                terms.push((diagonal, moved));
            }
        }
    }
}

fn sum_of(terms: &[(u32, f64)]) -> f64 {
    terms.iter().map(|(_, term)| term).sum()
}
