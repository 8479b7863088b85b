//! The time series of `--every`, and the surface of water.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::tempdir;

use crate::support::{CommandChecks, names_in, read_json, stderr, tandem_in};

const WATER: &str = "still-tank --size 500";

fn run_in(folder: impl AsRef<Path>, args: &str) -> Command {
    tandem_in(folder, &format!("run --backend serial --out out {args}"))
}

fn listed_times(out: &Path) -> Vec<f64> {
    times_in_list(out, "state")
}

/// The time of each frame that `NAME.pvd` lists. Each frame's file must be there, and have that name.
fn times_in_list(out: &Path, name: &str) -> Vec<f64> {
    let list = fs::read_to_string(out.join(format!("{name}.pvd"))).unwrap();
    let frames = list.lines().filter(|line| line.starts_with("<DataSet"));
    let time_of = |line: &str| {
        let values: Vec<&str> = line.split('"').collect();
        assert!(fs::read_to_string(out.join(values[5])).unwrap().contains("</VTKFile>"), "{line}");
        assert!(values[5].starts_with(&format!("frames/{name}_")), "{line}");
        values[1].parse().unwrap()
    };
    frames.map(time_of).collect()
}

#[test]
fn every_family_writes_a_frame_at_each_multiple_and_ends_as_it_would_without() {
    for (scene, every) in [
        (WATER, 0.02),
        ("heat --size 200", 0.05),
        ("turing --size 200", 20.0),
        ("brunel --size 200", 0.004),
        ("polytrope --size 300", 0.2),
    ] {
        let [with, without] = [(); 2].map(|()| tempdir().unwrap());
        let args = format!("{scene} --until {}", 3.0 * every);
        run_in(&with, &format!("{args} --every {every}")).json();
        run_in(&without, &args).json();

        let times = listed_times(&with.path().join("out"));
        assert_eq!(times.len(), 4, "{scene}: {times:?}");
        for (time, multiple) in times.into_iter().zip([0.0, 1.0, 2.0, 3.0]) {
            assert!((time / every - multiple).abs() < 0.3, "{scene}: {time}");
        }
        let [found, expected] = [with, without].map(|folder| fs::read(folder.path().join("out/state.csv")).unwrap());
        assert!(found == expected, "{scene}");
    }
}

#[test]
fn a_resumed_run_continues_its_frames_and_a_new_one_moves_them_aside() {
    let [unbroken, resumed] = [(); 2].map(|()| tempdir().unwrap());
    run_in(&unbroken, &format!("{WATER} --until 0.1 --every 0.02 --surfaces")).json();
    run_in(&resumed, &format!("{WATER} --until 0.05 --every 0.02 --surfaces")).json();
    run_in(&resumed, "--resume out --until 0.1").json();
    let [expected, out] = [&unbroken, &resumed].map(|folder| folder.path().join("out"));
    assert_eq!(listed_times(&out), listed_times(&expected));
    assert_eq!(names_in(&out.join("frames")).len(), 12);
    for name in names_in(&expected.join("frames")) {
        let [found, expected] = [&out, &expected].map(|folder| fs::read(folder.join("frames").join(&name)).unwrap());
        // A surface's vertices come in no fixed order.
        assert!(found == expected || (name.ends_with(".ply") && found.len() == expected.len()), "{name}");
    }

    run_in(&resumed, "--resume out --until 0.12 --every 0.01").json();
    assert_eq!(listed_times(&out).len(), 8);
    assert!(out.join("frames/surface_00007.ply").exists());

    fs::write(out.join("frames/notes.txt"), "mine").unwrap();
    run_in(&resumed, &format!("{WATER} --until 0.02 --every 0.02")).json();
    assert_eq!(listed_times(&out.join("earlier/1")).len(), 8);
    assert_eq!(names_in(&out.join("frames")), ["notes.txt", "state_00000.vtu", "state_00001.vtu"]);

    run_in(&resumed, &format!("{WATER} --until 0.02 --overwrite")).json();
    assert_eq!(names_in(&out.join("frames")), ["notes.txt"]);
    assert!(!out.join("state.pvd").exists());
}

#[test]
fn frames_that_cannot_be_written_are_refused_before_the_run() {
    let folder = tempdir().unwrap();
    run_in(&folder, &format!("{WATER} --until 100 --every 1e-6")).fails(2, &["100000 frames"]);
    run_in(&folder, "heat --size 200 --every 1 --surfaces").fails(2, &["--surfaces needs water"]);
    tandem_in(&folder, &format!("run {WATER} --every 1")).fails(2, &["--out"]);

    let mine = folder.path().join("out/frames/state_00002.vtu");
    fs::create_dir_all(mine.parent().unwrap()).unwrap();
    fs::write(&mine, "mine").unwrap();
    run_in(&folder, &format!("{WATER} --until 0.1 --every 0.02")).fails(2, &["state_00002.vtu"]);
    assert_eq!(fs::read_to_string(mine).unwrap(), "mine");
}

#[test]
fn the_surface_of_water_encloses_its_volume() {
    let folder = tempdir().unwrap();
    run_in(&folder, "still-tank --size 4000 --steps 1").json();
    let volume = read_json(&folder.path().join("out/summary.json"))["metrics"]["volume"].as_f64().unwrap();

    // Water that takes the surface's shape has its volume.
    let scene = "simulation = 'water'
        size = 30000
        params = { tank_length = 3, tank_height = 3, tank_width = 3 }
        layout.water = [{ file = 'out/surface.ply', unit = 'm', position = [1.5, 0.5, 1.5] }]";
    fs::write(folder.path().join("cast.toml"), scene).unwrap();
    let cast = tandem_in(&folder, "run cast.toml --backend serial --steps 1").json();
    let enclosed = cast["metrics"]["volume"].as_f64().unwrap();
    assert!((enclosed / volume - 1.0).abs() < 0.1, "{enclosed} for {volume}");
}

#[test]
fn the_inside_of_a_solid_has_a_list_of_its_own_which_a_resumed_run_continues() {
    let folder = tempdir().unwrap();
    run_in(&folder, "heat-sink --size 1000 --set steady=false --until 2 --every 1").json();
    run_in(&folder, "--resume out --until 4").json();
    assert_eq!(times_in_list(&folder.path().join("out"), "inside"), [0.0, 1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn a_steady_state_warns_that_it_has_no_time_to_run_until() {
    let warnings = |args: &str| stderr(&run_in(tempdir().unwrap().path(), args).output().unwrap());
    assert!(warnings("heat-sink --size 1000 --set steady=true --until 1").contains("--until does nothing"));
    assert!(!warnings("heat-sink --size 1000 --set steady=false --until 1").contains("--until"));
}
