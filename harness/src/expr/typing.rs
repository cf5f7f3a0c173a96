//! Finds the mistakes in an expression that would make it fail, or hold, whatever the cluster does.
//!
//! What cannot be told is `Any`, and anything goes with that.

use super::{Flaw, Kind, Schemas, Scope, link, schema::Schema};
use cel::{
    IdedExpr,
    common::ast::{CallExpr, EntryExpr, Expr, LiteralValue},
};
use serde_json::Value;

#[derive(Clone, Debug)]
pub(super) enum Type<'a> {
    Any,
    Bool,
    Number,
    Text,
    List(Box<Type<'a>>),
    Map(Box<Type<'a>>),
    /// A map with no other fields than its schema's.
    Object(Schema<'a>),
}

impl<'a> Type<'a> {
    fn of(schema: Schema<'a>) -> Self {
        let node = schema.node;
        let is_loose = node["format"] == "int-or-string" || node["x-kubernetes-preserve-unknown-fields"] == true;
        match node["type"].as_str() {
            _ if is_loose => Self::Any,
            Some("boolean") => Self::Bool,
            Some("integer" | "number") => Self::Number,
            Some("string") => Self::Text,
            Some("array") => Self::List(Self::of(schema.to(&node["items"])).into()),
            _ if node["properties"].is_object() => Self::Object(schema),
            Some("object") => Self::Map(Self::of(schema.to(&node["additionalProperties"])).into()),
            _ => Self::Any,
        }
    }

    fn name(&self) -> Option<&'static str> {
        match self {
            Self::Any => None,
            Self::Bool => Some("true or false"),
            Self::Number => Some("a number"),
            Self::Text => Some("a string"),
            Self::List(_) => Some("a list"),
            Self::Map(_) | Self::Object(_) => Some("an object"),
        }
    }

    pub(super) fn must_be_condition(&self, what: &str) -> Result<(), Flaw> {
        match self.name() {
            Some(name) if !matches!(self, Self::Bool) => Err(Flaw {
                message: format!("{what} must be true or false, but is {name}"),
                suggestion: Some("compare it with something, or test for a field with has()".into()),
            }),
            _ => Ok(()),
        }
    }

    pub(super) fn must_compare_with(&self, other: &Self) -> Result<(), Flaw> {
        match (self.name(), other.name()) {
            (Some(left), Some(right)) if left != right => Err(Flaw {
                message: format!("one side is {left} and the other is {right}"),
                suggestion: Some("convert one side with int() or string(), or count a list with size()".into()),
            }),
            _ => Ok(()),
        }
    }

    fn field(self, name: &str) -> Result<Self, Flaw> {
        match self {
            Self::Any => Ok(Self::Any),
            Self::Map(values) => Ok(*values),
            Self::Object(schema) => match &schema.node["properties"][name] {
                Value::Null => {
                    let known =
                        schema.node["properties"].as_object().into_iter().flatten().map(|(key, _)| key.as_str());
                    Err(Flaw::unknown(format!("the cluster's schema has no field `{name}` there"), name, known))
                }
                found => Ok(Self::of(schema.to(found))),
            },
            Self::List(_) => Err(Flaw {
                message: format!("a list has no field `{name}`"),
                suggestion: Some("use all(), exists() or an index, or give `observe` a name to get one object".into()),
            }),
            other => Err(Flaw::new(format!("{} has no field `{name}`", other.name().unwrap_or_default()))),
        }
    }
}

pub(super) fn infer<'a>(tree: &IdedExpr, scope: &'a Scope, schemas: &'a Schemas) -> Result<Type<'a>, Flaw> {
    Inference { scope, schemas, locals: Vec::new() }.of(tree)
}

struct Inference<'a> {
    scope: &'a Scope,
    schemas: &'a Schemas,
    locals: Vec<(String, Type<'a>)>,
}

impl<'a> Inference<'a> {
    fn of(&mut self, node: &IdedExpr) -> Result<Type<'a>, Flaw> {
        Ok(match &node.expr {
            Expr::Literal(LiteralValue::Boolean(_)) => Type::Bool,
            Expr::Literal(LiteralValue::Int(_) | LiteralValue::UInt(_) | LiteralValue::Double(_)) => Type::Number,
            Expr::Literal(LiteralValue::String(_)) => Type::Text,
            Expr::Ident(name) => self.named(name),
            Expr::Select(select) => {
                let field = self.of(&select.operand)?.field(&select.field)?;
                if select.test { Type::Bool } else { field }
            }
            Expr::List(list) => {
                let mut items = list.elements.iter().map(|one| self.of(one)).collect::<Result<Vec<_>, _>>()?;
                Type::List(if items.len() == 1 { items.remove(0) } else { Type::Any }.into())
            }
            Expr::Map(map) => {
                for entry in &map.entries {
                    if let EntryExpr::MapEntry(entry) = &entry.expr {
                        self.of(&entry.key).and_then(|_| self.of(&entry.value))?;
                    }
                }
                Type::Map(Type::Any.into())
            }
            Expr::Comprehension(each) => {
                let item = match self.of(&each.iter_range)? {
                    Type::List(item) if each.iter_var2.is_none() => *item,
                    scalar @ (Type::Bool | Type::Number | Type::Text) => {
                        return Err(Flaw::new(format!(
                            "{} has no items to go through",
                            scalar.name().unwrap_or_default()
                        )));
                    }
                    _ => Type::Any,
                };
                let start = self.of(&each.accu_init)?;
                self.locals.extend([(each.iter_var.clone(), item), (each.accu_var.clone(), start)]);
                let step = self.of(&each.loop_step)?;
                self.locals.push((each.accu_var.clone(), step));
                let result = self.of(&each.result)?;
                self.locals.truncate(self.locals.len() - 3);
                result
            }
            Expr::Call(call) => self.call(call)?,
            _ => Type::Any,
        })
    }

    fn named(&self, bound: &str) -> Type<'a> {
        if let Some((_, local)) = self.locals.iter().rfind(|(name, _)| name == bound) {
            return local.clone();
        }
        let name = link::source_of(bound);
        let object = self.schemas.of(name).map_or(Type::Map(Type::Any.into()), Type::of);
        match self.scope.names.get(name).filter(|_| bound.starts_with('$')) {
            Some(Kind::Object) => object,
            Some(Kind::List) if bound.contains(" item") => object,
            Some(Kind::List) => Type::List(object.into()),
            _ => Type::Any,
        }
    }

    fn call(&mut self, call: &CallExpr) -> Result<Type<'a>, Flaw> {
        let operands = call.target.iter().map(Box::as_ref).chain(&call.args);
        let types = operands.map(|one| self.of(one)).collect::<Result<Vec<_>, _>>()?;
        let key = match call.args.last().map(|last| &last.expr) {
            Some(Expr::Literal(LiteralValue::String(key))) => Some(key.inner()),
            _ => None,
        };
        Ok(match (call.func_name.as_str(), &types[..]) {
            ("_&&_" | "_||_" | "!_", operands) => {
                operands.iter().try_for_each(|one| one.must_be_condition("an operand of &&, || or !"))?;
                Type::Bool
            }
            ("_?_:_", [test, yes, no]) => {
                test.must_be_condition("a test")?;
                if yes.name() == no.name() { yes.clone() } else { Type::Any }
            }
            ("_==_" | "_!=_" | "_<_" | "_<=_" | "_>_" | "_>=_", [left, right]) => {
                left.must_compare_with(right).map(|()| Type::Bool)?
            }
            ("_+_", [Type::List(empty), right @ Type::List(_)]) if empty.name().is_none() => right.clone(),
            ("_+_", [left, right]) => left.must_compare_with(right).map(|()| left.clone())?,
            ("_-_" | "_*_" | "_/_" | "_%_", [left, right]) => left.must_compare_with(right).map(|()| left.clone())?,
            ("_[_]", [Type::List(item) | Type::Map(item), _]) => *item.clone(),
            ("_[_]", [object @ Type::Object(_), _]) if let Some(key) = key => object.clone().field(key)?,
            // An optional path stays checked, although what it gives is not the field itself.
            ("_?._", [object, _]) if let Some(key) = key => match object.clone().field(key)? {
                inner @ Type::Object(_) => inner,
                _ => Type::Any,
            },
            ("condition", [Type::List(_), ..]) => return Err(Flaw::new("condition() takes one object, not a list")),
            ("condition", [_, _] | [_, _, _]) => Type::Bool,
            ("condition", _) => {
                return Err(Flaw::new("condition() takes an object, a type and, if you like, a status"));
            }
            ("size", [Type::Bool | Type::Number]) => return Err(Flaw::new("size() takes a list, a map or a string")),
            ("size" | "int" | "uint" | "double", _) => Type::Number,
            ("@in" | "contains" | "startsWith" | "endsWith" | "matches" | "hasValue", _) => Type::Bool,
            ("string" | "join" | "trim" | "lowerAscii" | "upperAscii" | "replace" | "substring", _) => Type::Text,
            ("sort" | "distinct" | "slice", [list, ..]) => list.clone(),
            _ => Type::Any,
        })
    }
}
