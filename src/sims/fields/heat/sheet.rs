//! A sheet as a network: the surface's Laplacian, with convection on both sides.

use anyhow::Result;
use glam::DVec3;

use super::body::{Body, Exchange};
use super::initial::InitialCondition;
use super::layout::Condition;
use super::place::Footprint;
use super::problem::{Form, Problem};
use crate::geometry::{Laplacian, RepairedMesh, convex};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::evolving::LinearForm;

/// The shares of a source's watts that its vertices take. They sum to 1.
fn source_shares(
    source: &Condition,
    problem: &Problem,
    domain: &Domain,
    laplacian: &Laplacian,
) -> Result<Vec<(usize, f64)>> {
    let repaired = &domain.repaired;
    let selection = source.place.select(repaired);
    let mut parts = Vec::new();
    let mut shares = Vec::new();
    for (index, &triangle) in repaired.mesh.triangles.iter().enumerate() {
        let corners = repaired.mesh.corners(triangle);
        let (part, _) = selection.partition(&corners, index);
        if !part.is_empty() {
            let area = convex::area_vector(&part).length();
            let weights = convex::barycentric(corners, convex::centroid(&part));
            shares.extend(triangle.into_iter().zip(weights).map(|(vertex, weight)| (vertex as usize, area * weight)));
            parts.push(part);
        }
    }

    // A source on an edge of the sheet keeps the strip of its margin. One on a cloud, or at a vertex, has no area.
    if Footprint::of(&parts).is_none() && shares.iter().all(|(_, share)| *share == 0.0) {
        shares = source.place.vertices(repaired).into_iter().map(|vertex| (vertex, laplacian.mass[vertex])).collect();
    }
    let total: f64 = shares.iter().map(|(_, share)| share).sum();
    if total == 0.0 {
        return Err(source.emptiness(problem.scene, repaired, "part of the surface", "move it onto the model"));
    }
    Ok(shares.into_iter().map(|(vertex, share)| (vertex, share / total)).collect())
}

/// The area of each of the layout's conditions that has one.
fn notes_on_areas(problem: &Problem, repaired: &RepairedMesh) -> Vec<String> {
    let mesh = &repaired.mesh;
    let note = |condition: &Condition| {
        let selection = condition.place.select(repaired);
        let selected = |(index, &triangle)| selection.partition(&mesh.corners(triangle), index).0;
        let parts: Vec<_> = mesh.triangles.iter().enumerate().map(selected).filter(|part| !part.is_empty()).collect();
        Some(problem.note_on_area(condition, Footprint::of(&parts)?, repaired))
    };
    problem.layout.conditions().filter_map(note).collect()
}

/// The one of `vertices` that is nearest to their middle.
fn middle_of(vertices: impl Iterator<Item = usize>, domain: &Domain) -> DVec3 {
    let positions: Vec<DVec3> = vertices.map(|vertex| domain.repaired.mesh.positions[vertex]).collect();
    let mean = positions.iter().sum::<DVec3>() / positions.len() as f64;
    positions
        .into_iter()
        .min_by(|a, b| a.distance_squared(mean).total_cmp(&b.distance_squared(mean)))
        .unwrap_or_default()
}

/// `area` is the surface's in mesh units, and `probes` has the temperature at each of the layout's probes.
pub fn body(
    problem: &Problem,
    domain: &Domain,
    laplacian: Laplacian,
    area: f64,
    initial: &InitialCondition,
    probes: Vec<LinearForm>,
) -> Result<Body> {
    let layout = &problem.layout;
    let watts_per_degree = match (problem.form, problem.properties.conductivity) {
        (Form::Sheet(thickness), Some(conductivity)) => conductivity * thickness,
        _ => 1.0,
    };
    let sink_per_area = 2.0 * problem.convection * problem.metres.powi(2) / watts_per_degree;
    let cooled = |mass: &f64| Exchange { sink: sink_per_area * mass, target: layout.ambient, source: 0.0 };
    let mut exchanges: Vec<Exchange> = laplacian.mass.iter().map(cooled).collect();

    let mut anchors: Vec<DVec3> =
        layout.held.iter().map(|held| middle_of(held.place.vertices(&domain.repaired).into_iter(), domain)).collect();
    for source in &layout.sources {
        let shares = source_shares(source, problem, domain, &laplacian)?;
        anchors.push(middle_of(shares.iter().map(|(vertex, _)| *vertex), domain));
        for (vertex, share) in shares {
            exchanges[vertex].source += share * source.value / watts_per_degree;
        }
    }

    // What enters through a held vertex is what it passes on, less what a source gives it.
    let mut held_watts: Vec<LinearForm> =
        layout.held.iter().map(|held| LinearForm { origin: held.value, ..LinearForm::default() }).collect();
    for (vertex, holder) in initial.holders.iter().enumerate() {
        let Some(holder) = *holder else { continue };
        let Exchange { sink, target, source } = exchanges[vertex];
        let watts = &mut held_watts[holder];
        watts.offset += watts_per_degree * (sink * (watts.origin - target) - source);
        let outward =
            laplacian.row(vertex).iter().filter(|(other, _)| initial.holders[*other as usize] != Some(holder));
        watts.terms.extend(outward.map(|&(other, weight)| (other, -watts_per_degree * weight)));
    }
    let convected = exchanges.iter().zip(0..).filter(|(exchange, _)| exchange.sink > 0.0);
    let terms = convected.map(|(exchange, vertex)| (vertex, watts_per_degree * exchange.sink)).collect();

    let mut notes = notes_on_areas(problem, &domain.repaired);
    notes.extend(domain.note_on_added_vertices());

    Ok(Body {
        network: laplacian,
        exchanges,
        watts_per_degree,
        area,
        probes,
        held_watts,
        convection_watts: LinearForm { terms, origin: layout.ambient, offset: 0.0 },
        anchors,
        solid: None,
        notes,
        warnings: Vec::new(),
    })
}
