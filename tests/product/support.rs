//! Helpers that run the executable apart from the caller's settings, and read the files that it writes.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::Value;

/// How long to wait for something to happen. It is generous, since a software adapter shares two cores with the other
/// tests.
#[cfg(any(target_os = "linux", windows))]
pub const TIMEOUT: std::time::Duration = std::time::Duration::from_secs(120);

/// Waits for `condition`, and fails the test if `what` does not come about in time.
#[cfg(any(target_os = "linux", windows))]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = std::time::Instant::now();
    while !condition() {
        assert!(started.elapsed() < TIMEOUT, "waited in vain for {what}");
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}

/// A command that runs the executable with the space-separated `args`, in the repository's root.
///
/// It has no display, no saved profile or settings, and none of the caller's `TANDEM_` variables.
pub fn tandem(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tandem"));
    command.args(args.split_whitespace()).current_dir(env!("CARGO_MANIFEST_DIR"));
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("TANDEM_")) {
        command.env_remove(name);
    }
    for name in
        ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "RUST_LOG"]
    {
        command.env_remove(name);
    }

    static CALLS: AtomicU32 = AtomicU32::new(0);
    let cache = format!("{}/cache/{}", env!("CARGO_TARGET_TMPDIR"), CALLS.fetch_add(1, Ordering::Relaxed));
    // An earlier test run may have left this folder.
    let _ = std::fs::remove_dir_all(&cache);
    command.env("TANDEM_CACHE_DIR", &cache).env("TANDEM_CONFIG_DIR", &cache);
    command
}

/// Ways to adjust a [`tandem`] command, run it, and check how it ends.
pub trait CommandChecks {
    /// Hides every adapter: no real one uses wgpu's `noop` backend.
    fn without_adapter(&mut self) -> &mut Self;
    /// Runs with `--json`, asserts success, and returns the value that was printed.
    fn json(&mut self) -> Value;
    /// Runs, and asserts that the exit status is `code`, that stdout is empty, and that stderr has each of `causes`.
    fn fails(&mut self, code: i32, causes: &[&str]);
}

impl CommandChecks for Command {
    fn without_adapter(&mut self) -> &mut Self {
        self.env("WGPU_BACKEND", "noop")
    }

    fn json(&mut self) -> Value {
        let output = self.arg("--json").output().unwrap();
        assert!(output.status.success(), "{self:?}: {}", stderr(&output));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    fn fails(&mut self, code: i32, causes: &[&str]) {
        let output = self.output().unwrap();
        let message = stderr(&output);
        assert_eq!(output.status.code(), Some(code), "{self:?}: {message}");
        assert!(output.stdout.is_empty() && causes.iter().all(|cause| message.contains(cause)), "{self:?}: {message}");
    }
}

/// The program's stderr, without the line that libwayland adds when Mesa's driver starts with no desktop.
pub fn stderr(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    text.split_inclusive('\n').filter(|line| !line.starts_with("error: XDG_RUNTIME_DIR")).collect()
}

/// Reports that the test is skipped for lack of `what`, or fails it under `TANDEM_REQUIRE_GPU=1`.
pub fn skip_unless_gpu_required(what: &str) {
    assert!(std::env::var("TANDEM_REQUIRE_GPU").as_deref() != Ok("1"), "TANDEM_REQUIRE_GPU=1, but there is no {what}");
    say_skipped(what);
}

/// Says on stderr, past libtest's capture, that the test is skipped for lack of `what`.
pub fn say_skipped(what: &str) {
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    std::io::stderr().write_all(format!("SKIPPED {test}: there is no {what}\n").as_bytes()).unwrap();
}

/// Whether the machine has a GPU adapter. If not, this reports a skip, or fails under `TANDEM_REQUIRE_GPU=1`.
pub fn has_adapter() -> bool {
    static FOUND: OnceLock<bool> = OnceLock::new();
    let found = *FOUND.get_or_init(|| tandem("devices").json()["adapters"].get(0).is_some());
    if !found {
        skip_unless_gpu_required("GPU adapter");
    }
    found
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// The header and the rows of a CSV file of numbers.
pub fn read_table(path: &Path) -> (String, Vec<Vec<f64>>) {
    let text = std::fs::read_to_string(path).unwrap();
    let (header, rows) = text.split_once('\n').unwrap();
    (header.to_owned(), rows.lines().map(|row| row.split(',').map(|cell| cell.parse().unwrap()).collect()).collect())
}

/// The size of a PNG, and the fraction of its middle that is water: bright, and bluer than it is red.
pub fn png_size_and_water_fraction(path: &Path) -> ([u32; 2], f64) {
    let mut reader =
        png::Decoder::new(std::io::BufReader::new(std::fs::File::open(path).unwrap())).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let png::OutputInfo { width, height, .. } = reader.next_frame(&mut bytes).unwrap();

    let rows = bytes.as_chunks::<3>().0.chunks(width as usize).skip(height as usize / 8).take(5 * height as usize / 8);
    let middle: Vec<_> = rows.flat_map(|row| &row[row.len() / 4..2 * row.len() / 3]).collect();
    let water = middle.iter().filter(|[red, _, blue]| *blue > 90 && blue.saturating_sub(*red) > 70).count();
    ([width, height], water as f64 / middle.len() as f64)
}

/// The values of `key` in each object of the JSON array `rows`, as a JSON array.
pub fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

/// Copies a folder with all that it holds. The copies can be written, whatever the originals allow.
pub fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        let copy = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &copy);
        } else {
            std::fs::write(copy, std::fs::read(entry.path()).unwrap()).unwrap();
        }
    }
}

/// The sorted names in a folder, without the hidden ones.
pub fn names_in(folder: &Path) -> Vec<String> {
    let names = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> = names.filter(|name| !name.starts_with('.')).collect();
    names.sort();
    names
}

/// A [`tandem`] command whose working directory is `folder`.
pub fn tandem_in(folder: impl AsRef<Path>, args: &str) -> Command {
    let mut command = tandem(args);
    command.current_dir(folder);
    command
}

/// Wraps `command` in a shell that first runs `setup`, such as a `ulimit` or a `trap`.
#[cfg(unix)]
pub fn after_shell(setup: &str, command: &Command) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{setup}; exec \"$0\" \"$@\"")]).arg(command.get_program()).args(command.get_args());
    shell.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    shell
}

/// The block of TOML with this index in a page of the manual.
pub fn toml_example(page: &str, index: usize) -> &str {
    page.split("```toml").nth(index + 1).and_then(|rest| rest.split("```").next()).unwrap()
}
