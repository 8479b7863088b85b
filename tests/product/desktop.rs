//! A desktop of its own for the real window: Xvfb, driven by xdotool.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use crate::support::{has_adapter, skip};

/// Generous, since a software adapter shares two cores with the other tests.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Stops its process however the test ends.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Desktop {
    // The window goes before its server.
    pub window: Process,
    _server: Process,
    display: String,
    log: Receiver<String>,
}

impl Desktop {
    /// Runs `command` in `folder`, which also holds its settings, and gives its window the focus.
    pub fn open(mut command: Command, folder: &Path) -> Option<Self> {
        has_adapter().then_some(())?;
        let mut server = Command::new("Xvfb");
        server.args(["-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"]);
        let server = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map(Process);
        let (Ok(mut server), Ok(_)) = (server, Command::new("xdotool").arg("version").output()) else {
            skip("Xvfb or xdotool");
            return None;
        };
        let display = format!(":{}", BufReader::new(server.0.stdout.take()?).lines().next()?.unwrap());

        command.env("TANDEM_CONFIG_DIR", folder);
        command.current_dir(folder).env("DISPLAY", &display).env("RUST_LOG", "tandem=info").stderr(Stdio::piped());
        let mut window = Process(command.spawn().unwrap());
        let (lines, (sender, log)) = (BufReader::new(window.0.stderr.take()?).lines(), channel());
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let desktop = Self { window, _server: server, display, log };
        desktop.xdotool("search --sync --onlyvisible --name ^Tandem$ windowfocus --sync");
        Some(desktop)
    }

    pub fn xdotool(&self, args: &str) {
        assert!(
            Command::new("xdotool").args(args.split(' ')).env("DISPLAY", &self.display).status().unwrap().success()
        );
    }

    /// The first line from now on that contains `text`.
    pub fn logged(&self, text: &str) -> String {
        let mut seen = Vec::new();
        while let Ok(line) = self.log.recv_timeout(PATIENCE) {
            if line.contains(text) {
                return line;
            }
            seen.push(line);
        }
        panic!("\"{text}\" was not logged: {seen:#?}");
    }

    /// Opens a dialog with `key`, and answers it with `text`.
    pub fn answer(&self, key: &str, text: &str) {
        self.xdotool(&format!("key {key} sleep 2 type {text}"));
        self.xdotool("key Return");
    }

    /// Drags a short way from the middle of the view, slowly enough for several frames to see it.
    pub fn drag_in_the_view(&self) {
        self.xdotool("search --name ^Tandem$ mousemove --window %1 590 320 sleep 0.5 mousedown 1");
        for _ in 0..5 {
            self.xdotool("sleep 0.4 mousemove_relative 9 3");
        }
        self.xdotool("sleep 0.4 mouseup 1 sleep 0.4");
    }

    /// Presses `key`, and gives the step at which the logged switch happened.
    pub fn switch(&self, key: &str, from_and_to: &str) -> u64 {
        self.xdotool(&format!("key {key}"));
        let line = self.logged(&format!("backend: {from_and_to} at step "));
        assert!(line.ends_with("because you chose it)"), "{line}");
        line.split(" at step ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap()
    }
}
