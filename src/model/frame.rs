//! What a stepper publishes to be drawn: a list of objects, and the fields that colour them.
//!
//! An [`Object`] is a geometry with a material and a transform. Large arrays are shared or stay on the device, so a
//! frame is cheap to make, and the renderer can tell by their addresses which of them it has uploaded already.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::{Mat3, Mat4, Vec3, Vec4};

use super::continuum::{Liquid, Matter};
use super::surface::Surface;

/// How far a transform's entries, once its scale is divided out, may be from those of a rigid motion.
const RIGIDITY_TOLERANCE: f32 = 1e-3;

/// One moment of a simulation.
#[derive(Clone, Default)]
pub struct Frame {
    /// At most one of these is a liquid or matter.
    pub objects: Vec<Object>,
    /// One array for each of the description's fields, with a value for each point, bar or vertex that a field colours.
    /// [`Object::first_value`] says where an object's values start.
    pub fields: Vec<Values>,
    /// The rigid motion that places the whole frame on the stage.
    pub world_from_frame: Mat4,
    /// Each field's range, where only the result can tell it. Otherwise empty.
    pub ranges: Vec<[f32; 2]>,
    /// Words that stand at points of this frame, besides those of the description.
    pub labels: Vec<(Vec3, String)>,
    /// Whether the frame lacks the result of a batch that was ordered before it, so that another should follow.
    pub is_behind: bool,
}

impl Frame {
    /// Whether the frame has lights, which only show against a dark stage.
    pub fn needs_darkness(&self) -> bool {
        let is_light = |object: &Object| {
            matches!(object.geometry, Geometry::Points(_, PointMaterial::Glow | PointMaterial::Matter(_)))
        };
        self.objects.iter().any(is_light)
    }

    pub fn has_links(&self) -> bool {
        self.objects.iter().any(|object| matches!(object.geometry, Geometry::Links(_)))
    }

    /// Fails if the frame has several continua, or a transform that [`Object::transform`] does not allow.
    pub fn check_drawable(&self) -> Result<()> {
        let continua = self.objects.iter().filter(|object| object.is_continuum()).count();
        ensure!(continua <= 1, "a frame can hold only one liquid or body of matter, and this one has {continua}");

        for (index, object) in self.objects.iter().enumerate() {
            ensure!(
                object.has_similarity_transform(),
                "the transform of object {index} is not a rigid motion with a uniform scale"
            );
            let is_scaled = (object.scale() - 1.0).abs() > RIGIDITY_TOLERANCE;
            ensure!(
                !(object.is_continuum() && is_scaled),
                "object {index} is a liquid or matter, which cannot be scaled"
            );
        }
        Ok(())
    }
}

/// One thing to draw, such as `Object::solid(&hull).with_transform(pose)`.
#[derive(Clone)]
pub struct Object {
    pub geometry: Geometry,
    /// From the object's coordinates to the frame's: a rotation, a translation and a uniform scale. A liquid or matter
    /// cannot be scaled. Changing the transform uploads no geometry.
    ///
    /// Bars, a liquid, matter and a tank take the description's bounds to be in their own coordinates,
    /// so their floor and walls move with them.
    pub transform: Mat4,
    /// The index, in each of the frame's fields, of the value of this object's first point, bar or vertex.
    pub first_value: usize,
}

impl Object {
    fn new(geometry: Geometry) -> Self {
        Self { geometry, transform: Mat4::IDENTITY, first_value: 0 }
    }

    /// See [`Points`] for the layout of `positions`.
    pub fn points(positions: Values, count: usize, radius: f32, look: PointMaterial) -> Self {
        Self::new(Geometry::Points(Points { positions, count, radius }, look))
    }

    /// See [`Bars`] for the layout of `tops`.
    pub fn bars(tops: Values, count: usize, half_width: f32) -> Self {
        Self::new(Geometry::Bars(Bars { tops, count, half_width }))
    }

