//! What the window remembers from one start to the next.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use super::scenes::read_toml;
use super::write_whole;
use crate::model::check_format;
use crate::model::{Appearance, set_threshold};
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

impl Settings {
    pub fn usual_path() -> Option<PathBuf> {
        let chosen = std::env::var_os("TANDEM_CONFIG_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let usual = || Some(directories::ProjectDirs::from("", "", "tandem")?.config_dir().to_owned());
        Some(chosen.or_else(usual)?.join("settings.toml"))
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

    pub fn save(&self, path: &Path) -> Result<()> {
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder).with_context(|| format!("cannot create the folder {}", folder.display()))?;
        write_whole(path, |out| {
            Ok(out.write_all(toml::to_string(&Self { format: FORMAT, ..self.clone() })?.as_bytes())?)
        })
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
        let (settings, file) =
            (Settings::parse(KEPT, Path::new("s.toml")).unwrap(), tempfile::NamedTempFile::new().unwrap());
        assert_eq!(
            (settings.thresholds().unwrap()[Rule::GpuMinRows], settings.window.unwrap().size),
            (4096.0, [1000, 640])
        );
        assert!(settings.panels.is_light && settings.recent_files == [PathBuf::from("bracket.obj")]);
        settings.save(file.path()).unwrap();
        assert_eq!(Settings::load(file.path()).unwrap(), settings);
        assert!(
            Settings::parse("format = 2", Path::new("s.toml"))
                .unwrap_err()
                .to_string()
                .starts_with("s.toml has settings format 2")
        );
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
