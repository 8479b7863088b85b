//! The manual is true: its commands run, its scene files load, and its links lead somewhere.
//!
//! Each page is followed from top to bottom, in a folder of its own. `python/tests/` runs the blocks of Python, and a
//! doc test those of Rust.

mod page;
mod shortening;

use std::fs;
use std::path::Path;

use self::page::{Block, Page, pages_in, repository};
use self::shortening::shorten;
use crate::desktop::Desktop;
use crate::screen::Screen;
use crate::support::{copy_folder, names_in, stderr, tandem, tandem_in};

/// Lines that start with these build, install or test Tandem, as CI itself does, or are left to the tests of Python.
const OTHER_PROGRAMS: [&str; 6] = ["cargo", "git", "cd", "pip", "python", ".ci/run"];
const COMMANDS: [&str; 12] = [
    "run",
    "compare",
    "race",
    "sweep",
    "bench",
    "calibrate",
    "report",
    "validate",
    "inspect",
    "list",
    "devices",
    "shape",
];
/// How far a figure that a guide shows may lie from the one that is printed, as a share of that.
const FIGURE_TOLERANCE: f64 = 0.02;

fn reference_pages() -> impl Iterator<Item = Page> {
    pages_in(".").into_iter().chain(pages_in("docs"))
}

fn all_pages() -> impl Iterator<Item = Page> {
    reference_pages().chain(pages_in("docs/guides"))
}

/// The arguments that `line` gives to Tandem, or `None` if it starts another program.
fn arguments(line: &str) -> Option<Vec<String>> {
    let words = shlex::split(line)?;
    let prefixes: [&[&str]; 2] = [&["tandem"], &["cargo", "run", "--release", "--"]];
    let prefix = prefixes.into_iter().find(|prefix| words.get(..prefix.len()).is_some_and(|start| start == *prefix));
    let opens_first_scene = words == ["cargo", "run", "--release"];
    prefix.map(|prefix| words[prefix.len()..].to_vec()).or(opens_first_scene.then(Vec::new))
}

/// Runs Tandem in `folder`, and returns what it printed. A window is closed once it shows its scene.
fn execute(folder: &Path, words: &[String]) -> String {
    let mut command = tandem_in(folder, "");
    command.args(words);
    let has_command = words.first().is_some_and(|word| COMMANDS.contains(&word.as_str()));
    if !has_command && !words.iter().any(|word| word == "--record" || word == "--screenshot") {
        Desktop::open(command, folder).unwrap().wait_for_log("the first view is drawn");
        return String::new();
    }
    let output = command.output().unwrap();
    assert!(output.status.success(), "tandem {}: {}", words.join(" "), stderr(&output));
    String::from_utf8(output.stdout).unwrap()
}

/// Whether two lines have the same words, and figures that nearly agree.
fn lines_agree(shown: &str, printed: &str) -> bool {
    let number = |word: &str| word.trim_matches([',', '.', '°']).parse::<f64>().ok();
    let words_agree = |(shown, printed): (&str, &str)| match (number(shown), number(printed)) {
        (Some(shown), Some(printed)) => (shown - printed).abs() <= FIGURE_TOLERANCE * printed.abs(),
        _ => shown == printed,
    };
    let [shown, printed] = [shown, printed].map(str::split_whitespace);
    shown.clone().count() == printed.clone().count() && shown.zip(printed).all(words_agree)
}

