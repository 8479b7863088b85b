//! glTF 2.0: a binary GLB, or JSON with its data beside it or within it.
//!
//! The `gltf` crate reads the container and the JSON. Its own accessors panic on an index that is out of range, so the
//! indices are followed here, with errors that name them.

mod buffers;
mod materials;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use glam::{DMat4, DQuat, DVec3, Vec2, Vec3};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{Index, Node, Root};
use serde::Deserialize;
use serde_json::Value;

use self::buffers::Buffers;
use self::materials::Materials;
use super::model::MAX_VERTICES;
use crate::error::ErrorKind;
use crate::geometry::{Cancelled, Paint, Polygons, Progress, srgb_from_linear};
use crate::memory::check_headroom;

/// The extensions that store geometry in a form that is not read.
const COMPRESSIONS: [&str; 3] = ["KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"];
/// The parts of the JSON that the geometry needs. A fault in any other part does not stop the reading.
const GEOMETRY_KEYS: [&str; 8] = ["asset", "scene", "scenes", "nodes", "meshes", "accessors", "bufferViews", "buffers"];
/// The number that stands in for a reference which is no number. No file has so many of anything.
const BROKEN_REFERENCE: u32 = u32::MAX;
/// The bytes of a GLB's header, which are its signature, its version and its length.
const HEADER_BYTES: usize = 12;
/// The memory that a vertex or a corner takes while the file is read.
const BYTES_PER_ITEM: f64 = 100.0;

pub(super) fn is_glb(bytes: &[u8]) -> bool {
    bytes.starts_with(b"glTF")
}

/// Whether `text` is JSON with the member that every glTF file has.
pub(super) fn is_json(text: &str) -> bool {
    text.trim_start().starts_with('{') && text.contains("\"asset\"")
}

/// Parses the GLB at `path`.
pub(super) fn parse_glb(bytes: &[u8], path: &Path, progress: Progress) -> Result<Polygons> {
    let name = path.display();
    let stated =
        bytes.get(8..HEADER_BYTES).map_or(usize::MAX, |word| bytemuck::pod_read_unaligned::<u32>(word) as usize);
    ensure!(
        (HEADER_BYTES..=bytes.len()).contains(&stated),
        "{name} is not as long as its header says; it may have been cut short"
    );
    let glb =
        gltf::Glb::from_slice(&bytes[..stated]).map_err(|error| anyhow!("{name} is not a GLB of glTF 2.0: {error}"))?;
    parse(&glb.json, glb.bin.as_deref(), path, progress)
}

/// Parses the `json` of the file at `path`. `binary` is a GLB's own buffer.
pub(super) fn parse(json: &[u8], binary: Option<&[u8]>, path: &Path, progress: Progress) -> Result<Polygons> {
    read(json, binary, path.parent().unwrap_or(Path::new("")), progress).with_context(|| path.display().to_string())
}

fn read(json: &[u8], binary: Option<&[u8]>, folder: &Path, progress: Progress) -> Result<Polygons> {
    let whole: Value = serde_json::from_slice(json).map_err(|error| anyhow!("its JSON is damaged: {error}"))?;
    let version = whole["asset"]["version"].as_str().unwrap_or("unknown");
    ensure!(version.starts_with('2'), "its version of glTF is {version}; export it as glTF 2.0");
    let mut required = whole["extensionsRequired"].as_array().into_iter().flatten().filter_map(Value::as_str);
    if let Some(compression) = required.find(|extension| COMPRESSIONS.contains(extension)) {
        bail!("its meshes are compressed with {compression}; export it without compression");
    }
    let mut geometry: Value = GEOMETRY_KEYS.iter().filter_map(|&key| Some((key, whole.get(key)?.clone()))).collect();
    renumber_broken_references(&mut geometry);
    let root = Root::deserialize(geometry).map_err(|error| anyhow!("its JSON is not glTF: {error}"))?;

    let buffers = Buffers::new(&root, binary, folder);
    let placed = placed_primitives(&root)?;
    check_size(&root, &placed)?;
    let mut reader = Reader {
        materials: Materials::new(&whole, &buffers),
        buffers: &buffers,
        polygons: Polygons { repeats_vertices: true, ..Polygons::default() },
        paint: Paint::default(),
        has_colours: false,
        skipped: 0,
    };
    for (done, (mesh, primitive, transform)) in placed.iter().enumerate() {
        ensure!(progress(done as f32 / placed.len() as f32), Cancelled);
        reader.add(primitive, *transform).with_context(|| format!("mesh {mesh}"))?;
    }
    Ok(reader.finish())
}

