naftiko: 1.0.0-alpha2
capability:
  exposes:
    - type: mcp
      namespace: greeter
      port: 9090
      tools:
        - name: greet
          description: Says hello
          ref: words.hello
  aggregates:
    - namespace: words
      label: Words
      functions:
        - {name: hello, description: Says hello, call: words.again}
        - {name: again, description: Says it again, call: words.hello} # <- here
