//! The memory guard: its estimates against measured peaks, and its advice under `ulimit`.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use tempfile::tempdir;

use crate::support::{CommandChecks, after_shell, column, has_adapter, stderr, tandem, tandem_in};

const MIB: f64 = 1024.0 * 1024.0;
/// The part of the guard's reserve that a run on the CPU takes, whatever its size.
const FIXED_BYTES: f64 = 12.0 * MIB;

/// Wraps `command` so that its address space is limited to `mebibytes`.
fn with_memory_cap(mebibytes: u64, command: &Command) -> Command {
    after_shell(&format!("ulimit -v {}", mebibytes * 1024), command)
}

/// The number that follows the first `before` in `text`.
fn number_after(text: &str, before: &str) -> f64 {
    let rest = text.split_once(before).unwrap_or_else(|| panic!("no \"{before}\" in {text}")).1;
    rest.split_whitespace().next().unwrap().parse().unwrap()
}

/// The size that the guard suggests for `run` under a cap.
fn suggested_size(mebibytes: u64, run: &str) -> f64 {
    let output = with_memory_cap(mebibytes, &tandem(&format!("{run} --size 1e12"))).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{run}");
    number_after(&stderr(&output), "a size of about ")
}

/// The bytes that Linux gives under `key`, such as `VmPeak:`, for a process. One that has ended has none.
pub fn process_bytes(pid: u32, key: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.contains(key).then(|| 1024.0 * number_after(&status, key))
}

/// Runs `command`, and returns its log and the peak in bytes that Linux keeps under `key`.
fn log_and_peak(mut command: Command, key: &str) -> (String, f64) {
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut peak = 0.0;
    // The system keeps the peak, so only the last reading before the end counts.
    while child.try_wait().unwrap().is_none() {
        peak = process_bytes(child.id(), key).unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(2));
    }

    let output = child.wait_with_output().unwrap();
    let log = stderr(&output);
    assert!(output.status.success(), "{command:?}: {log}");
    (log, peak)
}

/// Runs `command`, and returns the guard's estimate for its scene and the growth of its address space since that
/// estimate, both in bytes.
fn estimate_and_growth(mut command: Command) -> (f64, f64) {
    command.env("RUST_LOG", "tandem::memory=debug,tandem::model::memory=debug");
    let (log, peak) = log_and_peak(command, "VmPeak:");
    let scene_log = log.split_once("model::memory").unwrap().1;
    (number_after(scene_log, " needs "), peak - number_after(&log, "resident, and "))
}

#[test]
fn every_scene_runs_at_the_size_that_is_said_to_fit_and_peaks_within_its_estimate() {
    // This leaves about 45 MiB for the scene.
    const CAP_MIB: u64 = 214;
    /// The one simulation that has no built-in scene.
    const OWN_NETWORK: &str = "tests/data/own-network.toml";
    let names = column(&tandem("list").json()["scenes"], "name");
    for name in names.as_array().unwrap().iter().map(|name| name.as_str().unwrap()).chain([OWN_NETWORK]) {
        let folder = tempdir().unwrap();
        let run = format!("run {name} --backend parallel --threads 2 --steps 2 --checkpoint-every 1e-6");
        let run = format!("{run} --out {}", folder.path().display());
        let size = suggested_size(CAP_MIB, &run);
        let (estimate, growth) =
            estimate_and_growth(with_memory_cap(CAP_MIB, &tandem(&format!("{run} --size {size}"))));
        let figures = format!("{name} at {size}: {:.0} MiB estimated, {:.0} measured", estimate / MIB, growth / MIB);
        assert!(estimate > 20.0 * MIB && growth < estimate + FIXED_BYTES && estimate < 3.5 * growth, "{figures}");
    }
}

