//! The obstacles that never move. They share one distance field, so that water meets them as one solid.
//!
//! Each one with a name is a body of its own, whose load is summed. Those with none are one body together.

use anyhow::Result;
use glam::{BVec3, UVec3, Vec3};

use super::Context;
use super::baking::{padded, thickening_warning};
use super::placed::{PlacedObstacle, SolidMesh};
use super::sampling::{Piece, pieces};
use super::skin::Skin;
use crate::geometry::{DistanceField, DrawnMesh, Faces, Passage, find_sealed_passage};
use crate::model::InputReport;
use crate::sims::water::bodies::{Bodies, Body, BodySpec};
use crate::sims::water::lattice::{Lattice, Resolution};
use crate::sims::water::layout;

/// A passage is resolved by this many spacings: one for the thickening of each side, and three for the water.
const SPACINGS_ACROSS_PASSAGE: f32 = 5.0;

/// Adds the fixed `obstacles` to `bodies`, which must have none yet. Only those that are the user's get warnings.
pub fn add(
    context: &Context,
    obstacles: Vec<PlacedObstacle>,
    are_users: bool,
    bodies: &mut Bodies,
    report: &mut InputReport,
) -> Result<Vec<Skin>> {
    if obstacles.is_empty() {
        return Ok(Vec::new());
    }
    let lattice = context.lattice;
    let (solids, containers) = merge(context, obstacles.iter());
    bodies.fixed_field = bake_union(context, &solids, &containers)?;
    if bodies.fixed_field.distances.is_empty() {
        report.warnings.push("the obstacle stands outside the tank".to_owned());
    } else if are_users && !solids.is_shell.is_empty() {
        context.task.begin("Looking for narrow gaps")?;
        report.warnings.extend(thickening_warning(&bodies.fixed_field, "an obstacle", lattice));
        report.warnings.extend(sealed_gap_warning(context, &solids, bodies));
    }

    let mut groups: Vec<Vec<&PlacedObstacle>> =
        obstacles.iter().filter(|obstacle| obstacle.keys.name.is_some()).map(|obstacle| vec![obstacle]).collect();
    groups.push(obstacles.iter().filter(|obstacle| obstacle.keys.name.is_none()).collect());
    groups.retain(|group| !group.is_empty());
    if groups.len() > 1 {
        bodies.owners = find_owners(context, &groups, &bodies.fixed_field)?;
    }

    let grid = bodies.fixed_field.grid;
    let field_end = grid.origin + grid.cell * grid.nodes.as_vec3();
    let in_tank = [grid.origin.max(Vec3::ZERO), field_end.min(lattice.tank_size())];
    let mut pieces_by_owner: Vec<Vec<Piece>> = vec![Vec::new(); groups.len()];
    for piece in pieces(&bodies.fixed_field, in_tank, lattice.spacing as f32).filter(Piece::is_boundary) {
        pieces_by_owner[bodies.owner_at(piece.centre)].push(piece);
    }

    let mut skins = Vec::new();
    for (group, pieces) in groups.iter().zip(pieces_by_owner) {
        let first = group[0];
        let [low, high] = first.mesh.bounding_box().map(|corner| corner.as_vec3());
        let spec = BodySpec::fixed(low.midpoint(high), low.distance(high) / 2.0);
        if first.keys.name.is_some() && pieces.is_empty() {
            report.warnings.push(format!("{} is hidden by others or by the walls, so it feels no force", first.label));
        }
        let body = Body::new(first.keys.name.clone(), first.label.clone(), spec);
        let index = bodies.push(body, pieces.iter().map(|piece| (piece.centre, piece.fraction)));

        for (particle, piece) in bodies.particles_of(index).zip(&pieces) {
            let rooted_axes = rooted_axes(piece.centre, &bodies.fixed_field, lattice);
            bodies.boundary[particle].set_rooted_axes(rooted_axes);
        }

        // Obstacles with no name are drawn as one, apart from containers.
        let mut plain = DrawnMesh::default();
        for obstacle in group {
            if obstacle.keys.body == layout::Body::Container {
                skins.push(Skin::of_container(obstacle.drawn_mesh(), index, bodies, lattice));
            } else {
                plain.append(obstacle.drawn_mesh());
            }
        }
        if !plain.mesh.triangles.is_empty() {
            skins.push(Skin::new(plain, index, bodies, lattice));
        }
    }
    bodies.first_moving = bodies.list.len();
    bodies.first_inlet = bodies.list.len();
    Ok(skins)
}

