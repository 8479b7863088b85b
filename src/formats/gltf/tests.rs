//! glTF files that are built here, read whole and then broken in each part.

use std::path::Path;

use anyhow::Result;
use base64::Engine;
use glam::{DVec3, Vec2, Vec3, dvec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::formats::model;
use crate::formats::textures::sample_png;
use crate::geometry::Polygons;

/// The JSON and the buffer of a textured unit square, whose node is doubled within one that is moved up.
fn square() -> (Value, Vec<u8>) {
    // Each vertex has a position, and then texture coordinates.
    let vertices: [[f32; 5]; 4] =
        [[0., 0., 0., 0., 1.], [1., 0., 0., 1., 1.], [1., 1., 0., 1., 0.], [0., 1., 0., 0., 0.]];
    let indices: [u16; 6] = [0, 1, 2, 0, 2, 3];
    let picture = sample_png();
    let buffer = [bytemuck::cast_slice(&vertices), bytemuck::cast_slice(&indices), &picture[..]].concat();
    let json = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "translation": [0, 5, 0], "children": [1] }, { "scale": [2, 2, 2], "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "indices": 2, "material": 0 }] }],
        "accessors": [
            { "bufferView": 0, "count": 4, "type": "VEC3", "componentType": 5126 },
            { "bufferView": 0, "byteOffset": 12, "count": 4, "type": "VEC2", "componentType": 5126 },
            { "bufferView": 1, "count": 6, "type": "SCALAR", "componentType": 5123 },
        ],
        "bufferViews": [
            { "buffer": 0, "byteLength": 80, "byteStride": 20 },
            { "buffer": 0, "byteOffset": 80, "byteLength": 12 },
            { "buffer": 0, "byteOffset": 92, "byteLength": picture.len() },
        ],
        "buffers": [{ "byteLength": buffer.len() }],
        "materials": [{
            "pbrMetallicRoughness": { "baseColorFactor": [1, 0.5, 0, 1], "metallicFactor": 0, "baseColorTexture": { "index": 0 } },
        }],
        "textures": [{ "source": 0 }],
        "images": [{ "bufferView": 2, "mimeType": "image/png" }],
    });
    (json, buffer)
}

fn glb(json: &Value, buffer: &[u8]) -> Vec<u8> {
    let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
    gltf::Glb { header, json: json.to_string().into_bytes().into(), bin: Some(buffer.into()) }.to_vec().unwrap()
}

fn parse(bytes: Vec<u8>, name: &str) -> Result<Polygons> {
    model::parse(bytes, Path::new(name), &Default::default(), &|_| true)
}

/// The square with the value at the JSON `pointer` replaced, or added to the object that would hold it.
fn changed(pointer: &str, value: Value) -> Result<Polygons> {
    let (mut json, buffer) = square();
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    match json.pointer_mut(pointer) {
        Some(old) => *old = value,
        None => json.pointer_mut(parent).unwrap()[key] = value,
    }
    parse(glb(&json, &buffer), "a.glb")
}

#[test]
fn a_glb_gives_its_placed_triangles_with_their_material() {
    let (json, buffer) = square();
    let polygons = parse(glb(&json, &buffer), "a.glb").unwrap();
    assert_eq!(polygons.positions, [dvec3(0., 5., 0.), dvec3(2., 5., 0.), dvec3(2., 7., 0.), dvec3(0., 7., 0.)]);
    assert_eq!(polygons.corners, [0, 1, 2, 0, 2, 3]);
    assert!(polygons.warnings.is_empty());

    let paint = polygons.paint.unwrap();
    assert_eq!(paint.corner_uvs[..3], [Vec2::Y, Vec2::ONE, Vec2::X]);
    assert_eq!(paint.materials[0].colour, Vec3::new(1.0, 0.5, 0.0));
    assert_eq!(paint.materials[0].colour_map.as_ref().unwrap().levels[0][4..8], [0, 255, 0, 255]);
}

