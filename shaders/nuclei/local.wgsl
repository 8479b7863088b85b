// What the mean fields and the energy both need at one point.

#include "nuclei/pass.wgsl"

const CHARGE_SQUARED: real = 1.439978;
const THINNEST: real = 1e-20;

// At each site: the density, its slope, the kinetic density and the spin-orbit density.
@group(0) @binding(4) var<storage, read> densities: array<vec4<real>>;

struct Local {
    neutrons: vec4<real>,
    protons: vec4<real>,
    total: vec4<real>,
    // The sum of the squares of the two densities.
    squares: real,
    // The total density to the power alpha.
    power: real,
    direct: real,
    exchange: real,
}

// Mixing can overshoot to a density below zero.
fn densities_at(nucleus: u32, species: u32, point: u32) -> vec4<real> {
    let site = densities[nucleus * SITES + species * POINTS + point];
    return vec4(max(site.x, THINNEST), site.yzw);
}

fn coulomb_potential(nucleus: u32, point: u32) -> real {
    var inner = real(0.0);
    var outer = real(0.0);
    for (var other = 0u; other < POINTS; other++) {
        let shell = densities_at(nucleus, PROTONS, other).x * radius_of(other);
        if other < point {
            inner += shell * radius_of(other);
        } else {
            outer += shell;
        }
    }
    let own_cell = SPACING * densities_at(nucleus, PROTONS, point).x / 12.0;
    return 4.0 * PI * CHARGE_SQUARED * SPACING * (inner / radius_of(point) + outer - own_cell);
}

fn local_at(nucleus: u32, point: u32) -> Local {
    let neutrons = densities_at(nucleus, NEUTRONS, point);
    let protons = densities_at(nucleus, PROTONS, point);
    return Local(
        neutrons,
        protons,
        neutrons + protons,
        neutrons.x * neutrons.x + protons.x * protons.x,
        real_pow(neutrons.x + protons.x, model.alpha),
        coulomb_potential(nucleus, point),
        -CHARGE_SQUARED * real_cbrt(3.0 / PI * protons.x),
    );
}
