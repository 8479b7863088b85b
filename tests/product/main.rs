//! Tandem as its users meet it: the executable, its files and its window. One binary, so that it links once.

mod commands;
mod errors;
mod files;
mod library;
mod networks;
mod selection;
mod support;
#[cfg(target_os = "linux")]
mod window;
