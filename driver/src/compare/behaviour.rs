//! What one run of a program did, and how two runs differ.

use std::process::Output;
use std::time::Duration;

use anyhow::{Result, ensure};

/// What a shell exits with when it cannot start a command.
const NOT_RUNNABLE: [i32; 2] = [126, 127];

/// Bytes of a long line to show on each side of the first difference.
const CONTEXT: usize = 50;

pub struct Behaviour {
    pub output: Output,
    pub time: Duration,
}

impl Behaviour {
    pub fn ensure_started(&self) -> Result<()> {
        ensure!(
            self.output.status.code().is_none_or(|code| !NOT_RUNNABLE.contains(&code)),
            "the program did not start: {}",
            String::from_utf8_lossy(&self.output.stderr).trim_end()
        );
        Ok(())
    }

    /// Describes the first difference in exit status or output; `names` label the two runs.
    pub fn difference(&self, other: &Self, names: [&str; 2]) -> Option<String> {
        let (ours, theirs) = (&self.output, &other.output);
        let (subject, sides) = if ours.status != theirs.status {
            ("the exit status".to_owned(), [ours.status.to_string(), theirs.status.to_string()])
        } else {
            first_different_line("standard output", [&ours.stdout, &theirs.stdout])
                .or_else(|| first_different_line("standard error", [&ours.stderr, &theirs.stderr]))?
        };
        Some(format!("{subject} differs\n  {:7} {}\n  {:7} {}", names[0], sides[0], names[1], sides[1]))
    }
}

fn first_different_line(stream: &str, texts: [&[u8]; 2]) -> Option<(String, [String; 2])> {
    if texts[0] == texts[1] {
        return None;
    }
    let is_newline = |byte: &u8| *byte == b'\n';
    let shared = &texts[0][..texts[0].iter().zip(texts[1]).take_while(|(a, b)| a == b).count()];
    let line_start = shared.iter().rposition(is_newline).map_or(0, |newline| newline + 1);
    let start = line_start.max(shared.len().saturating_sub(CONTEXT));
    let sides = texts.map(|text| {
        let window = &text[start..text.len().min(shared.len() + CONTEXT)];
        window
            .split_inclusive(is_newline)
            .next()
            .map_or("(nothing)".into(), |line| format!("\"{}\"", line.escape_ascii()))
    });
    Some((format!("line {} of {stream}", shared.split(is_newline).count()), sides))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_different_line_is_numbered_and_quoted() {
        let (subject, sides) = first_different_line("output", [b"a\nb1\nc\n", b"a\nb\xff\nd\n"]).unwrap();
        assert_eq!(subject, "line 2 of output");
        assert_eq!(sides, [r#""b1\n""#, r#""b\xff\n""#]);
    }

    #[test]
    fn output_that_ends_early_differs() {
        assert_eq!(first_different_line("output", [b"a\nb", b"a\n"]).unwrap().1, ["\"b\"", "(nothing)"]);
        assert_eq!(first_different_line("output", [b"a\n", b"a\n"]), None);
    }
}
