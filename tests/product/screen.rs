//! A private screen for the window: Xvfb, with a window manager or the Wayland compositor Weston inside it if wanted.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::support::{TIMEOUT, has_adapter, skip_unless_gpu_required, wait_until};

const WAYLAND_SOCKET: &str = "tandem-test";
/// How many pixels the X11 screen reaches past Weston's window, to the right and below.
const POINTER_MARGIN: u32 = 16;

/// A child process that is killed however the test ends.
pub struct KillOnDrop(pub Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Screen {
    // Fields are dropped in order, and a client must end before its server.
    manager: Option<KillOnDrop>,
    _server: KillOnDrop,
    display: String,
    /// The folder of Weston's socket, if Weston runs.
    wayland_folder: Option<TempDir>,
}

/// Starts `command` quietly. Returns `None`, having reported a skip, if there is no such program.
fn start(command: &mut Command) -> Option<KillOnDrop> {
    let child = command.stderr(Stdio::null()).spawn();
    if child.is_err() {
        skip_unless_gpu_required(&command.get_program().to_string_lossy());
    }
    child.ok().map(KillOnDrop)
}

impl Screen {
    /// An X11 screen of this size in pixels. Returns `None`, having reported a skip, without an adapter, Xvfb or xdotool.
    pub fn x11([width, height]: [u32; 2]) -> Option<Self> {
        if !has_adapter() {
            return None;
        }
        start(Command::new("xdotool").arg("version").stdout(Stdio::null()))?;

        let mut server = Command::new("Xvfb");
        server.args([
            "-displayfd",
            "1",
            "-screen",
            "0",
            &format!("{width}x{height}x24"),
            "-nolisten",
            "tcp",
            "-noreset",
        ]);
        let mut server = start(server.stdout(Stdio::piped()))?;
        // `-displayfd 1` makes Xvfb choose a free display, and print its number.
        let display = format!(":{}", BufReader::new(server.0.stdout.take()?).lines().next()?.unwrap());
        Some(Self { manager: None, _server: server, display, wayland_folder: None })
    }

    /// A Wayland screen of this size in pixels, with this many pixels to a point. Its input comes through X11.
    pub fn wayland(size: [u32; 2], scale: u32) -> Option<Self> {
        // Weston learns where the pointer is only as it enters, and can miss that while it starts. So the pointer
        // waits in a margin beside Weston's window.
        let mut screen = Self::x11(size.map(|side| side + POINTER_MARGIN))?;
        screen.run(&format!("xdotool mousemove {} {}", size[0] + POINTER_MARGIN / 2, size[1] + POINTER_MARGIN / 2));

        let folder = tempfile::tempdir().unwrap();
        let [width, height] = size.map(|side| side / scale);
        // Weston 10's pixman renderer crashes when a client's pool of buffers grows, so this uses its OpenGL one.
        let mut weston = screen.command(&format!(
            "weston --backend=x11-backend.so --no-config --idle-time=0 --socket={WAYLAND_SOCKET} \
             --width={width} --height={height} --scale={scale}"
        ));
        screen.manager = Some(start(weston.env("XDG_RUNTIME_DIR", folder.path()))?);
        wait_until("Weston's socket", || folder.path().join(WAYLAND_SOCKET).exists());
        screen.run("xdotool search --sync --onlyvisible --class Weston windowfocus --sync");
        screen.wayland_folder = Some(folder);
        Some(screen)
    }

    /// Adds the window manager Openbox to an X11 screen.
    pub fn with_window_manager(mut self) -> Option<Self> {
        self.manager = Some(start(self.command("openbox").stdout(Stdio::null()))?);
        wait_until("Openbox", || self.command("xdotool get_desktop").output().unwrap().status.success());
        Some(self)
    }

    pub fn is_wayland(&self) -> bool {
        self.wayland_folder.is_some()
    }

    /// Makes `command` a client of this screen alone.
    pub fn attach(&self, command: &mut Command) {
        match &self.wayland_folder {
            Some(folder) => command.env("XDG_RUNTIME_DIR", folder.path()).env("WAYLAND_DISPLAY", WAYLAND_SOCKET),
            None => command.env("DISPLAY", &self.display),
        };
    }

    /// An X11 client, from its name and arguments separated by spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.args(words).env("DISPLAY", &self.display).env_remove("WAYLAND_DISPLAY");
        command
    }

    /// Runs an X11 client to its end, and returns what it printed.
    pub fn run(&self, line: &str) -> String {
        // xdotool would wait for ever for a window that never comes.
        let output = self
            .command(&format!("timeout {} {line}", TIMEOUT.as_secs()))
            .output()
            .unwrap_or_else(|error| panic!("{line}: {error}"));
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// Whether all of these programs are installed. If not, this reports a skip.
    pub fn has(&self, programs: &[&str]) -> bool {
        programs.iter().all(|program| start(Command::new(program).arg("-version").stdout(Stdio::null())).is_some())
    }
}
