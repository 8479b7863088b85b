//! The real window, under Xvfb, driven by xdotool.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use crate::support::{has_adapter, size_and_water, skip, tandem};

/// Generous, since a software adapter shares two cores with the other tests.
const PATIENCE: Duration = Duration::from_secs(120);

/// Stops its process however the test ends.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

struct Desktop {
    // The window goes before its server.
    window: Process,
    _server: Process,
    display: String,
    log: Receiver<String>,
}

impl Desktop {
    fn open(args: &str, folder: &Path) -> Option<Self> {
        let mut server = Command::new("Xvfb");
        server.args(["-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"]);
        let server = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map(Process);
        let (Ok(mut server), Ok(_)) = (server, Command::new("xdotool").arg("version").output()) else {
            skip("Xvfb or xdotool");
            return None;
        };
        let display = format!(":{}", BufReader::new(server.0.stdout.take()?).lines().next()?.unwrap());

        let mut command = tandem(args);
        command.current_dir(folder).env("DISPLAY", &display).env("RUST_LOG", "tandem=info").stderr(Stdio::piped());
        let mut window = Process(command.spawn().unwrap());
        let (lines, (sender, log)) = (BufReader::new(window.0.stderr.take()?).lines(), channel());
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Some(Self { window, _server: server, display, log })
    }

    fn xdotool(&self, args: &str) {
        assert!(
            Command::new("xdotool").args(args.split(' ')).env("DISPLAY", &self.display).status().unwrap().success()
        );
    }

    /// The first line from now on that contains `text`.
    fn logged(&self, text: &str) -> String {
        let mut seen = Vec::new();
        while let Ok(line) = self.log.recv_timeout(PATIENCE) {
            if line.contains(text) {
                return line;
            }
            seen.push(line);
        }
        panic!("\"{text}\" was not logged: {seen:#?}");
    }

    /// Presses `key`, and gives the step at which the logged switch happened.
    fn switch(&self, key: &str, from_and_to: &str) -> u64 {
        self.xdotool(&format!("key {key}"));
        let line = self.logged(&format!("backend: {from_and_to} at step "));
        assert!(line.ends_with("because you chose it)"), "{line}");
        line.split(" at step ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap()
    }
}

#[test]
fn the_window_switches_backends_resizes_draws_and_survives_a_bad_file() {
    let folder = tempfile::tempdir().unwrap();
    // A late end keeps the scene from looping, so its step count only rises.
    let args = "dam-break --size 1k --backend parallel --until 1000";
    let Some(mut desktop) = has_adapter().then(|| Desktop::open(args, folder.path())).flatten() else { return };
    desktop.logged("opened dam-break");
    desktop.xdotool("search --sync --onlyvisible --name ^Tandem$ windowfocus --sync");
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

    desktop.xdotool("key ctrl+o sleep 2 type absent.obj");
    desktop.xdotool("key Return");
    desktop.logged("absent.obj: file not found");
    let (before, started) = (desktop.switch("1", "gpu -> serial"), Instant::now());
    steps.push(before);
    while steps.last() == Some(&before) && started.elapsed() < PATIENCE {
        steps.extend([desktop.switch("2", "serial -> parallel"), desktop.switch("1", "parallel -> serial")]);
    }
    assert!(steps.is_sorted() && steps.last() > Some(&before), "{steps:?}");
    assert!(desktop.window.0.try_wait().unwrap().is_none());
}
