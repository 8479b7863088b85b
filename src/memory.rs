//! How much more memory this process can take, so that work is refused before it is aborted or killed, and how it
//! takes that memory.

use anyhow::Result;
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

use crate::error::ErrorKind;

/// What a run needs whatever its size: threads, compiled shaders, the series and the buffers of files.
const RESERVE_BYTES: f64 = 96.0 * 1024.0 * 1024.0;
/// A smaller request is not checked: it fits in the reserve, and asking the system takes about a millisecond.
const MIN_CHECKED_BYTES: f64 = RESERVE_BYTES / 16.0;

/// The lower of `ulimit`'s limits on address space and data, in bytes, if either is set.
#[cfg(unix)]
fn address_limit() -> Option<u64> {
    let limits = [rlimit::Resource::AS, rlimit::Resource::DATA].map(|resource| resource.get_soft().ok());
    limits.into_iter().flatten().filter(|limit| *limit != rlimit::INFINITY).min()
}

#[cfg(not(unix))]
fn address_limit() -> Option<u64> {
    None
}

/// Under `ulimit`, stops glibc from reserving 64 MiB for each thread and from keeping large blocks once they are free.
/// Both would count against the limit. Call it before any thread starts.
pub fn fit_allocator_to_limit() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if address_limit().is_some() {
        // SAFETY: these only set options of the allocator.
        unsafe {
            libc::mallopt(libc::M_ARENA_MAX, 1);
            libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        }
    }
}

/// Limits the free memory that glibc keeps at the end of each thread's heap, where [`release_free_memory`] cannot reach.
/// By default that rises to 64 MiB for each heap. Sharing one heap would also limit it, but makes threads wait.
pub fn limit_kept_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if address_limit().is_none() {
        // SAFETY: these only set options of the allocator.
        unsafe {
            libc::mallopt(libc::M_TRIM_THRESHOLD, 4 << 20);
            // Setting one threshold stops the other from rising, so it starts at its highest.
            libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        }
    }
}

/// Gives memory that has been freed back to the system. glibc would keep it for the thread that used it, so a process
/// that opens many scenes would grow to the sum of its threads' peaks.
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: this touches only memory that the allocator holds free.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// The memory that is left under the tightest limit on this process: the machine's, its control group's or `ulimit`'s.
pub struct Headroom {
    /// The whole limit, in bytes.
    limit: f64,
    /// Whether the limit comes from `ulimit`.
    pub is_ulimit: bool,
    /// The bytes that the process can still take, less the reserve.
    pub free: f64,
}

impl Headroom {
    /// Asks the system how much memory is left. Returns `None` on a system that does not tell.
    pub fn now() -> Option<Self> {
        let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
        let mut system = System::new_with_specifics(wanted).ok()?;

        let pid = sysinfo::get_current_pid().ok()?;
        let only_memory = ProcessRefreshKind::nothing().with_memory().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, only_memory);
        let (resident, mapped) =
            system.process(pid).map_or((0, 0), |process| (process.memory(), process.virtual_memory()));
        log::debug!("memory: {resident} bytes are resident, and {mapped} mapped");

        let physical = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
        let under_physical = (physical > 0).then(|| Self::under_limit(physical, resident));
        let under_ulimit = address_limit().map(|limit| Self { is_ulimit: true, ..Self::under_limit(limit, mapped) });
        [under_physical, under_ulimit].into_iter().flatten().min_by(|a, b| a.free.total_cmp(&b.free))
    }

    fn under_limit(limit: u64, used: u64) -> Self {
        let free = (limit.saturating_sub(used) as f64 - RESERVE_BYTES).max(0.0);
        Self { limit: limit as f64, is_ulimit: false, free }
    }

    /// The error for a `request` that needs more bytes than are free. It ends with `advice`.
    pub fn refusal(&self, request: &str, needed: f64, advice: &str) -> anyhow::Error {
        let [needed, limit, free] = [needed, self.limit, self.free].map(format_bytes);
        let limit = if self.is_ulimit { format!("{limit} under ulimit") } else { limit };
        ErrorKind::TooLarge.error(format!(
            "{request} needs about {needed} of memory, but this machine has {limit}, with {free} to spare; {advice}"
        ))
    }
}

/// Refuses a `request` that is about to take `bytes` more than the process holds now, if there is no room for them.
pub fn check_headroom(request: &str, bytes: f64, advice: &str) -> Result<()> {
    log::debug!("memory: {request} needs {bytes:.0} bytes");
    if bytes < MIN_CHECKED_BYTES {
        return Ok(());
    }
    match Headroom::now() {
        Some(room) if bytes > room.free => Err(room.refusal(request, bytes, advice)),
        _ => Ok(()),
    }
}

/// Formats a size to three digits, in the largest binary unit that leaves a whole part.
pub fn format_bytes(bytes: f64) -> String {
    const UNITS: [&str; 7] = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let power = ((bytes.max(1.0).log2() / 10.0) as usize).min(UNITS.len() - 1);
    let amount = bytes / 1024f64.powi(power as i32);
    match amount {
        0.0 => "0 bytes".to_owned(),
        ..10.0 => format!("{amount:.2} {}", UNITS[power]),
        ..100.0 => format!("{amount:.1} {}", UNITS[power]),
        _ => format!("{amount:.0} {}", UNITS[power]),
    }
}

/// An empty vector with room for `capacity` items. A large one is filled several times as fast as usual, where Linux
/// gives huge pages only on request.
pub fn vec_on_huge_pages<T>(capacity: usize) -> Vec<T> {
    let vector: Vec<T> = Vec::with_capacity(capacity);
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE_BYTES: usize = 2 << 20;
        let start = vector.as_ptr().cast::<u8>();
        let skipped = start.align_offset(HUGE_PAGE_BYTES);
        let pages = (capacity * size_of::<T>()).saturating_sub(skipped) / HUGE_PAGE_BYTES;
        if pages > 0 {
            // SAFETY: the range lies within the vector's own allocation, and the advice changes none of its contents.
            unsafe { libc::madvise(start.add(skipped) as *mut _, pages * HUGE_PAGE_BYTES, libc::MADV_HUGEPAGE) };
        }
    }
    vector
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_are_shown_to_three_digits() {
        assert_eq!(
            [0.0, 1536.0, 12.34e6, 134_217_728.0].map(format_bytes),
            ["0 bytes", "1.50 KiB", "11.8 MiB", "128 MiB"]
        );
    }
}
