//! Measuring a machine: the profile, the report, regret, and what single steps cost.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{CommandChecks, column, has_adapter, read_json, read_table, stderr, tandem};

/// A two-thread command that keeps its profile in the folder `cache`.
fn with_cache(args: &str, cache: &Path) -> Command {
    let mut command = tandem(&format!("{args} --threads 2"));
    command.env("TANDEM_CACHE_DIR", cache);
    command
}

fn only_file(folder: &Path) -> PathBuf {
    let files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 1, "{files:?}");
    files[0].clone()
}

/// Edits the JSON of the one profile in the folder `cache`.
fn edit_profile(cache: &Path, edit: impl FnOnce(&mut Value)) {
    let mut contents = read_json(&only_file(cache));
    edit(&mut contents["profile"]);
    std::fs::write(only_file(cache), contents.to_string()).unwrap();
}

#[test]
fn auto_starts_from_the_profile_until_it_is_damaged_or_forgotten() {
    let cache = tempfile::tempdir().unwrap();
    let call = |args: &str| {
        let mut command = with_cache(args, cache.path());
        command.without_adapter();
        command
    };
    let run = "run vector --size 4096 --steps 1";
    assert_eq!(call("calibrate --seconds 1").json()["profile"], json!(only_file(cache.path())));
    let bucket = |seconds: f64| json!({ "12": [{ "work": 4096, "seconds": seconds, "date": 0 }] });
    edit_profile(cache.path(), |profile| {
        profile["costs"]["vector add"] = json!({ "serial": bucket(1e-3), "parallel": bucket(2e-3) })
    });
    let decision = &call(run).json()["decision"];
    assert_eq!([&decision["backend"], &decision["by_rules"]], ["serial", "parallel"]);
    assert_eq!(column(&decision["estimates"], "ms_per_step"), json!([1.0, 2.0, null]));
    assert_eq!(column(&decision["estimates"], "source"), json!(["saved", "saved", null]));

    std::fs::write(only_file(cache.path()), "{\"format\": 1, \"hardw").unwrap();
    let output = call(run).output().unwrap();
    assert!(output.status.success() && stderr(&output).contains("is damaged, so Auto starts afresh"));
    assert_eq!(stderr(&call(run).output().unwrap()), "");
    call("calibrate --forget").json();
    assert_eq!(cache.path().read_dir().unwrap().count(), 0);
    assert_eq!(call(run).json()["backend"], "parallel");
}

#[test]
fn a_policy_checks_the_gpus_answer_first_and_avoids_it_after_a_mismatch() {
    let cache = tempfile::tempdir().unwrap();
    let run = "run heat --size 9k --steps 2 --backend rules --set rules.software_gpu=true";
    if has_adapter() {
        assert_eq!(with_cache(run, cache.path()).json()["backend"], "gpu");
        edit_profile(cache.path(), |profile| {
            assert!(profile["gpu_differences"]["heat"].as_f64().unwrap() < 1e-4);
            profile["gpu_differences"]["heat"] = json!(0.5);
        });
        let summary = with_cache(run, cache.path()).json();
        assert_eq!(summary["backend"], "parallel");
        assert!(summary["decision"]["estimates"][2]["ruled_out"].as_str().unwrap().contains("differed from serial's"));
    }
}

#[test]
fn a_report_needs_no_other_file_and_can_be_laid_over_another() {
    let folder = tempfile::tempdir().unwrap();
    let report = |args: &str| {
        let mut command = tandem(&format!("report --seconds 2 {args}"));
        command.without_adapter().current_dir(folder.path());
        command
    };
    let families = column(&report("--out a.html").json()["families"], "scene");
    let families: Vec<String> = serde_json::from_value(families).unwrap();
    // New families may come between the released ones, which keep their order.
    let released = ["dam-break", "heat", "markov", "brunel", "impact", "nuclide-chart", "vector", "matmul", "eigh"];
    assert_eq!(Vec::from_iter(families.iter().map(String::as_str).filter(|name| released.contains(name))), released);
    report("--against a.html").json();
    let page = std::fs::read_to_string(folder.path().join("tandem-report-001.html")).unwrap();
    assert_eq!(page.matches("On the other machine").count(), families.len());
    // Each family has its crossover, its speed-up against threads, and the parts of its step.
    assert_eq!(page.matches("<svg").count(), 3 * families.len());
    assert!(page.contains("no GPU that Tandem can use") && !page.contains("src=") && !page.contains("href="));

    report("--against a.html --out a.html").fails(2, &["would replace"]);
    std::fs::write(folder.path().join("b.html"), "<html></html>").unwrap();
    report("--against b.html").fails(1, &["b.html is not a report"]);
}

