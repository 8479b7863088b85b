//! Giving each role its column: the one that the user chose, or else the only one that its name suggests.

use std::path::Path;

use anyhow::{Error, Result};

use super::{Table, plain_name, words_of};
use crate::columns::{ChoiceNeeded, ColumnReport, Mapping, Role};
use crate::formats::text::quoted;

pub struct Mapper<'a> {
    pub table: &'a Table<'a>,
    mapping: &'a Mapping,
    pub report: ColumnReport,
}

impl<'a> Mapper<'a> {
    /// Gives the `roles` that the user has chosen for their columns. The others have none yet.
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
                let column = mapper.column_called(role, choice)?;
                mapper.give(role, column);
            }
        }
        Ok(mapper)
    }

    pub fn is_as_stored(&self) -> bool {
        self.mapping.is_as_stored
    }

    fn column_called(&self, role: Role, choice: &str) -> Result<usize> {
        let columns = &self.report.columns;
        let called =
            |is_it: &dyn Fn(&str) -> bool| Vec::from_iter((0..columns.len()).filter(|&column| is_it(&columns[column])));
        let exact = called(&|name| name == choice);
        let named = if exact.is_empty() { called(&|name| name.eq_ignore_ascii_case(choice)) } else { exact };
        let by_number = choice.parse::<usize>().ok().filter(|number| (1..=columns.len()).contains(number));
        let column = match (&named[..], by_number) {
            (&[column], _) => column,
            ([], Some(number)) => number - 1,
            ([], None) => {
                let known = self.listed(0..columns.len());
                return Err(self.refuse(&format!("has no column {} for {}; it has {known}", quoted(choice), role.key)));
            }
            _ => {
                return Err(self.refuse(&format!(
                    "has two columns named {}; give {} its number",
                    quoted(choice),
                    role.key
                )));
            }
        };
        if self.report.is_taken(column) {
            return Err(self.refuse(&format!(
                "has its column {} chosen twice; choose another {}",
                quoted(choice),
                role.key
            )));
        }
        Ok(column)
    }

    fn give(&mut self, role: Role, column: usize) {
        for (_, taken) in self.report.roles.iter_mut().filter(|(known, _)| *known == role) {
            *taken = Some(column);
        }
    }

    pub fn column(&self, role: Role) -> Option<usize> {
        self.report.roles.iter().find(|(known, _)| *known == role).and_then(|(_, column)| *column)
    }

    /// Whether neither the user nor an earlier offer has settled `role`.
    pub fn is_open(&self, role: Role) -> bool {
        self.mapping.choice(role).is_none() && self.column(role).is_none()
    }

    /// The columns that no role has.
    pub fn free(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.table.width).filter(|&column| !self.report.is_taken(column))
    }

    pub fn name(&self, column: usize) -> &str {
        self.table.header.get(column).map_or("", |name| name)
    }

    pub fn has_word(&self, column: usize, words: &[&str]) -> bool {
        words_of(self.name(column)).iter().any(|word| words.contains(&word.as_str()))
    }

    /// Gives an open role the one free column that `fits`. Several are refused.
    pub fn offer(&mut self, role: Role, fits: impl Fn(&Self, usize) -> bool) -> Result<()> {
        if !self.is_open(role) {
            return Ok(());
        }
        match self.free().filter(|&column| fits(self, column)).collect::<Vec<_>>()[..] {
            [] => {}
            [column] => self.give(role, column),
            [column, ..] if self.is_as_stored() => self.give(role, column),
            ref several => {
                let names = self.listed(several.iter().copied());
                return Err(self.refuse(&format!(
                    "has several columns that could be the {}: {names}; set {}",
                    role.name, role.key
                )));
            }
        }
        Ok(())
    }

    /// Offers a role the columns with each of these plain names in turn.
    pub fn offer_named(&mut self, role: Role, names: &[&str]) -> Result<()> {
        names.iter().try_for_each(|name| self.offer(role, |mapper, column| plain_name(mapper.name(column)) == *name))
    }

    /// Gives each open one of `roles` the next of `columns`.
    pub fn offer_in_order(&mut self, roles: &[Role], columns: &[usize]) {
        let open: Vec<Role> = roles.iter().copied().filter(|role| self.is_open(*role)).collect();
        for (role, &column) in open.into_iter().zip(columns) {
            self.give(role, column);
        }
    }

    pub fn require(&self, role: Role) -> Result<usize> {
        self.column(role).ok_or_else(|| {
            let known = self.listed(0..self.table.width);
            self.refuse(&format!("has no column named {} among {known}; rename one, or set {}", role.name, role.key))
        })
    }

    pub fn listed(&self, columns: impl Iterator<Item = usize>) -> String {
        const MAX_LISTED: usize = 20;
        Vec::from_iter(columns.take(MAX_LISTED).map(|column| quoted(&self.report.columns[column]))).join(", ")
    }

    /// An error that the window answers by letting the user choose. The `problem` follows the file's name.
    pub fn refuse(&self, problem: &str) -> Error {
        ChoiceNeeded { message: format!("{} {problem}", self.table.name), report: self.report.clone() }.into()
    }
}
