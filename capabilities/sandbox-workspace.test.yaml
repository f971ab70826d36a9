cases:
  - name: runs a command
    tool: e2b-run-command
    arguments: {command: ls, cwd: /tmp, sandboxID: s1}
    upstream:
      - request:
          sdk: commands.run-command
          json: {command: ls, cwd: /tmp, sandboxID: s1}
        reply: {json: {sandboxID: s1, exitCode: 0}}
    result: {sandboxID: s1, exitCode: 0}

  - name: reads a file
    tool: e2b-read-file
    arguments: {sandboxID: s1, path: notes.txt}
    upstream:
      - request:
          sdk: files.read-file
          json: {sandboxID: s1, path: notes.txt}
        reply: {json: {sandboxID: s1, content: ink}}
    result: {sandboxID: s1, content: ink}

  - name: writes a file
    tool: e2b-write-file
    arguments: {sandboxID: s1, path: notes.txt, content: ink}
    upstream:
      - request:
          sdk: files.write-file
          json: {sandboxID: s1, path: notes.txt, content: ink}
        reply: {json: {sandboxID: s1, path: notes.txt, size: 3}}
    result: {sandboxID: s1, path: notes.txt, size: 3}

  - name: lists a folder
    tool: e2b-list-files
    arguments: {sandboxID: s1, depth: 2}
    upstream:
      - request:
          sdk: files.list-files
          json: {sandboxID: s1, depth: 2}
        reply: {json: {sandboxID: s1, entries: []}}
    result: {sandboxID: s1, entries: []}

  - name: removes a file
    tool: e2b-remove-file
    arguments: {sandboxID: s1, path: notes.txt}
    upstream:
      - request:
          sdk: files.remove-file
          json: {sandboxID: s1, path: notes.txt}
        reply: {json: {sandboxID: s1, removed: notes.txt}}
    result: {sandboxID: s1, removed: notes.txt}

  - name: uploads a file
    tool: e2b-upload-file
    arguments: {localPath: notes.txt}
    upstream:
      - request:
          sdk: files.upload-file
          json: {localPath: notes.txt}
        reply: {json: {sandboxID: s1, path: notes.txt, size: 3}}
    result: {sandboxID: s1, path: notes.txt, size: 3}

  - name: downloads a file
    tool: e2b-download-file
    arguments: {sandboxID: s1, path: notes.txt}
    upstream:
      - request:
          sdk: files.download-file
          json: {sandboxID: s1, path: notes.txt}
        reply: {json: {sandboxID: s1, localPath: notes.txt}}
    result: {sandboxID: s1, localPath: notes.txt}

  - name: creates a sandbox
    tool: e2b-create-sandbox
    arguments: {timeout: 60}
    upstream:
      - request:
          sdk: sandboxes.create-sandbox
          json: {timeout: 60}
        reply: {json: {sandboxID: s1}}
    result: {sandboxID: s1}

  - name: extends a sandbox
    tool: e2b-extend-sandbox
    arguments: {sandboxID: s1, timeout: 900}
    upstream:
      - request:
          sdk: sandboxes.extend-sandbox
          json: {sandboxID: s1, timeout: 900}
        reply: {json: {sandboxID: s1, timeout: 900}}
    result: {sandboxID: s1, timeout: 900}

  - name: kills a sandbox
    tool: e2b-kill-sandbox
    arguments: {sandboxID: s1}
    upstream:
      - request:
          sdk: sandboxes.kill-sandbox
          json: {sandboxID: s1}
        reply: {json: {sandboxID: s1, killed: true}}
    result: {sandboxID: s1, killed: true}

  - name: reads a command in the background
    tool: e2b-read-command
    arguments: {sandboxID: s1, commandID: c1, cursor: "6:0", wait: 5}
    upstream:
      - request:
          sdk: commands.read-command
          json: {sandboxID: s1, commandID: c1, cursor: "6:0", wait: 5}
        reply: {json: {sandboxID: s1, running: true}}
    result: {sandboxID: s1, running: true}

  - name: stops one
    tool: e2b-stop-command
    arguments: {sandboxID: s1, commandID: c1}
    upstream:
      - request:
          sdk: commands.stop-command
          json: {sandboxID: s1, commandID: c1}
        reply: {json: {sandboxID: s1, running: false}}
    result: {sandboxID: s1, running: false}

  - name: gets a server's URL
    tool: e2b-get-url
    arguments: {sandboxID: s1, port: 5173}
    upstream:
      - request:
          sdk: sandboxes.get-url
          json: {sandboxID: s1, port: 5173}
        reply: {json: {sandboxID: s1, url: "https://5173-s1.sandbox.test"}}
    result: {sandboxID: s1, url: "https://5173-s1.sandbox.test"}

  - name: removing needs a sandbox
    tool: e2b-remove-file
    arguments: {path: notes.txt}
    error: sandboxID
