//! A folder in which a test plays the user.

#![allow(dead_code, reason = "each suite uses a part")]

use crate::common::{self, Outcome};
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

/// A user's folder.
pub struct Project(TempDir);

impl Project {
    pub fn with(files: &[(&str, &str)]) -> Project {
        let project = Project(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    #[cfg(unix)]
    pub fn write_script(&self, name: &str, commands: &str) {
        self.write(name, format!("#!/bin/sh\n{commands}\n"));
        fs::set_permissions(self.path(name), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `smelt` with the words of `line`. As in a shell, the first words may set variables.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let settings: Vec<_> = words.iter().map_while(|word| word.split_once('=')).collect();
        let mut command = common::smelt(self.0.path());
        command.args(&words[settings.len()..]).envs(settings);
        command
    }

    pub fn smelt(&self, line: &str) -> Outcome {
        common::run(&mut self.command(line), b"")
    }

    pub fn shell(&self, line: &str) -> Outcome {
        common::run(Command::new("sh").args(["-c", line]).current_dir(self.0.path()), b"")
    }
}

impl Outcome {
    #[track_caller]
    pub fn prints(&self, stdout: &str) {
        assert_eq!((self.status, &*self.stdout, &*self.stderr), (Some(0), stdout, ""));
    }

    #[track_caller]
    pub fn fails(&self, status: i32, message: &str) {
        assert!(self.status == Some(status) && self.stderr.contains(message), "wanted `{message}`: {self:#?}");
    }
}

/// A path of the repository's, as one word of a line.
pub fn quoted(path: &str) -> String {
    shlex::try_quote(std::path::absolute(path).unwrap().to_str().unwrap()).unwrap().into_owned()
}
