# For .gitlab-ci.yml in a GitOps repository.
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
    # A merged results pipeline has the target's newer commits too.
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    - rollcast plan --base "$base" --format markdown > rollcast.md
    - rollcast check --base "$base"
    # Only where a rendered tree is committed.
    - if test -d rendered; then rollcast diff --prune; fi
  artifacts:
    when: always
    expose_as: rollcast plan
    paths: [rollcast.md]