/// Gives a number that nothing has to each material or attribute that a primitive names by anything but a number. It is
/// then missed like any other that is absent, instead of failing the whole file.
fn renumber_broken_references(geometry: &mut Value) {
    fn list<'a>(value: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
        value.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
    }
    let renumber = |reference: &mut Value| {
        if reference.as_u64().is_none_or(|number| number > u32::MAX.into()) {
            *reference = BROKEN_REFERENCE.into();
        }
    };
    for primitive in list(geometry, "meshes").flat_map(|mesh| list(mesh, "primitives")) {
        if let Some(material) = primitive.get_mut("material") {
            renumber(material);
        }
        if let Some(attributes) = primitive.get_mut("attributes").and_then(Value::as_object_mut) {
            attributes.values_mut().for_each(renumber);
        }
    }
}

/// The item of `items` at `index`. `what` is what the file calls such an item.
fn item<'a, T>(items: &'a [T], index: Index<T>, what: &str) -> Result<&'a T> {
    items.get(index.value()).with_context(|| format!("it uses {what} {index}, but has only {}", items.len()))
}

fn transform_of(node: &Node) -> DMat4 {
    let vector = |values: [f32; 3]| Vec3::from(values).as_dvec3();
    let rotation =
        node.rotation.map_or(DQuat::IDENTITY, |rotation| DQuat::from_array(rotation.0.map(f64::from)).normalize());
    let parts = (node.scale.map_or(DVec3::ONE, vector), node.translation.map_or(DVec3::ZERO, vector));
    node.matrix.map_or(DMat4::from_scale_rotation_translation(parts.0, rotation, parts.1), |matrix| {
        DMat4::from_cols_array(&matrix.map(f64::from))
    })
}

/// A primitive with the number of its mesh, and the transform that places it in the scene.
type Placed<'a> = (usize, &'a Primitive, DMat4);

/// The primitives of the file's scene, in the order of its nodes. A file with no scene has each mesh once.
fn placed_primitives(root: &Root) -> Result<Vec<Placed<'_>>> {
    let mut meshes = Vec::new();
    if root.scenes.is_empty() {
        meshes.extend((0..root.meshes.len() as u32).map(|mesh| (Index::new(mesh), DMat4::IDENTITY)));
    } else {
        let scene = item(&root.scenes, root.scene.unwrap_or(Index::new(0)), "scene")?;
        let mut is_seen = vec![false; root.nodes.len()];
        let mut waiting: Vec<_> = scene.nodes.iter().rev().map(|&node| (node, DMat4::IDENTITY)).collect();
        while let Some((index, parent)) = waiting.pop() {
            let node = item(&root.nodes, index, "node")?;
            ensure!(!std::mem::replace(&mut is_seen[index.value()], true), "node {index} has more than one parent");
            let transform = parent * transform_of(node);
            // A skinned mesh is placed by its joints rather than its node, and is read in the pose that
            // it was bound in.
            meshes.extend(node.mesh.map(|mesh| (mesh, if node.skin.is_some() { DMat4::IDENTITY } else { transform })));
            waiting.extend(node.children.iter().flatten().rev().map(|&child| (child, transform)));
        }
    }

    let mut placed = Vec::new();
    for (index, transform) in meshes {
        let primitives = &item(&root.meshes, index, "mesh")?.primitives;
        ensure!(
            placed.len() + primitives.len() <= MAX_VERTICES / 10,
            ErrorKind::TooLarge.error("it has too many parts")
        );
        placed.extend(primitives.iter().map(|primitive| (index.value(), primitive, transform)));
    }
    Ok(placed)
}

/// Refuses a scene that repeats its meshes so often that they do not fit.
fn check_size(root: &Root, placed: &[Placed]) -> Result<()> {
    let count_of = |index: Option<&Index<_>>| {
        index
            .and_then(|index| root.accessors.get(index.value()))
            .map_or(0.0, |accessor: &gltf::json::Accessor| accessor.count.0 as f64)
    };
    let positions = Checked::Valid(Semantic::Positions);
    let vertices: f64 = placed.iter().map(|(_, primitive, _)| count_of(primitive.attributes.get(&positions))).sum();
    let corners: f64 = placed.iter().map(|(_, primitive, _)| count_of(primitive.indices.as_ref())).sum();
    ensure!(
        vertices <= MAX_VERTICES as f64,
        ErrorKind::TooLarge.error(format!("it has more vertices than the limit of {MAX_VERTICES}"))
    );
    check_headroom("reading it", BYTES_PER_ITEM * (vertices + corners), "use a smaller file")
}

