//! A batch of nuclei, ready to be solved.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::basis::{Basis, MATRICES, NEUTRONS, PROTONS};
use super::cloud::{self, Cloud, Profile};
use super::cpu::CpuNuclei;
use super::gpu::GpuNuclei;
use super::kernels::MATRIX_REALS;
use super::nuclide::Nuclide;
use super::state::{self, Solutions};
use super::{NUCLEUS, columns, model, outline, params, results};
use crate::geometry::Ray;
use crate::gpu::Gpu;
use crate::model::{
    Element, Frame, Hit, Metrics, Outline, Params, Scene, Series, Setup, SideTable, State, Stepper, Surface, Trace,
    Values, Verdict, binding_shortfall,
};
use crate::numerics::Threads;
use crate::select::{Backend, Workload};

enum Picture {
    /// Of the first nucleus.
    Cloud(Cloud),
    /// With the lines on the floor.
    Columns(Arc<Surface>),
}

pub struct Roster {
    pub nuclides: Vec<Nuclide>,
    /// One for each mass number, and which of them each nucleus uses.
    pub bases: Vec<Basis>,
    pub basis_numbers: Vec<usize>,
    picture: Picture,
    outline: Outline,
}

impl Roster {
    pub fn new(nuclides: Vec<Nuclide>, is_chart: bool, params: &Params) -> Self {
        let mut masses: Vec<u32> = nuclides.iter().map(Nuclide::mass_number).collect();
        masses.sort_unstable();
        masses.dedup();
        let number_of = |nuclide: &Nuclide| masses.partition_point(|&mass| mass < nuclide.mass_number());
        let (picture, outline) = if is_chart {
            (Picture::Columns(Arc::new(columns::floor_lines())), outline::of_chart(&nuclides, params))
        } else {
            (Picture::Cloud(Cloud::new(&nuclides[0])), outline::of_nucleus(&nuclides, params))
        };
        Self {
            bases: masses.par_iter().map(|&mass| Basis::new(mass)).collect(),
            basis_numbers: nuclides.iter().map(number_of).collect(),
            nuclides,
            picture,
            outline,
        }
    }

    pub fn basis(&self, nucleus: usize) -> &Basis {
        &self.bases[self.basis_numbers[nucleus]]
    }

    /// `None` for the chart.
    pub fn cloud(&self) -> Option<&Cloud> {
        match &self.picture {
            Picture::Cloud(cloud) => Some(cloud),
            Picture::Columns(_) => None,
        }
    }

    pub fn drawn_count(&self) -> usize {
        self.outline.elements
    }

    pub fn frame(&self, places: Values, fields: Vec<Values>) -> Frame {
        match &self.picture {
            Picture::Cloud(cloud) => cloud.frame(places, fields),
            Picture::Columns(lines) => columns::frame(lines, self.nuclides.len(), places, fields),
        }
    }
}

impl Setup for Roster {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn initial_state(&self, _: &Params) -> State {
        Solutions::first(&self.nuclides).pack()
    }

    fn first_row(&self, _: &State, _: &Params) -> Vec<f64> {
        vec![0.0, self.nuclides.len() as f64]
    }

    fn check_state(&self, state: &State) -> Result<()> {
        state::check(state)
    }

    fn workload(&self, _: &Series) -> Workload {
        let count = self.nuclides.len();
        Workload::Batch { problems: (count * MATRICES) as u64, items: (count * MATRIX_REALS) as u64 }
    }

    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        let bytes = self.nuclides.len() * MATRIX_REALS * gpu.best_precision().words() * size_of::<u32>();
        binding_shortfall(gpu, "the matrices", bytes, self.nuclides.len())
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        Box::new(CpuNuclei::new(self, Threads::pool_if(backend == Backend::Parallel), state, params))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuNuclei::new(self, gpu, state, params)?))
    }

    fn element(&self, state: &State, params: &Params, index: usize) -> Element {
        if let Some(cloud) = self.cloud() {
            let seed = cloud.seeds[index];
            let (place, fields) = Profile::of(&state::densities(state, 0)).sample(seed, params.cut_corner());
            let values = fields.into_iter().chain([cloud::species_of(seed) as f32]).collect();
            return Element { position: place.truncate().as_dvec3(), drawn_at: place.truncate(), values };
        }
        let (nuclide, outcome) = (&self.nuclides[index], state::outcome(state, index));
        Element {
            position: DVec3::new(nuclide.counts[NEUTRONS].into(), nuclide.counts[PROTONS].into(), 0.0),
            drawn_at: columns::top(nuclide, &outcome),
            values: columns::values(nuclide, &outcome).into(),
        }
    }

    fn name_of(&self, index: usize) -> Option<&str> {
        self.cloud().is_none().then(|| self.nuclides[index].name.as_str())
    }

    fn side_tables<'a>(&'a self, state: &'a State, params: &Params) -> Vec<SideTable<'a>> {
        results::tables(self, state, params)
    }

    fn chart(&self, index: usize, state: &State, _: &Series, params: &Params) -> Vec<Trace> {
        outline::traces(self, index, state, params)
    }

    fn readings(&self, state: &State, _: Option<f64>) -> Vec<String> {
        results::readings(self, state)
    }

    fn verdict(&self, state: &State) -> Verdict {
        results::verdict(self, state)
    }

    fn automatic(&self, key: &str, params: &Params) -> Option<f64> {
        params::SKYRME.iter().position(|spec| spec.key == key).map(|index| model::published(params)[index])
    }

    fn scene_of(&self, index: usize, params: &Params) -> Option<Scene> {
        let mut scene = Scene::built_in(NUCLEUS.info.name, &[&NUCLEUS]).ok()?;
        let counts =
            [params::N.key, params::Z.key].into_iter().zip(self.nuclides[index].counts.map(|count| count.to_string()));
        for (key, text) in params.iter().map(|(spec, value)| (spec.key, value.to_string())).chain(counts) {
            scene.set(key, &text).ok()?;
        }
        Some(scene)
    }

    fn pick(&self, state: &State, params: &Params, ray: Ray) -> Option<Hit> {
        let Some(cloud) = self.cloud() else { return columns::pick(&self.nuclides, &state::outcomes(state), ray) };
        let (profile, cut) = (Profile::of(&state::densities(state, 0)), params.cut_corner());
        let places = cloud.seeds.iter().map(|&seed| profile.sample(seed, cut).0);
        let centres = places.map(|place| if place.w > 0.0 { place.truncate() } else { Vec3::NAN });
        ray.hit_spheres(centres, cloud.radius).map(|(element, point)| Hit { element, point })
    }

    fn metrics(&self, state: &State, _: &Params) -> Metrics {
        results::metrics(self, state)
    }
}
