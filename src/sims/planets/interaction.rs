//! Picking particles with the pointer, and aiming the tools.

use glam::Vec3;

use super::state::PlanetState;
use super::system::System;
use crate::geometry::Ray;
use crate::model::{Hit, Interaction, Params, State, is_cut_away};

impl Interaction for System {
    fn pick(&self, state: &State, params: &Params, ray: Ray) -> Option<Hit> {
        let state = PlanetState::of(state);
        let clock = state.clock();
        let constants = self.constants(params, state.particles().len());
        let cut_corner = constants.drawn_cut_corner(clock.body_centre);
        let centres = state.particles().iter().map(|particle| {
            let drawn = constants.drawn_point(particle, &clock).truncate();
            // No ray meets a particle that is cut away.
            if is_cut_away(drawn, cut_corner) { Vec3::NAN } else { drawn }
        });
        let (element, point) = ray.hit_spheres(centres, self.drawn_radius())?;
        Some(Hit { element, point })
    }

    fn drawn_position(&self, state: &State, params: &Params, index: usize) -> Option<Vec3> {
        let state = PlanetState::of(state);
        // After a reset, a thrown particle that is still picked no longer exists.
        let particle = state.particles().get(index)?;
        Some(self.constants(params, state.particles().len()).drawn_point(particle, &state.clock()).truncate())
    }

    /// The point of the ray that is nearest to the origin, if that is within the scene.
    fn tool_target(&self, ray: Ray) -> Option<Vec3> {
        let nearest = ray.origin.reject_from_normalized(ray.direction);
        (nearest.length() < self.description.bounds.radius).then_some(nearest)
    }
}
