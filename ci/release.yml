# Builds an archive for each platform and attaches them to the tag's release. GitHub runs it from .github/workflows.
name: release
on: {push: {tags: ["v*"]}}
permissions: {contents: read}
jobs:
  archive:
    strategy:
      matrix:
        include:
        - {runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu}
        - {runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu}
        - {runner: macos-15-intel, target: x86_64-apple-darwin}
        - {runner: macos-15, target: aarch64-apple-darwin}
    runs-on: ${{ matrix.runner }}
    steps:
    - uses: actions/checkout@v4
    - run: make dist
    - uses: actions/upload-artifact@v4
      with: {name: "${{ matrix.target }}", path: "target/dist/*.tar.gz*"}
  publish:
    needs: archive
    runs-on: ubuntu-24.04
    permissions: {contents: write}
    steps:
    - uses: actions/download-artifact@v4
      with: {merge-multiple: true}
    - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*.tar.gz*
      env: {GH_TOKEN: "${{ github.token }}"}
