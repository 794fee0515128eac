# For .gitlab-ci.yml in a GitOps repository.
# Fill in the release of rollcast below.
# For charts or overlays, use an image that also has helm or kustomize.
rollcast:
  image: buildpack-deps:stable-scm
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    ROLLCAST_URL: https://github.com/OWNER/rollcast/releases/download/VERSION/rollcast-x86_64-unknown-linux-musl.tar.gz
    ROLLCAST_SHA256: FROM-THE-RELEASES-SHA256SUMS
  before_script:
    - tools=$(mktemp -d)
    - curl --fail --silent --show-error --location --output "$tools/rollcast.tar.gz" "$ROLLCAST_URL"
    - echo "$ROLLCAST_SHA256  $tools/rollcast.tar.gz" | sha256sum --check
    - tar -xzf "$tools/rollcast.tar.gz" -C "$tools"
    - export PATH="$tools:$PATH"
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
