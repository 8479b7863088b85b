//! Giving each role its column: the one that the user chose, or else the only one that its name suggests.

use std::path::Path;

use anyhow::{Error, Result};

use super::names::{normalised_name, split_words};
use super::rows::Table;
use crate::columns::{ChoiceNeeded, ColumnReport, Mapping, Role};
use crate::formats::tokens::quoted;

/// Assigns a table's columns to roles.
/// A role keeps the first column that it gets, so callers try their best rule first.
pub struct Mapper<'a> {
    pub table: &'a Table<'a>,
    mapping: &'a Mapping,
    pub report: ColumnReport,
}

impl<'a> Mapper<'a> {
    /// Assigns the columns that the user has chosen. The other `roles` have none yet.
    pub fn new(table: &'a Table, roles: &[Role], mapping: &'a Mapping) -> Result<Self> {
        let label = |column: usize| match table.header.get(column).filter(|name| !name.is_empty()) {
            Some(name) => name.to_string(),
            None => format!("column {}", column + 1),
        };
        let report = ColumnReport {
            file: Path::new(table.name).file_name().unwrap_or_default().to_string_lossy().into_owned(),
            columns: (0..table.width).map(label).collect(),
            roles: roles.iter().map(|&role| (role, None)).collect(),
        };

        let mut mapper = Self { table, mapping, report };
        for &role in roles {
            if let Some(choice) = mapping.choice(role).filter(|choice| !choice.eq_ignore_ascii_case(Mapping::NONE)) {
                let column = mapper.chosen_column(role, choice)?;
                mapper.assign(role, column);
            }
        }
        Ok(mapper)
    }

    /// Whether the table is to be read as scenes of format 1 read it.
    pub fn is_as_stored(&self) -> bool {
        self.mapping.is_as_stored
    }

    /// The column that the user's `choice` means: by its exact name, its name in any case, or its number from 1.
    fn chosen_column(&self, role: Role, choice: &str) -> Result<usize> {
        let names = &self.report.columns;
        let mut matches: Vec<usize> = (0..names.len()).filter(|&column| names[column] == choice).collect();
        if matches.is_empty() {
            matches = (0..names.len()).filter(|&column| names[column].eq_ignore_ascii_case(choice)).collect();
        }
        let by_number = choice.parse::<usize>().ok().filter(|number| (1..=names.len()).contains(number));

        let key = role.key;
        let choice = quoted(choice);
        let column = match (&matches[..], by_number) {
            (&[column], _) => column,
            ([], Some(number)) => number - 1,
            ([], None) => {
                let known = self.quoted_names(0..names.len());
                return Err(self.choice_error(&format!("has no column {choice} for {key}; it has {known}")));
            }
            _ => return Err(self.choice_error(&format!("has two columns named {choice}; give {key} its number"))),
        };
        if self.report.is_taken(column) {
            return Err(self.choice_error(&format!("has its column {choice} chosen twice; choose another {key}")));
        }
        Ok(column)
    }

    fn assign(&mut self, role: Role, column: usize) {
        for (_, taken) in self.report.roles.iter_mut().filter(|(known, _)| *known == role) {
            *taken = Some(column);
        }
    }

    pub fn column(&self, role: Role) -> Option<usize> {
        self.report.roles.iter().find(|(known, _)| *known == role).and_then(|(_, column)| *column)
    }

    /// Whether `role` is one of this table's, and neither the user nor an earlier rule has settled it.
    pub fn is_unassigned(&self, role: Role) -> bool {
        self.report.roles.iter().any(|(known, _)| *known == role)
            && self.mapping.choice(role).is_none()
            && self.column(role).is_none()
    }

    /// The columns that no role has.
    pub fn unused_columns(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.table.width).filter(|&column| !self.report.is_taken(column))
    }

    /// A column's name in the header, or nothing if it has none.
    pub fn name(&self, column: usize) -> &str {
        self.table.header.get(column).map_or("", |name| name)
    }

    /// Whether any of `words`, which are in lower case, is a word of the column's name.
    pub fn has_word(&self, column: usize, words: &[&str]) -> bool {
        split_words(self.name(column)).iter().any(|word| words.contains(&word.as_str()))
    }

    /// Gives `role`, if it is unassigned, the one unused column that `fits`. Several that fit are an error.
    pub fn assign_matching(&mut self, role: Role, fits: impl Fn(&Self, usize) -> bool) -> Result<()> {
        if !self.is_unassigned(role) {
            return Ok(());
        }
        match self.unused_columns().filter(|&column| fits(self, column)).collect::<Vec<_>>()[..] {
            [] => {}
            [column] => self.assign(role, column),
            [column, ..] if self.is_as_stored() => self.assign(role, column),
            ref several => {
                let names = self.quoted_names(several.iter().copied());
                return Err(self.choice_error(&format!(
                    "has several columns that could be the {}: {names}; set {}",
                    role.name, role.key
                )));
            }
        }
        Ok(())
    }

    /// Gives `role`, if it is unassigned, the unused column whose normalised name comes earliest in `names`.
    pub fn assign_by_name(&mut self, role: Role, names: &[&str]) -> Result<()> {
        names.iter().try_for_each(|name| {
            self.assign_matching(role, |mapper, column| normalised_name(mapper.name(column)) == *name)
        })
    }

    /// Gives each unassigned one of `roles` the next of `columns`.
    pub fn assign_in_order(&mut self, roles: &[Role], columns: &[usize]) {
        let unassigned: Vec<Role> = roles.iter().copied().filter(|role| self.is_unassigned(*role)).collect();
        for (role, &column) in unassigned.into_iter().zip(columns) {
            self.assign(role, column);
        }
    }

    /// The column of a role that must have one.
    pub fn require(&self, role: Role) -> Result<usize> {
        self.column(role).ok_or_else(|| {
            let known = self.quoted_names(0..self.table.width);
            self.choice_error(&format!(
                "has no column named {} among {known}; rename one, or set {}",
                role.name, role.key
            ))
        })
    }

    /// The names of `columns` as a list for a message.
    pub fn quoted_names(&self, columns: impl Iterator<Item = usize>) -> String {
        const MAX_LISTED: usize = 20;
        Vec::from_iter(columns.take(MAX_LISTED).map(|column| quoted(&self.report.columns[column]))).join(", ")
    }

    /// An error that the window answers by letting the user choose. The `problem` follows the file's name.
    pub fn choice_error(&self, problem: &str) -> Error {
        ChoiceNeeded { message: format!("{} {problem}", self.table.name), report: self.report.clone() }.into()
    }
}
