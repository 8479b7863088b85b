//! Signals and kills in the middle of a run.

use std::fs;
use std::io::{BufRead, BufReader, Lines};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStderr, Command, Stdio};

use tempfile::tempdir;

use crate::support::{CommandChecks, after_shell, column, has_adapter, read_json, say_skipped, tandem_in};

const NETWORK: &str = "run cuba --size 300 --backend serial";

/// A run in a process group of its own, which is killed however the test ends.
struct BackgroundRun {
    child: Child,
    log: Lines<BufReader<ChildStderr>>,
}

impl BackgroundRun {
    fn start(mut command: Command) -> Self {
        command.env("RUST_LOG", "tandem=info").stdout(Stdio::null()).stderr(Stdio::piped()).process_group(0);
        let mut child = command.spawn().unwrap();
        Self { log: BufReader::new(child.stderr.take().unwrap()).lines(), child }
    }

    /// Reads stderr up to the next line that contains `text`, and returns that line.
    fn wait_for(&mut self, text: &str) -> String {
        let line = self.log.by_ref().map(Result::unwrap).find(|line| line.contains(text));
        line.unwrap_or_else(|| panic!("\"{text}\" was never said"))
    }

    /// Sends each of the space-separated `signals` to the whole group, as a terminal or a scheduler does.
    fn send_signals(&self, signals: &str) {
        let script = format!("for signal in {signals}; do kill -s $signal -- -{} 2>/dev/null; done", self.child.id());
        Command::new("sh").args(["-c", &script]).status().unwrap();
    }
}

