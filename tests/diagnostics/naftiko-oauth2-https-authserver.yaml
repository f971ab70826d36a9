naftiko: 1.0.0-alpha2
capability:
  exposes:
    - type: mcp
      namespace: greeter
      port: 9090
      authentication:
        type: oauth2
        authorizationServerUri: http://login.pets.dev # <- here
        resource: https://pets.dev/mcp
        scopes: [read]
      tools:
        - name: greet
          description: Says hello
          outputParameters:
            - name: text
              type: string
              value: hello
