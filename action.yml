name: regblame
description: Builds the project, holds its GPU kernels to their budgets and to the pull request's base, and writes the table to the job's summary.

inputs:
  build:
    description: The command that configures and builds the project, from its root. CMake needs no change for it.
    required: true
  share:
    description: Whether a push to a branch shares its figures, so that pull requests need not build their base. It needs write access to contents.
    default: "true"

runs:
  using: composite
  steps:
    - id: version
      shell: bash
      run: echo "key=$("$GITHUB_ACTION_PATH/scripts/action" key)" >>"$GITHUB_OUTPUT"
    - uses: actions/cache/restore@v4
      id: cache
      with:
        path: ${{ runner.temp }}/regblame
        key: ${{ steps.version.outputs.key }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" install'
    # At once, since a job whose gate fails saves nothing at its end.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/regblame
        key: ${{ steps.version.outputs.key }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" gate'
      env:
        BUILD: ${{ inputs.build }}
        SHARE: ${{ inputs.share }}
