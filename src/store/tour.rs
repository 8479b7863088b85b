//! Tours as TOML. A stop names a scene, and may then set any key of a scene file.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;

use super::atomic::write_atomically;
use super::paths::folder_of;
use super::scenes::find_scene;
use super::toml_file::{read_toml, write_toml};
use super::tour_cues::{CUE_KEYS, cue_to_table, from_table, read_cues};
pub use super::tour_editing::TourDocument;
use super::tour_header::TourHeader;
pub use super::tour_header::is_tour;
use crate::model::{Scene, Simulation, Tour, TourStop, check_format, check_memory};

pub(super) const FORMAT: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TourFile {
    /// Declared only so that the key is accepted. [`TourHeader`] reads it.
    #[serde(rename = "format")]
    _format: Option<u32>,
    #[serde(rename = "loop", default)]
    loops: bool,
    #[serde(default)]
    stop: Vec<toml::Spanned<toml::Table>>,
}

/// The keys of one `[[stop]]`.
#[derive(Deserialize)]
struct StopKeys {
    scene: Option<String>,
    #[serde(default)]
    caption: String,
    seconds: Option<f64>,
    /// The keys of the stop's cues, and those of a scene file.
    #[serde(flatten)]
    others: toml::Table,
}

/// Reads a tour and checks every stop, so that a mistake shows before the talk begins.
pub fn read(path: &Path, simulations: &[&'static dyn Simulation]) -> Result<Tour> {
    parse(&read_toml(path)?, path, simulations)
}

pub(super) fn parse(text: &str, path: &Path, simulations: &[&'static dyn Simulation]) -> Result<Tour> {
    let location = |offset: usize| format!("{}, line {}", path.display(), line_number(text, offset));
    let with_location = |error: toml::de::Error| {
        let offset = error.span().map_or(0, |span| span.start);
        anyhow!("{}: {}", location(offset), error.message())
    };

    let header: TourHeader = toml::from_str(text).map_err(with_location)?;
    ensure!(header.simulation.is_none(), "{} is a scene, not a tour; name it in a [[stop]]", path.display());
    check_format(path.display(), "tour", header.format.unwrap_or(FORMAT), FORMAT)
        .map_err(|error| anyhow!("{error}, or write format = {FORMAT} if you typed the tour yourself"))?;
    let file: TourFile = toml::from_str(text).map_err(with_location)?;
    ensure!(!file.stop.is_empty(), "{} has no [[stop]], so it is not a tour", path.display());

    let mut stops = Vec::new();
    for (index, keys) in file.stop.into_iter().enumerate() {
        let offset = keys.span().start;
        let stop = parse_stop(keys.into_inner(), path, simulations)
            .map_err(|error| anyhow!("{}, stop {}: {error:#}", location(offset), index + 1))?;
        stops.push(stop);
    }
    Ok(Tour { stops, loops: file.loops })
}

/// The line, counted from 1, that holds the byte at `offset`.
fn line_number(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}

fn parse_stop(keys: toml::Table, tour_path: &Path, simulations: &[&'static dyn Simulation]) -> Result<TourStop> {
    let keys: StopKeys = from_table(keys)?;
    let (cue_keys, scene_keys): (toml::Table, toml::Table) =
        keys.others.into_iter().partition(|(key, _)| CUE_KEYS.contains(&key.as_str()));
    let has_timed_cues = cue_keys.contains_key("cue");
    ensure!(
        keys.scene.is_some() || scene_keys.contains_key("simulation"),
        "it needs a scene, such as scene = \"heat\""
    );

    let base = match &keys.scene {
        Some(name) => Some(find_base_scene(name, tour_path, simulations)?),
        None => None,
    };
    let scene = Scene::from_keys(base.as_ref(), scene_keys, tour_path, simulations)?;
    if let Some(input) = &scene.input {
        ensure!(input.is_file(), "{}: file not found; check the path", input.display());
    }
    check_memory(&scene)?;

    let cues = read_cues(cue_keys, &scene)?;
    let last_cue = cues.last().filter(|_| has_timed_cues).map_or(0.0, |cue| cue.at);
    let seconds = keys.seconds.unwrap_or(TourStop::MAX_SECONDS.min(last_cue + TourStop::DEFAULT_SECONDS));
    let max_seconds = TourStop::MAX_SECONDS;
    ensure!(seconds > 0.0 && seconds <= max_seconds, "seconds must be above 0, and at most {max_seconds}");
    ensure!(last_cue < seconds, "a cue at {last_cue} s would never be seen, since the stop lasts {seconds} s");
    Ok(TourStop { scene, caption: keys.caption, seconds, cues })
}

/// The scene that a stop names: a file beside the tour if `name` has an extension, and otherwise a built-in scene.
fn find_base_scene(name: &str, tour_path: &Path, simulations: &[&'static dyn Simulation]) -> Result<Scene> {
    if Path::new(name).extension().is_some() {
        find_scene(&tour_path.parent().unwrap_or(tour_path).join(name), simulations)
    } else {
        Scene::built_in(name, simulations)
    }
}

/// Adds a stop to a tour's file, or starts the file, and returns the whole tour. The existing text stays as typed.
pub fn append(path: &Path, stop: &TourStop, simulations: &[&'static dyn Simulation]) -> Result<Tour> {
    let keys = stop_to_table(stop, None, path, simulations)?;
    let addition = toml::Table::from_iter([("stop".to_owned(), vec![keys].into())]);
    let existing = if path.exists() { read_toml(path)? } else { format!("format = {FORMAT}\n") };
    let text = format!("{}\n\n{addition}", existing.trim_end());

    let tour = parse(&text, path, simulations).context("the view was not added")?;
    write_atomically(path, |out| write_toml(out, &text))?;
    Ok(tour)
}

/// The keys of a stop in the tour at `tour_path`. If it can, it names a scene and lists only what differs from that.
/// The scene is the one that the stop has `named` so far, or else a built-in one.
pub(super) fn stop_to_table(
    stop: &TourStop,
    named: Option<&str>,
    tour_path: &Path,
    simulations: &[&'static dyn Simulation],
) -> Result<toml::Table> {
    let folder = folder_of(tour_path);
    let mut keys = stop.scene.to_table(folder)?;
    let named_scene = named.and_then(|name| Some((name, find_base_scene(name, tour_path, simulations).ok()?)));
    let built_in = Scene::built_in(&stop.scene.name, simulations).ok().map(|scene| (stop.scene.name.as_str(), scene));

    if let Some((name, base)) = named_scene.filter(|(_, scene)| scene.name == stop.scene.name).or(built_in)
        && let Ok(base) = base.to_table(folder)
        && can_be_based_on(&keys, &base)
    {
        remove_unchanged(&mut keys, &base);
        keys.insert("scene".to_owned(), name.into());
    }
    keys.insert("caption".to_owned(), stop.caption.as_str().into());
    keys.insert("seconds".to_owned(), stop.seconds.into());
    if !stop.cues.is_empty() {
        keys.insert("cue".to_owned(), stop.cues.iter().map(cue_to_table).collect::<Result<Vec<_>>>()?.into());
    }
    Ok(keys)
}

/// Whether the scene `keys` can be written as changes to `base`. A stop can change a key, but cannot take one away.
fn can_be_based_on(keys: &toml::Table, base: &toml::Table) -> bool {
    let may_be_missing = |key: &str| key == "until" || key == "steps";
    base.keys().all(|key| keys.contains_key(key) || may_be_missing(key)) && base["simulation"] == keys["simulation"]
}

/// Removes the keys, and the parameters, that have the same value in `base`. The key `size` always stays.
fn remove_unchanged(keys: &mut toml::Table, base: &toml::Table) {
    keys.retain(|key, value| {
        if key == "params"
            && let toml::Value::Table(params) = &mut *value
            && let Some(toml::Value::Table(base_params)) = base.get(key)
        {
            remove_unchanged(params, base_params);
            return !params.is_empty();
        }
        base.get(key) != Some(value) || key == "size"
    });
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::model::{CameraPose, Cue, CueAction, RaceSettings};
    use crate::select::{Backend, Policy};
    use crate::sims::{SIMULATIONS, built_in_scenes};

    const FORMAT_1_TOUR: &str = include_str!("../../tests/data/formats/tour-1.toml");

    const TOUR_WITH_CUES: &str = include_str!("../../tests/data/formats/tour-cues.toml");

    fn parsed(text: &str) -> Result<Tour> {
        parse(text, Path::new("talk.toml"), SIMULATIONS)
    }

    #[test]
    fn a_format_1_tour_loads_completely() {
        let Tour { stops, loops } = parsed(FORMAT_1_TOUR).unwrap();
        let [first, second] = &stops[..] else { panic!("{} stops", stops.len()) };
        assert_eq!((loops, first.seconds, first.scene.size, first.scene.camera.zoom), (true, 1.5, 600, Some(1.2)));
        assert_eq!(
            (second.caption.as_str(), &second.cues[..], second.scene.policy),
            ("Spikes agree.", &[Cue { at: 1.5, action: CueAction::Compare }][..], Policy::Rules)
        );
        assert_eq!(second.scene.params.iter().next().unwrap().1.to_string(), "6");
    }

    #[test]
    fn cues_are_read_in_order_of_time_and_written_back_as_they_were() {
        let stop = parsed(TOUR_WITH_CUES).unwrap().stops.remove(0);
        let mut level = RaceSettings::between(&[Backend::Serial, Backend::Gpu]).unwrap();
        level.same_step = true;
        let pose = CameraPose { yaw: 70.0, pitch: 14.0, zoom: Some(1.5), pivot: Some([0.0; 3]) };
        let expected = [
            (0.0, CueAction::Race(Some(RaceSettings::default()))),
            (0.5, CueAction::Caption("Larger, and hotter.".to_owned())),
            (0.5, CueAction::Size(1000)),
            (0.5, CueAction::Param { key: "shape", text: "sphere".to_owned() }),
            (1.0, CueAction::ReadBack(true)),
            (1.0, CueAction::Race(Some(level))),
            (1.5, CueAction::Backend(Policy::Fixed(Backend::Parallel))),
            (1.5, CueAction::Camera { pose, seconds: 0.5 }),
            (2.0, CueAction::Crossover),
        ];
        assert_eq!(stop.cues, expected.map(|(at, action)| Cue { at, action }));

        let folder = tempfile::tempdir().unwrap();
        let written = append(&folder.path().join("talk.toml"), &stop, SIMULATIONS).unwrap();
        assert_eq!(written.stops[0].cues, stop.cues);
    }

    #[test]
    fn a_mistake_in_a_cue_is_named_before_the_talk() {
        for (keys, message) in [
            ("bakend = 'gpu'", "stop 1: cue 1: unknown field `bakend`"),
            ("backend = 'cuda'", "cue 1: unknown backend \"cuda\""),
            ("at = -1\nrace = true", "at must be from 0"),
            ("at = nan\nrace = true", "at must be from 0"),
            ("at = 9\nrace = true", "a cue at 9 s would never be seen"),
            ("at = 1", "cue 1 does nothing"),
            ("race = ['gpu', 'gpu']", "at least two different lanes"),
            ("race = 'yes'", "race must be true, false or a list"),
            ("same_step = true", "add race = true"),
            ("race = true\nbackend = 'gpu'", "cannot have both"),
            ("size = 0", "too small"),
            ("size = '1000G'", "would fit"),
            ("params = { shap = 'box' }", "unknown parameter \"shap\""),
            ("camera = { zoom = 0 }", "zoom must be above 0"),
            ("camera = { yawn = 1 }", "unknown field `yawn`"),
            ("over = 2", "needs a camera"),
            ("why = true\ncrossover = true", "only one of"),
        ] {
            let error = parsed(&format!("[[stop]]\nscene = 'heat'\nseconds = 5\n[[stop.cue]]\n{keys}")).err().unwrap();
            assert!(error.to_string().contains(message), "{error}");
        }
    }

    #[test]
    fn the_released_tour_loads_completely() {
        let tour = parsed(include_str!("../../tests/data/released/tour-001.toml")).unwrap();
        let [stop] = &tour.stops[..] else { panic!("{} stops", tour.stops.len()) };
        assert_eq!(
            (stop.caption.as_str(), stop.scene.name.as_str(), stop.scene.size),
            ("Heat on a knot", "heat", 2000)
        );
    }

    #[test]
    fn every_added_view_comes_back_as_it_was_and_comments_stay() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("talk.toml");
        std::fs::write(&path, FORMAT_1_TOUR.replace('\n', "\r\n")).unwrap();
        let custom =
            Scene::from_toml("simulation = 'water'\n[params]\ngravity = 2", Path::new("heat.toml"), SIMULATIONS)
                .unwrap();
        for mut scene in built_in_scenes().unwrap().into_iter().chain([custom]) {
            scene.seed = 7;
            scene.field = None;
            scene.camera.zoom = Some(2.0);
            let tour = append(&path, &TourStop::new(scene.clone(), "a \"b\"\n[c]".to_owned()), SIMULATIONS).unwrap();
            let last = tour.stops.last().unwrap();
            assert_eq!(
                (last.scene.to_toml(folder.path()).unwrap(), last.caption.as_str()),
                (scene.to_toml(folder.path()).unwrap(), "a \"b\"\n[c]")
            );
        }
        assert!(std::fs::read_to_string(path).unwrap().starts_with(FORMAT_1_TOUR));
    }

    #[test]
    fn an_added_view_keeps_its_paint_and_names_its_mesh_from_the_tours_folder() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("talk.toml");
        let painted = include_str!("../../tests/data/formats/painted-1.toml");
        let mut scene = Scene::from_toml(painted, Path::new("heat.toml"), SIMULATIONS).unwrap();
        std::fs::write(folder.path().join("mine.obj"), "").unwrap();
        scene.set_input(&folder.path().join("mine.obj")).unwrap();
        let tour = append(&path, &TourStop::new(scene.clone(), String::new()), SIMULATIONS).unwrap();
        assert_eq!(
            (tour.stops[0].scene.timeline.all(), &tour.stops[0].scene.input),
            (scene.timeline.all(), &scene.input)
        );
        assert!(std::fs::read_to_string(path).unwrap().contains("input = \"mine.obj\""));
    }

    #[test]
    fn mistakes_are_named_with_their_stop() {
        for (text, message) in [
            ("[[stop]]\nscene = 'heat'\n[[stop]]\nscene = 'heet'", "talk.toml, line 3, stop 2: unknown scene \"heet\""),
            ("[[stop]]\nscene = 'heat'\ncapton = ''", "stop 1: unknown field `capton`"),
            ("[[stop]]\nscene = 'heat'\nseconds = nan", "seconds must be above 0"),
            ("[[stop]]\nscene = 'absent.obj'", "absent.obj: file not found"),
            ("[[stop]]\ncaption = ''", "it needs a scene"),
            ("format = 2\nnew = 1", "talk.toml has tour format 2"),
            ("", "talk.toml has no [[stop]]"),
        ] {
            let error = parsed(text).err().unwrap().to_string();
            assert!(error.contains(message), "{error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_mangled_tour_is_refused_by_name_or_has_stops(
            has_cues: bool,
            position: prop::sample::Index,
            typed in "[-0-9a-z.=\"\\[\\n ]{0,3}",
        ) {
            let mut text = if has_cues { TOUR_WITH_CUES } else { FORMAT_1_TOUR }.to_owned();
            let position = position.index(text.len());
            text.replace_range(position..=position, &typed);
            match parsed(&text) {
                Ok(tour) => prop_assert!(!tour.stops.is_empty()),
                Err(error) => prop_assert!(error.to_string().starts_with("talk.toml")),
            }
        }
    }
}
