//! A real git repository for an agent to work in.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{Home, tool};

pub struct Repository(pub PathBuf);

impl Repository {
    /// It has one commit, from long before any agent started, with `menu.txt` in it.
    pub fn new(home: &Home, name: &str) -> Self {
        let repository = Self::empty(home, name);
        repository.write("menu.txt", "rye\nspelt\n");
        repository.commit_at("2020-01-01T00:00:00Z");
        repository
    }

    pub fn empty(home: &Home, name: &str) -> Self {
        if !home.bin().join("git").exists() {
            home.provide("git");
        }
        let repository = Self(home.bin().with_file_name(name));
        fs::create_dir(&repository.0).unwrap();
        repository.git(&["init", "--initial-branch=main"]);
        repository
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.0.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn commit_at(&self, date: &str) {
        self.git(&["add", "--all"]);
        self.run(Command::new(tool("git")).env("GIT_COMMITTER_DATE", date).args(["commit", "-m", "Bake"]));
    }

    pub fn git(&self, args: &[&str]) {
        self.run(Command::new(tool("git")).args(args));
    }

    fn run(&self, command: &mut Command) {
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "Ada")
                .env(format!("GIT_{role}_EMAIL"), "ada@example.com");
        }
        let output = command.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(&self.0).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
}
