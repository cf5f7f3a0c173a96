# kwitness's own checks on kind. GitHub runs it from .github/workflows.
name: test
on: [push, pull_request]
permissions: {contents: read}
env: {KWITNESS_BACKEND: kind, KWITNESS_TIME_SCALE: "2"}
jobs:
  nextest:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
    - uses: actions/checkout@v4
    - name: Allow the user namespaces that the sandbox's own tests need
      run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
    - run: make ci
    - if: always()
      uses: actions/upload-artifact@v4
      with: {name: nextest, path: target/kwitness-out}
  shard:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy: {fail-fast: false, matrix: {shard: [1, 2, 3]}}
    steps:
    - uses: actions/checkout@v4
    - run: make build
    - run: target/debug/kwitness gate ci/gate.yaml --shard ${{ matrix.shard }}/3 --out out
    - if: always()
      uses: actions/upload-artifact@v4
      with: {name: "shard-${{ matrix.shard }}", path: out}
  gate:
    needs: shard
    if: always()
    runs-on: ubuntu-24.04
    steps:
    - uses: actions/checkout@v4
    - uses: actions/download-artifact@v4
      with: {pattern: shard-*, path: out}
    - run: make build
    - run: target/debug/kwitness gate ci/gate.yaml --out out --merge out/shard-*
    - if: always()
      run: cat out/gate.md >>"$GITHUB_STEP_SUMMARY"
    - if: always()
      uses: actions/upload-artifact@v4
      with: {name: gate, path: out}
