//! Tests that drive the application as the window does, with no display.

mod random_commands;
mod saving;
