//! Operations on points in 3D: neighbours, SPH sums and gravity.

use super::selector::Call;
use super::{Computed, Fluid, Particles, check_result, compute};
use crate::api::error::{Error, check_finite, check_length};
use crate::api::machine::Machine;
use crate::error::ErrorKind;
use crate::operations::{gravity, knn, sph};
use crate::select::Backend;

/// Points are numbered in 32 bits, with room for a tree's empty leaves.
const MAX_POINTS: usize = 1 << 30;
/// Up to this many particles, gravity is summed over every pair unless the caller gives an opening angle.
const MAX_DIRECT_PARTICLES: usize = 20_000;
const DEFAULT_OPENING_ANGLE: f64 = 0.5;

// One core's seconds for the parts of each operation, as measured on an EPYC. Auto corrects them as it goes.
const TREE_SECONDS_PER_POINT: f64 = 3e-7;
const SEARCH_SECONDS_PER_NEIGHBOUR: f64 = 1e-7;
const DENSITY_SECONDS_PER_POINT: f64 = 2e-6;
const FORCE_SECONDS_PER_POINT: f64 = 6e-6;
const GRAVITY_SECONDS_PER_SOURCE: f64 = 2e-9;

/// The bytes that a GPU is sent for each point, with its share of the tree.
const BYTES_PER_POINT: f64 = 40.0;

fn check_points(name: &str, points: &[[f64; 3]]) -> Result<(), Error> {
    match points.len() {
        0 => Err(Error::bad_input(format!("{name} is empty"))),
        count if count > MAX_POINTS => {
            Err(Error::new(ErrorKind::TooLarge, format!("{name} has {count} rows, and the limit is {MAX_POINTS}")))
        }
        _ => check_finite(name, points.as_flattened(), 3),
    }
}

/// What a quantity's values may be, besides finite.
#[derive(Clone, Copy)]
enum Sign {
    Any,
    NotNegative,
    Positive,
}

impl Sign {
    /// What is wrong with a finite `value`, if anything is.
    fn objection(self, value: f64) -> Option<&'static str> {
        match self {
            Self::NotNegative if value < 0.0 => Some("cannot be negative"),
            Self::Positive if value <= 0.0 => Some("must be above 0"),
            Self::Any | Self::NotNegative | Self::Positive => None,
        }
    }
}

/// Fails unless `values` has a finite number of this `sign` for each of `count` particles.
fn check_each(name: &str, values: &[f64], count: usize, sign: Sign) -> Result<(), Error> {
    check_length(name, values.len(), count, "position")?;
    check_finite(name, values, 1)?;
    let objection = values.iter().enumerate().find_map(|(index, value)| Some((index, sign.objection(*value)?)));
    let Some((index, objection)) = objection else { return Ok(()) };
    Err(Error::bad_input(format!("{name}[{index}] is {}, but {objection}", values[index])))
}

fn check_not_negative(name: &str, value: f64) -> Result<(), Error> {
    if value >= 0.0 && value.is_finite() {
        return Ok(());
    }
    Err(Error::bad_input(format!("{name} is {value}, but must be finite and not negative")))
}

fn check_particles(particles: Particles) -> Result<(), Error> {
    let count = particles.positions.len();
    check_points("positions", particles.positions)?;
    check_each("masses", particles.masses, count, Sign::NotNegative)?;
    check_each("h", particles.h, count, Sign::Positive)
}

/// A call on so many points, each of which takes `seconds` of one core, and moves `bytes` besides its position.
fn call(name: &'static str, points: usize, seconds: f64, bytes: usize) -> Call {
    let points = points as f64;
    Call {
        name,
        compute_seconds: seconds * points,
        host_seconds: TREE_SECONDS_PER_POINT * points,
        bytes: (BYTES_PER_POINT + bytes as f64) * points,
        ..Call::default()
    }
}

