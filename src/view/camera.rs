//! A camera that orbits a pivot, with y up.

use glam::camera::rh::{proj, view};
use glam::{DVec3, Mat4, Vec2, Vec3, vec3};

use crate::geometry::Ray;
use crate::model::{Bounds, CameraPose};

const VERTICAL_FIELD_OF_VIEW: f32 = 32f32.to_radians();
const MAX_PITCH: f32 = 89f32.to_radians();
/// A drag over the view's height turns the camera by this many radians.
const TURN_PER_HEIGHT: f32 = 3.0;
/// The fraction of the view that fitted bounds fill.
const FIT_FILL: f32 = 0.88;
/// The least distance to the pivot, in radii of the bounds.
const MIN_DISTANCE: f32 = 0.02;
/// The greatest distance to the pivot that zooming reaches, in radii of the bounds.
const MAX_DISTANCE: f32 = 50.0;
/// The distance to the near plane, as a fraction of that to the pivot.
const NEAR_PLANE_FRACTION: f32 = 0.02;
/// The least zoom that a pose records, so that rounding never makes it zero.
const MIN_POSE_ZOOM: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pivot: Vec3,
    /// In radians about the y axis. At zero, the eye is on the +z side of the pivot.
    yaw: f32,
    /// In radians above the horizontal.
    pitch: f32,
    /// From the eye to the pivot.
    distance: f32,
    bounds: Bounds,
    /// Width over height of the view.
    aspect: f32,
    /// Until the user moves it, the camera keeps the bounds in view as the window changes shape.
    is_fitted: bool,
    /// While fitted, the camera is this many times closer than it must be to see all the bounds.
    fitted_zoom: f32,
    /// While fitted, the pivot's offset from the centre of the bounds, in their radii.
    fitted_pivot: Vec3,
}

impl Default for Camera {
    fn default() -> Self {
        Self::new(CameraPose::default(), Bounds::around(&[Vec3::NEG_ONE, Vec3::ONE]))
    }
}

impl Camera {
    pub fn new(pose: CameraPose, bounds: Bounds) -> Self {
        let mut camera = Self {
            pivot: Vec3::ZERO,
            yaw: (pose.yaw % 360.0).to_radians() as f32,
            pitch: (pose.pitch.to_radians() as f32).clamp(-MAX_PITCH, MAX_PITCH),
            distance: 1.0,
            bounds,
            aspect: 1.0,
            is_fitted: true,
            fitted_zoom: pose.zoom.unwrap_or(1.0) as f32,
            fitted_pivot: DVec3::from(pose.pivot.unwrap_or_default()).as_vec3(),
        };
        camera.update_bounds(bounds, 1.0);
        camera
    }

    /// The pose to save in a scene: rounded for people to read, and without a zoom or pivot that is the default.
    pub fn pose(&self) -> CameraPose {
        let rounded_degrees = |radians: f32| (f64::from(radians).to_degrees() * 10.0).round() / 10.0;
        // Adding zero turns -0 into 0.
        let rounded = |value: f32| (f64::from(value) * 100.0).round() / 100.0 + 0.0;

        let zoom = rounded(self.fitting_distance() / self.distance).max(MIN_POSE_ZOOM);
        let pivot = ((self.pivot - self.bounds.centre()) / self.bounds.radius).to_array().map(rounded);
        CameraPose {
            yaw: rounded_degrees(self.yaw),
            pitch: rounded_degrees(self.pitch),
            zoom: (zoom != 1.0).then_some(zoom),
            pivot: (pivot != [0.0; 3]).then_some(pivot),
        }
    }

    /// Follows a change in what is shown, or in the view's shape. `aspect` is its width over its height.
    pub fn update_bounds(&mut self, bounds: Bounds, aspect: f32) {
        self.bounds = bounds;
        self.aspect = aspect;
        if self.is_fitted {
            self.pivot = bounds.centre() + self.fitted_pivot * bounds.radius;
            self.distance = (self.fitting_distance() / self.fitted_zoom).max(MIN_DISTANCE * bounds.radius);
        }
    }

    /// Brings the whole bounds into view, from the present direction.
    pub fn fit(&mut self) {
        self.fitted_zoom = 1.0;
        self.fitted_pivot = Vec3::ZERO;
        self.is_fitted = true;
        self.update_bounds(self.bounds, self.aspect);
    }

    /// The least distance from the centre of the bounds at which all of their box, or all of their ball, is in view.
    fn fitting_distance(&self) -> f32 {
        let [right, up, back] = self.axes();
        let slopes = FIT_FILL * self.slopes();
        let distance_to_see = |corner: Vec3| {
            let offset = corner - self.bounds.centre();
            offset.dot(back) + (Vec2::new(offset.dot(right), offset.dot(up)).abs() / slopes).max_element()
        };
        let for_box = self.bounds.corners().map(distance_to_see).into_iter().fold(0.0, f32::max);
        let for_ball = self.bounds.radius / slopes.min_element().atan().sin();
        for_box.min(for_ball)
    }

