//! The AdmissionReview exchange of a validating webhook.

use axum::{
    Json, Router,
    extract::DefaultBodyLimit,
    http::{StatusCode, Uri},
    routing::post,
};
use serde_json::{Value, json};

/// A review holds an object and its old version, and the API server takes 3 MiB for each.
const LARGEST_REVIEW: usize = 7 << 20;

/// A webhook's answer to one request.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Decision {
    /// The HTTP status and the message that the API server passes on, if the request is refused.
    pub refusal: Option<(u16, String)>,
    /// Shown to the client either way.
    pub warnings: Vec<String>,
}

impl Decision {
    pub(crate) fn allow() -> Self {
        Self::default()
    }

    pub(crate) fn deny(code: u16, message: impl Into<String>) -> Self {
        Self { refusal: Some((code, message.into())), warnings: Vec::new() }
    }

    fn into_review(self, uid: &Value) -> Value {
        let mut response = json!({"uid": uid, "allowed": self.refusal.is_none(), "warnings": self.warnings});
        if let Some((code, message)) = self.refusal {
            response["status"] = json!({"code": code, "message": message});
        }
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
    }
}

/// Answers reviews that are posted to any path. `decide` gets the path and the review's `request`. If it gives `None`
/// the answer is 404, which the API server treats as a failed call.
pub(crate) fn routes<F>(decide: impl Fn(String, Value) -> F + Clone + Send + Sync + 'static) -> Router
where
    F: Future<Output = Option<Decision>> + Send + 'static,
{
    let answer = move |uri: Uri, Json(mut review): Json<Value>| async move {
        let request = review.get_mut("request").filter(|request| request.is_object());
        let request = request.ok_or(StatusCode::BAD_REQUEST)?.take();
        let uid = request["uid"].clone();
        let decision = decide(uri.path().to_owned(), request).await.ok_or(StatusCode::NOT_FOUND)?;
        Ok::<_, StatusCode>(Json(decision.into_review(&uid)))
    };
    Router::new().route("/{*path}", post(answer)).layer(DefaultBodyLimit::max(LARGEST_REVIEW))
}
