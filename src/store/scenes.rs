//! Finding the scene that a name or a file stands for, and saving one.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};

use super::atomic::{folder_of, write_whole};
use crate::formats::text;
use crate::model::{Scene, Simulation, SimulationInfo, built_in_names, usage};

/// Room for hours of strokes.
const MAX_SCENE_BYTES: u64 = 64 << 20;

pub(super) fn read_toml(path: &Path) -> Result<String> {
    text::decode(text::read_bytes(path, MAX_SCENE_BYTES)?, &path.display().to_string(), "TOML")
}

/// Refuses a text that [`read_toml`] would not read again.
pub(super) fn write_toml(out: &mut dyn Write, text: &str) -> Result<()> {
    ensure!(
        text.len() as u64 <= MAX_SCENE_BYTES,
        "its strokes take over {} MiB; save a checkpoint instead",
        MAX_SCENE_BYTES >> 20
    );
    Ok(out.write_all(text.as_bytes())?)
}

pub fn save_scene(path: &Path, scene: &Scene) -> Result<()> {
    write_whole(path, |out| write_toml(out, &scene.to_toml(folder_of(path))?))
}

/// `what` is a built-in scene's name, a scene file, or an input file.
/// That opens in the scene named after the simulation that recognises it, or else the first that is made from such a file.
pub fn find_scene(what: &Path, simulations: &[&'static dyn Simulation]) -> Result<Scene> {
    let name = what.to_string_lossy();
    let extension = what.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if super::tour::is_tour(what) {
        return Err(usage(format!("{name} is a tour; present it with `tandem --tour {name}`")));
    }
    if extension == "toml" {
        return Scene::from_toml(&read_toml(what)?, what, simulations);
    }
    if extension.is_empty() && !what.is_file() || built_in_names().contains(&name.as_ref()) {
        return Scene::built_in(&name, simulations);
    }
    let takes_it = |info: &&SimulationInfo| info.input_sets_size && info.input_extensions.contains(&extension.as_str());
    let recognising =
        simulations.iter().find(|simulation| simulation.recognises(what)).map(|simulation| simulation.info());
    if let Some(info) = recognising.or_else(|| simulations.iter().map(|simulation| simulation.info()).find(takes_it)) {
        let mut scene = Scene::built_in(info.name, simulations)?;
        scene.set_input(what)?;
        return Ok(scene);
    }
    let inputs: std::collections::BTreeSet<_> = simulations
        .iter()
        .flat_map(|simulation| simulation.info().input_extensions)
        .map(|known| format!(".{known}"))
        .collect();
    Err(usage(format!(
        "cannot open {name}: Tandem opens {} files, .toml scenes and .tandem checkpoints",
        Vec::from_iter(inputs).join(", ")
    )))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::model::Goal;
    use crate::select::{Backend, Policy, Rule};
    use crate::sims::SIMULATIONS;

    const KEPT_TIMELINES: [&str; 2] = [
        include_str!("../../tests/data/formats/painted-1.toml"),
        include_str!("../../tests/data/formats/pushed-1.toml"),
    ];

    /// What may be typed over one character of a file.
    const TYPO: &str = "[-0-9a-z.=\"\\[\\n ]{0,3}";

    fn mangled(text: &str, place: prop::sample::Index, typed: &str) -> String {
        let place = place.index(text.len());
        [&text[..place], typed, &text[place + 1..]].concat()
    }

    fn parse(text: &str) -> Result<Scene> {
        Scene::from_toml(text, Path::new("mine.toml"), SIMULATIONS)
    }

    #[test]
    fn every_built_in_scene_survives_being_written_out() {
        for name in built_in_names() {
            let mut scene = find_scene(Path::new(name), SIMULATIONS).unwrap();
            scene.set("rules.software_gpu", "on").unwrap();
            scene.set("rules.gpu_min_rows", "3k").unwrap();
            let again = parse(&scene.to_toml(".".as_ref()).unwrap()).unwrap();
            assert_eq!(
                (again.to_toml(".".as_ref()).unwrap(), again.thresholds),
                (scene.to_toml(".".as_ref()).unwrap(), scene.thresholds)
            );
        }
    }

    #[test]
    fn the_kept_timelines_open_whole_and_every_tool_keeps_its_key() {
        let steps = KEPT_TIMELINES
            .map(|text| Vec::from_iter(parse(text).unwrap().timeline.all().iter().map(|timed| timed.step)));
        assert_eq!(steps, [vec![0, 0, 40], vec![10, 25]]);
        let tools =
            SIMULATIONS.iter().flat_map(|simulation| simulation.info().tools).filter(|tool| tool.gesture.acts());
        let keys: std::collections::BTreeSet<String> = tools.map(|tool| tool.key()).collect();
        assert_eq!(
            Vec::from_iter(keys).join(" "),
            "erase heat hold-cold hold-hot paint push seed silence stimulate stir strike throw"
        );
    }

    #[test]
    fn every_default_lies_in_its_declared_range() {
        for name in built_in_names() {
            let mut scene = Scene::built_in(name, SIMULATIONS).unwrap();
            for spec in scene.simulation.info().params {
                scene.set(spec.key, &spec.default.to_string()).unwrap();
                assert_eq!(scene.params.value(spec), spec.default);
            }
        }
    }

    #[test]
    fn a_file_from_notepad_reads_like_a_clean_one_and_finds_its_input_beside_it() {
        let text = "\u{feff}simulation = 'heat'\r\nsize = '2k'\r\nsteps = 9\r\nbackend = 'CPU'\r\n\
         input = 'a.obj'\r\n[rules]\r\ngpu_min_rows = 5";
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("Mine.TOML");
        std::fs::write(&path, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
        let scene = find_scene(&path, SIMULATIONS).unwrap();
        assert_eq!((scene.name.as_str(), scene.size, scene.end), ("Mine", 2000, Goal::steps(9)));
        assert_eq!((scene.policy, scene.thresholds[Rule::GpuMinRows]), (Policy::Fixed(Backend::Serial), 5.0));
        assert_eq!(scene.input, Some(folder.path().join("a.obj")));
    }

    #[test]
    fn mistakes_are_named_with_their_line() {
        for (text, message) in [
            ("simulation = 'watr'", "mine.toml, line 1: unknown simulation \"watr\". Did you mean \"water\"?"),
            ("simulation = 'water'\nsise = 5", "mine.toml, line 2: unknown field `sise`"),
            ("simulation = 'water'\n\nuntil = -1", "mine.toml, line 3: until must be a number above 0"),
            (
                "simulation = 'water'\n[params]\ngravty = 1",
                "line 3: unknown parameter \"gravty\". Did you mean \"gravity\"?",
            ),
            (
                "simulation = 'water'\n[params]\ngravity = nan",
                "line 3: parameter gravity: \"nan\" is not a finite number",
            ),
            ("simulation = 'heat'\n[[change]]\nparam = 'unit'\nvalue = 'mm'", "line 2: unit cannot change in mid-run"),
            ("simulation = 'heat'\n[[change]]\ntool = 'hold-hott'", "Did you mean \"hold-hot\"?"),
            ("simulation = 'heat'\n[[change]]\ntool = 'heat'\nradius = 1", "a list of `points`"),
            ("simulation = 'water'\n[[change]]\ntool = 'push'\nradius = 0", "a `radius` above 0"),
            ("simulation = 'water'\n[[change]]\nstep = 3", "either a `param` or a `tool`"),
            ("format = 3\nnew_key = 1", "mine.toml has scene format 3"),
            ("", "missing field `simulation`"),
        ] {
            let error = parse(text).err().unwrap().to_string();
            assert!(error.contains(message), "{error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_mangled_timeline_is_refused_by_name_or_survives_being_written(place: prop::sample::Index, typed in TYPO) {
            for kept in KEPT_TIMELINES {
                match parse(&mangled(kept, place, &typed)) {
                    Ok(scene) => {
                        let again = parse(&scene.to_toml(".".as_ref()).unwrap()).unwrap();
                        prop_assert_eq!(again.timeline.all(), scene.timeline.all());
                    }
                    Err(error) => prop_assert!(error.to_string().starts_with("mine.toml")),
                }
            }
        }

        #[test]
        fn a_mangled_scene_is_refused_by_name_or_can_be_written_again(place: prop::sample::Index, typed in TYPO) {
            let text = Scene::built_in("dam-break", SIMULATIONS).unwrap().to_toml(".".as_ref()).unwrap();
            match parse(&mangled(&text, place, &typed)) {
                Ok(scene) => prop_assert!(parse(&scene.to_toml(".".as_ref()).unwrap()).is_ok()),
                Err(error) => prop_assert!(error.to_string().starts_with("mine.toml")),
            }
        }
    }
}
