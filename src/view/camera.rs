//! A camera that orbits a pivot, with y up.

use glam::camera::rh::{proj, view};
use glam::{DVec3, Mat4, Vec2, Vec3, vec3};

use crate::geometry::Ray;
use crate::model::{Bounds, CameraPose};

const VERTICAL_FIELD: f32 = 32f32.to_radians();
const STEEPEST_PITCH: f32 = 89f32.to_radians();
/// A drag over the view's height turns the camera by this many radians.
const TURN_PER_HEIGHT: f32 = 3.0;
/// The share of the view that fitted bounds fill.
const FIT_FILL: f32 = 0.88;
/// The range of the distance to the pivot, in radii of the bounds.
const DISTANCES: [f32; 2] = [0.02, 50.0];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pivot: Vec3,
    yaw: f32,
    pitch: f32,
    distance: f32,
    bounds: Bounds,
    /// Width over height of the view.
    aspect: f32,
    /// Until the user moves it, the camera keeps the bounds in view as the window changes shape.
    is_fitted: bool,
    /// A zoom and a pivot that fitting keeps, as in a [`CameraPose`].
    framing: (f32, Vec3),
}

impl Default for Camera {
    fn default() -> Self {
        Self::new(CameraPose::default(), Bounds::around(&[Vec3::NEG_ONE, Vec3::ONE]))
    }
}

impl Camera {
    pub fn new(pose: CameraPose, bounds: Bounds) -> Self {
        let [yaw, pitch] = [pose.yaw % 360.0, pose.pitch].map(|degrees| degrees.to_radians() as f32);
        let pitch = pitch.clamp(-STEEPEST_PITCH, STEEPEST_PITCH);
        let framing = (pose.zoom.unwrap_or(1.0) as f32, DVec3::from(pose.pivot.unwrap_or_default()).as_vec3());
        let mut camera =
            Self { pivot: Vec3::ZERO, yaw, pitch, distance: 1.0, bounds, aspect: 1.0, is_fitted: true, framing };
        camera.frame(bounds, 1.0);
        camera
    }

    pub fn pose(&self) -> CameraPose {
        let [yaw, pitch] =
            [self.yaw, self.pitch].map(|radians| (f64::from(radians).to_degrees() * 10.0).round() / 10.0);
        let rounded = |value: f32| (f64::from(value) * 100.0).round() / 100.0 + 0.0;
        let zoom = Some(rounded(self.fitting_distance() / self.distance).max(0.01)).filter(|zoom| *zoom != 1.0);
        let pivot = ((self.pivot - self.bounds.centre()) / self.bounds.radius).to_array().map(rounded);
        CameraPose { yaw, pitch, zoom, pivot: Some(pivot).filter(|pivot| *pivot != [0.0; 3]) }
    }

    /// Follows a change in what is shown, or in the view's shape.
    pub fn frame(&mut self, bounds: Bounds, aspect: f32) {
        (self.bounds, self.aspect) = (bounds, aspect);
        if self.is_fitted {
            let ((zoom, pivot), nearest) = (self.framing, DISTANCES[0] * bounds.radius);
            (self.pivot, self.distance) =
                (bounds.centre() + pivot * bounds.radius, (self.fitting_distance() / zoom).max(nearest));
        }
    }

    pub fn fit(&mut self) {
        (self.framing, self.is_fitted) = ((1.0, Vec3::ZERO), true);
        self.frame(self.bounds, self.aspect);
    }

    /// How far from the centre of the bounds their box or their ball is in view.
    fn fitting_distance(&self) -> f32 {
        let ([right, up, back], slopes) = (self.axes(), FIT_FILL * self.slopes());
        let needed = |corner: Vec3| {
            let offset = corner - self.bounds.centre();
            offset.dot(back) + (Vec2::new(offset.dot(right), offset.dot(up)).abs() / slopes).max_element()
        };
        let for_box = self.bounds.corners().map(needed).into_iter().fold(0.0, f32::max);
        let for_ball = self.bounds.radius / slopes.min_element().atan().sin();
        for_box.min(for_ball)
    }

    /// `drag` is in heights of the view, with y down, as is that of [`Self::pan`].
    pub fn orbit(&mut self, drag: Vec2) {
        self.yaw -= TURN_PER_HEIGHT * drag.x;
        self.pitch = (self.pitch + TURN_PER_HEIGHT * drag.y).clamp(-STEEPEST_PITCH, STEEPEST_PITCH);
        self.is_fitted = false;
    }

