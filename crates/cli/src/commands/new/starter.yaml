naftiko: 1.0.0-alpha2
info:
  label: "@NAME@"
  description: Say here what this capability lets an agent do.

# Secrets come from the environment, never from this file. For an API that needs a token, add:
#
# binds:
#   - namespace: env
#     keys:
#       API_TOKEN: API_TOKEN

capability:
  # The APIs that are called.
  consumes:
    - type: http
      namespace: api
      description: Say here what the API is.
      baseUri: http://127.0.0.1:8000 # Your API. `--base-uri URL` replaces it for one run.
      # authentication:
      #   type: bearer
      #   token: "{{env.API_TOKEN}}"
      resources:
        - name: item
          path: /items/{id}
          operations:
            - name: get-item
              method: GET
              inputParameters:
                - name: id
                  in: path
                  type: string
                  description: The item's id.

  # What callers are offered.
  exposes:
    - type: mcp
      namespace: "@NAME@"
      description: Say here when an agent should use these tools.
      port: 9090
      tools:
        # With no `call`, a tool answers from its outputs, so this one works before there is an API.
        - name: greet
          description: Greets someone by name.
          inputParameters:
            - name: name
              type: string
              description: Whom to greet.
          outputParameters:
            - name: greeting
              type: string
              value: "Hello, {{name}}!"

        # With no `inputParameters`, a tool takes those of the operation that it calls.
        - name: get-item
          description: Fetches one item by its id.
          hints:
            readOnly: true
          call: api.get-item
