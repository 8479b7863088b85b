//! What becomes of the files that lie where a command is told to write.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::tempdir;

use crate::support::{CommandChecks, copy_folder, has_adapter, names_in, stderr, tandem_in};

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

/// Each visible file of a folder, with its contents.
fn files_in(folder: &Path) -> Vec<(String, Vec<u8>)> {
    names_in(folder).into_iter().filter_map(|name| Some((name.clone(), fs::read(folder.join(name)).ok()?))).collect()
}

/// A command for a serial run whose working directory is `folder`.
fn run_in(folder: impl AsRef<Path>, args: &str) -> Command {
    tandem_in(folder, &format!("run --backend serial {args}"))
}

#[test]
fn every_command_keeps_an_older_file_unless_told_to_overwrite_it() {
    let mut cases = vec![
        ("shape box --size 50 my.v2.obj", "my.v2.obj", "my.v2-001.obj"),
        ("report --seconds 0.1 --out .", "report.html", "report-001.html"),
        ("compare heat --size 100 --steps 2 --out .", "compare.json", "compare-001.json"),
        ("bench heat --sizes 100,200 --steps 2 --out .", "bench.csv", "bench-001.csv"),
        ("bench heat --size 100 --steps 2 --out .", "bench.svg", "bench-001.svg"),
        ("bench heat --size 100 --regret --seconds 0.1 --out .", "regret.csv", "regret-001.csv"),
    ];
    if has_adapter() {
        cases.push(("run heat --size 100 --steps 1 --resolution 64x48 --screenshot a.png", "a.png", "a-001.png"));
        cases.push(("run heat --size 100 --steps 1 --resolution 64x48 --record a.gif", "a.gif", "a-001.gif"));
    }
    for (args, name, numbered) in cases {
        let folder = tempdir().unwrap();
        let call = |args: &str| {
            let mut command = tandem_in(&folder, args);
            if !args.starts_with("run") {
                command.without_adapter();
            }
            command
        };

        // A folder in the way is an error, except for pictures, which can be saved into a folder.
        let target = folder.path().join(name);
        if name != "a.png" && name != "a.gif" {
            fs::create_dir(&target).unwrap();
            assert!(!call(args).output().unwrap().status.success(), "{args}");
            fs::remove_dir(&target).unwrap();
        }

        fs::write(&target, "mine").unwrap();
        call(&format!("{args} --overwrite")).json();
        assert!(fs::read(&target).unwrap() != b"mine" && !folder.path().join(numbered).exists(), "{args}");

        fs::write(&target, "mine").unwrap();
        let output = call(args).output().unwrap();
        assert!(output.status.success() && stderr(&output).contains(numbered), "{args}: {}", stderr(&output));
        assert_eq!(fs::read(folder.path().join(numbered)).unwrap(), b"mine", "{args}");
        assert!(fs::read(&target).unwrap() != b"mine" && !folder.path().join(numbered.replace("001", "002")).exists());
    }
}

#[test]
fn a_shape_has_the_format_of_its_name_and_an_equal_file_is_not_kept_twice() {
    let folder = tempdir().unwrap();
    for name in ["a.obj", "a.PLY", "a.stl", "a.off", "a.stl"] {
        let made = tandem_in(&folder, &format!("shape sphere --size 3000 {name}")).json();
        let read = tandem_in(&folder, &format!("inspect {name}")).json();
        assert_eq!([&read["vertices"], &read["triangles"]], [&made["vertices"], &made["triangles"]]);
        // A misnamed file would be read too, but with a warning.
        assert_eq!(read["warnings"], serde_json::json!([]), "{name}");
        assert!((read["area"].as_f64().unwrap() / (4.0 * std::f64::consts::PI) - 1.0).abs() < 0.01, "{name}");
    }
    tandem_in(&folder, "shape sphere a.glb").fails(2, &["a.glb", ".obj, .ply, .stl, .off"]);
    assert_eq!(names_in(folder.path()), ["a.PLY", "a.obj", "a.off", "a.stl"]);
}

#[test]
fn earlier_results_move_aside_whole_unless_they_are_to_be_overwritten() {
    let folder = tempdir().unwrap();
    let out = folder.path().join("out");
    run_in(&folder, "brunel --size 100 --steps 300 --set export_wiring=true --out out").json();
    let first = files_in(&out);
    fs::write(out.join("notes.txt"), "mine").unwrap();

    let output = run_in(&folder, "dam-break --size 200 --steps 3 --out out").output().unwrap();
    assert!(
        stderr(&output).replace('\\', "/").contains("kept the earlier results as out/earlier/1"),
        "{}",
        stderr(&output)
    );
    assert!(files_in(&out.join("earlier/1")) == first);
    let water_files = [
        "checkpoint.tandem",
        "earlier",
        "notes.txt",
        "scene.toml",
        "series.csv",
        "state.csv",
        "state.vtu",
        "summary.json",
        "surface.ply",
        "timings.csv",
    ];
    assert_eq!(names_in(&out), water_files);

    run_in(&folder, "brunel --size 100 --steps 1 --set export_wiring=true --out out").json();
    run_in(&folder, "dam-break --size 200 --steps 4 --out out --overwrite").json();
    assert_eq!(names_in(&out), water_files);
    assert_eq!(names_in(&out.join("earlier")), ["1", "2"]);
    assert_eq!(fs::read(out.join("notes.txt")).unwrap(), b"mine");
}

