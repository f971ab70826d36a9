cases:
  - name: pauses
    tool: e2b-pause-sandbox
    arguments: {sandboxID: s1}
    upstream:
      - request:
          sdk: sandboxes.pause-sandbox
          json: {sandboxID: s1}
        reply: {json: {sandboxID: s1, paused: true}}
    result: {sandboxID: s1, paused: true}

  - name: resumes
    tool: e2b-resume-sandbox
    arguments: {sandboxID: s1, timeout: 60}
    upstream:
      - request:
          sdk: sandboxes.resume-sandbox
          json: {sandboxID: s1, timeout: 60}
        reply: {json: {sandboxID: s1, timeout: 60}}
    result: {sandboxID: s1, timeout: 60}

  - name: forks
    tool: e2b-fork-sandbox
    arguments: {sandboxID: s1}
    upstream:
      - request:
          sdk: sandboxes.fork-sandbox
          json: {sandboxID: s1}
        reply: {json: {sandboxID: s2, forkedFrom: s1}}
    result: {sandboxID: s2, forkedFrom: s1}

  - name: takes a snapshot
    tool: e2b-create-snapshot
    arguments: {sandboxID: s1, label: clean}
    upstream:
      - request:
          sdk: snapshots.create-snapshot
          json: {sandboxID: s1, label: clean}
        reply: {json: {sandboxID: s1, snapshotID: n1}}
    result: {sandboxID: s1, snapshotID: n1}

  - name: starts from one
    tool: e2b-restore-snapshot
    arguments: {snapshotID: n1}
    upstream:
      - request:
          sdk: sandboxes.create-sandbox
          json: {snapshotID: n1}
        reply: {json: {sandboxID: s2}}
    result: {sandboxID: s2}

  - name: lists them
    tool: e2b-list-snapshots
    upstream:
      - request:
          sdk: snapshots.list-snapshots
          json: {}
        reply: {json: {snapshots: []}}
    result: {snapshots: []}

  - name: deletes one
    tool: e2b-delete-snapshot
    arguments: {snapshotID: n1}
    upstream:
      - request:
          sdk: snapshots.delete-snapshot
          json: {snapshotID: n1}
        reply: {json: {snapshotID: n1, deleted: true}}
    result: {snapshotID: n1, deleted: true}

  - name: restoring needs a snapshot
    tool: e2b-restore-snapshot
    arguments: {timeout: 60}
    error: snapshotID
