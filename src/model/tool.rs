//! The tools that a simulation offers in the view.

/// How a tool is used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gesture {
    /// Dragging sends a stream of [`super::Action`]s to the stepper.
    Drag,
    /// A click sends one [`super::Action`] to the stepper.
    Click,
    /// Both dragging and a click send [`super::Action`]s to the stepper.
    DragOrClick,
    /// A click sets the parameter that has this key to the element under the pointer, or adds that to its list.
    Sets(&'static str),
    /// A click opens the scene of the element under the pointer.
    Opens,
    /// A click adds an entry to the scene's layout, and starts the run over.
    Places,
}

impl Gesture {
    /// Whether the tool is dragged, and so has a radius.
    pub fn has_brush(self) -> bool {
        matches!(self, Self::Drag | Self::DragOrClick)
    }

    /// Whether the gesture sends actions to the stepper.
    pub fn acts(self) -> bool {
        matches!(self, Self::Drag | Self::Click | Self::DragOrClick)
    }
}

/// Something that the user can do in the view.
pub struct Tool {
    /// The tool's name in the panel, from which [`Self::key`] is derived.
    pub label: &'static str,
    pub help: &'static str,
    pub gesture: Gesture,
    /// Whether the tool is selected when the scene opens. If no tool is, dragging orbits the camera.
    pub is_default: bool,
    /// Whether the tool's strokes are paint, which stays with the scene when the run starts over.
    pub paints: bool,
}

impl Tool {
    /// A tool that sends actions while it is dragged.
    pub const fn dragged(label: &'static str, help: &'static str) -> Self {
        Self { label, help, gesture: Gesture::Drag, is_default: false, paints: false }
    }

    pub const fn placing(label: &'static str, help: &'static str) -> Self {
        Self { gesture: Gesture::Places, ..Self::dragged(label, help) }
    }

    /// A dragged tool whose strokes are paint.
    pub const fn painting(label: &'static str, help: &'static str) -> Self {
        Self { paints: true, ..Self::dragged(label, help) }
    }

    /// The tool's name in scene files. Stored scenes depend on it, so a new label needs a migration.
    pub fn key(&self) -> String {
        self.label.to_lowercase().replace(' ', "-")
    }
}
