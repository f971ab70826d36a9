naftiko: 1.0.0-alpha2
binds:
  - namespace: env
    keys:
      PETS_TOKEN: PETS_TOKEN
capability:
  exposes:
    - type: mcp
      namespace: greeter
      transport: stdio
      authentication: {type: bearer, token: "{{env.PETS_TOKEN}}"} # <- here
      tools:
        - name: greet
          description: Says hello
          outputParameters:
            - name: text
              type: string
              value: hello