impl Drop for BackgroundRun {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A run that only a signal ends, and that saves a checkpoint in `out` every 50 ms.
fn endless_run(folder: &Path) -> Command {
    tandem_in(folder, &format!("{NETWORK} --steps 1e15 --checkpoint-every 0.05 --out out"))
}

/// Resumes `out` for a few steps, and compares it with a run that was never stopped.
fn assert_resumes_as_if_unbroken(folder: &Path) {
    let saved = tandem_in(folder, &format!("{NETWORK} --steps 0 --resume out")).json()["steps"].as_u64().unwrap();
    assert!(saved > 0);
    let run = |options: &str| tandem_in(folder, &format!("{NETWORK} --steps {} {options}", saved + 100)).json();
    assert_eq!(run("--resume out --out out")["state_hash"], run("--out whole")["state_hash"]);
    for name in ["series.csv", "spikes.csv", "spikes.dat", "state.csv"] {
        let [resumed, whole] = ["out", "whole"].map(|run| fs::read(folder.join(run).join(name)).unwrap());
        assert!(resumed == whole, "{name}");
    }
}

#[test]
fn any_signals_end_a_run_only_once_it_is_saved() {
    for signals in ["INT", "TERM TERM", "HUP HUP TERM", "INT INT INT INT INT", "USR1", "XCPU"] {
        let folder = tempdir().unwrap();
        let mut run = BackgroundRun::start(endless_run(folder.path()));
        run.wait_for("saved a checkpoint");
        run.send_signals(signals);
        run.wait_for("stopping, and saving out");
        let message = run.wait_for("interrupted at step");
        let advice = r#"continue with `tandem run --resume "out" --out "out" --backend serial`"#;
        assert!(message.contains(advice), "{message}");
        assert_eq!(run.child.wait().unwrap().code(), Some(1), "{signals}");

        let summary = read_json(&folder.path().join("out/summary.json"));
        let rows = fs::read_to_string(folder.path().join("out/series.csv")).unwrap().lines().count();
        // The series has a header and a row for step 0.
        assert_eq!(summary["steps"], rows - 2, "{signals}");
        assert_resumes_as_if_unbroken(folder.path());
    }
}

#[test]
fn under_nohup_a_closed_terminal_does_not_stop_the_run() {
    let folder = tempdir().unwrap();
    let mut run = BackgroundRun::start(after_shell("trap '' HUP", &endless_run(folder.path())));
    run.wait_for("saved a checkpoint");
    run.send_signals("HUP");
    for _ in 0..5 {
        run.wait_for("saved a checkpoint");
    }
}

#[test]
fn a_killed_run_resumes_from_its_last_checkpoint_and_no_second_run_shares_its_folder() {
    let folder = tempdir().unwrap();
    let mut run = BackgroundRun::start(endless_run(folder.path()));
    run.wait_for("saved a checkpoint");
    endless_run(folder.path()).fails(1, &["another run is writing to out"]);
    run.wait_for("saved a checkpoint");
    drop(run);
    assert_resumes_as_if_unbroken(folder.path());
}

#[test]
fn a_recording_survives_repeated_signals() {
    if !has_adapter() {
        return;
    }
    for name in ["a.gif", "a.mp4"] {
        if name.ends_with("mp4") && Command::new("ffprobe").arg("-version").output().is_err() {
            return say_skipped("ffmpeg for its MP4 part");
        }
        let folder = tempdir().unwrap();
        let args = format!("run heat --size 100 --until 3000 --switch-every 20 --resolution 64x48 --record {name}");
        let mut run = BackgroundRun::start(tandem_in(&folder, &args));
        run.wait_for("at step 20");
        run.send_signals("INT INT TERM");
        run.wait_for("the recording so far is in");

        let path = folder.path().join(name);
        let frames = if name.ends_with("gif") {
            gif::DecodeOptions::new().read_info(fs::File::open(path).unwrap()).unwrap().into_iter().count()
        } else {
            let probe = Command::new("ffprobe")
                .args("-v error -show_entries stream=nb_frames -of csv=p=0".split(' '))
                .arg(path)
                .output();
            String::from_utf8(probe.unwrap().stdout).unwrap().trim().parse().unwrap()
        };
        assert!(frames >= 12, "{name} has {frames} frames");
    }
}

#[test]
fn a_file_that_appears_during_the_run_stays_and_the_run_is_not_lost() {
    let folder = tempdir().unwrap();
    let mine = folder.path().join("out/state.csv");
    let mut run = BackgroundRun::start(endless_run(folder.path()));
    run.wait_for("saved a checkpoint");
    fs::write(&mine, "mine").unwrap();
    run.send_signals("INT");
    run.wait_for("is saved; resume from it");
    run.child.wait().unwrap();
    assert_eq!(fs::read(&mine).unwrap(), b"mine");
    fs::remove_file(mine).unwrap();
    assert_resumes_as_if_unbroken(folder.path());
}

#[test]
fn a_sweep_that_is_stopped_or_killed_goes_on_within_its_run_and_ends_as_if_it_never_was() {
    let folder = tempdir().unwrap();
    let sweep = |out: &str| {
        let arguments = "sweep cuba --size 300 --backend serial --vary steps=10,2000000 --checkpoint-every 0.05 --out";
        tandem_in(&folder, &format!("{arguments} {out}"))
    };
    let status = |out: &str| sweep(out).arg("--list").json()["runs"].take();

    let mut steps_so_far = 0;
    for signal in ["INT", "KILL"] {
        let mut run = BackgroundRun::start(sweep("stopped"));
        while status("stopped")[1]["steps_result"].as_u64().unwrap_or(0) <= steps_so_far {}
        run.send_signals(signal);
        assert!(!run.child.wait().unwrap().success());

        let runs = status("stopped");
        assert_eq!(column(&runs, "status"), serde_json::json!(["done", "unfinished"]));
        steps_so_far = runs[1]["steps_result"].as_u64().unwrap();
    }

    let first_run = status("stopped")[0].take();
    let [stopped, whole] = ["stopped", "whole"].map(|out| sweep(out).json()["runs"].take());
    assert_eq!(stopped[0], first_run);
    let results =
        |out: &str, file: &str| fs::read(folder.path().join(out).join(whole[1]["folder"].as_str().unwrap()).join(file));
    for file in ["spikes.csv", "series.csv", "state.csv"] {
        assert!(results("stopped", file).unwrap() == results("whole", file).unwrap(), "{file}");
    }
}
