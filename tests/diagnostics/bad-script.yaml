naftiko: 1.0.0-alpha2
capability:
  exposes:
    - type: mcp
      namespace: counter
      port: 9090
      tools:
        - name: count
          description: Counts
          steps:
            - {type: script, name: count, language: javascript, location: parts, file: broken.js} # <- here
