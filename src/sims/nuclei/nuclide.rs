//! Which nuclei there are, and what has been measured of them.

use std::sync::LazyLock;

use super::basis::{NEUTRONS, PROTONS, SPECIES};

pub const MAGIC_NUMBERS: [u32; 7] = [2, 8, 20, 28, 50, 82, 126];
pub const MEASURED_COUNT: usize = 627;
/// hbar squared over twice a nucleon's mass, in MeV fm².
pub const KINETIC: f64 = 20.73553;
/// The pairing gap times the root of the mass number.
const GAP: f64 = 12.0;

const SYMBOLS: &str = "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br \
    Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W \
    Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm Md No Lr Rf Db Sg Bh Hs Mt Ds Rg Cn \
    Nh Fl Mc Lv Ts Og";

/// Protons, neutrons, the element's symbol and the binding energy.
type Measurement = (u32, u32, String, f64);

static MEASURED: LazyLock<Vec<Measurement>> = LazyLock::new(|| {
    let table = include_bytes!("../../../assets/nuclei/ame2020_even_even.csv").as_slice();
    let rows = csv::ReaderBuilder::new().comment(Some(b'#')).from_reader(table).into_deserialize();
    // A test counts the rows.
    rows.flatten().collect()
});

#[derive(Clone, Debug)]
pub struct Nuclide {
    pub counts: [u32; SPECIES],
    /// Such as `208Pb`.
    pub name: String,
    /// The binding energy, or NaN.
    pub measured: f64,
}

impl Nuclide {
    pub fn new(protons: u32, neutrons: u32) -> Self {
        let symbol = SYMBOLS.split(' ').nth(protons as usize - 1);
        let symbol = symbol.map_or_else(|| format!("[{protons}]"), str::to_owned);
        let row = MEASURED.iter().find(|row| (row.0, row.1) == (protons, neutrons));
        Self {
            counts: [neutrons, protons],
            name: format!("{}{symbol}", protons + neutrons),
            measured: row.map_or(f64::NAN, |row| row.3),
        }
    }

    pub fn mass_number(&self) -> u32 {
        self.counts[NEUTRONS] + self.counts[PROTONS]
    }

    /// Where the density has fallen to about half.
    pub fn rough_radius(&self) -> f64 {
        const NUCLEON_RADIUS: f64 = 1.12;
        NUCLEON_RADIUS * libm::cbrt(self.mass_number().into())
    }

    /// [`KINETIC`], less the motion of the centre of mass.
    pub fn kinetic(&self) -> f64 {
        KINETIC * (1.0 - 1.0 / f64::from(self.mass_number()))
    }

    /// Zero for a magic number.
    pub fn gap(&self, species: usize) -> f64 {
        if MAGIC_NUMBERS.contains(&self.counts[species]) { 0.0 } else { GAP / f64::from(self.mass_number()).sqrt() }
    }
}

/// So many of the measured nuclei: an even selection, or all of them and then all over again.
pub fn spread(count: usize) -> Vec<Nuclide> {
    let distinct = count.min(MEASURED_COUNT);
    let row = |index: usize| &MEASURED[(2 * (index % distinct) + 1) * MEASURED_COUNT / (2 * distinct)];
    (0..count).map(row).map(|row| Nuclide::new(row.0, row.1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_whole_chart_is_the_table_and_has_its_symbols() {
        assert_eq!(MEASURED.len(), MEASURED_COUNT);
        for (nuclide, (protons, neutrons, symbol, binding)) in spread(MEASURED_COUNT).iter().zip(&*MEASURED) {
            assert_eq!((&nuclide.name, nuclide.measured), (&format!("{}{symbol}", protons + neutrons), *binding));
        }
        assert_eq!([Nuclide::new(118, 176).name, Nuclide::new(120, 184).name], ["294Og", "304[120]"]);
    }
}
