//! Keeps totals over a watched list up to date object by object, so that a change costs the same in a list of any length.
//!
//! A total is `size`, `all`, `exists` or `exists_one` of a list, after any number of `filter` and `map`. Each object's
//! share is what the same expression gives for a list of that object alone.

use super::{
    World, link, resolve,
    tree::{Macro, children},
    value::{self, Boxed},
};
use cel::{
    IdedExpr,
    common::{
        ast::Expr,
        types::{CelBool, CelInt},
        value::{CowVal, Val},
    },
    context::VariableResolver,
};
use serde_json::Value;
use std::{collections::HashMap, sync::Mutex};

/// An expression whose totals have been cut out, and stand in it as `#0`, `#1` and so on.
#[derive(Clone, Debug)]
pub(super) struct Tallied {
    rest: IdedExpr,
    tallies: Vec<Tally>,
}

#[derive(Clone, Copy, Debug)]
enum Total {
    Size,
    All,
    Exists,
    ExistsOne,
}

#[derive(Debug)]
struct Tally {
    total: Total,
    /// The bound name of the list.
    list: String,
    /// The total, over the list `#0`.
    share: IdedExpr,
    /// What else it reads. The shares hold only while these stay the same.
    inputs: Vec<IdedExpr>,
    count: Mutex<Count>,
}

#[derive(Debug, Default)]
struct Count {
    /// The world, and the inputs' values.
    holds_for: (u64, Vec<Option<Value>>),
    /// How many of the list's changes are counted.
    changes: u64,
    /// The objects whose share is not zero: true if it is one, and false if it cannot be evaluated.
    shares: HashMap<String, bool>,
    ones: usize,
}

/// The world, with values for `#0`, `#1` and so on.
struct Numbered<'a>(&'a World, &'a [Boxed]);

impl VariableResolver for Numbered<'_> {
    fn resolve<'b>(&'b self, name: &str) -> Option<CowVal<'b, 'b>> {
        let Some(number) = name.strip_prefix('#') else { return self.0.resolve(name) };
        self.1.get(number.parse::<usize>().ok()?).map(|value| CowVal::Borrowed(value.as_ref() as &dyn Val))
    }
}

impl Tallied {
    /// `is_list` tells the bound names of watched lists. Gives nothing for a tree with no total.
    pub(super) fn of(tree: &IdedExpr, is_list: &dyn Fn(&str) -> bool) -> Option<Self> {
        let (mut rest, mut tallies) = (tree.clone(), Vec::new());
        cut(&mut rest, is_list, &mut tallies);
        (!tallies.is_empty()).then_some(Self { rest, tallies })
    }

    /// Gives nothing where any part cannot be evaluated, since only the whole expression can say what that means.
    pub(super) fn evaluate(&self, world: &World) -> Option<Value> {
        let totals: Vec<_> = self.tallies.iter().map(|tally| tally.total(world)).collect::<Option<_>>()?;
        resolve(&self.rest, &Numbered(world, &totals)).ok()?.ok()
    }
}

fn cut(node: &mut IdedExpr, is_list: &dyn Fn(&str) -> bool, tallies: &mut Vec<Tally>) {
    if let Some(tally) = Tally::of(node, is_list) {
        node.expr = Expr::Ident(format!("#{}", tallies.len()));
        return tallies.push(tally);
    }
    match &mut node.expr {
        // A total inside a loop may read the loop's variable.
        Expr::Comprehension(each) => cut(&mut each.iter_range, is_list, tallies),
        other => children(other).into_iter().for_each(|child| cut(child, is_list, tallies)),
    }
}

/// The name at the start of a chain of `filter` and `map`.
fn chain_start(node: &mut IdedExpr) -> Option<&mut String> {
    match &mut node.expr {
        Expr::Ident(name) => Some(name),
        Expr::Comprehension(each) => {
            (Macro::of(each)? == Macro::FilterOrMap).then(|| chain_start(&mut each.iter_range))?
        }
        _ => None,
    }
}

