//! Numbered pictures and recordings.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::tempdir;

use crate::support::{CommandChecks, has_adapter, png_size_and_water_fraction, say_skipped, tandem};

const SCENE: &str = "run heat --size 300 --backend serial --resolution 161x100";

/// A command that records into `path` four frames, at 0, 0.1, 0.2 and 0.3 s.
fn recording(path: &Path) -> Command {
    let mut command = tandem(&format!("{SCENE} --until 0.3 --frame-time 0.1 --record"));
    command.arg(path);
    command
}

#[test]
fn pictures_and_frames_continue_their_numbering_and_each_frame_shows_its_own_time() {
    if !has_adapter() {
        return;
    }
    let folder = tempdir().unwrap();
    let read = |name: &str| fs::read(folder.path().join(name)).unwrap();
    for until in [0.2, 0.3] {
        tandem(&format!("{SCENE} --until {until} --screenshot")).arg(folder.path()).json();
    }
    recording(folder.path()).json();
    recording(folder.path()).env("TANDEM_LOSE_DEVICE_AT", "7").json();

    assert_eq!(folder.path().read_dir().unwrap().count(), 10);
    assert_eq!(png_size_and_water_fraction(&folder.path().join("heat-001.png")).0, [161, 100]);
    assert!(read("heat-001.png") != read("heat-002.png"));
    for (frame, picture) in [(3, 1), (4, 2), (7, 1), (8, 2)] {
        assert!(read(&format!("frame-{frame:05}.png")) == read(&format!("heat-{picture:03}.png")), "{frame}");
    }
}

#[test]
fn an_animation_holds_every_frame() {
    if !has_adapter() {
        return;
    }
    let folder = tempdir().unwrap();
    let [png, gif, mp4] = ["a.png", "a.GIF", "a.mp4"].map(|name| folder.path().join(name));
    recording(&png).json();
    recording(&gif).json();

    let mut reader = png::Decoder::new(std::io::Cursor::new(fs::read(png).unwrap())).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    assert_eq!(reader.info().animation_control.unwrap().num_frames, 4);
    assert!((0..4).all(|_| reader.next_frame(&mut pixels).is_ok()));
    let frames = gif::DecodeOptions::new().read_info(fs::File::open(gif).unwrap()).unwrap();
    assert_eq!(frames.into_iter().map(|frame| frame.unwrap().delay).collect::<Vec<_>>(), [3, 3, 4, 3]);

    recording(&folder.path().join("a.avi")).fails(2, &["cannot record a .avi"]);
    recording(&mp4).env("PATH", "").fails(1, &["needs ffmpeg"]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    if Command::new("ffprobe").arg("-version").output().is_err() {
        return say_skipped("ffmpeg for its MP4 part");
    }
    recording(&mp4).json();
    let probe = Command::new("ffprobe")
        .args("-v error -show_entries stream=width,height,nb_frames -of csv".split(' '))
        .arg(mp4)
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&probe.stdout).trim(), "stream,162,100,4");
}
