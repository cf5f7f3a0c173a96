//! Walking and building CEL's syntax trees.

use cel::{
    IdedExpr,
    common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue},
};

pub(super) fn children(node: &mut Expr) -> Vec<&mut IdedExpr> {
    match node {
        Expr::Select(select) => vec![&mut select.operand],
        Expr::Call(call) => call.target.iter_mut().map(Box::as_mut).chain(&mut call.args).collect(),
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => (map.entries.iter_mut())
            .flat_map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => vec![&mut entry.key, &mut entry.value],
                EntryExpr::StructField(field) => vec![&mut field.value],
            })
            .collect(),
        Expr::Comprehension(each) => {
            let ComprehensionExpr { iter_range, accu_init, loop_cond, loop_step, result, .. } = each.as_mut();
            vec![iter_range, accu_init, loop_cond, loop_step, result]
        }
        _ => Vec::new(),
    }
}

/// Calls `change` on every node, children first.
pub(super) fn rewrite(node: &mut IdedExpr, change: &mut impl FnMut(&mut IdedExpr)) {
    children(&mut node.expr).into_iter().for_each(|child| rewrite(child, change));
    change(node);
}

/// A call of a function, or of an operator such as `_==_`.
pub(super) fn call(function: &str, args: impl Into<Vec<IdedExpr>>) -> IdedExpr {
    IdedExpr { id: 0, expr: Expr::Call(CallExpr { func_name: function.into(), target: None, args: args.into() }) }
}

/// The macro that a loop was written as.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Macro {
    All,
    Exists,
    ExistsOne,
    FilterOrMap,
}

impl Macro {
    /// The macros are told apart by the value that their loop starts from.
    pub(super) fn of(each: &ComprehensionExpr) -> Option<Self> {
        match &each.accu_init.expr {
            _ if each.accu_var != "@result" || each.iter_var2.is_some() => None,
            Expr::Literal(LiteralValue::Boolean(first)) if *first == true.into() => Some(Self::All),
            Expr::Literal(LiteralValue::Boolean(_)) => Some(Self::Exists),
            Expr::Literal(LiteralValue::Int(_)) => Some(Self::ExistsOne),
            Expr::List(list) if list.elements.is_empty() => Some(Self::FilterOrMap),
            _ => None,
        }
    }
}
