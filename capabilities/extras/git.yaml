naftiko: 1.0.0-alpha2
info:
  label: Sandbox git
  description: Git repositories in a sandbox.
  tags: [e2b, git, sandbox]
binds:
  - namespace: env
    keys:
      E2B_API_KEY: E2B_API_KEY
capability:
  consumes:
    - type: sdk
      namespace: sandbox-git
      description: An E2B sandbox. With no key, the local sandbox stands in for it.
      authentication:
        type: apikey
        placement: header
        key: X-API-Key
        value: "{{env.E2B_API_KEY}}"
      resources:
        - name: git
          operations:
            - name: git-clone
              inputParameters:
                - {name: url, type: string, required: true, description: "The repository's URL or path."}
                - {name: sandboxID, type: string}
                - {name: path, type: string, description: "The folder to make. The default is the repository's name."}
                - {name: branch, type: string, description: "The branch or tag to check out."}
                - {name: depth, type: integer, description: "How many commits to fetch."}
                - {name: timeout, type: integer}
            - name: git-status
              inputParameters:
                - {name: sandboxID, type: string, required: true}
                - {name: path, type: string, required: true, description: "The repository's folder."}
            - name: git-commit
              inputParameters:
                - {name: sandboxID, type: string, required: true}
                - {name: path, type: string, required: true, description: "The repository's folder."}
                - {name: message, type: string, required: true, description: "The commit message."}
                - {name: authorName, type: string, description: "The default is the repository's own setting."}
                - {name: authorEmail, type: string, description: "The default is the repository's own setting."}
  exposes:
    - type: mcp
      namespace: sandbox-git-mcp
      port: 9090
      description: Git repositories in a sandbox.
      tools:
        - name: e2b-git-clone
          description: >-
            Clone a repository into a sandbox. Pass a sandboxID, or use the one that this returns. The URL is one that the
            sandbox may reach, or a path in it, such as that of an uploaded bundle.
          hints: {readOnly: false, destructive: false}
          call: sandbox-git.git-clone
        - name: e2b-git-status
          description: Get a repository's branch and its changed files, each with git's two-letter status.
          hints: {readOnly: true}
          call: sandbox-git.git-status
        - name: e2b-git-commit
          description: Stage every change in a repository and commit it. Nothing is pushed.
          hints: {readOnly: false, destructive: false}
          call: sandbox-git.git-commit
