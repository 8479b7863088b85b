//! The initial conditions of the four scenes: a polytrope, Evrard's collapse, a layered planet and a giant impact.

use std::f32::consts::PI;

use anyhow::Result;
use glam::{Vec3, Vec4, vec3};

use super::body::{Body, BodySpec};
use super::constants::Constants;
use super::material::{GRANITE, ICE, IRON, LAYER_COUNT, Material, Substance, WATER};
use super::params::{ANGLE, CORE, CORE_TEMPERATURE, MASS, MASS_RATIO, OCEAN, SHELL, SPEED, Shell};
use super::particle::Particle;
use super::profile::{Interior, Profile};
use super::tools::PROJECTILE_FRACTION;
use super::units::Units;
use crate::model::{Params, Scene, Task};

/// `P = K density²`, which gives a polytrope of unit mass a unit radius.
const POLYTROPIC_CONSTANT: f32 = 2.0 / PI;
/// The internal energy per unit mass that Evrard's cloud starts with.
const EVRARD_ENERGY: f32 = 0.05;
/// Two bodies start at this multiple of the distance between their centres at contact.
const START_DISTANCE_RATIO: f32 = 1.5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SceneKind {
    Polytrope,
    Evrard,
    Planet,
    Impact,
}

/// The bodies of a scene, each relaxed alone.
pub struct SceneBodies {
    pub constants: Constants,
    pub units: Units,
    /// The profile that the main body was built to.
    pub profile: Profile,
    pub main: Body,
    /// The second planet of the impact scene. It is empty in the others.
    pub impactor: Body,
    /// The body that the throw tool adds copies of. It is empty in the gas scenes.
    pub projectile: Body,
}

/// A position and a velocity.
#[derive(Clone, Copy, Default)]
pub struct Motion {
    pub position: Vec3,
    pub velocity: Vec3,
}

impl SceneKind {
    pub fn is_gas(self) -> bool {
        matches!(self, Self::Polytrope | Self::Evrard)
    }

    pub fn build_bodies(self, scene: &Scene, task: &Task) -> Result<SceneBodies> {
        task.begin("Relaxing the body")?;
        if self.is_gas() { self.build_gas(scene, task) } else { self.build_planets(scene, task) }
    }

    fn build_gas(self, scene: &Scene, task: &Task) -> Result<SceneBodies> {
        let is_polytrope = self == Self::Polytrope;
        let count = scene.size as usize;
        let profile = if is_polytrope { Profile::polytrope() } else { Profile::evrard() };
        let adiabatic_index = if is_polytrope { 2.0 } else { 5.0 / 3.0 };
        // Evrard's cloud is resolved and softened for the density that it collapses to.
        let typical_density = if is_polytrope { 0.6 } else { 3.0 };

        let layers = [Material::ideal_gas(adiabatic_index); LAYER_COUNT];
        let mut constants = Constants::new(layers, (count as f32).recip(), typical_density);
        constants.max_brush_temperature = 2.0;
        constants.max_support *= 2.0;

        let energy =
            |_, particle: &Particle| if is_polytrope { POLYTROPIC_CONSTANT * particle.density } else { EVRARD_ENERGY };
        let spec = BodySpec {
            profile: &profile,
            count,
            layer_tops: [1.0; LAYER_COUNT],
            energy: &energy,
            relaxes: is_polytrope,
            seed: [scene.seed, 0],
        };
        let main = spec.build(&constants, task)?;
        Ok(SceneBodies {
            constants,
            units: Units::NONE,
            profile,
            main,
            impactor: Body::default(),
            projectile: Body::default(),
        })
    }

    fn build_planets(self, scene: &Scene, task: &Task) -> Result<SceneBodies> {
        let params = &scene.params;
        let count = scene.size as usize;
        let mass_ratio = if self == Self::Impact { params.get(MASS_RATIO) } else { 0.0 };
        let main_count = (count as f64 / (1.0 + mass_ratio)).round() as usize;
        let constants = planet_constants(substances(params), (params.get(MASS) / main_count as f64) as f32);
        let core_top = params.get(CORE);
        let interior = Interior {
            layer_tops: [core_top, 1.0 - params.get(OCEAN), 1.0],
            core_temperature: params.get(CORE_TEMPERATURE),
            shell_temperature: params.get(SHELL).starting_temperature(),
        };
        let build = |interior, count, stream| build_planet(&constants, interior, count, [scene.seed, stream], task);

        let (main, profile) = build(interior, main_count, 0)?;
        task.begin("Relaxing the impactors")?;
        let impactor = if main_count < count { build(interior, count - main_count, 1)?.0 } else { Body::default() };
        let without_shell = Interior { layer_tops: [core_top, 1.0, 1.0], ..interior };
        let (projectile, _) = build(without_shell, (PROJECTILE_FRACTION * count as f64).ceil() as usize, 2)?;
        Ok(SceneBodies { constants, units: Units::earth(), profile, main, impactor, projectile })
    }
}

/// Builds a relaxed planet of `count` particles. Also returns its hydrostatic profile.
fn build_planet(
    constants: &Constants,
    interior: Interior,
    count: usize,
    seed: [u32; 2],
    task: &Task,
) -> Result<(Body, Profile)> {
    let layers = std::array::from_fn(|layer| (constants.materials[layer], constants.cold_curves[layer]));
    let profile = Profile::hydrostatic(constants.particle_mass * count as f32, &interior, &layers);
    let energy = |mass_fraction, particle: &Particle| {
        let (material, cold_curve) = &layers[particle.layer as usize];
        material.energy_at(cold_curve, particle.density, interior.temperature_at(mass_fraction))
    };
    let spec =
        BodySpec { profile: &profile, count, layer_tops: interior.layer_tops, energy: &energy, relaxes: true, seed };
    Ok((spec.build(constants, task)?, profile))
}

