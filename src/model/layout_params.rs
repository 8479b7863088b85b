//! Parameters whose values live in a scene's `[layout]`, such as a source's watts or a reaction's constants.
//!
//! Such a parameter's key is its path in the layout: `ambient`, `constants.r` or `sources.chip.watts`. An entry of a
//! list goes by its `name`, or else by its number from 1. The panel, `--set` and the timeline treat these like any other
//! parameter. A scene file stores their values in the layout alone.

use toml::Table;

use super::layout::LayoutTable;
use super::param_spec::{ParamKind, ParamSpec, Value, intern};
use super::params::Params;
use super::scene::Scene;

/// What an entry of a list is called in a key. `index` counts from 0.
pub(super) fn entry_name(entry: &toml::Value, index: usize) -> String {
    entry.get("name").and_then(toml::Value::as_str).map_or_else(|| (index + 1).to_string(), str::to_owned)
}

/// The table that holds the value of the parameter `key`, and the value's name in it.
fn holder<'a, 'b>(layout: &'a mut Table, key: &'b str) -> Option<(&'a mut Table, &'b str)> {
    let Some((outer, rest)) = key.split_once('.') else { return Some((layout, key)) };
    match layout.get_mut(outer)? {
        toml::Value::Table(table) => Some((table, rest)),
        toml::Value::Array(entries) => {
            let (wanted, name) = rest.rsplit_once('.')?;
            let index = (0..entries.len()).find(|&index| entry_name(&entries[index], index) == wanted)?;
            Some((entries[index].as_table_mut()?, name))
        }
        _ => None,
    }
}

impl ParamSpec {
    /// The number at the path `key` of a layout, which now holds `value`. Its slider runs from 0 to twice that.
    pub fn layout_number(key: String, label: String, value: f64) -> Self {
        let slider = if value == 0.0 { [-1.0, 1.0] } else { [value.min(0.0) * 2.0, value.max(0.0) * 2.0] };
        Self::new(intern(key), intern(label), ParamKind::Number { slider }, Value::Real(value))
    }

    /// The formula at the path `key` of a layout, which now holds `text`.
    pub fn layout_formula(key: String, label: String, text: &str) -> Self {
        Self::new(intern(key), intern(label), ParamKind::Formula, Value::Text(intern(text.trim().to_owned())))
    }
}

impl LayoutTable {
    /// The entries of the list `key`, each with what it is called in a parameter's key.
    pub fn entries(&self, key: &str) -> impl Iterator<Item = (String, &toml::Value)> {
        let entries = self.0.get(key).and_then(toml::Value::as_array).into_iter().flatten();
        entries.enumerate().map(|(index, entry)| (entry_name(entry, index), entry))
    }

    pub fn get(&self, key: &str) -> Option<&toml::Value> {
        self.0.get(key)
    }
}

impl Scene {
    /// Declares the parameters of the present layout, with the values that it holds.
    pub(super) fn declare_layout_params(&mut self) {
        let specs = self.simulation.layout_params(&LayoutTable(self.layout.clone()));
        self.params.redeclare(self.simulation.info().params.len(), specs);
    }

    /// The layout with the values that its parameters have in `params`.
    pub(super) fn layout_with(&self, params: &Params) -> Table {
        let mut layout = self.layout.clone();
        for (spec, value) in params.iter().skip(self.simulation.info().params.len()) {
            let Some((table, name)) = holder(&mut layout, spec.key) else { continue };
            let is_stored_as_number = matches!(value, Value::Real(_)) && table.contains_key(name);
            if value == spec.default && !is_stored_as_number {
                continue;
            }
            let stored = match value {
                Value::Real(number) if f64::from(number as i32) == number => toml::Value::Integer(number as i64),
                Value::Real(number) => toml::Value::Float(number),
                other => toml::Value::String(other.to_string()),
            };
            table.insert(name.to_owned(), stored);
        }
        layout
    }

    /// The layout with the values that it had before any change of the timeline.
    pub(super) fn layout_at_start(&self) -> Table {
        self.layout_with(&self.params_at_start())
    }

    /// The parameters as they were before any change of the timeline.
    pub fn params_at_start(&self) -> Params {
        self.rewound(0).params
    }
}
