naftiko: 1.0.0-alpha2
capability:
  exposes:
    - type: mcp
      namespace: pet-tools
      port: 9090
      tools:
        - name: who-am-i # <- here
          description: Names the caller
          outputParameters: [{name: name, type: string, value: "{{auth.claims.sub}}"}]
