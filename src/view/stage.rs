//! What surrounds a frame's objects: the floor, the sky, and the sun with the box that its shadows fall in.

use glam::camera::rh::{proj, view};
use glam::{Mat4, Vec3, vec3};

use super::Camera;
use super::draw::Draw;
use crate::model::Bounds;

/// The gap that [`Floor::BelowBounds`] leaves, as a fraction of the bounds' radius.
const FLOOR_GAP: f32 = 0.04;
/// Any negative `floor_drop` tells the shaders that there is no floor.
const NO_FLOOR_DROP: f32 = -1.0;
/// The direction to the sun over a floor, where x is to the camera's right, y is up and z is behind the camera.
const SUN_OVER_FLOOR: Vec3 = vec3(-0.46, 0.82, 0.34);
/// The direction to the sun among stars, in view space. Light from the side shows a body's night as well as its day.
const SUN_AMONG_STARS: Vec3 = vec3(-0.74, 0.42, 0.52);
/// The shadow map covers this many of the bounds' radii. The margin keeps its edge clear.
const SHADOW_REACH: f32 = 1.1;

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

/// What a frame's objects ask of their surroundings.
#[derive(Clone, Copy, Default)]
pub(super) struct Stage {
    floor: Floor,
    pub has_stars: bool,
    /// The fractions of red, green and blue light that the frame's liquid absorbs in an `absorption_length`.
    pub absorption: Vec3,
}

impl Stage {
    /// Asks for a floor. Of those that a frame's objects ask for, the highest is drawn.
    pub fn request_floor(&mut self, floor: Floor) {
        self.floor = self.floor.max(floor);
    }

    /// How far below `bounds` the floor lies. Negative for no floor.
    pub fn floor_drop(&self, bounds: Bounds) -> f32 {
        match self.floor {
            Floor::None => NO_FLOOR_DROP,
            Floor::BelowBounds => FLOOR_GAP * bounds.radius,
            Floor::AtBounds => 0.0,
        }
    }

    /// The draw that lies behind everything else.
    pub fn backdrop(&self) -> Draw {
        match self.floor {
            _ if self.has_stars => Draw::full_screen("view/backdrop_stars.wgsl", &[]),
            Floor::None => Draw::full_screen("view/backdrop_plain.wgsl", &[]),
            Floor::BelowBounds | Floor::AtBounds => Draw::full_screen("view/backdrop_floor.wgsl", &[]).lit(),
        }
    }

    /// The direction to the sun in the world. It turns with the camera, so that the side that is seen is always lit.
    pub fn sun(&self, camera: &Camera) -> Vec3 {
        let world_from_view = camera.view_from_world().inverse();
        if self.has_stars {
            return world_from_view.transform_vector3(SUN_AMONG_STARS).normalize();
        }
        let right = world_from_view.x_axis.truncate();
        (SUN_OVER_FLOOR.x * right + SUN_OVER_FLOOR.y * Vec3::Y + SUN_OVER_FLOOR.z * right.cross(Vec3::Y)).normalize()
    }
}

/// The side of the square that the shadow map covers, in the world.
pub(super) fn shadow_side(bounds: Bounds) -> f32 {
    2.0 * SHADOW_REACH * bounds.radius
}

/// The projection into the shadow map, for light that comes from the direction `sun`.
pub(super) fn shadow_from_world(sun: Vec3, bounds: Bounds) -> Mat4 {
    let reach = shadow_side(bounds) / 2.0;
    let from_sun = view::look_at_mat4(bounds.centre() + reach * sun, bounds.centre(), Vec3::Y);
    proj::directx::orthographic(-reach, reach, -reach, reach, 0.0, 2.0 * reach) * from_sun
}
