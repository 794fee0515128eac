# For .gitlab-ci.yml in a repository with a rollcast.yaml whose `out` is rendered.
# Set the variables ROLLCAST_GIT and ROLLCAST_REV to the URL and the commit of rollcast that you use.
# For charts or overlays, use an image that also has helm or kustomize.
rollcast:
  image: rust:1.95
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables: {GIT_DEPTH: "0"}
  cache:
    key: rollcast-$ROLLCAST_REV
    paths: [.rollcast]
  before_script:
    - test -x .rollcast/bin/rollcast || cargo install --locked --git "$ROLLCAST_GIT" --rev "$ROLLCAST_REV" --root .rollcast rollcast
    - export PATH="$PWD/.rollcast/bin:$PATH"
  script:
    - base=$(mktemp -d)
    - git worktree add --quiet --detach "$base" "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - rollcast diff --out "$base/rendered" --prune --format markdown --exit-zero > rollcast.md
    - rollcast check
    - rollcast diff --prune
  artifacts:
    when: always
    expose_as: rollcast diff
    paths: [rollcast.md]
