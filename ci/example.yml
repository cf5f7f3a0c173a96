# A job to copy into your own repository. It gates a pull request on the image that the pull request builds.
# Set the repository variable KWITNESS_GIT to the git URL of kwitness, and write gate.yaml as docs/gate.md shows.
name: kwitness
on: pull_request
permissions: {contents: read}
jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
    - uses: actions/checkout@v4
    - run: cargo install --locked --git "$KWITNESS_GIT" kwitness-suites
      env: {KWITNESS_GIT: "${{ vars.KWITNESS_GIT }}"}
    - run: docker build -t operator:candidate . && docker save -o candidate.tar operator:candidate
    - run: kwitness gate gate.yaml --backend kind --out out
    - if: always()
      run: cat out/gate.md >>"$GITHUB_STEP_SUMMARY"
    - if: always()
      uses: actions/upload-artifact@v4
      with: {name: kwitness, path: out}
