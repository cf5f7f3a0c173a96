//! Parses an expression and binds its names.
//!
//! A name from the scope becomes `$name`, which nobody can write, so a definition can be pasted anywhere without a
//! macro's variable capturing it. `seen(x)` and `previous(x)` become `$x seen` and `$x previous`. The name that
//! `each` gives to one object of the list `x` becomes `$x item`.

use super::{Flaw, Kind, Scope, functions};
use cel::{
    IdedExpr,
    common::ast::{EntryExpr, Expr},
};
use std::collections::BTreeSet;

const MAX_LENGTH: usize = 4096;
const MAX_DEPTH: u16 = 32;
const MAX_NODES: usize = 5000;
const MAX_LOOPS: usize = 4;
const TYPES: [&str; 10] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];

pub(super) struct Linked {
    pub tree: IdedExpr,
    /// The bound names in it.
    pub bound: BTreeSet<String>,
    pub parts: Vec<(String, IdedExpr)>,
}

/// The scope's name within a bound one.
pub(super) fn source_of(bound: &str) -> &str {
    bound.trim_start_matches('$').split([' ', '.']).next().unwrap_or_default()
}

pub(super) fn link(text: &str, scope: &Scope) -> Result<Linked, Flaw> {
    let mut linker = Linker::new(scope);
    let mut tree = parse(text)?;
    linker.bind(&mut tree, true)?;
    Ok(Linked { tree, bound: linker.bound, parts: linker.parts })
}

fn parse(text: &str) -> Result<IdedExpr, Flaw> {
    if text.len() > MAX_LENGTH {
        return Err(Flaw::new(format!("the expression is longer than the limit of {MAX_LENGTH} bytes")));
    }
    let parse = || {
        functions::environment().parser().max_recursion_depth(MAX_DEPTH).parse(text).map_err(|failed| {
            let describe = |first: &cel::ParseError| format!("at character {}: {}", first.pos.1, first.msg);
            failed.errors.first().map(describe).unwrap_or_default()
        })
    };
    let parsed = crate::stack::stacked(parse);
    parsed.map_err(|why| Flaw::new(format!("the expression does not parse {}", crate::text::clipped(&why, 160))))
}

struct Linker<'a> {
    scope: &'a Scope,
    locals: Vec<String>,
    expanding: Vec<String>,
    bound: BTreeSet<String>,
    parts: Vec<(String, IdedExpr)>,
    nodes: usize,
    depth: usize,
    loops: usize,
}

impl<'a> Linker<'a> {
    fn new(scope: &'a Scope) -> Self {
        let (locals, expanding, parts) = Default::default();
        Self { scope, locals, expanding, parts, bound: BTreeSet::new(), nodes: 0, depth: 0, loops: 0 }
    }

    /// `is_whole` is false for the start of a longer path of fields.
    fn bind(&mut self, node: &mut IdedExpr, is_whole: bool) -> Result<(), Flaw> {
        (self.nodes, self.depth) = (self.nodes + 1, self.depth + 1);
        if self.nodes > MAX_NODES || self.depth > 64 {
            return Err(Flaw::new(format!(
                "with its definitions, the expression is past the limit of {MAX_NODES} terms or 64 levels"
            )));
        }
        let path = if is_whole { self.path(node) } else { None };
        let place = self.parts.len();
        self.bind_children(node)?;
        if let Some(path) = path.filter(|path| self.parts.iter().all(|(known, _)| known != path)) {
            self.parts.insert(place, (path, node.clone()));
        }
        self.depth -= 1;
        Ok(())
    }

