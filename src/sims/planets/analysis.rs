//! What the panel says of a run: the density against the radius, and where the mass has gone.

use glam::Vec3;

use super::particle::Particle;
use super::results::MassFractions;
use super::scenes::{SceneBodies, SceneKind};
use super::state::PlanetState;
use super::system::System;
use crate::model::{Analysis, Params, Series, State, Trace, TraceStyle};

const PROFILE_BINS: usize = 36;
/// The plot of density goes out to this multiple of the body's starting radius.
const PROFILE_EXTENT: f32 = 1.2;

impl Analysis for System {
    fn chart(&self, _: usize, state: &State, _: &Series, _: &Params) -> Vec<Trace> {
        let state = PlanetState::of(state);
        radial_profile(self.kind, state.particles(), state.clock().body_centre, &self.bodies)
    }

    fn readings(&self, state: &State, _: &Params, _: Option<f64>) -> Vec<String> {
        let state = PlanetState::of(state);
        let fractions = MassFractions::of(self, &state);
        let main_body = 100.0 * fractions.main_body;
        let orbiting = 100.0 * fractions.orbiting;
        let escaping = (100.0 - main_body - orbiting).max(0.0);
        let mut lines =
            vec![format!("Mass: {main_body:.1}% in the main body, {orbiting:.1}% in orbit, {escaping:.1}% escaping")];

        let unused_slots = self.bodies.constants.capacity as usize - state.particles().len();
        // The gas scenes have no projectile.
        if let Some(throws) = unused_slots.checked_div(self.projectile_size()) {
            lines.push(format!("Throws left until a reset: {throws}"));
        }
        lines
    }
}

/// The mean radius and density of the particles in each bin that has any, and the profile that the body was built to.
fn radial_profile(kind: SceneKind, particles: &[Particle], centre: Vec3, bodies: &SceneBodies) -> Vec<Trace> {
    #[derive(Clone, Copy, Default)]
    struct Bin {
        radius_sum: f32,
        density_sum: f32,
        count: f32,
    }
    let mut bins = [Bin::default(); PROFILE_BINS];
    for particle in particles {
        let radius = particle.position.distance(centre);
        if let Some(bin) = bins.get_mut((radius / (PROFILE_EXTENT * bodies.main.radius) * PROFILE_BINS as f32) as usize)
        {
            bin.radius_sum += radius;
            bin.density_sum += particle.density;
            bin.count += 1.0;
        }
    }

    let units = bodies.units;
    let point = |radius: f32, density: f32| {
        [f64::from(radius) * units.length * units.display_length, f64::from(density) * units.density()]
    };
    let filled_bins = bins.iter().filter(|bin| bin.count > 0.0);
    let found = filled_bins.map(|bin| point(bin.radius_sum / bin.count, bin.density_sum / bin.count));
    let built = bodies.profile.densities().map(|[radius, density]| point(radius, density));
    let label = match kind {
        SceneKind::Polytrope => "Exact",
        SceneKind::Evrard => "At the start",
        SceneKind::Planet | SceneKind::Impact => "Hydrostatic",
    };
    vec![
        Trace { label: "Tandem", style: TraceStyle::Dots, points: found.collect() },
        Trace { label, style: TraceStyle::Line, points: built.collect() },
    ]
}
