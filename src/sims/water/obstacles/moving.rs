//! The obstacles that move, freely or as prescribed. Each has its own distance field, baked where the layout puts it.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use glam::{DMat3, DVec3, Vec3};

use super::Context;
use super::baking::{padded, thickening_warning};
use super::placed::PlacedObstacle;
use super::sampling::{Piece, pieces};
use super::skin::Skin;
use crate::geometry::Mesh;
use crate::model::{InputReport, format_number};
use crate::sims::water::bodies::{Bodies, Body, BodyKind, BodySpec, PrescribedMotion};
use crate::sims::water::layout::Freedom;
use crate::sims::water::meshes::describe_point;
use crate::sims::water::params::FLUID_DENSITY;

/// Contact points are a spacing apart, or the body's radius over this if that is more.
const CONTACT_POINTS_PER_RADIUS: f64 = 16.0;
/// A mesh is subdivided to at most about this many vertices, from which the contact points are chosen.
const MAX_CONTACT_CANDIDATES: usize = 50_000;
/// A free body may start this many spacings inside a wall or an obstacle, since the tank is rounded by that much.
const OVERLAP_TOLERANCE: f32 = 0.55;
/// A free body is at least this dense, over the fluid's density. A lighter one would need very short steps.
const MIN_RELATIVE_DENSITY: f64 = 0.002;

/// No material is denser than this, in kg/m³.
const MAX_REAL_DENSITY: f64 = 23_000.0;

/// Adds a moving `obstacle` to `bodies`.
pub fn add(context: &Context, obstacle: PlacedObstacle, bodies: &mut Bodies, report: &mut InputReport) -> Result<Skin> {
    let lattice = context.lattice;
    let spacing = lattice.spacing;
    let solid = obstacle.solid_mesh(context);
    let extent = padded(solid.extent(), lattice);
    let mut field = solid.bake(context, extent, 1.0)?;
    if obstacle.keys.is_free() && field.has_hollows {
        field = solid.bake_hull(context, extent)?;
    }
    let drawn = obstacle.drawn_mesh();
    let PlacedObstacle { label, keys, mesh, .. } = obstacle;
    report.warnings.extend(thickening_warning(&field, &label, lattice));

    let pieces: Vec<Piece> = pieces(&field, extent, spacing as f32).collect();
    ensure!(!pieces.is_empty(), "{label} is too small for particles {} m apart", format_number(spacing));
    let shape = Shape::of(&pieces, spacing);
    let radius = mesh.positions.iter().map(|position| position.distance(shape.centre)).fold(0.0, f64::max) + spacing;
    let mut spec = BodySpec {
        field_grid: field.grid,
        volume: shape.volume as f32,
        ..BodySpec::fixed(shape.centre.as_vec3(), radius as f32)
    };

    let mut keyframes = Vec::new();
    if let Some(motion) = &keys.motion {
        spec.kind = BodyKind::Prescribed as u32;
        (spec.motion, keyframes) = PrescribedMotion::new(motion, spec.start_centre);
    } else {
        let cubic_metres = shape.volume * spacing.powi(3);
        let density = keys.density.unwrap_or_else(|| keys.mass.unwrap_or_default() / cubic_metres);
        let relative_density = density / f64::from(context.scene.params.get(FLUID_DENSITY));
        let is_too_dense = density > MAX_REAL_DENSITY;
        let [mass, volume, density] = [density * cubic_metres, cubic_metres, density].map(format_number);
        if is_too_dense {
            report
                .warnings
                .push(format!("{label} has a density of {density} kg/m³, more than any metal; check its mass"));
        }
        ensure!(
            relative_density >= MIN_RELATIVE_DENSITY,
            "{label} has a density of {density} kg/m³, and the least that works is {MIN_RELATIVE_DENSITY} of the fluid's"
        );
        report.notes.push(format!("{label} has a mass of {mass} kg, and a volume of {volume} m³"));

        let freedom = |ways: [Freedom; 3]| Vec3::from_array(ways.map(|way| keys.is_free_in(way).into()));
        spec.kind = BodyKind::Free as u32;
        spec.mass = (relative_density * shape.volume) as f32;
        spec.inertia = (shape.inertia * relative_density).as_mat3().into();
        spec.free_translation = freedom([Freedom::X, Freedom::Y, Freedom::Z]);
        spec.free_rotation = freedom([Freedom::TurnX, Freedom::TurnY, Freedom::TurnZ]);
    }

    let mut body = Body {
        contact_points: contact_points(&mesh, shape.centre, spacing.max(radius / CONTACT_POINTS_PER_RADIUS)),
        surface_sites: mesh.area().max(shape.volume.powf(2.0 / 3.0) * spacing * spacing) as f32
            / (spacing * spacing) as f32,
        field,
        keyframes,
        ..Body::new(keys.name.clone(), label, spec)
    };
    let [velocity, spin] = [keys.velocity, keys.spin].map(|vector| DVec3::from_array(vector.unwrap_or_default()));
    body.launch(velocity.as_vec3(), spin.map(f64::to_radians).as_vec3());

    let boundary = pieces.iter().filter(|piece| piece.is_boundary());
    let index = bodies.push(body, boundary.map(|piece| (piece.centre, piece.fraction)));
    bodies.first_inlet = bodies.list.len();
    Ok(Skin::new(drawn, index, bodies, lattice))
}

