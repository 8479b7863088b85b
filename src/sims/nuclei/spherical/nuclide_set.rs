//! The part of a run that never changes: which nuclei are solved, their bases, and how they are drawn.

use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;

use super::basis::Basis;
use super::cloud::{self, Cloud};
use super::description;
use crate::model::{Frame, Params, RunDescription, Surface, Values};
use crate::sims::nuclei::columns;
use crate::sims::nuclei::nuclide::Nuclide;

enum Picture {
    /// The first nucleus, as a cloud of samples.
    Cloud(Cloud),
    /// A column for each nucleus. The surface is the magic numbers' lines on the floor.
    Columns(Arc<Surface>),
}

/// Nuclei that are solved together.
pub struct NuclideSet {
    pub nuclides: Vec<Nuclide>,
    /// A basis for each distinct mass number.
    pub bases: Vec<Basis>,
    /// The index in `bases` for each nucleus.
    pub basis_indices: Vec<usize>,
    pub description: RunDescription,
    picture: Picture,
}

impl NuclideSet {
    pub fn new(nuclides: Vec<Nuclide>, is_chart: bool, params: &Params) -> Self {
        let mut mass_numbers: Vec<u32> = nuclides.iter().map(Nuclide::mass_number).collect();
        mass_numbers.sort_unstable();
        mass_numbers.dedup();
        let basis_index = |nuclide: &Nuclide| mass_numbers.partition_point(|&mass| mass < nuclide.mass_number());

        let (picture, description) = if is_chart {
            (Picture::Columns(Arc::new(columns::floor_lines())), description::of_chart(&nuclides, params))
        } else {
            (Picture::Cloud(Cloud::new(&nuclides[0])), description::of_nucleus(&nuclides, params))
        };
        Self {
            bases: mass_numbers.par_iter().map(|&mass| Basis::new(mass)).collect(),
            basis_indices: nuclides.iter().map(basis_index).collect(),
            nuclides,
            description,
            picture,
        }
    }

    pub fn basis(&self, nucleus: usize) -> &Basis {
        &self.bases[self.basis_indices[nucleus]]
    }

    /// The cloud that shows the first nucleus, or `None` for the chart.
    pub fn cloud(&self) -> Option<&Cloud> {
        match &self.picture {
            Picture::Cloud(cloud) => Some(cloud),
            Picture::Columns(_) => None,
        }
    }

    /// The number of samples or columns that are drawn.
    pub fn drawn_count(&self) -> usize {
        match self.picture {
            Picture::Cloud(_) => cloud::SAMPLE_COUNT,
            Picture::Columns(_) => self.nuclides.len(),
        }
    }

    /// A frame in which `points` are the cloud's samples or the columns' tops.
    pub fn frame(&self, points: Values, fields: Vec<Values>, cut_corner: Vec3) -> Frame {
        match &self.picture {
            Picture::Cloud(cloud) => cloud.frame(points, fields, cut_corner),
            Picture::Columns(lines) => columns::frame(lines, self.nuclides.len(), points, fields),
        }
    }
}
