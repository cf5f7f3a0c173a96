//! Lays a history out in lanes: faults, steps, and each check's claim and witness.

use crate::{
    Judgement, Verdict,
    api::title,
    check::Judge,
    evidence,
    expr::{Expression, Item, Previous, View},
    history::{self, Event, FaultPhase, Line, Time, seconds},
    text::{clipped, inert},
};
use serde::Serialize;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};

/// A lane shows its first so many values. The history has them all.
const MAX_SPANS: usize = 200;
const LOG_LINES: usize = 4;
/// A lane of a check with `each` shows the object that failed it, or else so many.
const MAX_OBJECTS: usize = 5;

#[derive(Default, Serialize)]
struct Span {
    #[serde(skip)]
    from: Time,
    #[serde(skip)]
    to: Option<Time>,
    /// In hundredths of the timeline's length.
    left: f64,
    width: f64,
    label: String,
    detail: String,
}

#[derive(Default, Serialize)]
struct Lane {
    kind: &'static str,
    /// The check's name, on its first lane.
    heading: String,
    spans: Vec<Span>,
    /// The contradiction.
    mark: Option<Span>,
    #[serde(skip)]
    expression: Option<Expression>,
    #[serde(skip)]
    each: Option<Each>,
}

/// The objects that a lane of a check with `each` shows.
#[derive(Clone)]
struct Each {
    list: String,
    /// The object that failed the check.
    only: Option<String>,
    /// By title.
    items: BTreeMap<String, Item>,
}

impl Each {
    fn change(&mut self, object: &Value, is_deleted: bool) {
        let title = title(object);
        let is_shown = self.only.as_ref().map_or(self.items.len() < MAX_OBJECTS, |only| *only == title);
        if is_deleted {
            self.items.remove(&title);
        } else if let Some(item) = self.items.get_mut(&title) {
            item.change(object);
        } else if is_shown {
            self.items.insert(title, Item::new(object));
        }
    }
}

#[derive(Default, Serialize)]
pub(super) struct Timeline {
    lanes: Vec<Lane>,
    ticks: Vec<Span>,
}

#[derive(Default)]
struct Reader {
    judge: Judge,
    lanes: Vec<Lane>,
    started: jiff::Timestamp,
    bounds: Option<(Time, Time)>,
    is_over: bool,
    objects: HashMap<(String, String), Value>,
    /// For each fault's step, its lane.
    faults: HashMap<usize, usize>,
}

impl Lane {
    fn begin(&mut self, now: Time, label: &str, detail: String) {
        self.end(now);
        if self.spans.len() < MAX_SPANS {
            self.spans.push(Span { from: now, label: inert(label), detail, ..Span::default() });
        }
    }

    fn end(&mut self, now: Time) {
        self.spans.last_mut().map(|last| last.to.get_or_insert(now));
    }
}

/// The fields that differ, a line each.
fn difference(path: &str, old: &Value, new: &Value, lines: &mut Vec<String>) {
    match (old, new) {
        _ if old == new || path == ".metadata.resourceVersion" => {}
        (Value::Object(before), Value::Object(after)) => {
            for key in after.keys().chain(before.keys().filter(|key| !after.contains_key(*key))) {
                difference(&format!("{path}.{key}"), &old[key], &new[key], lines);
            }
        }
        _ => lines.push(format!("  {path}: {} → {}", clipped(&old.to_string(), 200), clipped(&new.to_string(), 400))),
    }
}

impl Reader {
    fn take(&mut self, line: &Line, result: &Judgement) {
        let now = line.t;
        match &line.event {
            Event::Header(header) => self.started = header.started,
            Event::Plan(plan) => {
                self.lanes = vec![Lane { kind: "steps", ..Lane::default() }];
                for check in &plan.checks {
                    let Ok((claim, witness)) = check.compile(&plan.scope) else { continue };
                    let found = result.checks.iter().find(|one| one.name == check.name && one.verdict == Verdict::Fail);
                    let finding = found.and_then(|one| one.finding.as_ref());
                    let (moments, only) = (finding.map(|one| one.moments), finding.and_then(|one| one.object.clone()));
                    let each = check.each.values().next().map(|list| Each {
                        list: list.clone(),
                        only,
                        items: BTreeMap::new(),
                    });
                    let mut heading = inert(&check.name);
                    for (kind, expression) in
                        [("claim", claim), ("witness", Some(witness))].into_iter().filter(|(_, one)| one.is_some())
                    {
                        let mark = moments.map(|moments| Span {
                            from: moments.since,
                            to: Some(moments.proved),
                            ..Span::default()
                        });
                        self.lanes.push(Lane {
                            kind,
                            heading: std::mem::take(&mut heading),
                            expression,
                            each: each.clone(),
                            mark,
                            spans: Vec::new(),
                        });
                    }
                }
            }
            _ if self.lanes.is_empty() || self.is_over => {}
            Event::Ready => {
                self.bounds = Some((now, now));
                self.evaluate(now, None, "");
            }
            Event::Step { what, .. } => self.lanes[0].begin(now, what, what.clone()),
            Event::StepEnd { .. } => self.lanes[0].end(now),
            Event::Fault { index, what, phase, proof, .. } => self.fault(now, *index, what, *phase, proof.as_deref()),
            Event::Put { source, object } | Event::Delete { source, object } => {
                let (key, mut lines) = ((source.clone(), title(object)), Vec::new());
                let is_deleted = matches!(line.event, Event::Delete { .. });
                let lists = self.lanes.iter_mut().flat_map(|lane| &mut lane.each);
                lists.filter(|each| each.list == *source).for_each(|each| each.change(object, is_deleted));
                let how =
                    match if is_deleted { self.objects.remove(&key) } else { self.objects.insert(key, object.clone()) }
                    {
                        _ if is_deleted => "was deleted",
                        Some(old) => {
                            difference("", &old, object, &mut lines);
                            "changed:"
                        }
                        None => "appeared",
                    };
                lines.truncate(12);
                self.evaluate(now, Some(source), &format!("{} {how}\n{}", title(object), lines.join("\n")));
            }
            Event::Sample { source, .. }
            | Event::Remember { name: source, .. }
            | Event::Gap { source, .. }
            | Event::Read { source, .. } => {
                self.evaluate(now, Some(source), "");
            }
            _ => {}
        }
        if let Some((_, end)) = self.bounds.as_mut().filter(|_| !self.is_over) {
            (*end, self.is_over) = (now, line.event == Event::Stop);
        }
    }

