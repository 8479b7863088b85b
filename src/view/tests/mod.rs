//! The renderer, checked on the pixels that it draws.

mod light;
mod liquid;
mod matter;
mod objects;

use std::sync::Arc;

use glam::{Mat4, UVec2, UVec3, Vec3, vec3};

use super::{Camera, Capture, Detail, Look, Picture, Renderer, Shot};
use crate::geometry::Shape;
use crate::gpu::Gpu;
use crate::model::{
    Bounds, CameraPose, FieldInfo, FieldKind, Frame, Object, PointMaterial, Quality, RunDescription, Surface,
};

const FIELD_RANGE: [f32; 2] = [10.0, 20.0];
const LEFT: Vec3 = vec3(-0.7, 0.2, 0.0);
const RIGHT: Vec3 = vec3(0.7, 0.2, 0.0);

/// Everything in a shot but the frame. By default it is unlit, so that a value has exactly its legend's colour.
struct Stage {
    description: RunDescription,
    camera: Camera,
    look: Look,
    size: [u32; 2],
    detail: Detail,
}

impl Stage {
    fn new() -> Self {
        let field = FieldInfo { name: "f", label: "F", unit: "", kind: FieldKind::Sequential, range: FIELD_RANGE };
        let bounds = Bounds::around(&[Vec3::NEG_ONE, Vec3::ONE]);
        Self {
            look: Look { lighting: false, ..Look::default().showing(0, &field) },
            description: RunDescription { bounds, fields: vec![field], ..RunDescription::default() },
            camera: Camera::new(CameraPose::default(), bounds),
            size: [150; 2],
            detail: Detail { quality: Quality::High, scale: 1.0 },
        }
    }

    fn shot<'a>(&'a self, frame: &'a Frame) -> Shot<'a> {
        let Self { description, camera, look, size, detail } = self;
        Shot { frame, description, camera, look, size: *size, pixels_per_point: 1.0, detail: *detail }
    }

    fn picture(&self, gpu: &Gpu, renderer: &mut Renderer, frame: &Frame) -> Picture {
        read(gpu, renderer.draw(&self.shot(frame)).unwrap())
    }

    fn pixel_at(&self, picture: &Picture, point: Vec3) -> [u8; 3] {
        let pixel = (self.camera.project(point).unwrap() * UVec2::from(self.size).as_vec2()).as_uvec2();
        picture.pixels[(pixel.y * self.size[0] + pixel.x) as usize]
    }

    /// Asserts that `point` appears in the colour map's colour at `level`.
    #[track_caller]
    fn assert_level_at(&self, picture: &Picture, point: Vec3, level: f32) {
        let found = self.pixel_at(picture, point);
        let expected = self.look.colour_map.colour(level);
        let is_close = found.iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= 1);
        assert!(is_close, "{found:?} is not {expected:?}");
    }

    /// Whether only the dark stage is seen at `point`.
    fn is_empty_at(&self, picture: &Picture, point: Vec3) -> bool {
        self.pixel_at(picture, point).iter().all(|&channel| channel < 100)
    }
}

fn read(gpu: &Gpu, target: wgpu::TextureView) -> Picture {
    Capture { target }.read(gpu).unwrap().wait().unwrap()
}

/// A frame whose one field has, for each `(level, count)` in turn, `count` values at that level of the range.
fn frame_of(objects: Vec<Object>, levels: &[(f32, usize)]) -> Frame {
    let [low, high] = FIELD_RANGE;
    let field: Vec<f32> = levels.iter().flat_map(|&(level, count)| vec![low + level * (high - low); count]).collect();
    Frame { objects, fields: vec![field.into()], ..Frame::default() }
}

fn mesh(shape: Shape) -> Arc<Surface> {
    Arc::new(Surface::from_mesh(&shape.mesh(200)))
}

fn one_point(centre: Vec3, look: PointMaterial) -> Object {
    Object::points(centre.extend(1.0).to_array().to_vec().into(), 1, 0.2, look)
}

/// Shrinks a built-in shape to a quarter of its size, and centres it on `centre`.
fn small_at(centre: Vec3) -> Mat4 {
    Mat4::from_translation(centre) * Mat4::from_scale(Vec3::splat(0.25))
}

/// The centres of the cubes of this side that fill the box from `low` to `high`.
fn lattice(low: Vec3, high: Vec3, spacing: f32) -> Vec<Vec3> {
    let counts = ((high - low) / spacing).round().as_uvec3();
    let site = |index: u32| UVec3::new(index, index / counts.x, index / counts.x / counts.y) % counts;
    (0..counts.element_product()).map(|index| low + spacing * (site(index).as_vec3() + 0.5)).collect()
}

/// `vectors` as four floats each, the last of which is 1.
fn padded(vectors: &[Vec3]) -> Vec<f32> {
    vectors.iter().flat_map(|vector| vector.extend(1.0).to_array()).collect()
}

/// The sum of a pixel's channels.
fn brightness(pixel: [u8; 3]) -> u32 {
    pixel.into_iter().map(u32::from).sum()
}
