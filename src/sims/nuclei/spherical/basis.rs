//! The radial grid, the channels of angular momentum, and the harmonic oscillator basis that orbitals are expanded in.

use faer::Mat;

use crate::sims::nuclei::nuclide::{HBAR_SQUARED_OVER_2M, SPECIES_COUNT};

pub const GRID_POINTS: usize = 64;
/// In fm.
pub const GRID_SPACING: f64 = 0.25;

/// The orbital angular momentum l runs from 0 to one less than this.
const L_COUNT: usize = 9;
/// The number of pairs of l and j. Each l has two values of j, except for l = 0.
pub const CHANNEL_COUNT: usize = 2 * L_COUNT - 1;
/// The basis functions for each l, and so the side of a Hamiltonian matrix.
pub const BASIS_SIZE: usize = 16;
pub const MATRICES_PER_NUCLEUS: usize = SPECIES_COUNT * CHANNEL_COUNT;

/// The radius of a grid point, which lies in the middle of its cell.
pub fn radius_of(point: usize) -> f64 {
    (point as f64 + 0.5) * GRID_SPACING
}

/// A pair of orbital and total angular momenta, by its index. Even channels have j = l + 1/2, and odd ones j = l - 1/2.
#[derive(Clone, Copy)]
pub struct Channel(pub usize);

impl Channel {
    /// The orbital angular momentum l.
    pub fn l(self) -> usize {
        self.0.div_ceil(2)
    }

    /// The eigenvalue of `l · sigma`: l for j = l + 1/2, and -(l + 1) for j = l - 1/2.
    pub fn kappa(self) -> f64 {
        let l = self.l() as f64;
        if self.0.is_multiple_of(2) { l } else { -l - 1.0 }
    }

    /// The number of particles that one level holds: 2j + 1.
    pub fn degeneracy(self) -> f64 {
        (2 * (self.0 / 2 + 1)) as f64
    }

    /// The centrifugal term l (l + 1) / r².
    pub fn centrifugal(self, radius: f64) -> f64 {
        (self.l() * (self.l() + 1)) as f64 / (radius * radius)
    }

    /// The spectroscopic name, such as `1p3/2`, of the channel's level number `index`, counted from 0.
    pub fn orbital_name(self, index: usize) -> String {
        format!("{}{}{}/2", index + 1, char::from(b"spdfghijk"[self.l()]), self.degeneracy() - 1.0)
    }
}

/// A table for each l, with a row for each basis function: its values at the grid points, and then its derivatives.
pub struct Basis([Mat<f64>; L_COUNT]);

impl Basis {
    pub fn new(mass_number: u32) -> Self {
        /// The usual oscillator quantum is this many MeV over the cube root of the mass number.
        const QUANTUM: f64 = 41.0;
        /// A shorter oscillator length than the usual one converges faster.
        const SHORTENING: f64 = 0.85;
        let length = SHORTENING * (2.0 * HBAR_SQUARED_OVER_2M * libm::cbrt(mass_number.into()) / QUANTUM).sqrt();
        Self(std::array::from_fn(|l| oscillator_functions(l as f64, length)))
    }

    /// The functions of an oscillator of this `length` with 2 n + l up to `shells`. The other rows are zero, which puts
    /// their levels far above any that is occupied.
    pub fn truncated(length: f64, shells: usize) -> Self {
        Self(std::array::from_fn(|l| {
            let mut table = oscillator_functions(l as f64, length);
            let kept = (0..BASIS_SIZE).take_while(|n| 2 * n + l <= shells).count();
            table.get_mut(kept.., ..).fill(0.0);
            table
        }))
    }

    /// The table of the channel's l.
    pub fn of(&self, channel: Channel) -> &Mat<f64> {
        &self.0[channel.l()]
    }

    /// The entries of all the tables, column after column, as the shaders read them.
    pub fn entries(&self) -> impl Iterator<Item = &f64> {
        self.0.iter().flat_map(|table| (0..table.ncols()).flat_map(|column| table.col_as_slice(column)))
    }
}

/// Tabulates the radial functions of an oscillator of this `length`, by the recurrence of Laguerre's polynomials.
fn oscillator_functions(l: f64, length: f64) -> Mat<f64> {
    let order = l + 0.5;
    let norm = |n: f64| (2.0 * libm::tgamma(n + 1.0) / (length.powi(3) * libm::tgamma(n + order + 1.0))).sqrt();
    let norms: [f64; BASIS_SIZE] = std::array::from_fn(|n| norm(n as f64));

    let mut table = Mat::zeros(BASIS_SIZE, 2 * GRID_POINTS);
    for point in 0..GRID_POINTS {
        let radius = radius_of(point);
        let x = (radius / length).powi(2);
        let envelope = libm::pow(x, l / 2.0) * libm::exp(-x / 2.0);
        // Laguerre's polynomials of degrees n - 1 and n.
        let (mut before, mut current) = (0.0, 1.0);
        for (row, norm) in norms.iter().enumerate() {
            let n = row as f64;
            let x_times_derivative = n * current - (n + order) * before;
            table[(row, point)] = norm * envelope * current;
            table[(row, GRID_POINTS + point)] =
                norm * envelope * ((l - x) * current + 2.0 * x_times_derivative) / radius;
            (before, current) = (current, ((2.0 * n + 1.0 + order - x) * current - (n + order) * before) / (n + 1.0));
        }
    }
    table
}
