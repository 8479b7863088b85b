//! Cuts a command of the reference down to a moment's work, and keeps all its options.

/// The options that say how much work there is, each with a small value.
const SMALL_VALUES: [(&str, &str); 7] = [
    ("--size", "1000"),
    ("--sizes", "1000"),
    ("--seconds", "0.1"),
    ("--from", "0"),
    ("--fps", "1"),
    ("--resolution", "160x90"),
    ("--draw", "160x90"),
];
const MAX_STEPS: u64 = 2;

/// `words` are the arguments after the program's name.
pub fn shorten(mut words: Vec<String>) -> Vec<String> {
    for index in 1..words.len() {
        if let Some((_, value)) = SMALL_VALUES.iter().find(|(option, _)| *option == words[index - 1]) {
            words[index] = (*value).to_owned();
        } else if words[index - 1] == "--steps" {
            words[index] = words[index].parse().unwrap_or(MAX_STEPS).min(MAX_STEPS).to_string();
        }
    }

    let has = |word: &str| words.iter().any(|other| other == word);
    let command = words.first().map_or("", String::as_str);
    let mut additions = Vec::new();
    let mut add = |option: &str, value: &str| {
        if !has(option) {
            additions.extend([option, value].map(str::to_owned));
        }
    };
    if has("--regret") || ["calibrate", "report"].contains(&command) && !has("--forget") {
        add("--seconds", "0.1");
    } else if ["run", "compare", "race", "sweep", "bench"].contains(&command) {
        add("--steps", &MAX_STEPS.to_string());
    }
    if has("--screenshot") || has("--record") {
        add("--resolution", "160x90");
    }
    if has("deformed-chart") || has("nuclide-chart") {
        add("--size", "2");
    }
    if command == "bench" && !has("--sizes") {
        add("--size", "1000");
    }
    if words == ["validate"] {
        additions.push("lif".to_owned());
    }
    [words, additions].concat()
}