#[test]
fn a_file_that_tandem_did_not_write_stops_a_run_that_needs_its_name() {
    // The run would never end, so it can only be refused before it starts.
    let endless = "brunel --size 100 --steps 1e15 --set export_wiring=true --out . --overwrite";
    let texts = [
        ("scene.toml", "simulation = 'water'"),
        ("series.csv", "time,mine\n"),
        ("wiring.csv", "source,target,weight,delay_ms\n"),
        ("state.vtu", ""),
        ("spikes.dat", "1 2"),
        ("checkpoint.tandem", ""),
    ];
    for (name, text) in texts {
        for has_results in [false, true] {
            let folder = tempdir().unwrap();
            if has_results {
                run_in(&folder, "brunel --size 100 --steps 300 --out .").json();
            }
            fs::write(folder.path().join(name), text).unwrap();
            let before = files_in(folder.path());
            run_in(&folder, endless).fails(2, &["would replace", name]);
            assert!(files_in(folder.path()) == before, "{name}");
        }
    }
}

#[test]
fn a_result_that_cannot_be_replaced_is_found_before_the_run_and_all_stay_old() {
    let folder = tempdir().unwrap();
    run_in(&folder, "heat --size 100 --steps 2 --out .").json();
    let before = files_in(folder.path());
    let endless = "heat --size 100 --steps 1e15 --out .";

    fs::write(folder.path().join("earlier"), "").unwrap();
    run_in(&folder, endless).fails(1, &["cannot keep the earlier results"]);
    fs::remove_file(folder.path().join("earlier")).unwrap();
    let mut permissions = folder.path().join("state.vtu").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(folder.path().join("state.vtu"), permissions).unwrap();
    run_in(&folder, &format!("{endless} --overwrite")).fails(1, &["state.vtu: it is read-only"]);
    assert!(files_in(folder.path()) == before);
}

#[test]
fn a_result_that_is_the_runs_input_stays_and_is_never_replaced() {
    let folder = tempdir().unwrap();
    run_in(&folder, "connectome --size 100 --steps 1 --set export_wiring=true --out .").json();
    let first = files_in(folder.path());
    run_in(&folder, "wiring.csv --steps 1 --set export_wiring=true --out .")
        .fails(1, &["wiring.csv is this run's input"]);
    run_in(&folder, "heat --input state.csv --steps 1 --out .").fails(1, &["state.csv is this run's input"]);

    let expected = run_in(&folder, "wiring.csv --steps 200 --out .").json();
    assert!(files_in(&folder.path().join("earlier/1")) == first);
    run_in(&folder, "heat --size 100 --steps 1 --out .").json();
    assert_eq!(run_in(&folder, "earlier/2/scene.toml").json()["state_hash"], expected["state_hash"]);
}

#[test]
fn a_copied_project_runs_its_own_inputs_also_from_its_earlier_results() {
    let root = tempdir().unwrap();
    let original = root.path().join("original");
    let copy = root.path().join("copy");
    fs::create_dir_all(original.join("inputs")).unwrap();
    fs::write(original.join("inputs/mine.obj"), TRIANGLE).unwrap();
    fs::write(original.join("inputs/start.csv"), "u\n1\n2\n4\n").unwrap();
    tandem_in(&original, "shape box --size 50 inputs/box.obj").json();
    let tank = "simulation = 'water'\nsize = 300\n[[layout.obstacles]]\nfile = 'inputs/box.obj'\nposition = [1, 0, 0.3]\nsize = 0.3";
    fs::write(original.join("tank.toml"), tank).unwrap();
    let heat = run_in(&original, "inputs/mine.obj --set initial=inputs/start.csv --steps 3 --out out").json();
    let water = run_in(&original, "tank.toml --steps 3 --out out").json();

    copy_folder(&original, &copy);
    for input in ["mine.obj", "start.csv", "box.obj"] {
        fs::write(original.join("inputs").join(input), "spoilt").unwrap();
    }
    for (folder, expected) in [("out/earlier/1", &heat), ("out", &water)] {
        for file in ["scene.toml", "checkpoint.tandem"] {
            let found = run_in(root.path(), &format!("copy/{folder}/{file}")).json();
            assert_eq!(found["state_hash"], expected["state_hash"], "{folder}/{file}");
        }
    }
    run_in(&copy, "tank.toml --steps 5 --resume out --out out").json();
    assert_eq!(names_in(&copy.join("out/earlier")), ["1"]);
}

#[test]
fn the_results_of_the_release_are_kept_too_and_still_find_their_mesh() {
    let folder = tempdir().unwrap();
    copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/released/own-mesh"), folder.path());
    let expected = run_in(&folder, "checkpoint.tandem --steps 210").json();
    run_in(&folder, "heat --size 100 --steps 1 --out .").json();
    assert_eq!(
        names_in(&folder.path().join("earlier/1")),
        ["checkpoint.tandem", "scene.toml", "series.csv", "state.csv"]
    );
    for file in ["checkpoint.tandem", "scene.toml"] {
        assert_eq!(run_in(&folder, &format!("earlier/1/{file} --steps 210")).json()["size"], expected["size"]);
    }
    assert_eq!(run_in(&folder, "earlier/1/checkpoint.tandem --steps 210").json()["state_hash"], expected["state_hash"]);
}
