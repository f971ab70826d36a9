naftiko: 1.0.0-alpha2
info:
  label: Sandbox contexts
  description: Several kernels in one sandbox, which share its files but not their variables.
  tags: [e2b, code, sandbox]
binds:
  - namespace: env
    keys:
      E2B_API_KEY: E2B_API_KEY
capability:
  consumes:
    - type: sdk
      namespace: sandbox-contexts
      description: An E2B sandbox. With no key, the local sandbox stands in for it.
      authentication:
        type: apikey
        placement: header
        key: X-API-Key
        value: "{{env.E2B_API_KEY}}"
      resources:
        - name: code-interpreter
          operations:
            - name: create-context
              inputParameters:
                - {name: sandboxID, type: string}
                - {name: language, type: string}
                - {name: cwd, type: string}
            - name: run-code
              inputParameters:
                - {name: code, type: string, required: true, description: "The code of one notebook cell."}
                - {name: sandboxID, type: string, required: true}
                - {name: contextID, type: string, required: true}
                - {name: timeout, type: integer}
                - {name: envs, type: object}
            - name: list-contexts
              inputParameters:
                - {name: sandboxID, type: string, required: true}
            - name: restart-context
              inputParameters:
                - {name: sandboxID, type: string, required: true}
                - {name: contextID, type: string, required: true}
            - name: remove-context
              inputParameters:
                - {name: sandboxID, type: string, required: true}
                - {name: contextID, type: string, required: true}
  exposes:
    - type: mcp
      namespace: sandbox-contexts-mcp
      port: 9090
      description: Several kernels in one sandbox, which share its files but not their variables.
      tools:
        - name: e2b-create-context
          description: >-
            Start a kernel with its own variables in a sandbox, and get its contextID for e2b-run-in-context.
          hints: {readOnly: false, destructive: false}
          call: sandbox-contexts.create-context
        - name: e2b-run-in-context
          description: Run code like a notebook cell in one context of a sandbox.
          hints: {readOnly: false, destructive: true}
          call: sandbox-contexts.run-code
        - name: e2b-list-contexts
          description: List a sandbox's contexts, with each language's default one.
          hints: {readOnly: true}
          call: sandbox-contexts.list-contexts
        - name: e2b-restart-context
          description: Clear a context's variables by restarting its kernel. Files are kept.
          hints: {readOnly: false, destructive: true}
          call: sandbox-contexts.restart-context
        - name: e2b-remove-context
          description: Stop a context and free its memory.
          hints: {readOnly: false, destructive: true}
          call: sandbox-contexts.remove-context
