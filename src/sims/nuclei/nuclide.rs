//! Which nuclei there are, and what has been measured of them.

use std::sync::LazyLock;

use glam::DVec3;
use serde::Deserialize;

// The indices of the two species of nucleon, in every array that has an entry for each.
pub const NEUTRONS: usize = 0;
pub const PROTONS: usize = 1;
pub const SPECIES_COUNT: usize = 2;
/// What the panels call each species.
pub const SPECIES_NAMES: [&str; SPECIES_COUNT] = ["Neutrons", "Protons"];
/// What exported tables call each species.
pub const SPECIES_LETTERS: [&str; SPECIES_COUNT] = ["n", "p"];

/// The numbers of neutrons or protons that close a shell.
pub const MAGIC_NUMBERS: [u32; 7] = [2, 8, 20, 28, 50, 82, 126];
/// The number of even-even nuclei whose masses AME2020 gives as measured.
pub const MEASURED_COUNT: usize = 627;
/// hbar squared over twice a nucleon's mass, in MeV fm².
pub const HBAR_SQUARED_OVER_2M: f64 = 20.73553;
/// The pairing gap is this many MeV over the square root of the mass number.
const GAP_SCALE: f64 = 12.0;

/// The symbols of the elements, by atomic number from 1.
const SYMBOLS: &str = "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br \
    Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W \
    Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm Md No Lr Rf Db Sg Bh Hs Mt Ds Rg Cn \
    Nh Fl Mc Lv Ts Og";

/// A row of the table of measured masses.
#[derive(Deserialize)]
struct Measurement {
    protons: u32,
    neutrons: u32,
    #[cfg_attr(not(test), expect(dead_code, reason = "only a test compares it with `SYMBOLS`"))]
    symbol: String,
    /// In MeV.
    binding: f64,
}

static MEASURED: LazyLock<Vec<Measurement>> = LazyLock::new(|| {
    let table = include_bytes!("../../../assets/nuclei/ame2020_even_even.csv").as_slice();
    let records = csv::ReaderBuilder::new().comment(Some(b'#')).from_reader(table).into_records();
    // Columns are read by position. A row that does not parse is left out, which a test would notice.
    records.flatten().flat_map(|record| record.deserialize(None)).collect()
});

#[derive(Clone, Debug)]
pub struct Nuclide {
    /// The numbers of neutrons and of protons.
    pub counts: [u32; SPECIES_COUNT],
    /// The mass number and the symbol, such as `208Pb`.
    pub name: String,
    /// In MeV, or NaN if it has not been measured.
    pub measured_binding: f64,
}

impl Nuclide {
    pub fn new(protons: u32, neutrons: u32) -> Self {
        let symbol = match SYMBOLS.split(' ').nth(protons as usize - 1) {
            Some(symbol) => symbol.to_owned(),
            None => format!("[{protons}]"),
        };
        let row = MEASURED.iter().find(|row| row.protons == protons && row.neutrons == neutrons);
        Self {
            counts: [neutrons, protons],
            name: format!("{}{symbol}", protons + neutrons),
            measured_binding: row.map_or(f64::NAN, |row| row.binding),
        }
    }

    pub fn mass_number(&self) -> u32 {
        self.counts[NEUTRONS] + self.counts[PROTONS]
    }

    /// Where exports put the nucleus as an element of a chart: at (N, Z, 0).
    pub fn place_in_chart(&self) -> DVec3 {
        DVec3::new(self.counts[NEUTRONS].into(), self.counts[PROTONS].into(), 0.0)
    }

    /// The radius in fm beyond which the density of a sphere is negligible.
    pub fn outer_radius(&self) -> f64 {
        self.rough_radius() + 3.0
    }

    /// The radius in fm at which the density has fallen to about half.
    pub fn rough_radius(&self) -> f64 {
        const NUCLEON_RADIUS: f64 = 1.12;
        NUCLEON_RADIUS * libm::cbrt(self.mass_number().into())
    }

    /// [`HBAR_SQUARED_OVER_2M`], corrected for the motion of the centre of mass.
    pub fn kinetic_coefficient(&self) -> f64 {
        HBAR_SQUARED_OVER_2M * (1.0 - 1.0 / f64::from(self.mass_number()))
    }

    /// The pairing gap in MeV that nuclei of this mass have on average.
    pub fn average_gap(&self) -> f64 {
        GAP_SCALE / f64::from(self.mass_number()).sqrt()
    }

    /// One species' pairing gap in MeV as a sphere, which is zero for a magic number.
    pub fn pairing_gap(&self, species: usize) -> f64 {
        if MAGIC_NUMBERS.contains(&self.counts[species]) { 0.0 } else { self.average_gap() }
    }
}

/// `count` of the measured nuclei: an evenly spaced selection, or all of them, repeated if more are asked for.
pub fn measured_nuclides(count: usize) -> Vec<Nuclide> {
    let distinct = count.min(MEASURED_COUNT);
    let row = |index: usize| &MEASURED[(2 * (index % distinct) + 1) * MEASURED_COUNT / (2 * distinct)];
    (0..count).map(row).map(|row| Nuclide::new(row.protons, row.neutrons)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_whole_chart_is_the_table_and_has_its_symbols() {
        assert_eq!(MEASURED.len(), MEASURED_COUNT);
        for (nuclide, Measurement { protons, neutrons, symbol, binding }) in
            measured_nuclides(MEASURED_COUNT).iter().zip(&*MEASURED)
        {
            assert_eq!(
                (&nuclide.name, nuclide.measured_binding),
                (&format!("{}{symbol}", protons + neutrons), *binding)
            );
        }
        assert_eq!([Nuclide::new(118, 176).name, Nuclide::new(120, 184).name], ["294Og", "304[120]"]);
    }
}
