use crate::{Plan, Planner, Refusal, ir::form::Form};
impl Planner<'_> {
    pub(crate) fn plan_nest(&mut self, _: &Form) -> Result<Plan, Refusal> {
        Err(Refusal::NotCandidate)
    }
}
