//! The conductances between a solid's nodes, and from them to the surroundings.

use std::sync::Arc;

use super::contacts::{Contact, Contacts};
use super::reconstruction::{Reconstruction, Slope};
use crate::geometry::Laplacian;
use crate::geometry::solid::{CutCells, Link};
use crate::sims::fields::evolving::LinearForm;
use crate::sims::fields::heat::body::{Body, Exchange};
use crate::sims::fields::heat::place::Selection;
use crate::sims::fields::heat::problem::Problem;

/// A node that holds a listed vertex is tied to its temperature this many times as strongly as to its neighbours.
const PIN_STRENGTH: f64 = 1e4;

/// The body of `cells`, with no probes, anchors or skin yet. `selections` has the layout's conditions, and `first_row`
/// is the field's row of the first node.
pub fn assemble(
    problem: &Problem,
    cells: &Arc<CutCells>,
    selections: &[Selection],
    first_row: u32,
) -> (Body, Reconstruction) {
    let layout = &problem.layout;
    let watts_per_degree = problem.properties.conductivity.map_or(1.0, |conductivity| conductivity * problem.metres);
    let film = watts_per_degree / (problem.convection * problem.metres.powi(2));
    let contacts = Contacts::new(cells, selections, layout.held.len(), film);

    let mut source_areas = vec![0.0; layout.sources.len()];
    for contact in &contacts.all {
        for &source in &contact.sources {
            source_areas[source] += contact.area;
        }
    }
    let heating_of = |contact: &Contact| -> f64 {
        contact
            .sources
            .iter()
            .map(|&source| layout.sources[source].value / watts_per_degree / source_areas[source])
            .sum()
    };

    let about = |origin: f64| LinearForm { origin, ..LinearForm::default() };
    let mut held_watts: Vec<LinearForm> = layout.held.iter().map(|held| about(held.value)).collect();
    let mut convection_watts = about(layout.ambient);
    let mut exchanges = vec![Exchange { target: layout.ambient, ..Exchange::default() }; cells.nodes.len()];
    let mut slopes = Vec::with_capacity(contacts.all.len());
    for contact in &contacts.all {
        let tie = contacts.tie(contact, cells);
        let tie_watts = watts_per_degree * contact.area * tie;
        let row = first_row + contact.node;
        let slope = match contact.holder {
            Some(holder) => {
                // What a source gives to a held face goes straight into whatever holds it.
                held_watts[holder].offset -= watts_per_degree * contact.area * heating_of(contact);
                held_watts[holder].terms.push((row, -tie_watts));
                Slope { heating: 0.0, tie, target: layout.held[holder].value }
            }
            None => {
                convection_watts.terms.extend((tie > 0.0).then_some((row, tie_watts)));
                Slope { heating: heating_of(contact), tie, target: layout.ambient }
            }
        };
        let exchange = &mut exchanges[contact.node as usize];
        exchange.tie(contact.area * tie, slope.target);
        exchange.source += contact.area * slope.heating;
        slopes.push(slope);
    }

    let heats_free_surface = |source: usize| {
        contacts.all.iter().any(|contact| contact.holder.is_none() && contact.sources.contains(&source))
    };
    let wasted = (0..layout.sources.len()).filter(|&source| source_areas[source] > 0.0 && !heats_free_surface(source));
    let warnings = wasted
        .map(|source| format!("{} lies wholly in a held region, so it heats nothing", layout.sources[source].title))
        .collect();

    let volumes = || cells.nodes.iter().map(|node| node.volume).collect();
    let conductance = |&Link { nodes, axis, area }: &Link| {
        let distance = cells.centre(nodes[1])[axis] - cells.centre(nodes[0])[axis];
        (nodes, area / (distance * contacts.shortening(nodes, cells)))
    };
    let conductances = Laplacian::new(volumes(), &Vec::from_iter(cells.links.iter().map(conductance)));
    let body = Body {
        network: conductances.clone(),
        exchanges,
        watts_per_degree,
        area: contacts.all.iter().map(|contact| contact.area).sum(),
        probes: Vec::new(),
        held_watts: held_watts.into_iter().map(LinearForm::merged).collect(),
        convection_watts: convection_watts.merged(),
        anchors: Vec::new(),
        solid: None,
        notes: Vec::new(),
        warnings,
    };
    let openings = Laplacian::new(volumes(), &Vec::from_iter(cells.links.iter().map(|link| (link.nodes, link.area))));
    (body, Reconstruction { cells: Arc::clone(cells), contacts, slopes, openings, conductances, first_row })
}

/// Lets the layout's condition number `index`, which covers no area, act on the `nodes` of its vertices instead.
pub fn add_point_condition(
    body: &mut Body,
    problem: &Problem,
    index: usize,
    nodes: impl Iterator<Item = u32>,
    first_row: u32,
) {
    let mut nodes: Vec<u32> = nodes.collect();
    nodes.sort_unstable();
    nodes.dedup();
    let Some(condition) = problem.layout.conditions().nth(index).filter(|_| !nodes.is_empty()) else { return };

    for &node in &nodes {
        let exchange = &mut body.exchanges[node as usize];
        if let Some(watts) = body.held_watts.get_mut(index) {
            let conductance = PIN_STRENGTH * body.network.diagonal(node as usize);
            exchange.tie(conductance, condition.value);
            watts.terms.push((first_row + node, -body.watts_per_degree * conductance));
        } else {
            exchange.source += condition.value / body.watts_per_degree / nodes.len() as f64;
        }
    }
    body.warnings.push(format!(
        "{} has vertices but no area, so its effect depends on the size of the cells; give it a ball, a box or a face",
        condition.title
    ));
}
