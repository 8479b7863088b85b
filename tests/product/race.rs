//! `tandem race`, `bench --threads`, and the recording of races and tours.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::{CommandChecks, column, has_adapter, tandem, tandem_in};

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// The delay of each frame of a GIF, in hundredths of a second.
fn frame_delays(path: &Path) -> Vec<u16> {
    let frames = gif::DecodeOptions::new().read_info(fs::File::open(path).unwrap()).unwrap();
    frames.into_iter().map(|frame| frame.unwrap().delay).collect()
}

#[test]
fn the_lane_that_gets_furthest_wins_and_one_that_cannot_run_says_why() {
    let report = tandem("race brunel --size 500 --seconds 0.3").without_adapter().json();
    let [serial, parallel, gpu] = &report["lanes"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(column(&report["lanes"], "backend"), json!(["serial", "parallel", "gpu"]));
    assert!(gpu["unavailable"].is_string() && gpu["steps"] == 0 && gpu["ms_per_step"].is_null(), "{gpu}");

    for lane in [serial, parallel] {
        // A step of this network is 0.1 ms.
        assert!((number(&lane["sim_time"]) - 1e-4 * number(&lane["steps"])).abs() < 1e-6, "{lane}");
        assert!(number(&lane["compute_s"]) > 0.299 && lane["unavailable"].is_null(), "{lane}");
    }
    let winner = if report["winner"] == "serial" { serial } else { parallel };
    assert_eq!(number(&winner["steps"]), number(&serial["steps"]).max(number(&parallel["steps"])));
    assert!(report["agreement"]["max_difference"] == 0.0 && report["agreement"]["step"].as_u64() > Some(0), "{report}");
}

#[test]
fn lanes_at_the_same_step_differ_by_rounding_until_chaos_has_grown_it() {
    if !has_adapter() {
        return;
    }
    for (steps, kind) in [(10, "rounding"), (1200, "chaos")] {
        let report =
            tandem(&format!("race dam-break --size 500 --lanes serial,gpu --same-step --steps {steps}")).json();
        assert_eq!(column(&report["lanes"], "steps"), json!([steps, steps]));
        assert!(report["agreement"]["step"] == steps && report["agreement"]["kind"] == kind, "{report}");
    }
}

#[test]
fn every_built_in_scene_races() {
    if !has_adapter() {
        return;
    }
    let scenes = tandem("list").json();
    for name in column(&scenes["scenes"], "name").as_array().unwrap().iter().filter_map(Value::as_str) {
        let report = tandem(&format!("race {name} --same-step --steps 2")).json();
        let has_run = |lane: &Value| lane["steps"].as_u64() > Some(0);
        let [serial, parallel, gpu] = &report["lanes"].as_array().unwrap()[..] else { panic!("{report}") };
        assert!(has_run(serial) && has_run(parallel), "{report}");
        assert_eq!(has_run(gpu), gpu["unavailable"].is_null(), "{report}");
        assert_ne!(report["agreement"]["kind"], "different", "{report}");
    }
}

#[test]
fn a_race_that_makes_no_sense_is_refused_with_the_cause() {
    tandem("race heat --lanes gpu").fails(2, &["at least two different lanes"]);
    tandem("race heat --lanes serial,serial").fails(2, &["at least two different lanes"]);
    tandem("race heat --steps 0").fails(2, &["nothing to race for"]);
    tandem("race heat --seconds 0").fails(2, &["--seconds"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_lane_that_does_not_fit_in_memory_says_so_and_the_other_runs() {
    let capped = |args: &str| crate::support::after_shell("ulimit -v 1000000", &tandem(args));
    let refusal = capped("run dam-break --backend serial --threads 2 --size 1e12").output().unwrap();
    let message = crate::support::stderr(&refusal);
    let size = message.split_once("a size of about ").unwrap().1.split_whitespace().next().unwrap();

    let report = capped(&format!("race dam-break --lanes serial,parallel --threads 2 --steps 2 --size {size}")).json();
    assert_eq!(column(&report["lanes"], "steps"), json!([2, 0]));
    assert!(report["lanes"][1]["unavailable"].as_str().unwrap().contains("memory"), "{report}");
}

#[test]
fn bench_gives_each_number_of_threads_its_speed_up_and_efficiency() {
    let folder = tempdir().unwrap();
    let args = "bench heat --size 2k --steps 10 --backends serial,parallel --threads 1,2,4 --out out";
    let report = tandem_in(&folder, args).json();
    let [serial, parallel @ ..] = &report["results"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(column(&json!(parallel), "threads"), json!([1, 2, 4]));
    for result in parallel {
        let speedup = number(&serial["ms_per_step"]) / number(&result["ms_per_step"]);
        assert!((number(&result["speedup"]) / speedup - 1.0).abs() < 1e-9, "{result}");
        assert!((number(&result["efficiency"]) * number(&result["threads"]) / speedup - 1.0).abs() < 1e-9, "{result}");
    }
    assert!(fs::read_to_string(folder.path().join("out/threads.svg")).unwrap().contains("ideal"));
}

#[test]
fn a_recorded_race_has_a_frame_for_each_stretch_of_the_winner_and_ends_on_the_result() {
    if !has_adapter() {
        return;
    }
    let folder = tempdir().unwrap();
    let args = "race brunel --size 300 --until 0.1 --frame-time 0.01 --fps 10 --resolution 320x180 --record race.gif";
    let report = tandem_in(&folder, args).json();
    let furthest = column(&report["lanes"], "steps").as_array().unwrap().iter().filter_map(Value::as_u64).max();
    assert_eq!(furthest, Some(1000));
    // The race takes about a second, and its result stands for another.
    let hundredths: u16 = frame_delays(&folder.path().join("race.gif")).iter().sum();
    assert!((150..400).contains(&hundredths), "{hundredths}");
}

#[test]
fn a_recorded_tour_lasts_as_long_as_its_stops_and_plays_every_cue() {
    if !has_adapter() {
        return;
    }
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("talk.toml"), include_str!("../data/formats/tour-cues.toml")).unwrap();
    let mut command = tandem_in(&folder, "--tour talk.toml --record talk.gif --fps 4 --resolution 320x180");
    let output = command.env("RUST_LOG", "tandem=info").output().unwrap();
    let log = crate::support::stderr(&output);
    assert!(output.status.success(), "{log}");
    for event in ["a race starts", "opened heat at size 1", "the race is left", "cue Crossover", "opened brunel"] {
        assert!(log.contains(event), "{event}: {log}");
    }
    assert_eq!(frame_delays(&folder.path().join("talk.gif")).iter().sum::<u16>(), 300);
}
