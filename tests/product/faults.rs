//! A lost device, a kill, a full disk and values that make no sense.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::tempdir;

#[cfg(unix)]
use crate::support::after_shell;
use crate::support::{CommandChecks, has_adapter, read_json, stderr, tandem};

const NETWORK: &str = "run brunel --size 500 --steps 600";

/// A run of the network that loses its GPU device at each of the comma-separated `steps`.
fn run_losing_device(steps: &str, options: &str) -> Command {
    let mut command = tandem(&format!("{NETWORK} {options}"));
    command.env("TANDEM_LOSE_DEVICE_AT", steps);
    command
}

#[test]
fn a_run_that_loses_its_device_ends_with_the_undisturbed_spikes() {
    if !has_adapter() {
        return;
    }
    let undisturbed = tempdir().unwrap();
    let disturbed = tempdir().unwrap();
    let expected = tandem(&format!("{NETWORK} --backend serial --out")).arg(undisturbed.path()).json();
    for (steps, options) in [("0,200,600", "--backend gpu"), ("120,250", "--switch-every 100")] {
        let found = run_losing_device(steps, options).arg("--out").arg(disturbed.path()).json();
        assert_eq!([&found["steps"], &found["metrics"]], [&expected["steps"], &expected["metrics"]]);
        assert!(
            fs::read(disturbed.path().join("spikes.csv")).unwrap()
                == fs::read(undisturbed.path().join("spikes.csv")).unwrap()
        );
    }
    let message = stderr(&run_losing_device("200", "--backend gpu").output().unwrap());
    assert!(message.starts_with("warning: the GPU device was lost") && !message.contains("panicked"), "{message}");
    assert!(!message.contains("still in use"), "{message}");

    let repeated_losses = "10,20,30,40";
    run_losing_device(repeated_losses, "--backend gpu").fails(1, &["4 times within a minute", "last good state"]);
    let by_rules = "--set rules.software_gpu=true --set rules.gpu_min_neurons=1 --set rules.gpu_min_firing_rate=0 \
     --set rules.gpu_min_speedup=0";
    let on_the_cpu = run_losing_device(repeated_losses, by_rules).json();
    assert!(on_the_cpu["backend"] == "serial" && on_the_cpu["metrics"] == expected["metrics"], "{on_the_cpu}");
}

fn run_saving_to(folder: &Path, steps: u64) -> Command {
    let mut command = tandem(&format!("run vector --size 300k --backend serial --steps {steps} --out"));
    command.arg(folder);
    command
}

fn saved_step(folder: &Path) -> u64 {
    tandem("run --backend serial --steps 0 --resume").arg(folder).json()["steps"].as_u64().unwrap()
}

/// The bytes of each file in `folder`, in order of name.
#[cfg(unix)]
fn file_contents(folder: &Path) -> Vec<Vec<u8>> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().map(|path| fs::read(path).unwrap()).collect()
}

#[test]
#[cfg(unix)]
fn a_full_disk_or_a_read_only_folder_loses_nothing() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    let folder = tempdir().unwrap();
    run_saving_to(folder.path(), 1).json();
    let before = file_contents(folder.path());
    after_shell("trap '' XFSZ; ulimit -f 100", &run_saving_to(folder.path(), 2))
        .fails(1, &["cannot write", "checkpoint.tandem"]);
    assert!(file_contents(folder.path()) == before);

    // No folder is read-only to root, so root runs the program with that privilege dropped.
    fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o555)).unwrap();
    let is_root = folder.path().metadata().unwrap().uid() == 0;
    let drop_privilege = "set -- --bounding-set=-dac_override \"$0\" \"$@\"; exec setpriv \"$@\"";
    if is_root && !after_shell(drop_privilege, &Command::new("true")).status().unwrap().success() {
        return crate::support::say_skipped("way for root to meet a read-only folder");
    }
    after_shell(if is_root { drop_privilege } else { ":" }, &run_saving_to(folder.path(), 2))
        .fails(1, &["cannot write", "Permission denied"]);
    assert!(file_contents(folder.path()) == before);
    fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn a_kill_during_a_save_leaves_the_old_results_or_the_new_ones() {
    let folder = tempdir().unwrap();
    run_saving_to(folder.path(), 1).json();
    let staging = folder.path().join(".tandem-staging");
    for (steps, name) in (2..).zip(["checkpoint.tandem", "result.csv", "state.vtu", "moves.json"]) {
        let step_before = saved_step(folder.path());
        // The staging folder does not exist before the first kill.
        let _ = fs::remove_dir_all(&staging);
        let mut child =
            run_saving_to(folder.path(), steps).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while !staging.join(name).exists() && child.try_wait().unwrap().is_none() {}
        child.kill().unwrap();
        child.wait().unwrap();

        let step = saved_step(folder.path());
        let summary = read_json(&folder.path().join("summary.json"));
        assert!([step_before, steps].contains(&step) && summary["steps"] == step, "{name}");
    }
}

#[test]
fn the_stored_scene_and_checkpoint_of_each_format_give_one_run() {
    let hash = |file: &str| {
        tandem(&format!("run tests/data/formats/{file} --steps 400 --backend serial")).json()["state_hash"].clone()
    };
    let expected =
        tandem("run brunel --size 100 --seed 3 --set g=6 --steps 400 --backend serial").json()["state_hash"].clone();
    assert_eq!([hash("scene-1.toml"), hash("checkpoint-1.tandem")], [expected.clone(), expected]);
}

#[test]
fn a_value_that_makes_no_sense_is_refused_by_name_for_every_parameter() {
    for scene in [
        "dam-break",
        "heat",
        "turing",
        "markov",
        "modes",
        "brunel",
        "microcircuit",
        "connectome",
        "impact",
        "nucleus",
        "matmul",
        "eigh",
    ] {
        for parameter in tandem(&format!("list {scene}")).json()["parameters"].as_array().unwrap() {
            let key = parameter["key"].as_str().unwrap();
            let min = parameter["min"].as_f64();
            // A column, a sheet or a neuron may have any name.
            if key.ends_with("_column") || key.ends_with("sheet") || (scene, key) == ("connectome", "watch") {
                continue;
            }
            let below_min =
                [0, -1].into_iter().filter(|value| min > Some((*value).into())).map(|value| value.to_string());
            for value in below_min.chain(["nan".to_owned()]) {
                tandem(&format!("run {scene} --set {key}={value}")).fails(2, &[&format!("parameter {key}")]);
            }
        }
    }
}

#[test]
fn a_value_that_makes_no_sense_is_refused_by_name_for_a_flag() {
    for (flag, values) in [
        ("--threads", "0 -1 nan"),
        ("--switch-every", "0 -1"),
        ("--batch", "0"),
        ("--steps", "-1 nan"),
        ("--until", "nan"),
        ("--frame-time", "0 -1 nan"),
        ("--fps", "0"),
        ("--resolution", "0x9"),
    ] {
        for value in values.split(' ') {
            tandem(&format!("run heat --record a.gif {flag} {value}")).fails(2, &[flag]);
        }
    }
}
