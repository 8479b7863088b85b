//! Editing a scene's `[layout]` from the window: as text, and by adding entries. Only a simulation knows their meaning.

use std::path::Path;

use anyhow::{Result, anyhow};
use toml::{Table, Value};

use super::paths::visit_layout_files;
use super::scene::Scene;

/// The keys that say what an entry is, which are written first.
const LEADING_KEYS: [&str; 9] = ["name", "kind", "shape", "population", "neurons", "file", "face", "min", "max"];

/// A scene's `[layout]` table. The paths in it are absolute.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LayoutTable(pub(super) Table);

/// Something that the window offers to add to a layout.
#[derive(Clone)]
pub struct LayoutExample {
    pub label: &'static str,
    pub addition: LayoutTable,
}

impl LayoutTable {
    /// Reads the text of a `[layout]`, without that heading. Relative paths start from the working folder.
    pub fn parse(text: &str) -> Result<Self> {
        let table: Table = text.parse().map_err(|error: toml::de::Error| {
            let offset = error.span().map_or(0, |span| span.start);
            let line = 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
            anyhow!("line {line}: {}", error.message())
        })?;
        Ok(Self::from_table(table))
    }

    /// The layout that `table` holds. Relative paths start from the working folder.
    pub fn from_table(mut table: Table) -> Self {
        visit_layout_files(&mut table, &mut |file| {
            if let Ok(path) = std::path::absolute(Path::new(file)) {
                *file = path.to_string_lossy().into_owned();
            }
        });
        Self(table)
    }

    pub fn as_table(&self) -> &Table {
        &self.0
    }

    /// The text that [`Self::parse`] reads, with a line for each entry of a list.
    pub fn to_text(&self) -> String {
        let mut text = String::new();
        for (key, value) in &self.0 {
            let key = toml_edit::Key::new(key);
            match value.as_array().filter(|items| items.iter().any(Value::is_table)) {
                Some(items) => {
                    let lines: String = items.iter().map(|item| format!("    {},\n", inline(item))).collect();
                    text += &format!("{key} = [\n{lines}]\n");
                }
                None => text += &format!("{key} = {}\n", inline(value)),
            }
        }
        text
    }

    /// A layout whose list `key` has this one entry.
    pub fn with_entry(key: &str, entry: Value) -> Self {
        Self(Table::from_iter([(key.to_owned(), Value::Array(vec![entry]))]))
    }

    /// Removes the entry at `index` from the list `key`, and the list too if that was its last.
    pub fn remove(&mut self, key: &str, index: usize) {
        let Some(Value::Array(entries)) = self.0.get_mut(key) else { return };
        if index < entries.len() {
            entries.remove(index);
        }
        if entries.is_empty() {
            self.0.remove(key);
        }
    }

    /// Appends the entries of each list of `addition` to this layout's, and takes its other keys as they are.
    /// An entry with no name is left out if it is there already. A `name` that is taken gets a number.
    pub fn add(&mut self, addition: Self) {
        for (key, value) in addition.0 {
            match (self.0.get_mut(&key), value) {
                (Some(Value::Array(entries)), Value::Array(added)) => {
                    for mut entry in added {
                        rename_if_taken(&mut entry, entries);
                        if !entries.contains(&entry) {
                            entries.push(entry);
                        }
                    }
                }
                (_, value) => {
                    self.0.insert(key, value);
                }
            }
        }
    }
}

/// A value on one line, with a table's [`LEADING_KEYS`] first.
fn inline(value: &Value) -> String {
    let Some(table) = value.as_table() else { return value.to_string() };
    let mut pairs = Vec::from_iter(table);
    pairs.sort_by_key(|(key, _)| LEADING_KEYS.iter().position(|leading| leading == key).unwrap_or(LEADING_KEYS.len()));
    let pairs = pairs.into_iter().map(|(key, value)| format!("{} = {}", toml_edit::Key::new(key), inline(value)));
    format!("{{ {} }}", Vec::from_iter(pairs).join(", "))
}

fn rename_if_taken(entry: &mut Value, others: &[Value]) {
    let Some(Value::String(name)) = entry.get_mut("name") else { return };
    let is_free = |name: &String| others.iter().all(|other| other.get("name").and_then(Value::as_str) != Some(name));
    let numbered = (2..).map(|number| format!("{name}{number}"));
    if let Some(free) = std::iter::once(name.clone()).chain(numbered).find(is_free) {
        *name = free;
    }
}

impl Scene {
    /// The layout that starting over would run, with the user's latest values of its parameters.
    pub fn layout_table(&self) -> LayoutTable {
        let mut scene = self.clone();
        scene.start_over();
        LayoutTable(scene.layout_with(&scene.params))
    }

    /// Makes this the scene of a new run with `layout`.
    pub fn set_layout(&mut self, layout: LayoutTable) {
        self.start_over();
        self.layout = layout.0;
        self.declare_layout_params();
        self.timeline.drop_changes_outside(&self.params);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_of_a_layout_reads_back_the_same_with_a_line_for_each_entry() {
        let text = "'odd key' = [1, 2]\nwaves.height = 0.1\nprobes = [{ at = [1, 2.5], name = 'a\"b' }, { motion.period = 2 }]";
        let layout = LayoutTable::parse(text).unwrap();
        assert_eq!(LayoutTable::parse(&layout.to_text()).unwrap(), layout);
        assert!(layout.to_text().contains("probes = [\n    { name = "), "{}", layout.to_text());
        assert!(LayoutTable::parse("a = 1\nb = ").unwrap_err().to_string().starts_with("line 2: "));
    }

    #[test]
    fn an_added_entry_gets_a_free_name_and_one_with_no_name_is_not_repeated() {
        let addition = LayoutTable::parse("probes = [{ name = 'a' }]\nwater = [{ level = 1 }]").unwrap();
        let mut layout = LayoutTable::default();
        for _ in 0..3 {
            layout.add(addition.clone());
        }
        let expected = "probes = [{ name = 'a' }, { name = 'a2' }, { name = 'a3' }]\nwater = [{ level = 1 }]";
        assert_eq!(layout, LayoutTable::parse(expected).unwrap());
    }
}
