//! Which column of a table serves for what: the user's choices, and what a reader made of them. Any layer may use this.

use serde_json::{Map, Value, json};

/// Something that a column can be for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Role {
    /// The parameter that chooses its column.
    pub key: &'static str,
    /// What reports and messages call the role.
    pub name: &'static str,
}

/// How the user wants a table read.
#[derive(Clone, Default)]
pub struct Mapping {
    /// The key and the value of each column parameter that is not `auto`.
    /// A value names a column, gives its number from 1, or is [`Self::NONE`].
    pub chosen: Vec<(&'static str, &'static str)>,
    /// Whether to know only the names that scenes of format 1 were read by, and to guess as those did.
    pub is_as_stored: bool,
}

impl Mapping {
    /// The choice that gives a role no column.
    pub const NONE: &str = "none";

    /// What the user has chosen for `role`, or `None` to leave it to the reader.
    pub fn choice(&self, role: Role) -> Option<&'static str> {
        self.chosen.iter().find(|(key, _)| *key == role.key).map(|(_, choice)| *choice)
    }
}

/// What a table's columns were taken for.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnReport {
    /// The file's name, without its folder.
    pub file: String,
    /// Each column's name, or its number where it has none.
    pub columns: Vec<String>,
    /// Each role, with the index of its column if it has one.
    pub roles: Vec<(Role, Option<usize>)>,
}

impl ColumnReport {
    /// The name of each role that has a column, with that column's name.
    fn assignments(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.roles.iter().filter_map(|(role, column)| Some((role.name, self.columns[(*column)?].as_str())))
    }

    /// Whether some role has this column.
    pub fn is_taken(&self, column: usize) -> bool {
        self.roles.iter().any(|(_, taken)| *taken == Some(column))
    }

    /// The indices of the columns that some role has.
    pub fn taken(&self) -> Vec<usize> {
        self.roles.iter().filter_map(|(_, column)| *column).collect()
    }

    /// The names of the columns that no role has.
    pub fn ignored(&self) -> Vec<&str> {
        (0..self.columns.len()).filter(|&column| !self.is_taken(column)).map(|column| &*self.columns[column]).collect()
    }

    /// The report in one line, such as `a.csv: took x from lon, y from lat; ignored when`.
    pub fn sentence(&self) -> String {
        const MAX_LISTED: usize = 12;
        let taken: Vec<String> = self.assignments().map(|(role, column)| format!("{role} from {column}")).collect();
        let mut ignored = self.ignored();
        if ignored.len() > MAX_LISTED {
            ignored.splice(MAX_LISTED.., ["and more"]);
        }
        let rest = if ignored.is_empty() { String::new() } else { format!("; ignored {}", ignored.join(", ")) };
        format!("{}: took {}{rest}", self.file, taken.join(", "))
    }

    /// The report as JSON, under the keys `columns` and `ignored_columns`, each after `prefix`.
    pub fn to_json(&self, prefix: &str) -> Map<String, Value> {
        let taken: Map<_, _> = self.assignments().map(|(role, column)| (role.to_owned(), json!(column))).collect();
        Map::from_iter([
            (format!("{prefix}columns"), taken.into()),
            (format!("{prefix}ignored_columns"), json!(self.ignored())),
        ])
    }
}

/// The error for a table that can be read once the user has made a choice.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ChoiceNeeded {
    pub message: String,
    /// The columns, and the roles that had been assigned when reading stopped.
    pub report: ColumnReport,
}
