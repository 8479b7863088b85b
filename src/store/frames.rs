//! A time series of states for ParaView: a VTU file for each frame in `frames/`, which `state.pvd` lists with their times.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use quick_xml::events::Event;

use super::results_folder::ResultsFolder;
use super::state_files::{NamedElements, write_free_surface, write_volume};
use crate::model::{Goal, Setup, Snapshot, format_number, usage};

pub(super) const FRAMES_FOLDER: &str = "frames";
const LIST_FILE: &str = "state.pvd";
/// The list of the frames of a solid's inside.
const INSIDE_LIST_FILE: &str = "inside.pvd";
/// A file's name is one of these, and then its frame's number.
const PREFIXES: [&str; 3] = ["state_", "surface_", "inside_"];
/// Five digits number the frames.
const MAX_FRAMES: usize = 100_000;

/// Which frames to write.
#[derive(Clone, Copy)]
pub struct FrameOptions {
    /// The simulated seconds between frames, which fall on its multiples.
    pub interval: f64,
    /// Whether a liquid also gets a mesh of its surface for each frame.
    pub with_surfaces: bool,
}

impl FrameOptions {
    /// Fails if so many simulated `seconds` would have too many frames.
    pub fn check_count(self, seconds: f64) -> Result<()> {
        if seconds / self.interval < MAX_FRAMES as f64 {
            return Ok(());
        }
        let interval = format_number(self.interval);
        Err(usage(format!("a frame every {interval} s makes over {MAX_FRAMES} frames; choose a longer time")))
    }
}

/// The frames of one results folder.
#[derive(Default)]
pub struct Frames {
    /// The simulated time of each frame so far.
    times: Vec<f64>,
    /// How the latest frame was written. The list records that, so that a resumed run can go on likewise.
    options: Option<FrameOptions>,
    /// Whether the frames show the inside of a solid too.
    has_inside: bool,
    /// Whether `times` has changed since the list was last staged.
    has_news: bool,
}

fn state_name(frame: usize) -> String {
    format!("{FRAMES_FOLDER}/{}{frame:05}.vtu", PREFIXES[0])
}

fn surface_name(frame: usize) -> String {
    format!("{FRAMES_FOLDER}/{}{frame:05}.ply", PREFIXES[1])
}

fn inside_name(frame: usize) -> String {
    format!("{FRAMES_FOLDER}/{}{frame:05}.vtu", PREFIXES[2])
}

/// The name of every file that a frame can have.
fn file_names(frame: usize) -> [String; 3] {
    [state_name(frame), surface_name(frame), inside_name(frame)]
}

impl Frames {
    /// Takes over the frames up to `time` from the earlier results of `folder`, which the run continues.
    pub(super) fn continuing(folder: &mut ResultsFolder, time: f64) -> Result<Self> {
        let Some(list) = folder.read_earlier(LIST_FILE)? else { return Ok(Self::default()) };
        let Self { mut times, options, .. } = read_list(&list).with_context(|| format!("cannot read {LIST_FILE}"))?;
        times.retain(|listed| *listed <= time);
        for name in (0..times.len()).flat_map(file_names) {
            folder.keep_earlier(&name);
        }
        let has_inside = folder.read_earlier(INSIDE_LIST_FILE)?.is_some();
        Ok(Self { times, options, has_inside, has_news: true })
    }

