# The capability of docs/team-guide.md: a Gitea that a team shares through MCP.
naftiko: 1.0.0-alpha2
info: {label: Forge, description: "The team's Gitea, where each caller is themselves."}
binds:
  - namespace: env
    keys: {GITEA_URL: GITEA_URL, GITEA_TOKEN: GITEA_TOKEN, ISSUER_URL: ISSUER_URL, FORGE_URL: FORGE_URL}
capability:
  consumes:
    - type: http
      namespace: gitea
      description: Repositories and their issues.
      baseUri: "{{GITEA_URL}}/api/v1"
      authentication: {type: bearer, token: "{{GITEA_TOKEN}}"}
      headers: {Sudo: "{{auth.claims.sub}}"}
      resources:
        - path: /user
          operations: [{name: get-user}]
        - path: /repos/{owner}/{repo}
          operations: [{name: delete-repo, method: DELETE}]
        - path: /repos/{owner}/{repo}/issues
          operations:
            - name: open-issue
              method: POST
              inputParameters: [{name: title, in: body, type: string, required: true}]
  exposes:
    - type: mcp
      namespace: forge
      description: Works on the team's repositories, as the caller.
      port: 9090
      authentication:
        type: oauth2
        authorizationServerUri: "{{ISSUER_URL}}"
        resource: "{{FORGE_URL}}"
        scopes: [write, admin]
      authorization: {scopes: [write]}
      tools:
        - name: who-am-i
          description: Gives the Gitea account that the caller acts as.
          hints: {readOnly: true}
          call: gitea.get-user
          outputParameters:
            - type: object
              properties: {login: {type: string, mapping: $.login}}
        - name: open-issue
          description: Opens an issue in a repository.
          hints: {destructive: false}
          call: gitea.open-issue
          outputParameters:
            - type: object
              properties:
                number: {type: integer, mapping: $.number}
                author: {type: string, mapping: $.user.login}
        - name: delete-repo
          description: Deletes a repository for good.
          authorization: {scopes: [admin]}
          confirm: "Delete {{owner}}/{{repo}}, with its issues?"
          call: gitea.delete-repo
