naftiko: 1.0.0-alpha2
info:
  label: Sandbox workspace
  description: Files and shell commands in the sandbox that runs code, and that sandbox's life.
  tags: [e2b, files, shell, sandbox]
binds:
  - namespace: env
    keys:
      E2B_API_KEY: E2B_API_KEY
capability:
  consumes:
    - type: sdk
      namespace: sandbox-workspace
      description: An E2B sandbox. With no key, the local sandbox stands in for it.
      authentication:
        type: apikey
        placement: header
        key: X-API-Key
        value: "{{env.E2B_API_KEY}}"
      resources:
        - name: commands
          operations:
            - name: run-command
              inputParameters:
                - {name: command, type: string, required: true, description: "A line or a script for bash."}
                - {name: sandboxID, type: string}
                - {name: cwd, type: string}
                - {name: timeout, type: integer, description: "Seconds after which it is killed."}
                - {name: envs, type: object}
                - {name: background, type: boolean, description: "For a server or long work: return at once, with a commandID."}
            - name: read-command
              inputParameters:
                - {name: sandboxID, type: string, required: true}
                - {name: commandID, type: string, required: true}
                - {name: cursor, type: string}
                - {name: wait, type: integer}
            - name: stop-command
              inputParameters:
                - {name: sandboxID, type: string, required: true}
                - {name: commandID, type: string, required: true}
                - {name: cursor, type: string}
        - name: files
          operations:
            - name: read-file
              inputParameters:
                - {name: sandboxID, type: string, required: true}
                - {name: path, type: string, required: true}
                - {name: encoding, type: string, description: "`base64` gives the exact bytes."}
            - name: write-file
              inputParameters:
                - {name: path, type: string, required: true}
                - {name: content, type: string, required: true, description: "The whole file."}
                - {name: sandboxID, type: string}
                - {name: encoding, type: string, description: "`base64` if the content is binary."}
            - name: list-files
              inputParameters:
                - {name: sandboxID, type: string, required: true}
                - {name: path, type: string}
                - {name: depth, type: integer, description: "Levels to descend. The default is 1."}
            - name: remove-file
              inputParameters:
                - {name: sandboxID, type: string, required: true}
                - {name: path, type: string, required: true}
            - name: upload-file
              inputParameters:
                - {name: localPath, type: string, required: true}
                - {name: sandboxID, type: string}
                - {name: path, type: string, description: "Where to put it. The default is its name, in /home/user."}
                - {name: exclude, type: array}
                - {name: timeout, type: integer}
            - name: download-file
              inputParameters:
                - {name: sandboxID, type: string, required: true}
                - {name: path, type: string, required: true}
                - {name: localPath, type: string, description: "Where to put it in the shared folder. The default is its name."}
                - {name: overwrite, type: boolean, description: "Whether to replace files that are there."}
                - {name: exclude, type: array}
                - {name: timeout, type: integer}
        - name: sandboxes
          operations:
            - name: create-sandbox
              inputParameters:
                - {name: template, type: string}
                - {name: timeout, type: integer, description: "Seconds that it lives if it is not used."}
                - {name: envs, type: object, description: "For all code and commands in it."}
            - name: extend-sandbox
              inputParameters:
                - {name: sandboxID, type: string, required: true}
                - {name: timeout, type: integer, required: true, description: "The least seconds from now that it should live."}
            - name: kill-sandbox
              inputParameters:
                - {name: sandboxID, type: string, required: true}
            - name: get-url
              inputParameters:
                - {name: sandboxID, type: string, required: true}
                - {name: port, type: integer, required: true}
  exposes:
    - type: mcp
      namespace: sandbox-workspace-mcp
      port: 9090
      description: Files and shell commands in the sandbox that runs code, and that sandbox's life.
      tools:
        - name: e2b-run-command
          description: >-
            Run a bash command in a sandbox, and get its exit code and output. Pass the sandboxID of an earlier result
            to work on its files. Each command gets a new shell, so `cd` and variables do not carry on. Start
            a server or long work with `background: true`, not with `&`.
          hints: {readOnly: false, destructive: true}
          call: sandbox-workspace.run-command
        - name: e2b-read-command
          description: >-
            Get the output of a command in the background, and its exit code once it has ended. Pass the last
            result's cursor to get only what is new, and `wait` to wait for the end.
          hints: {readOnly: true}
          call: sandbox-workspace.read-command
        - name: e2b-stop-command
          description: Stop a command in the background with all that it started, and get its output.
          hints: {readOnly: false, destructive: true}
          call: sandbox-workspace.stop-command
        - name: e2b-get-url
          description: >-
            Get a URL at which the user's browser can open a server that runs in a sandbox. Start the server with
            e2b-run-command and `background: true`. Code in the sandbox uses localhost, not this URL.
          hints: {readOnly: true}
          call: sandbox-workspace.get-url
        - name: e2b-read-file
          description: >-
            Read a file in a sandbox. Text comes as text, cut in the middle if it is long, and an image as an image.
            To study a large data file, use code.
          hints: {readOnly: true}
          call: sandbox-workspace.read-file
        - name: e2b-write-file
          description: >-
            Write a small file in a sandbox, making its folders and replacing any file there. Pass the sandboxID that
            your code uses.
          hints: {readOnly: false, destructive: true}
          call: sandbox-workspace.write-file
        - name: e2b-list-files
          description: List a folder in a sandbox, by default /home/user.
          hints: {readOnly: true}
          call: sandbox-workspace.list-files
        - name: e2b-remove-file
          description: Remove a file, or a folder with all that it holds, from a sandbox.
          hints: {readOnly: false, destructive: true}
          call: sandbox-workspace.remove-file
        - name: e2b-upload-file
          description: >-
            Copy a file or a folder from the user's shared folder into a sandbox, without reading it yourself. Pass a
            sandboxID, or use the one that this returns. The server must have been started with --files.
          hints: {readOnly: false, destructive: true}
          call: sandbox-workspace.upload-file
        - name: e2b-download-file
          description: >-
            Copy a file or a folder from a sandbox into the user's shared folder, without reading it yourself. The
            server must have been started with --files.
          hints: {readOnly: false, destructive: true}
          call: sandbox-workspace.download-file
        - name: e2b-create-sandbox
          description: >-
            Start a sandbox with a chosen template, life or environment, and get its sandboxID. You rarely need this,
            since running code without a sandboxID starts one.
          hints: {readOnly: false, destructive: false}
          call: sandbox-workspace.create-sandbox
        - name: e2b-extend-sandbox
          description: >-
            Keep a sandbox alive through a long pause. Every use already extends its life, and this never shortens it.
            If the result has `endsAt`, the sandbox cannot live past that time.
          hints: {readOnly: false, destructive: false}
          call: sandbox-workspace.extend-sandbox
        - name: e2b-kill-sandbox
          description: >-
            End a sandbox when the task is done. Its variables and files are lost, so download what you need first.
          hints: {readOnly: false, destructive: true}
          call: sandbox-workspace.kill-sandbox
