// What the mean fields and the energy both need at one grid point.

#include "nuclei/spherical/pass.wgsl"
#include "nuclei/functional.wgsl"

const HOLDS_DIVERGENCES = false;

@group(0) @binding(4) var<storage, read> densities: array<vec4<real>>;

fn densities_at(nucleus: u32, species: u32, point: u32) -> vec4<real> {
    return floored(densities[nucleus * SITES + species * GRID_POINTS + point]);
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
    return point_values(neutrons, densities_at(nucleus, PROTONS, point), coulomb_potential(nucleus, point));
}
