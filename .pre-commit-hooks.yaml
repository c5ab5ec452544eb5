# Both read the whole project, since a finding can span files, and both use the installed `toolfence`.
- id: toolfence-scan
  name: toolfence scan
  description: Audit MCP servers, skills, plugins and hooks.
  entry: toolfence scan
  language: system
  pass_filenames: false
  always_run: true
- id: toolfence-verify
  name: toolfence verify
  description: Check that what agents load still matches toolfence.lock.json.
  entry: toolfence verify
  language: system
  pass_filenames: false
  always_run: true
