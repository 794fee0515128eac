# For .github/workflows/ in a GitOps repository.
# Set the variables ROLLCAST_GIT and ROLLCAST_REV to the URL and the commit of rollcast that you use.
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
      ROLLCAST_GIT: ${{ vars.ROLLCAST_GIT }}
      ROLLCAST_REV: ${{ vars.ROLLCAST_REV }}
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: actions/cache@v4
        id: installed
        with:
          path: ~/.cargo/bin/rollcast
          key: rollcast-${{ vars.ROLLCAST_REV }}
      - name: Install
        if: steps.installed.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$ROLLCAST_GIT" --rev "$ROLLCAST_REV" rollcast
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
