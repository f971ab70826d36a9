naftiko: 1.0.0-alpha2
capability:
  exposes:
    - type: mcp
      namespace: greeter
      port: 9090
      tools:
        - name: greet
          description: Says hello
          inputParameters: [{name: hour, type: integer}]
          steps:
            - {name: early, type: end, onlyIf: hour < 6 or hour > 22} # <- here
            - {name: word, type: script, source: result = "hello"}
