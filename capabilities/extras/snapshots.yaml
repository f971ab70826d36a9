naftiko: 1.0.0-alpha2
info:
  label: Sandbox snapshots
  description: Pausing a sandbox, copying it, and saving it to start others from.
  tags: [e2b, snapshot, sandbox]
binds:
  - namespace: env
    keys:
      E2B_API_KEY: E2B_API_KEY
capability:
  consumes:
    - type: sdk
      namespace: sandbox-snapshots
      description: An E2B sandbox. With no key, the local sandbox stands in for it.
      authentication:
        type: apikey
        placement: header
        key: X-API-Key
        value: "{{env.E2B_API_KEY}}"
      resources:
        - name: sandboxes
          operations:
            - name: pause-sandbox
            - name: resume-sandbox
              inputParameters:
                - {name: sandboxID, type: string, required: true}
                - {name: timeout, type: integer, description: "Seconds that it lives if it is not used."}
            - name: fork-sandbox
              inputParameters:
                - {name: sandboxID, type: string, required: true}
                - {name: timeout, type: integer, description: "Seconds that the copy lives if it is not used."}
            - name: create-sandbox
              inputParameters:
                - {name: snapshotID, type: string, required: true}
                - {name: timeout, type: integer, description: "Seconds that it lives if it is not used."}
        - name: snapshots
          operations:
            - name: create-snapshot
              inputParameters:
                - {name: sandboxID, type: string, required: true}
                - {name: label, type: string}
            - name: list-snapshots
            - name: delete-snapshot
  exposes:
    - type: mcp
      namespace: sandbox-snapshots-mcp
      port: 9090
      description: Pausing a sandbox, copying it, and saving it to start others from.
      tools:
        - name: e2b-pause-sandbox
          description: >-
            Freeze a sandbox with its variables and files, so that it does not expire while you are away. Any later
            call with its sandboxID resumes it.
          hints: {readOnly: false, destructive: false, idempotent: true}
          call: sandbox-snapshots.pause-sandbox
        - name: e2b-resume-sandbox
          description: Resume a paused sandbox now, so that its servers and commands go on.
          hints: {readOnly: false, destructive: false, idempotent: true}
          call: sandbox-snapshots.resume-sandbox
        - name: e2b-fork-sandbox
          description: >-
            Start a copy of a sandbox, to try something without changing the original. The result's sandboxID is the
            copy's. It has the same files and packages. Variables and running commands are copied only on E2B.
          hints: {readOnly: false, destructive: false}
          call: sandbox-snapshots.fork-sandbox
        - name: e2b-create-snapshot
          description: >-
            Save a sandbox's files and packages as they are now, and get a snapshotID that outlasts the sandbox.
            Variables are saved only on E2B. The sandbox goes on running.
          hints: {readOnly: false, destructive: false}
          call: sandbox-snapshots.create-snapshot
        - name: e2b-restore-snapshot
          description: Start a new sandbox from a snapshot, and get its sandboxID. The snapshot can be used again.
          hints: {readOnly: false, destructive: false}
          call: sandbox-snapshots.create-sandbox
        - name: e2b-list-snapshots
          description: List your snapshots. Each snapshotID holds the label that it was given.
          hints: {readOnly: true}
          call: sandbox-snapshots.list-snapshots
        - name: e2b-delete-snapshot
          description: Delete a snapshot for good. On E2B, first kill the sandboxes that were started from it.
          hints: {readOnly: false, destructive: true, idempotent: true}
          call: sandbox-snapshots.delete-snapshot
