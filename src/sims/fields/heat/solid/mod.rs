//! Builds a heat run in a solid, by finite volumes on cut cells.

mod contacts;
mod network;
mod reconstruction;
mod spacing;

use std::sync::Arc;

use anyhow::{Context, Result};
use glam::DVec3;
use rayon::prelude::*;

use self::reconstruction::Reconstruction;
use self::spacing::DEFAULT_CELLS;
use super::body::{Body, Skin};
use super::conduction;
use super::initial::{self, InitialCondition};
use super::params::CELLS;
use super::place::{Footprint, MAX_OFFSET, Place, Selection};
use super::problem::Problem;
use crate::geometry::solid::{ClosedMesh, CutCells, Solid};
use crate::geometry::{RepairedMesh, Resolution, closest_triangle};
use crate::memory::check_headroom;
use crate::model::{Task, format_number};
use crate::numerics::sliced::SLICE_ROWS;
use crate::select::format_count;
use crate::sims::fields::domain::Domain;
use crate::sims::fields::evolving::{EvolvingField, Interior, LinearForm};
use crate::sims::fields::load;
use crate::sims::fields::params::{FINER, REFINE};

/// The peak memory of a run for each cell, most of it the clipped surface.
pub const BYTES_PER_CELL: f64 = 2500.0;
/// The surface that shows the temperature has this many edges along the side of a square with its area.
const SHOWN_EDGES_PER_SIDE: f64 = 80.0;
/// The user is told if the cells had to be this many times as wide as the regions call for.
const NOTED_WIDENING: f64 = 2.0;

/// The footprint of each of the layout's conditions. `None` for a list of vertices that encloses no triangle.
fn footprints(
    problem: &Problem,
    solid: &Solid,
    selections: &[Selection],
    repaired: &RepairedMesh,
) -> Result<Vec<Option<Footprint>>> {
    let mut footprints = Vec::new();
    for (condition, selection) in problem.layout.conditions().zip(selections) {
        let selected =
            solid.patches.par_iter().map(|patch| selection.partition(&patch.corners, patch.triangle as usize).0);
        let footprint = Footprint::of(&selected.filter(|part| !part.is_empty()).collect::<Vec<_>>());
        if footprint.is_none() && !matches!(condition.place, Place::Vertices(_)) {
            let advice = "on a solid, a region acts on the exposed surface within it";
            return Err(condition.emptiness(problem.scene, repaired, "part of the surface", advice));
        }
        footprints.push(footprint);
    }
    Ok(footprints)
}

/// Adds vertices to a file's mesh, so that its colours can show what the cells hold.
fn refine_surface(repaired: &mut RepairedMesh, problem: &Problem, task: &Task) -> Result<()> {
    let params = &problem.scene.params;
    if !params.get(REFINE) {
        return Ok(());
    }
    let resolution = Resolution {
        regions: problem.layout.regions(),
        keeps_edges: problem.layout.lists_vertices() || initial::is_given_at_vertices(params),
        ..load::resolution(&repaired.mesh, SHOWN_EDGES_PER_SIDE)
    };
    load::refine(repaired, &resolution, "set refine=false", problem.scene, task)
}

/// The node of a point on the mesh. One on a stray flap, which encloses nothing, takes the nearest node.
fn node_near(cells: &CutCells, point: DVec3) -> u32 {
    let distance = |node: &u32| cells.centre(*node).distance_squared(point);
    let nearest = || (0..cells.nodes.len() as u32).min_by(|a, b| distance(a).total_cmp(&distance(b)));
    cells.node_at(point).or_else(nearest).unwrap_or_default()
}

/// The temperature at each probe. One that lies just outside reads the closest point of the surface.
fn probes(
    problem: &Problem,
    solid: &Solid,
    reconstruction: &Reconstruction,
    domain: &Domain,
) -> Result<Vec<LinearForm>> {
    let layout = &problem.layout;
    let mut forms = Vec::new();
    for probe in &layout.probes {
        let mut point = Problem::probe_point(probe, &domain.repaired);
        if !point.is_finite() || !solid.contains(point) {
            let (_, closest) = closest_triangle(&domain.repaired.mesh, point);
            if !(..=MAX_OFFSET).contains(&closest.distance(point)) {
                return Err(problem.stray_probe(probe, closest.distance(point), &domain.repaired));
            }
            point = closest;
        }
        forms.push(reconstruction.at(node_near(&reconstruction.cells, point), point).about(layout.ambient));
    }
    Ok(forms)
}

/// The temperature at each vertex, and again that of the first up to the end of the slice.
fn vertex_forms(
    reconstruction: &Reconstruction,
    nodes: &[u32],
    domain: &Domain,
    initial: &InitialCondition,
) -> Vec<LinearForm> {
    let positions = domain.repaired.mesh.positions.par_iter();
    let mut forms: Vec<LinearForm> =
        positions.zip(nodes).map(|(&position, &node)| reconstruction.at(node, position)).collect();
    for (vertex, temperature) in initial.held() {
        forms[vertex] = LinearForm { offset: temperature, ..LinearForm::default() };
    }
    forms.resize(reconstruction.first_row as usize, forms[0].clone());
    forms
}

