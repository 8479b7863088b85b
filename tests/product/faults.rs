//! A lost device, a kill, a full disk and too little memory.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::tempdir;

use crate::support::{Call, has_adapter, stderr, tandem};

const NETWORK: &str = "run brunel --size 500 --steps 600";

fn losing(steps: &str, options: &str) -> Command {
    let mut command = tandem(&format!("{NETWORK} {options}"));
    command.env("TANDEM_LOSE_DEVICE_AT", steps);
    command
}

#[test]
fn a_run_that_loses_its_device_ends_with_the_undisturbed_spikes() {
    if !has_adapter() {
        return;
    }
    let (calm, troubled) = (tempdir().unwrap(), tempdir().unwrap());
    let expected = tandem(&format!("{NETWORK} --backend serial --out")).arg(calm.path()).json();
    for (steps, options) in [("0,200,600", "--backend gpu"), ("120,250", "--switch-every 100")] {
        let found = losing(steps, options).arg("--out").arg(troubled.path()).json();
        assert_eq!([&found["steps"], &found["metrics"]], [&expected["steps"], &expected["metrics"]]);
        assert!(
            fs::read(troubled.path().join("spikes.csv")).unwrap() == fs::read(calm.path().join("spikes.csv")).unwrap()
        );
    }
    let message = stderr(&losing("200", "--backend gpu").output().unwrap());
    assert!(message.starts_with("warning: the GPU device was lost") && !message.contains("panicked"), "{message}");

    let again_and_again = "10,20,30,40";
    losing(again_and_again, "--backend gpu").fails(1, &["4 times within a minute", "last good state"]);
    let by_rules = "--set rules.software_gpu=true --set rules.gpu_min_neurons=1 --set rules.gpu_min_firing_rate=0 \
     --set rules.gpu_min_speedup=0";
    let on_the_cpu = losing(again_and_again, by_rules).json();
    assert!(on_the_cpu["backend"] == "serial" && on_the_cpu["metrics"] == expected["metrics"], "{on_the_cpu}");
}

/// `command` in a shell that has run `limit` first.
#[cfg(unix)]
fn limited(limit: &str, command: &Command) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{limit}; exec \"$0\" \"$@\"")]).arg(command.get_program()).args(command.get_args());
    shell.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell
}

#[test]
#[cfg(target_os = "linux")]
fn under_a_memory_cap_every_scene_refuses_what_does_not_fit() {
    for scene in tandem("list").json()["scenes"].as_array().unwrap() {
        let run = tandem(&format!("run {} --size 1e12", scene["name"].as_str().unwrap()));
        limited("ulimit -v 2097152", &run).fails(1, &["but this machine has 2.00 GiB", "would fit"]);
    }
}

fn saving(folder: &Path, steps: u64) -> Command {
    let mut command = tandem(&format!("run vector --size 300k --backend serial --steps {steps} --out"));
    command.arg(folder);
    command
}

fn saved_step(folder: &Path) -> u64 {
    tandem("run --backend serial --steps 0 --resume").arg(folder).json()["steps"].as_u64().unwrap()
}

fn contents(folder: &Path) -> Vec<Vec<u8>> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().map(|path| fs::read(path).unwrap()).collect()
}

#[test]
#[cfg(unix)]
fn a_full_disk_or_a_read_only_folder_loses_nothing() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    let folder = tempdir().unwrap();
    saving(folder.path(), 1).json();
    let before = contents(folder.path());
    limited("trap '' XFSZ; ulimit -f 100", &saving(folder.path(), 2)).fails(1, &["cannot write", "checkpoint.tandem"]);
    assert!(contents(folder.path()) == before);

    // No folder is read-only to root, so root runs the program with that privilege dropped.
    fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o555)).unwrap();
    let is_root = folder.path().metadata().unwrap().uid() == 0;
    let drop_privilege = "set -- --bounding-set=-dac_override \"$0\" \"$@\"; exec setpriv \"$@\"";
    if is_root && !limited(drop_privilege, &Command::new("true")).status().unwrap().success() {
        return crate::support::say_skipped("way for root to meet a read-only folder");
    }
    limited(if is_root { drop_privilege } else { ":" }, &saving(folder.path(), 2))
        .fails(1, &["cannot write", "Permission denied"]);
    assert!(contents(folder.path()) == before);
    fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn a_kill_during_a_save_leaves_the_old_checkpoint_or_the_new_one() {
    let folder = tempdir().unwrap();
    saving(folder.path(), 1).json();
    let drafts = || {
        let files = folder.path().read_dir().unwrap().flatten();
        files
            .filter(|file| {
                file.file_name().to_string_lossy().starts_with(".tandem-")
                    && file.metadata().is_ok_and(|data| data.len() > 0)
            })
            .count()
    };
    for steps in 2..6 {
        let (step_before, drafts_before) = (saved_step(folder.path()), drafts());
        let mut child = saving(folder.path(), steps).stdout(Stdio::null()).spawn().unwrap();
        while drafts() == drafts_before && child.try_wait().unwrap().is_none() {}
        child.kill().unwrap();
        child.wait().unwrap();
        assert!([step_before, steps].contains(&saved_step(folder.path())));
    }
}

#[test]
fn the_kept_scene_and_checkpoint_of_each_format_give_one_run() {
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
            let (key, least) = (parameter["key"].as_str().unwrap(), parameter["min"].as_f64());
            let below =
                [0, -1].into_iter().filter(|value| least > Some((*value).into())).map(|value| value.to_string());
            for value in below.chain(["nan".to_owned()]) {
                tandem(&format!("run {scene} --set {key}={value}")).fails(2, &[&format!("parameter {key}")]);
            }
        }
    }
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
        values
            .split(' ')
            .for_each(|value| tandem(&format!("run heat --record a.gif {flag} {value}")).fails(2, &[flag]));
    }
}

#[test]
fn saved_work_finds_its_mesh_after_their_folder_has_moved() {
    let root = tempdir().unwrap();
    let [before, after] = ["talk", "laptop"].map(|name| root.path().join(name));
    fs::create_dir_all(before.join("meshes")).unwrap();
    fs::write(before.join("meshes/mine.obj"), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    let expected =
        tandem("run --steps 3 --backend serial").arg(before.join("meshes/mine.obj")).arg("--out").arg(&before).json();
    fs::rename(before, &after).unwrap();
    for file in ["scene.toml", "checkpoint.tandem"] {
        assert_eq!(tandem("run --backend serial").arg(after.join(file)).json()["state_hash"], expected["state_hash"]);
    }
}
