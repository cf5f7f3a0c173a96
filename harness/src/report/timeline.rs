//! Lays a history out in lanes: faults, steps, and each check's claim and witness.

use crate::{
    Judgement, Verdict,
    api::title,
    check::Judge,
    evidence,
    expr::Expression,
    history::{self, Event, FaultPhase, Line, Time, seconds},
    text::{clipped, inert},
};
use serde::Serialize;
use serde_json::Value;
use std::collections::HashMap;

/// A lane shows its first so many values. The history has them all.
const MAX_SPANS: usize = 200;
const LOG_LINES: usize = 4;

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
                    let moments = found.and_then(|one| one.finding.as_ref()).map(|finding| finding.moments);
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
            let Some(expression) =
                lane.expression.as_ref().filter(|one| source.is_none_or(|source| one.reads().contains(source)))
            else {
                continue;
            };
            let value = expression.evaluate(self.judge.world()).to_string();
            if lane.spans.last().is_none_or(|last| last.label != inert(&value)) {
                let shown = expression.show(self.judge.world());
                let parts: String = shown.parts.iter().map(|(text, value)| format!("\n  {text}: {value}")).collect();
                lane.begin(now, &value, format!("{}: {value}{parts}\n\n{cause}", shown.expression));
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