/// For each point in turn, the indices of the `k` nearest: itself, and then the others in order of distance.
/// Every backend gives the same indices.
pub fn knn(
    machine: &Machine,
    points: &[[f64; 3]],
    k: usize,
    backend: Option<Backend>,
) -> Result<Computed<Vec<usize>>, Error> {
    check_points("points", points)?;
    if !(1..=points.len()).contains(&k) {
        return Err(Error::bad_input(format!("k is {k}, but must be from 1 to the {} points", points.len())));
    }
    let too_many = || format!("it finds at most {} neighbours", knn::MAX_GPU_NEIGHBOURS);
    let call = Call {
        gpu_refusal: (k > knn::MAX_GPU_NEIGHBOURS).then(too_many),
        ..call("knn", points.len(), SEARCH_SECONDS_PER_NEIGHBOUR * k as f64, k * size_of::<u32>())
    };
    compute(machine, backend, &call, |gpu, task| knn::nearest(points, k, gpu, task))
}

/// Each particle's SPH density: the sum of the masses, its own included, times Wendland's C2 kernel with its own `h`.
pub fn sph_density(
    machine: &Machine,
    particles: Particles,
    backend: Option<Backend>,
) -> Result<Computed<Vec<f64>>, Error> {
    check_particles(particles)?;
    let call = call("sph_density", particles.positions.len(), DENSITY_SECONDS_PER_POINT, size_of::<f32>());
    compute(machine, backend, &call, |gpu, task| {
        let densities = sph::density(particles, gpu, task)?;
        check_result(&densities, gpu)?;
        Ok(densities)
    })
}

/// Each particle's acceleration by pressure and artificial viscosity, as in the planets' solver.
pub fn sph_forces(
    machine: &Machine,
    particles: Particles,
    fluid: Fluid,
    backend: Option<Backend>,
) -> Result<Computed<Vec<[f64; 3]>>, Error> {
    /// The flow is sent twice, and the shear and the acceleration come back.
    const MOVED_FLOATS: usize = 2 * 8 + 4 + 3;
    let count = particles.positions.len();
    check_particles(particles)?;
    check_length("velocities", fluid.velocities.len(), count, "position")?;
    check_finite("velocities", fluid.velocities.as_flattened(), 3)?;
    check_each("densities", fluid.densities, count, Sign::Positive)?;
    check_each("pressures", fluid.pressures, count, Sign::Any)?;
    if let Some(speeds) = fluid.sound_speeds {
        check_each("sound_speeds", speeds, count, Sign::NotNegative)?;
    }
    check_not_negative("viscosity", fluid.viscosity)?;

    let call = call("sph_forces", count, FORCE_SECONDS_PER_POINT, MOVED_FLOATS * size_of::<f32>());
    compute(machine, backend, &call, |gpu, task| {
        let accelerations = sph::forces(particles, fluid, gpu, task)?;
        check_result(accelerations.as_flattened(), gpu)?;
        Ok(accelerations)
    })
}

/// Each particle's gravitational acceleration, with G = 1 and Plummer's `softening`.
///
/// `opening_angle` is that of Barnes and Hut's tree, and 0 sums every pair. With `None` it is 0 up to 20,000 particles,
/// and 0.5 beyond.
pub fn gravity(
    machine: &Machine,
    positions: &[[f64; 3]],
    masses: &[f64],
    softening: f64,
    opening_angle: Option<f64>,
    backend: Option<Backend>,
) -> Result<Computed<Vec<[f64; 3]>>, Error> {
    let count = positions.len();
    check_points("positions", positions)?;
    check_each("masses", masses, count, Sign::NotNegative)?;
    check_not_negative("softening", softening)?;
    let angle = opening_angle.unwrap_or(if count <= MAX_DIRECT_PARTICLES { 0.0 } else { DEFAULT_OPENING_ANGLE });
    if !(0.0..=1.0).contains(&angle) {
        return Err(Error::bad_input(format!("opening_angle is {angle}, but must be from 0 to 1")));
    }

    let sources = gravity::sources_per_particle(count, angle);
    let mut call = call("gravity", count, GRAVITY_SECONDS_PER_SOURCE * sources, size_of::<[f32; 3]>());
    if sources > gravity::MAX_GPU_SOURCES {
        let limit = gravity::MAX_GPU_SOURCES;
        call.gpu_refusal = Some(format!("it sums up to {limit} terms for each particle; raise opening_angle"));
    }
    compute(machine, backend, &call, |gpu, task| {
        let accelerations = gravity::accelerations(positions, masses, softening, angle, gpu, task)?;
        check_result(accelerations.as_flattened(), gpu)?;
        Ok(accelerations)
    })
}
