//! Input whose shape, and not its size, could make reading it costly.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_dir as symlink;

use anyhow::Result;

use crate::{measure::measure, millis, rollcast};

const HEADER: &str = "apiVersion: example.com/v1\nkind: Settings\nmetadata: {name: big}\n";

pub fn table() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let root = folder.path();
    let items = "- a-short-entry\n".repeat(1_000_000);
    fs::write(root.join("list.yaml"), format!("{HEADER}spec:\n{items}"))?;
    for level in 0..=16 {
        fs::create_dir(root.join(level.to_string()))?;
    }
    for level in 0..16 {
        for name in ["a", "b"] {
            symlink(
                format!("../{}", level + 1),
                root.join(format!("{level}/{name}")),
            )?;
        }
    }
    fs::write(root.join("16/settings.yaml"), HEADER)?;

    let costs = measure(&[rollcast(root, "check list.yaml"), rollcast(root, "check 0")])?;
    let titles = [
        "A flat list of 1,000,000 items, 16 MB",
        "16 chained folders with two links each",
    ];
    println!("| Input | `check` | Peak memory |\n|---|--:|--:|");
    for (title, cost) in titles.iter().zip(&costs) {
        println!("| {title} | {} | {:.0} MiB |", millis(cost), cost.peak_mib);
    }
    println!();
    Ok(())
}
