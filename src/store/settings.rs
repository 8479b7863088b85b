//! What the window remembers from one start to the next.
//!
//! Several windows may be open at once, so saving is a three-way merge: only the keys that this window has changed are
//! written over what the file holds by then.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use super::atomic::write_atomically;
use super::lock::FolderLock;
use super::paths::create_folder;
use super::toml_file::read_toml;
use crate::model::{Appearance, check_format, config_folder, set_threshold};
use crate::select::{Rule, Thresholds};

const FORMAT: u32 = 1;
const MAX_RECENT_FILES: usize = 8;

/// Where the window was, in logical pixels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub size: [u32; 2],
    /// `None` on Wayland, which does not report a window's position.
    pub position: Option<[i32; 2]>,
    pub is_maximised: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    format: u32,
    /// Recently opened files, the latest first.
    pub recent_files: Vec<PathBuf>,
    pub window: Option<Placement>,
    pub panels: Appearance,
    /// The thresholds that differ from their defaults, by key.
    rules: BTreeMap<String, f64>,
}

/// Only the format, which is read first so that a newer file is not reported as damaged.
#[derive(Deserialize)]
struct FormatOnly {
    format: u32,
}

/// Makes the same removals and changes in `table` that turned `before` into `after`, also within nested tables.
fn apply_changes(table: &mut toml::Table, before: &toml::Table, after: &toml::Table) {
    table.retain(|key, _| after.contains_key(key) || !before.contains_key(key));

    for (key, value) in after {
        if before.get(key) == Some(value) {
            continue;
        }
        match (table.get_mut(key), before.get(key), value) {
            (Some(toml::Value::Table(inner)), Some(toml::Value::Table(old)), toml::Value::Table(new)) => {
                apply_changes(inner, old, new);
            }
            _ => {
                table.insert(key.clone(), value.clone());
            }
        }
    }
}

/// The files that have been put at the head of a list of recent ones, to turn `before` into `after`.
fn newly_added<'a>(before: &[PathBuf], after: &'a [PathBuf]) -> &'a [PathBuf] {
    // Find the shortest head for which the rest of `after` is what remains of `before`.
    for count in 0..after.len() {
        let (added, rest) = after.split_at(count);
        let remaining = before.iter().filter(|file| !added.contains(file));
        if remaining.take(rest.len()).eq(rest) {
            return added;
        }
    }
    after
}

impl Settings {
    pub fn default_path() -> Option<PathBuf> {
        Some(config_folder()?.join("settings.toml"))
    }

    /// Reads the settings, or returns the defaults if there is no file yet.
    pub fn load(path: &Path) -> Result<Self> {
        if path.exists() { Self::parse(&read_toml(path)?, path) } else { Ok(Self::default()) }
    }

    fn parse(text: &str, path: &Path) -> Result<Self> {
        let name = path.display();
        let damaged = |cause: &str| anyhow!("{name} is damaged ({cause}); repair it or delete it");

        let FormatOnly { format } = toml::from_str(text).map_err(|error| damaged(error.message()))?;
        check_format(&name, "settings", format, FORMAT)?;

        let settings: Self = toml::from_str(text).map_err(|error| damaged(error.message()))?;
        settings.thresholds().map_err(|error| damaged(&error.to_string()))?;
        ensure!(
            settings.panels.picture_size.is_none_or(|size| !size.contains(&0)),
            damaged("picture_size has a side of 0")
        );
        Ok(settings)
    }

    /// Writes only what has changed since `before`, so that another window's changes to the file stay.
    pub fn save_changes(&self, before: &Self, path: &Path) -> Result<()> {
        let folder = path.parent().unwrap_or(path);
        create_folder(folder)?;
        let _lock = FolderLock::lock(folder);
        let on_disk = Self::load(path)?;

        let mut table = toml::Table::try_from(&on_disk)?;
        apply_changes(&mut table, &toml::Table::try_from(before)?, &toml::Table::try_from(self)?);
        let mut merged = Self { format: FORMAT, recent_files: on_disk.recent_files, ..table.try_into()? };
        for file in newly_added(&before.recent_files, &self.recent_files).iter().rev() {
            merged.move_to_front(file.clone());
        }

        write_atomically(path, |out| Ok(out.write_all(toml::to_string(&merged)?.as_bytes())?))
    }

