//! Connects to the desktop. What winit needs is checked first, so that the user is told what to install or set.

use anyhow::{Result, anyhow};
use winit::event_loop::EventLoop;

/// Connects to the desktop, or says what is missing and how to get it.
pub fn connect() -> Result<EventLoop<()>> {
    #[cfg(all(unix, not(target_vendor = "apple")))]
    check_unix_desktop()?;
    EventLoop::new().map_err(|error| {
        // winit puts its own source file and line before the cause.
        let error = error.to_string();
        let cause = error.rsplit(": ").next().unwrap_or_default();
        anyhow!("the display cannot be reached ({cause}). Start Tandem from a desktop session, or under `xvfb-run`")
    })
}

/// Fails if the environment names no display, or if the display is X11 and its libraries are missing.
#[cfg(all(unix, not(target_vendor = "apple")))]
fn check_unix_desktop() -> Result<()> {
    /// What winit loads on X11, with Debian's package for each. winit panics if the first is missing.
    const X11_LIBRARIES: [(&str, &str); 4] = [
        ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
        ("libX11-xcb.so.1", "libx11-xcb1"),
        ("libXcursor.so.1", "libxcursor1"),
        ("libXi.so.6", "libxi6"),
    ];

    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if is_set("WAYLAND_DISPLAY") || is_set("WAYLAND_SOCKET") {
        return Ok(());
    }
    anyhow::ensure!(
        is_set("DISPLAY"),
        "there is no display: neither DISPLAY nor WAYLAND_DISPLAY is set. Start Tandem from a desktop session, or under `xvfb-run`"
    );

    // SAFETY: these are the system libraries that winit loads next, and loading them only initialises them.
    let is_missing = |library: &str| unsafe { libloading::Library::new(library) }.is_err();
    let missing: Vec<_> =
        X11_LIBRARIES.into_iter().filter(|(library, _)| is_missing(library)).map(|(_, package)| package).collect();
    anyhow::ensure!(
        missing.is_empty(),
        "the display needs libraries that are missing. On Debian and Ubuntu, install {}",
        missing.join(" ")
    );
    Ok(())
}