/// The moments of a solid, with each whole cube of the lattice counting as a mass of one.
struct Shape {
    volume: f64,
    centre: DVec3,
    /// The inertia tensor about `centre`.
    inertia: DMat3,
}

impl Shape {
    fn of(pieces: &[Piece], spacing: f64) -> Self {
        let weighted = || pieces.iter().map(|piece| (f64::from(piece.fraction), piece.centre.as_dvec3()));
        let volume: f64 = weighted().map(|(fraction, _)| fraction).sum();
        let centre = weighted().map(|(fraction, centre)| fraction * centre).sum::<DVec3>() / volume;

        // Each piece also turns about its own centre, as a cube does.
        let mut inertia = DMat3::IDENTITY * (volume * spacing * spacing / 6.0);
        for (fraction, position) in weighted() {
            let arm = position - centre;
            let outer_product = DMat3::from_cols(arm * arm.x, arm * arm.y, arm * arm.z);
            inertia += (DMat3::IDENTITY * arm.length_squared() - outer_product) * fraction;
        }
        Self { volume, centre, inertia }
    }
}

/// Points of the mesh about `gap` apart, as offsets from `centre`. Each is the outermost round it, so corners are kept.
fn contact_points(mesh: &Mesh, centre: DVec3, gap: f64) -> Vec<Vec3> {
    let mut fine = mesh.clone();
    fine.subdivide(gap, MAX_CONTACT_CANDIDATES);

    let mut outermost: BTreeMap<[i32; 3], DVec3> = BTreeMap::new();
    for offset in fine.positions.iter().map(|position| position - centre) {
        let kept = outermost.entry((offset / gap).floor().as_ivec3().into()).or_insert(offset);
        if offset.length_squared() > kept.length_squared() {
            *kept = offset;
        }
    }
    outermost.into_values().map(|offset| offset.as_vec3()).collect()
}

/// Fails if a free body starts inside a wall or another obstacle.
pub fn check_room(context: &Context, bodies: &Bodies) -> Result<()> {
    let spacing = context.lattice.spacing as f32;
    let tank_size = context.lattice.tank_size();
    let is_inside =
        |distance: f32, is_thickened: bool| distance < -(OVERLAP_TOLERANCE + f32::from(is_thickened)) * spacing;

    for (index, body) in bodies.moving() {
        for point in body.contact_points.iter().map(|&offset| body.start.point(offset)) {
            let mut others = bodies.moving().filter(|(other, _)| *other != index).map(|(_, other)| other);
            let holds_point = |other: &&Body| {
                let distance = other.sample(&other.start, point).map_or(f32::INFINITY, |(distance, _)| distance);
                (body.is_free() || other.is_free()) && is_inside(distance, other.field.is_thickened)
            };
            let place = if let Some(other) = others.find(holds_point) {
                &other.label
            } else if !body.is_free() {
                continue;
            } else if is_inside(point.min(tank_size - point).min_element(), false) {
                "a wall of the tank"
            } else if is_inside(bodies.fixed_field.distance(point), bodies.fixed_field.is_thickened) {
                let owner = &bodies.list[bodies.owner_at(point)];
                if owner.name.is_some() { &owner.label } else { "a fixed obstacle" }
            } else {
                continue;
            };
            bail!("{} starts inside {place}, at {} m; move it clear", body.label, describe_point(point.as_dvec3()));
        }
    }
    Ok(())
}
