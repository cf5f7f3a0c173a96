//! Keeps one item that lacks a field from hiding what the other items of a list show.
//!
//! In CEL, `scans.filter(s, s.status.state == 'Done')` is an error as a whole if one scan has no status yet. Such an
//! expression is evaluated twice more: with every such item failing the loop's test, and with every one passing it.

use super::tree::{self, Macro, call};
use cel::{
    IdedExpr,
    common::ast::{Expr, operators},
};

/// `whole`, with each loop's test giving `answer` for an item that it cannot be evaluated on. If `answer` is false, a
/// `map` also leaves out the items that it has no value for.
pub(super) fn assuming(whole: &IdedExpr, answer: bool) -> IdedExpr {
    let mut whole = whole.clone();
    tree::rewrite(&mut whole, &mut |node| {
        let Expr::Comprehension(each) = &mut node.expr else { return };
        let (Some(written), Expr::Call(step)) = (Macro::of(each), &mut each.loop_step.expr) else { return };
        match (written, &mut step.args[..]) {
            (Macro::All | Macro::Exists, [_, test]) | (Macro::ExistsOne | Macro::FilterOrMap, [test, _, _]) => {
                *test = or_else(test.clone(), answer);
            }
            (Macro::FilterOrMap, [so_far, added]) if !answer => {
                let has_value = or_else(call(operators::EQUALS, [added.clone(), added.clone()]), false);
                let so_far = so_far.clone();
                each.loop_step = call(operators::CONDITIONAL, [has_value, each.loop_step.clone(), so_far]);
            }
            _ => {}
        }
    });
    whole
}

/// `test`, or `answer` where that is an error. CEL's `@not_strictly_false` turns an error into true.
fn or_else(test: IdedExpr, answer: bool) -> IdedExpr {
    let negated = |test| if answer { test } else { call(operators::LOGICAL_NOT, [test]) };
    negated(call(operators::NOT_STRICTLY_FALSE, [negated(test)]))
}
