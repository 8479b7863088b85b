//! The series and the spikes of long runs, unbroken and resumed.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tempfile::tempdir;

use crate::support::{CommandChecks, copy_folder, names_in, read_table, stderr, tandem_in};

/// A small run whose series has a row for each step.
const NETWORK: &str = "run cuba --size 100 --backend serial";
const LOGS: [&str; 3] = ["series.csv", "spikes.csv", "spikes.dat"];

fn run(folder: impl AsRef<Path>, options: &str) -> Value {
    tandem_in(folder, &format!("{NETWORK} {options}")).json()
}

fn assert_same_logs(first: &Path, second: &Path) {
    for name in LOGS {
        assert!(fs::read(first.join(name)).unwrap() == fs::read(second.join(name)).unwrap(), "{name} in {second:?}");
    }
}

#[test]
fn a_long_series_has_every_sample_whatever_the_batches() {
    let folder = tempdir().unwrap();
    run(&folder, "--steps 50k --out whole");
    let (_, rows) = read_table(&folder.path().join("whole/series.csv"));
    assert!(rows.iter().map(|row| row[0]).eq((0..=50_000).map(|step| f64::from(step) / 1e4)));
    run(&folder, "--steps 50k --batch 7 --checkpoint-every 0.01 --out batched");
    assert_same_logs(&folder.path().join("whole"), &folder.path().join("batched"));
}

