cases:
  - name: code alone is enough
    tool: e2b-run-code
    arguments: {code: "1+1"}
    upstream:
      - request:
          sdk: code-interpreter.runcode
          json: {code: "1+1"}
        reply: {json: {sandboxID: s1, results: [{text: "2"}], error: null}}
    result: {sandboxID: s1, results: [{text: "2"}], error: null}

  - name: every option reaches the sandbox
    tool: e2b-run-code
    arguments: {code: "echo $N", language: bash, sandboxID: s1, timeout: 5, envs: {N: "2"}}
    upstream:
      - request:
          sdk: code-interpreter.runcode
          json: {code: "echo $N", language: bash, sandboxID: s1, timeout: 5, envs: {N: "2"}}
        reply: {json: {sandboxID: s1, results: [{text: "2"}], error: null}}
    result: {sandboxID: s1, results: [{text: "2"}], error: null}

  - name: the REST operation runs the same call, and templates in code stay text
    tool: execute
    arguments: {code: "len('{{env.E2B_API_KEY}}') // 9"}
    upstream:
      - request:
          sdk: code-interpreter.runcode
          json: {code: "len('{{env.E2B_API_KEY}}') // 9"}
        reply: {json: {sandboxID: s1, results: [{text: "2"}], error: null}}
    result: {sandboxID: s1, results: [{text: "2"}], error: null}

  - name: code is required
    tool: e2b-run-code
    arguments: {sandboxID: s1}
    error: code
