naftiko: 1.0.0-alpha2
capability:
  exposes:
    - type: mcp
      namespace: greeter
      port: 9090
      tools:
        - name: greet
          description: Says hello
          outputParameters:
            - name: text
              type: string
              value: hello
    - type: control
      port: 9100
      address: 0.0.0.0 # <- here
