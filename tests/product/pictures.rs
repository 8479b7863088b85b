//! Numbered pictures and recordings.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::tempdir;

use crate::support::{CommandChecks, has_adapter, png_size_and_water_fraction, say_skipped, stderr, tandem, tandem_in};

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
    let disturbed = recording(folder.path()).env("TANDEM_LOSE_DEVICE_AT", "7").output().unwrap();
    let warnings = stderr(&disturbed);
    assert!(
        disturbed.status.success() && warnings.contains("rebuilt") && !warnings.contains("still in use"),
        "{warnings}"
    );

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

#[test]
fn an_mp4_is_tagged_bt709_and_has_the_colours_of_the_picture_when_decoded_so() {
    if Command::new("ffprobe").arg("-version").output().is_err() {
        return say_skipped("ffmpeg");
    }
    if !has_adapter() {
        return;
    }
    let folder = tempdir().unwrap();
    let scene = "run heat --size 300 --set shape=sphere --backend serial --steps 0 --resolution 320x200";
    tandem_in(&folder, &format!("{scene} --record a.mp4 --screenshot a.png")).json();
    let output_of = |line: &str| {
        let (program, args) = line.split_once(' ').unwrap();
        Command::new(program).args(args.split(' ')).current_dir(&folder).output().unwrap().stdout
    };
    let tags = output_of("ffprobe -v error -show_entries stream=color_space,color_range,color_primaries -of csv a.mp4");
    assert_eq!(String::from_utf8_lossy(&tags).trim(), "stream,tv,bt709,bt709");

    // The mean error in green, over the strongly coloured pixels. BT.601 differs from BT.709 most there.
    let picture = output_of("ffmpeg -v error -i a.png -f rawvideo -pix_fmt rgb24 -");
    let error_as = |matrix: &str| {
        let filter = format!("scale=in_color_matrix={matrix}:flags=accurate_rnd+full_chroma_int");
        let frame = output_of(&format!("ffmpeg -v error -i a.mp4 -vf {filter} -f rawvideo -pix_fmt rgb24 -"));
        let pairs = picture.as_chunks::<3>().0.iter().zip(frame.as_chunks::<3>().0);
        let coloured = pairs.filter(|([_, green, blue], _)| green.abs_diff(*blue) > 60);
        let errors: Vec<f64> = coloured.map(|(exact, found)| f64::from(found[1]) - f64::from(exact[1])).collect();
        (errors.iter().sum::<f64>() / errors.len() as f64).abs()
    };
    assert!(error_as("bt709") < 2.0 && error_as("bt601") > 4.0, "{} {}", error_as("bt709"), error_as("bt601"));
}

#[test]
fn a_screenshot_of_water_changes_no_result_and_takes_a_quality_and_a_field() {
    if !has_adapter() {
        return;
    }
    let folder = tempdir().unwrap();
    let run = "run dam-break --size 600 --until 0.3 --backend serial";
    let hash = tandem(run).json()["state_hash"].clone();

    let mut pictures = Vec::new();
    for options in ["", "--quality medium", "--field pressure"] {
        let command = format!("{run} --resolution 200x120 --overwrite --screenshot a.png {options}");
        assert_eq!(tandem_in(&folder, &command).json()["state_hash"], hash, "{options}");
        pictures.push(fs::read(folder.path().join("a.png")).unwrap());
    }
    assert!(pictures[0] != pictures[1] && pictures[0] != pictures[2]);
    tandem(&format!("{run} --quality best")).fails(2, &["low, medium, high"]);
    tandem(&format!("{run} --field water")).fails(1, &["speed, pressure, density, natural"]);
}