impl Shell {
    fn substance(self) -> Substance {
        match self {
            Self::Water => WATER,
            Self::Ice => ICE,
        }
    }

    /// In kelvin.
    fn starting_temperature(self) -> f32 {
        match self {
            Self::Water => 290.0,
            Self::Ice => 200.0,
        }
    }
}

/// What a planet's layers are made of, from the centre outwards.
pub fn substances(params: &Params) -> [Substance; LAYER_COUNT] {
    [IRON, GRANITE, params.get(SHELL).substance()]
}

/// The constants of a scene with planets, whose fields are shown in kg/m³, K, GPa and km/s.
pub fn planet_constants(substances: [Substance; LAYER_COUNT], particle_mass: f32) -> Constants {
    /// In kg/m³.
    const TYPICAL_DENSITY: f64 = 4500.0;
    let units = Units::earth();
    let layers = substances.map(|substance| substance.material());
    Constants {
        field_units: Vec4::from_array(
            [units.density(), 1.0, 1e-9 * units.pressure(), 1e-3 * units.speed()].map(|unit| unit as f32),
        ),
        max_brush_temperature: 8000.0,
        ..Constants::new(layers, particle_mass, (TYPICAL_DENSITY / units.density()) as f32)
    }
}

impl SceneBodies {
    /// The particles at the start, with their centre of mass at the origin. Also returns the main body's motion.
    pub fn initial_particles(&self, params: &Params) -> (Vec<Particle>, Motion) {
        if self.impactor.particles.is_empty() {
            return (self.main.particles.clone(), Motion::default());
        }
        let [main_mass, impactor_mass] =
            [&self.main, &self.impactor].map(|body| self.constants.particle_mass * body.particles.len() as f32);
        let total_mass = main_mass + impactor_mass;
        let relative = impactor_orbit(total_mass, self.main.radius + self.impactor.radius, params);

        // Gives a body a signed fraction of the relative motion, and the other body's gravity.
        let placed = |body: &Body, fraction: f32, other_mass: f32| -> Vec<Particle> {
            let other_centre = (fraction - fraction.signum()) * relative.position;
            let shifted =
                |particle: &Particle| particle.shifted(fraction * relative.position, fraction * relative.velocity);
            body.particles.iter().map(|particle| with_point_mass(shifted(particle), other_centre, other_mass)).collect()
        };
        let main_fraction = -impactor_mass / total_mass;
        let main = placed(&self.main, main_fraction, impactor_mass);
        let impactor = placed(&self.impactor, 1.0 + main_fraction, main_mass);
        let main_motion =
            Motion { position: main_fraction * relative.position, velocity: main_fraction * relative.velocity };
        ([main, impactor].concat(), main_motion)
    }
}

/// Adds the gravity of a point mass at `centre` to a particle. From outside, a spherical body pulls like one.
fn with_point_mass(particle: Particle, centre: Vec3, mass: f32) -> Particle {
    let (direction, distance) = (centre - particle.position).normalize_and_length();
    Particle {
        acceleration: particle.acceleration + direction * mass / (distance * distance),
        potential: particle.potential - mass / distance,
        ..particle
    }
}

/// The impactor's starting motion relative to the planet. It is on the two-body orbit that has the speed and the angle
/// in `params` when the centres are `contact_distance` apart.
fn impactor_orbit(total_mass: f32, contact_distance: f32, params: &Params) -> Motion {
    let escape_speed_squared = 2.0 * total_mass / contact_distance;
    let contact_speed = params.get(SPEED) * escape_speed_squared.sqrt();
    let contact_angle = params.get(ANGLE).to_radians() as f32;
    let angular_momentum = contact_distance * contact_speed * libm::sinf(contact_angle);

    // Energy and angular momentum are conserved along the orbit.
    let distance = START_DISTANCE_RATIO * contact_distance;
    let speed = (contact_speed.powi(2) - escape_speed_squared + 2.0 * total_mass / distance).sqrt();
    let impact_parameter = angular_momentum / speed;
    Motion {
        position: vec3((distance * distance - impact_parameter * impact_parameter).sqrt(), 0.0, -impact_parameter),
        velocity: vec3(-speed, 0.0, 0.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sims::planets::params::IMPACT;

    #[test]
    fn the_orbit_reaches_contact_at_the_asked_speed_and_angle() {
        for (angle, speed) in [(0.0, 1.0), (45.0, 1.0), (70.0, 3.0)] {
            let mut params = Params::defaults(&IMPACT);
            params.set(ANGLE.key(), &angle.to_string()).unwrap();
            params.set(SPEED.key(), &speed.to_string()).unwrap();
            let start = impactor_orbit(1.2, 1.5, &params);
            let mut position = start.position.as_dvec3();
            let mut velocity = start.velocity.as_dvec3();
            while position.length() > 1.5 {
                velocity -= 1e-5 * 1.2 * position / position.length().powi(3);
                position += 1e-5 * velocity;
            }
            assert!((velocity.length() / (2.0 * 1.2 / 1.5_f64).sqrt() - speed).abs() < 1e-3);
            assert!((velocity.angle_between(-position).to_degrees() - angle).abs() < 0.05);
        }
    }
}
