naftiko: 1.0.0-alpha2
capability:
  exposes:
    - type: mcp
      namespace: greeter
      port: 9090
      rateLimit: 10/s # <- here
      tools:
        - name: greet
          description: Says hello
          outputParameters:
            - {name: text, type: string, value: hello}
