//! Picking samples and columns with the pointer, and opening a nucleus of the chart.

use glam::Vec3;

use super::cloud::Profile;
use super::nuclide_set::NuclideSet;
use super::state::NucleiState;
use crate::geometry::Ray;
use crate::model::{Hit, Interaction, Params, Scene, State, is_cut_away};
use crate::sims::nuclei::{NUCLEUS, columns};

impl Interaction for NuclideSet {
    fn pick(&self, state: &State, params: &Params, ray: Ray) -> Option<Hit> {
        let state = NucleiState::of(state);
        let Some(cloud) = self.cloud() else { return columns::pick(&self.nuclides, &state.outcomes(), ray) };

        let profile = Profile::of(&state.densities(0));
        let cut_corner = params.cut_corner();
        let centres = cloud.samples.iter().map(|&sample| {
            let drawn = profile.place(sample).0.truncate();
            // No ray meets a sample that is cut away.
            if is_cut_away(drawn, cut_corner) { Vec3::NAN } else { drawn }
        });
        let (element, point) = ray.hit_spheres(centres, cloud.spacing)?;
        Some(Hit { element, point })
    }

    fn drawn_position(&self, state: &State, _: &Params, index: usize) -> Option<Vec3> {
        let state = NucleiState::of(state);
        let Some(cloud) = self.cloud() else {
            return Some(columns::top(self.nuclides.get(index)?, &state.outcome(index)));
        };
        let (drawn, _) = Profile::of(&state.densities(0)).place(*cloud.samples.get(index)?);
        Some(drawn.truncate())
    }

    fn scene_for_element(&self, index: usize, params: &Params) -> Option<Scene> {
        NUCLEUS.scene_of(&self.nuclides[index], params)
    }
}
