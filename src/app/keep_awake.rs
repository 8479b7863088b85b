//! Keeping the screen from going to sleep in front of an audience.

use std::sync::mpsc::{Sender, channel};

use super::identity::{APP_ID, APP_NAME};

#[derive(Default)]
pub struct KeepAwake {
    /// The thread that holds the request lets go when this is dropped.
    hold: Option<Sender<()>>,
}

impl KeepAwake {
    pub fn set(&mut self, is_wanted: bool) {
        if !is_wanted {
            self.hold = None;
        } else if self.hold.is_none() {
            let (hold, released) = channel();
            self.hold = Some(hold);
            // Asking can block on Linux, and on Windows the request belongs to its thread.
            std::thread::spawn(move || match request() {
                Ok(_request) => {
                    log::info!("the screen is kept awake");
                    let _ = released.recv();
                }
                Err(error) => log::info!("the screen cannot be kept awake: {error}"),
            });
        }
    }
}

fn request() -> keepawake::Result<keepawake::KeepAwake> {
    keepawake::Builder::default()
        .display(true)
        // On Linux a screen that is on keeps the machine awake too, and the separate request needs systemd.
        .idle(!cfg!(target_os = "linux"))
        .reason("Presenting")
        .app_name(APP_NAME)
        .app_reverse_domain(APP_ID)
        .create()
}