/// The polygons that have been read so far.
struct Reader<'a> {
    buffers: &'a Buffers<'a>,
    materials: Materials<'a>,
    polygons: Polygons,
    paint: Paint,
    has_colours: bool,
    /// How many primitives were lines.
    skipped: usize,
}

impl Reader<'_> {
    fn add(&mut self, primitive: &Primitive, transform: DMat4) -> Result<()> {
        let attribute = |semantic| primitive.attributes.get(&Checked::Valid(semantic)).copied();
        let Checked::Valid(mode) = primitive.mode else { bail!("it has a mode that glTF does not define") };
        let is_lines = matches!(mode, Mode::Lines | Mode::LineLoop | Mode::LineStrip);
        self.skipped += usize::from(is_lines);
        let Some(positions) = attribute(Semantic::Positions).filter(|_| !is_lines) else { return Ok(()) };

        let positions = self.buffers.read::<3>(positions)?;
        let indices: Vec<usize> = match primitive.indices {
            Some(indices) => self.buffers.read::<1>(indices)?.into_iter().map(|[index]| index as usize).collect(),
            None => (0..positions.len()).collect(),
        };
        if let Some(index) = indices.iter().find(|&&index| index >= positions.len()) {
            bail!("it uses vertex {index}, but has only {}", positions.len());
        }

        // Colours and texture coordinates that cannot be read are left out, like a material.
        let material = primitive.material.and_then(|index| self.materials.get(index.value()));
        let uv_set = material.map_or(0, |material| material.uv_set);
        let uvs =
            attribute(Semantic::TexCoords(uv_set)).and_then(|uvs| self.buffers.read::<2>(uvs).ok()).unwrap_or_default();
        let colours =
            attribute(Semantic::Colors(0)).and_then(|colours| self.buffers.read::<3>(colours).ok()).unwrap_or_default();
        self.has_colours |= !colours.is_empty() || material.is_some();

        let first = self.polygons.positions.len();
        for (vertex, position) in positions.into_iter().enumerate() {
            let colour = colours.get(vertex).map_or(Vec3::ONE, |&colour| DVec3::from(colour).as_vec3());
            let with_material = colour * material.map_or(Vec3::ONE, |material| material.colour);
            self.polygons.positions.push(transform.transform_point3(position.into()));
            self.polygons.colours.push(with_material.max(Vec3::ZERO).min(Vec3::ONE).map(srgb_from_linear));
            self.paint.vertex_colours.push(colour);
        }

        let is_mirrored = transform.determinant() < 0.0;
        for [a, b, c] in triangles_of(mode, &indices) {
            let triangle = if is_mirrored { [a, c, b] } else { [a, b, c] };
            self.polygons.add_face(&triangle.map(|vertex| (first + vertex) as u32));
            self.paint.face_materials.push(material.map(|material| material.index));
            let uv_of = |vertex: usize| {
                let (uv, material) = uvs.get(vertex).zip(material)?;
                Some(material.uv_transform.transform_point2(Vec2::new(uv[0] as f32, uv[1] as f32)))
            };
            self.paint.corner_uvs.extend(triangle.map(|vertex| uv_of(vertex).unwrap_or_default()));
        }
        Ok(())
    }

    fn finish(self) -> Polygons {
        let Self { materials, mut polygons, paint, has_colours, skipped, .. } = self;
        if skipped > 0 {
            polygons.warnings.push(format!("parts skipped that are lines: {skipped}"));
        }
        let materials = materials.finish(&mut polygons.warnings);
        if has_colours {
            let paint = Paint { materials, ..paint };
            polygons.warnings.extend(paint.warning());
            polygons.paint = Some(paint);
        } else {
            polygons.colours = Vec::new();
        }
        polygons
    }
}

/// The triangles that `indices` make in this `mode`. Points make none.
fn triangles_of(mode: Mode, indices: &[usize]) -> Vec<[usize; 3]> {
    let in_strip = |(place, &[a, b, c]): (usize, &[usize; 3])| if place % 2 == 0 { [a, b, c] } else { [a, c, b] };
    match mode {
        Mode::Triangles => indices.as_chunks().0.to_vec(),
        Mode::TriangleStrip => indices.array_windows().enumerate().map(in_strip).collect(),
        Mode::TriangleFan => indices.array_windows().skip(1).map(|&[b, c]| [indices[0], b, c]).collect(),
        _ => Vec::new(),
    }
}
