//! Setting any value of a scene's `[layout]` by its path, such as `obstacles.pier.position.x`.
//!
//! An entry of a list goes by its `name`, or by its number from 1. A vector's parts are also `x`, `y` and `z`. The last
//! key of a path may be new to its table. A path may start with `layout.`, which a new key at the top level needs.

use anyhow::Result;
use toml::{Table, Value};

use super::error::{unknown_name, usage};
use super::layout::LayoutTable;
use super::layout_params::entry_name;
use super::numbers::parse_number;
use super::scene::Scene;

const PREFIX: &str = "layout.";
const AXES: [&str; 3] = ["x", "y", "z"];

/// The value that `text` stands for, in a place that now holds `old`. Words need no quotes.
fn parse_value(text: &str, old: Option<&Value>) -> Value {
    let text = text.trim();
    match (text.parse::<Value>(), old) {
        (Ok(quoted @ Value::String(_)), _) => quoted,
        (_, Some(Value::String(_))) => text.into(),
        (Ok(value), _) => value,
        (Err(_), _) => parse_number(text).map_or_else(|_| text.into(), Value::Float),
    }
}

fn set_in_table(table: &mut Table, path: &str, text: &str) -> Result<()> {
    let Some((key, rest)) = path.split_once('.') else {
        table.insert(path.to_owned(), parse_value(text, table.get(path)));
        return Ok(());
    };
    let keys: Vec<String> = table.keys().cloned().collect();
    let inner = table.get_mut(key).ok_or_else(|| unknown_name("key", key, &keys))?;
    set_in_value(inner, rest, text)
}

fn set_in_list(entries: &mut [Value], path: &str, text: &str) -> Result<()> {
    let is_vector = entries.len() == AXES.len() && entries.iter().all(|entry| !entry.is_table());
    let name_of = |index: usize| if is_vector { AXES[index].to_owned() } else { entry_name(&entries[index], index) };
    let names: Vec<String> = (0..entries.len()).map(name_of).collect();
    let numbers = (1..=entries.len()).map(|number| number.to_string());

    for (index, name) in names.iter().cloned().enumerate().chain(numbers.enumerate()) {
        let Some(rest) = path.strip_prefix(&name) else { continue };
        if rest.is_empty() {
            entries[index] = parse_value(text, Some(&entries[index]));
            return Ok(());
        }
        if let Some(rest) = rest.strip_prefix('.') {
            return set_in_value(&mut entries[index], rest, text);
        }
    }
    Err(unknown_name("entry", path.split('.').next().unwrap_or(path), &names))
}

fn set_in_value(value: &mut Value, path: &str, text: &str) -> Result<()> {
    match value {
        Value::Table(table) => set_in_table(table, path, text),
        Value::Array(entries) => set_in_list(entries, path, text),
        single => Err(usage(format!("{single} is one value, and has no part \"{path}\""))),
    }
}

impl Scene {
    /// Whether `key` starts as a path into this scene's layout does.
    pub(super) fn layout_has_path(&self, key: &str) -> bool {
        let first_key = key.split('.').next().unwrap_or(key);
        self.simulation.info().takes_layout && (key.starts_with(PREFIX) || self.layout.contains_key(first_key))
    }

    /// Sets the value at `path` in the layout. Only building the scene checks that value.
    pub(super) fn set_in_layout(&mut self, path: &str, text: &str) -> Result<()> {
        let old = self.layout_table();
        let mut table = old.0.clone();
        set_in_table(&mut table, path.strip_prefix(PREFIX).unwrap_or(path), text)
            .map_err(|error| usage(format!("{path}: {error}")))?;

        let layout = LayoutTable::from_table(table);
        if layout != old {
            let follows_layout = self.simulation.size_of_layout(self) == Some(self.size);
            self.set_layout(layout);
            if follows_layout {
                self.take_size_of_layout();
            }
        }
        Ok(())
    }

    /// Takes the size that the layout implies, if it implies one.
    pub fn take_size_of_layout(&mut self) {
        let implied_size = self.simulation.size_of_layout(self).unwrap_or(self.size);
        self.size = implied_size.max(self.simulation.info().min_size);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const LAYOUT: &str = "waves = { height = 0.1 }\nsilenced = ['7']\n\
        obstacles = [{ name = 'a.b', position = [1, 2, 3] }, { name = 'a', size = 1 }, { shape = 'box' }]";

    fn edited(path: &str, text: &str) -> Result<Table> {
        let mut table: Table = LAYOUT.parse()?;
        set_in_table(&mut table, path, text)?;
        Ok(table)
    }

    #[test]
    fn a_path_changes_its_own_value_and_nothing_else() {
        for (path, text, old, new) in [
            ("waves.height", "0.25", "0.1", "0.25"),
            ("waves.period", "2k", "0.1", "0.1, period = 2000.0"),
            ("silenced.1", "12", "'7'", "'12'"),
            ("obstacles.a.b.position.y", "-4", "1, 2, 3", "1, -4, 3"),
            ("obstacles.1.position.3", "9", "1, 2, 3", "1, 2, 9"),
            ("obstacles.a.size", "[1, 2, 4]", "size = 1", "size = [1, 2, 4]"),
            ("obstacles.3.shape", "sphere", "'box'", "'sphere'"),
        ] {
            assert_eq!(edited(path, text).unwrap(), LAYOUT.replace(old, new).parse().unwrap(), "{path}");
        }
    }

    #[test]
    fn a_path_that_leads_nowhere_says_what_there_is() {
        for (path, message) in [
            ("wave.height", "Did you mean \"waves\"?"),
            ("obstacles.c.size", "The choices are: a.b, a, 3"),
            ("obstacles.1.position.w", "The choices are: x, y, z"),
            ("obstacles.a.size.x", "1 is one value"),
        ] {
            let error = edited(path, "1").unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_path_and_text_are_refused_or_give_a_layout_that_can_be_stored(
            path in "(obstacles|waves|silenced|)(\\.(a|b|x|1|0|size|position|)){0,4}",
            text in "[-0-9a-z.,='\\[\\]{} ]{0,8}",
        ) {
            if let Ok(table) = edited(&path, &text) {
                prop_assert_eq!(table.to_string().parse::<Table>().unwrap().to_string(), table.to_string());
            }
        }
    }
}
