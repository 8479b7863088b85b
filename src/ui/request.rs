//! The output of the panels: what the user asked for. The window carries it out.

use std::path::PathBuf;

use super::sweep_dialog::SweepRequest;
use crate::benchmark::SweepPurpose;
use crate::controller::Command;
use crate::model::EditedStop;

/// Something that the user asked for.
#[derive(Clone)]
pub enum Request {
    /// Passes a command to the controller.
    Command(Command),
    /// Opens a built-in scene by name, a scene file, an input file or a table. The window asks if that is ambiguous.
    Open(PathBuf),
    /// Opens an input file in the scene that is made from such a file.
    OpenAsScene(PathBuf),
    /// Gives an input file to the running scene.
    UseAsInput(PathBuf),
    /// Goes back to the running scene's built-in input.
    CloseInput,
    /// Shows the report on the running scene's input.
    Inspect,
    /// Shows the dialog for the columns of the running scene's tables.
    ChooseColumns,
    /// Shows the dialog in which the running scene's layout is edited.
    EditLayout,
    /// Lays a table over the plot with this title.
    Overlay(&'static str, PathBuf),
    /// Moves by this offset through the tour's stops, or through the built-in scenes if no tour is running.
    StepScenes(isize),
    /// Exports the run to this folder.
    Export(PathBuf),
    /// Replays the run, and exports its frames to this folder.
    ExportFrames(PathBuf),
    CancelExport,
    /// Saves a scene file or a checkpoint, by the path's extension. The window asks before it replaces a file.
    Save(PathBuf),
    /// Saves a scene file or a checkpoint, and replaces an existing file without asking.
    Overwrite(PathBuf),
    /// Closes the window, which asks first if there is paint that has not been saved.
    Close,
    SaveAndClose(PathBuf),
    DiscardAndClose,
    /// Starts the built-in tour, or leaves the one that runs.
    ToggleTour,
    ToggleTourLoop,
    /// Adds what is shown to the user's tour, with this caption.
    AddView(String),
    /// Shows the dialog in which the tour's stops are edited.
    EditTour,
    /// Saves the stops of the tour that is being edited. If it `presents`, the tour then starts.
    SaveTour {
        stops: Vec<EditedStop>,
        presents: bool,
    },
    /// Starts to record what the window shows to this file.
    Record(PathBuf),
    /// Plays the running tour from start to end, and records it to this file.
    RecordTour(PathBuf),
    StopRecording,
    /// Shows the dialog in which a path is typed.
    AskForPath(PathPurpose),
    /// Shows the system's file dialog.
    Browse(PathPurpose),
    /// Times the running scene, or every family of work, over a range of sizes.
    SweepSizes(SweepPurpose),
    /// Shows the dialog in which a sweep of the running scene's parameters is set up.
    PlanSweep,
    /// Pauses the run, and starts a sweep of its scene.
    StartSweep(SweepRequest),
    StopSweep,
    /// Deletes the profile: what Auto has measured on this machine.
    ForgetProfile,
    Screenshot,
    ToggleFullScreen,
    EnterFullScreen,
}

impl From<Command> for Request {
    fn from(command: Command) -> Self {
        Self::Command(command)
    }
}

/// Why the user is asked for a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathPurpose {
    Open,
    Export,
    ExportFrames,
    SaveScene,
    SaveCheckpoint,
    Video,
    TourVideo,
    /// To lay a table over the plot with this title.
    Overlay(&'static str),
}

impl PathPurpose {
    /// The ending of the name that is written to: empty for a folder, and `None` if the path is only read.
    pub fn suffix(self) -> Option<&'static str> {
        match self {
            Self::Export | Self::ExportFrames => Some(""),
            Self::SaveScene => Some(".toml"),
            Self::SaveCheckpoint => Some(".tandem"),
            Self::Video => Some(".gif"),
            Self::TourVideo => Some(".mp4"),
            Self::Open | Self::Overlay(_) => None,
        }
    }

    fn with_default_suffix(self, mut path: PathBuf) -> PathBuf {
        if path.extension().is_none() {
            path.add_extension(self.suffix().unwrap_or_default().trim_start_matches('.'));
        }
        path
    }

    /// The request that uses `path` for this purpose. A file to save gets its suffix if it lacks it.
    pub fn request(self, path: PathBuf) -> Request {
        match self {
            Self::Open => Request::Open(path),
            Self::Export => Request::Export(path),
            Self::ExportFrames => Request::ExportFrames(path),
            Self::SaveScene | Self::SaveCheckpoint => {
                let suffix = self.suffix().unwrap_or_default();
                let mut name = path.into_os_string();
                if !name.to_string_lossy().to_lowercase().ends_with(suffix) {
                    name.push(suffix);
                }
                Request::Save(name.into())
            }
            Self::Video => Request::Record(self.with_default_suffix(path)),
            Self::TourVideo => Request::RecordTour(self.with_default_suffix(path)),
            Self::Overlay(plot) => Request::Overlay(plot, path),
        }
    }
}
