//! A temporary folder for a test's files.

use std::{
    collections::BTreeMap,
    fs,
    path::{MAIN_SEPARATOR, Path, PathBuf},
};

use walkdir::WalkDir;

use super::Run;

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox(tempfile::tempdir().expect("a temporary folder"))
    }

    /// With these manifests in `app.yaml`.
    pub fn with_app(manifests: &str) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.write("app.yaml", manifests);
        sandbox
    }

    /// A copy of a folder of the project.
    pub fn copy_of(folder: &str) -> Sandbox {
        let sandbox = Sandbox::new();
        files_below(&super::project(folder))
            .iter()
            .for_each(|(path, text)| sandbox.write(path, text));
        sandbox
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn rollcast(&self, words: &str) -> Run {
        super::rollcast(words).dir(self.0.path())
    }

    /// A script for `sh`, which can set limits before it starts rollcast.
    pub fn shell(&self, script: &str) -> Run {
        super::program("sh", "-c").arg(script).dir(self.0.path())
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| fs::write(path, bytes))
            .expect("room to write");
    }

    pub fn write_script(&self, path: &str, script: &str) {
        // Copied by another process: one that this process had open could be busy in a thread's fork.
        self.write("script", format!("#!/bin/sh\n{script}\n"));
        self.shell("mkdir -p \"$(dirname \"$0\")\" && install script \"$0\" && rm script")
            .arg(path)
            .output();
    }

    pub fn read(&self, path: &str) -> String {
        super::read(self.path(path))
    }

    pub fn link(&self, link: &str, target: &str) {
        #[cfg(unix)]
        use std::os::unix::fs::symlink;
        #[cfg(windows)]
        fn symlink(target: PathBuf, link: PathBuf) -> std::io::Result<()> {
            if target.is_dir() {
                std::os::windows::fs::symlink_dir(target, link)
            } else {
                std::os::windows::fs::symlink_file(target, link)
            }
        }
        let link = self.path(link);
        fs::create_dir_all(link.with_file_name("")).expect("room to write");
        symlink(self.path(target), link).expect("a new link");
    }

    #[cfg(unix)]
    pub fn set_mode(&self, path: &str, mode: u32) {
        use std::os::unix::fs::PermissionsExt;
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(mode))
            .expect("the path is ours");
    }

    /// rollcast as a user whom file modes bind, which root is not.
    #[cfg(unix)]
    pub fn unprivileged(&self, program: &str, words: &str) -> Run {
        use std::os::unix::{fs::MetadataExt, process::CommandExt};
        const NOBODY: u32 = 65534;
        // That user may not be able to reach the build folder.
        self.shell("mkdir -p .bin && cp \"$0\" .bin/ && chmod 755 . .bin")
            .arg(super::BINARY)
            .output();
        let mut run = super::program(program, words)
            .dir(self.0.path())
            .env("PATH", self.path(".bin"));
        if self
            .0
            .path()
            .metadata()
            .is_ok_and(|folder| folder.uid() == 0)
        {
            run.0.uid(NOBODY).gid(NOBODY);
        }
        run
    }

    /// The text of each file below a folder, by its path from there.
    pub fn files(&self, folder: &str) -> BTreeMap<String, String> {
        files_below(&self.path(folder))
    }
}

fn files_below(folder: &Path) -> BTreeMap<String, String> {
    let files = WalkDir::new(folder)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    let named = |path: &Path| {
        let below = path.strip_prefix(folder).expect("it lies below");
        below.to_string_lossy().replace(MAIN_SEPARATOR, "/")
    };
    files
        .map(|file| (named(file.path()), super::read(file.path())))
        .collect()
}