    fn bind_children(&mut self, node: &mut IdedExpr) -> Result<(), Flaw> {
        match &mut node.expr {
            Expr::Ident(name) if self.locals.contains(name) => {}
            Expr::Ident(name) => node.expr = self.global(&name.clone())?,
            Expr::Select(select) => self.bind(&mut select.operand, false)?,
            Expr::Call(call) if matches!(call.func_name.as_str(), "seen" | "previous") => {
                node.expr = self.memory(&call.func_name.clone(), call.target.is_none().then_some(&call.args[..]))?;
            }
            Expr::Call(call) => {
                functions::known(&call.func_name)?;
                call.target
                    .iter_mut()
                    .map(Box::as_mut)
                    .chain(&mut call.args)
                    .try_for_each(|one| self.bind(one, true))?;
            }
            Expr::List(list) => list.elements.iter_mut().try_for_each(|one| self.bind(one, true))?,
            Expr::Map(map) => {
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        self.bind(&mut entry.key, true).and_then(|()| self.bind(&mut entry.value, true))?;
                    }
                }
            }
            Expr::Comprehension(each) => {
                self.bind(&mut each.iter_range, true).and_then(|()| self.bind(&mut each.accu_init, true))?;
                let outer = self.locals.len();
                self.locals
                    .extend([each.iter_var.clone(), each.accu_var.clone()].into_iter().chain(each.iter_var2.clone()));
                self.loops += 1;
                if self.loops > MAX_LOOPS {
                    return Err(Flaw::new(format!("the expression nests more than the limit of {MAX_LOOPS} loops")));
                }
                [&mut each.loop_cond, &mut each.loop_step, &mut each.result]
                    .into_iter()
                    .try_for_each(|one| self.bind(one, true))?;
                self.loops -= 1;
                self.locals.truncate(outer);
            }
            Expr::Literal(_) => {}
            _ => return Err(Flaw::new("messages cannot be built here; write a map, such as {'key': 1}")),
        }
        Ok(())
    }

    /// `web.status.replicas`, if that is what `node` is and `web` is from the scope.
    fn path(&self, node: &IdedExpr) -> Option<String> {
        match &node.expr {
            Expr::Ident(name) if !self.locals.contains(name) && !TYPES.contains(&name.as_str()) => Some(name.clone()),
            Expr::Select(select) if !select.test => Some(format!("{}.{}", self.path(&select.operand)?, select.field)),
            _ => None,
        }
    }

    fn used(&mut self, bound: String) -> Expr {
        self.bound.insert(bound.clone());
        Expr::Ident(bound)
    }

    fn global(&mut self, name: &str) -> Result<Expr, Flaw> {
        if let Some((bound, _)) = self.scope.bind(name) {
            return Ok(self.used(bound));
        }
        let Some(text) = self.scope.define.get(name) else {
            if TYPES.contains(&name) {
                return Ok(Expr::Ident(name.into()));
            }
            let known = self.scope.names.keys().chain(self.scope.define.keys());
            let known = known.chain(self.scope.each.keys()).chain(&self.locals);
            let known = known.map(String::as_str).filter(|known| !known.starts_with('@'));
            return Err(Flaw::unknown(format!("nothing is called `{name}`"), name, known));
        };
        if self.expanding.iter().any(|open| open == name) {
            return Err(Flaw::new(format!("`{name}` is defined by itself")));
        }
        let mut tree = parse(text)?;
        let locals = std::mem::take(&mut self.locals);
        self.expanding.push(name.into());
        self.bind(&mut tree, true)?;
        self.expanding.pop();
        self.locals = locals;
        Ok(tree.expr)
    }

    fn memory(&mut self, function: &str, arguments: Option<&[IdedExpr]>) -> Result<Expr, Flaw> {
        let (kind, what) = if function == "seen" { (Kind::List, "list") } else { (Kind::Object, "object") };
        if let Some([IdedExpr { expr: Expr::Ident(name), .. }]) = arguments
            && !self.locals.contains(name)
        {
            match self.scope.bind(name) {
                Some((bound, found)) if found == kind => return Ok(self.used(format!("{bound} {function}"))),
                _ => drop(self.global(name)?),
            }
        }
        Err(Flaw::new(format!("{function}() takes the name of one observed {what}")))
    }
}
