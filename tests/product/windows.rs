//! What only Windows does: events from the console, and files that another program holds open.

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::tempdir;
use windows_sys::Win32::System::Console::{CTRL_C_EVENT, GenerateConsoleCtrlEvent, SetConsoleCtrlHandler};
use windows_sys::core::BOOL;

use crate::support::{CommandChecks, has_adapter, names_in, read_json, say_skipped, tandem_in, wait_until};

const NETWORK: &str = "run cuba --size 300 --backend serial";
/// Set in a copy of the test program that has a console to itself.
const HAS_OWN_CONSOLE: &str = "TEST_HAS_OWN_CONSOLE";

/// Whether this process may send Ctrl-C to its console. If not, the present test has been run in one that may.
fn has_own_console() -> bool {
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    if std::env::var_os(HAS_OWN_CONSOLE).is_some() {
        return true;
    }
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args(["--exact", std::thread::current().name().unwrap()]).env(HAS_OWN_CONSOLE, "1");
    let output = again.creation_flags(CREATE_NO_WINDOW).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("1 passed"), "{report}");
    false
}

/// Starts `command`, presses Ctrl-C twice once its log has `cue`, and returns the whole log.
fn interrupt_at(mut command: Command, cue: &str, folder: &Path) -> String {
    extern "system" fn survive(_: u32) -> BOOL {
        true.into()
    }
    // SAFETY: the first call lets children receive Ctrl-C whatever this process inherited, and `survive` is a handler.
    unsafe {
        SetConsoleCtrlHandler(None, false.into());
        SetConsoleCtrlHandler(Some(survive), true.into());
    }

    let path = folder.join("log.txt");
    let log = || fs::read_to_string(&path).unwrap();
    command.env("RUST_LOG", "tandem=info").stdout(Stdio::null()).stderr(File::create(&path).unwrap());
    let mut child = command.spawn().unwrap();
    wait_until(cue, || log().contains(cue));
    for _ in 0..2 {
        // SAFETY: this only sends an event to the processes on this console.
        assert_ne!(unsafe { GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0) }, 0);
    }
    wait_until("the run to end", || child.try_wait().unwrap().is_some());
    assert_eq!(child.wait().unwrap().code(), Some(1), "{}", log());
    log()
}

#[test]
fn ctrl_c_ends_a_run_only_once_it_is_saved() {
    if !has_own_console() {
        return;
    }
    let folder = tempdir().unwrap();
    let run = |options: &str| tandem_in(&folder, &format!("{NETWORK} {options}"));
    let log = interrupt_at(run("--steps 1e15 --checkpoint-every 0.05 --out out"), "saved a checkpoint", folder.path());
    assert!(log.contains("interrupted at step"), "{log}");

    let steps = read_json(&folder.path().join("out/summary.json"))["steps"].as_u64().unwrap() + 100;
    let resumed = run(&format!("--steps {steps} --resume out --out out")).json();
    assert_eq!(resumed["state_hash"], run(&format!("--steps {steps} --out whole")).json()["state_hash"]);
    let [resumed, whole] = ["out", "whole"].map(|run| fs::read(folder.path().join(run).join("spikes.csv")).unwrap());
    assert!(resumed == whole);
}

#[test]
fn ctrl_c_does_not_reach_ffmpeg() {
    if Command::new("ffmpeg").arg("-version").output().is_err() {
        return say_skipped("ffmpeg");
    }
    if !has_adapter() || !has_own_console() {
        return;
    }
    let folder = tempdir().unwrap();
    let args = "run heat --size 100 --until 3000 --switch-every 20 --resolution 64x48 --record a.mp4";
    let log = interrupt_at(tandem_in(&folder, args), "at step 20", folder.path());
    assert!(log.contains("the recording so far is in"), "{log}");

    let mut decode = Command::new("ffmpeg");
    decode.args("-v error -i a.mp4 -f rawvideo -pix_fmt gray -".split(' ')).current_dir(&folder);
    let frames = decode.output().unwrap().stdout.len() / (64 * 48);
    assert!(frames >= 12, "{frames}");
}

#[test]
fn no_second_run_shares_a_folder() {
    let folder = tempdir().unwrap();
    let endless = || tandem_in(&folder, &format!("{NETWORK} --steps 1e15 --checkpoint-every 0.05 --out out"));
    let mut first = endless().stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("a checkpoint", || folder.path().join("out/checkpoint.tandem").exists());
    let second = tandem_in(&folder, &format!("{NETWORK} --steps 1 --out out")).output().unwrap();
    first.kill().unwrap();
    first.wait().unwrap();
    assert!(String::from_utf8_lossy(&second.stderr).contains("another run is writing to out"), "{second:?}");
}

#[test]
fn a_result_that_a_spreadsheet_holds_open_keeps_all_the_results_as_they_were() {
    const FILE_SHARE_READ: u32 = 1;
    let folder = tempdir().unwrap();
    let out = folder.path().join("out");
    let run = |options: &str| tandem_in(&folder, &format!("{NETWORK} --out out {options}"));
    let contents = || Vec::from_iter(names_in(&out).iter().map(|name| fs::read(out.join(name)).ok()));
    run("--steps 50").json();
    let before = contents();

    for name in ["series.csv", "state.csv", "spikes.csv"] {
        let _spreadsheet = File::options().read(true).share_mode(FILE_SHARE_READ).open(out.join(name)).unwrap();
        for options in ["--steps 90", "--steps 90 --overwrite", "--steps 90 --resume out"] {
            run(options).fails(1, &[name, "open in another program"]);
            assert!(contents() == before, "{name}, {options}");
        }
    }
    assert_eq!(run("--steps 90 --resume out").json()["steps"], 90);
}