    /// Turns round the pivot. `drag` is in heights of the view, with y down.
    pub fn orbit(&mut self, drag: Vec2) {
        self.yaw -= TURN_PER_HEIGHT * drag.x;
        self.pitch = (self.pitch + TURN_PER_HEIGHT * drag.y).clamp(-MAX_PITCH, MAX_PITCH);
        self.is_fitted = false;
    }

    /// Circles the pivot by this `angle` in radians. A camera that keeps the bounds in view goes on doing so.
    pub fn turn(&mut self, angle: f32) {
        self.yaw = (self.yaw + angle) % std::f32::consts::TAU;
    }

    /// Slides the scene along with the pointer. `drag` is in heights of the view, with y down.
    pub fn pan(&mut self, drag: Vec2) {
        let [right, up, _] = self.axes();
        self.pivot += (drag.y * up - drag.x * right) * self.height_at(self.pivot);
        self.is_fitted = false;
    }

    /// A `factor` above 1 moves closer.
    pub fn zoom(&mut self, factor: f32) {
        let radius = self.bounds.radius;
        self.distance = (self.distance / factor).clamp(MIN_DISTANCE * radius, MAX_DISTANCE * radius);
        self.is_fitted = false;
    }

    /// Centres the view on `point`, and orbits round it from then on.
    pub fn set_pivot(&mut self, point: Vec3) {
        self.distance = self.eye().distance(point);
        self.pivot = point;
        self.is_fitted = false;
    }

    /// The ray through a position in the view, which runs from (0, 0) at its top left to (1, 1).
    pub fn ray(&self, position: Vec2) -> Ray {
        let [right, up, back] = self.axes();
        let slope = (2.0 * position - 1.0) * self.slopes();
        Ray { origin: self.eye(), direction: (slope.x * right - slope.y * up - back).normalize() }
    }

    /// Where `point` appears in the view, from (0, 0) at its top left to (1, 1). `None` if it is behind the camera.
    pub fn project(&self, point: Vec3) -> Option<Vec2> {
        let in_view = self.view_from_world().transform_point3(point);
        (in_view.z < 0.0).then(|| 0.5 + 0.5 * Vec2::new(in_view.x, -in_view.y) / (-in_view.z * self.slopes()))
    }

    /// How much of the world the view's height spans at the depth of `point`.
    pub fn height_at(&self, point: Vec3) -> f32 {
        2.0 * self.slopes().y * (self.eye() - point).dot(self.axes()[2])
    }

    pub(super) fn view_from_world(&self) -> Mat4 {
        view::look_at_mat4(self.eye(), self.pivot, Vec3::Y)
    }

    pub(super) fn clip_from_view(&self) -> Mat4 {
        let far = self.eye().distance(self.bounds.centre()) + 2.0 * self.bounds.radius;
        let near = NEAR_PLANE_FRACTION * self.distance.min(far);
        proj::directx::perspective(VERTICAL_FIELD_OF_VIEW, self.aspect, near, far)
    }

    fn eye(&self) -> Vec3 {
        self.pivot + self.distance * self.axes()[2]
    }

    /// The camera's unit axes in the world: right, up, and back from the pivot towards the eye.
    fn axes(&self) -> [Vec3; 3] {
        let back = vec3(self.yaw.sin() * self.pitch.cos(), self.pitch.sin(), self.yaw.cos() * self.pitch.cos());
        let right = Vec3::Y.cross(back).normalize();
        [right, back.cross(right), back]
    }

    /// The tangents of half the horizontal and vertical fields of view.
    fn slopes(&self) -> Vec2 {
        Vec2::new(self.aspect, 1.0) * (VERTICAL_FIELD_OF_VIEW / 2.0).tan()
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
            camera.update_bounds(bounds, aspect);
            let positions = bounds.corners().map(|corner| camera.project(corner).unwrap());
            let reach = positions.iter().map(|position| (2.0 * position - 1.0).abs().max_element()).fold(0.0, f32::max);
            assert!((reach - FIT_FILL).abs() < 1e-4);
            for (corner, position) in bounds.corners().into_iter().zip(positions) {
                let clip = (camera.clip_from_view() * camera.view_from_world()).project_point3(corner);
                assert!(position.distance(0.5 + Vec2::new(0.5, -0.5) * clip.truncate()) < 1e-4);
                assert!((0.0..1.0).contains(&clip.z));
                assert!(camera.ray(position).hit_spheres([corner].into_iter(), 1e-3).is_some());
            }
        }
    }
}
