naftiko: 1.0.0-alpha2
capability:
  exposes:
    - type: mcp
      namespace: greeter
      port: 9090
      tools:
        - name: greet
          description: Says hello
          roles: [admin] # <- here
          outputParameters:
            - name: text
              type: string
              value: hello
