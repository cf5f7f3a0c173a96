//! From the requests of one passing run to the faults that are worth trying.

use crate::{
    Result,
    history::{self, Event},
    proxy::{self, Request},
};
use rand::{SeedableRng, seq::SliceRandom};
use serde_json::{Value, json};
use std::{collections::BTreeMap, path::Path};

/// Writes that say nothing about a controller's work.
const NOISE: [&str; 6] =
    ["leases", "events", "tokenreviews", "subjectaccessreviews", "selfsubjectaccessreviews", "selfsubjectrulesreviews"];
/// A controller that writes on a timer would otherwise give points without end.
const MAX_OCCURRENCES: usize = 24;

/// One fault at one request.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Point {
    /// As `Kind/namespace/name`.
    controller: String,
    verb: String,
    resource: String,
    occurrence: usize,
    effect: Value,
}

impl Point {
    /// The fault as a scenario file has it.
    pub(super) fn fault(&self) -> Value {
        let [kind, namespace, name] = [0, 1, 2].map(|index| self.controller.split('/').nth(index));
        let controller = json!({"kind": kind, "namespace": namespace, "name": name});
        json!({"api": {"controller": controller, "verb": self.verb, "resource": self.resource, "occurrence": self.occurrence, "do": self.effect}})
    }

    /// Failures of one check at points of the same site are taken for one defect.
    pub(super) fn site(&self) -> String {
        format!("{} {} {}", self.controller, self.resource, self.effect == "deleteMade")
    }

    /// Faults at the making of something come first, since a second or a lost one is the likeliest lie.
    fn tier(&self) -> u8 {
        match (self.verb.as_str(), self.effect.as_str()) {
            (_, Some("deleteMade")) => 0,
            ("create", Some("killAfter")) => 1,
            ("watch", _) => 4,
            (_, Some("killBefore") | None) => 2,
            _ => 3,
        }
    }
}

/// The points of the run in `folder`, in the order in which to try them.
pub(super) fn learn(folder: &Path, seed: u64) -> Result<Vec<Point>> {
    let (mut requests, mut namespace, mut phase) = (Vec::new(), String::new(), 0);
    history::read(&folder.join(history::FILE), |line| {
        match line.event {
            Event::Cluster { namespace: own, .. } => namespace = own,
            Event::Ready | Event::Closing => phase += 1,
            Event::Note { topic, data } if topic == proxy::TOPIC => {
                let request = serde_json::from_value::<Request>(data)
                    .ok()
                    .filter(|request| request.verb == "watch" || phase == 1);
                requests.extend(request.map(|request| Request {
                    controller: request.controller.replace(&namespace, "${namespace}"),
                    ..request
                }));
            }
            _ => {}
        }
        Ok(())
    })?;
    let mut points = points(&requests);
    points.shuffle(&mut rand::rngs::StdRng::seed_from_u64(seed));
    points.sort_by_key(Point::tier);
    Ok(points)
}

fn points(requests: &[Request]) -> Vec<Point> {
    let mut counts = BTreeMap::<_, usize>::new();
    for request in requests
        .iter()
        .filter(|one| (one.is_write() || one.verb == "watch" && one.code == 200) && !NOISE.contains(&&*one.resource))
    {
        *counts.entry((&request.controller, &request.verb, &request.resource)).or_default() += 1;
    }
    let mut points = Vec::new();
    for ((controller, verb, resource), count) in counts {
        let mut effects = vec![json!("killBefore"), json!("killAfter"), json!({"refuse": 500}), json!("loseReply")];
        effects.extend((verb == "create" && ["jobs", "pods"].contains(&&**resource)).then(|| json!("deleteMade")));
        let (count, effects) =
            if verb == "watch" { (1, vec![json!("expire")]) } else { (count.min(MAX_OCCURRENCES), effects) };
        for occurrence in 1..=count {
            let point = |effect: &Value| Point {
                controller: controller.clone(),
                verb: verb.clone(),
                resource: resource.clone(),
                occurrence,
                effect: effect.clone(),
            };
            points.extend(effects.iter().map(point));
        }
    }
    points
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_write_and_watch_gives_faults_that_a_scenario_accepts() {
        let request = |line: &str| {
            let (verb, resource) = line.split_once(' ').unwrap();
            Request {
                controller: "Deployment/ns/op".into(),
                verb: verb.into(),
                resource: resource.into(),
                code: 200,
                ..Request::default()
            }
        };
        let lines = [
            "watch scans",
            "watch scans",
            "get scans",
            "update leases",
            "create jobs",
            "patch scans/status",
            "patch scans/status",
        ];
        let points = points(&lines.map(request));
        assert_eq!(points.len(), 1 + 5 + 2 * 4);
        assert!(points.iter().all(|point| crate::scenario::Step::fault(point.fault()).is_ok()));
    }
}
