//! The Skyrme energy of some densities, and the mean fields that are its derivatives.

use std::f64::consts::PI;

use bytemuck::{Pod, Zeroable};

use super::basis::{NEUTRONS, POINTS, PROTONS, SPACING, SPECIES, radius_of};
use super::model::Model;
use super::nuclide::Nuclide;

/// In MeV fm.
pub const CHARGE_SQUARED: f64 = 1.439978;
/// Mixing can overshoot to a density below zero. None counts as less than this.
pub const THINNEST: f64 = 1e-20;
pub const TERMS: [&str; 8] = ["kinetic", "t0", "t3", "effective_mass", "surface", "spin_orbit", "coulomb", "exchange"];

/// One species at one point.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Site {
    pub density: f64,
    pub slope: f64,
    pub kinetic: f64,
    pub spin_orbit: f64,
}

pub type Densities = [[Site; POINTS]; SPECIES];

/// M, U, G and S of the manual.
#[derive(Clone, Copy)]
pub struct Field {
    pub inertia: f64,
    pub central: f64,
    pub gradient: f64,
    pub spin_orbit: f64,
}

/// What the fields and the energy both need at one point.
struct Local {
    own: [Site; SPECIES],
    total: Site,
    /// The total density to the power alpha.
    power: f64,
    direct: f64,
    exchange: f64,
}

impl Local {
    fn sum(&self, product: impl Fn(&Site) -> f64) -> f64 {
        self.own.iter().map(product).sum()
    }
}

/// A Fermi shape, with the kinetic density of a Fermi gas.
pub fn first_guess(nuclide: &Nuclide) -> Densities {
    const DIFFUSENESS: f64 = 0.55;
    let edge = nuclide.rough_radius();
    let shape: [f64; POINTS] =
        std::array::from_fn(|point| 1.0 / (1.0 + libm::exp((radius_of(point) - edge) / DIFFUSENESS)));
    let content: f64 = (0..POINTS).map(|point| volume_of(point) * shape[point]).sum();
    nuclide.counts.map(|count| {
        shape.map(|filling| {
            let density = f64::from(count) * filling / content;
            Site {
                density,
                slope: -density * (1.0 - filling) / DIFFUSENESS,
                kinetic: 0.6 * libm::cbrt(3.0 * PI * PI * density).powi(2) * density,
                spin_orbit: 0.0,
            }
        })
    })
}

fn volume_of(point: usize) -> f64 {
    4.0 * PI * radius_of(point).powi(2) * SPACING
}

fn locals(densities: &Densities, model: &Model) -> [Local; POINTS] {
    let floored = |species: usize, point: usize| {
        let site = densities[species][point];
        Site { density: site.density.max(THINNEST), ..site }
    };
    let shell = |point| floored(PROTONS, point).density * radius_of(point);
    let (mut inner, mut outer) = (0.0, (0..POINTS).map(shell).sum::<f64>());
    std::array::from_fn(|point| {
        let own @ [neutrons, protons] = [NEUTRONS, PROTONS].map(|species| floored(species, point));
        // The midpoint rule misses this much at the kink within the point's own cell.
        let own_cell = SPACING * protons.density / 12.0;
        let direct = 4.0 * PI * CHARGE_SQUARED * SPACING * (inner / radius_of(point) + outer - own_cell);
        (inner, outer) = (inner + shell(point) * radius_of(point), outer - shell(point));
        let total = Site {
            density: neutrons.density + protons.density,
            slope: neutrons.slope + protons.slope,
            kinetic: neutrons.kinetic + protons.kinetic,
            spin_orbit: neutrons.spin_orbit + protons.spin_orbit,
        };
        let exchange = -CHARGE_SQUARED * libm::cbrt(3.0 / PI * protons.density);
        Local { own, total, power: libm::pow(total.density, model.alpha), direct, exchange }
    })
}

pub fn mean_fields(densities: &Densities, nuclide: &Nuclide, model: &Model) -> [[Field; POINTS]; SPECIES] {
    let Model { whole: b, own: primed, alpha, half_w0, .. } = *model;
    let locals = locals(densities, model);
    [NEUTRONS, PROTONS].map(|species| {
        locals.each_ref().map(|here| {
            let (total, own) = (here.total, here.own[species]);
            let squares = here.sum(|site| site.density.powi(2));
            let t0 = b[0] * total.density - primed[0] * own.density;
            let t3 = b[3] * (alpha + 2.0) * total.density
                - primed[3] * (2.0 * own.density + alpha * squares / total.density);
            let coulomb = if species == PROTONS { here.direct + here.exchange } else { 0.0 };
            Field {
                inertia: nuclide.kinetic() + b[1] * total.density - primed[1] * own.density,
                central: t0 + b[1] * total.kinetic - primed[1] * own.kinetic + here.power * t3 / 3.0 + coulomb,
                gradient: b[2] * total.slope - primed[2] * own.slope + half_w0 * (total.spin_orbit + own.spin_orbit),
                spin_orbit: half_w0 * (total.slope + own.slope),
            }
        })
    })
}

/// In the order of [`TERMS`].
pub fn energy_terms(densities: &Densities, nuclide: &Nuclide, model: &Model) -> [f64; TERMS.len()] {
    let Model { whole: b, own: primed, half_w0, .. } = *model;
    let mut sums = [0.0; TERMS.len()];
    for (point, here) in locals(densities, model).iter().enumerate() {
        let Site { density, slope, kinetic, spin_orbit } = here.total;
        let (squares, protons) = (here.sum(|site| site.density.powi(2)), here.own[PROTONS].density);
        let terms = [
            nuclide.kinetic() * kinetic,
            (b[0] * density * density - primed[0] * squares) / 2.0,
            here.power * (b[3] * density * density - primed[3] * squares) / 3.0,
            b[1] * density * kinetic - primed[1] * here.sum(|site| site.density * site.kinetic),
            (b[2] * slope * slope - primed[2] * here.sum(|site| site.slope.powi(2))) / 2.0,
            half_w0 * (spin_orbit * slope + here.sum(|site| site.spin_orbit * site.slope)),
            here.direct * protons / 2.0,
            0.75 * here.exchange * protons,
        ];
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += volume_of(point) * term);
    }
    sums
}

/// The root of the mean square.
pub fn radii(densities: &Densities, nuclide: &Nuclide) -> [f64; SPECIES] {
    [NEUTRONS, PROTONS].map(|species| {
        let moment = |point| volume_of(point) * radius_of(point).powi(2) * densities[species][point].density;
        ((0..POINTS).map(moment).sum::<f64>() / f64::from(nuclide.counts[species])).sqrt()
    })
}
