//! The real window on a private screen: xdotool gives the input, and the program's log tells what happened.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use crate::screen::{KillOnDrop, Screen};
use crate::support::TIMEOUT;

pub struct Desktop {
    // Fields are dropped in order, and the window must end before its screen.
    pub window: KillOnDrop,
    pub screen: Screen,
    log: Receiver<String>,
}

impl Desktop {
    /// Opens the window on a plain X11 screen. Returns `None`, having reported a skip, if there can be none.
    pub fn open(command: Command, folder: &Path) -> Option<Self> {
        Some(Self::open_on(Screen::x11([1280, 800])?, command, folder))
    }

    /// Runs `command` in `folder`, which also holds its settings, and gives its window the focus.
    pub fn open_on(screen: Screen, mut command: Command, folder: &Path) -> Self {
        screen.attach(&mut command);
        command.env("TANDEM_CONFIG_DIR", folder);
        command.current_dir(folder).env("RUST_LOG", "tandem=info").stderr(Stdio::piped());
        let mut window = KillOnDrop(command.spawn().unwrap());
        let lines = BufReader::new(window.0.stderr.take().unwrap()).lines();
        let (sender, log) = channel();
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));

        let desktop = Self { window, screen, log };
        // Weston gives a new window the focus by itself.
        if !desktop.screen.is_wayland() {
            desktop.wait_for_log("adapter: ");
            desktop.xdotool("search --sync --onlyvisible --name ^Tandem$ windowfocus --sync");
        }
        desktop
    }

    /// Runs xdotool on this desktop with the space-separated `args`.
    pub fn xdotool(&self, args: &str) {
        self.screen.run(&format!("xdotool {args}"));
    }

    /// Reads the log up to the next line that contains `text`, and returns that line.
    pub fn wait_for_log(&self, text: &str) -> String {
        let mut seen = Vec::new();
        while let Ok(line) = self.log.recv_timeout(TIMEOUT) {
            if line.contains(text) {
                return line;
            }
            assert!(!line.contains("the lost device is still in use"), "{seen:#?}");
            seen.push(line);
        }
        panic!("\"{text}\" was not logged: {seen:#?}");
    }

    /// The lines that have been logged since the log was last read.
    pub fn new_log_lines(&self) -> Vec<String> {
        self.log.try_iter().collect()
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