    /// Fails if a frame that is still to come, or the list, would replace a file that is not an earlier result.
    pub fn check_no_conflict(&self, folder: &ResultsFolder) -> Result<()> {
        folder.check_no_conflict(LIST_FILE)?;
        folder.check_no_conflict(INSIDE_LIST_FILE)?;
        let path = folder.path().join(FRAMES_FOLDER);
        let Ok(metadata) = path.symlink_metadata() else { return Ok(()) };
        if !metadata.is_dir() {
            return Err(usage(format!("the frames need {} to be a plain folder; rename it", path.display())));
        }

        for entry in path.read_dir().with_context(|| format!("cannot read {}", path.display()))? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            let number = PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix)?.split('.').next()?.parse().ok());
            let name = format!("{FRAMES_FOLDER}/{name}");
            if number.is_some_and(|frame| frame >= self.times.len() && file_names(frame).contains(&name)) {
                folder.check_no_conflict(&name)?;
            }
        }
        Ok(())
    }

    /// The simulated time at which the next frame is due. The first is due at once.
    pub fn next_time(&self, options: FrameOptions) -> f64 {
        self.times.last().map_or(0.0, |&last| Goal::next_multiple(options.interval, last))
    }

    /// Stages the state of `run` as the next frame.
    pub fn add(
        &mut self,
        folder: &mut ResultsFolder,
        setup: &dyn Setup,
        run: &Snapshot,
        options: FrameOptions,
    ) -> Result<()> {
        let frame = self.times.len();
        ensure!(frame < MAX_FRAMES, "there are {MAX_FRAMES} frames already; choose a longer time between them");
        folder.stage(&state_name(frame), |out| NamedElements::of(setup, run).write_vtu(out))?;
        if options.with_surfaces && setup.description().mesh.has_free_surface {
            folder.stage(&surface_name(frame), |out| write_free_surface(out, setup, run))?;
        }
        if let Some(volume) = setup.results().volume(&run.state) {
            folder.stage(&inside_name(frame), |out| write_volume(out, &volume))?;
            self.has_inside = true;
        }
        self.times.push(run.state.time);
        self.options = Some(options);
        self.has_news = true;
        Ok(())
    }

    /// How the latest frame was written, if there is one.
    pub fn options(&self) -> Option<FrameOptions> {
        self.options
    }

    pub fn count(&self) -> usize {
        self.times.len()
    }

    /// Stages the lists if they have changed, and says whether they had.
    pub fn stage_list(&mut self, folder: &mut ResultsFolder) -> Result<bool> {
        let Some(options) = self.options.filter(|_| self.has_news) else { return Ok(false) };
        folder.stage(LIST_FILE, |out| self.write_list(out, options, state_name))?;
        if self.has_inside {
            folder.stage(INSIDE_LIST_FILE, |out| self.write_list(out, options, inside_name))?;
        }
        self.has_news = false;
        Ok(true)
    }

    fn write_list(&self, mut out: impl Write, options: FrameOptions, file_name: fn(usize) -> String) -> Result<()> {
        let FrameOptions { interval, with_surfaces } = options;
        writeln!(out, "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"0.1\">")?;
        writeln!(out, r#"<Collection every="{interval}" surfaces="{with_surfaces}">"#)?;
        for (frame, time) in self.times.iter().enumerate() {
            writeln!(out, r#"<DataSet timestep="{time}" part="0" file="{}"/>"#, file_name(frame))?;
        }
        Ok(writeln!(out, "</Collection>\n</VTKFile>")?)
    }
}

fn read_list(list: &str) -> Result<Frames> {
    let mut reader = quick_xml::Reader::from_str(list);
    let mut frames = Frames::default();
    loop {
        match reader.read_event()? {
            Event::Start(element) if element.name().as_ref() == "Collection" => {
                let attribute =
                    |name: &str| element.try_get_attribute(name)?.with_context(|| format!("it has no {name}"));
                let interval: f64 = attribute("every")?.value.parse()?;
                ensure!(interval > 0.0, "its time between frames is not above 0");
                let with_surfaces = attribute("surfaces")?.value.parse()?;
                frames.options = Some(FrameOptions { interval, with_surfaces });
            }
            Event::Empty(element) => {
                if let Some(time) = element.try_get_attribute("timestep")? {
                    frames.times.push(time.value.parse()?);
                }
            }
            Event::Eof => return Ok(frames),
            _ => {}
        }
    }
}
