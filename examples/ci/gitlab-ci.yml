# Goes in .gitlab-ci.yml. It needs no GPU. The lines to adapt are marked CHANGE.
# To share the default branch's measurements, which is optional, add HISTORY_REMOTE as a protected and masked
# CI/CD variable: this repository's URL, with a token that may push.
gpu-registers:
  # CHANGE to the toolkit that you release with, on Ubuntu 24.04, Debian 12 or later. For HIP: rocm/dev-ubuntu-24.04
  image: nvidia/cuda:13.0.1-devel-ubuntu24.04
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    # CHANGE to the URL of regblame's repository.
    TOOL_URL: https://example.com/OWNER/regblame.git
    # CHANGE to your own command. Name the architectures: with no GPU, "native" finds none.
    CONFIGURE: cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_ARCHITECTURES=80
    GIT_SUBMODULE_STRATEGY: recursive
    DEBIAN_FRONTEND: noninteractive
  cache:
    key: regblame
    paths: [.regblame-cache]
    when: always
  before_script:
    # The image has no git, CMake or Ninja. CHANGE: add the packages that your project needs.
    - apt-get update && apt-get install -y --no-install-recommends ca-certificates git g++ cmake ninja-build
    # regblame is built once, and after that comes from the cache.
    - |
      tool=$(mktemp -d)
      git clone -q --depth 1 "$TOOL_URL" "$tool"
      programs=$PWD/.regblame-cache/$("$tool/scripts/action" key)
      if [ ! -d "$programs" ]; then rm -rf .regblame-cache; fi
      "$tool/scripts/action" install "$programs"
      echo '*' >.regblame-cache/.gitignore
      export PATH="$programs/bin:$PATH"
  script:
    - |
      # A merged result holds all of the target branch, which has moved on since the merge request's own base.
      base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
      # GitLab's clones are shallow, and so are their submodules.
      if [ -n "$base" ]; then "$tool/scripts/action" fetch "$base"; fi
      regblame pull || echo "cannot pull history; what it would have held is compiled here"
      status=0
      table=$(regblame check ${base:+--base "$base"} --configure "$CONFIGURE" --format markdown) || status=$?
      echo "$table" | tee registers.md
      if [ -z "$base" ] && [ -n "$HISTORY_REMOTE" ]; then
        regblame push "$HISTORY_REMOTE" || echo "cannot push history; look at the token in HISTORY_REMOTE"
      fi
      exit "$status"
  artifacts:
    when: always
    expose_as: GPU registers
    paths: [registers.md]
