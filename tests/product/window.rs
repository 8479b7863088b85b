//! The real window.

use std::fs;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::desktop::{Desktop, PATIENCE};
use crate::support::{Call, read_table, size_and_water, tandem, tandem_in};

#[test]
fn the_window_switches_backends_resizes_draws_and_survives_a_bad_file() {
    let folder = tempfile::tempdir().unwrap();
    // A late end keeps the scene from looping, so its step count only rises.
    let args = "dam-break --size 1k --backend parallel --until 1000";
    let Some(mut desktop) = Desktop::open(tandem(args), folder.path()) else { return };
    desktop.logged("opened dam-break");
    let mut steps = vec![desktop.switch("1", "parallel -> serial"), desktop.switch("2", "serial -> parallel")];
    steps.push(desktop.switch("3", "parallel -> gpu"));

    desktop.xdotool("search --name ^Tandem$ windowsize --sync 1000 640");
    let mut pictures = (1..).map(|number| {
        desktop.xdotool("key s");
        desktop.logged("saved ");
        size_and_water(&folder.path().join(format!("dam-break-{number:03}.png")))
    });
    // The new size reaches the window a moment after the server has it.
    let (size, water) = pictures.by_ref().take(5).find(|(size, _)| *size == [1000, 640]).unwrap();
    assert!(water > 0.005, "{size:?}: only {water} of the picture is water");

    desktop.answer("ctrl+o", "absent.obj");
    desktop.logged("absent.obj: file not found");
    let (before, started) = (desktop.switch("1", "gpu -> serial"), Instant::now());
    steps.push(before);
    while steps.last() == Some(&before) && started.elapsed() < PATIENCE {
        steps.extend([desktop.switch("2", "serial -> parallel"), desktop.switch("1", "parallel -> serial")]);
    }
    assert!(steps.is_sorted() && steps.last() > Some(&before), "{steps:?}");
    assert!(desktop.window.0.try_wait().unwrap().is_none());
}

#[test]
fn the_window_outlives_its_device_and_the_spikes_are_those_of_an_undisturbed_run() {
    let (folder, mut command) = (tempfile::tempdir().unwrap(), tandem("brunel --size 300 --backend gpu"));
    command.env("TANDEM_LOSE_DEVICE_AT", "150,300");
    let Some(desktop) = Desktop::open(command, folder.path()) else { return };
    (0..2).for_each(|_| drop(desktop.logged("It has been rebuilt")));
    desktop.answer("ctrl+e", "out");
    desktop.logged("exported step");
    let summary: Value = serde_json::from_slice(&fs::read(folder.path().join("out/summary.json")).unwrap()).unwrap();
    let undisturbed = tandem("run --backend serial").arg(folder.path().join("out/scene.toml")).json();
    assert!(summary["backend"] == "gpu" && summary["metrics"]["spikes"].as_u64() > Some(0), "{summary}");
    assert_eq!(summary["metrics"]["spike_hash"], undisturbed["metrics"]["spike_hash"]);
}

#[test]
fn a_tour_loops_with_its_stops_built_ahead_and_takes_a_new_view() {
    let folder = tempfile::tempdir().unwrap();
    let tour = folder.path().join("talk.toml");
    fs::write(&tour, include_str!("../data/formats/tour-1.toml")).unwrap();
    let Some(desktop) = Desktop::open(tandem("--tour talk.toml"), folder.path()) else { return };
    desktop.logged("opened heat at size");
    desktop.logged("tour: stop 2, built ahead");
    desktop.logged("opened brunel at size 200 on parallel");
    desktop.xdotool("key l key Prior");
    assert!(desktop.logged("opened heat").ends_with("on serial"));
    desktop.answer("v", "Again");
    desktop.logged("added stop 3");
    let text = fs::read_to_string(tour).unwrap();
    assert!(text.contains("caption = \"Again\"") && text.matches("zoom = 1.2").count() == 2, "{text}");
}

