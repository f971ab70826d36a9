//! What a flow reads of a step's result, so that no more than that need be kept of a large one.

use naftiko_template::JsonPath;

use crate::{Expr, Flow, StepId};

impl Flow {
    /// Each path that an expression follows into the step's result. None if anything takes the result whole.
    pub fn paths_into(&self, step: StepId) -> Option<Vec<JsonPath>> {
        // The result of a step within another is part of that one's.
        self.steps.get(step.0)?;
        let (mut mentions, mut followed, mut paths) = (0, 0, Vec::new());
        for expr in self.clone().exprs_mut() {
            expr.walk(&mut |part| match part {
                Expr::Step(id) if *id == step => mentions += 1,
                Expr::Path(whole, path) if **whole == Expr::Step(step) => {
                    followed += 1;
                    if !paths.contains(&**path) {
                        paths.push(JsonPath::clone(path));
                    }
                }
                _ => {}
            });
        }
        (mentions == followed).then_some(paths)
    }
}
