//! The functions that expressions may call.

use super::{Flaw, quantity};
use cel::{
    Env, ExecutionError,
    common::{
        types::{CelBool, CelString, DYN_TYPE, STRING_TYPE},
        value::{CowVal, Val},
    },
    extensions,
};
use std::sync::{Arc, LazyLock};

/// Those of CEL and of its list and string extensions whose cost is bounded by their arguments, and our own.
const NAMES: &str = "condition seen previous has size contains startsWith endsWith matches int uint double string bytes \
    dyn type timestamp duration getFullYear getMonth getDate getDayOfMonth getDayOfWeek getDayOfYear getHours getMinutes \
    getSeconds getMilliseconds charAt indexOf lastIndexOf lowerAscii upperAscii replace split substring trim join format \
    distinct flatten reverse slice sort sortBy or orValue hasValue value all exists exists_one filter map";

pub(super) fn known(name: &str) -> Result<(), Flaw> {
    let is_operator = !name.starts_with(char::is_alphabetic);
    if is_operator || NAMES.split_whitespace().any(|known| known == name) {
        return Ok(());
    }
    Err(Flaw::unknown(format!("there is no function `{name}`"), name, NAMES.split_whitespace()))
}

pub(super) fn environment() -> Arc<Env> {
    static SHARED: LazyLock<Arc<Env>> = LazyLock::new(|| {
        let mut env = Env::stdlib().with_optional_support(true);
        let declared = [
            env.add_extension(extensions::lists),
            env.add_extension(extensions::strings),
            env.add_overload("condition", "condition_true", vec![DYN_TYPE, STRING_TYPE], condition),
            env.add_overload("condition", "condition_is", vec![DYN_TYPE, STRING_TYPE, STRING_TYPE], condition),
            env.add_overload(quantity::AMOUNT, "amount", vec![DYN_TYPE], quantity::amount),
            env.add_overload(quantity::ORDER, "order", vec![DYN_TYPE, DYN_TYPE], quantity::order),
        ];
        assert!(declared.iter().all(Result::is_ok), "no function is declared twice");
        Arc::new(env)
    });
    SHARED.clone()
}

fn field<'b, 'v>(object: &'b (dyn Val + 'v), name: &str) -> Option<CowVal<'b, 'v>> {
    object.as_indexer()?.get(&CelString::from(name)).ok()
}

fn condition<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let default = CelString::from("True");
    let wanted =
        [("type", arguments[1].as_ref()), ("status", arguments.get(2).map_or(&default as &dyn Val, AsRef::as_ref))];
    let found = || {
        let status = field(arguments[0].as_ref(), "status")?;
        let conditions = field(status.as_ref(), "conditions")?;
        let mut conditions = conditions.as_iterable()?.iter();
        while let Some(one) = conditions.next() {
            if wanted.iter().all(|(name, value)| field(one, name).is_some_and(|found| found.equals(*value))) {
                return Some(());
            }
        }
        None
    };
    Ok(CowVal::owned(CelBool::from(found().is_some())))
}
