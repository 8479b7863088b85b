//! Tours as TOML. A stop names a scene, and may then set any key of a scene file.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;

use super::atomic::folder_of;
use super::scenes::{read_toml, write_toml};
use super::{find_scene, write_whole};
use crate::model::check_format;
use crate::model::{Scene, Simulation, Stop, Tour, check_memory};

const FORMAT: u32 = 1;
const LONGEST_STOP: f64 = 86_400.0;

#[derive(Deserialize)]
struct Version {
    format: Option<u32>,
    stop: Option<toml::Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TourFile {
    #[serde(rename = "format")]
    _format: Option<u32>,
    #[serde(rename = "loop", default)]
    loops: bool,
    #[serde(default)]
    stop: Vec<toml::Spanned<toml::Table>>,
}

#[derive(Deserialize)]
struct StopKeys {
    scene: Option<String>,
    #[serde(default)]
    caption: String,
    seconds: Option<f64>,
    #[serde(default)]
    compare: bool,
    #[serde(flatten)]
    of_the_scene: toml::Table,
}

/// Whether it is a TOML file with stops.
pub fn is_tour(path: &Path) -> bool {
    let is_toml = super::has_extension(path, "toml");
    is_toml && read_toml(path).is_ok_and(|text| toml::from_str(&text).is_ok_and(|file: Version| file.stop.is_some()))
}

pub fn read(path: &Path, simulations: &[&'static dyn Simulation]) -> Result<Tour> {
    parse(&read_toml(path)?, path, simulations)
}

fn parse(text: &str, path: &Path, simulations: &[&'static dyn Simulation]) -> Result<Tour> {
    let place = |offset: usize| {
        format!("{}, line {}", path.display(), 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count())
    };
    let blame =
        |error: toml::de::Error| anyhow!("{}: {}", place(error.span().map_or(0, |span| span.start)), error.message());
    check_format(
        path.display(),
        "tour",
        toml::from_str::<Version>(text).map_err(blame)?.format.unwrap_or(FORMAT),
        FORMAT,
    )?;
    let file: TourFile = toml::from_str(text).map_err(blame)?;
    ensure!(!file.stop.is_empty(), "{} has no [[stop]], so it is not a tour", path.display());
    let stop = |(keys, number): (toml::Spanned<toml::Table>, u32)| {
        let start = keys.span().start;
        parse_stop(keys.into_inner(), path, simulations)
            .map_err(|error| anyhow!("{}, stop {number}: {error:#}", place(start)))
    };
    Ok(Tour { stops: file.stop.into_iter().zip(1..).map(stop).collect::<Result<_>>()?, loops: file.loops })
}

fn parse_stop(keys: toml::Table, path: &Path, simulations: &[&'static dyn Simulation]) -> Result<Stop> {
    let keys: StopKeys =
        keys.try_into().map_err(|error: toml::de::Error| anyhow!("{}", error.to_string().trim().replace('\n', " ")))?;
    let seconds = keys.seconds.unwrap_or(Stop::USUAL_SECONDS);
    ensure!(seconds > 0.0 && seconds <= LONGEST_STOP, "seconds must be above 0, and at most {LONGEST_STOP}");
    ensure!(
        keys.scene.is_some() || keys.of_the_scene.contains_key("simulation"),
        "it needs a scene, such as scene = \"heat\""
    );
    let find = |what: &str| match Path::new(what).extension() {
        Some(_) => find_scene(&path.parent().unwrap_or(path).join(what), simulations),
        None => Scene::built_in(what, simulations),
    };
    let base = keys.scene.as_deref().map(find).transpose()?;
    let scene = Scene::from_keys(base.as_ref(), keys.of_the_scene, path, simulations)?;
    if let Some(input) = scene.input.as_ref().filter(|input| !input.is_file()) {
        bail!("{}: file not found; check the path", input.display());
    }
    check_memory(&scene)?;
    Ok(Stop { scene, caption: keys.caption, seconds, compares: keys.compare })
}

/// The keys in which `own` differs from `base`.
fn changes(mut own: toml::Table, base: &toml::Table) -> toml::Table {
    own.retain(|key, value| {
        if let ("params", toml::Value::Table(params), Some(toml::Value::Table(usual))) =
            (key, &mut *value, base.get(key))
        {
            *params = changes(std::mem::take(params), usual);
            return !params.is_empty();
        }
        base.get(key) != Some(value) || key == "size"
    });
    own
}

/// Adds a stop to a tour's file, or starts the file. What it holds already stays as it was typed.
pub fn append(path: &Path, stop: &Stop, simulations: &[&'static dyn Simulation]) -> Result<Tour> {
    let (own, name) = (stop.scene.to_table(folder_of(path))?, &stop.scene.name);
    // A stop can change a built-in scene's keys, but cannot take any away.
    let base = Scene::built_in(name, simulations).and_then(|base| base.to_table(folder_of(path))).ok();
    let base = base.filter(|base| {
        base.keys().all(|key| own.contains_key(key) || ["until", "steps"].contains(&key.as_str()))
            && base["simulation"] == own["simulation"]
    });
    let mut keys = changes(own, base.as_ref().unwrap_or(&toml::Table::new()));
    keys.extend(base.map(|_| ("scene".to_owned(), name.as_str().into())));
    keys.extend([("caption".to_owned(), stop.caption.as_str().into()), ("seconds".to_owned(), stop.seconds.into())]);

    let earlier = if path.exists() { read_toml(path)? } else { format!("format = {FORMAT}\n") };
    let text =
        format!("{}\n\n{}", earlier.trim_end(), toml::Table::from_iter([("stop".to_owned(), vec![keys].into())]));
    let tour = parse(&text, path, simulations).context("the view was not added")?;
    write_whole(path, |out| write_toml(out, &text))?;
    Ok(tour)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::select::Policy;
    use crate::sims::{SIMULATIONS, built_in_scenes};

    const KEPT: &str = include_str!("../../tests/data/formats/tour-1.toml");

    fn parsed(text: &str) -> Result<Tour> {
        parse(text, Path::new("talk.toml"), SIMULATIONS)
    }

    #[test]
    fn the_kept_tour_opens_whole() {
        let Tour { stops, loops } = parsed(KEPT).unwrap();
        let [first, second] = &stops[..] else { panic!("{} stops", stops.len()) };
        assert_eq!((loops, first.seconds, first.scene.size, first.scene.camera.zoom), (true, 1.5, 600, Some(1.2)));
        assert_eq!(
            (second.caption.as_str(), second.compares, second.scene.policy),
            ("Spikes agree.", true, Policy::Rules)
        );
        assert_eq!(second.scene.params.iter().next().unwrap().1.to_string(), "6");
    }

    #[test]
    fn the_released_tour_opens_whole() {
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
        std::fs::write(&path, KEPT.replace('\n', "\r\n")).unwrap();
        let own = Scene::from_toml("simulation = 'water'\n[params]\ngravity = 2", Path::new("heat.toml"), SIMULATIONS)
            .unwrap();
        for mut scene in built_in_scenes().unwrap().into_iter().chain([own]) {
            (scene.seed, scene.field, scene.camera.zoom) = (7, None, Some(2.0));
            let tour = append(&path, &Stop::new(scene.clone(), "a \"b\"\n[c]".to_owned()), SIMULATIONS).unwrap();
            let last = tour.stops.last().unwrap();
            assert_eq!(
                (last.scene.to_toml(folder.path()).unwrap(), last.caption.as_str()),
                (scene.to_toml(folder.path()).unwrap(), "a \"b\"\n[c]")
            );
        }
        assert!(std::fs::read_to_string(path).unwrap().starts_with(KEPT));
    }

    #[test]
    fn an_added_view_keeps_its_paint_and_names_its_mesh_from_the_tours_folder() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("talk.toml");
        let painted = include_str!("../../tests/data/formats/painted-1.toml");
        let mut scene = Scene::from_toml(painted, Path::new("heat.toml"), SIMULATIONS).unwrap();
        std::fs::write(folder.path().join("mine.obj"), "").unwrap();
        scene.set_input(&folder.path().join("mine.obj")).unwrap();
        let tour = append(&path, &Stop::new(scene.clone(), String::new()), SIMULATIONS).unwrap();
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
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_mangled_tour_is_refused_by_name_or_has_stops(place: prop::sample::Index, typed in "[-0-9a-z.=\"\\[\\n ]{0,3}") {
            let (mut text, place) = (KEPT.to_owned(), place.index(KEPT.len()));
            text.replace_range(place..=place, &typed);
            match parsed(&text) {
                Ok(tour) => prop_assert!(!tour.stops.is_empty()),
                Err(error) => prop_assert!(error.to_string().starts_with("talk.toml")),
            }
        }
    }
}