    /// A mesh that is coloured by the field at its vertices.
    pub fn surface(surface: &Arc<Surface>) -> Self {
        Self::new(Geometry::Mesh(Arc::clone(surface)))
    }

    pub fn solid(solid: Solid) -> Self {
        Self::new(Geometry::Solid(solid))
    }

    /// See [`Arrows`] for the layout of `arrows`.
    pub fn arrows(field: usize, arrows: Values, count: usize) -> Self {
        Self::new(Geometry::Arrows(Arrows { field, arrows, count }))
    }

    /// See [`Links`] for the layout of `links`.
    pub fn links(links: Values, count: usize) -> Self {
        Self::new(Geometry::Links(Links { links, count }))
    }

    /// A glass box round the description's bounds.
    pub fn tank() -> Self {
        Self::new(Geometry::Tank)
    }

    pub fn with_transform(self, transform: Mat4) -> Self {
        Self { transform, ..self }
    }

    pub fn with_first_value(self, first_value: usize) -> Self {
        Self { first_value, ..self }
    }

    /// The factor by which the transform multiplies lengths.
    pub fn scale(&self) -> f32 {
        self.transform.x_axis.length()
    }

    /// How many values of each field belong to this object, from [`Self::first_value`] on.
    pub fn value_count(&self) -> usize {
        match &self.geometry {
            Geometry::Points(points, _) => points.count,
            Geometry::Bars(bars) => bars.count,
            Geometry::Mesh(surface) => surface.positions.len(),
            Geometry::Solid(_) | Geometry::Arrows(_) | Geometry::Links(_) | Geometry::Tank => 0,
        }
    }

    /// Whether the object's points are drawn as one continuous substance.
    fn is_continuum(&self) -> bool {
        matches!(self.geometry, Geometry::Points(_, PointMaterial::Liquid(_) | PointMaterial::Matter(_)))
    }

    /// Whether the transform only rotates, translates and scales uniformly.
    fn has_similarity_transform(&self) -> bool {
        let rotation = Mat3::from_mat4(self.transform) / self.scale();
        let is_orthonormal = (rotation.transpose() * rotation).abs_diff_eq(Mat3::IDENTITY, RIGIDITY_TOLERANCE);
        let is_affine = self.transform.row(3).abs_diff_eq(Vec4::W, RIGIDITY_TOLERANCE);
        self.transform.is_finite() && is_affine && is_orthonormal && rotation.determinant() > 0.0
    }
}

/// An object's shape. A shape that can have several materials carries its own, so no other pairing can be written.
#[derive(Clone)]
pub enum Geometry {
    Points(Points, PointMaterial),
    /// A mesh that is coloured by the field at its vertices.
    Mesh(Arc<Surface>),
    Solid(Solid),
    Bars(Bars),
    Arrows(Arrows),
    Links(Links),
    /// A glass box round the description's bounds.
    Tank,
}

/// Particles or other points, all of one radius.
#[derive(Clone)]
pub struct Points {
    /// Four floats for each point: x, y, z, and one that only [`PointMaterial::Matter`] reads.
    pub positions: Values,
    pub count: usize,
    pub radius: f32,
}

/// The material of points.
#[derive(Clone)]
pub enum PointMaterial {
    /// Lit spheres in the field's colours.
    #[allow(dead_code, reason = "only the worked example is drawn this way")]
    Spheres,
    /// In the natural look a liquid, and otherwise lit spheres.
    Liquid(Liquid),
    /// Lights that add up. They flash with the first field while that or a categorical one is shown.
    Glow,
    /// Samples of a surface, lit as that surface.
    Cloud,
    Matter(Matter),
}

/// A mesh in its own materials or in a plain colour, which casts a shadow.
#[derive(Clone)]
pub struct Solid {
    pub surface: Arc<Surface>,
    /// The colour in linear light, wherever the surface has no material.
    pub colour: Vec3,
    /// Whether only the fronts of the triangles are drawn. If those face inwards, the near side does
    /// not hide the inside.
    pub is_cut_away: bool,
    pub tint: Option<Tint>,
}

