//! Tells whether an expression has its value only because its loops had nothing to go through.
//!
//! `pods.all(p, ...)` is true of an empty list, and so is `size(pods.filter(p, ...)) == 0`. A misspelt selector would
//! make either a check that cannot fail. `size(pods) == 0` has no loop: it says outright that there is none.

use super::{
    Expression, View, link, resolve,
    tree::{self, Macro, call},
};
use cel::{
    IdedExpr,
    common::ast::{Expr, operators},
};
use serde_json::Value;

/// Which of one expression's loops have had an item.
#[derive(Clone)]
pub(crate) struct Loops {
    whole: Term,
    lists: Vec<List>,
}

/// What a loop goes through.
#[derive(Clone)]
struct List {
    size: IdedExpr,
    /// The source that it comes from.
    source: String,
    /// Whether it is all of that source.
    is_whole: bool,
    has_had_item: bool,
}

/// An expression as its logical operators divide it.
#[derive(Clone)]
enum Term {
    /// `||` if `decided_by` is true, and `&&` if it is false: one operand with that value settles it.
    Junction { decided_by: bool, operands: Vec<(IdedExpr, Term)> },
    /// `test ? a : b`.
    Choice { test: IdedExpr, branches: Box<[Term; 2]> },
    /// Anything else, with the indices of its lists. One of them must have had an item.
    Leaf(Vec<usize>),
}

impl Loops {
    pub(crate) fn of(expression: &Expression) -> Self {
        let mut lists = Vec::new();
        Self { whole: Term::of(&expression.runnable, &mut lists), lists }
    }

    /// Notes which lists have an item now.
    pub(crate) fn note(&mut self, view: &View) {
        for list in self.lists.iter_mut().filter(|list| !list.has_had_item) {
            list.has_had_item = matches!(resolve(&list.size, view), Ok(Ok(size)) if size != 0);
        }
    }

    /// Notes which watched lists have had an item at any time of the run.
    pub(crate) fn note_the_past(&mut self, view: &View) {
        for list in self.lists.iter_mut().filter(|list| list.is_whole) {
            list.has_had_item |= view.world.has_listed_any(&list.source);
        }
    }

    /// The source of a list whose emptiness the expression's present value rests on, if there is one.
    pub(crate) fn always_empty(&self, view: &View) -> Option<&str> {
        self.empty_in(&self.whole, view)
    }

    fn empty_in(&self, term: &Term, view: &View) -> Option<&str> {
        let is = |tree: &IdedExpr, truth: bool| matches!(resolve(tree, view), Ok(Ok(Value::Bool(it))) if it == truth);
        match term {
            _ if self.lists.iter().all(|list| list.has_had_item) => None,
            Term::Leaf(indices) if indices.iter().any(|index| self.lists[*index].has_had_item) => None,
            Term::Leaf(indices) => indices.first().map(|index| self.lists[*index].source.as_str()),
            Term::Choice { test, branches } => self.empty_in(&branches[usize::from(!is(test, true))], view),
            Term::Junction { decided_by, operands } => {
                let deciding = operands.iter().filter(|(tree, _)| is(tree, *decided_by));
                // `None` sorts first, so one deciding operand that rests on no empty list is enough.
                match deciding.map(|(_, operand)| self.empty_in(operand, view)).min() {
                    Some(empty) => empty,
                    None => operands.iter().find_map(|(_, operand)| self.empty_in(operand, view)),
                }
            }
        }
    }
}

impl Term {
    fn of(node: &IdedExpr, lists: &mut Vec<List>) -> Self {
        let first = lists.len();
        match &node.expr {
            Expr::Call(call) if call.func_name == operators::LOGICAL_NOT => return Self::of(&call.args[0], lists),
            Expr::Call(call) if [operators::LOGICAL_OR, operators::LOGICAL_AND].contains(&&*call.func_name) => {
                let operands = call.args.iter().map(|operand| (operand.clone(), Self::of(operand, lists))).collect();
                return Self::Junction { decided_by: call.func_name == operators::LOGICAL_OR, operands };
            }
            Expr::Call(call) if call.func_name == operators::CONDITIONAL => {
                let branches = [1, 2].map(|index| Self::of(&call.args[index], lists)).into();
                return Self::Choice { test: call.args[0].clone(), branches };
            }
            Expr::Comprehension(each) if Macro::of(each).is_some_and(|it| it != Macro::FilterOrMap) => {
                lists.extend(List::of(&each.iter_range));
            }
            _ => gather_sources(&mut node.clone(), lists),
        }
        Self::Leaf((first..lists.len()).collect())
    }
}

/// Adds the sources that loops go through directly. A `filter` that kept nothing has still looked at each object.
fn gather_sources(node: &mut IdedExpr, lists: &mut Vec<List>) {
    match &mut node.expr {
        Expr::Comprehension(each) if matches!(each.iter_range.expr, Expr::Ident(_)) => {
            lists.extend(List::of(&each.iter_range));
        }
        Expr::Comprehension(each) => gather_sources(&mut each.iter_range, lists),
        other => tree::children(other).into_iter().for_each(|child| gather_sources(child, lists)),
    }
}

impl List {
    /// Gives nothing for a list that reads no source, such as one that is written out.
    fn of(range: &IdedExpr) -> Option<Self> {
        let mut source = None;
        tree::rewrite(&mut range.clone(), &mut |node| {
            if let Expr::Ident(name) = &node.expr
                && name.starts_with('$')
            {
                source.get_or_insert(link::source_of(name).to_owned());
            }
        });
        let is_whole = matches!(range.expr, Expr::Ident(_));
        Some(Self { size: call("size", [range.clone()]), source: source?, is_whole, has_had_item: false })
    }
}
