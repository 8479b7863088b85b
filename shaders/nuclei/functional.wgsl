// Skyrme's functional at one point, as in `sims/nuclei/functional.rs`.
//
// A site has in `x` the density, in `y` its gradient, in `z` the kinetic density, and in `w` the spin-orbit density.
// The file that includes this one declares `model`, and `HOLDS_DIVERGENCES`: whether the two vectors are held by their
// divergences, rather than by their radial components.

#include "nuclei/types.wgsl"

const CHARGE_SQUARED: real = 1.439978;
const MIN_DENSITY: real = 1e-20;

// What the mean fields and the energy both need at one grid point.
struct PointValues {
    neutrons: vec4<real>,
    protons: vec4<real>,
    total: vec4<real>,
    // The sum of the squares of the two densities.
    squares: real,
    density_to_alpha: real,
    coulomb_direct: real,
    coulomb_exchange: real,
}

// A site with a floor on its density, since mixing can overshoot to below zero.
fn floored(site: vec4<real>) -> vec4<real> {
    return vec4(max(site.x, MIN_DENSITY), site.yzw);
}

// Both sites must have been floored.
fn point_values(neutrons: vec4<real>, protons: vec4<real>, coulomb_direct: real) -> PointValues {
    return PointValues(
        neutrons,
        protons,
        neutrons + protons,
        neutrons.x * neutrons.x + protons.x * protons.x,
        real_pow(neutrons.x + protons.x, model.alpha),
        coulomb_direct,
        -CHARGE_SQUARED * real_cbrt(3.0 / PI * protons.x),
    );
}

// What a vector is multiplied by, to stand for its dot product with the gradient of the site's density.
fn gradient_factor(site: vec4<real>) -> real {
    return select(site.y, -site.x, HOLDS_DIVERGENCES);
}

// The `MeanField` of one species: inertia, central, gradient and spin-orbit.
fn mean_field(here: PointValues, species: u32, kinetic_coefficient: real) -> vec4<real> {
    let total = here.total;
    let own = select(here.neutrons, here.protons, species == PROTONS);
    let coulomb = select(real(0.0), here.coulomb_direct + here.coulomb_exchange, species == PROTONS);
    let total_t3 = model.b.w * (model.alpha + 2.0) * total.x;
    let own_t3 = model.b_prime.w * (2.0 * own.x + model.alpha * here.squares / total.x);
    let central = model.b.x * total.x - model.b_prime.x * own.x + model.b.y * total.z - model.b_prime.y * own.z;
    return vec4(
        kinetic_coefficient + model.b.y * total.x - model.b_prime.y * own.x,
        central + here.density_to_alpha * (total_t3 - own_t3) / 3.0 + coulomb,
        model.b.z * total.y - model.b_prime.z * own.y + model.half_w0 * (total.w + own.w),
        model.half_w0 * (gradient_factor(total) + gradient_factor(own)),
    );
}

// The densities of the kinetic, t0, t3 and effective mass terms of the energy.
fn volume_terms(here: PointValues, kinetic_coefficient: real) -> vec4<real> {
    let total = here.total;
    let own_kinetic = here.neutrons.x * here.neutrons.z + here.protons.x * here.protons.z;
    return vec4(
        kinetic_coefficient * total.z,
        (model.b.x * total.x * total.x - model.b_prime.x * here.squares) / 2.0,
        here.density_to_alpha * (model.b.w * total.x * total.x - model.b_prime.w * here.squares) / 3.0,
        model.b.y * total.x * total.z - model.b_prime.y * own_kinetic,
    );
}

// The densities of the surface, spin-orbit, direct Coulomb and Coulomb exchange terms of the energy.
fn other_terms(here: PointValues) -> vec4<real> {
    let total = here.total;
    let factor = gradient_factor(total);
    let own_factors = vec2(gradient_factor(here.neutrons), gradient_factor(here.protons));
    let own_surface = dot(vec2(here.neutrons.y, here.protons.y), own_factors);
    return vec4(
        (model.b.z * total.y * factor - model.b_prime.z * own_surface) / 2.0,
        model.half_w0 * (total.w * factor + dot(vec2(here.neutrons.w, here.protons.w), own_factors)),
        here.coulomb_direct * here.protons.x / 2.0,
        0.75 * here.coulomb_exchange * here.protons.x,
    );
}
