//! The contract of a set-up, for a [`NuclideSet`].

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec3, Vec3};

use super::basis::MATRICES_PER_NUCLEUS;
use super::cloud::{self, Profile};
use super::cpu::CpuStepper;
use super::gpu::GpuStepper;
use super::kernels::MATRIX_REALS;
use super::nuclide::{NEUTRONS, PROTONS};
use super::nuclide_set::NuclideSet;
use super::state::{self, NucleiState, Solutions};
use super::{NUCLEUS, columns, outline, params, results};
use crate::geometry::Ray;
use crate::gpu::Gpu;
use crate::model::{
    Element, Hit, Metrics, Outline, Params, Scene, Series, Setup, SideTable, State, Stepper, Trace, Verdict,
    binding_shortfall,
};
use crate::numerics::Threads;
use crate::select::{Backend, Workload};

impl Setup for NuclideSet {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn initial_state(&self, _: &Params) -> State {
        Solutions::initial(&self.nuclides).pack()
    }

    fn first_row(&self, _: &State, _: &Params) -> Vec<f64> {
        vec![0.0, self.nuclides.len() as f64]
    }

    fn check_state(&self, state: &State) -> Result<()> {
        state::check(state)
    }

    fn workload(&self, _: &Series) -> Workload {
        let count = self.nuclides.len();
        Workload::Batch { problems: (count * MATRICES_PER_NUCLEUS) as u64, items: (count * MATRIX_REALS) as u64 }
    }

    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        let bytes = self.nuclides.len() * MATRIX_REALS * gpu.best_precision().words() * size_of::<u32>();
        binding_shortfall(gpu, "the matrices", bytes, self.nuclides.len())
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        Box::new(CpuStepper::new(self, Threads::pool_if(backend == Backend::Parallel), state, params))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuStepper::new(self, gpu, state, params)?))
    }

    fn element(&self, state: &State, params: &Params, index: usize) -> Element {
        if let Some(cloud) = self.cloud() {
            let seed = cloud.samples[index];
            let (place, fields) = Profile::of(&NucleiState::of(state).densities(0)).place(seed, params.cut_corner());
            let values = fields.into_iter().chain([cloud::species_of(seed) as f32]).collect();
            return Element { position: place.truncate().as_dvec3(), drawn_at: place.truncate(), values };
        }
        let (nuclide, outcome) = (&self.nuclides[index], NucleiState::of(state).outcome(index));
        Element {
            position: DVec3::new(nuclide.counts[NEUTRONS].into(), nuclide.counts[PROTONS].into(), 0.0),
            drawn_at: columns::top(nuclide, &outcome),
            values: columns::field_values(nuclide, &outcome).into(),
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
        let index = params::SKYRME.iter().position(|param| param.key() == key)?;
        Some(params.get(params::FORCE).parameters()[index])
    }

    fn scene_of(&self, index: usize, params: &Params) -> Option<Scene> {
        let mut scene = Scene::built_in(NUCLEUS.info.name, &[&NUCLEUS]).ok()?;
        let counts = [params::N.key(), params::Z.key()]
            .into_iter()
            .zip(self.nuclides[index].counts.map(|count| count.to_string()));
        for (key, text) in params.iter().map(|(spec, value)| (spec.key, value.to_string())).chain(counts) {
            scene.set(key, &text).ok()?;
        }
        Some(scene)
    }

    fn pick(&self, state: &State, params: &Params, ray: Ray) -> Option<Hit> {
        let Some(cloud) = self.cloud() else {
            return columns::pick(&self.nuclides, &NucleiState::of(state).outcomes(), ray);
        };
        let (profile, cut) = (Profile::of(&NucleiState::of(state).densities(0)), params.cut_corner());
        let places = cloud.samples.iter().map(|&seed| profile.place(seed, cut).0);
        let centres = places.map(|place| if place.w > 0.0 { place.truncate() } else { Vec3::NAN });
        ray.hit_spheres(centres, cloud.radius).map(|(element, point)| Hit { element, point })
    }

    fn metrics(&self, state: &State, _: &Params) -> Metrics {
        results::metrics(self, state)
    }
}
