name: lspipe check
description: Check every source file with the project's language servers, and annotate the errors.
inputs:
  args:
    description: Further arguments for `lspipe check`, separated by blanks.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .
runs:
  using: composite
  steps:
    - name: Get lspipe
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        REPOSITORY: ${{ github.action_repository }}
        TAG: ${{ github.action_ref }}
      run: '"$GITHUB_ACTION_PATH/get"'
    - name: Install the language servers
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: lspipe install
    - name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGS: ${{ inputs.args }}
      run: |
        read -r -d '' -a words <<<"$ARGS" || true
        lspipe check --format github "${words[@]}"
