// What the mean fields and the energy both need at one grid point.

#include "nuclei/pass.wgsl"

const CHARGE_SQUARED: real = 1.439978;
const MIN_DENSITY: real = 1e-20;

// At each site: in `x` the density, in `y` its radial derivative, in `z` the kinetic density, and in `w` the spin-orbit
// density.
@group(0) @binding(4) var<storage, read> densities: array<vec4<real>>;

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

// One site's densities, with a floor, since mixing can overshoot to a density below zero.
fn densities_at(nucleus: u32, species: u32, point: u32) -> vec4<real> {
    let site = densities[nucleus * SITES + species * GRID_POINTS + point];
    return vec4(max(site.x, MIN_DENSITY), site.yzw);
}

// The electrostatic potential of the protons.
fn coulomb_potential(nucleus: u32, point: u32) -> real {
    var inner = real(0.0);
    var outer = real(0.0);
    for (var other = 0u; other < GRID_POINTS; other++) {
        let density_times_radius = densities_at(nucleus, PROTONS, other).x * radius_of(other);
        if other < point {
            inner += density_times_radius * radius_of(other);
        } else {
            outer += density_times_radius;
        }
    }
    // The midpoint rule misses this much at the kink within the point's own cell.
    let own_cell = GRID_SPACING * densities_at(nucleus, PROTONS, point).x / 12.0;
    return 4.0 * PI * CHARGE_SQUARED * GRID_SPACING * (inner / radius_of(point) + outer - own_cell);
}

fn point_values_at(nucleus: u32, point: u32) -> PointValues {
    let neutrons = densities_at(nucleus, NEUTRONS, point);
    let protons = densities_at(nucleus, PROTONS, point);
    return PointValues(
        neutrons,
        protons,
        neutrons + protons,
        neutrons.x * neutrons.x + protons.x * protons.x,
        real_pow(neutrons.x + protons.x, model.alpha),
        coulomb_potential(nucleus, point),
        -CHARGE_SQUARED * real_cbrt(3.0 / PI * protons.x),
    );
}
