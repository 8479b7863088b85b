//! What stays the same throughout a run: its extent, and the names of its fields, series and plots.

use glam::Vec3;

/// An axis-aligned box in the coordinates of the frame, in which y is up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
    /// Everything also lies within this distance of the box's centre.
    pub radius: f32,
}

impl Bounds {
    pub fn around(points: &[Vec3]) -> Self {
        let min = points.iter().copied().fold(Vec3::INFINITY, Vec3::min);
        let max = points.iter().copied().fold(Vec3::NEG_INFINITY, Vec3::max);
        let radius = points.iter().map(|point| point.distance(min.midpoint(max))).fold(0.0, f32::max);
        Self { min, max, radius }
    }

    pub fn centre(self) -> Vec3 {
        self.min.midpoint(self.max)
    }

    /// Bit 0 of a corner's index picks its x, bit 1 its y and bit 2 its z.
    pub fn corners(self) -> [Vec3; 8] {
        std::array::from_fn(|index| {
            Vec3::select(glam::BVec3::new(index & 1 != 0, index & 2 != 0, index & 4 != 0), self.max, self.min)
        })
    }
}

/// Picks a field's default colour map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    /// Runs from little to much.
    Sequential,
    /// Sequential, and best seen as a glow: heat, activity.
    Radiant,
    /// Sequential, and best seen in the colours of water.
    Liquid,
}

#[derive(Clone, Debug)]
pub struct FieldInfo {
    pub name: &'static str,
    pub label: &'static str,
    pub unit: &'static str,
    pub kind: FieldKind,
    /// The values at the ends of the colour map. Fixed, because a range that rescales hides decay.
    pub range: [f32; 2],
}

#[derive(Clone, Debug)]
pub struct SeriesInfo {
    pub name: &'static str,
    pub label: &'static str,
}

/// Published points to hold a series against.
#[derive(Clone, Debug)]
pub struct Curve {
    pub label: &'static str,
    pub points: Vec<[f64; 2]>,
}

#[derive(Clone, Debug)]
pub enum PlotKind {
    /// Series, by index, as lines against time.
    Lines { series: Vec<usize>, reference: Option<Curve> },
    /// A dot for each sampled event, at its time and element.
    Raster,
}

#[derive(Clone, Debug)]
pub struct Plot {
    /// With the unit of the vertical axis.
    pub title: &'static str,
    pub kind: PlotKind,
    /// Shows only the last so many simulated seconds.
    pub span: Option<f64>,
}

#[derive(Clone, Debug)]
pub struct Outline {
    /// Particles, vertices or neurons that are simulated.
    pub size: usize,
    /// Rows of the exported state. For a mesh, the file's vertices.
    pub elements: usize,
    /// Triangles over the elements, if they form a surface.
    pub triangles: Vec<[u32; 3]>,
    pub bounds: Bounds,
    /// Simulated seconds per step; the first step's, where they vary.
    pub step_time: f64,
    pub fields: Vec<FieldInfo>,
    pub series: Vec<SeriesInfo>,
    pub plots: Vec<Plot>,
    /// Facts for the user about how this input is simulated.
    pub notes: Vec<String>,
    /// What loading had to mend.
    pub warnings: Vec<String>,
}