#[test]
fn saved_files_open_again_and_the_settings_come_back() {
    let folder = tempfile::tempdir().unwrap();
    let settings = folder.path().join("settings.toml");
    fs::write(&settings, include_str!("../data/formats/settings-1.toml")).unwrap();
    let Some(desktop) = Desktop::open(tandem("brunel --size 300 --set g=6"), folder.path()) else { return };
    desktop.logged("opened brunel");
    desktop.xdotool("key s");
    desktop.logged("saved ");
    assert_eq!(size_and_water(&folder.path().join("brunel-001.png")).0, [1920, 1080]);
    desktop.answer("ctrl+s", "mine");
    desktop.logged("mine.toml");
    let scene = fs::read_to_string(folder.path().join("mine.toml")).unwrap();
    assert!(scene.contains("g = 6.0") && scene.contains("gpu_min_rows = 4096.0"), "{scene}");
    desktop.answer("ctrl+k", "mine");
    desktop.logged("mine.tandem");

    desktop.xdotool("key Next");
    desktop.logged("opened cuba");
    desktop.answer("ctrl+o", "mine.tandem");
    desktop.logged("opened brunel at size 300");
    desktop.xdotool("key d");
    let started = Instant::now();
    while fs::read_to_string(&settings).unwrap().contains("is_light = true") && started.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(50));
    }
    let kept = fs::read_to_string(settings).unwrap();
    assert!(
        ["is_light = false", "mine.tandem", "bracket.obj", "size = [1000, 640]", "plots_height = 200"]
            .iter()
            .all(|part| kept.contains(part)),
        "{kept}"
    );
}

#[test]
fn an_export_has_every_spike_that_the_user_caused_and_its_scene_repeats_them() {
    let folder = tempfile::tempdir().unwrap();
    let at = |path: &str| folder.path().join(path);
    let Some(desktop) = Desktop::open(tandem("izhikevich --size 500 --backend gpu"), folder.path()) else { return };
    desktop.logged("opened izhikevich");
    desktop.drag_in_the_view();
    desktop.switch("1", "gpu -> serial");
    desktop.answer("ctrl+e", "out");
    desktop.logged("exported step");
    desktop.answer("ctrl+e", "out");
    desktop.logged("kept the earlier results");

    assert!(fs::read_to_string(at("out/scene.toml")).unwrap().contains("tool = \"stimulate\""));
    let rerun = tandem_in(&folder, "run out/scene.toml --backend parallel --out rerun").json();
    let summary: Value = serde_json::from_slice(&fs::read(at("out/summary.json")).unwrap()).unwrap();
    assert_eq!(summary["metrics"], rerun["metrics"]);
    assert_eq!(summary["metrics"]["spikes"], read_table(&at("out/spikes.csv")).1.len());
    for name in ["spikes.csv", "spikes.dat", "series.csv"] {
        assert!(fs::read(at("out").join(name)).unwrap() == fs::read(at("rerun").join(name)).unwrap(), "{name}");
    }
    let untouched = tandem(&format!("run izhikevich --size 500 --backend serial --steps {}", summary["steps"])).json();
    assert_ne!(untouched["metrics"]["spike_hash"], summary["metrics"]["spike_hash"]);
}

#[test]
fn paint_is_saved_with_the_scene_and_outlives_a_window_that_is_ended() {
    let folder = tempfile::tempdir().unwrap();
    let sphere = tandem("heat --size 2k --set shape=sphere --set initial=cold");
    let Some(mut desktop) = Desktop::open(sphere, folder.path()) else { return };
    let hottest = |scene: &str| {
        tandem_in(&folder, &format!("run {scene} --steps 0 --backend serial")).json()["metrics"]["max"].clone()
    };
    desktop.logged("opened heat");
    desktop.drag_in_the_view();
    desktop.xdotool("key r key bracketright");
    desktop.logged("opened heat");
    desktop.answer("ctrl+s", "painted");
    desktop.logged("painted.toml");
    assert_eq!(hottest("painted.toml"), 1.0);

    for _ in 0..3 {
        desktop.xdotool("sleep 1 key ctrl+z");
        desktop.logged("going back");
    }
    desktop.answer("ctrl+s", "undone");
    desktop.logged("undone.toml");
    assert_eq!(hottest("undone.toml"), 0.0);

    desktop.drag_in_the_view();
    std::process::Command::new("sh").args(["-c", &format!("kill {}", desktop.window.0.id())]).status().unwrap();
    let line = desktop.logged("its scene is kept as ");
    assert!(desktop.window.0.wait().unwrap().success());
    assert_eq!(hottest(line.split("kept as ").nth(1).unwrap()), 1.0);
}
