# The five tools of docs/control-flow.md, over Gitea and Meilisearch. Their cases are in tasks.test.yaml.
naftiko: 1.0.0-alpha2
info: {label: Tasks, description: Tools that each do a whole task.}
binds:
  - namespace: env
    keys: {GITEA_TOKEN: GITEA_TOKEN}
capability:
  consumes:
    - type: http
      namespace: gitea
      description: Repositories and their issues.
      baseUri: http://localhost:3000/api/v1
      authentication: {type: bearer, token: "{{GITEA_TOKEN}}"}
      resources:
        - path: /users/{owner}/repos
          operations:
            - {name: list-repos, paginate: {type: link, items: $, maxPages: 100}}
        - path: /repos/{owner}/{repo}/issues?state=open&type=issues
          operations:
            - {name: list-issues, paginate: {type: link, items: $, maxPages: 100}}
        - path: /repos/{owner}/{repo}/labels
          operations:
            - {name: list-labels, paginate: {type: link, items: $, maxPages: 100}}
            - name: create-label
              method: POST
              inputParameters: &label
                - {name: name, in: body, type: string, required: true}
                - {name: color, in: body, type: string, required: true}
            - {name: update-label, method: PATCH, path: "/repos/{owner}/{repo}/labels/{id}", inputParameters: *label}
        - path: /orgs/{name}
          operations: [{name: get-org}]
        - path: /users/{name}
          operations: [{name: get-user}]
    - type: http
      namespace: search
      description: Customers' reports, in Meilisearch.
      baseUri: http://localhost:7700
      resources:
        - path: /indexes/reports/documents
          operations:
            - name: add-reports
              method: POST
              inputParameters: [{name: body, in: body, type: array, required: true}]
        - path: /indexes/reports/search?limit=1000
          operations:
            - {name: find-reports, inputParameters: [{name: q, in: query, type: string}]}
        - path: /tasks/{uid}
          operations: [{name: get-task}]
  exposes:
    - type: mcp
      namespace: tasks
      port: 9090
      tools:
        - name: count-open-issues
          description: Counts the open issues in each of an owner's repositories.
          inputParameters: [{name: owner, type: string}]
          steps:
            - {name: repos, call: gitea.list-repos}
            - name: counts
              type: forEach
              items: repos.map(r, r.name)
              as: repo
              concurrency: 4
              do:
                type: sequence
                steps:
                  - {name: issues, call: gitea.list-issues}
                  - {name: count, type: script, source: "result = {repo: context.repo, open: context.issues.length}"}

        - name: set-label
          description: Creates a label, or else gives it this colour.
          inputParameters:
            - {name: owner, type: string}
            - {name: repo, type: string}
            - {name: name, type: string}
            - {name: color, type: string}
          steps:
            - {name: labels, call: gitea.list-labels}
            - {name: known, type: lookup, index: labels, match: name, lookupValue: "{{name}}"}
            - name: label
              type: choice
              if: known
              then: {call: gitea.update-label, with: {id: $.known.id}}
              else: {call: gitea.create-label}

        - name: add-reports
          description: Adds customers' reports, and waits until they can be found.
          inputParameters: [{name: reports, type: array}]
          steps:
            - {name: started, call: search.add-reports, with: {body: "{{reports}}"}}
            - name: job
              type: repeat
              do: {call: search.get-task, with: {uid: $.started.taskUid}}
              until: job.status in ['succeeded', 'failed', 'canceled']
              every: 500ms
              timeout: 1m
            - {name: refused, type: fail, onlyIf: job.status != 'succeeded', message: "Not added: {{job.error.message}}"}
          mappings: [{targetName: added, value: $.job.details.indexedDocuments}]

        - name: get-account
          description: Reads an organisation, or else the user of that name.
          inputParameters: [{name: name, type: string}]
          steps:
            - {name: org, call: gitea.get-org, successCriteria: ["outcome.org in ['success', 'not-found']"]}
            - {name: user, call: gitea.get-user, onlyIf: outcome.org == 'not-found'}

        - name: most-reported
          description: Lists the open issues that customers have reported, the most reported first.
          inputParameters: [{name: owner, type: string}, {name: repo, type: string}]
          steps:
            - {name: issues, call: gitea.list-issues}
            - {name: reports, call: search.find-reports}
            - name: ranked
              type: script
              source: |
                const count = (issue) => context.reports.hits.filter((hit) => hit.issue === issue.number).length;
                result = context.issues
                  .map((issue) => ({title: issue.title, reports: count(issue)}))
                  .filter((row) => row.reports > 0)
                  .sort((a, b) => b.reports - a.reports);
