//! Signals that ask the process to stop, caught so that it can save its work first.

use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result};

static STOP_REQUESTS: AtomicU32 = AtomicU32::new(0);

/// How to end the process without waiting for a save, for messages.
pub const HOW_TO_ABANDON: &str = if cfg!(unix) { "Ctrl-\\ abandons it" } else { "Ctrl-Break abandons it" };

/// Whether a signal has asked the process to stop.
pub fn stop_is_requested() -> bool {
    STOP_REQUESTS.load(Ordering::Relaxed) > 0
}

/// Catches Ctrl-C and the other signals that ask the process to stop, so that from now on they do not end it.
///
/// `on_signal` runs on another thread, with the count of signals so far.
pub fn catch_stop_signals(on_signal: impl Fn(u32) + Send + 'static) -> Result<()> {
    install(move || on_signal(STOP_REQUESTS.fetch_add(1, Ordering::Relaxed) + 1)).context("cannot catch Ctrl-C")
}

#[cfg(unix)]
fn install(handler: impl Fn() + Send + 'static) -> Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};

    // Batch schedulers send the last three ahead of a kill. One that is ignored, as under `nohup`, stays so.
    let unless_ignored = [SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU].into_iter().filter(|signal| !is_ignored(*signal));
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM].into_iter().chain(unless_ignored))?;
    std::thread::Builder::new().name("signals".to_owned()).spawn(move || {
        for _ in signals.forever() {
            handler();
        }
    })?;
    Ok(())
}

#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(windows)]
fn install(handler: impl Fn() + Send + 'static) -> Result<()> {
    use std::sync::{Mutex, PoisonError};

    use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
    use windows_sys::core::BOOL;

    static HANDLER: Mutex<Option<Box<dyn Fn() + Send>>> = Mutex::new(None);

    /// Windows calls this on a new thread for each event. It returns whether the event has been dealt with.
    extern "system" fn on_event(event: u32) -> BOOL {
        if event == CTRL_BREAK_EVENT {
            return false.into();
        }
        if let Some(handler) = &*HANDLER.lock().unwrap_or_else(PoisonError::into_inner) {
            handler();
        }
        if event == CTRL_C_EVENT {
            return true.into();
        }
        // The console is closing. Windows ends the process when this returns, or else after five seconds.
        loop {
            std::thread::park();
        }
    }

    *HANDLER.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(handler));
    // SAFETY: `on_event` has the signature that Windows expects, and lasts as long as the process.
    if unsafe { SetConsoleCtrlHandler(Some(on_event), true.into()) } == 0 {
        return Err(std::io::Error::last_os_error().into());
    }
    Ok(())
}
