// One pair's term of the momentum equation. `sims/water/cpu/equations.rs` has the equations.

#include "water/pair.wgsl"

// The factor of a Riemann solver's limiter (Zhang, Hu and Adams 2017), which takes the shock out of an impact.
const RIEMANN_LIMITER: f32 = 3.0;
// Water slides past a boundary particle with no dissipation up to this fraction of the speed of sound.
const SLIDING_MACH_NUMBER: f32 = 0.02;

// The pressure gradient, Riemann dissipation and both viscosities. Times `-gradient_scale`, it is an acceleration.
// `has_boundary_particle` says whether either of the two is one.
fn momentum_term(entry: u32, is_wall: bool, has_boundary_particle: bool) -> vec3<f32> {
    let sticks = constants.is_no_slip != 0u;
    let pair = pair_with(entry, is_wall, sticks);
    let own_factor = constants.sound_speed * constants.sound_speed / (1.0 + own.compression);
    var pressure = own_factor * (own.compression + pair.other_compression) / (1.0 + pair.other_compression);
    if is_wall {
        pressure = max(pressure, constants.min_wall_pressure);
    }
    let slides = has_boundary_particle && !sticks;
    let slack = select(0.0, SLIDING_MACH_NUMBER * constants.sound_speed * constants.smoothing_length, slides);
    let closing = min(dot(pair.velocity, pair.offset) + slack, 0.0);
    // At a no-slip wall, the limiter would take the shear for an impact.
    let limiter = select(RIEMANN_LIMITER, 0.0, is_wall && sticks);
    let dissipation = (limiter * closing - constants.artificial_viscosity) * closing;
    let softened_shape = pair.gradient_shape / (pair.distance_squared + constants.softening);
    let viscosity = select(constants.viscosity, 0.0, slides);
    let shear = viscosity * softened_shape * pair.distance_squared;
    return pair.offset * (pair.gradient_shape * pressure + softened_shape * dissipation) - shear * pair.velocity;
}