#[test]
fn json_with_its_buffer_within_it_or_beside_it_reads_as_the_glb_does() {
    let (mut json, buffer) = square();
    let expected = parse(glb(&json, &buffer), "a.glb").unwrap();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("my data.bin"), &buffer).unwrap();

    let embedded =
        format!("data:application/octet-stream;base64,{}", base64::engine::general_purpose::STANDARD.encode(&buffer));
    for uri in [&embedded, "my%20data.bin"] {
        json["buffers"][0]["uri"] = uri.into();
        let path = folder.path().join("a.gltf");
        assert_eq!(parse(format!("\u{feff}{json:#}").into_bytes(), path.to_str().unwrap()).unwrap(), expected);
    }
}

#[test]
fn a_mirrored_node_still_faces_outwards() {
    let polygons = changed("/nodes/1/scale", json!([-1, 1, 1])).unwrap();
    let [a, b, c] = [0, 1, 2].map(|corner| polygons.positions[polygons.corners[corner] as usize]);
    assert_eq!((b - a).cross(c - a), DVec3::Z);
}

#[test]
fn a_strip_and_a_fan_make_triangles_that_face_one_way() {
    use gltf::json::mesh::Mode;
    assert_eq!(super::triangles_of(Mode::TriangleStrip, &[0, 1, 2, 3]), [[0, 1, 2], [1, 3, 2]]);
    assert_eq!(super::triangles_of(Mode::TriangleFan, &[0, 1, 2, 3]), [[0, 1, 2], [0, 2, 3]]);
}

#[test]
fn a_broken_material_or_texture_gives_a_warning_and_the_whole_mesh() {
    let cases = [
        ("/meshes/0/primitives/0/material", json!(7)),
        ("/materials/0/pbrMetallicRoughness/baseColorFactor", json!("red")),
        ("/meshes/0/primitives/0/material", json!(-1)),
        ("/meshes/0/primitives/0/attributes/TEXCOORD_0", json!("a")),
        ("/materials", json!(3)),
        ("/textures/0/source", json!(9)),
        ("/textures", json!([])),
        ("/images/0", json!({ "uri": "absent.png" })),
        ("/images/0/bufferView", json!(1)),
        ("/bufferViews/2/byteLength", json!(1 << 20)),
    ];
    for (pointer, value) in cases {
        let polygons = changed(pointer, value).unwrap();
        assert_eq!(polygons.arities, [3, 3], "{pointer}");
        assert!(polygons.warnings[0].contains("show"), "{pointer}: {:?}", polygons.warnings);
    }
}

#[test]
fn broken_geometry_is_refused_with_its_cause() {
    let cases = [
        ("/meshes/0/primitives/0/attributes/POSITION", json!(9), "accessor 9"),
        ("/accessors/0/count", json!(5), "reaches beyond"),
        ("/accessors/0/count", json!(3), "uses vertex 3"),
        ("/accessors/0/count", json!(1u64 << 40), "more vertices than the limit"),
        ("/nodes/1/children", json!([0]), "more than one parent"),
        ("/buffers/0/uri", json!("absent.bin"), "absent.bin"),
        ("/asset/version", json!("1.0"), "glTF 2.0"),
        ("/extensionsRequired", json!(["KHR_draco_mesh_compression"]), "without compression"),
    ];
    for (pointer, value, cause) in cases {
        let message = format!("{:#}", changed(pointer, value).unwrap_err());
        assert!(message.contains("a.glb") && message.contains(cause), "{message}");
    }

    let (json, buffer) = square();
    let whole = glb(&json, &buffer);
    assert!(parse(whole[..whole.len() - 9].to_vec(), "a.glb").unwrap_err().to_string().contains("cut short"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600, rng_seed: RngSeed::Fixed(21), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_glb_with_changed_bytes_is_refused_or_uses_only_its_own_vertices(
        changes in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![b'0'..=b'9', any::<u8>()]), 1..3),
    ) {
        let (json, buffer) = square();
        let mut bytes = glb(&json, &buffer);
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        if let Ok(polygons) = parse(bytes, "a.glb") {
            prop_assert!(polygons.corners.iter().all(|&corner| (corner as usize) < polygons.positions.len()));
        }
    }
}
