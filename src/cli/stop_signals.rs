//! Ending a long command in good order when a signal asks it to stop.

use std::path::PathBuf;

use anyhow::Result;
use indicatif::ProgressBar;

use super::output;
use crate::signals;

/// Makes a stop signal end a command that writes `outputs` in good order.
///
/// However many signals come, a command that has something to save finishes saving it. Any other exits on the second.
pub fn catch<'a>(outputs: impl IntoIterator<Item = &'a PathBuf>, progress: ProgressBar) -> Result<()> {
    let outputs: Vec<_> = outputs.into_iter().map(|path| path.display().to_string()).collect();
    signals::catch_stop_signals(move |count| {
        let message = match (outputs.is_empty(), count) {
            (true, 1) => return,
            (true, _) => {
                output::tell("error: interrupted");
                std::process::exit(1)
            }
            (false, 1) => format!("stopping, and saving {}", outputs.join(" and ")),
            (false, _) => format!("still saving; {}", signals::HOW_TO_ABANDON),
        };
        progress.suspend(|| output::tell(&message));
    })
}
