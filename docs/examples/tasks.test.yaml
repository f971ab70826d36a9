cases:
  - name: counts the issues of each repository
    tool: count-open-issues
    arguments: {owner: ada}
    upstream:
      - request: {path: /api/v1/users/ada/repos}
        reply: {json: [{name: log}, {name: charts}]}
      - request: {path: "/api/v1/repos/ada/log/issues?state=open&type=issues"}
        reply: {json: [{number: 1}, {number: 2}]}
      - request: {path: "/api/v1/repos/ada/charts/issues?state=open&type=issues"}
        reply: {json: []}
    result: [{repo: log, open: 2}, {repo: charts, open: 0}]

  - name: creates a label that is new
    tool: set-label
    arguments: &bug {owner: ada, repo: log, name: bug, color: ee0000}
    upstream:
      - request: {method: GET, path: /api/v1/repos/ada/log/labels}
        reply: {json: [{id: 3, name: idea}]}
      - request: {method: POST, path: /api/v1/repos/ada/log/labels, json: {name: bug, color: ee0000}}
        reply: {status: 201, json: {id: 4}}
    result: {id: 4}

  - name: updates a label that exists
    tool: set-label
    arguments: *bug
    upstream:
      - request: {method: GET, path: /api/v1/repos/ada/log/labels}
        reply: {json: [{id: 4, name: bug}]}
      - request: {method: PATCH, path: /api/v1/repos/ada/log/labels/4, json: {name: bug, color: ee0000}}
        reply: {json: {id: 4}}
    result: {id: 4}

  - name: polls until the job has succeeded
    tool: add-reports
    arguments: {reports: [{id: 1, issue: 2}]}
    upstream:
      - &start
        request: {method: POST, path: /indexes/reports/documents}
        reply: {status: 202, json: {taskUid: 9}}
      - request: {path: /tasks/9}
        reply: {json: {status: processing}}
      - request: {path: /tasks/9}
        reply: {json: {status: succeeded, details: {indexedDocuments: 1}}}
    result: {added: 1}

  - name: says why the job failed
    tool: add-reports
    arguments: {reports: [{issue: 2}]}
    upstream:
      - *start
      - request: {path: /tasks/9}
        reply: {json: {status: failed, error: {message: A report has no id.}}}
    error: "Not added: A report has no id."

  - name: reads an organisation
    tool: get-account
    arguments: {name: harbour}
    upstream:
      - request: {path: /api/v1/orgs/harbour}
        reply: {json: {name: harbour}}
    result: {name: harbour}

  - name: falls back to the user
    tool: get-account
    arguments: {name: ada}
    upstream:
      - request: {path: /api/v1/orgs/ada}
        reply: {status: 404}
      - request: {path: /api/v1/users/ada}
        reply: {json: {login: ada}}
    result: {login: ada}

  - name: ranks the issues that have reports
    tool: most-reported
    arguments: {owner: ada, repo: log}
    upstream:
      - request: {path: "/api/v1/repos/ada/log/issues?state=open&type=issues"}
        reply: {json: [{number: 1, title: Leak}, {number: 2, title: Rust}, {number: 3, title: Fog}]}
      - request: {path: "/indexes/reports/search?limit=1000"}
        reply: {json: {hits: [{issue: 1}, {issue: 3}, {issue: 3}, {issue: 8}]}}
    result: [{title: Fog, reports: 2}, {title: Leak, reports: 1}]
