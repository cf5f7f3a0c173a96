//! The rules one by one, then seeded properties against a model that knows what really happened.

use super::*;
use crate::{
    expr::{Kind, Scope},
    history::{Event, FaultPhase, Header, Line, Plan, Stalled, StepOutcome},
    scenario::Check,
};
use Verdict::{Fail, Inconclusive, Pass};
use proptest::{prelude::*, test_runner::RngSeed};
use rstest::rstest;
use serde_json::json;
use std::time::Duration;

fn put(source: &str, value: u64) -> Event {
    Event::Put { source: source.into(), object: json!({"metadata": {"name": "x"}, "v": value}) }
}

fn read(source: &str, began: u64) -> Event {
    Event::Read { source: source.into(), began }
}

/// `c` and `w` are watched objects with a field `v`, and `p` is a probe. Lines follow at the given microseconds.
fn judge(checks: Vec<Check>, lines: impl IntoIterator<Item = (u64, Event)>) -> Judgement {
    let names = [("c", Kind::Object), ("w", Kind::Object), ("p", Kind::Probe)].map(|(name, kind)| (name.into(), kind));
    let plan = Plan { scope: Scope { names: names.into(), ..Scope::default() }, checks, ..Plan::default() };
    let start = [Event::Header(Header::default()), Event::Plan(plan), read("c", 1), read("w", 1)];
    let mut judge = Judge::default();
    for (t, event) in (0..).zip(start).chain(lines) {
        // Each line takes the way through JSON that a stored one does.
        judge.feed(&serde_json::from_value(serde_json::to_value(Line::new(t, event)).unwrap()).unwrap()).unwrap();
    }
    judge.judgement()
}

/// One word an event, a tenth of a second apart, or `+N` to wait. `c1` sets a value, `c-` deletes, `c.` drops the field, `c?`
/// reads afresh, `c!` is a gap, `p1` and `p!` are samples, `[` `]` bracket a disabling fault, `~N` is a stall of
/// N seconds, and `c<N` takes back the reads of the last N seconds.
fn script(text: &str) -> Vec<(u64, Event)> {
    let (mut now, mut sample) = (0, None);
    let line = |word: &str| {
        if let Some(wait) = word.strip_prefix('+') {
            now += wait.parse::<u64>().unwrap() * 1_000_000;
            return None;
        }
        if let Some(lost) = word.strip_prefix('~').map(|lost| lost.parse::<u64>().unwrap() * 1_000_000) {
            now += lost;
            return Some((now, Event::Stall { lost, of: Stalled::Harness }));
        }
        now += 100_000;
        let (source, rest) = word.split_at(1);
        let fault = |phase| Event::Fault {
            index: 0,
            what: "pause".into(),
            phase,
            disables: true,
            checks: None,
            lasts: true,
            proof: None,
        };
        let (began, object) = (now - 1000, json!({"metadata": {"name": "x"}}));
        let event = match (source, rest) {
            ("|", "") => Event::Ready,
            ("|", step) => Event::StepEnd { index: 0, name: Some(step.into()), outcome: StepOutcome::Done },
            (">", "") => Event::Closing,
            (">", "|") => Event::Settling,
            (">", ">") => Event::Stop,
            ("$", _) => Event::End,
            ("[", _) => fault(FaultPhase::Begun),
            ("]", _) => fault(FaultPhase::Healed),
            ("p", "=") => match sample.clone()? {
                Event::Sample { source, value, unknown, .. } => Event::Sample { source, began, value, unknown },
                other => other,
            },
            ("p", _) => Event::Sample {
                source: "p".into(),
                began,
                value: json!(rest[..1].parse::<u64>().ok()),
                unknown: (rest == "!").then(|| "timed out".into()),
            },
            (_, "?") => read(source, began),
            _ if let Some(back) = rest.strip_prefix('<') => {
                Event::Late { source: source.into(), since: now - back.parse::<u64>().unwrap() * 1_000_000 }
            }
            (_, "!") => Event::Gap { source: source.into(), why: "410".into() },
            (_, "-") => Event::Delete { source: source.into(), object },
            (_, ".") => Event::Put { source: source.into(), object },
            _ => put(source, rest.parse().unwrap()),
        };
        if source == "p" {
            sample = Some(event.clone());
        }
        Some((now, event))
    };
    text.split(' ').filter_map(line).collect()
}

/// The steps end, each watch is read, and recording ends. A probe is read with them if a script has one.
const END: &str = "> c? w? p= >> $";
const TEN: Duration = Duration::from_secs(10);

