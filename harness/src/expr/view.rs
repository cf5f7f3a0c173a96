//! What an expression is evaluated against: the world, and for a check with `each`, one of its objects.

use super::{
    World, link,
    value::{self, Boxed},
};
use cel::{
    common::{types::CelNull, value::CowVal},
    context::VariableResolver,
};
use serde_json::Value;

/// One object of a watched list, with its version before.
#[derive(Clone)]
pub(crate) struct Item {
    present: Boxed,
    previous: Option<Boxed>,
}

impl Item {
    pub(crate) fn new(object: &Value) -> Self {
        Self { present: value::from_json(object), previous: None }
    }

    pub(crate) fn change(&mut self, object: &Value) {
        self.previous = Some(std::mem::replace(&mut self.present, value::from_json(object)));
    }
}

/// What `previous(x)` gives for the sources whose last change is none of a check's business.
#[derive(Clone, Copy, Default)]
pub(crate) enum Previous<'a> {
    /// There are no such sources.
    #[default]
    Known,
    /// It cannot be evaluated, so only what holds whatever it was has a value.
    Unknown(&'a [String]),
    /// The present version.
    Unchanged(&'a [String]),
}

#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub world: &'a World,
    pub item: Option<&'a Item>,
    pub previous: Previous<'a>,
}

impl<'a> From<&'a World> for View<'a> {
    fn from(world: &'a World) -> Self {
        Self { world, item: None, previous: Previous::Known }
    }
}

impl VariableResolver for View<'_> {
    fn resolve<'b>(&'b self, bound: &str) -> Option<CowVal<'b, 'b>> {
        let (source, wants_previous) = (link::source_of(bound), bound.ends_with(" previous"));
        let is_among = |sources: &[String]| wants_previous && sources.iter().any(|one| one == source);
        // CEL also asks for a path of fields as one name, such as `$scans item.status`.
        let is_item = bound.trim_end_matches(" previous").ends_with(" item");
        let item = self.item.filter(|_| is_item && self.world.is_read(source));
        let found = match (self.previous, item) {
            (Previous::Unknown(sources), _) if is_among(sources) => return None,
            (Previous::Unchanged(sources), _) if is_among(sources) => {
                return self.resolve(bound.trim_end_matches(" previous"));
            }
            (_, Some(item)) if wants_previous => item.previous.as_ref(),
            (_, Some(item)) => Some(&item.present),
            (_, None) => return self.world.resolve(bound),
        };
        Some(CowVal::Borrowed(found.map_or(&CelNull, Box::as_ref)))
    }
}
