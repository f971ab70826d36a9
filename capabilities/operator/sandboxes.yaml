# These tools see every sandbox of the team that owns the key. Serve them to operators, not to agents at large.
naftiko: 1.0.0-alpha2
info:
  label: E2B sandboxes, for operators
  description: Lists, inspects, pauses and kills any of a team's sandboxes, through E2B's HTTP API.
  tags: [e2b, sandbox, operations]
binds:
  - namespace: env
    keys:
      E2B_API_KEY: E2B_API_KEY
capability:
  consumes:
    - type: http
      namespace: e2b-api
      description: E2B's control plane.
      baseUri: https://api.e2b.app
      authentication:
        type: apikey
        placement: header
        key: X-API-Key
        value: "{{env.E2B_API_KEY}}"
      resources:
        - name: sandbox-list
          path: /v2/sandboxes
          operations:
            - name: list
              method: GET
              paginate: {type: cursor, parameter: nextToken, cursorHeader: X-Next-Token}
              inputParameters:
                - {name: state, in: query, type: string, enum: [running, paused], description: "Only those in this state."}
                - {name: metadata, in: query, type: string, description: "Only those with this metadata, such as user=abc&app=prod."}
                - {name: template, in: query, type: string, description: "Only those made from this template."}
        - name: sandboxes
          path: /sandboxes
          operations:
            - name: create
              method: POST
              inputParameters:
                - {name: templateID, in: body, type: string, required: true, description: "A template, such as code-interpreter-v1."}
                - {name: timeout, in: body, type: integer, default: 300, description: "Seconds to live."}
                - {name: metadata, in: body, type: object, description: "Strings to find it by."}
                - {name: envVars, in: body, type: object, description: "Environment variables."}
                - {name: secure, in: body, type: boolean, value: true}
                - {name: network, in: body, type: object, value: {allowPublicTraffic: false}}
        - name: sandbox
          path: /sandboxes/{sandboxID}
          operations:
            - name: get
              method: GET
              inputParameters:
                - {name: sandboxID, in: path, type: string, required: true, description: "The sandbox."}
            - name: kill
              method: DELETE
              inputParameters:
                - {name: sandboxID, in: path, type: string, required: true, description: "The sandbox."}
        - name: pause
          path: /sandboxes/{sandboxID}/pause
          operations:
            - name: pause
              method: POST
              inputParameters:
                - {name: sandboxID, in: path, type: string, required: true, description: "The sandbox."}
        - name: connect
          path: /sandboxes/{sandboxID}/connect
          operations:
            - name: resume
              method: POST
              inputParameters:
                - {name: sandboxID, in: path, type: string, required: true, description: "The sandbox."}
                - {name: timeout, in: body, type: integer, default: 300, description: "The least seconds from now that it should live."}
        - name: timeout
          path: /sandboxes/{sandboxID}/timeout
          operations:
            - name: set-timeout
              method: POST
              inputParameters:
                - {name: sandboxID, in: path, type: string, required: true, description: "The sandbox."}
                - {name: timeout, in: body, type: integer, required: true, description: "Seconds from now."}
        - name: logs
          path: /v2/sandboxes/{sandboxID}/logs
          operations:
            - name: logs
              method: GET
              inputParameters:
                - {name: sandboxID, in: path, type: string, required: true, description: "The sandbox."}
                - {name: cursor, in: query, type: integer, description: "Where to start, in Unix milliseconds."}
                - {name: limit, in: query, type: integer, default: 100, description: "The most entries, up to 1000."}
                - {name: search, in: query, type: string, description: "Only entries with this text."}
        - name: metrics
          path: /sandboxes/{sandboxID}/metrics
          operations:
            - name: metrics
              method: GET
              inputParameters:
                - {name: sandboxID, in: path, type: string, required: true, description: "The sandbox."}
                - {name: start, in: query, type: integer, description: "From this Unix time."}
                - {name: end, in: query, type: integer, description: "Until this Unix time."}
  exposes:
    - type: mcp
      namespace: e2b-operator-mcp
      port: 9090
      description: Look after all of a team's sandboxes.
      tools:
        - name: e2b-team-list
          description: List the team's running and paused sandboxes, newest first.
          hints: {readOnly: true}
          call: e2b-api.list
        - name: e2b-team-create
          description: >-
            Create a sandbox from a template. It is not counted by --max-sandboxes, and lives until its timeout.
          hints: {readOnly: false, destructive: false}
          call: e2b-api.create
          # E2B's replies also hold the tokens that open a sandbox. Only e2b-team-get-tokens passes them on.
          outputParameters: &started
            - type: object
              properties:
                sandboxID: {type: string, mapping: $.sandboxID}
                templateID: {type: string, mapping: $.templateID}
                alias: {type: string, mapping: $.alias}
                clientID: {type: string, mapping: $.clientID}
                envdVersion: {type: string, mapping: $.envdVersion}
                domain: {type: string, mapping: $.domain}
        - name: e2b-team-get
          description: Get a sandbox's state, template, size, metadata and time of expiry.
          hints: {readOnly: true}
          call: e2b-api.get
          outputParameters:
            - type: object
              properties:
                sandboxID: {type: string, mapping: $.sandboxID}
                templateID: {type: string, mapping: $.templateID}
                alias: {type: string, mapping: $.alias}
                clientID: {type: string, mapping: $.clientID}
                envdVersion: {type: string, mapping: $.envdVersion}
                domain: {type: string, mapping: $.domain}
                state: {type: string, mapping: $.state}
                startedAt: {type: string, mapping: $.startedAt}
                endAt: {type: string, mapping: $.endAt}
                expiresAt: {type: string, mapping: $.expiresAt}
                pausedRetentionSeconds: {type: integer, mapping: $.pausedRetentionSeconds}
                cpuCount: {type: integer, mapping: $.cpuCount}
                memoryMB: {type: integer, mapping: $.memoryMB}
                diskSizeMB: {type: integer, mapping: $.diskSizeMB}
                allowInternetAccess: {type: boolean, mapping: $.allowInternetAccess}
                metadata: {type: object, mapping: $.metadata}
                network: {type: object, mapping: $.network}
                lifecycle: {type: object, mapping: $.lifecycle}
                volumeMounts: {type: array, mapping: $.volumeMounts}
        - name: e2b-team-get-tokens
          description: >-
            Get the secret tokens with which a program can run code in a sandbox and read its files. Call it only when
            the user asks for them. It resumes a paused sandbox.
          hints: {readOnly: false, destructive: false}
          call: e2b-api.resume
        - name: e2b-team-kill
          description: Kill a sandbox, whoever is using it.
          hints: {readOnly: false, destructive: true}
          call: e2b-api.kill
        - name: e2b-team-pause
          description: Pause a sandbox, keeping its memory and files.
          hints: {readOnly: false, destructive: false}
          call: e2b-api.pause
        - name: e2b-team-resume
          description: Resume a paused sandbox, or extend a running one's life.
          hints: {readOnly: false, destructive: false}
          call: e2b-api.resume
          outputParameters: *started
        - name: e2b-team-set-timeout
          description: Set a sandbox's remaining life, which may shorten it.
          hints: {readOnly: false, destructive: true}
          call: e2b-api.set-timeout
        - name: e2b-team-logs
          description: Get a sandbox's system log. E2B only.
          hints: {readOnly: true}
          call: e2b-api.logs
        - name: e2b-team-metrics
          description: Get a sandbox's use of CPU, memory and disk over time.
          hints: {readOnly: true}
          call: e2b-api.metrics
