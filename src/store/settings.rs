//! What the window remembers from one start to the next.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use super::atomic::create_folder;
use super::lock::FolderLock;
use super::scenes::read_toml;
use super::write_whole;
use crate::model::check_format;
use crate::model::{Appearance, config_folder, set_threshold};
use crate::select::{Rule, Thresholds};

const FORMAT: u32 = 1;
const MOST_RECENT_FILES: usize = 8;

/// Where the window was, in logical pixels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub size: [u32; 2],
    /// Wayland does not tell.
    pub position: Option<[i32; 2]>,
    pub is_maximised: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    format: u32,
    /// The latest first.
    pub recent_files: Vec<PathBuf>,
    pub window: Option<Placement>,
    pub panels: Appearance,
    /// Those that are not at their defaults.
    rules: BTreeMap<String, f64>,
}

#[derive(Deserialize)]
struct Version {
    format: u32,
}

/// Changes `table` in each key in which `after` differs from `before`.
fn apply_changes(table: &mut toml::Table, before: &toml::Table, after: &toml::Table) {
    table.retain(|key, _| after.contains_key(key) || !before.contains_key(key));
    for (key, value) in after.iter().filter(|(key, value)| before.get(*key) != Some(value)) {
        match (table.get_mut(key), before.get(key), value) {
            (Some(toml::Value::Table(inner)), Some(toml::Value::Table(old)), toml::Value::Table(new)) => {
                apply_changes(inner, old, new);
            }
            _ => drop(table.insert(key.clone(), value.clone())),
        }
    }
}

/// The files that have been put at the head of a list of recent ones, to turn `before` into `after`.
fn newly_noted<'a>(before: &[PathBuf], after: &'a [PathBuf]) -> &'a [PathBuf] {
    let explains_the_change = |count: &usize| {
        let (noted, rest) = after.split_at(*count);
        before.iter().filter(|file| !noted.contains(file)).take(rest.len()).eq(rest)
    };
    &after[..(0..after.len()).find(explains_the_change).unwrap_or(after.len())]
}

impl Settings {
    pub fn usual_path() -> Option<PathBuf> {
        Some(config_folder()?.join("settings.toml"))
    }

    /// The defaults if there is no file yet.
    pub fn load(path: &Path) -> Result<Self> {
        if path.exists() { Self::parse(&read_toml(path)?, path) } else { Ok(Self::default()) }
    }

    fn parse(text: &str, path: &Path) -> Result<Self> {
        let name = path.display();
        let damaged = |cause: &str| anyhow!("{name} is damaged ({cause}); mend it or delete it");
        let Version { format } = toml::from_str(text).map_err(|error| damaged(error.message()))?;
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
        let _lock = FolderLock::wait_for(folder);
        let on_disk = Self::load(path)?;

        let mut table = toml::Table::try_from(&on_disk)?;
        apply_changes(&mut table, &toml::Table::try_from(before)?, &toml::Table::try_from(self)?);
        let mut merged = Self { format: FORMAT, recent_files: on_disk.recent_files, ..table.try_into()? };
        for file in newly_noted(&before.recent_files, &self.recent_files).iter().rev() {
            merged.put_first(file.clone());
        }
        write_whole(path, |out| Ok(out.write_all(toml::to_string(&merged)?.as_bytes())?))
    }

    pub fn thresholds(&self) -> Result<Thresholds> {
        let mut thresholds = Thresholds::default();
        self.rules
            .iter()
            .try_for_each(|(key, value)| set_threshold(&mut thresholds, key, &value.to_string()).map(drop))?;
        Ok(thresholds)
    }

    /// Keeps what the user has just changed, but not what a flag or a scene file had set.
    pub fn edit_thresholds(&mut self, before: Thresholds, after: Thresholds) {
        for rule in Rule::ALL.into_iter().filter(|&rule| before[rule] != after[rule]) {
            let spec = rule.spec();
            self.rules.insert(spec.key.to_owned(), after[rule]);
            self.rules.retain(|key, value| key != spec.key || *value != spec.default);
        }
    }

    /// TOML cannot hold a name that is not Unicode.
    pub fn note_file(&mut self, path: &Path) {
        let Some(path) =
            std::path::absolute(path).ok().filter(|path| path.to_str().is_some() && path.extension().is_some())
        else {
            return;
        };
        self.put_first(path);
    }

    fn put_first(&mut self, path: PathBuf) {
        self.recent_files.retain(|known| *known != path);
        self.recent_files.insert(0, path);
        self.recent_files.truncate(MOST_RECENT_FILES);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const KEPT: &str = include_str!("../../tests/data/formats/settings-1.toml");

    #[test]
    fn the_kept_settings_open_whole_and_newer_ones_are_refused() {
        let settings = Settings::parse(KEPT, Path::new("s.toml")).unwrap();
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
        std::fs::write(&path, KEPT).unwrap();
        let start = Settings::load(&path).unwrap();
        let with_rule = |rule: Rule, value: f64| {
            let (mut settings, mut thresholds) = (start.clone(), start.thresholds().unwrap());
            thresholds[rule] = value;
            settings.edit_thresholds(start.thresholds().unwrap(), thresholds);
            settings
        };

        let mut first = with_rule(Rule::GpuMinRows, Rule::GpuMinRows.spec().default);
        first.panels.is_light = false;
        first.note_file(&folder.path().join("first.obj"));
        first.save_changes(&start, &path).unwrap();
        let mut second = with_rule(Rule::ParallelMinItems, 77.0);
        second.panels.plots_height = Some(333);
        second.note_file(&folder.path().join("second.obj"));
        second.save_changes(&start, &path).unwrap();

        let both = Settings::load(&path).unwrap();
        assert_eq!((both.panels.is_light, both.panels.plots_height), (false, Some(333)));
        assert_eq!(Vec::from_iter(both.rules), [("parallel_min_items".to_owned(), 77.0)]);
        let names: Vec<_> = both.recent_files.iter().map(|file| file.file_name().unwrap()).collect();
        assert_eq!(names, ["second.obj", "first.obj", "bracket.obj"]);
    }

    #[test]
    fn the_released_settings_open_whole() {
        let text = include_str!("../../tests/data/released/settings.toml");
        let panels = Settings::parse(text, Path::new("s.toml")).unwrap().panels;
        assert_eq!((panels.is_light, panels.plots_height), (true, Some(184)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn mangled_settings_are_refused_by_name_or_usable(place: prop::sample::Index, typed in "[-0-9a-z.=\"\\[\\n ]{0,3}") {
            let (mut text, place) = (KEPT.to_owned(), place.index(KEPT.len()));
            text.replace_range(place..=place, &typed);
            match Settings::parse(&text, Path::new("s.toml")) {
                Ok(settings) => prop_assert!(settings.thresholds().is_ok()),
                Err(error) => prop_assert!(error.to_string().starts_with("s.toml")),
            }
        }
    }
}
