# For .github/workflows/ in a GitOps repository.
# Fill in the release of rollcast below. It is not a repository variable, because a fork's pull request may get none.
name: rollcast
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  rollcast:
    runs-on: ubuntu-latest
    env:
      BASE: origin/${{ github.base_ref }}
      ROLLCAST_URL: https://github.com/OWNER/rollcast/releases/download/VERSION/rollcast-x86_64-unknown-linux-musl.tar.gz
      ROLLCAST_SHA256: FROM-THE-RELEASES-SHA256SUMS
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0, persist-credentials: false}
      - name: Install
        run: |
          cd "$(mktemp -d)"
          curl --fail --silent --show-error --location --output rollcast.tar.gz "$ROLLCAST_URL"
          echo "$ROLLCAST_SHA256  rollcast.tar.gz" | sha256sum --check
          tar -xzf rollcast.tar.gz
          pwd >> "$GITHUB_PATH"
      - name: Describe
        run: |
          rollcast plan --base "$BASE" --format markdown > "$RUNNER_TEMP/rollcast.md"
          cat "$RUNNER_TEMP/rollcast.md" >> "$GITHUB_STEP_SUMMARY"
      - name: Comment
        # A fork's token cannot write, so its plan is in the summary only.
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/rollcast.md"
      - name: Check
        if: ${{ !cancelled() }}
        run: |
          rollcast check --base "$BASE" --format github
          # Only where a rendered tree is committed.
          if test -d rendered; then rollcast diff --prune; fi