    pub fn pan(&mut self, drag: Vec2) {
        let [right, up, _] = self.axes();
        self.pivot += (drag.y * up - drag.x * right) * self.height_at(self.pivot);
        self.is_fitted = false;
    }

    /// A `factor` above 1 moves closer.
    pub fn zoom(&mut self, factor: f32) {
        let [nearest, furthest] = DISTANCES.map(|radii| radii * self.bounds.radius);
        self.distance = (self.distance / factor).clamp(nearest, furthest);
        self.is_fitted = false;
    }

    /// Centres the view on `point`, and orbits round it from then on.
    pub fn set_pivot(&mut self, point: Vec3) {
        (self.distance, self.pivot, self.is_fitted) = (self.eye().distance(point), point, false);
    }

    /// The ray through a place in the view, from (0, 0) at its top left to (1, 1).
    pub fn ray(&self, place: Vec2) -> Ray {
        let ([right, up, back], slope) = (self.axes(), (2.0 * place - 1.0) * self.slopes());
        Ray { origin: self.eye(), direction: (slope.x * right - slope.y * up - back).normalize() }
    }

    /// The place in the view where `point` appears, unless it is behind the camera.
    pub fn place_of(&self, point: Vec3) -> Option<Vec2> {
        let seen = self.view_from_world().transform_point3(point);
        (seen.z < 0.0).then(|| 0.5 + 0.5 * Vec2::new(seen.x, -seen.y) / (-seen.z * self.slopes()))
    }

    /// How much of the world the view's height spans at the depth of `point`.
    pub fn height_at(&self, point: Vec3) -> f32 {
        2.0 * self.slopes().y * (self.eye() - point).dot(self.axes()[2])
    }

    pub(super) fn view_from_world(&self) -> Mat4 {
        view::look_at_mat4(self.eye(), self.pivot, Vec3::Y)
    }

    pub(super) fn clip_from_view(&self) -> Mat4 {
        const NEAR_SHARE: f32 = 0.02;
        let far = self.eye().distance(self.bounds.centre()) + 2.0 * self.bounds.radius;
        proj::directx::perspective(VERTICAL_FIELD, self.aspect, NEAR_SHARE * self.distance.min(far), far)
    }

    fn eye(&self) -> Vec3 {
        self.pivot + self.distance * self.axes()[2]
    }

    /// Right, up, and back towards the eye.
    fn axes(&self) -> [Vec3; 3] {
        let back = vec3(self.yaw.sin() * self.pitch.cos(), self.pitch.sin(), self.yaw.cos() * self.pitch.cos());
        let right = Vec3::Y.cross(back).normalize();
        [right, back.cross(right), back]
    }

    /// The tangents of half the horizontal and vertical fields of view.
    fn slopes(&self) -> Vec2 {
        Vec2::new(self.aspect, 1.0) * (VERTICAL_FIELD / 2.0).tan()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pose_brings_the_view_back() {
        let bounds = Bounds::around(&[Vec3::ZERO, vec3(4.0, 1.5, 0.5)]);
        let mut moved = Camera::new(CameraPose::default(), bounds);
        moved.orbit(Vec2::new(0.2, 0.1));
        moved.zoom(1.7);
        moved.pan(Vec2::new(0.1, -0.2));
        assert!(Camera::new(moved.pose(), bounds).eye().distance(moved.eye()) < 0.02 * bounds.radius);
    }

    #[test]
    fn fitted_corners_are_in_view_and_rays_and_matrices_agree_on_where() {
        let bounds = Bounds::around(&[Vec3::ZERO, vec3(4.0, 1.5, 0.5)]);
        let mut camera = Camera::new(CameraPose { yaw: 40.0, pitch: 25.0, ..CameraPose::default() }, bounds);
        for aspect in [0.4, 1.0, 2.5] {
            camera.frame(bounds, aspect);
            let places = bounds.corners().map(|corner| camera.place_of(corner).unwrap());
            let reach = places.iter().map(|place| (2.0 * place - 1.0).abs().max_element()).fold(0.0, f32::max);
            assert!((reach - FIT_FILL).abs() < 1e-4);
            for (corner, place) in bounds.corners().into_iter().zip(places) {
                let clip = (camera.clip_from_view() * camera.view_from_world()).project_point3(corner);
                assert!(
                    place.distance(0.5 + Vec2::new(0.5, -0.5) * clip.truncate()) < 1e-4 && (0.0..1.0).contains(&clip.z)
                );
                assert!(camera.ray(place).hit_spheres([corner].into_iter(), 1e-3).is_some());
            }
        }
    }
}
