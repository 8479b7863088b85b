//! A private desktop for testing the real window: Xvfb is the display, xdotool gives the input, and the program's log
//! tells what happened.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use crate::support::{has_adapter, skip_unless_gpu_required};

/// How long to wait for the window. It is generous, since a software adapter shares two cores with the other tests.
pub const TIMEOUT: Duration = Duration::from_secs(120);

/// A child process that is killed however the test ends.
pub struct KillOnDrop(pub Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Desktop {
    // Fields are dropped in order, and the window must end before its server.
    pub window: KillOnDrop,
    _server: KillOnDrop,
    display: String,
    log: Receiver<String>,
}

impl Desktop {
    /// Runs `command` in `folder`, which also holds its settings, and gives its window the focus.
    ///
    /// Returns `None`, having reported a skip, if there is no adapter, Xvfb or xdotool.
    pub fn open(mut command: Command, folder: &Path) -> Option<Self> {
        if !has_adapter() {
            return None;
        }

        let mut server = Command::new("Xvfb");
        server.args(["-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"]);
        let server = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map(KillOnDrop);
        let has_xdotool = Command::new("xdotool").arg("version").output().is_ok();
        let mut server = match server {
            Ok(server) if has_xdotool => server,
            _ => {
                skip_unless_gpu_required("Xvfb or xdotool");
                return None;
            }
        };
        // `-displayfd 1` makes Xvfb choose a free display, and print its number.
        let display = format!(":{}", BufReader::new(server.0.stdout.take()?).lines().next()?.unwrap());

        command.env("TANDEM_CONFIG_DIR", folder);
        command.current_dir(folder).env("DISPLAY", &display).env("RUST_LOG", "tandem=info").stderr(Stdio::piped());
        let mut window = KillOnDrop(command.spawn().unwrap());
        let lines = BufReader::new(window.0.stderr.take()?).lines();
        let (sender, log) = channel();
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));

        let desktop = Self { window, _server: server, display, log };
        desktop.xdotool("search --sync --onlyvisible --name ^Tandem$ windowfocus --sync");
        Some(desktop)
    }

    /// Runs xdotool on this desktop with the space-separated `args`.
    pub fn xdotool(&self, args: &str) {
        assert!(
            Command::new("xdotool").args(args.split(' ')).env("DISPLAY", &self.display).status().unwrap().success()
        );
    }

    /// Reads the log up to the next line that contains `text`, and returns that line.
    pub fn wait_for_log(&self, text: &str) -> String {
        let mut seen = Vec::new();
        while let Ok(line) = self.log.recv_timeout(TIMEOUT) {
            if line.contains(text) {
                return line;
            }
            seen.push(line);
        }
        panic!("\"{text}\" was not logged: {seen:#?}");
    }

    /// Opens a dialog with `key`, and answers it with `text`.
    pub fn answer_dialog(&self, key: &str, text: &str) {
        self.xdotool(&format!("key {key} sleep 2 type {text}"));
        self.xdotool("key Return");
    }

    /// Drags from the middle of the view in five moves of `[right, down]` pixels, slowly enough for frames to see them.
    pub fn drag_in_the_view(&self, [right, down]: [u32; 2]) {
        self.xdotool("search --name ^Tandem$ mousemove --window %1 590 320 sleep 0.5 mousedown 1");
        for _ in 0..5 {
            self.xdotool(&format!("sleep 0.4 mousemove_relative {right} {down}"));
        }
        self.xdotool("sleep 0.4 mouseup 1 sleep 0.4");
    }

    /// Presses `key` to switch backend, and returns the step at which the log says that it happened.
    pub fn switch_backend(&self, key: &str, from_and_to: &str) -> u64 {
        self.xdotool(&format!("key {key}"));
        let line = self.wait_for_log(&format!("backend: {from_and_to} at step "));
        assert!(line.ends_with("because you chose it)"), "{line}");
        line.split(" at step ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap()
    }
}
