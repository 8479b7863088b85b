//! The uniforms of the view's shaders: the camera and the palette for a viewport, and a transform for each object.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};

use super::{ColourMap, Shot};
use crate::model::{Bounds, FieldKind, Object};

pub(super) const PALETTE_ENTRIES: usize = 256;
/// The gap that [`Floor::BelowBounds`] leaves, as a fraction of the bounds' radius.
const FLOOR_GAP: f32 = 0.04;
/// Any negative `floor_drop` tells the backdrop to draw no floor.
const NO_FLOOR_DROP: f32 = -1.0;

/// Where the stage's floor is, in order from lowest to highest.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Floor {
    #[default]
    None,
    /// A little below the bounds, so that a surface floats over it.
    BelowBounds,
    /// At the bottom of the bounds, for things that stand on it.
    AtBounds,
}

impl Floor {
    fn drop_below(self, bounds: Bounds) -> f32 {
        match self {
            Self::None => NO_FLOOR_DROP,
            Self::BelowBounds => FLOOR_GAP * bounds.radius,
            Self::AtBounds => 0.0,
        }
    }
}

/// What is the same for every object of a viewport. `view/common.wgsl` documents the members.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct ViewUniform {
    view_from_frame: Mat4,
    clip_from_view: Mat4,
    world_from_view: Mat4,
    bounds_min: Vec3,
    pixels_per_point: f32,
    bounds_max: Vec3,
    floor_drop: f32,
    range: Vec2,
    pixels: Vec2,
    lighting: f32,
    radiance: f32,
    facets: f32,
    wireframe: f32,
    isolines: f32,
    flashes: f32,
    daylight: f32,
    padding: f32,
}

impl ViewUniform {
    /// `scene_size` is the shot's size times its scale, in whole pixels.
    pub fn new(shot: &Shot, scene_size: [u32; 2], floor: Floor) -> Self {
        let Shot { frame, description, camera, look, .. } = shot;
        Self {
            view_from_frame: camera.view_from_world() * frame.world_from_frame,
            clip_from_view: camera.clip_from_view(),
            world_from_view: camera.view_from_world().inverse(),
            bounds_min: description.bounds.min,
            pixels_per_point: shot.pixels_per_point * shot.scale,
            bounds_max: description.bounds.max,
            floor_drop: floor.drop_below(description.bounds),
            range: look.range.into(),
            pixels: UVec2::from_array(scene_size).as_vec2(),
            lighting: look.lighting.into(),
            radiance: (description.fields[look.field].kind == FieldKind::Radiant).into(),
            facets: look.is_faceted.into(),
            wireframe: look.wireframe.into(),
            isolines: look.isolines.into(),
            flashes: look.has_flashes(description).into(),
            daylight: look.is_daylit.into(),
            padding: 0.0,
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
    pub spacing: f32,
    pub relief: f32,
    first_value: u32,
    pub cut_away: f32,
    pub tint_scale: f32,
    pub shows_field: f32,
    pub colour: Vec3,
    pub honey: f32,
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
        Vec3::from_array(colour_map.colour(level).map(linear_from_srgb)).extend(1.0)
    };
    (0..PALETTE_ENTRIES).map(entry).collect()
}

fn linear_from_srgb(channel: u8) -> f32 {
    let value = f32::from(channel) / 255.0;
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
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
                view_from_frame,
                clip_from_view,
                world_from_view,
                bounds_min,
                pixels_per_point,
                bounds_max,
                floor_drop,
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
                spacing,
                relief,
                first_value,
                cut_away,
                tint_scale,
                shows_field,
                colour,
                honey
            }
        );
        assert_eq!(constant("view/common.wgsl", "PALETTE_ENTRIES"), PALETTE_ENTRIES as f64);
    }
}