    fn fault(&mut self, now: Time, index: usize, what: &str, phase: FaultPhase, proof: Option<&str>) {
        match (phase, self.faults.get(&index).map(|lane| &mut self.lanes[*lane])) {
            (FaultPhase::Held, Some(lane)) => {
                lane.spans[0].detail += &format!("\nproof: {}", proof.unwrap_or_default())
            }
            (FaultPhase::Healed, Some(lane)) => lane.end(now),
            _ => {
                let mut lane = Lane { kind: "fault", ..Lane::default() };
                lane.begin(now, what, what.into());
                self.faults.insert(index, self.lanes.len());
                self.lanes.push(lane);
            }
        }
    }

    fn evaluate(&mut self, now: Time, source: Option<&String>, cause: &str) {
        for lane in self
            .lanes
            .iter_mut()
            .filter(|lane| self.bounds.is_some() && lane.spans.last().is_none_or(|last| last.to.is_none()))
        {
            let is_listed = |source: &String| lane.each.as_ref().is_some_and(|each| each.list == *source);
            let is_about =
                |one: &&Expression| source.is_none_or(|source| one.reads().contains(source) || is_listed(source));
            let Some(expression) = lane.expression.as_ref().filter(is_about) else { continue };
            let view = |item| View { world: self.judge.world(), item, previous: Previous::Known };
            let views: Vec<_> = match &lane.each {
                Some(each) => each.items.iter().map(|(title, item)| (format!("{title}: "), view(Some(item)))).collect(),
                None => vec![(String::new(), view(None))],
            };
            let values: Vec<_> = views.iter().map(|(of, view)| format!("{of}{}", expression.evaluate(*view))).collect();
            let value = if values.is_empty() { "no object".into() } else { values.join(", ") };
            if lane.spans.last().is_none_or(|last| last.label != inert(&value)) {
                let mut detail = String::new();
                for (of, view) in &views {
                    let shown = expression.show(*view);
                    let parts: String =
                        shown.parts.iter().map(|(text, value)| format!("\n  {text}: {value}")).collect();
                    detail += &format!("{of}{}: {}{parts}\n\n", shown.expression, shown.value);
                }
                lane.begin(now, &value, detail + cause);
            }
        }
    }
}

/// Every saved log line with its time in the history, in order.
fn logs(result: &Judgement, started: jiff::Timestamp) -> Vec<(Time, String)> {
    let mut lines = Vec::new();
    for file in std::fs::read_dir(result.evidence.join(evidence::LOGS)).into_iter().flatten().flatten() {
        let pod = file.file_name().to_string_lossy().split('.').next().unwrap_or_default().to_owned();
        let timed = |line: &str| {
            let (stamp, text) = line.split_once(' ')?;
            let time =
                Time::try_from(stamp.parse::<jiff::Timestamp>().ok()?.duration_since(started).as_micros()).ok()?;
            Some((time, format!("  {:>8} {pod}: {}", seconds(time), clipped(text, 240))))
        };
        lines
            .extend(String::from_utf8_lossy(&std::fs::read(file.path()).unwrap_or_default()).lines().filter_map(timed));
    }
    lines.sort();
    lines
}

impl Timeline {
    /// Nothing if the history cannot be read, or judging never began.
    pub(super) fn of(result: &Judgement) -> Option<Self> {
        let mut reader = Reader::default();
        let path = history::in_folder(&result.evidence)?;
        history::read(&path, |line| reader.judge.feed(&line).map(|()| reader.take(&line, result))).ok()?;
        let ((start, end), logs) = (reader.bounds?, logs(result, reader.started));
        let share =
            |time: Time| (1e4 * time.saturating_sub(start) as f64 / (end - start).max(1) as f64).round() / 100.0;
        let mut lanes = reader.lanes;
        lanes.sort_by_key(|lane| ["steps", "fault"].iter().position(|kind| *kind == lane.kind).unwrap_or(2));
        for span in lanes.iter_mut().flat_map(|lane| lane.spans.iter_mut().chain(&mut lane.mark)) {
            (span.left, span.width) = (share(span.from), share(span.to.unwrap_or(end)) - share(span.from));
            let here = logs.partition_point(|(time, _)| *time < span.from);
            let near: Vec<_> = logs[here.saturating_sub(LOG_LINES)..logs.len().min(here + LOG_LINES)]
                .iter()
                .map(|(_, line)| &**line)
                .collect();
            let near = if near.is_empty() {
                String::new()
            } else {
                format!("\n\nThe nearest log lines:\n{}", near.join("\n"))
            };
            span.detail = inert(&format!("At {}: {}{near}", seconds(span.from), span.detail.trim_end()));
        }
        let tick = |part: Time| Span {
            left: part as f64 * 20.0,
            label: seconds(start + (end - start) * part / 5),
            ..Span::default()
        };
        Some(Self { lanes, ticks: (0..5).map(tick).collect() })
    }
}
