//! Wrong calls exit with 2, other failures with 1, and each names its cause.

use crate::support::{CommandChecks, tandem};

#[test]
fn a_wrong_call_names_what_is_wrong() {
    let calls: [(&str, &[&str]); 15] = [
        ("run", &["name a scene"]),
        ("run dambreak", &["unknown scene \"dambreak\"", "Did you mean \"dam-break\"?"]),
        ("dambreak", &["unknown scene \"dambreak\""]),
        ("run brunel --set etta=1", &["unknown parameter \"etta\"", "Did you mean \"eta\"?"]),
        ("run brunel --set rules.gpu_min_row=1", &["Did you mean \"rules.gpu_min_rows\"?"]),
        ("run brunel --set g=nan", &["parameter g", "not a finite number"]),
        ("run brunel --set g", &["KEY=VALUE"]),
        ("run heat --backend cuda", &["unknown backend \"cuda\"", "serial, parallel, gpu, rules or auto"]),
        ("run heat --size -5", &["--size", "whole number"]),
        ("run heat --size 0", &["too small"]),
        ("run heat --until -1", &["--until", "negative"]),
        ("run heat --size 100 --set source=5000", &["source 5000 is not a vertex"]),
        ("run brunel --input assets/meshes/knot.obj", &["takes no input file"]),
        ("run model.blend", &["cannot open model.blend", ".obj"]),
        ("validate brunell", &["Did you mean \"brunel\"?"]),
    ];
    for (args, causes) in calls {
        tandem(args).without_adapter().fails(2, causes);
    }
    tandem("run heat").env("TANDEM_BACKEND", "cuda").fails(2, &["TANDEM_BACKEND", "unknown backend"]);
}

#[test]
fn a_bad_file_or_a_missing_adapter_is_an_error_rather_than_a_silent_fallback() {
    let calls: [(&str, &[&str]); 10] = [
        ("run heat --input absent.obj", &["absent.obj: file not found"]),
        ("run tests/data/obj-forms/err-empty.obj", &["err-empty.obj is an empty file"]),
        ("run tests/data/obj-forms/err-index-out-of-range.obj", &["line 21", "index 99"]),
        ("run heat --input assets", &["assets is a folder"]),
        ("run absent.toml", &["absent.toml: file not found"]),
        ("run heat --resume Cargo.toml", &["not a Tandem checkpoint"]),
        ("run heat --backend gpu", &["gpu backend cannot run", "no GPU adapter"]),
        ("bench heat --size 100 --backends gpu", &["gpu backend cannot run"]),
        ("run heat --screenshot heat.png", &["--screenshot needs an adapter"]),
        ("run heat --out Cargo.toml/results", &["cannot create the folder"]),
    ];
    for (args, causes) in calls {
        tandem(args).without_adapter().fails(1, causes);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_named_scene_with_no_window_to_show_it_in_fails() {
    tandem("heat").without_adapter().fails(1, &["no display", "tandem run"]);
    tandem("absent.obj").without_adapter().fails(1, &["absent.obj: file not found"]);
    tandem("--backend gpu").without_adapter().fails(1, &["gpu backend cannot run"]);
}

#[test]
fn a_layout_that_would_do_nothing_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    for simulation in ["turing", "brunel", "planet"] {
        std::fs::write(folder.path().join("a.toml"), format!("simulation = '{simulation}'\n[layout]\nambient = 1"))
            .unwrap();
        tandem("run a.toml")
            .current_dir(folder.path())
            .fails(1, &[simulation, "takes no [layout]", "water, heat, reaction, connectome, spiking"]);
    }
}
