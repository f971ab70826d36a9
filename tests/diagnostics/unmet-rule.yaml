naftiko: 1.0.0-alpha2
capability:
  exposes:
    - type: mcp
      namespace: greeter
      port: 9090
      authentication:
        type: bearer
        callers: [{name: ci, token: "{{env.CI_TOKEN}}", scopes: [read]}]
      authorization: {scopes: [raed]} # <- here
      tools:
        - name: greet
          description: Says hello
          outputParameters:
            - {name: text, type: string, value: hello}
