//! The real window for an hour, under random keys, drags, races and lost devices. It runs only when asked for:
//!
//! `cargo test --release --test product endurance -- --ignored --nocapture`

use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::desktop::Desktop;
use crate::memory::process_bytes;
use crate::support::{CommandChecks, column, tandem};

const DURATION: Duration = Duration::from_secs(3600);
/// The device is lost once in each of these, and the memory is measured once.
const INTERVAL: Duration = Duration::from_secs(90);
const MAX_GROWTH_MEGABYTES: u64 = 64;
/// The scene that is open whenever the memory is measured.
const REFERENCE_SCENE: &str = "dam-break";

/// The keys that need no answer. Those that switch and race are listed twice, to be pressed twice as often.
const KEYS: &str = "1 2 3 a g m 1 2 3 a g m c x w space period r ctrl+z ctrl+y bracketleft bracketleft bracketright \
                    Prior Next f s p h t d Tab Escape Escape";

#[derive(Clone, Debug)]
enum Input {
    Key(&'static str),
    /// A drag between two pixels. One that goes nowhere is a click.
    Drag([u32; 2], [u32; 2]),
    Open(String),
}

fn inputs(scenes: Vec<String>) -> impl Strategy<Value = Input> {
    // The top bar is left out, since its menu can end the program.
    let pixel = || [0..1230_u32, 45..700];
    prop_oneof![
        12 => select(Vec::from_iter(KEYS.split_whitespace())).prop_map(Input::Key),
        2 => (pixel(), pixel()).prop_map(|(from, to)| Input::Drag(from, to)),
        3 => pixel().prop_map(|at| Input::Drag(at, at)),
        1 => select(scenes).prop_map(Input::Open),
    ]
}

fn give(desktop: &Desktop, input: &Input) {
    match input {
        Input::Key(key) => desktop.xdotool(&format!("key {key} sleep 0.5")),
        Input::Drag([x0, y0], [x1, y1]) => desktop.xdotool(&format!(
            "mousemove {x0} {y0} sleep 0.2 mousedown 1 sleep 0.2 mousemove {x1} {y1} sleep 0.2 mouseup 1"
        )),
        Input::Open(scene) => {
            desktop.xdotool("key --delay 300 Escape Escape Escape");
            desktop.answer_dialog("ctrl+o", scene);
        }
    }
}

/// The pages of the program's files are left out: the system drops those at will, which would hide growth.
fn resident_megabytes(desktop: &Desktop) -> u64 {
    process_bytes(desktop.window.0.id(), "RssAnon:").unwrap() as u64 >> 20
}

#[test]
#[ignore = "it takes an hour"]
fn the_window_lasts_an_hour_with_no_panic_and_no_growth() {
    let intervals = DURATION.as_secs() / INTERVAL.as_secs();
    let losses = (0..intervals).map(|index| format!("{}s", (2 * index + 1) * INTERVAL.as_secs() / 2));
    let mut command = tandem(REFERENCE_SCENE);
    command.env("TANDEM_LOSE_DEVICE_AT", Vec::from_iter(losses).join(","));
    let folder = tempfile::tempdir().unwrap();
    let Some(mut desktop) = Desktop::open(command, folder.path()) else { return };

    let mut scenes: Vec<String> = serde_json::from_value(column(&tandem("list").json()["scenes"], "name")).unwrap();
    scenes.push(format!("{}/assets/meshes/shell.obj", env!("CARGO_MANIFEST_DIR")));
    let inputs = inputs(scenes);
    let mut runner = TestRunner::deterministic();

    let started = Instant::now();
    let mut log = Vec::new();
    let mut memory = Vec::new();
    let mut input_count = 0;
    for interval in 1..=intervals as u32 {
        while started.elapsed() < interval * INTERVAL {
            give(&desktop, &inputs.new_tree(&mut runner).unwrap().current());
            input_count += 1;

            let lines = desktop.new_log_lines();
            let has_fault = lines.iter().any(|line| line.contains("panicked") || line.contains("still in use"));
            log.extend(lines);
            let has_ended = desktop.window.0.try_wait().unwrap().is_some();
            assert!(!has_fault && !has_ended, "{:#?}", &log[log.len().saturating_sub(40)..]);
        }

        give(&desktop, &Input::Open(REFERENCE_SCENE.to_owned()));
        desktop.xdotool("sleep 4");
        memory.push(resident_megabytes(&desktop));
        println!("after {input_count} inputs: {memory:?} megabytes");
    }

    let count = |text: &str| log.iter().filter(|line| line.contains(text)).count() as u64;
    let counts = ["opened ", "backend: ", "a race starts", "adapter: "].map(|text| (text, count(text)));
    println!("logged: {counts:?}");
    assert!(counts.iter().all(|(_, count)| *count >= intervals), "{counts:?}");

    // The first quarter is left for compiling shaders. The least of a quarter leaves out what one large scene holds.
    let least_by_quarter = Vec::from_iter(memory.chunks(memory.len() / 4).map(|part| *part.iter().min().unwrap()));
    assert!(least_by_quarter[3] < least_by_quarter[1] + MAX_GROWTH_MEGABYTES, "{memory:?}");
}
