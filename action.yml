name: Validate Naftiko capabilities
description: Checks capability files with naftiko-rs, and shows each mistake on its line of the pull request.

inputs:
  paths:
    description: Files and folders to check, one a line.
    default: .
  flags:
    description: Further flags of `naftiko-rs validate`, separated by spaces, such as `--deny warnings`.
    default: ""

runs:
  using: composite
  steps:
    - id: source
      name: Name this version
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.lock src crates -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/naftiko-rs
        key: naftiko-rs-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - id: build
      name: Build naftiko-rs
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --no-default-features --features graphql,mcp-upstreams,sql --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/naftiko-rs"
    - id: validate
      name: Validate
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        FLAGS: ${{ inputs.flags }}
      run: |
        set -o noglob
        paths=()
        while read -r path; do [ -z "$path" ] || paths+=("$path"); done <<< "$PATHS"
        "$RUNNER_TEMP/naftiko-rs/bin/naftiko-rs" validate --format github $FLAGS -- "${paths[@]}"
