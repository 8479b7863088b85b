//! A solid with a part cut away along one of its grid's planes, to show the field inside.

use std::sync::{Arc, Mutex, PoisonError};

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;

use super::interior::Interior;
use super::linear_form::{LinearForm, Sampling};
use crate::geometry::{Ray, convex};
use crate::model::{Param, Params, Surface, choice};
use crate::sims::fields::domain::Domain;

/// Corners of the cut face are one vertex if they round to the same multiple of this, in mesh units.
const WELD_QUANTUM: f64 = 1.234_567e-7;

choice! {
    pub enum CutAxis { None = "none", X = "x", Y = "y", Z = "z" }
}

pub const CUT: Param<CutAxis> = Param::choice("cut", "Cut across")
    .help("Hides the solid beyond a plane across this axis of the file, to show the inside. It changes no result.")
    .live();

pub const CUT_AT: Param<f64> = Param::real("cut_at", "Cut position", [0.0, 0.5, 1.0])
    .help("Where the cut lies, as a share of the solid's extent. It is drawn at the nearest side of a cell.")
    .live();

/// An axis, and the number of one of the grid's planes across it.
type Plane = (usize, u32);

pub struct Section {
    plane: Plane,
    /// What is left of the solid's surface, and then the cut face, in world coordinates.
    pub surface: Arc<Surface>,
    /// The field at each vertex of `surface`.
    pub sampling: Sampling,
    /// The index of the cut face's first triangle.
    first_cut_triangle: usize,
}

/// The section that was last asked for, which the steppers and the pointer share.
#[derive(Default)]
pub struct SectionCache(Mutex<Option<Arc<Section>>>);

/// A corner of a triangle that is being clipped.
#[derive(Clone, Copy)]
struct Corner {
    /// The two vertices that it lies between, and how far along.
    ends: [u32; 2],
    fraction: f64,
    normal: Vec3,
}

impl Interior {
    /// The section that `params` ask for, if any. `reference` lies near the field's values.
    pub fn section(&self, domain: &Domain, params: &Params, reference: f32) -> Option<Arc<Section>> {
        let axis = (params.get(CUT) as usize).checked_sub(1)?;
        let planes = &self.cells.grid.planes[axis];
        let wanted = planes[0] + params.get(CUT_AT) * (planes[planes.len() - 1] - planes[0]);
        let nearest =
            (1..planes.len()).min_by(|&a, &b| (planes[a] - wanted).abs().total_cmp(&(planes[b] - wanted).abs()))?;
        let plane = (axis, nearest as u32);

        let mut cached = self.sections.0.lock().unwrap_or_else(PoisonError::into_inner);
        cached.take_if(|section| section.plane != plane);
        Some(Arc::clone(cached.get_or_insert_with(|| Arc::new(Section::new(self, domain, plane, reference)))))
    }
}

/// A surface that grows by vertices, each with the form that gives its value.
struct SectionBuilder<'a> {
    domain: &'a Domain,
    surface: Surface,
    forms: Vec<LinearForm>,
}

impl SectionBuilder<'_> {
    fn add_vertex(&mut self, position: DVec3, form: LinearForm) -> u32 {
        self.surface.positions.push(self.domain.mesh_to_world * position.as_vec3());
        self.forms.push(form);
        self.forms.len() as u32 - 1
    }

    fn add_triangle(&mut self, corners: [(u32, Vec3); 3]) {
        self.surface.triangles.push(corners.map(|(vertex, _)| vertex));
        self.surface.normals.extend(corners.map(|(_, normal)| Surface::pack_normal(normal)));
    }

    /// Adds the part of the solid's own surface that lies below `level` along `axis`.
    fn add_clipped_surface(&mut self, axis: usize, level: f64) {
        let positions = &self.domain.repaired.mesh.positions;
        let whole = &self.domain.surface;
        let position_of =
            |Corner { ends: [from, to], fraction, .. }| positions[from as usize].lerp(positions[to as usize], fraction);
        let crossing = |low: Corner, high: Corner, fraction: f64| Corner {
            ends: [low.ends[0], high.ends[0]],
            fraction,
            normal: low.normal.lerp(high.normal, fraction as f32).normalize_or_zero(),
        };

        for (triangle, normals) in whole.triangles.iter().zip(whole.normals.as_chunks::<3>().0) {
            let corners = [0, 1, 2].map(|index| Corner {
                ends: [triangle[index]; 2],
                fraction: 0.0,
                normal: Surface::unpack_normal(normals[index]),
            });
            let [kept, _] = convex::split_by(&corners, |corner| position_of(corner)[axis] - level, 0.0, crossing);
            let mut vertex_of = |corner @ Corner { ends: [from, to], fraction, normal }| {
                let between = LinearForm::mean(vec![(from, 1.0 - fraction), (to, fraction)]);
                (if from == to { from } else { self.add_vertex(position_of(corner), between) }, normal)
            };
            let vertices: Vec<_> = kept.into_iter().map(&mut vertex_of).collect();
            for &[second, third] in vertices.array_windows().skip(1) {
                self.add_triangle([vertices[0], second, third]);
            }
        }
    }

    /// Adds the cut face. A vertex takes the mean of what the cells round it give, so that the colours are continuous.
    fn add_cut_face(&mut self, interior: &Interior, (axis, plane): Plane) {
        let normal = self.domain.mesh_to_world * Vec3::AXES[axis];
        let mut welded = FxHashMap::<_, (u32, DVec3, Vec<u32>)>::default();
        for (node, corners) in interior.cells.section(axis, plane) {
            let vertices = corners.map(|corner| {
                let key = (corner / WELD_QUANTUM).round().as_i64vec3();
                let (vertex, _, nodes) = welded
                    .entry(key)
                    .or_insert_with(|| (self.add_vertex(corner, LinearForm::default()), corner, Vec::new()));
                if !nodes.contains(&node) {
                    nodes.push(node);
                }
                (*vertex, normal)
            });
            self.add_triangle(vertices);
        }

        for (vertex, position, nodes) in welded.into_values() {
            let mut mean = LinearForm::default();
            for &node in &nodes {
                mean.add(1.0 / nodes.len() as f64, &(interior.reconstruction)(node, position));
            }
            self.forms[vertex as usize] = mean.merged();
        }
    }
}

impl Section {
    fn new(interior: &Interior, domain: &Domain, plane: Plane, reference: f32) -> Self {
        let Surface { positions, natural, .. } = &*domain.surface;
        let mut builder = SectionBuilder {
            domain,
            surface: Surface { positions: positions.clone(), natural: natural.clone(), ..Surface::default() },
            forms: (0..positions.len() as u32).map(|vertex| LinearForm::mean(vec![(vertex, 1.0)])).collect(),
        };
        let (axis, number) = plane;
        builder.add_clipped_surface(axis, interior.cells.grid.planes[axis][number as usize]);
        let first_cut_triangle = builder.surface.triangles.len();
        builder.add_cut_face(interior, plane);
        let sampling = Sampling::new(&builder.forms, reference, 0.0);
        Self { plane, surface: Arc::new(builder.surface), sampling, first_cut_triangle }
    }

    /// Where `ray` first meets what is shown, and whether that is on the cut face.
    pub fn hit(&self, ray: Ray) -> Option<(Vec3, bool)> {
        let distance_to = |(index, triangle): (usize, &[u32; 3])| {
            Some((ray.hit_triangle(triangle.map(|vertex| self.surface.positions[vertex as usize]))?, index))
        };
        let (distance, index) =
            self.surface.triangles.iter().enumerate().filter_map(distance_to).min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((ray.at(distance), index >= self.first_cut_triangle))
    }
}
