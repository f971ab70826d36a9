# naftiko-rs validate parts/greeter.yaml
naftiko: 1.0.0-alpha2
capability:
  exposes:
    - type: mcp
      namespace: butler
      port: 9090
      tools:
        - name: greet # <- here
          description: Says hello
          outputParameters:
            - name: text
              type: string
              value: good day
