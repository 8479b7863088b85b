//! Shows messages to the user as notices. Each message also goes to the log, since a notice does not stay.

use anyhow::Result;

use crate::ui::{Panels, Severity};

/// Shows the message of an action that has succeeded, or the error of one that has failed.
pub fn report(panels: &mut Panels, result: Result<String>) {
    match result {
        Ok(message) => {
            log::info!("{message}");
            panels.notices.push(Severity::Done, &message);
        }
        Err(error) => {
            log::error!("{error:#}");
            panels.notices.push(Severity::Error, &format!("{error:#}"));
        }
    }
}

pub fn warn(panels: &mut Panels, warning: &str) {
    log::warn!("{warning}");
    panels.notices.push(Severity::Warning, warning);
}