#[test]
fn regret_is_the_extra_time_relative_to_the_best_fixed_backend() {
    let scores = &tandem("bench heat --regret --size 500 --seconds 0.3").without_adapter().json()["regret"];
    assert_eq!(column(scores, "policy"), json!(["serial", "parallel", "rules", "auto, saved", "auto, cold"]));
    let figure = |row: usize, key: &str| scores[row][key].as_f64().unwrap();
    let best = figure(0, "seconds").min(figure(1, "seconds"));
    assert!((0..5).all(|row| figure(row, "regret") == figure(row, "seconds") / best - 1.0));
}

#[test]
fn bench_counts_the_dispatches_and_bytes_of_each_way_of_stepping() {
    let traffic = |options: &str| {
        let row = &tandem(&format!("bench vector --size 4096 --backends gpu --steps 9 {options}")).json()["results"][0];
        ["dispatches", "bytes_moved"].map(|key| row[key].as_f64().unwrap())
    };
    if has_adapter() {
        let vector_bytes = 4.0 * 4096.0;
        assert_eq!(["", "--set op=sum --batch 3"].map(traffic), [[1.0, 0.0], [2.0, 0.0]]);
        assert_eq!(
            ["--read-back", "--set data=streamed"].map(traffic),
            [[1.0, vector_bytes], [1.0, 3.0 * vector_bytes]]
        );
    }
}

#[test]
fn bench_writes_a_table_and_a_chart() {
    let folder = tempfile::tempdir().unwrap();
    tandem("bench matmul --sizes 256,4096 --steps 3 --out").arg(folder.path()).without_adapter().json();
    let [table, chart] =
        ["bench.csv", "bench.svg"].map(|name| std::fs::read_to_string(folder.path().join(name)).unwrap());
    assert!(table.starts_with("size,backend,ms_per_step,ms_low,ms_high,setup_s,upload_s,steps_to_repay,"), "{table}");
    assert_eq!([table.lines().count(), chart.matches("<circle").count()], [5, 4]);
}

#[test]
fn a_steps_passes_add_up_to_the_step() {
    let rows = tandem("compare brunel --size 500 --steps 300").json()["backends"].clone();
    let available_backends = if has_adapter() { 3 } else { 2 };
    for row in &rows.as_array().unwrap()[..available_backends] {
        let passes = row["passes"].as_array().unwrap();
        let total: f64 = passes.iter().map(|pass| pass["ms_per_step"].as_f64().unwrap()).sum();
        assert!(
            passes[0]["name"] == "update" && (total / row["ms_per_step"].as_f64().unwrap() - 1.0).abs() < 1e-6,
            "{row}"
        );
    }
}

#[test]
fn a_kernel_exports_its_whole_result_and_names_the_parameter_that_is_too_large() {
    let folder = tempfile::tempdir().unwrap();
    tandem("run eigh --set n=3 --set batch=200 --set matrices=repeated --steps 1 --out").arg(folder.path()).json();
    let (header, rows) = read_table(&folder.path().join("result.csv"));
    assert_eq!((header.as_str(), rows.len()), ("matrix,eigenvalue,value", 600));
    // The identity plus a matrix of rank one, whose trace is this sine.
    let sine = (std::f64::consts::TAU * 20.5 / 200.0).sin();
    assert!(
        rows[60..63]
            .iter()
            .zip([1.0, 1.0, 1.0 + sine])
            .all(|(row, exact)| row[0] == 20.0 && (row[2] - exact).abs() < 1e-6)
    );

    tandem("run matmul --set n=32768 --set batch=1M").fails(1, &["lower n or batch"]);
    tandem("bench eigh --set batch=40 --sizes 1k,10k").fails(2, &["no effect on a scene with batch set"]);
}
