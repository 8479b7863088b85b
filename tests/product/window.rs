//! The real window, driven by keys and the mouse on a private desktop.

use std::fs;
use std::time::{Duration, Instant};

use crate::desktop::Desktop;
use crate::support::{CommandChecks, TIMEOUT, png_size_and_water_fraction, read_json, read_table, tandem, tandem_in};

#[test]
fn the_window_switches_backends_resizes_draws_and_survives_a_bad_file() {
    let folder = tempfile::tempdir().unwrap();
    // A late end keeps the scene from looping, so its step count only rises.
    let args = "dam-break --size 1k --backend parallel --until 1000";
    let Some(mut desktop) = Desktop::open(tandem(args), folder.path()) else { return };
    desktop.wait_for_log("opened dam-break");
    let mut steps =
        vec![desktop.switch_backend("1", "parallel -> serial"), desktop.switch_backend("2", "serial -> parallel")];
    steps.push(desktop.switch_backend("3", "parallel -> gpu"));

    desktop.xdotool("search --name ^Tandem$ windowsize --sync 1000 640");
    let mut pictures = (1..).map(|number| {
        desktop.xdotool("key s");
        desktop.wait_for_log("saved ");
        png_size_and_water_fraction(&folder.path().join(format!("dam-break-{number:03}.png")))
    });
    // The new size reaches the window a moment after the server has it.
    let (size, water) = pictures.by_ref().take(5).find(|(size, _)| *size == [1000, 640]).unwrap();
    assert!(water > 0.005, "{size:?}: only {water} of the picture is water");

    desktop.answer_dialog("ctrl+o", "absent.obj");
    desktop.wait_for_log("absent.obj: file not found");
    let before = desktop.switch_backend("1", "gpu -> serial");
    let started = Instant::now();
    steps.push(before);
    while steps.last() == Some(&before) && started.elapsed() < TIMEOUT {
        steps.extend([
            desktop.switch_backend("2", "serial -> parallel"),
            desktop.switch_backend("1", "parallel -> serial"),
        ]);
    }
    assert!(steps.is_sorted() && steps.last() > Some(&before), "{steps:?}");
    assert!(desktop.window.0.try_wait().unwrap().is_none());
}

#[test]
fn the_window_outlives_its_device_and_the_spikes_are_those_of_an_undisturbed_run() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = tandem("brunel --size 300 --backend gpu");
    command.env("TANDEM_LOSE_DEVICE_AT", "150,300");
    let Some(desktop) = Desktop::open(command, folder.path()) else { return };
    for _ in 0..2 {
        desktop.wait_for_log("It has been rebuilt");
    }
    desktop.answer_dialog("ctrl+e", "out");
    desktop.wait_for_log("exported step");

    let summary = read_json(&folder.path().join("out/summary.json"));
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
    desktop.wait_for_log("opened heat at size");
    desktop.wait_for_log("tour: stop 2, built ahead");
    desktop.wait_for_log("opened brunel at size 200 on parallel");
    desktop.xdotool("key l key Prior");
    assert!(desktop.wait_for_log("opened heat").ends_with("on serial"));
    desktop.answer_dialog("v", "Again");
    desktop.wait_for_log("added stop 3");
    let text = fs::read_to_string(tour).unwrap();
    assert!(text.contains("caption = \"Again\"") && text.matches("zoom = 1.2").count() == 2, "{text}");
}