/// Does what `page` tells its reader to do. `prepare` may change each command's arguments.
fn follow(page: &Page, prepare: fn(Vec<String>) -> Vec<String>) {
    eprintln!("following {}", page.path.display());
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for assets in ["assets/meshes", "assets/scenes", "assets/guides"] {
        copy_folder(&repository().join(assets), &folder.join(assets));
    }

    let mut printed = String::new();
    for Block { language, text, file_name, follows_block } in &page.blocks {
        let file_name = file_name.as_deref().unwrap_or("unnamed.toml");
        match language.as_str() {
            "sh" => {
                for line in text.lines() {
                    let is_other = OTHER_PROGRAMS.contains(&line.split(' ').next().unwrap());
                    match arguments(line) {
                        Some(words) => printed = execute(folder, &prepare(words)),
                        None => assert!(is_other, "this line cannot be tested: {line}"),
                    }
                }
            }
            "toml" if text.contains("[dependencies]") => {}
            // A tour is opened by the commands that follow it.
            "toml" if text.contains("[[stop]]") => fs::write(folder.join(file_name), text).unwrap(),
            "toml" => {
                fs::write(folder.join(file_name), text).unwrap();
                execute(folder, &["run", file_name, "--steps", "1", "--backend", "serial"].map(str::to_owned));
            }
            "csv" => fs::write(folder.join(file_name), text).unwrap(),
            "text" if *follows_block && !printed.is_empty() => {
                for shown in text.lines() {
                    assert!(printed.lines().any(|line| lines_agree(shown, line)), "\"{shown}\" is not in\n{printed}");
                }
            }
            "text" | "python" | "rust" => printed.clear(),
            _ => panic!("a block of \"{language}\" cannot be tested"),
        }
    }

    // A span with a placeholder in capitals, or with only a command's name, is no whole command.
    let is_placeholder = |word: &String| word.as_bytes().windows(3).any(|part| part.iter().all(u8::is_ascii_uppercase));
    for words in page.spans.iter().filter_map(|span| arguments(span)) {
        if words.len() > 1 && !words.iter().any(is_placeholder) {
            execute(folder, &shorten(words));
        }
    }
}

#[test]
fn the_guides_give_what_they_show() {
    let Some(_) = Screen::x11([640, 480]) else { return };
    let guides = pages_in("docs/guides");
    assert!(guides.len() >= 5);
    for page in &guides {
        // Measuring the machine gives no result that a guide could show.
        follow(page, |words| if words == ["calibrate"] { shorten(words) } else { words });
    }
}

#[test]
fn the_commands_and_scene_files_of_the_reference_run() {
    let Some(_) = Screen::x11([640, 480]) else { return };
    for page in reference_pages() {
        follow(&page, shorten);
    }
}

#[test]
fn every_option_that_the_manual_names_exists() {
    let help =
        |command: &str| String::from_utf8(tandem(&format!("{command} --help")).output().unwrap().stdout).unwrap();
    let help = COMMANDS.map(help).concat() + &help("");
    let known = Vec::from_iter(help.split(|character: char| !character.is_alphanumeric() && character != '-'));
    for page in all_pages() {
        let spans = page.spans.iter().filter(|span| span.starts_with("--") || span.starts_with("tandem "));
        for option in spans.flat_map(|span| span.split(' ')).filter(|word| word.starts_with("--")) {
            assert!(known.contains(&option), "{}: {option}", page.path.display());
        }
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading_and_every_picture_is_shown() {
    let mut linked = Vec::new();
    for page in all_pages() {
        for link in page.links.iter().filter(|link| !link.starts_with("http")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            let has_anchor = || anchor.is_empty() || Page::read(&target).anchors.iter().any(|known| known == anchor);
            assert!(target.exists() && has_anchor(), "{}: {link}", page.path.display());
            linked.push(target.canonicalize().unwrap());
        }
    }

    let pictures = repository().join("screenshots").canonicalize().unwrap();
    for name in names_in(&pictures).iter().filter(|name| name.contains('.')) {
        assert!(linked.contains(&pictures.join(name)), "no page shows {name}");
    }
}

#[test]
fn a_figure_may_be_a_little_off_but_a_word_may_not() {
    assert!(lines_agree("max  66.7", "max 66.75"));
    assert!(!lines_agree("max 60", "max 66.75"));
    assert!(!lines_agree("min 66.75", "max 66.75"));
    assert!(!lines_agree("max", "max 66.75"));
}