fn equals() -> Check {
    Check::equals("it", "c.v", "w.v", TEN)
}

fn implies(witness: &str) -> Check {
    Check::implies("it", "c.v == 1", format!("{witness} == 1"))
}

#[rstest]
#[case::caught_up(equals(), "c1 w1 | w2 +5 c2", Pass)]
#[case::frozen(equals(), "c1 w1 | w2 +10 c? w?", Fail)]
#[case::late_or_only_delivered_late(equals(), "c1 w1 | w2 +10 w? c2 c?", Inconclusive)]
#[case::a_stall_is_no_lie(equals(), "c1 w1 | w2 ~30 c? w? c2", Pass)]
#[case::and_excuses_no_more_than_itself(equals(), "c1 w1 | w2 +5 ~30 +5 c? w?", Fail)]
#[case::reads_that_were_ahead_of_the_watch(equals(), "c1 w1 | w2 +10 c? w? w<1 w1", Inconclusive)]
#[case::never_healed(equals(), "c1 w1 | [ w2 +30 c? w?", Inconclusive)]
#[case::standing_at_to_is_followed(equals().to("a"), "c1 w1 | w2 |a +10 c? w?", Fail)]
#[case::and_may_end_in_time(equals().to("a"), "c1 w1 | w2 |a c2 w3 +20 c? w?", Pass)]
#[case::a_fall_before_from(Check::always("it", "c.v >= previous(c).v").from("a"), "c2 | c1 |a", Pass)]
#[case::a_fall_after_from(Check::always("it", "c.v >= previous(c).v").from("a"), "c2 | |a c1", Fail)]
#[case::what_is_false_whatever_came_before(Check::always("it", "c.v >= previous(c).v && c.v > 1").from("a"), "c2 | c1 |a", Fail)]
#[case::always_one_behind(equals(), "c1 w1 | w2 +6 w3 c2 +6 w4 c3 c? w? c4", Pass)]
#[case::no_object_is_no_claim(equals(), "w1 | +20 c? w? c1", Pass)]
#[case::no_field_matches_nothing(equals(), "c. w1 | +10 c? w?", Fail)]
#[case::never_agreed(equals(), "w1 |", Inconclusive)]
#[case::witness_absent_for_long(equals(), "c1 | +10 w1", Inconclusive)]
#[case::witness_absent_briefly(equals(), "c1 | +5 w1", Pass)]
#[case::witness_absent_at_the_end(equals(), "c1 w1 | w-", Inconclusive)]
#[case::gap(equals(), "c1 w1 | c! c?", Inconclusive)]
#[case::before_ready_nothing_counts(equals(), "c1 w2 +20 c? w? c! c? | c2", Pass)]
#[case::our_fault_stops_the_clock(equals(), "c1 w1 | [ w2 +30 ] c? w? c2", Pass)]
#[case::and_it_runs_again(equals(), "c1 w1 | [ w2 +30 ] +10 c? w?", Fail)]
#[case::from_a_step(equals().from("a"), "c1 w2 | +20 c? w? |a c2", Pass)]
#[case::to_a_step(equals().to("a"), "c1 w1 | |a w2 +20 c? w?", Pass)]
#[case::claim_never_made(implies("w.v"), "c0 w0 |", Inconclusive)]
#[case::witness_was_only_late(implies("w.v"), "c0 w0 | c? w? c1 w1 c? w?", Pass)]
#[case::claim_was_only_late(implies("w.v"), "c1 w1 | c? w? w0 w? c0 c?", Pass)]
#[case::both_read_again(implies("w.v"), "c0 w0 | c1 c? w?", Fail)]
#[case::one_write_between_two_reads(implies("w.v"), "c0 w0 | c? c1 c0 w?", Fail)]
#[case::witness_made_late(implies("w.v"), "c0 | c? w? c1 w1 c? w?", Pass)]
#[case::witness_absent_under_a_claim(implies("w.v"), "c0 | c1 c? w? w1", Inconclusive)]
#[case::sample_from_before_the_claim(implies("p"), "c0 p0 | c1 c? p1", Pass)]
#[case::sample_while_the_claim_stood(implies("p"), "c0 p0 | c1 p0 c?", Fail)]
#[case::one_write_between_two_samples(implies("p"), "c0 p0 | c? c1 c0 p0 c?", Inconclusive)]
#[case::the_same_within_an_always(Check::always("it", "c.v == 0 || p == 1"), "c0 p0 | c? c1 c0 p0 c?", Inconclusive)]
#[case::one_write_that_the_next_sample_supports(implies("p"), "c0 p0 | c? c1 c0 p1", Pass)]
#[case::probe_unknown_under_a_claim(implies("p"), "c0 p! | c1 c0 p! c? p1", Inconclusive)]
#[case::brief_outage(implies("p").within(TEN), "c1 p1 | p0 +5 p0 c? p1", Pass)]
#[case::long_outage(implies("p").within(TEN), "c1 p1 | p0 +10 p0 c?", Fail)]
#[case::outage_with_timeouts(implies("p").within(TEN), "c1 p1 | p0 +5 p! p0 +5 p0 c? p1", Inconclusive)]
#[case::one_watch_needs_no_read(Check::always("it", "c.v < 2"), "c1 | c2 c1", Fail)]
#[case::briefly_unknown(Check::always("it", "c.v < 2"), "c1 | c. c1 +5", Pass)]
#[case::long_unknown(Check::always("it", "c.v < 2"), "c1 | c. +30 c1", Inconclusive)]
#[case::not_there_yet(Check::always("it", "c.v < 2"), "| +30 c. +30 c1", Pass)]
#[case::unreadable_for_long(Check::always("it", "p == 1"), "p1 | p! +10 p1 +60", Inconclusive)]
#[case::unreadable_most_of_the_time(Check::always("it", "p == 1"), "p1 | p! +2 p1 p! +2 p1 p! +2 p1", Inconclusive)]
fn rule(#[case] check: Check, #[case] events: &str, #[case] expected: Verdict) {
    let judgement = judge(vec![check], script(&format!("{events} {END}")));
    assert_eq!(judgement.verdict, expected, "{judgement:#?}");
}

