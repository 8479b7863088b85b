//! `tandem sweep`. `interruptions.rs` stops and continues one.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::process::Stdio;

use serde_json::json;
use tempfile::tempdir;

use crate::support::{CommandChecks, column, names_in, stderr, tandem_in};

/// Decay at the rate `r`, so that the mean at time 1 is `start * exp(-r)`.
const DECAY: &str = "simulation = 'reaction'\nsize = 200\nuntil = 1\nbackend = 'serial'\n[layout]\n\
    constants = { r = 1, start = 1 }\nspecies = [{ name = 'u', diffusivity = 0.01, initial = 'start', rate = '-r * u' }]";

fn folder_with_decay() -> tempfile::TempDir {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("decay.toml"), DECAY).unwrap();
    folder
}

fn read_rows(folder: &Path) -> Vec<HashMap<String, String>> {
    csv::Reader::from_path(folder.join("sweep.csv")).unwrap().deserialize().map(Result::unwrap).collect()
}

fn cells(folder: &Path, heading: &str) -> Vec<String> {
    read_rows(folder).into_iter().map(|row| row[heading].clone()).collect()
}

#[test]
fn the_table_has_every_combination_with_its_exact_result_and_each_run_repeats_alone() {
    let folder = folder_with_decay();
    let vary = "--vary constants.r=0.5:1.5:3 --vary constants.start=1,2";
    tandem_in(&folder, &format!("sweep decay.toml {vary} --set time_step=0.001 --measure mean:u_mean --out out"))
        .json();

    let out = folder.path().join("out");
    assert!(fs::read_to_string(out.join("sweep.csv")).unwrap().starts_with("constants.r,constants.start,u_"));
    assert_eq!(cells(&out, "constants.r"), ["0.5", "0.5", "1", "1", "1.5", "1.5"]);
    for row in read_rows(&out) {
        let [rate, start, last, mean] = ["constants.r", "constants.start", "u_mean", "mean_u_mean"]
            .map(|heading| row[heading].parse::<f64>().unwrap());
        assert!((last / (start * (-rate).exp()) - 1.0).abs() < 1e-3, "{row:?}");
        assert!((mean / (start * (1.0 - (-rate).exp()) / rate) - 1.0).abs() < 1e-3, "{row:?}");
        assert_eq!(tandem_in(&out, &format!("run {}/scene.toml", row["folder"])).json()["metrics"]["u_mean"], last);
    }
    let chart = fs::read_to_string(out.join("sweep.svg")).unwrap();
    assert!(chart.contains("constants.start = 2") && chart.matches("<circle").count().is_multiple_of(6), "{chart}");
}

#[test]
fn size_seed_and_a_path_into_the_layout_give_what_run_gives() {
    let folder = tempdir().unwrap();
    let vary = "--vary size=1k,1500 --vary seed=3 --vary obstacles.pier.position.x=4.5,5";
    let runs =
        tandem_in(&folder, &format!("sweep pier {vary} --until 0.6 --backend serial --out out")).json()["runs"].take();
    assert_eq!(column(&runs, "size"), json!([1000, 1000, 1500, 1500]));

    let alone = "run pier --size 1500 --seed 3 --set obstacles.pier.position.x=4.5 --until 0.6 --backend serial";
    assert_eq!(tandem_in(&folder, alone).json()["metrics"]["energy"], runs[2]["energy"]);
    assert_ne!(runs[2]["energy"], runs[3]["energy"]);
}

#[test]
fn a_run_that_fails_in_any_way_leaves_the_rest_and_says_why() {
    let folder = folder_with_decay();
    let vary = "--vary size=200,=1+1,1e13 --vary species.u.rate=1e9*u*u,-u";
    let output = tandem_in(&folder, &format!("sweep decay.toml {vary} --out out")).output().unwrap();
    assert!(output.status.code() == Some(1) && stderr(&output).contains("1 of 6 runs are done; 5 failed"));

    let out = folder.path().join("out");
    assert_eq!(cells(&out, "status"), ["failed", "done", "failed", "failed", "failed", "failed"]);
    let errors = cells(&out, "error");
    assert!(
        errors[1].is_empty() && errors[2].contains("not a finite number") && errors[5].contains("memory"),
        "{errors:?}"
    );
    assert_eq!([&cells(&out, "size")[2], &cells(&out, "species.u.rate")[1]], ["'=1+1", "'-u"]);
}

#[test]
fn a_wrong_call_is_refused_before_anything_is_written() {
    let folder = folder_with_decay();
    for (arguments, cause) in [
        ("--vary constant.r=1,2", "Did you mean \"constants.r\"?"),
        ("--vary species.v.rate=1,2", "unknown entry \"v\""),
        ("--vary seed=1,2 --vary seed=3", "varied twice"),
        ("--vary seed=1:200:200 --vary size=200:399:200", "40000 runs"),
        ("--vary seed=1,2 --run 3", "numbered 1 to 2"),
        ("--vary seed=1,2 --measure peak:u", "max, min, mean, last"),
    ] {
        tandem_in(&folder, &format!("sweep decay.toml {arguments} --out out")).fails(2, &[cause]);
    }
    assert_eq!(names_in(folder.path()), ["decay.toml"]);

    fs::write(folder.path().join("sweep.csv"), "mine").unwrap();
    tandem_in(&folder, "sweep decay.toml --vary seed=1,2 --out .").fails(2, &["sweep.csv", "outside Tandem"]);
    assert_eq!(names_in(folder.path()), ["decay.toml", "sweep.csv"]);
}

#[test]
fn processes_that_each_do_one_run_fill_in_one_table() {
    let folder = folder_with_decay();
    let sweep = |more: &str| tandem_in(&folder, &format!("sweep decay.toml --vary constants.r=1:6:6 --out out {more}"));
    let start =
        |number| sweep(&format!("--run {number}")).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    for process in [1, 2, 3, 5, 6].map(start) {
        let output = process.wait_with_output().unwrap();
        assert!(output.status.success(), "{}", stderr(&output));
    }

    let out = folder.path().join("out");
    let statuses = ["done", "done", "done", "waiting", "done", "done"];
    assert_eq!(cells(&out, "status"), statuses);
    assert_eq!(column(&sweep("--list").json()["runs"], "status"), json!(statuses));
    assert_eq!(names_in(&out), ["runs", "sweep-runs.txt", "sweep.csv", "sweep.svg"]);
}

#[test]
fn a_run_is_reused_until_its_scene_or_input_changes_and_another_sweeps_table_is_kept() {
    let folder = folder_with_decay();
    let make_mesh = |shape: &str| tandem_in(&folder, &format!("shape {shape} part.obj --size 200 --overwrite")).json();
    let wall_times = |more: &str| {
        let sweep = format!("sweep decay.toml --input part.obj --set refine=false --out out --vary seed={more}");
        column(&tandem_in(&folder, &sweep).json()["runs"], "wall_s")
    };
    make_mesh("sphere");
    let first = wall_times("1,2");
    assert_eq!(wall_times("1,2 --backend parallel"), first);
    assert!(!folder.path().join("out/earlier").exists());

    assert_eq!(wall_times("3,1,2")[1], first[0]);
    assert_eq!(cells(&folder.path().join("out/earlier/1"), "seed"), ["1", "2"]);
    assert_ne!(wall_times("1,2 --until 0.5")[0], first[0]);
    make_mesh("torus");
    assert_ne!(wall_times("1,2")[0], first[0]);
    make_mesh("sphere");
    assert_eq!(wall_times("1,2"), first);
    assert_ne!(wall_times("1,2 --overwrite")[0], first[0]);
}
