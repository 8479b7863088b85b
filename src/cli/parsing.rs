//! Parses the command line, on which options may also stand before the command.

use std::ffi::{OsStr, OsString};

use clap::{CommandFactory, Parser, Subcommand as _};

use super::args::{Cli, Subcommand};

/// Parses this process's arguments, or exits with a message. Options may also stand before the command.
pub fn parse() -> Cli {
    let mut words: Vec<_> = std::env::args_os().collect();
    if may_have_misplaced_command(&words) {
        move_command_to_front(&mut words);
    }
    Cli::try_parse_from(&words).unwrap_or_else(|error| exit_with_error(&error, &words))
}

fn is_command(word: &OsStr) -> bool {
    word.to_str().is_some_and(Subcommand::has_subcommand)
}

/// Whether `words` do not parse, or parse only by taking a command's name for the window's scene.
fn may_have_misplaced_command(words: &[OsString]) -> bool {
    let Ok(cli) = Cli::try_parse_from(words) else { return true };
    cli.command.is_none() && cli.window.scene.is_some_and(|scene| is_command(scene.as_os_str()))
}

/// Moves the first command among `words` to just after the program's name, where clap expects it.
fn move_command_to_front(words: &mut [OsString]) {
    if let Some(index) = words.iter().skip(1).position(|word| is_command(word)) {
        words[1..=1 + index].rotate_right(1);
    }
}

fn exit_with_error(error: &clap::Error, words: &[OsString]) -> ! {
    // Given `tandem rnu heat`, clap takes the first word for a scene and blames the second. The first is the mistake.
    if let Some(word) = words.get(1)
        && !is_command(word)
        && error.to_string().contains("the subcommand '")
    {
        let message = format!("unknown command {word:?}; the window takes one scene or file");
        Cli::command().error(clap::error::ErrorKind::InvalidSubcommand, message).exit()
    }
    error.exit()
}
