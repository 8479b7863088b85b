//! The uniforms of the view's shaders: the camera and the palette for a viewport, and a transform for each object.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};

use super::stage::{Stage, shadow_from_world, shadow_side};
use super::targets::SHADOW_MAP_SIZE;
use super::{ColourMap, Shot};
use crate::geometry::linear_from_srgb;
use crate::model::{FieldKind, Object};

pub(super) const PALETTE_ENTRIES: usize = 256;

/// What is the same for every object of a viewport. `view/common.wgsl` documents the members.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct ViewUniform {
    frame_from_world: Mat4,
    clip_from_view: Mat4,
    world_from_view: Mat4,
    shadow_from_world: Mat4,
    bounds_min: Vec3,
    pixels_per_point: f32,
    bounds_max: Vec3,
    floor_drop: f32,
    sun: Vec3,
    shadow_texel: f32,
    absorption: Vec3,
    padding: u32,
    range: Vec2,
    pixels: Vec2,
    lighting: f32,
    radiance: f32,
    facets: f32,
    wireframe: f32,
    isolines: f32,
    flashes: f32,
    daylight: f32,
    end_padding: f32,
}

impl ViewUniform {
    /// `scene_size` is the shot's size times its scale, in whole pixels.
    pub fn new(shot: &Shot, scene_size: [u32; 2], stage: &Stage, has_shadows: bool) -> Self {
        let Shot { frame, description, camera, look, detail, .. } = shot;
        let bounds = description.bounds;
        let sun = stage.sun(camera);
        Self {
            frame_from_world: frame.world_from_frame.inverse(),
            clip_from_view: camera.clip_from_view(),
            world_from_view: camera.view_from_world().inverse(),
            shadow_from_world: shadow_from_world(sun, bounds),
            bounds_min: bounds.min,
            pixels_per_point: shot.pixels_per_point * detail.scale,
            bounds_max: bounds.max,
            floor_drop: stage.floor_drop(bounds),
            sun,
            shadow_texel: if has_shadows { shadow_side(bounds) / SHADOW_MAP_SIZE as f32 } else { 0.0 },
            absorption: stage.absorption,
            padding: 0,
            range: look.range.into(),
            pixels: UVec2::from_array(scene_size).as_vec2(),
            lighting: look.is_lit().into(),
            radiance: (description.fields[look.field].kind == FieldKind::Radiant).into(),
            facets: look.is_faceted.into(),
            wireframe: look.wireframe.into(),
            isolines: look.isolines.into(),
            flashes: look.has_flashes(description).into(),
            daylight: look.is_daylit.into(),
            end_padding: 0.0,
        }
    }
}

/// One object's transform and sizes. `view/object.wgsl` documents the members.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub(super) struct ObjectUniform {
    world_from_object: Mat4,
    view_from_object: Mat4,
    scale: f32,
    pub radius: f32,
    pub opacity: f32,
    pub relief: f32,
    first_value: u32,
    pub cut_away: f32,
    pub tint_scale: f32,
    pub shows_field: f32,
    pub colour: Vec3,
    pub is_painted: f32,
}

impl ObjectUniform {
    /// Fills in what every kind of object has, and leaves the public members zero.
    pub fn new(shot: &Shot, object: &Object) -> Self {
        let world_from_object = shot.frame.world_from_frame * object.transform;
        Self {
            world_from_object,
            view_from_object: shot.camera.view_from_world() * world_from_object,
            scale: object.scale(),
            first_value: object.first_value as u32,
            ..Self::zeroed()
        }
    }
}

/// The colour map sampled at [`PALETTE_ENTRIES`] levels, in linear light.
pub(super) fn palette(colour_map: ColourMap) -> Vec<Vec4> {
    let entry = |index: usize| {
        let level = index as f32 / (PALETTE_ENTRIES - 1) as f32;
        Vec3::from_array(colour_map.colour(level).map(|channel| linear_from_srgb(f32::from(channel) / 255.0)))
            .extend(1.0)
    };
    (0..PALETTE_ENTRIES).map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::{assert_layout, constant};

    #[test]
    fn the_shaders_share_the_layouts_and_constants() {
        assert_layout!(
            "view/common.wgsl",
            ViewUniform {
                frame_from_world,
                clip_from_view,
                world_from_view,
                shadow_from_world,
                bounds_min,
                pixels_per_point,
                bounds_max,
                floor_drop,
                sun,
                shadow_texel,
                absorption,
                range,
                pixels,
                lighting,
                radiance,
                facets,
                wireframe,
                isolines,
                flashes,
                daylight,
            }
        );
        assert_layout!(
            "view/object.wgsl",
            ObjectUniform {
                world_from_object,
                view_from_object,
                scale,
                radius,
                opacity,
                relief,
                first_value,
                cut_away,
                tint_scale,
                shows_field,
                colour,
                is_painted
            }
        );
        assert_eq!(constant("view/common.wgsl", "PALETTE_ENTRIES"), PALETTE_ENTRIES as f64);
    }
}