    /// The default thresholds with the saved ones applied. Fails for an unknown key or an invalid value.
    pub fn thresholds(&self) -> Result<Thresholds> {
        let mut thresholds = Thresholds::default();
        for (key, value) in &self.rules {
            set_threshold(&mut thresholds, key, &value.to_string())?;
        }
        Ok(thresholds)
    }

    /// Records only the thresholds that differ between `before` and `after`, so that those which a flag or a scene
    /// file had set are not saved.
    pub fn edit_thresholds(&mut self, before: Thresholds, after: Thresholds) {
        for rule in Rule::ALL.into_iter().filter(|&rule| before[rule] != after[rule]) {
            let spec = rule.spec();
            if after[rule] == spec.default {
                self.rules.remove(spec.key);
            } else {
                self.rules.insert(spec.key.to_owned(), after[rule]);
            }
        }
    }

    /// Puts `path` first among the recent files, unless it has no extension or is not Unicode, which TOML cannot hold.
    pub fn add_recent_file(&mut self, path: &Path) {
        if let Ok(path) = std::path::absolute(path)
            && path.to_str().is_some()
            && path.extension().is_some()
        {
            self.move_to_front(path);
        }
    }

    fn move_to_front(&mut self, path: PathBuf) {
        self.recent_files.retain(|known| *known != path);
        self.recent_files.insert(0, path);
        self.recent_files.truncate(MAX_RECENT_FILES);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const FORMAT_1_SETTINGS: &str = include_str!("../../tests/data/formats/settings-1.toml");

    #[test]
    fn format_1_settings_load_completely_and_newer_ones_are_refused() {
        let settings = Settings::parse(FORMAT_1_SETTINGS, Path::new("s.toml")).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.toml");
        assert_eq!(
            (settings.thresholds().unwrap()[Rule::GpuMinRows], settings.window.unwrap().size),
            (4096.0, [1000, 640])
        );
        assert!(settings.panels.is_light && settings.recent_files == [PathBuf::from("bracket.obj")]);
        settings.save_changes(&Settings::default(), &path).unwrap();
        assert_eq!(Settings::load(&path).unwrap(), settings);
        assert!(
            Settings::parse("format = 2", Path::new("s.toml"))
                .unwrap_err()
                .to_string()
                .starts_with("s.toml has settings format 2")
        );
    }

    #[test]
    fn two_windows_keep_each_others_changes() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.toml");
        std::fs::write(&path, FORMAT_1_SETTINGS).unwrap();
        let start = Settings::load(&path).unwrap();
        let with_rule = |rule: Rule, value: f64| {
            let mut settings = start.clone();
            let mut thresholds = start.thresholds().unwrap();
            thresholds[rule] = value;
            settings.edit_thresholds(start.thresholds().unwrap(), thresholds);
            settings
        };

        let mut first = with_rule(Rule::GpuMinRows, Rule::GpuMinRows.spec().default);
        first.panels.is_light = false;
        first.add_recent_file(&folder.path().join("first.obj"));
        first.save_changes(&start, &path).unwrap();
        let mut second = with_rule(Rule::ParallelMinItems, 77.0);
        second.panels.plots_height = Some(333);
        second.add_recent_file(&folder.path().join("second.obj"));
        second.save_changes(&start, &path).unwrap();

        let both = Settings::load(&path).unwrap();
        assert_eq!((both.panels.is_light, both.panels.plots_height), (false, Some(333)));
        assert_eq!(Vec::from_iter(both.rules), [("parallel_min_items".to_owned(), 77.0)]);
        let names: Vec<_> = both.recent_files.iter().map(|file| file.file_name().unwrap()).collect();
        assert_eq!(names, ["second.obj", "first.obj", "bracket.obj"]);
    }

    #[test]
    fn the_released_settings_load_completely() {
        let text = include_str!("../../tests/data/released/settings.toml");
        let panels = Settings::parse(text, Path::new("s.toml")).unwrap().panels;
        assert_eq!((panels.is_light, panels.plots_height), (true, Some(184)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn mangled_settings_are_refused_by_name_or_usable(position: prop::sample::Index, typed in "[-0-9a-z.=\"\\[\\n ]{0,3}") {
            let mut text = FORMAT_1_SETTINGS.to_owned();
            let position = position.index(text.len());
            text.replace_range(position..=position, &typed);
            match Settings::parse(&text, Path::new("s.toml")) {
                Ok(settings) => prop_assert!(settings.thresholds().is_ok()),
                Err(error) => prop_assert!(error.to_string().starts_with("s.toml")),
            }
        }
    }
}
