//! The radial grid, the channels of angular momentum, and the oscillator functions that orbitals are made of.

use faer::Mat;

use super::nuclide::KINETIC;

pub const POINTS: usize = 64;
pub const SPACING: f64 = 0.25;

pub const NEUTRONS: usize = 0;
pub const PROTONS: usize = 1;
pub const SPECIES: usize = 2;

/// The values of l, and the pairs of l and j.
const MOMENTA: usize = 9;
pub const CHANNELS: usize = 2 * MOMENTA - 1;
/// The functions of each l, and so the side of a matrix.
pub const SIDE: usize = 16;
/// Of one nucleus.
pub const MATRICES: usize = SPECIES * CHANNELS;

pub fn radius_of(point: usize) -> f64 {
    (point as f64 + 0.5) * SPACING
}

/// Even channels have j = l + 1/2, and odd ones j = l - 1/2.
#[derive(Clone, Copy)]
pub struct Channel(pub usize);

impl Channel {
    /// The orbital angular momentum l.
    pub fn momentum(self) -> usize {
        self.0.div_ceil(2)
    }

    pub fn kappa(self) -> f64 {
        let momentum = self.momentum() as f64;
        if self.0.is_multiple_of(2) { momentum } else { -momentum - 1.0 }
    }

    /// 2j + 1.
    pub fn capacity(self) -> f64 {
        (2 * (self.0 / 2 + 1)) as f64
    }

    /// l (l + 1) / r².
    pub fn barrier(self, radius: f64) -> f64 {
        (self.momentum() * (self.momentum() + 1)) as f64 / (radius * radius)
    }

    /// Of its level number `index`, from 0. Such as `1p3/2`.
    pub fn orbital_name(self, index: usize) -> String {
        format!("{}{}{}/2", index + 1, char::from(b"spdfghijk"[self.momentum()]), self.capacity() - 1.0)
    }
}

/// For each l, a row for each function: its values at the points, and then its slopes.
pub struct Basis([Mat<f64>; MOMENTA]);

impl Basis {
    pub fn new(mass_number: u32) -> Self {
        /// The usual oscillator has this quantum over the cube root of the mass number. A shorter one converges faster.
        const QUANTUM: f64 = 41.0;
        const SHORTENING: f64 = 0.85;
        let length = SHORTENING * (2.0 * KINETIC * libm::cbrt(mass_number.into()) / QUANTUM).sqrt();
        Self(std::array::from_fn(|momentum| oscillator_functions(momentum as f64, length)))
    }

    pub fn of(&self, channel: Channel) -> &Mat<f64> {
        &self.0[channel.momentum()]
    }

    /// Column after column, as the shaders read it.
    pub fn entries(&self) -> impl Iterator<Item = &f64> {
        self.0.iter().flat_map(|table| (0..table.ncols()).flat_map(|column| table.col_as_slice(column)))
    }
}

fn oscillator_functions(momentum: f64, length: f64) -> Mat<f64> {
    let order = momentum + 0.5;
    let norm = |n: f64| (2.0 * libm::tgamma(n + 1.0) / (length.powi(3) * libm::tgamma(n + order + 1.0))).sqrt();
    let norms: [f64; SIDE] = std::array::from_fn(|n| norm(n as f64));
    let mut table = Mat::zeros(SIDE, 2 * POINTS);
    for point in 0..POINTS {
        let radius = radius_of(point);
        let x = (radius / length).powi(2);
        let envelope = libm::pow(x, momentum / 2.0) * libm::exp(-x / 2.0);
        // Laguerre's polynomials of degrees n - 1 and n.
        let (mut before, mut current) = (0.0, 1.0);
        for (row, norm) in norms.iter().enumerate() {
            let n = row as f64;
            let x_times_slope = n * current - (n + order) * before;
            table[(row, point)] = norm * envelope * current;
            table[(row, POINTS + point)] = norm * envelope * ((momentum - x) * current + 2.0 * x_times_slope) / radius;
            (before, current) = (current, ((2.0 * n + 1.0 + order - x) * current - (n + order) * before) / (n + 1.0));
        }
    }
    table
}
