naftiko: 1.0.0-alpha2
capability:
  exposes:
    - type: mcp
      namespace: greeter
      port: 9090
      tools:
        - name: greet
          description: Says hello
          steps:
            - name: years
              type: forEach
              items: "[1, 2]"
              do:
                type: forEach
                items: "[1, 2]"
                do:
                  type: forEach
                  items: "[1, 2]"
                  do: {type: choice, if: item > 1, then: {type: script, source: result = "hello"}} # <- here