#[test]
fn a_resumed_run_drops_the_rows_past_its_checkpoint_and_half_a_row() {
    let folder = tempdir().unwrap();
    let at = |path: &str| folder.path().join(path);
    run(&folder, "--steps 50k --out whole");
    run(&folder, "--steps 30k --out killed");
    for name in LOGS {
        let whole = fs::read(at("whole").join(name)).unwrap();
        let half_a_row = whole[..whole.len() - 200].iter().rposition(|byte| *byte == b'\n').unwrap() - 3;
        fs::write(at("killed").join(name), &whole[..half_a_row]).unwrap();
    }

    // A copy as a spreadsheet would save it, with a byte-order mark and CRLF line ends.
    copy_folder(&at("killed"), &at("resaved"));
    for name in ["series.csv", "spikes.csv"] {
        let text = fs::read_to_string(at("resaved").join(name)).unwrap();
        fs::write(at("resaved").join(name), format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    }

    let timings_before = fs::read_to_string(at("killed/timings.csv")).unwrap();
    for (from, to) in [("killed", "elsewhere"), ("resaved", "cleaned"), ("resaved", "resaved"), ("killed", "killed")] {
        run(&folder, &format!("--steps 50k --resume {from} --out {to}"));
        assert_same_logs(&at("whole"), &at(to));
    }
    assert!(fs::read(at("resaved/earlier/1/series.csv")).unwrap().starts_with("\u{feff}".as_bytes()));
    let timings = fs::read_to_string(at("killed/timings.csv")).unwrap();
    assert!(
        timings.starts_with(&timings_before) && timings.len() > timings_before.len() && !at("killed/earlier").exists()
    );
}

#[test]
fn resuming_an_older_checkpoint_keeps_the_later_results() {
    let folder = tempdir().unwrap();
    let at = |path: &str| folder.path().join(path);
    run(&folder, "--steps 2000 --out whole");
    run(&folder, "--steps 1000 --out out");
    let older = fs::read(at("out/checkpoint.tandem")).unwrap();
    for (name, earlier) in [("older.tandem", "1"), ("checkpoint.tandem", "2")] {
        run(&folder, "--steps 2000 --resume out --out out");
        fs::write(at("out").join(name), &older).unwrap();
        run(&folder, &format!("--steps 1500 --resume out/{name} --out out"));
        assert_same_logs(&at("whole"), &at("out/earlier").join(earlier));
    }
}

#[test]
fn a_checkpoint_that_was_moved_alone_gives_logs_that_are_whole_or_named_partial() {
    let folder = tempdir().unwrap();
    let at = |path: &str| folder.path().join(path);
    run(&folder, "--steps 40k --out whole");
    for (steps, series) in [("1000", "series.csv"), ("30k", "series-partial.csv")] {
        run(&folder, &format!("--steps {steps} --out first --overwrite"));
        fs::rename(at("first/checkpoint.tandem"), at("alone.tandem")).unwrap();
        let output =
            tandem_in(&folder, &format!("{NETWORK} --steps 35k --resume alone.tandem --out {steps}")).output().unwrap();
        assert!(output.status.success() && stderr(&output).contains("spikes-partial.csv"), "{}", stderr(&output));
        let summary = run(&folder, &format!("--steps 40k --resume {steps} --out {steps}"));
        assert!(summary["warnings"].to_string().contains("spikes-partial.csv"), "{summary}");

        let names = names_in(&at(steps));
        let logs: Vec<&str> =
            names.iter().map(String::as_str).filter(|name| name.starts_with("se") || name.starts_with("sp")).collect();
        assert_eq!(logs, [series, "spikes-partial.csv", "spikes-partial.dat"]);
        for name in [series, "spikes-partial.csv"] {
            let whole = read_table(&at("whole").join(name.replace("-partial", ""))).1;
            let found = read_table(&at(steps).join(name)).1;
            assert!(
                found.len() > 50 && whole.ends_with(&found) && (found == whole) == (name == "series.csv"),
                "{name}"
            );
        }
    }
}

#[test]
fn the_logs_of_another_run_are_not_continued() {
    let folder = tempdir().unwrap();
    run(&folder, "--steps 25k --seed 2 --out other");
    for name in ["series.csv", "spikes.csv"] {
        run(&folder, &format!("--steps 20k --out {name}"));
        fs::copy(folder.path().join("other").join(name), folder.path().join(name).join(name)).unwrap();
        tandem_in(&folder, &format!("{NETWORK} --steps 30k --resume {name} --out new"))
            .fails(1, &[name, "from another run"]);
    }
    assert!(!folder.path().join("new").exists());
}

#[test]
fn a_parameter_that_changes_on_resuming_is_repeated_by_the_exported_scene() {
    let folder = tempdir().unwrap();
    let plain = run(&folder, "--steps 2000");
    run(&folder, "--steps 777 --out out");
    let changed = run(&folder, "--steps 2000 --set g=0.1 --resume out --out out");
    assert_ne!(changed["state_hash"], plain["state_hash"]);
    let rerun = tandem_in(&folder, "run out/scene.toml --switch-every 300 --out rerun").json();
    assert_eq!(rerun["state_hash"], changed["state_hash"]);
    assert_same_logs(&folder.path().join("out"), &folder.path().join("rerun"));

    tandem_in(&folder, "run out/scene.toml --steps 500 --out parts").json();
    tandem_in(&folder, "run out/scene.toml --steps 777 --resume parts --out parts").json();
    tandem_in(&folder, "run out/scene.toml --resume parts --out parts").json();
    assert_same_logs(&folder.path().join("out"), &folder.path().join("parts"));
}

#[test]
fn resuming_keeps_what_a_user_has_added_to_a_log_or_to_a_result_with_no_fingerprint() {
    for (name, has_manifest) in [("series.csv", true), ("spikes.csv", true), ("state.csv", false)] {
        let folder = tempdir().unwrap();
        run(&folder, "--steps 500 --out .");
        let edited = fs::read_to_string(folder.path().join(name)).unwrap() + "# my note\n";
        fs::write(folder.path().join(name), &edited).unwrap();
        if has_manifest {
            tandem_in(&folder, &format!("{NETWORK} --out . --overwrite")).fails(2, &[name, "has been changed"]);
        } else {
            fs::remove_file(folder.path().join(".tandem-files.json")).unwrap();
        }
        run(&folder, "--steps 600 --resume . --out .");
        assert!(fs::read_to_string(folder.path().join("earlier/1").join(name)).unwrap() == edited, "{name}");
    }
}

#[test]
fn an_end_behind_the_checkpoint_does_not_shorten_the_exported_scene() {
    let folder = tempdir().unwrap();
    let expected = run(&folder, "--steps 500 --out .");
    run(&folder, "--steps 100 --resume . --out .");
    assert_eq!(tandem_in(&folder, "run scene.toml").json()["state_hash"], expected["state_hash"]);
}

#[test]
fn a_run_is_not_continued_once_its_initial_values_have_changed() {
    let folder = tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let resume = || tandem_in(&folder, "run --resume out --steps 6 --backend serial");
    write("mine.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    write("start.csv", "u\n1\n2\n3\n");
    let run = "run mine.obj --set initial=start.csv --backend serial";
    tandem_in(&folder, &format!("{run} --steps 3 --out out")).json();
    let unbroken = tandem_in(&folder, &format!("{run} --steps 6")).json();

    write("start.csv", "u\r\n1.0\r\n2.0\r\n3.0\r\n");
    assert_eq!(resume().json()["state_hash"], unbroken["state_hash"]);
    write("start.csv", "u\n1\n2\n4\n");
    resume().fails(1, &["the file of initial values has changed"]);
}
