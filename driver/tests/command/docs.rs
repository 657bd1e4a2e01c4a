//! Every `sh` block in the command's manual runs, each in a fresh copy of `examples/`.

use std::fs;

use crate::sandbox::{Sandbox, repository};

fn examples_in(page: &str) -> Vec<String> {
    let text = fs::read_to_string(repository().join("docs").join(page)).unwrap();
    let blocks: Vec<_> = text.split("```").filter_map(|part| part.strip_prefix("sh\n")).map(str::to_owned).collect();
    assert!(!blocks.is_empty(), "{page} has no examples");
    blocks
}

#[test]
fn every_build_system_transforms_the_example() {
    for script in examples_in("build-systems.md") {
        let sandbox = Sandbox::new();
        sandbox.run(&script).success();
        assert!(sandbox.transformed("forward_fill") > 0, "nothing was transformed by:\n{script}");
    }
}

#[test]
fn the_examples_of_each_command_succeed() {
    for script in examples_in("command.md") {
        Sandbox::new().run(&script).success();
    }
}

#[test]
fn the_examples_of_an_installation_succeed() {
    for script in examples_in("install.md") {
        Sandbox::new().run(&script).success();
    }
}
