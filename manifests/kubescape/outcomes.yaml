# Progress. The deadline allows for the real operator, which asks the scanner every 40 s.
apiVersion: kwitness/v1
kind: Fragment
steps:
- name: every command gets an outcome
  expect: size(reported) == size(commands)
  within: 60s
