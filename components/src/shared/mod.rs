//! What every reference component is built from.

pub(crate) mod admission;
mod certificates;
mod client;
pub(crate) mod conditions;
mod json;
mod program;
mod rego;
mod resource;
pub(crate) mod selector;
pub(crate) mod server;
mod wake;
mod webhook;

pub(crate) use certificates::Certificates;
pub(crate) use client::{Client, has_code};
pub(crate) use json::{items, name_of, namespace_of, now, owner_reference, text_at};
pub(crate) use program::{Defects, job, main, pod_name};
pub(crate) use rego::Rego;
pub(crate) use resource::Resource;
pub(crate) use wake::{Wake, Watch};
pub(crate) use webhook::{WEBHOOK_CONFIGURATIONS, Webhook};
