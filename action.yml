name: regblame
description: Holds a project's GPU kernels to their budgets and to the pull request's base, and writes the table to the job's summary.

inputs:
  configure:
    description: The command that configures a CMake or Meson project, from its root. Nothing is built, and only the GPU sources that changed are compiled. Give this or 'build'.
  build:
    description: For any other build system, the command that builds the project, from its root. It runs in the workspace. Give this or 'configure'.
  share:
    description: Whether a push to a branch shares its measurements, so that pull requests need not compile their base. It needs write access to contents.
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
        CONFIGURE: ${{ inputs.configure }}
        BUILD: ${{ inputs.build }}
        SHARE: ${{ inputs.share }}
