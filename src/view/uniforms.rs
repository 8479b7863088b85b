//! What every shader of the view is told: the camera, the bounds and the palette.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};

use super::{ColourMap, Shot};
use crate::model::{FieldKind, Layer, PointLook};

pub(super) const PALETTE_ENTRIES: usize = 256;
/// A surface floats this share of its radius above the floor.
const SURFACE_LIFT: f32 = 0.04;

/// `view/common.wgsl` documents the members.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct View {
    world_from_frame: Mat4,
    view_from_frame: Mat4,
    clip_from_view: Mat4,
    world_from_view: Mat4,
    bounds_min: Vec3,
    point_radius: f32,
    bounds_max: Vec3,
    floor_drop: f32,
    range: Vec2,
    pixels: Vec2,
    pixels_per_point: f32,
    lighting: f32,
    radiance: f32,
    spacing: f32,
    facets: f32,
    wireframe: f32,
    isolines: f32,
    relief: f32,
    flashes: f32,
    daylight: f32,
    padding: [f32; 2],
}

impl View {
    /// For a scene of `size` pixels, which is `scale` times the shot's.
    pub fn new(Shot { frame, outline, camera, look, pixels_per_point, .. }: &Shot, size: [u32; 2], scale: f32) -> Self {
        let mut view = Self {
            world_from_frame: frame.world_from_frame,
            view_from_frame: camera.view_from_world() * frame.world_from_frame,
            clip_from_view: camera.clip_from_view(),
            world_from_view: camera.view_from_world().inverse(),
            bounds_min: outline.bounds.min,
            point_radius: 0.0,
            bounds_max: outline.bounds.max,
            floor_drop: -1.0,
            range: look.range.into(),
            pixels: UVec2::from_array(size).as_vec2(),
            pixels_per_point: pixels_per_point * scale,
            lighting: look.lighting.into(),
            radiance: (outline.fields[look.field].kind == FieldKind::Radiant).into(),
            spacing: 0.0,
            facets: look.is_faceted.into(),
            wireframe: look.wireframe.into(),
            isolines: look.isolines.into(),
            relief: 0.0,
            flashes: look.has_flashes(outline).into(),
            daylight: look.is_daylit.into(),
            padding: [0.0; 2],
        };
        for layer in &frame.layers {
            match *layer {
                Layer::Points { radius, look: PointLook::Liquid { spacing }, .. } => {
                    (view.point_radius, view.spacing) = (radius, spacing)
                }
                Layer::Points { radius, look: PointLook::Cloud, .. } => {
                    (view.point_radius, view.floor_drop) = (radius, SURFACE_LIFT * outline.bounds.radius)
                }
                Layer::Points { radius, .. } => view.point_radius = radius,
                Layer::Bars { half_width, .. } => (view.point_radius, view.floor_drop) = (half_width, 0.0),
                Layer::Surface(ref surface) => {
                    (view.floor_drop, view.relief) =
                        (SURFACE_LIFT * outline.bounds.radius, (!surface.relief.is_empty()).into())
                }
                Layer::Tank => view.floor_drop = 0.0,
                Layer::Solid(_) | Layer::Arrows { .. } | Layer::Links { .. } => {}
            }
        }
        view
    }
}

/// The map's colours in linear light.
pub(super) fn palette(colour_map: ColourMap) -> Vec<Vec4> {
    let decoded = |channel: u8| {
        let value = f32::from(channel) / 255.0;
        if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
    };
    let entry = |index: usize| colour_map.colour(index as f32 / (PALETTE_ENTRIES - 1) as f32).map(decoded);
    (0..PALETTE_ENTRIES).map(|index| Vec3::from_array(entry(index)).extend(1.0)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::{assert_layout, constant};

    #[test]
    fn the_shaders_share_the_layout_and_constants() {
        assert_layout!(
            "view/common.wgsl",
            View {
                world_from_frame,
                view_from_frame,
                clip_from_view,
                world_from_view,
                bounds_min,
                point_radius,
                bounds_max,
                floor_drop,
                range,
                pixels,
                pixels_per_point,
                lighting,
                radiance,
                spacing,
                facets,
                wireframe,
                isolines,
                relief,
                flashes,
                daylight,
            }
        );
        assert_eq!(constant("view/common.wgsl", "PALETTE_ENTRIES"), PALETTE_ENTRIES as f64);
    }
}