#[rstest]
#[case::the_watch_may_lag("c1 w1 | w2 +10 > w? >> $", "stood from 0.4 s to the end", "run it again")]
#[case::begun_in_the_last_moment("c1 w1 | > +10 w2 c? w? >> $", "stood from 10.5 s to the end", "run it again")]
#[case::never_read_again("c1 w1 | > c? >> $", "`w` could not be read up to the end", "run it again")]
#[case::never_healed("c1 w1 | [ w2 > >| c? w? >> $", "a fault that was never healed (pause)", "add a `heal` step")]
#[case::child_gone("c1 w1 | w- > >| c? w? >> $", "`w` does not exist", "`child != null && ...`")]
fn what_is_left_standing_says_why_and_what_to_change(#[case] events: &str, #[case] reason: &str, #[case] advice: &str) {
    let check = &judge(vec![equals()], script(events)).checks[0];
    let says = |text: &Option<String>, part| text.as_ref().is_some_and(|text| text.contains(part));
    assert!(check.verdict == Inconclusive && says(&check.reason, reason) && says(&check.advice, advice), "{check:?}");
}

#[test]
fn a_result_says_what_it_rests_on() {
    let events = format!("c0 w0 | c1 +2 w1 ~5 c0 {END}");
    let basis = judge(vec![implies("w.v").within(TEN)], script(&events)).checks[0].basis.clone().unwrap();
    let expected = "5 versions of 2 objects; judged for 7.8 s; the claim stood for 2.2 s; 2.1 s of its 10.0 s used; stalled for 5.0 s";
    assert_eq!(basis.to_string(), expected);
    let lagging = judge(vec![implies("w.v")], script(&format!("c0 w0 | c? w? c1 w1 {END}")));
    assert_eq!((lagging.verdict, lagging.checks[0].basis.as_ref().unwrap().unordered), (Pass, 1));
}

#[test]
fn a_cut_history_keeps_its_failures_and_never_passes() {
    let lines = script(&format!("c1 w1 | w2 c2 {END}"));
    assert_eq!(judge(vec![equals()], lines.clone()).verdict, Pass);
    for kept in 0..lines.len() {
        assert_eq!(judge(vec![equals()], lines[..kept].to_vec()).verdict, Inconclusive);
    }
    assert_eq!(judge(vec![equals()], script("c1 w1 | w2 +10 c? w?")).verdict, Fail);
}

#[test]
fn a_control_that_misbehaves_voids_even_a_failure() {
    let checks = || vec![equals(), Check::always("control", "p == 1").control_for("it")];
    assert_eq!(judge(checks(), script("c1 w1 p1 | w2 +10 > c? w? p1 >> $")).verdict, Fail);
    assert_eq!(judge(checks(), script("c1 w1 p1 | w2 p0 +10 c? w? > >> $")).verdict, Inconclusive);
}