/// The axes along which the solid of `field` runs from `point` into the nearer wall, with no room for water between.
fn rooted_axes(point: Vec3, field: &DistanceField, lattice: &Lattice) -> BVec3 {
    let tank_size = lattice.tank_size();
    let nearer_walls = Vec3::select(point.cmplt(tank_size / 2.0), Vec3::ZERO, tank_size);
    let is_rooted = |axis: Vec3| field.distance(point + axis * (nearer_walls - point)) < lattice.spacing as f32 / 2.0;
    BVec3::from_array(Vec3::AXES.map(is_rooted))
}

/// Joins the meshes of the obstacles that are solid inside, and those of the containers.
fn merge<'a>(context: &Context, obstacles: impl Iterator<Item = &'a PlacedObstacle>) -> (SolidMesh, SolidMesh) {
    let mut solids = SolidMesh::default();
    let mut containers = SolidMesh::default();
    for obstacle in obstacles {
        let merged = if obstacle.keys.body == layout::Body::Container { &mut containers } else { &mut solids };
        merged.append(obstacle.solid_mesh(context));
    }
    (solids, containers)
}

/// The field of `solids`, and of all the tank that is outside any `containers`. It is empty if that is nothing.
fn bake_union(context: &Context, solids: &SolidMesh, containers: &SolidMesh) -> Result<DistanceField> {
    let lattice = context.lattice;
    let has_containers = !containers.is_shell.is_empty();
    let whole_tank = padded([Vec3::ZERO, lattice.tank_size()], lattice);
    let extent = if has_containers { Some(whole_tank) } else { solids.extent_in_tank(lattice) };

    let mut field = DistanceField::default();
    if let Some(extent) = extent.filter(|_| !solids.is_shell.is_empty()) {
        field = solids.bake(context, extent, 1.0)?;
    }
    if has_containers {
        field.add_outside_of(&containers.bake(context, whole_tank, 0.0)?);
    }
    Ok(field)
}

/// For each node of the `union`, the index of the group of obstacles that it lies deepest in or nearest to.
fn find_owners(context: &Context, groups: &[Vec<&PlacedObstacle>], union: &DistanceField) -> Result<Vec<u8>> {
    let mut owners = vec![0; union.distances.len()];
    let mut nearest = vec![f32::INFINITY; union.distances.len()];
    for (group, owner) in groups.iter().zip(0..) {
        let (solids, containers) = merge(context, group.iter().copied());
        let field = bake_union(context, &solids, &containers)?;
        let low = field.grid.origin;
        for node in
            union.grid.nodes_around(low, low + field.grid.cell * field.grid.nodes.as_vec3()).into_iter().flatten()
        {
            let distance = field.distance(union.grid.position(node));
            if distance < nearest[node] {
                nearest[node] = distance;
                owners[node] = owner;
            }
        }
    }
    Ok(owners)
}

/// The warning for the first gap that the meshes have but no particle fits through, with a resolution that opens it.
fn sealed_gap_warning(context: &Context, solids: &SolidMesh, bodies: &Bodies) -> Option<String> {
    let lattice = context.lattice;
    let spacing = lattice.spacing as f32;
    let [low, high] = padded(solids.extent(), lattice);
    let extent = [low.max(Vec3::ZERO), high.min(context.dimensions.tank_size.as_vec3()).min(lattice.tank_size())];
    let faces = Faces { triangles: &solids.mesh.triangle_corners(), is_shell: &solids.is_shell };
    let is_open = |site: UVec3| site.cmplt(lattice.tank_sites.as_uvec3()).all() && bodies.is_clear(lattice, site);
    let Passage { position, width } = find_sealed_passage(faces, &bodies.fixed_field, extent, spacing, &is_open)?;

    let position = position.to_array().map(|coordinate| format!("{coordinate:.3}")).join(", ");
    let needed = Resolution::of(context.scene).refined((SPACINGS_ACROSS_PASSAGE * spacing / width).into());
    Some(format!(
        "a gap about {width:.3} m wide at {position} is sealed, since particles are {spacing:.3} m apart; \
         {needed} would resolve it"
    ))
}
