//! How the desktop knows the program: its name, its application id and its icon.

use std::io::Cursor;

use anyhow::Result;
use winit::window::{Icon, WindowAttributes};

pub const APP_NAME: &str = "Tandem";
/// A Wayland desktop finds the icon through the file `assets/package/tandem.desktop`, which is named after this.
pub const APP_ID: &str = "tandem";
/// The icon's width and height in pixels.
pub const ICON_SIDE: usize = 256;
const ICON_PNG: &[u8] = include_bytes!("../../assets/package/tandem.png");

/// Gives a new window the id and the icon.
pub fn identify(attributes: WindowAttributes) -> Result<WindowAttributes> {
    let icon = Icon::from_rgba(icon_pixels()?, ICON_SIDE as u32, ICON_SIDE as u32)?;
    Ok(identify_to_desktop(attributes.with_window_icon(Some(icon))))
}

/// The icon in RGBA, row by row from the top.
pub fn icon_pixels() -> Result<Vec<u8>> {
    let mut reader = png::Decoder::new(Cursor::new(ICON_PNG)).read_info()?;
    let mut rgba = vec![0; 4 * ICON_SIDE * ICON_SIDE];
    reader.next_frame(&mut rgba)?;
    Ok(rgba)
}

/// Sets Wayland's `app_id` and X11's `WM_CLASS`, which winit keeps in one field.
#[cfg(all(unix, not(target_os = "macos")))]
fn identify_to_desktop(attributes: WindowAttributes) -> WindowAttributes {
    winit::platform::wayland::WindowAttributesExtWayland::with_name(attributes, APP_ID, APP_ID)
}

#[cfg(windows)]
fn identify_to_desktop(attributes: WindowAttributes) -> WindowAttributes {
    use winit::platform::windows::WindowAttributesExtWindows;

    let icon = attributes.window_icon.clone();
    attributes.with_class_name(APP_ID).with_taskbar_icon(icon)
}

/// Sets the icon in the Dock, which a program outside an application bundle otherwise lacks.
#[cfg(target_os = "macos")]
fn identify_to_desktop(attributes: WindowAttributes) -> WindowAttributes {
    use objc2::{AnyThread, MainThreadMarker};
    use objc2_app_kit::{NSApplication, NSImage};

    if let Some(main_thread) = MainThreadMarker::new()
        && let Some(image) = NSImage::initWithData(NSImage::alloc(), &objc2_foundation::NSData::with_bytes(ICON_PNG))
    {
        // SAFETY: the call is made on the main thread, with an image rather than nil.
        unsafe { NSApplication::sharedApplication(main_thread).setApplicationIconImage(Some(&image)) };
    }
    attributes
}