#[test]
fn a_finding_says_what_since_when_and_after_which_fault() {
    let judgement = judge(vec![equals()], script("c1 w1 | [ ] w2 +10 c? w? > >> $"));
    let finding = judgement.checks[0].finding.clone().unwrap();
    assert_eq!((finding.claim.unwrap().value, finding.witness.unwrap().value), ("1".into(), "2".into()));
    assert_eq!((finding.moments.since, finding.fault), (600_000, Some(("pause".into(), 400_000))));
}

/// The lines that a recorder would write about `truth`, which has the claim's and the witness's value at each tick.
/// Each watch delivers late by its own `lags`, and is read at each tick that `reads` marks.
fn record(truth: &[[u64; 2]], lags: &[[u64; 2]], reads: &[bool]) -> Vec<(u64, Event)> {
    let mut lines = Vec::new();
    for (side, source) in ["c", "w"].into_iter().enumerate() {
        lines.push((100, put(source, truth[0][side])));
        let mut delivered = 0;
        for (tick, time) in (1..truth.len()).map(|tick| (tick, 1000 * tick as u64)) {
            if truth[tick][side] != truth[tick - 1][side] {
                delivered = delivered.max(time + 1000 * lags[tick][side]);
                lines.push((delivered, put(source, truth[tick][side])));
            }
            if reads[tick] {
                delivered = delivered.max(time + 500);
                lines.push((delivered, read(source, time + 400)));
            }
        }
    }
    lines.push((200, Event::Ready));
    lines.sort_by_key(|(time, _)| *time);
    let end = lines.last().unwrap().0;
    lines.extend([Event::Closing, Event::Stop, Event::End].map(|event| (end, event)));
    let mut last = 0;
    for (time, _) in &mut lines {
        last = (last + 1).max(*time);
        *time = last;
    }
    lines
}

const TICKS: usize = 24;

fn ticks<T: Strategy>(each: T) -> impl Strategy<Value = Vec<T::Value>> {
    prop::collection::vec(each, TICKS)
}

/// Values that tend to last.
fn values(count: u64) -> impl Strategy<Value = Vec<[u64; 2]>> {
    ticks([0..count * 3, 0..count * 3]).prop_map(move |rolls| {
        let mut now = [0, 0];
        let step = |roll: [u64; 2]| {
            now = [0, 1].map(|side| if roll[side] < count { roll[side] } else { now[side] });
            now
        };
        rolls.into_iter().map(step).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_lag_makes_a_true_claim_fail(truth in values(2), lags in ticks([0..5u64, 0..5u64]), reads in ticks(any::<bool>())) {
        let honest: Vec<_> = truth.iter().map(|[claim, witness]| [claim & witness, *witness]).collect();
        prop_assert_ne!(judge(vec![implies("w.v")], record(&honest, &lags, &reads)).verdict, Fail);
    }

    #[test]
    fn with_prompt_reads_every_false_claim_fails(truth in values(2)) {
        let verdict = judge(vec![implies("w.v")], record(&truth, &[[0, 0]; TICKS], &[true; TICKS])).verdict;
        // The first values are not read until the next tick.
        prop_assert_eq!(verdict == Fail, truth[1..].contains(&[1, 0]));
    }

    #[test]
    fn equals_fails_just_when_some_window_has_no_value_in_common(truth in values(4), length in 1..8usize) {
        let check = Check::equals("it", "c.v", "w.v", Duration::from_micros(1000 * length as u64 + 100));
        let is_apart = |window: &[[u64; 2]]| window.iter().all(|one| window.iter().all(|other| one[0] != other[1]));
        let verdict = judge(vec![check], record(&truth, &[[0, 0]; TICKS], &[true; TICKS])).verdict;
        prop_assert_eq!(verdict == Fail, truth.windows(length + 1).any(is_apart));
    }

    #[test]
    fn implies_within_fails_just_when_a_lie_lasts(truth in values(2), length in 1..6usize) {
        let check = implies("w.v").within(Duration::from_micros(1000 * length as u64 + 100));
        let verdict = judge(vec![check], record(&truth, &[[0, 0]; TICKS], &[true; TICKS])).verdict;
        prop_assert_eq!(verdict == Fail, truth.windows(length + 1).any(|window| window.iter().all(|one| *one == [1, 0])));
    }
}
