naftiko: 9.9 # <- here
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
