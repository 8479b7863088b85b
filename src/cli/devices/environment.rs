//! What the program runs within: the system, the desktop, its folders, its variables and ffmpeg.

use std::collections::BTreeMap;
use std::env::consts;
use std::process::Command;

use serde::Serialize;
use sysinfo::System;

use crate::app::{Desktop, describe_desktop};
use crate::model::{cache_folder, config_folder};

/// A variable that starts with one of these can change the adapter, the window or the threads.
const VARIABLE_PREFIXES: [&str; 9] =
    ["TANDEM_", "WGPU_", "WINIT_", "VK_", "RAYON_", "DISPLAY", "WAYLAND_DISPLAY", "XDG_CURRENT_DESKTOP", "DRI_PRIME"];

#[derive(Serialize)]
pub struct Environment {
    version: &'static str,
    /// The processor and the system that the program was built for, and whether it was optimised.
    build: String,
    system: String,
    /// `None` where no window can open.
    desktop: Option<Desktop>,
    /// Why no window can open.
    desktop_problem: Option<String>,
    config_folder: Option<String>,
    cache_folder: Option<String>,
    /// ffmpeg's version. `None` if it is not on the PATH.
    ffmpeg: Option<String>,
    variables: BTreeMap<String, String>,
}

impl Environment {
    pub fn examine() -> Self {
        let profile = if cfg!(debug_assertions) { "debug" } else { "release" };
        let unknown = || "unknown".to_owned();
        let system_name = System::long_os_version().unwrap_or_else(|_| unknown());
        let kernel = System::kernel_version().unwrap_or_else(|_| unknown());
        let desktop = describe_desktop();
        let variables =
            std::env::vars_os().map(|(name, value)| (name.display().to_string(), value.display().to_string()));
        Self {
            version: env!("CARGO_PKG_VERSION"),
            build: format!("{} {}, {profile}", consts::ARCH, consts::OS),
            system: format!("{system_name}, kernel {kernel}"),
            desktop_problem: desktop.as_ref().err().map(|error| format!("{error:#}")),
            desktop: desktop.ok(),
            config_folder: config_folder().map(|folder| folder.display().to_string()),
            cache_folder: cache_folder().map(|folder| folder.display().to_string()),
            ffmpeg: ffmpeg_version(),
            variables: variables
                .filter(|(name, _)| VARIABLE_PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
                .collect(),
        }
    }

    /// The lines about the program, the system and the desktop.
    pub fn describe_system(&self) -> String {
        let mut text = format!("Tandem {} ({})\nSystem: {}\n", self.version, self.build, self.system);
        if let Some(Desktop { server, monitors }) = &self.desktop {
            text += &format!("Desktop: {server}\n");
            for monitor in monitors {
                text += &format!("  {}x{} pixels at a scale of {}\n", monitor.width, monitor.height, monitor.scale);
            }
        }
        if let Some(problem) = &self.desktop_problem {
            text += &format!("Desktop: {problem}\n");
        }
        text
    }

    /// The lines about the folders, ffmpeg and the variables.
    pub fn describe_settings(&self) -> String {
        let or_none = |value: &Option<String>| value.clone().unwrap_or("none".to_owned());
        let mut text = format!("Settings: {}\nCache: {}\n", or_none(&self.config_folder), or_none(&self.cache_folder));
        text += &format!("ffmpeg: {}\n", or_none(&self.ffmpeg));
        for (name, value) in &self.variables {
            text += &format!("Variable: {name}={value}\n");
        }
        text
    }
}

/// The third word of "ffmpeg version 5.1.6 Copyright".
fn ffmpeg_version() -> Option<String> {
    let output = Command::new("ffmpeg").arg("-version").output().ok()?;
    String::from_utf8_lossy(&output.stdout).split_whitespace().nth(2).map(str::to_owned)
}
