//! What each scene starts with.

use std::f32::consts::PI;

use anyhow::Result;
use glam::{Vec3, Vec4, vec3};

use super::body::{Body, Plan};
use super::constants::Constants;
use super::material::{GRANITE, ICE, IRON, LAYERS, Material, Substance, WATER};
use super::params::{ANGLE, CORE, CORE_TEMPERATURE, MASS, MASS_RATIO, OCEAN, SHELL, SPEED};
use super::profile::{Profile, Recipe};
use super::state::Particle;
use super::tools::THROWN_SHARE;
use super::units::Units;
use crate::model::{Params, Scene, Task};

/// `P = K density²`, which gives a polytrope of unit mass a unit radius.
const POLYTROPIC_CONSTANT: f32 = 2.0 / PI;
const EVRARD_ENERGY: f32 = 0.05;
/// Two bodies start this many times as far apart as they touch at.
const STARTING_GAP: f32 = 1.5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Polytrope,
    Evrard,
    Planet,
    Impact,
}

/// The bodies of a scene, each relaxed alone.
pub struct Cast {
    pub constants: Constants,
    pub units: Units,
    /// Of the main body.
    pub profile: Profile,
    pub main: Body,
    /// These two are empty where the scene has none.
    pub impactor: Body,
    pub missile: Body,
}

impl Kind {
    pub fn is_gas(self) -> bool {
        matches!(self, Self::Polytrope | Self::Evrard)
    }

    pub fn cast(self, scene: &Scene, task: &Task) -> Result<Cast> {
        task.begin("Relaxing the body")?;
        if self.is_gas() { self.gas(scene, task) } else { self.rock(scene, task) }
    }

    fn gas(self, scene: &Scene, task: &Task) -> Result<Cast> {
        let (is_polytrope, count) = (self == Self::Polytrope, scene.size as usize);
        // Evrard's cloud is resolved and softened for the density that it collapses to.
        let (profile, adiabatic_index, usual_density) =
            if is_polytrope { (Profile::polytrope(), 2.0, 0.6) } else { (Profile::evrard(), 5.0 / 3.0, 3.0) };
        let plain =
            Constants::new([Material::ideal_gas(adiabatic_index); LAYERS], (count as f32).recip(), usual_density);
        let constants = Constants { hottest: 2.0, largest_reach: 2.0 * plain.largest_reach, ..plain };
        let energy =
            |_, particle: &Particle| if is_polytrope { POLYTROPIC_CONSTANT * particle.density } else { EVRARD_ENERGY };
        let plan = Plan {
            profile: &profile,
            count,
            tops: [1.0; LAYERS],
            energy: &energy,
            relaxes: is_polytrope,
            seed: [scene.seed, 0],
        };
        let main = plan.build(&constants, task)?;
        Ok(Cast { constants, units: Units::NONE, profile, main, impactor: Body::default(), missile: Body::default() })
    }

    fn rock(self, scene: &Scene, task: &Task) -> Result<Cast> {
        let (params, count) = (&scene.params, scene.size as usize);
        let ratio = if self == Self::Impact { params.number(&MASS_RATIO) } else { 0.0 };
        let main_count = (count as f64 / (1.0 + ratio)).round() as usize;
        let constants = rock_constants(substances(params), (params.number(&MASS) / main_count as f64) as f32);
        let layers = std::array::from_fn(|layer| (constants.materials[layer], constants.cold[layer]));
        let recipe = Recipe {
            tops: [params.number(&CORE) as f32, 1.0 - params.number(&OCEAN) as f32, 1.0],
            core_temperature: params.number(&CORE_TEMPERATURE) as f32,
            shell_temperature: if is_icy(params) { 200.0 } else { 290.0 },
        };
        let body = |recipe: Recipe, count: usize, stream: u32| -> Result<(Body, Profile)> {
            let profile = Profile::hydrostatic(constants.mass * count as f32, &recipe, &layers);
            let energy = |share, particle: &Particle| {
                let (material, cold) = &layers[particle.layer as usize];
                material.energy_at(cold, particle.density, recipe.temperature_at(share))
            };
            let plan = Plan {
                profile: &profile,
                count,
                tops: recipe.tops,
                energy: &energy,
                relaxes: true,
                seed: [scene.seed, stream],
            };
            Ok((plan.build(&constants, task)?, profile))
        };
        let (main, profile) = body(recipe, main_count, 0)?;
        task.begin("Relaxing the impactors")?;
        let impactor = if main_count < count { body(recipe, count - main_count, 1)?.0 } else { Body::default() };
        let dry = Recipe { tops: [recipe.tops[0], 1.0, 1.0], ..recipe };
        let (missile, _) = body(dry, (THROWN_SHARE * count as f64).ceil() as usize, 2)?;
        Ok(Cast { constants, units: Units::earth(), profile, main, impactor, missile })
    }
}

