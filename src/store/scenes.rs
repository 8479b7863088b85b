//! Finding the scene that a name or a file stands for, and saving one.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::atomic::write_atomically;
use super::paths::{folder_of, lowercase_extension};
use super::toml_file::{read_toml, write_toml};
use super::tour_header::is_tour;
use crate::model::{Scene, Simulation, built_in_names, usage};

/// Saves `scene` as TOML. Its input files are named relative to the folder of `path`.
pub fn save_scene(path: &Path, scene: &Scene) -> Result<()> {
    write_atomically(path, |out| write_toml(out, &scene.to_toml(folder_of(path))?))
}

/// The scene for `source`, which is a built-in scene's name, a scene file, or an input file such as a mesh.
///
/// An input file opens in the built-in scene that is named after the simulation which takes it.
pub fn find_scene(source: &Path, simulations: &[&'static dyn Simulation]) -> Result<Scene> {
    let name = source.to_string_lossy();
    let extension = lowercase_extension(source);

    if is_tour(source) {
        return Err(usage(format!("{name} is a tour; present it with `tandem --tour {name}`")));
    }
    if extension == "toml" {
        return Scene::from_toml(&read_toml(source)?, source, simulations);
    }
    if (extension.is_empty() && !source.is_file()) || built_in_names().contains(&name.as_ref()) {
        return Scene::built_in(&name, simulations);
    }

    let Some(simulation) = simulation_for_input(source, simulations) else {
        return Err(usage(format!(
            "cannot open {name}: Tandem opens {} files, .toml scenes and .tandem checkpoints",
            list_input_extensions(simulations)
        )));
    };
    let mut scene = Scene::built_in(simulation.info().name, simulations)?;
    scene.set_input(source)?;
    Ok(scene)
}

/// The simulation that recognises the file `input`, or else the first that is built from files with its extension.
fn simulation_for_input(input: &Path, simulations: &[&'static dyn Simulation]) -> Option<&'static dyn Simulation> {
    if let Some(&simulation) = simulations.iter().find(|simulation| simulation.recognises(input)) {
        return Some(simulation);
    }
    let extension = lowercase_extension(input);
    simulations.iter().copied().find(|simulation| {
        let info = simulation.info();
        info.input_sets_size && info.input_extensions.contains(&extension.as_str())
    })
}

/// Every extension that a simulation takes, sorted, as in `.csv, .obj`.
fn list_input_extensions(simulations: &[&'static dyn Simulation]) -> String {
    let extensions: BTreeSet<String> = simulations
        .iter()
        .flat_map(|simulation| simulation.info().input_extensions)
        .map(|extension| format!(".{extension}"))
        .collect();
    Vec::from_iter(extensions).join(", ")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::model::Goal;
    use crate::select::{Backend, Policy, Rule};
    use crate::sims::SIMULATIONS;

    const FORMAT_1_TIMELINES: [&str; 2] = [
        include_str!("../../tests/data/formats/painted-1.toml"),
        include_str!("../../tests/data/formats/pushed-1.toml"),
    ];

    /// What may be typed over one character of a file.
    const TYPO: &str = "[-0-9a-z.=\"\\[\\n ]{0,3}";

    fn mangled(text: &str, position: prop::sample::Index, typed: &str) -> String {
        let position = position.index(text.len());
        [&text[..position], typed, &text[position + 1..]].concat()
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
    fn format_1_timelines_load_completely_and_every_tool_keeps_its_key() {
        let steps = FORMAT_1_TIMELINES
            .map(|text| Vec::from_iter(parse(text).unwrap().timeline.all().iter().map(|timed| timed.step)));
        assert_eq!(steps, [vec![0, 0, 40], vec![10, 25]]);
        let tools =
            SIMULATIONS.iter().flat_map(|simulation| simulation.info().tools).filter(|tool| tool.gesture.acts());
        let keys: std::collections::BTreeSet<String> = tools.map(|tool| tool.key()).collect();
        assert_eq!(
            Vec::from_iter(keys).join(" "),
            "erase grab heat hold-cold hold-hot paint push seed silence stimulate stir strike throw"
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
        fn a_mangled_timeline_is_refused_by_name_or_survives_being_written(position: prop::sample::Index, typed in TYPO) {
            for text in FORMAT_1_TIMELINES {
                match parse(&mangled(text, position, &typed)) {
                    Ok(scene) => {
                        let again = parse(&scene.to_toml(".".as_ref()).unwrap()).unwrap();
                        prop_assert_eq!(again.timeline.all(), scene.timeline.all());
                    }
                    Err(error) => prop_assert!(error.to_string().starts_with("mine.toml")),
                }
            }
        }

        #[test]
        fn a_mangled_scene_is_refused_by_name_or_can_be_written_again(position: prop::sample::Index, typed in TYPO) {
            let text = Scene::built_in("dam-break", SIMULATIONS).unwrap().to_toml(".".as_ref()).unwrap();
            match parse(&mangled(&text, position, &typed)) {
                Ok(scene) => prop_assert!(parse(&scene.to_toml(".".as_ref()).unwrap()).is_ok()),
                Err(error) => prop_assert!(error.to_string().starts_with("mine.toml")),
            }
        }
    }
}
