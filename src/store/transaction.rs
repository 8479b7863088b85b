//! Replacing several files of a folder together: all of them, or none.
//!
//! New files are written in a hidden folder. A list of moves is saved there and then carried out. If a move fails,
//! those before it are undone. If the process is killed, the next one to use the folder finishes the list.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use super::atomic::write_whole;
use super::lock::FolderLock;

const STAGING: &str = ".tandem-staging";
/// Within the staging folder: the list of moves, and the files that are replaced.
const JOURNAL: &str = "moves.json";
const TRASH: &str = "replaced";

/// A rename, from one path within the folder to another that is free by then.
pub(super) type Move = (PathBuf, PathBuf);

/// Where, within the folder, a new file of this `name` waits.
pub(super) fn staged(name: impl AsRef<Path>) -> PathBuf {
    Path::new(STAGING).join(name)
}

/// Where, within the folder, a file goes that is to be deleted once all moves are made.
pub(super) fn trashed(name: &str) -> PathBuf {
    staged(TRASH).join(name)
}

/// Makes an empty staging folder. The caller holds the lock on `folder`.
pub(super) fn begin(folder: &Path) -> Result<()> {
    finish_moves(folder)?;
    clean_up(folder);
    fs::create_dir_all(folder.join(staged(TRASH))).with_context(|| format!("cannot write in {}", folder.display()))
}

/// Deletes the staging folder, unless it holds files that are still to be moved.
pub(super) fn clean_up(folder: &Path) {
    if !folder.join(staged(JOURNAL)).exists() {
        // What is left behind goes with the next run.
        let _ = fs::remove_dir_all(folder.join(STAGING));
    }
}

/// Whether a run has begun to write to `folder`, and has not ended in good order.
pub(super) fn was_begun(folder: &Path) -> bool {
    folder.join(STAGING).exists()
}

/// Makes all `moves`, or none.
pub(super) fn commit(folder: &Path, moves: &[Move]) -> Result<()> {
    let journal = folder.join(staged(JOURNAL));
    write_whole(&journal, |out| Ok(serde_json::to_writer(out, moves)?))?;
    for (done, (from, to)) in moves.iter().enumerate() {
        if let Err(error) = fs::rename(folder.join(from), folder.join(to)) {
            let undo = |(from, to): &Move| fs::rename(folder.join(to), folder.join(from));
            if moves[..done].iter().rev().try_for_each(undo).is_ok() {
                fs::remove_file(&journal)?;
            }
            let visible = if from.starts_with(STAGING) { to } else { from };
            return Err(error).with_context(|| format!("cannot replace {}", folder.join(visible).display()));
        }
    }
    fs::remove_file(&journal)?;
    let trash = folder.join(staged(TRASH));
    Ok(fs::remove_dir_all(&trash).and_then(|()| fs::create_dir(&trash))?)
}

/// Finishes the moves of a process that was killed in the middle of them, if there was one.
pub(super) fn finish_if_interrupted(folder: &Path) -> Result<()> {
    if folder.join(staged(JOURNAL)).exists()
        && let Some(_lock) = FolderLock::try_to_take(folder)
    {
        finish_moves(folder)?;
        clean_up(folder);
    }
    Ok(())
}

fn finish_moves(folder: &Path) -> Result<()> {
    let journal = folder.join(staged(JOURNAL));
    let Ok(text) = fs::read(&journal) else { return Ok(()) };
    let finish = || -> Result<()> {
        let is_inside = |path: &Path| path.components().all(|part| matches!(part, Component::Normal(_)));
        for (from, to) in serde_json::from_slice::<Vec<Move>>(&text)? {
            if is_inside(&from) && is_inside(&to) && folder.join(&from).exists() && !folder.join(&to).exists() {
                fs::rename(folder.join(from), folder.join(to))?;
            }
        }
        Ok(fs::remove_file(&journal)?)
    };
    finish().with_context(|| format!("cannot finish the interrupted save in {}", folder.join(STAGING).display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A folder with the old files `a` and `b` and new ones staged, and the moves that replace them.
    fn about_to_replace() -> (tempfile::TempDir, Vec<Move>) {
        let folder = tempfile::tempdir().unwrap();
        begin(folder.path()).unwrap();
        for name in ["a", "b"] {
            fs::write(folder.path().join(name), "old").unwrap();
            fs::write(folder.path().join(staged(name)), "new").unwrap();
        }
        let out = ["a", "b"].map(|name| (name.into(), trashed(name)));
        (folder, [out, ["a", "b"].map(|name| (staged(name), name.into()))].concat())
    }

    fn contents(folder: &Path) -> [String; 2] {
        ["a", "b"].map(|name| fs::read_to_string(folder.join(name)).unwrap())
    }

    #[test]
    fn whichever_move_fails_all_files_stay_old() {
        for failing in 0..4 {
            let (folder, mut moves) = about_to_replace();
            moves[failing].1 = "absent/x".into();
            assert!(commit(folder.path(), &moves).unwrap_err().to_string().starts_with("cannot replace"));
            finish_if_interrupted(folder.path()).unwrap();
            assert_eq!(contents(folder.path()), ["old"; 2]);
        }
    }

    #[test]
    fn after_a_kill_at_any_move_all_files_become_new() {
        for done in 0..=4 {
            let (folder, moves) = about_to_replace();
            fs::write(folder.path().join(staged(JOURNAL)), serde_json::to_vec(&moves).unwrap()).unwrap();
            for (from, to) in &moves[..done] {
                fs::rename(folder.path().join(from), folder.path().join(to)).unwrap();
            }
            finish_if_interrupted(folder.path()).unwrap();
            assert_eq!(contents(folder.path()), ["new"; 2]);
            assert_eq!(folder.path().read_dir().unwrap().count(), 2);
        }
    }
}
