naftiko: 1.0.0-alpha2
info:
  label: Code interpreter
  description: Runs code in a sandbox that keeps its state, on E2B or on this machine.
  tags: [e2b, code, sandbox]
binds:
  - namespace: env
    keys:
      E2B_API_KEY: E2B_API_KEY
capability:
  consumes:
    - type: sdk
      namespace: code-interpreter-execute
      description: E2B's code interpreter. With no key, the local sandbox stands in for it.
      authentication:
        type: apikey
        placement: header
        key: X-API-Key
        value: "{{env.E2B_API_KEY}}"
      resources:
        - name: code-interpreter
          operations:
            - name: runcode
              description: Runs one notebook cell.
              inputParameters:
                - name: code
                  type: string
                  required: true
                  description: The code of one notebook cell. The value of its last expression is returned.
                - name: language
                  type: string
                - name: sandboxID
                  type: string
                - name: timeout
                  type: integer
                  description: Seconds after which the code is interrupted. The usual default is 55.
                - name: envs
                  type: object
                  description: Environment variables for this run alone.
  exposes:
    - type: mcp
      namespace: code-interpreter-execute-mcp
      port: 9090
      description: >-
        Run code in an isolated sandbox. Every result has a sandboxID: pass it to each later call, or that call
        starts in a new, empty sandbox.
      tools:
        - name: e2b-run-code
          label: Run code
          description: >-
            Run code like a notebook cell in an isolated sandbox, and get what it printed, its last value, its charts
            and any error. Pass the sandboxID of an earlier result to keep its variables, imports and files; without
            one the sandbox is new and empty. Long output is cut, so print summaries.
          hints:
            readOnly: false
            destructive: true
            idempotent: false
          call: code-interpreter-execute.runcode
    - type: rest
      namespace: code-interpreter-execute-rest
      port: 8080
      resources:
        - path: /v1/execute
          description: The code interpreter.
          operations:
            - name: execute
              method: POST
              description: Runs code, in the sandbox that `sandboxID` names or else in a new one.
              call: code-interpreter-execute.runcode
    - type: skill
      namespace: code-interpreter-execute-skills
      port: 8081
      description: How to analyse data and run programs in a sandbox.
      skills:
        - name: e2b-code-interpreter
          description: >-
            Run Python, JavaScript, TypeScript, Bash, R or Java in an isolated sandbox that keeps its variables and
            files between calls. Use it to calculate, analyse a data file, draw a chart, convert a file or try out code.
          license: Apache-2.0
          tools:
            - name: e2b-run-code
              from:
                sourceNamespace: code-interpreter-execute-mcp
                action: e2b-run-code
          instructions: |
            ## Workflow

            1. Make the first call without `sandboxID`, and keep the one in its result.
            2. Pass that `sandboxID` to every later call. Variables, imports and files carry on.
            3. Bring a file or a folder in with `e2b-upload-file`, or a few lines of text with `e2b-write-file`.
            4. Look before you compute: `df.shape`, `df.dtypes`, `df.head()`. Then work in small cells.
            5. When `error` is set, read its traceback, mend that cell and run it again in the same sandbox.
            6. Show a chart with `plt.show()`. To hand over a file, save it and call `e2b-download-file`.
            7. Call `e2b-kill-sandbox` when the task is done. An idle sandbox expires, usually after ten minutes.

            The description of `e2b-run-code`, as its server lists it, says which libraries are there and which hosts
            can be reached. Where a package index can, install more with `%pip install NAME` or `npm install NAME`.

            To show a web page, start its server with `e2b-run-command` and `background: true`, and give the user what
            `e2b-get-url` returns. Follow long work with `e2b-read-command`, and end it with `e2b-stop-command`.

            A result looks like this:

            ```json
            {"sandboxID": "i7k2", "results": [{"text": "6", "is_main_result": true}],
             "logs": {"stdout": [], "stderr": []}, "error": null}
            ```

            If only `e2b-run-code` is served, read and write files in code.
            See [the tool reference](references/sandbox-tools.md) for every argument, and
            [common mistakes](references/common-mistakes.md) when a call does not do what you meant.
          files:
            references/sandbox-tools.md: |
              # Tool reference

              Arguments in brackets are optional. Without `sandboxID` a tool starts a new sandbox. Relative paths
              start at `/home/user`. Times are seconds.

              | Tool | Arguments | Result, beside `sandboxID` |
              |---|---|---|
              | `e2b-run-code` | `code` [`language`, `sandboxID`, `timeout`, `envs`] | `results`, `logs`, `error` |
              | `e2b-run-command` | `command` [`sandboxID`, `cwd`, `timeout`, `envs`, `background`] | `exitCode`, `stdout`, `stderr`, `error`; in the background also `commandID`, `running`, `cursor` |
              | `e2b-read-command` | `sandboxID`, `commandID` [`cursor`, `wait`] | The same, with the output since `cursor` |
              | `e2b-stop-command` | `sandboxID`, `commandID` [`cursor`] | The same |
              | `e2b-get-url` | `sandboxID`, `port` | `url`, and a `warning` if nothing listens |
              | `e2b-read-file` | `sandboxID`, `path` [`encoding`] | `content` and `size`; an image comes as an image |
              | `e2b-write-file` | `path`, `content` [`sandboxID`, `encoding`] | `path`, `size` |
              | `e2b-list-files` | `sandboxID` [`path`, `depth`] | `entries` |
              | `e2b-remove-file` | `sandboxID`, `path` | `removed` |
              | `e2b-upload-file` | `localPath` [`sandboxID`, `path`, `exclude`, `timeout`] | `path`, `size`; for a folder also `files` |
              | `e2b-download-file` | `sandboxID`, `path` [`localPath`, `overwrite`, `exclude`, `timeout`] | `localPath`, `size`; for a folder also `files` |
              | `e2b-create-sandbox` | [`template`, `timeout`, `envs`] | `template`, `timeout` |
              | `e2b-extend-sandbox` | `sandboxID`, `timeout` | `timeout` |
              | `e2b-kill-sandbox` | `sandboxID` | `killed` |

              Each entry of `results` is one value in all of its formats: `text`, `html`, `markdown`, `latex`, `json`,
              `svg`, `png`, `jpeg`, `pdf`, `data` (a DataFrame's columns) and `chart` (a plot's series).
              `omitted` lists the formats that were too large. `truncated: true` means that something was cut.
              `endsAt` means that the sandbox cannot live past that time, so download what you need before it.
            references/common-mistakes.md: |
              # Common mistakes

              | What you see | Why | What to do |
              |---|---|---|
              | `NameError`, or a file is missing | The call had no `sandboxID`, so its sandbox was new | Pass the earlier id |
              | "it and its state are gone" | The sandbox expired or was killed | Start again without the id, and reload the data |
              | Empty `results` | The cell ends in a statement | End with an expression, or print |
              | `truncated: true` | Too much output | Print a summary, or save a file and download it |
              | `ExecutionTimeout` | The cell ran past its limit | Split the work, or pass a larger `timeout` |
              | `ContextRestarting` | The kernel died, often for lack of memory | Variables are gone and files remain. Load less at once |
              | `pip install` or a download fails | A local sandbox reaches only the hosts that were allowed | Upload the file, or ask the user to start the server with `--sandbox-allow HOST` |
              | "is being installed" | It is this machine's first run in that language | Send the same call again |
              | A command that starts a server times out | It never ends by itself | Pass `background: true` |
              | A dev server refuses its URL's host | It allows only localhost | Allow every host, as Vite's `server.allowedHosts: true` does |
              | A variable is missing in another language | Each language has its own kernel | Pass data through a file |
              | JavaScript refuses a second `const x` | Declarations last across cells on E2B | Use `var`, or another name |
              | A path on the user's machine is not found | The sandbox cannot see that machine | Use `e2b-upload-file` |

              Text on `stderr` is not a failure. Only `error` is. Never paste a large file into `code`.
