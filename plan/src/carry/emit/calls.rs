//! Makes a loop's calls, and misses a step in which their order could show in `errno`.

use crate::carry::legal::{Analysis, calls};
use crate::ir::builder::Builder;
use crate::ir::form::Call;
use crate::ir::graph::Value;
use crate::ir::op::Op;
use crate::ir::program::{Label, LoadKind};
use crate::ir::types::Scalar;
use crate::lower::widen::Lanes;

pub struct Caller {
    /// `errno` as the episode found it, if it has to stay so.
    errno: Option<Value>,
    /// Whether the hoisted calls have left it so.
    may_start: Value,
}

impl Caller {
    /// Makes the hoisted calls, and binds their results in `start`.
    pub fn new(b: &mut Builder, analysis: &Analysis, start: &mut Lanes) -> Self {
        let errno = calls::watch_errno(analysis).then(|| read_errno(b));
        for call in calls::hoisted(analysis) {
            start.call(b, call, call.when);
        }
        Self { errno, may_start: is_unchanged(b, errno) }
    }

    /// A miss leaves `steps`.
    pub fn start_step(&self, b: &mut Builder, steps: Label) {
        b.leave_unless(self.may_start, steps);
    }

    pub fn call(&self, b: &mut Builder, lanes: &mut Lanes, call: &Call, steps: Label) {
        lanes.call(b, call, call.when);
        let may_go_on = is_unchanged(b, self.errno.filter(|_| call.sets_errno));
        b.leave_unless(may_go_on, steps);
    }
}

fn read_errno(b: &mut Builder) -> Value {
    let address = b.node(Op::Errno, Scalar::I64, &[]);
    b.load(Scalar::I32, address, LoadKind::Plain, None)
}

fn is_unchanged(b: &mut Builder, errno: Option<Value>) -> Value {
    let Some(before) = errno else { return b.truth(true) };
    let now = read_errno(b);
    b.identical(before, now)
}
