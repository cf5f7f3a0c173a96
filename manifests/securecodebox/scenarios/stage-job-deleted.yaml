apiVersion: kwitness/v1
kind: Scenario
name: securecodebox/stage-job-deleted
summary: A scanner or parser whose Job is deleted does not count as having run.
include:
- {file: ../truth.yaml, with: {noHookCompletes: true}}
- ../bucket.yaml
- ../scan-type.yaml
steps:
- include: {file: ../orders.yaml, with: {orders: {one/scanner: hold, two/parser: hold}}}
- include: ../start.yaml
- include: {file: ../start.yaml, with: {name: two}}
- until: "'one/scanner' in started && 'two/parser' in started && begun.map(s, s.status.state).sort() == ['Parsing', 'Scanning']"
  within: 120s
- fault: {deleteJob: {selector: "scan=one,securecodebox.io/job-type=scanner"}}
- fault: {deleteJob: {selector: "scan=two,securecodebox.io/job-type=parser"}}
- include: {file: ../orders.yaml, with: {orders: {one/scanner: succeed, two/parser: succeed}}}
- {name: the scans end, expect: ended, within: 150s}
