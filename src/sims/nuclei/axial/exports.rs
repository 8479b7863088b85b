//! The tables that an export writes.

use super::deformed::Deformed;
use super::deformed_set::DeformedSet;
use super::levels::Level;
use super::picture::Shown;
use super::schedule::starting_shapes;
use super::state::DeformedState;
use crate::model::{Column, Params, State, Table};
use crate::sims::nuclei::diagnosis::ReportedStatus;
use crate::sims::nuclei::nuclide::{NEUTRONS, PROTONS, SPECIES_LETTERS};
use crate::sims::nuclei::summary;

impl DeformedSet {
    pub fn nuclei_table<'a>(&'a self, state: &'a State) -> Table<'a> {
        Table::new("nuclei.csv", self.nuclides.len(), move |rows| {
            let nuclei: Vec<Deformed> = rows.map(|nucleus| self.lowest(nucleus, state).reported()).collect();
            let mut columns = summary::columns(&Vec::from_iter(nuclei.iter().map(|nucleus| nucleus.solved)));
            for (index, (name, unit, _)) in self.lowest(0, state).figures().into_iter().enumerate() {
                columns.push(Column::new(name, unit, nuclei.iter().map(|nucleus| nucleus.figures()[index].2)));
            }
            columns
        })
    }

    /// A row for each starting shape of each nucleus.
    pub fn shapes_table<'a>(&'a self, state: &State, params: &Params) -> Table<'a> {
        let starts = starting_shapes(params);
        let outcomes = DeformedState::of(state).outcomes();
        Table::new("shapes.csv", outcomes.len(), move |rows| {
            let of_solve = |solve: usize| self.deformed(solve / starts.len(), outcomes[solve]).reported();
            let solves: Vec<Deformed> = rows.clone().map(of_solve).collect();
            let solved = || solves.iter().map(|solve| solve.solved);
            vec![
                Column::new("nucleus", "", solved().map(|solved| solved.nuclide.name.clone())),
                Column::new("start_beta", "", rows.map(|solve| starts[solve % starts.len()])),
                Column::new("status", "", solved().map(|solved| ReportedStatus::of(&solved.outcome).name().to_owned())),
                Column::new("iterations", "", solved().map(|solved| solved.outcome.iterations as usize)),
                Column::new("binding_mev", "MeV", solved().map(|solved| solved.if_known(solved.outcome.binding()))),
                Column::new("beta2", "", solves.iter().map(|solve| solve.solved.if_known(solve.outcome.deformation))),
            ]
        })
    }

    /// The densities on the solver's own grid, whose volumes integrate them exactly.
    pub fn densities_table(&self, shown: Shown) -> Table<'_> {
        let Shown { densities, lengths, .. } = shown;
        Table::new("densities.csv", self.basis.grid.rings.len(), move |rows| {
            let rings = || self.basis.grid.rings[rows.clone()].iter();
            let of = |species| densities.of(species)[rows.clone()].iter().map(|site| site.density);
            vec![
                Column::new("z_fm", "fm", rings().map(|ring| lengths.along * ring.squares.x.sqrt())),
                Column::new("r_fm", "fm", rings().map(|ring| lengths.across * ring.squares.y.sqrt())),
                Column::new("volume_fm3", "fm³", rings().map(|ring| lengths.volume() * ring.volume)),
                Column::new("neutron_density", "per fm³", of(NEUTRONS)),
                Column::new("proton_density", "per fm³", of(PROTONS)),
            ]
        })
    }
}

pub fn levels_table(levels: Vec<Level>) -> Table<'static> {
    Table::new("levels.csv", levels.len(), move |range| {
        let levels = &levels[range];
        vec![
            Column::new("species", "", levels.iter().map(|level| SPECIES_LETTERS[level.species].to_owned())),
            Column::new("orbital", "", levels.iter().map(|level| level.name.clone())),
            Column::new("omega", "", levels.iter().map(|level| level.twice_omega as f64 / 2.0)),
            Column::new("parity", "", levels.iter().map(|level| if level.is_even { 1.0 } else { -1f64 })),
            Column::new("energy_mev", "MeV", levels.iter().map(|level| level.energy)),
            Column::new("occupation", "", levels.iter().map(|level| level.occupation)),
        ]
    })
}