#[test]
fn saved_files_open_again_and_the_settings_come_back() {
    let folder = tempfile::tempdir().unwrap();
    let settings = folder.path().join("settings.toml");
    fs::write(&settings, include_str!("../data/formats/settings-1.toml")).unwrap();
    let Some(desktop) = Desktop::open(tandem("brunel --size 300 --set g=6 --quality medium"), folder.path()) else {
        return;
    };
    desktop.wait_for_log("opened brunel");
    desktop.xdotool("key s");
    desktop.wait_for_log("saved ");
    assert_eq!(png_size_and_water_fraction(&folder.path().join("brunel-001.png")).0, [1920, 1080]);
    desktop.answer_dialog("ctrl+s", "mine");
    desktop.wait_for_log("mine.toml");
    let scene = fs::read_to_string(folder.path().join("mine.toml")).unwrap();
    assert!(scene.contains("g = 6.0") && scene.contains("gpu_min_rows = 4096.0"), "{scene}");
    desktop.answer_dialog("ctrl+k", "mine");
    desktop.wait_for_log("mine.tandem");

    desktop.xdotool("key Next");
    desktop.wait_for_log("opened cuba");
    desktop.answer_dialog("ctrl+o", "mine.tandem");
    desktop.wait_for_log("opened brunel at size 300");
    desktop.xdotool("key d");
    let started = Instant::now();
    while fs::read_to_string(&settings).unwrap().contains("is_light = true") && started.elapsed() < TIMEOUT {
        std::thread::sleep(Duration::from_millis(50));
    }
    let kept = fs::read_to_string(settings).unwrap();
    assert!(
        [
            "is_light = false",
            "quality = \"medium\"",
            "mine.tandem",
            "bracket.obj",
            "size = [1000, 640]",
            "plots_height = 200"
        ]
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
    desktop.wait_for_log("opened izhikevich");
    desktop.drag_in_the_view([9, 3]);
    desktop.switch_backend("1", "gpu -> serial");
    desktop.answer_dialog("ctrl+e", "out");
    desktop.wait_for_log("exported step");
    desktop.answer_dialog("ctrl+e", "out");
    desktop.wait_for_log("kept the earlier results");

    assert!(fs::read_to_string(at("out/scene.toml")).unwrap().contains("tool = \"stimulate\""));
    let rerun = tandem_in(&folder, "run out/scene.toml --backend parallel --out rerun").json();
    let summary = read_json(&at("out/summary.json"));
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
    let max_temperature = |scene: &str| {
        tandem_in(&folder, &format!("run {scene} --steps 0 --backend serial")).json()["metrics"]["max"].clone()
    };
    desktop.wait_for_log("opened heat");
    desktop.drag_in_the_view([9, 3]);
    desktop.xdotool("key r key bracketright");
    desktop.wait_for_log("opened heat");
    desktop.answer_dialog("ctrl+s", "painted");
    desktop.wait_for_log("painted.toml");
    assert_eq!(max_temperature("painted.toml"), 1.0);

    for _ in 0..3 {
        desktop.xdotool("sleep 1 key ctrl+z");
        desktop.wait_for_log("going back");
    }
    desktop.answer_dialog("ctrl+s", "undone");
    desktop.wait_for_log("undone.toml");
    assert_eq!(max_temperature("undone.toml"), 0.0);

    // The same stroke as before would be in `painted.toml` already, and need no backup.
    desktop.drag_in_the_view([3, 9]);
    std::process::Command::new("sh").args(["-c", &format!("kill {}", desktop.window.0.id())]).status().unwrap();
    let line = desktop.wait_for_log("its scene is kept as ");
    assert!(desktop.window.0.wait().unwrap().success());
    assert_eq!(max_temperature(line.split("kept as ").nth(1).unwrap()), 1.0);
}

#[test]
fn the_window_races_follows_a_new_size_outlives_its_device_and_goes_on_from_the_winner() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = tandem("brunel --size 300 --race");
    command.env("TANDEM_LOSE_DEVICE_AT", "100");
    let Some(desktop) = Desktop::open(command, folder.path()) else { return };
    desktop.wait_for_log("a race starts at step 0");
    let line = desktop.wait_for_log("It has been rebuilt");
    assert!(line.rsplit(' ').next().unwrap().parse::<u64>().unwrap() >= 100, "the leader's steps are kept: {line}");

    desktop.xdotool("key bracketright");
    desktop.wait_for_log("opened brunel at size 600");
    desktop.wait_for_log("a race starts at step 0");
    desktop.xdotool("sleep 2 key g");
    desktop.wait_for_log("the race is left at step");
    desktop.answer_dialog("ctrl+e", "out");
    desktop.wait_for_log("exported step");

    let summary = read_json(&folder.path().join("out/summary.json"));
    let unraced = tandem("run --backend serial").arg(folder.path().join("out/scene.toml")).json();
    assert_eq!(summary["metrics"]["spike_hash"], unraced["metrics"]["spike_hash"]);
}
