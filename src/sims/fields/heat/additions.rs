//! The tools of the view, and the entries that a click or the layout's editor adds to a layout.

use glam::{DVec3, Vec3};

use crate::geometry::{closest_triangle, smooth_face};
use crate::model::{LayoutExample, LayoutTable, Tool};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::params::SOURCE_TOOL;

pub const TOOLS: [Tool; 8] = [
    Tool { is_default: true, ..Tool::painting("Heat", "Drag on the surface to paint heat.") },
    Tool::painting("Erase", "Drag to take heat away, and to release what is held."),
    Tool::painting("Hold hot", "Drag to paint a region that stays hot."),
    Tool::painting("Hold cold", "Drag to paint a region that stays cold."),
    SOURCE_TOOL,
    Tool::placing("+ Watts", "Click a face to heat it, and then set its watts above. The run starts over."),
    Tool::placing("+ Held", "Click a face to hold it at a temperature, which you then set above. The run starts over."),
    Tool::placing(
        "+ Probe",
        "Click the model, or the cut through it, to read the temperature there. The run starts over.",
    ),
];
/// The indices in [`TOOLS`] of those that paint.
pub const BRUSHES: std::ops::Range<usize> = 0..4;
/// The index in [`TOOLS`] of the one that moves the starting spot.
pub const MOVE_SPOT: usize = 4;
pub const ADD_SOURCE: usize = 5;
pub const ADD_HELD: usize = 6;
const ADD_PROBE: usize = 7;

/// A face that has more than this share of the area is no face that a designer drew, so a click takes a disc of it.
const MAX_FACE_SHARE: f64 = 0.6;
/// The radius of such a disc, in the model's radii.
const DISC_RADIUS: f64 = 0.1;
/// A new held region is this much hotter than the ambient.
const HELD_RISE: f64 = 60.0;

/// A point in the file's units as TOML, with five digits of the model's size.
fn point_text(domain: &Domain, point: DVec3) -> String {
    format!("[{}]", point.to_array().map(|coordinate| length_text(domain, coordinate)).join(", "))
}

fn length_text(domain: &Domain, length: f64) -> String {
    let parts_per_unit = 10f64.powi(5 - domain.repaired.scale.log10().ceil() as i32);
    format!("{:?}", (length * parts_per_unit).round() / parts_per_unit + 0.0)
}

/// The keys that name the face at `point`, which is in the file's units.
fn face_keys(domain: &Domain, point: DVec3) -> String {
    let mesh = &domain.repaired.mesh;
    if !mesh.is_cloud() {
        let (seed, _) = closest_triangle(mesh, (point - domain.repaired.centre) / domain.repaired.scale);
        let on_face = mesh.triangles.iter().zip(smooth_face(mesh, seed)).filter(|(_, is_on_face)| *is_on_face);
        if on_face.map(|(&triangle, _)| mesh.area_vector(triangle).length()).sum::<f64>()
            <= MAX_FACE_SHARE * mesh.area()
        {
            return format!("face = {}", point_text(domain, point));
        }
    }
    format!(
        "centre = {}, radius = {}",
        point_text(domain, point),
        length_text(domain, DISC_RADIUS * domain.repaired.scale)
    )
}

/// The entry that `tool` adds at `point`, which is in world coordinates. Only a probe can lie on the cut face.
pub fn addition_at(domain: &Domain, tool: usize, point: Vec3, is_on_cut: bool, ambient: f64) -> Option<LayoutTable> {
    let point = domain.world_to_file(point);
    let text = match tool {
        ADD_PROBE => format!("probes = [{{ name = 'probe', position = {} }}]", point_text(domain, point)),
        ADD_SOURCE if !is_on_cut => {
            format!("sources = [{{ name = 'heater', {}, watts = 1 }}]", face_keys(domain, point))
        }
        ADD_HELD if !is_on_cut => {
            format!(
                "held = [{{ name = 'face', {}, temperature = {:?} }}]",
                face_keys(domain, point),
                ambient + HELD_RISE
            )
        }
        _ => return None,
    };
    LayoutTable::parse(&text).ok()
}

/// Entries with a box, which a click cannot give: the middle of the model's lowest side, and all of that side.
pub fn examples(domain: &Domain, ambient: f64) -> Vec<LayoutExample> {
    let repaired = &domain.repaired;
    let [low, high] = repaired.mesh.bounding_box().map(|corner| repaired.centre + repaired.scale * corner);
    let box_keys = |[min, max]: [DVec3; 2]| {
        // The fractions are along the view's axes, of which y is up.
        let in_file = |fractions: DVec3| {
            let offset = domain.mesh_to_world.inverse().as_dquat() * (fractions - 0.5);
            low + (offset + 0.5) * (high - low)
        };
        let [a, b] = [min, max].map(in_file);
        format!("min = {}, max = {}", point_text(domain, a.min(b)), point_text(domain, a.max(b)))
    };
    let middle = box_keys([DVec3::new(0.3, -0.01, 0.3), DVec3::new(0.7, 0.01, 0.7)]);
    let side = box_keys([DVec3::splat(-0.01), DVec3::new(1.01, 0.01, 1.01)]);
    let texts = [
        ("Source in a box", format!("sources = [{{ name = 'chip', {middle}, watts = 1 }}]")),
        ("Held in a box", format!("held = [{{ name = 'base', {side}, temperature = {:?} }}]", ambient + HELD_RISE)),
    ];
    let parsed = |(label, text): (&'static str, String)| {
        Some(LayoutExample { label, addition: LayoutTable::parse(&text).ok()? })
    };
    texts.into_iter().filter_map(parsed).collect()
}
