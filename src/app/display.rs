//! Connects to the desktop. What winit needs is checked first, so that the user is told what to install or set.

use anyhow::{Result, anyhow};
use winit::event_loop::{ActiveEventLoop, EventLoop};

/// Connects to the desktop, or says what is missing and how to get it.
pub fn connect() -> Result<EventLoop<()>> {
    let builder = &mut EventLoop::builder();
    #[cfg(all(unix, not(target_vendor = "apple")))]
    if !has_wayland() {
        check_x11()?;
        winit::platform::x11::EventLoopBuilderExtX11::with_x11(builder);
    }
    builder.build().map_err(|error| {
        // winit puts its own source file and line before the cause.
        let error = error.to_string();
        let cause = error.rsplit(": ").next().unwrap_or_default();
        anyhow!("the display cannot be reached ({cause}). Start Tandem from a desktop session, or under `xvfb-run`")
    })
}

/// Starts the program again at a scale of 1 if a monitor has an impossible scale, on which winit would panic. X11 gives
/// one for `Xft.dpi: 0`. Only an environment variable overrides that, and winit has read it by now.
pub fn check_scale_factors(event_loop: &ActiveEventLoop) -> Result<()> {
    const OVERRIDE: &str = "WINIT_X11_SCALE_FACTOR";

    let mut scales = event_loop.available_monitors().map(|monitor| monitor.scale_factor());
    let Some(scale) = scales.find(|scale| !winit::dpi::validate_scale_factor(*scale)) else { return Ok(()) };
    #[cfg(unix)]
    if std::env::var_os(OVERRIDE).is_none_or(|value| value.is_empty()) {
        log::warn!("the desktop asks for a scale of {scale}, so 1 is used; check Xft.dpi");
        let mut again = std::process::Command::new(std::env::current_exe()?);
        again.args(std::env::args_os().skip(1)).env(OVERRIDE, "1");
        return Err(std::os::unix::process::CommandExt::exec(&mut again).into());
    }
    Err(anyhow!("the desktop asks for a scale of {scale}; on X11, set {OVERRIDE}=1"))
}

/// Whether a Wayland compositor answers. `WAYLAND_DISPLAY` may be left over from another session, as it is in tmux.
#[cfg(all(unix, not(target_vendor = "apple")))]
fn has_wayland() -> bool {
    let folder = std::path::PathBuf::from(std::env::var_os("XDG_RUNTIME_DIR").unwrap_or_default());
    let answers = |name| std::os::unix::net::UnixStream::connect(folder.join(name)).is_ok();
    std::env::var_os("WAYLAND_SOCKET").is_some_and(|socket| !socket.is_empty())
        || std::env::var_os("WAYLAND_DISPLAY").is_some_and(answers)
}

/// Fails if the environment names no X11 display, or if the libraries for one are missing.
#[cfg(all(unix, not(target_vendor = "apple")))]
fn check_x11() -> Result<()> {
    /// What winit loads on X11, with Debian's package for each. winit panics if the first is missing.
    const X11_LIBRARIES: [(&str, &str); 4] = [
        ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
        ("libX11-xcb.so.1", "libx11-xcb1"),
        ("libXcursor.so.1", "libxcursor1"),
        ("libXi.so.6", "libxi6"),
    ];

    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let cause = if is_set("WAYLAND_DISPLAY") {
        "nothing answers at WAYLAND_DISPLAY, and DISPLAY is not set"
    } else {
        "neither DISPLAY nor WAYLAND_DISPLAY is set"
    };
    anyhow::ensure!(
        is_set("DISPLAY"),
        "there is no display: {cause}. Start Tandem from a desktop session, or under `xvfb-run`"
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
