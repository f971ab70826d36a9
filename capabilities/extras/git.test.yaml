cases:
  - name: clones
    tool: e2b-git-clone
    arguments: {url: work.bundle, branch: main, depth: 1}
    upstream:
      - request:
          sdk: git.git-clone
          json: {url: work.bundle, branch: main, depth: 1}
        reply: {json: {sandboxID: s1, path: work}}
    result: {sandboxID: s1, path: work}

  - name: shows the status
    tool: e2b-git-status
    arguments: {sandboxID: s1, path: work}
    upstream:
      - request:
          sdk: git.git-status
          json: {sandboxID: s1, path: work}
        reply: {json: {sandboxID: s1}}
    result: {sandboxID: s1}

  - name: commits
    tool: e2b-git-commit
    arguments: {sandboxID: s1, path: work, message: "Add notes"}
    upstream:
      - request:
          sdk: git.git-commit
          json: {sandboxID: s1, path: work, message: "Add notes"}
        reply: {json: {sandboxID: s1}}
    result: {sandboxID: s1}

  - name: a commit needs a message
    tool: e2b-git-commit
    arguments: {sandboxID: s1, path: work}
    error: message
