//! The window on the desktops that people have: Wayland, small and dense screens, other keyboards and odd settings.

use std::fs;
use std::path::Path;

use tempfile::tempdir;

use crate::desktop::Desktop;
use crate::screen::Screen;
use crate::support::{CommandChecks, png_size_and_water_fraction, tandem};

/// A late end keeps the scene from looping.
const WATER: &str = "dam-break --size 1k --backend parallel --until 1000";
const SMALL_SCREEN: [u32; 2] = [1366, 768];
/// The middle of the button for Serial, in points from the window's right edge and from its top.
const SERIAL_BUTTON: [f64; 2] = [247.0, 84.0];

/// Saves a picture of the window, and returns its size and the fraction of it that is water.
fn take_picture(desktop: &Desktop) -> ([u32; 2], f64) {
    desktop.xdotool("key s");
    let line = desktop.wait_for_log("saved ");
    let folder = fs::read_link(format!("/proc/{}/cwd", desktop.window.0.id())).unwrap();
    png_size_and_water_fraction(&folder.join(line.rsplit(' ').next().unwrap()))
}

/// Checks that the window fits on a screen of this `size`, shows water, and takes a click where it draws a button.
fn assert_is_usable(screen: Screen, size: [u32; 2], scale: f64) {
    let folder = tempdir().unwrap();
    let mut command = tandem(WATER);
    command.env("WINIT_X11_SCALE_FACTOR", scale.to_string());
    let desktop = Desktop::open_on(screen, command, folder.path());
    desktop.wait_for_log("the first view is drawn");
    let ([width, height], water) = take_picture(&desktop);
    let case = format!("{width}x{height} on {size:?} at a scale of {scale}");
    assert!(width <= size[0] && height <= size[1] && width > size[0] / 2, "{case}");
    assert!(water > 0.005, "{case}: only {water} of the picture is water");

    // In full screen the window's corner is the screen's.
    desktop.xdotool("key F11");
    desktop.wait_for_log("full screen: on");
    let has_filled_the_screen = |_| take_picture(&desktop).0 == size.map(|side| side - side % scale.floor() as u32);
    let filled = (0..5).any(has_filled_the_screen);
    assert!(filled, "{case}");

    // The panels shrink until they have 960 by 560 points.
    let pixels_per_point = scale.min(f64::from(size[0]) / 960.0).min(f64::from(size[1]) / 560.0);
    let x = f64::from(size[0]) - SERIAL_BUTTON[0] * pixels_per_point;
    let y = SERIAL_BUTTON[1] * pixels_per_point;
    desktop.xdotool(&format!("mousemove {x:.0} {y:.0} sleep 1 click 1"));
    desktop.wait_for_log("backend: parallel -> serial");
}

#[test]
fn on_x11_the_window_fits_and_takes_clicks_at_every_scale() {
    for (size, scale) in [(SMALL_SCREEN, 1.0), (SMALL_SCREEN, 1.5), ([2048, 1152], 2.0), ([1920, 1080], 3.0)] {
        let Some(screen) = Screen::x11(size).and_then(Screen::with_window_manager) else { return };
        assert_is_usable(screen, size, scale);
    }
}

#[test]
fn on_wayland_the_window_fits_and_takes_clicks_at_every_scale() {
    for (size, scale) in [(SMALL_SCREEN, 1), ([2048, 1152], 2), ([1920, 1080], 3)] {
        let Some(screen) = Screen::wayland(size, scale) else { return };
        assert_is_usable(screen, size, scale.into());
    }
}

#[test]
fn on_wayland_the_window_switches_backends_saves_and_outlives_its_device() {
    let Some(screen) = Screen::wayland(SMALL_SCREEN, 1) else { return };
    let mut devices = tandem("devices");
    screen.attach(&mut devices);
    let expected = serde_json::json!({"server": "Wayland", "monitors": [{"width": 1366, "height": 768, "scale": 1.0}]});
    assert_eq!(devices.json()["desktop"], expected);

    let folder = tempdir().unwrap();
    let mut command = tandem(WATER);
    command.env("TANDEM_LOSE_DEVICE_AT", "100");
    let desktop = Desktop::open_on(screen, command, folder.path());
    desktop.wait_for_log("It has been rebuilt");
    let steps = [desktop.switch_backend("3", "parallel -> gpu"), desktop.switch_backend("1", "gpu -> serial")];
    assert!(steps.is_sorted() && steps[0] >= 100, "{steps:?}");
    assert!(take_picture(&desktop).1 > 0.005);
    desktop.answer_dialog("ctrl+s", "mine");
    desktop.wait_for_log("mine.toml");
}