fn is_icy(params: &Params) -> bool {
    params.is(&SHELL, "ice")
}

/// From the centre outwards.
pub fn substances(params: &Params) -> [Substance; LAYERS] {
    [IRON, GRANITE, if is_icy(params) { ICE } else { WATER }]
}

/// Fields are shown in kg/m³, K, GPa and km/s.
pub fn rock_constants(substances: [Substance; LAYERS], particle_mass: f32) -> Constants {
    const USUAL_DENSITY: f64 = 4500.0;
    let units = Units::earth();
    let layers = substances.map(|substance| substance.material());
    Constants {
        field_units: Vec4::from_array(
            [units.density(), 1.0, 1e-9 * units.pressure(), 1e-3 * units.speed()].map(|unit| unit as f32),
        ),
        hottest: 8000.0,
        ..Constants::new(layers, particle_mass, (USUAL_DENSITY / units.density()) as f32)
    }
}

impl Cast {
    /// The particles at the start, round their centre of mass, and the main body's position and velocity.
    pub fn arranged(&self, params: &Params) -> (Vec<Particle>, [Vec3; 2]) {
        if self.impactor.particles.is_empty() {
            return (self.main.particles.clone(), [Vec3::ZERO; 2]);
        }
        let [main_mass, impactor_mass] =
            [&self.main, &self.impactor].map(|body| self.constants.mass * body.particles.len() as f32);
        let total = main_mass + impactor_mass;
        let [offset, velocity] = approach(total, self.main.radius + self.impactor.radius, params);
        let placed = |body: &Body, share: f32, other_mass: f32| -> Vec<Particle> {
            let other = (share - share.signum()) * offset;
            // From outside, the other body pulls like a point.
            let pulled = |particle: Particle| {
                let (towards, distance) = (other - particle.position).normalize_and_length();
                let acceleration = particle.acceleration + towards * other_mass / (distance * distance);
                Particle { acceleration, potential: particle.potential - other_mass / distance, ..particle }
            };
            body.particles.iter().map(|particle| pulled(particle.moved(share * offset, share * velocity))).collect()
        };
        let back = -impactor_mass / total;
        let particles = [placed(&self.main, back, impactor_mass), placed(&self.impactor, 1.0 + back, main_mass)];
        (particles.concat(), [back * offset, back * velocity])
    }
}

/// The impactor's position and velocity from the planet, on the two-body orbit that meets the parameters at `contact`.
fn approach(total_mass: f32, contact: f32, params: &Params) -> [Vec3; 2] {
    let (distance, escape_squared) = (STARTING_GAP * contact, 2.0 * total_mass / contact);
    let contact_speed = params.number(&SPEED) as f32 * escape_squared.sqrt();
    let speed = (contact_speed.powi(2) - escape_squared + 2.0 * total_mass / distance).sqrt();
    let angular_momentum = contact * contact_speed * libm::sinf(params.number(&ANGLE).to_radians() as f32);
    let aside = angular_momentum / speed;
    [vec3((distance * distance - aside * aside).sqrt(), 0.0, -aside), vec3(-speed, 0.0, 0.0)]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sims::planets::params::IMPACT;

    #[test]
    fn the_orbit_reaches_contact_at_the_asked_speed_and_angle() {
        for (angle, speed) in [(0.0, 1.0), (45.0, 1.0), (70.0, 3.0)] {
            let mut params = Params::defaults(&IMPACT);
            params.set("angle", &angle.to_string()).and(params.set("speed", &speed.to_string())).unwrap();
            let [mut position, mut velocity] = approach(1.2, 1.5, &params).map(|vector| vector.as_dvec3());
            while position.length() > 1.5 {
                velocity -= 1e-5 * 1.2 * position / position.length().powi(3);
                position += 1e-5 * velocity;
            }
            assert!((velocity.length() / (2.0 * 1.2 / 1.5_f64).sqrt() - speed).abs() < 1e-3);
            assert!((velocity.angle_between(-position).to_degrees() - angle).abs() < 0.05);
        }
    }
}
