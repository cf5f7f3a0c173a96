apiVersion: v2
name: greeter
version: 1.0.0
dependencies:
- {name: settings, version: 1.0.0, repository: "file://../settings"}
