# naftiko-rs validate parts/greeter.yaml --overlay
- match: pest # <- here
  consumes:
    timeout: 5s