#[test]
fn the_size_that_is_said_to_fit_runs_beside_an_adapter_and_on_it() {
    if !has_adapter() || !tandem("devices").json()["adapters"][0].to_string().contains("software") {
        // A driver for real hardware maps more addresses than such a cap allows.
        return crate::support::say_skipped("software adapter in first place");
    }
    for run in ["run brunel --steps 1000", "run brunel --steps 30 --backend gpu", "run vector --steps 2 --backend gpu"]
    {
        let run = format!("{run} --threads 2");
        let size = suggested_size(1024, &run);
        with_memory_cap(1024, &tandem(&format!("{run} --size {size}"))).json();
    }
}

#[test]
fn a_network_on_the_gpu_takes_no_more_memory_for_more_steps() {
    if !has_adapter() {
        return;
    }
    for scene in ["brunel", "cuba", "coba", "adex", "stdp", "tests/data/own-network.toml"] {
        let peak = |steps| log_and_peak(tandem(&format!("run {scene} --backend gpu --steps {steps}")), "VmHWM:").1;
        let [short, long] = [50, 500].map(peak);
        assert!(short > 0.0 && long < short + 64.0 * MIB, "{scene}: {short} and {long} bytes");
    }
}

#[test]
fn what_a_small_file_asks_for_is_refused_once_it_has_been_read() {
    let folder = tempdir().unwrap();
    let write = |name: &str, text: String| fs::write(folder.path().join(name), text).unwrap();
    let edges = (0..30_000).map(|neuron| format!("{neuron},{},100\n", neuron + 1));
    write("delays.csv", format!("source,target,delay_ms\n{}", edges.collect::<String>()));
    write("grid.xyz", (0..250_000).map(|index| format!("{} {} 0\n", index % 500, index / 500)).collect());
    write("small.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 2 4\nf 1 3 4\nf 2 3 4\n".to_owned());

    // Multiples of these strides, modulo 1, fill the unit cube evenly.
    let coordinate = |index: u64, stride: f64| (index as f64 * stride).fract();
    let point = |index| {
        format!(
            "{} {} {}\n",
            coordinate(index, 0.819_172_5),
            coordinate(index, 0.671_043_6),
            coordinate(index, 0.549_700_5)
        )
    };
    write("volume.xyz", (0..25_000).map(point).collect());

    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(format!("source,target\n{}", "1,2\n".repeat(10_000_000)).as_bytes()).unwrap();
    fs::write(folder.path().join("packed.csv.gz"), encoder.finish().unwrap()).unwrap();

    for (run, cause) in [
        ("delays.csv", "delays of up to 100 ms"),
        ("packed.csv.gz", "reading"),
        ("grid.xyz", "250,000 vertices"),
        ("small.obj --set subdivide=8", "lower subdivide"),
        ("turing --input small.obj --set wavelength=0.02", "raise wavelength"),
        ("geodesic --input volume.xyz", "factorising"),
    ] {
        let command = tandem_in(&folder, &format!("run {run} --backend serial --threads 2 --steps 1"));
        with_memory_cap(266, &command).fails(1, &["of memory", cause]);
    }
}

#[test]
fn a_columnar_table_is_read_or_refused_under_any_cap() {
    use arrow_array::{ArrayRef, RecordBatch, UInt64Array};

    let ids = |factor: u64| {
        std::sync::Arc::new(UInt64Array::from_iter_values((0..2_000_000).map(|row| row * factor % 50_021))) as ArrayRef
    };
    let batch = RecordBatch::try_from_iter([("source", ids(7)), ("target", ids(11))]).unwrap();
    let folder = tempdir().unwrap();
    let file = fs::File::create(folder.path().join("edges.feather")).unwrap();
    let mut writer = arrow_ipc::writer::FileWriter::try_new(file, &batch.schema()).unwrap();
    writer.write(&batch).unwrap();
    writer.finish().unwrap();

    let status_under = |mebibytes: u64| {
        let output = with_memory_cap(mebibytes, &tandem_in(&folder, "inspect edges.feather")).output().unwrap();
        assert!(output.status.success() || stderr(&output).contains("use a smaller"), "{}", stderr(&output));
        output.status.code()
    };
    assert_eq!([110, 130, 150, 900].map(status_under), [1, 1, 1, 0].map(Some));
}