impl Solid {
    const CLAY: Vec3 = Vec3::new(0.80, 0.66, 0.48);

    pub fn clay(surface: &Arc<Surface>) -> Self {
        Self { surface: Arc::clone(surface), colour: Self::CLAY, is_cut_away: false, tint: None }
    }
}

/// A field's values on a solid, such as the pressure that it bears. While that field is shown, the solid has its
/// colours wherever the value is above zero. Otherwise a solid in a plain colour turns orange with the value.
#[derive(Clone)]
pub struct Tint {
    /// An index into the description's fields.
    pub field: usize,
    /// A value for each vertex, from the object's [`Object::first_value`] on.
    pub values: Values,
}

/// Square columns that stand on the floor of the description's bounds, coloured by the field.
#[derive(Clone)]
pub struct Bars {
    /// Four floats for each bar: the centre of its top, and padding.
    pub tops: Values,
    pub count: usize,
    pub half_width: f32,
}

/// The vectors of a vector field.
#[derive(Clone)]
pub struct Arrows {
    /// The arrows are drawn only while the field with this index is shown.
    pub field: usize,
    /// Eight floats for each arrow: its position, its maximum length, its vector, and padding.
    pub arrows: Values,
    pub count: usize,
}

/// Curves between glowing points. A flash of the start point travels along each. They are in no order, so
/// that the first few are a fair sample.
/// Their [`Object::first_value`] must be that of the points.
#[derive(Clone)]
pub struct Links {
    /// Sixteen floats for each: the four control points of a cubic Bézier curve, each with a fourth float. The first
    /// one's is the index of the start point.
    pub links: Values,
    pub count: usize,
}

/// An array of `f32` on the host or on the device.
#[derive(Clone)]
pub enum Values {
    /// The renderer uploads the array when it sees a new allocation.
    Host(Arc<Vec<f32>>),
    /// The renderer binds the buffer as it is.
    Device(wgpu::Buffer),
}

impl From<Vec<f32>> for Values {
    fn from(values: Vec<f32>) -> Self {
        Self::Host(Arc::new(values))
    }
}

#[cfg(test)]
mod tests {
    use glam::{Quat, vec3};

    use super::*;

    fn liquid() -> Object {
        Object::points(vec![0.0; 4].into(), 1, 1.0, PointMaterial::Liquid(Liquid::at_rest(1, 1.0)))
    }

    fn check(objects: Vec<Object>) -> Result<()> {
        Frame { objects, ..Frame::default() }.check_drawable()
    }

    #[test]
    fn a_frame_holds_one_liquid_at_most_and_cannot_scale_it() {
        let moved = liquid().with_transform(Mat4::from_translation(Vec3::X) * Mat4::from_rotation_y(0.3));
        assert!(check(vec![moved, Object::tank()]).is_ok());
        assert!(check(vec![liquid(), liquid()]).unwrap_err().to_string().contains("only one liquid"));

        let scaled = liquid().with_transform(Mat4::from_scale(Vec3::splat(2.0)));
        assert!(check(vec![scaled]).unwrap_err().to_string().contains("cannot be scaled"));
    }

    #[test]
    fn a_transform_may_rotate_translate_and_scale_uniformly_but_nothing_else() {
        let check_scale = |scale: Vec3| {
            let transform = Mat4::from_scale_rotation_translation(scale, Quat::from_rotation_x(1.0), Vec3::ONE);
            check(vec![Object::tank().with_transform(transform)])
        };
        assert!(check_scale(Vec3::splat(1e-3)).is_ok());
        for scale in [vec3(1.0, 2.0, 1.0), Vec3::NEG_ONE, Vec3::ZERO, Vec3::NAN] {
            assert!(check_scale(scale).is_err(), "{scale}");
        }
    }
}