pub fn build(problem: &Problem, closed: ClosedMesh, mut repaired: RepairedMesh, task: &Task) -> Result<EvolvingField> {
    let Problem { scene, layout, .. } = problem;
    task.begin("Finding the inside")?;
    let solid = Solid::new(closed, &task.progress())?;
    let selections: Vec<Selection> = layout.conditions().map(|condition| condition.place.select(&repaired)).collect();
    let footprints = footprints(problem, &solid, &selections, &repaired)?;

    let wanted =
        scene.params.get(CELLS).unwrap_or(if scene.input.is_some() { DEFAULT_CELLS } else { scene.size as usize });
    let wanted = if scene.params.get(FINER) { 8 * wanted } else { wanted };
    let graded =
        footprints.iter().enumerate().filter_map(|(index, footprint)| Some(((*footprint)?, index < layout.held.len())));
    let bounds = solid.bounding_box().with_context(|| format!("{} encloses no volume", load::surface_name(scene)))?;
    let spacing = spacing::choose(&solid, bounds, &Vec::from_iter(graded), wanted);
    let request = format!("{} with {} cells", load::surface_name(scene), format_count(spacing.expected_cells as u64));
    check_headroom(&request, BYTES_PER_CELL * spacing.expected_cells, "lower cells")?;

    task.begin("Cutting the cells")?;
    let cut = || CutCells::new(&solid, spacing.grid, &task.progress());
    let shade = || refine_surface(&mut repaired, problem, task).map(|()| Domain::new(repaired, scene));
    let (cells, domain) = rayon::join(cut, shade);
    let cells = Arc::new(cells?);
    let domain = domain?;

    task.begin("Placing the heat")?;
    let surface =
        initial::has_spots(problem).then(|| load::laplacian(&domain.repaired.mesh, &scene.params, task)).transpose()?;
    let initial = InitialCondition::new(problem, &domain, surface.as_ref())?;
    let vertex_nodes: Vec<u32> =
        domain.repaired.mesh.positions.par_iter().map(|&position| node_near(&cells, position)).collect();
    let first_row = domain.vertices().next_multiple_of(SLICE_ROWS);
    let (mut body, reconstruction) = network::assemble(problem, &cells, &selections, first_row as u32);
    for (index, (condition, footprint)) in layout.conditions().zip(&footprints).enumerate() {
        let vertices = if footprint.is_none() { condition.place.vertices(&domain.repaired) } else { Vec::new() };
        let Some(anchor) = footprint
            .map(|footprint| footprint.anchor)
            .or(vertices.first().map(|&vertex| domain.repaired.mesh.positions[vertex]))
        else {
            return Err(condition.emptiness(
                scene,
                &domain.repaired,
                "vertex",
                "its vertices are left out of the mesh",
            ));
        };
        body.anchors.push(anchor);
        body.notes.extend(footprint.map(|footprint| problem.note_on_area(condition, footprint, &domain.repaired)));
        network::add_point_condition(
            &mut body,
            problem,
            index,
            vertices.iter().map(|&vertex| vertex_nodes[vertex]),
            first_row as u32,
        );
    }

    let skin = Skin {
        forms: vertex_forms(&reconstruction, &vertex_nodes, &domain, &initial),
        nodes: vertex_nodes,
        surface,
        cell_width: spacing.bulk,
    };
    let mut positions = domain.surface.positions.clone();
    positions.resize(first_row, positions[0]);
    positions
        .extend(reconstruction.contacts.positions.iter().map(|position| domain.mesh_to_world * position.as_vec3()));

    body.notes.push(format!(
        "It has {} cells, {} wide in the bulk, in the file's units. Set finer=true to check that the answer stays.",
        format_count(cells.nodes.len() as u64),
        format_number(spacing.bulk * domain.repaired.scale)
    ));
    body.notes.extend(domain.note_on_added_vertices());
    if spacing.widening > NOTED_WIDENING {
        body.warnings.push("there are too few cells for so many small regions; raise cells".to_owned());
    }
    if solid.doubtful_cavities > 0 {
        body.warnings.push(format!(
            "shells inside the solid taken as cavities, although they face outwards: {}",
            solid.doubtful_cavities
        ));
    }
    let probes = probes(problem, &solid, &reconstruction, &domain)?;
    let reconstruction = Arc::new(move |node, point| reconstruction.at(node, point));
    let interior = Interior { cells, first_row, positions, reconstruction, sections: Default::default() };
    conduction::build(problem, domain, Body { probes, solid: Some((interior, skin)), ..body }, initial, task)
}
