//! The test data in the folder that `PJRT_TEST_DATA` names.

use std::fs;
use std::path::{Path, PathBuf};

/// Every file under `folder` whose name ends in `suffix`, in order. There must be some.
pub fn files(folder: &str, suffix: &str) -> Vec<PathBuf> {
    let root = std::env::var_os("PJRT_TEST_DATA").expect("PJRT_TEST_DATA names the test data");
    let (mut pending, mut found) = (vec![Path::new(&root).join(folder)], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.to_string_lossy().ends_with(suffix) {
            found.push(path);
        }
    }
    assert!(!found.is_empty(), "no {suffix} files in {folder}");
    found.sort();
    found
}
