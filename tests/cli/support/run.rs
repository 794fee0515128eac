//! Runs a program, and holds what it did against what a test expects.

use std::{
    ffi::OsStr,
    io::{Seek, Write},
    path::Path,
    process::{Command, Stdio},
};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_rollcast");

/// The binary, in the project's root. `words` are parted at spaces.
pub fn rollcast(words: &str) -> Run {
    program(BINARY, words)
}

/// A program that finds this build of rollcast first on its PATH.
pub fn program(name: &str, words: &str) -> Run {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path = [Path::new(BINARY).with_file_name("")]
        .into_iter()
        .chain(std::env::split_paths(&inherited));
    let mut command = Command::new(name);
    command
        .args(words.split_whitespace())
        .current_dir(super::project(""))
        .stdin(Stdio::null());
    command.env(
        "PATH",
        std::env::join_paths(path).expect("the folders came from a PATH"),
    );
    command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
    Run(command)
}

pub struct Run(pub Command);

impl Run {
    pub fn arg(self, word: impl AsRef<OsStr>) -> Run {
        self.args([word])
    }

    pub fn args(mut self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Run {
        self.0.args(words);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Run {
        self.0.env(name, value);
        self
    }

    pub fn dir(mut self, folder: impl AsRef<Path>) -> Run {
        self.0.current_dir(super::project("").join(folder));
        self
    }

    pub fn stdin(mut self, bytes: impl AsRef<[u8]>) -> Run {
        let mut file = tempfile::tempfile().expect("a temporary file");
        file.write_all(bytes.as_ref())
            .and_then(|()| file.rewind())
            .expect("room for the input");
        self.0.stdin(file);
        self
    }

    pub fn run(mut self) -> Ran {
        let command = format!("{:?} {:?}", self.0.get_program(), self.0.get_args());
        let output = self
            .0
            .output()
            .unwrap_or_else(|error| panic!("{command}: {error}"));
        let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
        Ran {
            command,
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        let ran = self.run();
        assert_eq!(
            ran.code,
            Some(code),
            "{}\n{:.4000}\n{:.4000}",
            ran.command,
            ran.stderr,
            ran.stdout
        );
        ran
    }

    /// The stdout of a run that exits 0.
    #[track_caller]
    pub fn output(self) -> String {
        self.exits(0).stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        self.exits(0).json()
    }

    /// The message of a run that cannot do its job, and so prints no data.
    #[track_caller]
    pub fn refusal(self) -> String {
        let ran = self.exits(2);
        assert_eq!(ran.stdout, "", "{}", ran.command);
        ran.stderr
    }
}

#[derive(Debug)]
pub struct Ran {
    pub command: String,
    /// None if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

pub trait Text: AsRef<str> {
    /// Asserts that the text holds `words`, wherever its lines were wrapped.
    #[track_caller]
    fn has(&self, words: &str) -> &Self {
        let (text, unwrapped) = (self.as_ref(), |text: &str| {
            Vec::from_iter(text.split_whitespace()).join(" ")
        });
        assert!(
            unwrapped(text).contains(&unwrapped(words)),
            "no {words:?} in:\n{text:.8000}"
        );
        self
    }

    #[track_caller]
    fn lacks(&self, words: &str) -> &Self {
        assert!(
            !self.as_ref().contains(words),
            "{words:?} is in:\n{:.8000}",
            self.as_ref()
        );
        self
    }
}

impl<T: AsRef<str> + ?Sized> Text for T {}
