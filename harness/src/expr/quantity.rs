//! Kubernetes quantities, such as `512Mi` and `100m`. They are text in JSON, and are compared by value.

use super::tree::{self, call};
use cel::{
    ExecutionError, IdedExpr,
    common::{
        ast::{Expr, LiteralValue, operators},
        types::{CelDouble, CelInt, CelString},
        value::{CowVal, Val},
    },
};
use serde_json::Value;

/// The fields in which Kubernetes keeps quantities by resource name.
pub(crate) const RESOURCE_LISTS: [&str; 7] =
    ["allocatable", "capacity", "hard", "limits", "overhead", "requests", "used"];

/// The names of [`amount`] and [`order`] in expressions. Nobody can write them.
pub(super) const AMOUNT: &str = "@amount";
pub(super) const ORDER: &str = "@order";

fn parse(text: &str) -> Option<f64> {
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && !"+-.".contains(c)).unwrap_or(text.len()));
    let position = |units: &[&str]| units.iter().position(|known| *known == unit).map(|index| index as i32);
    if let Some(index) = position(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
        return Some(number.parse::<f64>().ok()? * 1024f64.powi(index + 1));
    }
    let exponent = match position(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
        Some(index) => 3 * index - 9,
        None => unit.strip_prefix(['e', 'E'])?.parse().ok()?,
    };
    // Parsing the whole rounds once, so that `100m` and `0.1` give the same number.
    format!("{number}e{exponent}").parse().ok()
}

/// The value of a quantity, which may also be written as a number.
pub(crate) fn value_of(quantity: &Value) -> Option<f64> {
    quantity.as_f64().or_else(|| parse(quantity.as_str()?))
}

fn parsed(value: &dyn Val) -> Option<f64> {
    parse(value.downcast_ref::<CelString>()?.inner())
}

/// A quantity's value. Anything else is given back.
pub(super) fn amount<'b, 'v>(mut arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let first = arguments.swap_remove(0);
    Ok(parsed(first.as_ref()).map_or(first, |amount| CowVal::owned(CelDouble::from(amount))))
}

/// -1, 0 or 1, as the first argument is below, level with or above the second.
pub(super) fn order<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let [left, right] = [0, 1].map(|index| arguments[index].as_ref());
    let ordering = match parsed(left).zip(parsed(right)) {
        Some((left, right)) => Some(left.total_cmp(&right)),
        None => left.as_comparer().and_then(|left| left.compare(right).ok()),
    };
    let types = || [left, right].map(|operand| operand.get_type().name().to_owned()).into();
    let ordering = ordering.ok_or_else(|| ExecutionError::no_such_overload(operators::LESS, types()))?;
    Ok(CowVal::owned(CelInt::from(ordering as i64)))
}

/// Whether `node` reads one entry of a resource list, as `pod.spec.overhead.cpu` does.
pub(super) fn is_resource(node: &IdedExpr) -> bool {
    let holder = match &node.expr {
        Expr::Select(select) if !select.test => &*select.operand,
        Expr::Call(call) if call.func_name == operators::INDEX => &call.args[0],
        _ => return false,
    };
    matches!(&holder.expr, Expr::Select(list) if RESOURCE_LISTS.contains(&&*list.field))
}

/// Makes `<`, `<=`, `>` and `>=` order two quantities by value, and `==` and `!=` compare a resource by value.
pub(super) fn compare_by_value(whole: &mut IdedExpr) {
    tree::rewrite(whole, &mut |node| {
        let Expr::Call(comparison) = &mut node.expr else { return };
        let [left, right] = &comparison.args[..] else { return };
        comparison.args = match &*comparison.func_name {
            operators::EQUALS | operators::NOT_EQUALS if is_resource(left) || is_resource(right) => {
                [left, right].map(|operand| call(AMOUNT, [operand.clone()])).into()
            }
            operators::LESS | operators::LESS_EQUALS | operators::GREATER | operators::GREATER_EQUALS => {
                let zero = IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::Int(0.into())) };
                vec![call(ORDER, [left.clone(), right.clone()]), zero]
            }
            _ => return,
        };
    });
}
