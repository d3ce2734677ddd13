# Goes in .gitlab-ci.yml. It needs no GPU. The image must have nvcc, git, CMake, Ninja and regblame.
# HISTORY_REMOTE is a protected variable: this repository's URL, with a token that may push.
gpu-registers:
  image: $CUDA_BUILD_IMAGE
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - build='cmake -B build -G Ninja -DCMAKE_PROJECT_INCLUDE="$(regblame --cmake-include)" && cmake --build build'
    - REGBLAME_BUDGET=off sh -c "$build"
    - |
      if [ -z "$CI_MERGE_REQUEST_IID" ]; then
        regblame push "$HISTORY_REMOTE"
        regblame check
      else
        # GitLab's clones are shallow, and may lack the merge base.
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then git fetch --unshallow origin "$CI_COMMIT_SHA"; fi
        # A merged result holds all of the target branch, which has moved on since the request's own base.
        base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
        regblame pull
        set -o pipefail
        # The base is built only if the figures that the default branch has pushed do not stand for it.
        regblame check --base "$base" --command "$build" --format markdown | tee registers.md
      fi
  artifacts:
    when: always
    expose_as: GPU registers
    paths: [registers.md]
