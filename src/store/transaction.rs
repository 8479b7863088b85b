//! Replacing several files of a folder together: all of them, or none.
//!
//! New files are written in a hidden folder. A journal that lists the moves is saved there and then carried out. If a
//! move fails, those before it are undone. After a kill, the next process to use the folder replays the journal.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use super::atomic::write_atomically;
use super::frames::FRAMES_FOLDER;
use super::lock::FolderLock;
use super::paths::explain_if_in_use;

const STAGING_FOLDER: &str = ".tandem-staging";
/// The file in the staging folder that lists the moves. It exists only while they are incomplete.
const JOURNAL_FILE: &str = "moves.json";
/// The folder in the staging folder that holds replaced files until all moves are made.
const TRASH_FOLDER: &str = "replaced";

/// A rename `(from, to)`, with both paths relative to the folder. `to` must be free when its turn comes.
pub(super) type Move = (PathBuf, PathBuf);

/// The relative path at which a new file of this `name` waits to be committed.
pub(super) fn staged_path(name: impl AsRef<Path>) -> PathBuf {
    Path::new(STAGING_FOLDER).join(name)
}

/// The relative path to move a file to, so that it is deleted once all moves are made.
pub(super) fn trash_path(name: &str) -> PathBuf {
    staged_path(TRASH_FOLDER).join(name)
}

fn journal_path(folder: &Path) -> PathBuf {
    folder.join(staged_path(JOURNAL_FILE))
}

/// Finishes any interrupted commit, and makes an empty staging folder. The caller holds the lock on `folder`.
pub(super) fn begin(folder: &Path) -> Result<()> {
    replay_journal(folder)?;
    clean_up(folder);
    [TRASH_FOLDER, FRAMES_FOLDER]
        .iter()
        .try_for_each(|name| fs::create_dir_all(folder.join(staged_path(name))))
        .with_context(|| format!("cannot write in {}", folder.display()))
}

/// Deletes the staging folder, unless it holds files that are still to be moved.
pub(super) fn clean_up(folder: &Path) {
    if !journal_path(folder).exists() {
        // If this fails, the next run deletes what is left.
        let _ = fs::remove_dir_all(folder.join(STAGING_FOLDER));
    }
}

/// Whether a run has begun to write to `folder`, and is still going or did not end cleanly.
pub(super) fn is_unfinished(folder: &Path) -> bool {
    folder.join(STAGING_FOLDER).exists()
}

/// Makes all `moves`, or none, and then empties the trash.
pub(super) fn commit(folder: &Path, moves: &[Move]) -> Result<()> {
    let journal = journal_path(folder);
    write_atomically(&journal, |out| Ok(serde_json::to_writer(out, moves)?))?;

    for (index, (from, to)) in moves.iter().enumerate() {
        if let Err(error) = rename(folder, from, to) {
            // If the moves cannot be undone, the journal stays, so that a later run can finish them.
            if roll_back(folder, &moves[..index]).is_ok() {
                fs::remove_file(&journal)?;
            }
            let visible_path = if from.starts_with(STAGING_FOLDER) { to } else { from };
            return Err(
                explain_if_in_use(error).context(format!("cannot replace {}", folder.join(visible_path).display()))
            );
        }
    }
    fs::remove_file(&journal)?;

    let trash = folder.join(staged_path(TRASH_FOLDER));
    fs::remove_dir_all(&trash)?;
    Ok(fs::create_dir(&trash)?)
}

/// Makes one move. A frame goes into a subfolder, which is created if need be.
fn rename(folder: &Path, from: &Path, to: &Path) -> std::io::Result<()> {
    if let Some(subfolder) = to.parent().filter(|parent| parent.ends_with(FRAMES_FOLDER)) {
        fs::create_dir_all(folder.join(subfolder))?;
    }
    fs::rename(folder.join(from), folder.join(to))
}

/// Undoes `moves`, the last one first.
fn roll_back(folder: &Path, moves: &[Move]) -> std::io::Result<()> {
    for (from, to) in moves.iter().rev() {
        fs::rename(folder.join(to), folder.join(from))?;
    }
    Ok(())
}

/// Finishes the moves of a process that was killed in the middle of them, if there was one.
pub(super) fn finish_if_interrupted(folder: &Path) -> Result<()> {
    if journal_path(folder).exists()
        && let Some(_lock) = FolderLock::try_lock(folder)
    {
        replay_journal(folder)?;
        clean_up(folder);
    }
    Ok(())
}

/// Makes the journal's remaining moves and deletes it. Does nothing if there is no journal.
fn replay_journal(folder: &Path) -> Result<()> {
    let journal = journal_path(folder);
    let Ok(json) = fs::read(&journal) else { return Ok(()) };

    let replay = || -> Result<()> {
        for (from, to) in serde_json::from_slice::<Vec<Move>>(&json)? {
            if stays_inside(&from) && stays_inside(&to) && folder.join(&from).exists() && !folder.join(&to).exists() {
                rename(folder, &from, &to)?;
            }
        }
        Ok(fs::remove_file(&journal)?)
    };
    replay().with_context(|| format!("cannot finish the interrupted save in {}", folder.join(STAGING_FOLDER).display()))
}

/// Whether `path` is made of plain names only, with no root and no `..`.
fn stays_inside(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_)))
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
            fs::write(folder.path().join(staged_path(name)), "new").unwrap();
        }
        let old_out = ["a", "b"].map(|name| (name.into(), trash_path(name)));
        let new_in = ["a", "b"].map(|name| (staged_path(name), name.into()));
        (folder, [old_out, new_in].concat())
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
            fs::write(journal_path(folder.path()), serde_json::to_vec(&moves).unwrap()).unwrap();
            for (from, to) in &moves[..done] {
                fs::rename(folder.path().join(from), folder.path().join(to)).unwrap();
            }
            finish_if_interrupted(folder.path()).unwrap();
            assert_eq!(contents(folder.path()), ["new"; 2]);
            assert_eq!(folder.path().read_dir().unwrap().count(), 2);
        }
    }
}
