//! Keeping the window and the wish for full screen in step. The user can change either: one by a key, and the other
//! through the desktop's own button or shortcut.

use winit::raw_window_handle::{HasWindowHandle, RawWindowHandle};
use winit::window::{Fullscreen, Window};

pub struct FullScreen {
    /// What the window was when it was last looked at.
    observed: bool,
    /// What the window has last been asked for or, if that came later, has been seen to become.
    expected: bool,
}

fn is_on_x11(window: &Window) -> bool {
    window.window_handle().is_ok_and(|handle| matches!(handle.as_raw(), RawWindowHandle::Xlib(_)))
}

/// Whether `window` is full screen. On X11 winit only remembers what it asked for, so there the size tells.
pub fn is_full_screen(window: &Window) -> bool {
    if is_on_x11(window) {
        window.current_monitor().is_some_and(|monitor| monitor.size() == window.inner_size())
    } else {
        window.fullscreen().is_some()
    }
}

impl FullScreen {
    pub fn of(window: &Window) -> Self {
        let observed = is_full_screen(window);
        Self { observed, expected: observed }
    }

    /// Has the window follow a change of `is_wanted`, and `is_wanted` follow a change that the desktop has made.
    pub fn sync(&mut self, window: &Window, is_wanted: &mut bool) {
        let observed = is_full_screen(window);
        if observed != self.observed {
            log::info!("full screen: {}", if observed { "on" } else { "off" });
            if *is_wanted == self.expected {
                *is_wanted = observed;
            }
            *self = Self { observed, expected: observed };
            if is_on_x11(window) && !observed && !*is_wanted {
                // winit then puts the window back where it was before.
                window.set_fullscreen(None);
            }
        }
        if *is_wanted == self.expected {
            return;
        }

        self.expected = *is_wanted;
        let set = |is_on: bool| window.set_fullscreen(is_on.then_some(Fullscreen::Borderless(None)));
        // winit ignores a request for the state that it remembers.
        if is_on_x11(window) && window.fullscreen().is_some() == *is_wanted {
            set(!*is_wanted);
        }
        set(*is_wanted);
    }
}