/// The bound name at the start of a path of fields.
fn path_start(node: &IdedExpr) -> Option<&str> {
    match &node.expr {
        Expr::Ident(name) if name.starts_with('$') => Some(name),
        Expr::Select(select) => path_start(&select.operand),
        _ => None,
    }
}

fn collect_paths(node: &mut IdedExpr, paths: &mut Vec<IdedExpr>) {
    match path_start(node) {
        Some(_) => paths.push(node.clone()),
        None => children(&mut node.expr).into_iter().for_each(|child| collect_paths(child, paths)),
    }
}

/// A copy counts afresh.
impl Clone for Tally {
    fn clone(&self) -> Self {
        let Self { total, list, share, inputs, .. } = self;
        Self {
            total: *total,
            list: list.clone(),
            share: share.clone(),
            inputs: inputs.clone(),
            count: Mutex::default(),
        }
    }
}

impl Tally {
    fn of(node: &IdedExpr, is_list: &dyn Fn(&str) -> bool) -> Option<Self> {
        let total = match &node.expr {
            Expr::Call(call) if call.func_name == "size" => Total::Size,
            Expr::Comprehension(each) => match Macro::of(each)? {
                Macro::All => Total::All,
                Macro::Exists => Total::Exists,
                Macro::ExistsOne => Total::ExistsOne,
                Macro::FilterOrMap => return None,
            },
            _ => return None,
        };
        let mut share = node.clone();
        let start = chain_start(children(&mut share.expr).into_iter().next()?).filter(|name| is_list(name))?;
        let list = std::mem::replace(start, "#0".into());
        let mut inputs = Vec::new();
        collect_paths(&mut share, &mut inputs);
        // With its own list as an input, every change would have it count all again.
        let is_own = |input: &IdedExpr| path_start(input).map(link::source_of) == Some(link::source_of(&list));
        (!inputs.iter().any(is_own)).then(|| Self { total, list, share, inputs, count: Mutex::default() })
    }

    fn total(&self, world: &World) -> Option<Boxed> {
        let objects = world.objects(&self.list)?;
        let input = |path: &IdedExpr| match world.objects(path_start(path)?) {
            Some(list) => Some(list.changes().into()),
            None => resolve(path, world).ok()?.ok(),
        };
        let holds_for = (world.id(), self.inputs.iter().map(input).collect());
        let mut count = self.count.lock().ok()?;
        if count.holds_for != holds_for {
            *count = Count { holds_for, ..Count::default() };
        }
        for (key, object) in objects.changed_after(count.changes) {
            count.ones -= usize::from(count.shares.remove(key) == Some(true));
            let share = object.map_or(Some(false), |object| self.is_counted(object, world));
            if share != Some(false) {
                count.shares.insert(key.into(), share.is_some());
                count.ones += usize::from(share.is_some());
            }
        }
        count.changes = objects.changes();
        let truth = |truth: bool| Box::new(CelBool::from(truth)) as Boxed;
        (count.ones == count.shares.len()).then(|| match self.total {
            Total::Size => Box::new(CelInt::from(count.ones as i64)),
            Total::All => truth(count.ones == 0),
            Total::Exists => truth(count.ones > 0),
            Total::ExistsOne => truth(count.ones == 1),
        })
    }

    /// `all` counts the objects that fail it.
    fn is_counted(&self, object: &Boxed, world: &World) -> Option<bool> {
        let alone = [value::list(std::iter::once(object.clone_as_boxed()))];
        let share = resolve(&self.share, &Numbered(world, &alone)).ok()?.ok()?;
        match self.total {
            Total::Size => share.as_u64().map(|size| size == 1),
            Total::All => share.as_bool().map(|holds| !holds),
            Total::Exists | Total::ExistsOne => share.as_bool(),
        }
    }
}
