//! Shows on standard error what is under way: as a spinner with a clock on a terminal, and as lines elsewhere.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>4} {wide_msg}").expect("the template is valid");
        let bar = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(250));
        Self(bar)
    }

    pub fn begin(&self, work: &str) {
        if self.0.is_hidden() {
            eprintln!("lanejam: {work}");
        }
        self.0.reset_elapsed();
        self.0.set_message(work.to_owned());
    }
}
