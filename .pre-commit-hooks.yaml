# Both cover the apps of rollcast.yaml, unless `args` names paths.
- id: rollcast-render
  name: rollcast render
  description: Bring the rendered tree up to date
  language: rust
  entry: rollcast render --prune --hook
  pass_filenames: false
  always_run: true
- id: rollcast-check
  name: rollcast check
  description: Find what will break a canary
  language: rust
  entry: rollcast check
  pass_filenames: false
  always_run: true
