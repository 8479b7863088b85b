//! Tandem as its users meet it: the executable, its files and its window. One binary, so that it links once.

mod commands;
#[cfg(target_os = "linux")]
mod desktop;
#[cfg(target_os = "linux")]
mod desktops;
#[cfg(target_os = "linux")]
mod endurance;
mod errors;
mod experiments;
mod faults;
mod files;
mod frames;
mod imports;
#[cfg(unix)]
mod interruptions;
mod library;
mod logs;
#[cfg(target_os = "linux")]
mod manual;
#[cfg(target_os = "linux")]
mod memory;
mod networks;
mod overwriting;
mod paths;
mod pictures;
mod race;
mod released;
#[cfg(target_os = "linux")]
mod screen;
mod selection;
mod support;
mod sweeps;
#[cfg(target_os = "linux")]
mod window;
#[cfg(windows)]
mod windows;