#[test]
fn full_screen_follows_the_window_manager_and_the_desktop_knows_the_program() {
    let Some(screen) = Screen::x11(SMALL_SCREEN).and_then(Screen::with_window_manager) else { return };
    if !screen.has(&["wmctrl", "xprop"]) {
        return;
    }
    let folder = tempdir().unwrap();
    let desktop = Desktop::open_on(screen, tandem(WATER), folder.path());
    desktop.wait_for_log("the first view is drawn");
    let properties = desktop.screen.run("xprop -name Tandem -len 16 -notype 32c _NET_WM_ICON");
    assert!(properties.contains("= 256, 256"), "{properties}");
    assert!(desktop.screen.run("xprop -name Tandem WM_CLASS").contains(r#""tandem", "tandem""#));

    let by_key = "xdotool key F11";
    let by_manager = "wmctrl -r Tandem -b toggle,fullscreen";
    for (toggle, state) in
        [by_key, by_manager, by_key, by_key, by_manager, by_key].iter().zip(["on", "off"].iter().cycle())
    {
        desktop.screen.run(toggle);
        desktop.wait_for_log(&format!("full screen: {state}"));
    }
}

#[test]
fn a_dpi_of_zero_and_a_stale_wayland_display_do_not_stop_the_window() {
    let Some(screen) = Screen::x11(SMALL_SCREEN).filter(|screen| screen.has(&["xprop"])) else { return };
    screen.run("xprop -root -f RESOURCE_MANAGER 8s -set RESOURCE_MANAGER Xft.dpi:0");
    let folder = tempdir().unwrap();
    let mut command = tandem(WATER);
    command.env("WAYLAND_DISPLAY", "wayland-gone").env("XDG_RUNTIME_DIR", folder.path());
    let desktop = Desktop::open_on(screen, command, folder.path());
    assert!(desktop.wait_for_log("the window is up").ends_with("at a scale of 1"));
    desktop.wait_for_log("the first view is drawn");

    tandem("heat").env("WAYLAND_DISPLAY", "wayland-gone").fails(1, &["nothing answers at WAYLAND_DISPLAY"]);
}

/// X11's codes for the keys at these places of an English keyboard.
const RIGHT_ALT: u32 = 108;
const DIGIT_1: u32 = 10;
const LEFT_BRACKET: u32 = 34;

#[test]
fn shortcuts_work_on_other_layouts_whichever_key_is_released_first() {
    // The layout, and X11's code for the key that types `]` with AltGr.
    for (layout, closing_bracket) in [("de", 18), ("fr", 20), ("cz", 42)] {
        let Some(screen) = Screen::x11(SMALL_SCREEN).filter(|screen| screen.has(&["setxkbmap"])) else { return };
        // Xvfb gives xdotool's keyboard a layout only once that has been used.
        screen.run("xdotool key Shift_L");
        screen.run(&format!("setxkbmap {layout}"));
        let folder = tempdir().unwrap();
        let desktop = Desktop::open_on(screen, tandem("brunel --size 100 --backend parallel"), folder.path());
        desktop.wait_for_log("the first view is drawn");

        // This key types a letter or an accent here, and must not halve the size. BackSpace takes an accent back.
        desktop.xdotool(&format!("key {LEFT_BRACKET} key BackSpace"));
        for size in [200, 400] {
            desktop.xdotool(&format!(
                "keydown {RIGHT_ALT} keydown {closing_bracket} keyup {RIGHT_ALT} keyup {closing_bracket}"
            ));
            assert!(desktop.wait_for_log("opened brunel").contains(&format!("at size {size} ")), "{layout}");
        }
        desktop.switch_backend(&DIGIT_1.to_string(), "parallel -> serial");
    }
}

/// A picture of a scene with this `title`.
fn picture_with_title(folder: &Path, title: &str) -> Vec<u8> {
    let scene = folder.join("titled.toml");
    fs::write(&scene, format!("simulation = \"heat\"\nsize = 100\ntitle = \"{title}\"")).unwrap();
    let picture = folder.join("titled.png");
    let mut command = tandem("run --steps 0 --backend serial --resolution 400x240 --overwrite --screenshot");
    command.args([&picture, &scene]).json();
    fs::read(picture).unwrap()
}

/// Every missing letter is drawn as the same box, so two titles that differ would give one picture.
#[test]
fn chinese_japanese_and_korean_are_drawn_with_a_system_font() {
    let fonts = std::process::Command::new("fc-list").arg(":lang=ja:lang=ko:lang=zh-cn").output();
    if !fonts.is_ok_and(|fonts| !fonts.stdout.is_empty()) {
        return crate::support::skip_unless_gpu_required("font with Chinese, Japanese and Korean");
    }
    if !crate::support::has_adapter() {
        return;
    }
    let folder = tempdir().unwrap();
    let picture = |title| picture_with_title(folder.path(), title);
    assert!(picture("热") == picture("热"));
    for [first, second] in [["热", "水"], ["ね", "つ"], ["열", "물"]] {
        assert!(picture(first) != picture(second), "{first} and {second} look alike");
    }
}
