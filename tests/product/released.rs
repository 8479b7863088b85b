//! Files that the released program stored, which must keep opening whole.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::tempdir;

use crate::support::{CommandChecks, copy_folder, read_table, say_skipped, tandem};

fn fixtures_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/released")
}

/// Asserts that each run in `released` resumes with the values that it had, continues in its own folder, and has a
/// scene that still runs.
fn check_runs(released: &Path) {
    let runs: Vec<PathBuf> = released.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    let runs: Vec<&PathBuf> = runs.iter().filter(|path| path.is_dir()).collect();
    assert!(runs.len() >= 6);
    for run in runs {
        let scratch = tempdir().unwrap();
        let copy = scratch.path().join("copy");
        let reexported = scratch.path().join("reexported");
        copy_folder(run, &copy);

        let saved = tandem("run --backend serial --steps 0 --resume").arg(&copy).arg("--out").arg(&reexported).json();
        for name in ["series.csv", "spikes.csv"].into_iter().filter(|name| run.join(name).exists()) {
            assert!(fs::read(reexported.join(name)).unwrap() == fs::read(run.join(name)).unwrap(), "{run:?}: {name}");
        }
        // The state may have gained columns, which follow the old ones.
        if let Ok(before) = fs::read_to_string(run.join("state.csv")) {
            let after = fs::read_to_string(reexported.join("state.csv")).unwrap();
            assert_eq!(before.lines().count(), after.lines().count(), "{run:?}");
            let is_kept = |(old, new): (&str, &str)| format!("{new},").starts_with(&format!("{old},"));
            assert!(before.lines().zip(after.lines()).all(is_kept), "{run:?}");
        }

        let further = saved["steps"].as_u64().unwrap() + 10;
        tandem(&format!("run --backend serial --steps {further} --resume")).arg(&copy).arg("--out").arg(&copy).json();
        let (_, series_before) = read_table(&run.join("series.csv"));
        assert!(read_table(&copy.join("series.csv")).1.starts_with(&series_before), "{run:?}");

        let rerun = tandem("run --backend serial --steps 1").arg(run.join("scene.toml")).json();
        assert_eq!(rerun["size"], saved["size"], "{run:?}");
    }
}

#[test]
fn the_released_runs_in_the_repository_resume_and_continue() {
    check_runs(&fixtures_folder());
}

#[test]
fn the_released_runs_in_the_test_data_resume_and_continue() {
    let Some(data) = std::env::var_os("TANDEM_TEST_DATA") else { return say_skipped("folder in TANDEM_TEST_DATA") };
    check_runs(&Path::new(&data).join("released"));
}

#[test]
fn a_released_report_can_be_laid_over_a_new_one() {
    let folder = tempdir().unwrap();
    let mut report = tandem("report --seconds 0.1 --out new.html --against");
    report.arg(fixtures_folder().join("report.html")).current_dir(&folder).without_adapter().json();
    assert!(fs::read_to_string(folder.path().join("new.html")).unwrap().contains("On the other machine"));
}
