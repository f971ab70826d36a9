- id: naftiko-validate
  name: validate Naftiko capabilities
  description: Reports the mistakes in capability files. Needs no secret and no network.
  entry: naftiko-rs validate
  # pip builds the wheel from Cargo.lock, where `language: rust` would take the newest of each dependency.
  language: python
  files: (^|/)capabilities/.*\.ya?ml$|(^|[/.])(naftiko|ikanos)\.ya?ml$
  exclude: \.test\.ya?ml$
  # One run for all files, so that clashes between them are found.
  require_serial: true
