cases:
  - name: creates a context
    tool: e2b-create-context
    arguments: {language: python, cwd: /tmp}
    upstream:
      - request:
          sdk: code-interpreter.create-context
          json: {language: python, cwd: /tmp}
        reply: {json: {sandboxID: s1, contextID: c1}}
    result: {sandboxID: s1, contextID: c1}

  - name: runs code in it
    tool: e2b-run-in-context
    arguments: {sandboxID: s1, contextID: c1, code: "1+1"}
    upstream:
      - request:
          sdk: code-interpreter.runcode
          json: {sandboxID: s1, contextID: c1, code: "1+1"}
        reply: {json: {sandboxID: s1, results: [{text: "2"}], error: null}}
    result: {sandboxID: s1, results: [{text: "2"}], error: null}

  - name: lists contexts
    tool: e2b-list-contexts
    arguments: {sandboxID: s1}
    upstream:
      - request:
          sdk: code-interpreter.list-contexts
          json: {sandboxID: s1}
        reply: {json: {sandboxID: s1, contexts: []}}
    result: {sandboxID: s1, contexts: []}

  - name: restarts a context
    tool: e2b-restart-context
    arguments: {sandboxID: s1, contextID: c1}
    upstream:
      - request:
          sdk: code-interpreter.restart-context
          json: {sandboxID: s1, contextID: c1}
        reply: {json: {sandboxID: s1, contextID: c1}}
    result: {sandboxID: s1, contextID: c1}

  - name: removes a context
    tool: e2b-remove-context
    arguments: {sandboxID: s1, contextID: c1}
    upstream:
      - request:
          sdk: code-interpreter.remove-context
          json: {sandboxID: s1, contextID: c1}
        reply: {json: {sandboxID: s1, contextID: c1}}
    result: {sandboxID: s1, contextID: c1}

  - name: running needs a context
    tool: e2b-run-in-context
    arguments: {sandboxID: s1, code: "1+1"}
    error: contextID
